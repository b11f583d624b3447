"""Compares marks from before and after an edit, and finds where a shown pose has got into the data.

Apply Transform, Set Origin and parenting all leave an object looking as it did. Where one has, the
object's start must look as it did too. Only still objects can be repaired; others get a warning.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Matrix

from ..blender.matrices import still_world
from ..errors import Note
from ..overrides import preview_record
from .marks import Mark, Marks, is_displaced, is_still, sample_indices, shown_parts, world
from .repair import Repair, Run, are_close

# A text says what was done, from the poses shown, to an object that cannot be repaired.
Finding = Repair | str | Note | None
JOINED, REPARENTED = "was joined", "had its parent changed"


def after_edit(uid: int, before: Marks, after: Marks) -> Finding:
    old, new = before[uid], after[uid]
    is_suspect = (
        (old.parent, old.outline, old.inverse) != (new.parent, new.outline, new.inverse)
        or _is_written(old, new)
        or (old.basis != new.basis and _has_moved(old.parent, before, after))
    )
    if not is_suspect or not (is_displaced(before, uid) or is_displaced(before, new.parent)):
        return None
    if is_still(before, uid) and is_still(before, new.parent) and not new.follows:
        return _repair_of_still(uid, before, after) or _repair_of_parenting(uid, before, after)
    return _trouble(uid, before, after)


def _repair_of_still(uid: int, before: Marks, after: Marks) -> Repair | None:
    old, new = before[uid], after[uid]
    obj, shown = new.obj, world(before, uid, shown=True)
    worlds = [(still_world(obj), _cancels_parent(obj))]
    if old.parent == new.parent and _has_moved(old.parent, before, after):
        # Apply Transform means to cancel the parent, but forgets that it has reset its deltas.
        worlds.append((obj.matrix_basis.copy(), True))
    for now, cancels_parent in worlds:
        if _looks_as_it_did(shown, now, old.outline.points, new.outline.points):
            start = world(before, uid, shown=False) @ shown.inverted_safe() @ now
            is_applied = old.outline != new.outline and obj.type == "MESH" and obj.data.users == 1
            applied = obj.matrix_basis.copy() if is_applied else None
            return Repair(uid, start, cancels_parent, applied)
    return None


def _repair_of_parenting(uid: int, before: Marks, after: Marks) -> Repair | None:
    """For a child that has jumped to its own transform, as it does from one parent to another."""
    new = after[uid]
    if before[uid].parent == new.parent or new.obj.parent_type != "OBJECT":
        return None
    is_repairable = is_still(before, new.parent) and _cancels_parent(new.obj)
    return Repair(uid, cancels_parent=True) if is_repairable else None


def _trouble(uid: int, before: Marks, after: Marks) -> Finding:
    """With an animated object or ancestor, whose marks hold for one frame only."""
    old, new = before[uid], after[uid]
    reparented, written = old.parent != new.parent, _is_written(old, new)
    rebased = not new.is_keyed and not are_close(shown_parts(uid, old)[1], new.obj.matrix_basis)
    if old.outline != new.outline and old.outline.size == new.outline.size and (written or rebased):
        moved = preview_record.displacement(uid)
        turns_itself = moved is not None and moved.kind != preview_record.Kind.PARENTED
        return "had its transform applied or its origin set" if turns_itself else None
    if rebased and (reparented or written or old.inverse != new.inverse):
        return "had its parent or its transform changed"
    if reparented and is_displaced(before, new.parent):
        return _repair_of_parenting(uid, before, after) or REPARENTED
    return None


def _is_written(old: Mark, new: Mark) -> bool:
    return new.edited not in (None, old.edited)


def _has_moved(uid: int | None, before: Marks, after: Marks) -> bool:
    if uid not in before or uid not in after:
        return False
    return before[uid].basis != after[uid].basis or _is_written(before[uid], after[uid])


def _cancels_parent(obj: bpy.types.Object) -> bool:
    return obj.parent is not None and are_close(
        obj.matrix_parent_inverse, still_world(obj.parent).inverted_safe()
    )


def joined_parts(uid: int, gone: Sequence[int], before: Marks, after: Marks) -> list[int]:
    """Of the objects that have vanished in the same edit, those that this one has taken in."""
    new = after[uid]
    parts = [part for part in gone if before[part].type == new.type and before[part].outline.size]
    size = sum(before[each].outline.size for each in (uid, *parts))
    return parts if size == new.outline.size else []


def after_join(uid: int, gone: Sequence[int], before: Marks, after: Marks) -> Finding:
    old, new, parts = before[uid], after[uid], joined_parts(uid, gone, before, after)
    if not parts or not any(is_displaced(before, each) for each in (uid, *parts)):
        return None
    if old.type == "MESH" and all(is_still(before, each) for each in (uid, *parts)):
        runs = _runs(uid, parts, before)
        if runs and not _has_free_normals(new.obj.data):
            return Repair(uid, runs=runs)
    return JOINED


def _looks_as_it_did(shown: Matrix, now: Matrix, old: Sequence[Any], new: Sequence[Any]) -> bool:
    if old == new:
        return are_close(shown, now)
    # The origins set the size against which rounding is judged.
    origins = [shown.translation, now.translation]
    return not are_close(shown, now) and are_close(
        [*(shown @ point for point in old), *origins], [*(now @ point for point in new), *origins]
    )


def _runs(uid: int, parts: Sequence[int], marks: Marks) -> tuple[Run, ...]:
    """Join puts each part's vertices after the last one's, in an order of its own."""
    vertices, start = marks[uid].obj.data.vertices, marks[uid].outline.size
    shown, rest = world(marks, uid, shown=True), world(marks, uid, shown=False)
    waiting = {part: world(marks, part, shown=True) for part in parts}

    def comes_next(part: int) -> bool:
        size, points = marks[part].outline
        found = [shown @ vertices[start + index].co for index in sample_indices(size)]
        expected = [waiting[part] @ point for point in points]
        return are_close([*found, shown.translation], [*expected, shown.translation])

    runs = []
    while waiting:
        if (part := next(filter(comes_next, waiting), None)) is None:
            return ()
        back = world(marks, part, shown=False) @ waiting.pop(part).inverted_safe()
        stop = start + marks[part].outline.size
        runs.append(Run(start, stop, rest.inverted_safe() @ back @ shown))
        start = stop
    return tuple(runs)


def _has_free_normals(mesh: Any) -> bool:
    """Unlike the usual custom normals, they would not turn with their faces."""
    normals = mesh.attributes.get("custom_normal")
    return normals is not None and normals.data_type == "FLOAT_VECTOR"
