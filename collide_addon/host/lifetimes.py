"""The owners of all that the host remembers between Blender's events.

No module keeps state of its own. What belongs to one scene lies on its `Session`, and what spans
scenes lies here, so that nothing outlives the file or the add-on that it describes.
"""

from __future__ import annotations

from typing import Any, TypeVar

State = TypeVar("State")


class Lifetime:
    """Holds one object of each class that is asked for, from first use until the lifetime ends."""

    def __init__(self) -> None:
        self._states: dict[type, Any] = {}

    @property
    def has_begun(self) -> bool:
        return bool(self._states)

    def get(self, kind: type[State]) -> State:
        if kind not in self._states:
            self._states[kind] = kind()
        return self._states[kind]

    def end(self) -> None:
        """Drops every state, the newest first, after calling its `close` if it has one."""
        while self._states:
            kind = next(reversed(self._states))
            try:
                if hasattr(self._states[kind], "close"):
                    self._states[kind].close()
            finally:
                del self._states[kind]


ADD_ON = Lifetime()  # until Collide is disabled
OPEN_FILE = Lifetime()  # until then, or until another file is loaded
