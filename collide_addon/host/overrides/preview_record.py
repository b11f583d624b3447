"""What the preview changes on an object, in a way that can always be undone.

The preview leaves location, rotation and scale to the user, and writes the channels of `Kind`.
The user's values of those are noted on the object itself, so that they follow it through undo,
duplication, appending and autosave.
"""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from ..blender import likeness
from ..lifetimes import OPEN_FILE
from . import bone_poses, constraints, crowd_modifier, drivers

# An array: the kind, the user's values, and but for DELTAS the values shown. Blender copies it for
# each moving object on each frame, so where the user has set no deltas it is just the number 1.
PROPERTY = "collide_rest"
MUTED = "collide_muted"  # the constraints and drivers that the preview has switched off
_NO_DELTAS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)
_BULK_SHARE = 0.25  # of all the file's objects, from which one bulk write is quicker


class Kind(enum.IntEnum):
    """Files store the numbers."""

    DELTAS = 1
    AXIS_ANGLE = 2  # this rotation mode has no delta
    PARENTED = 3  # only a whole matrix can undo the shear of an unevenly scaled parent


_LOCATION = {"delta_location": slice(0, 3)}
CHANNELS = {
    Kind.DELTAS: _LOCATION
    | {"delta_rotation_euler": slice(3, 6), "delta_rotation_quaternion": slice(6, 10)},
    Kind.AXIS_ANGLE: _LOCATION | {"rotation_axis_angle": slice(3, 7)},
    Kind.PARENTED: {"matrix_parent_inverse": slice(0, 16)},  # by columns
}
_WIDTHS = {Kind.DELTAS: 10, Kind.AXIS_ANGLE: 7, Kind.PARENTED: 16}


class Displacement(NamedTuple):
    kind: Kind
    own: tuple[float, ...]
    shown: tuple[float, ...]


def kind_of(obj: bpy.types.Object) -> Kind:
    if obj.parent is not None:
        return Kind.PARENTED
    return Kind.AXIS_ANGLE if obj.rotation_mode == "AXIS_ANGLE" else Kind.DELTAS


def read(obj: bpy.types.Object, kind: Kind) -> tuple[float, ...]:
    if kind == Kind.PARENTED:
        return tuple(number for column in obj.matrix_parent_inverse.col for number in column)
    return sum((getattr(obj, name)[:] for name in CHANNELS[kind]), ())


class Override:
    """Objects of one kind, which must be at rest when it is made."""

    def __init__(self, objects: Sequence[bpy.types.Object], kind: Kind, scene_uid: int) -> None:
        self.objects, self.kind, self.scene_uid = list(objects), kind, scene_uid
        self.own = np.array([read(obj, kind) for obj in objects], np.float32)
        self.shown = self.own.copy()
        self.taken = np.zeros(len(objects), bool)
        self._uids = np.array([obj.session_uid for obj in objects], np.int32)
        self._allows_bulk = not any(obj.library for obj in objects)  # it skips linked objects

    def show(self, values: np.ndarray, animated: np.ndarray | None = None) -> None:
        """Writes what differs from the values shown, so that a sleeping body costs nothing.

        The `animated` rows are written regardless, as Blender may have changed them.
        """
        values = values.astype(np.float32)
        differs = values != self.shown
        if animated is not None:
            differs[animated] = True
        rows = np.flatnonzero(differs.any(axis=1))
        for row in rows[~self.taken[rows]].tolist():
            self._take(row)
        self.shown[rows] = values[rows]
        names = [name for name, span in CHANNELS[self.kind].items() if differs[:, span].any()]
        if len(rows) > _BULK_SHARE * len(bpy.data.objects) and self._allows_bulk:
            self._write_in_bulk(rows, names)
        else:
            for row, numbers in zip(rows.tolist(), values[rows].tolist()):
                _write(self.objects[row], self.kind, numbers, names)
        if self.kind != Kind.DELTAS:
            for row, numbers in zip(rows.tolist(), values[rows].tolist()):
                self.objects[row][PROPERTY][1 + len(numbers) :] = numbers

    def _take(self, row: int) -> None:
        obj, own = self.objects[row], tuple(self.own[row].tolist())
        if PROPERTY in obj:  # type: ignore[operator]
            _release_channels(obj)
        if self.kind == Kind.DELTAS:
            obj[PROPERTY] = 1 if own == _NO_DELTAS else [float(self.kind), *own]
        else:
            obj[PROPERTY] = [float(self.kind), *own, *own]
        self.taken[row] = True
        _overridden()[obj.session_uid] = self, row

    def _write_in_bulk(self, rows: np.ndarray, names: Iterable[str]) -> None:
        everything = bpy.data.objects
        uids = np.empty(len(everything), np.int32)
        everything.foreach_get("session_uid", uids)
        order = np.argsort(uids)
        places = order[np.searchsorted(uids, self._uids[rows], sorter=order)]
        for name in names:
            values = self.shown[rows, CHANNELS[self.kind][name]]
            buffer = np.empty((len(uids), values.shape[1]), np.float32)
            everything.foreach_get(name, buffer.ravel())
            buffer[places] = values
            everything.foreach_set(name, buffer.ravel())
        transform, objects = {"OBJECT"}, self.objects
        for row in rows.tolist():
            objects[row].update_tag(refresh=transform)


class _Overridden(dict[int, tuple[Override, int]]):
    """By an object's session_uid: its override, and its row there."""


def _overridden() -> _Overridden:
    return OPEN_FILE.get(_Overridden)


def displacement(uid: int) -> Displacement | None:
    """What the preview has written to the object with that session_uid, if anything."""
    override, row = _overridden().get(uid, (None, 0))
    if override is None:
        return None
    own, shown = override.own[row].tolist(), override.shown[row].tolist()
    return Displacement(override.kind, tuple(own), tuple(shown))


def displaces(scene: bpy.types.Scene) -> bool:
    return any(override.scene_uid == scene.session_uid for override, _ in _overridden().values())


def silence(obj: bpy.types.Object) -> None:
    """A body that has been let go must not be pulled back by a constraint or a driver."""
    if obj.get(MUTED) is None:
        parked = drivers.park_all(obj, CHANNELS[kind_of(obj)])
        if (switched := constraints.switch_off_all(obj)) or parked:
            obj[MUTED] = {"constraints": switched, "drivers": parked}


def unsilence(obj: bpy.types.Object) -> None:
    if (note := obj.get(MUTED)) is None:
        return
    if isinstance(note, list):  # the first release's autosaves list the constraints' names
        for constraint in obj.constraints:
            constraint.enabled |= constraint.name in note
    elif hasattr(note, "to_dict") and likeness.is_list(note.get("constraints")):
        constraints.switch_on(obj, note["constraints"])
        drivers.unpark(obj, note.get("drivers", {}))
        drivers.remove_replaced(obj, note.get("drivers", {}))
    del obj[MUTED]


def release(objects: Iterable[bpy.types.Object]) -> None:
    """Gives the objects their own transforms back."""
    for obj in objects:
        if PROPERTY in obj:  # type: ignore[operator]
            _release_channels(obj)
        unsilence(obj)
        crowd_modifier.rest(obj)
        bone_poses.release(obj)


def release_scene(scene: bpy.types.Scene) -> None:
    """Releases the scene's objects, and those that have left it while overridden."""
    release(scene.objects)
    if gone := {
        uid
        for uid, (override, _) in _overridden().items()
        if override.scene_uid == scene.session_uid
    }:
        release(obj for obj in bpy.data.objects if obj.session_uid in gone)
        for uid in gone:
            _overridden().pop(uid, None)


def forget() -> None:
    """After undo, only the notes on the objects are true."""
    _overridden().clear()


@contextmanager
def lifted(objects: Sequence[bpy.types.Object]) -> Iterator[None]:
    """Releases objects for a moment. They go back to where they were shown, so nothing flickers."""
    shown: dict[Override, dict[int, np.ndarray]] = {}
    muted = []
    for obj in objects:
        if MUTED in obj:  # type: ignore[operator]
            muted.append(obj)
            unsilence(obj)
        if PROPERTY in obj:  # type: ignore[operator]
            override, row = _overridden().get(obj.session_uid, (None, 0))
            values = override.shown[row].copy() if override else None
            if not _release_channels(obj) and override:
                shown.setdefault(override, {})[row] = values
    try:
        with bone_poses.lifted(objects):
            yield
    finally:
        for override, rows in shown.items():
            values = override.shown.copy()
            values[list(rows)] = list(rows.values())
            override.show(values)
        for obj in muted:
            silence(obj)


def _release_channels(obj: bpy.types.Object) -> bool:
    """Whatever the user has put into a channel meanwhile stays. True if there is any such edit."""
    noted = _parse(obj[PROPERTY])
    del obj[PROPERTY]
    if noted is None:
        return True
    kind, own, shown = noted
    override, row = _overridden().pop(obj.session_uid, (None, 0))
    if override is not None:
        shown = tuple(override.shown[row].tolist())
        override.shown[row], override.taken[row] = override.own[row], False
    current = read(obj, kind)
    if kind == Kind.AXIS_ANGLE and obj.rotation_mode != "AXIS_ANGLE":
        # Blender has converted the rotation that was shown.
        mode, obj.rotation_mode = obj.rotation_mode, "AXIS_ANGLE"
        _write(obj, kind, own)
        obj.rotation_mode = mode
        return True
    if shown is None or current == shown:
        _write(obj, kind, own)
        return False
    values = list(own)
    for name, span in CHANNELS[kind].items():
        for index in range(span.start, span.stop):
            independent = name in ("delta_location", "delta_rotation_euler")
            if current[index] != shown[index] if independent else current[span] != shown[span]:
                values[index] = current[index]
    _write(obj, kind, values)
    return True


def _parse(note: object) -> tuple[Kind, tuple[float, ...], tuple[float, ...] | None] | None:
    """The kind, the user's values and those shown, or None if the note is damaged."""
    if note == 1:
        return Kind.DELTAS, _NO_DELTAS, None
    numbers = tuple(note.to_list()) if hasattr(note, "to_list") else ()
    width = _WIDTHS.get(numbers[0], 0) if numbers else 0
    if not width or len(numbers) not in (1 + width, 1 + 2 * width):
        return None
    return Kind(int(numbers[0])), numbers[1 : 1 + width], numbers[1 + width :] or None


def _write(
    obj: bpy.types.Object, kind: Kind, values: Sequence[float], names: Iterable[str] = ()
) -> None:
    if kind == Kind.PARENTED:
        obj.matrix_parent_inverse = [values[start : start + 4] for start in (0, 4, 8, 12)]
    else:
        for name in names or CHANNELS[kind]:
            setattr(obj, name, values[CHANNELS[kind][name]])
