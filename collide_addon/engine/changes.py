"""Settings that change with time, as a list of what differs from frame to frame. Plain NumPy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from .model import CHANGE

JUMP = 50.0  # times the moves around it: a constant key, and no speed


def differences(
    frame: int, table: int, rows: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """The changes that turn those rows of a table from `before` into `after`."""
    found = [np.zeros(0, CHANGE)]
    for field, name in enumerate(after.dtype.names or ()):
        values = _columns(after, name)
        places, elements = np.nonzero(values != _columns(before, name))
        if len(places):
            found.append(changes := np.zeros(len(places), CHANGE))
            changes["frame"], changes["table"], changes["field"] = frame, table, field
            changes["row"], changes["element"] = rows[places], elements
            changes["value"] = values[places, elements]
    return joined(found)


def joined(parts: Iterable[np.ndarray]) -> np.ndarray:
    """In time order."""
    # NumPy would compare the parts' fields, one part at a time.
    changes = np.frombuffer(b"".join(part.tobytes() for part in parts), CHANGE)
    return changes[np.argsort(changes["frame"], kind="stable")]


def apply(table: np.ndarray, changes: np.ndarray) -> None:
    """They must all be that table's. Of two for one number, the later counts."""
    for name, own in by_field(table, changes):
        _columns(table, name)[own["row"], own["element"]] = own["value"]


def extremes(table: np.ndarray, changes: np.ndarray, pick: np.ufunc) -> np.ndarray:
    """The table with the least or the most that each number ever is."""
    picked = table.copy()
    for name, own in by_field(table, changes):
        values = own["value"].astype(table.dtype[name].base)
        pick.at(_columns(picked, name), (own["row"], own["element"]), values)
    return picked


def by_field(table: np.ndarray, changes: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    for field in np.unique(changes["field"]).tolist():
        yield (table.dtype.names or ())[field], changes[changes["field"] == field]


def _columns(table: np.ndarray, name: str) -> np.ndarray:
    values = table[name]
    return values[:, None] if values.ndim == 1 else values
