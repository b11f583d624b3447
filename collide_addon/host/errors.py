"""What the add-on tells the user when something is wrong."""

from __future__ import annotations

from typing import NamedTuple


class CollideError(RuntimeError):
    """A failure whose text is meant for the user."""


class Note(NamedTuple):
    """A remark on one object, or on the scene if `object_name` is empty."""

    object_name: str
    text: str  # a whole sentence, which names the object
    is_error: bool = False  # the object is left out of the simulation

    @classmethod
    def on(cls, name: str, predicate: object, is_error: bool = False) -> Note:
        return cls(name, f"{name} {predicate}", is_error)
