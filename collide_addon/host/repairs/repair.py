"""A correction that gives an operator's result as it would have been at the first frame."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..blender.matrices import still_world

_NOISE = 2e-5  # relative differences below this come from Blender's single precision


class Run(NamedTuple):
    """Vertices that came from one joined object, and the move that they need."""

    start: int
    stop: int
    matrix: Matrix


class Repair(NamedTuple):
    """Plain values, so that it outlives an undo."""

    uid: int
    world: Matrix | None = None  # where the object belongs at rest
    cancels_parent: bool = False  # its parent inverse was made from the parent's pose
    applied: Matrix | None = None  # a basis that Apply Transform has left, whose zeros must stay
    runs: tuple[Run, ...] = ()

    def apply(self, obj: bpy.types.Object) -> None:
        """All objects must be at rest, and this one's parent repaired."""
        if self.cancels_parent:
            obj.matrix_parent_inverse = still_world(obj.parent).inverted_safe()
        if self.world is not None:
            _place(obj, self.world)
        if self.applied is not None:
            _apply_again(obj, self.applied)
        for run in self.runs:
            _move_vertices(obj.data, run)


def are_close(first: Any, second: Any) -> bool:
    first, second = np.array(first), np.array(second)
    size = max(np.abs(first).max(initial=0.0), np.abs(second).max(initial=0.0))
    return first.shape == second.shape and bool((np.abs(first - second) <= _NOISE * size).all())


def _place(obj: bpy.types.Object, world: Matrix) -> None:
    parent = still_world(obj.parent) if obj.parent else None
    basis = (
        world if parent is None else (parent @ obj.matrix_parent_inverse).inverted_safe() @ world
    )
    if not are_close(basis.to_3x3(), obj.matrix_basis.to_3x3()):
        obj.matrix_basis = basis
    elif not are_close(basis, obj.matrix_basis):
        obj.location += basis.translation - obj.matrix_basis.translation
    if parent is not None and not are_close(still_world(obj), world):  # no channel holds shear
        inverse_basis = obj.matrix_basis.inverted_safe()
        obj.matrix_parent_inverse = parent.inverted_safe() @ world @ inverse_basis


def _apply_again(obj: Any, applied: Matrix) -> None:
    basis = obj.matrix_basis.copy()
    linear = applied.to_3x3()
    is_unturned = are_close(linear, np.diag(np.diag(np.array(linear))))
    wanted = applied.copy() if is_unturned else basis.copy()
    wanted.translation = basis.translation if applied.translation.length else Vector()
    if not are_close(wanted, basis):
        obj.data.transform(wanted.inverted_safe() @ basis, shape_keys=True)
        obj.matrix_basis = wanted
        obj.data.update()


def _move_vertices(mesh: Any, run: Run) -> None:
    matrix = np.array(run.matrix)
    blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    for points in (mesh.vertices, *(block.data for block in blocks)):
        places = np.empty((len(points), 3), np.float32)
        points.foreach_get("co", places.ravel())
        own = slice(run.start, run.stop)
        places[own] = places[own] @ matrix[:3, :3].T + matrix[:3, 3]
        points.foreach_set("co", places.ravel())
    mesh.update()
