"""The line along which a chain is laid, and the bodies at its ends. None is the world."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Vector

from ....engine.maths.arrays import lengths
from ...errors import CollideError
from ...reading import changes, pivots, placements
from .adding import read_solids
from .touching import Solid

_SAMPLES = 512
_STEEP = 0.95  # a chain nearer to plumb than this cosine bows sideways when it is slack

Laid = tuple[np.ndarray, list[bpy.types.Object | None]]


def between(scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], slack: float) -> Laid:
    """From the first object, or the 3D cursor if there is only one, to the last.

    It ends on a body's surface, and at the origin of any other object.
    """
    solids = [None, *(_solid(scene, obj) for obj in objects)][-2:]
    with changes.own_writes(scene), placements.as_authored(changes.objects_in_play(scene)):
        worlds = pivots.start_worlds(scene, objects).values()
    origins = [np.array(scene.cursor.location), *(world[:3, 3] for world in worlds)][-2:]
    middles = [Vector((each.middle if each else at).tolist()) for each, at in zip(solids, origins)]
    start, end = (
        each.facing(other) if each else own
        for each, own, other in zip(solids, middles, middles[::-1])
    )
    line = hanging_line(start, end, slack, scene.gravity * scene.use_gravity)
    return line, [each.obj if each else None for each in solids]


def along_curve(
    scene: bpy.types.Scene, curve: bpy.types.Object, objects: Sequence[bpy.types.Object]
) -> Laid:
    """Each of up to two bodies holds the end that is nearer to it."""
    line = _line_of(curve)
    solids = [*filter(None, (_solid(scene, obj) for obj in objects)), None, None][:2]

    def misfit(order: Sequence[Solid | None]) -> float:
        ends = zip(order, map(Vector, line[[0, -1]]))
        return sum((each.nearest(end) - end).length for each, end in ends if each)

    return line, [each.obj if each else None for each in min(solids, solids[::-1], key=misfit)]


def _solid(scene: bpy.types.Scene, obj: bpy.types.Object) -> Solid | None:
    return None if changes.role_of(obj) == "NONE" else read_solids(scene, [obj])[0]


def hanging_line(start: Vector, end: Vector, slack: float, gravity: Vector) -> np.ndarray:
    """A parabola that is longer than the straight way by that share."""
    span = end - start
    down = gravity.normalized() if gravity.length else Vector((0.0, 0.0, -1.0))
    if abs(down.dot(span)) > _STEEP * span.length:
        down = span.orthogonal().normalized()
    shares = np.linspace(0.0, 1.0, _SAMPLES)[:, None]
    straight, bow = np.array(start) + shares * span[:], 4.0 * shares * (1.0 - shares) * down[:]
    depths = span.length * (1.0 + slack) * np.linspace(0.0, 1.0, _SAMPLES) ** 2
    totals = lengths(np.diff(straight + depths[:, None, None] * bow, axis=1)).sum(axis=1)
    return straight + bow * np.interp((1.0 + slack) * totals[0], totals, depths)


def _line_of(curve: bpy.types.Object) -> np.ndarray:
    """Along the middle of a curve object's one spline, in the world."""
    if len(curve.data.splines) != 1:
        count = len(curve.data.splines)
        raise CollideError(f"{curve.name} has {count} splines; a chain needs a curve with one")
    bare = curve.data.copy()
    holder = bpy.data.objects.new(curve.name, bare)
    try:
        bare.bevel_depth = bare.extrude = bare.offset = 0.0
        bare.bevel_mode, bare.dimensions, bare.resolution_u = "ROUND", "3D", 64
        vertices = holder.to_mesh().vertices
        points = [np.array(curve.matrix_world @ vertex.co) for vertex in vertices]
    finally:
        bpy.data.batch_remove([holder, bare])
    if len(points) < 2:
        raise CollideError(f"{curve.name} has no length")
    return np.array(points + points[: curve.data.splines[0].use_cyclic_u])
