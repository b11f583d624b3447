"""The axis that best parts two boxes, of the fifteen that can. For numbers and for lanes alike."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.lanes import choose, greater, root, where
from ..maths.transforms import (
    absolute,
    each_times,
    times,
    times_transposed,
    transposed_times,
    turned_box,
)
from ..maths.vector import Mat, Vec, cross, dot

_PARALLEL = 1e-5  # squared sine between two edges that give no axis
_NO_GAP = -1e30


class Cuboid(NamedTuple):
    centre: Vec
    axes: Mat
    half: Vec


class Axis(NamedTuple):
    normal: Vec  # from the second towards the first
    gap: Any


@inline
def _rolled(v: Vec) -> Vec:
    return Vec(v.y, v.z, v.x)


@inline
def _sign(value: Any) -> Any:
    return where(value < 0.0, -1.0, 1.0)


@inline
def _best_of(gaps: Vec, normals: Mat) -> Axis:
    later = greater(gaps.y, gaps.z)
    normal = choose(gaps.x >= later, normals.x, choose(gaps.y >= gaps.z, normals.y, normals.z))
    return Axis(normal, greater(gaps.x, later))


@inline
def _better(known: Axis, other: Axis, tie: Any) -> Axis:
    wins = other.gap > known.gap + tie
    return Axis(choose(wins, other.normal, known.normal), where(wins, other.gap, known.gap))


@inline
def _best_face(box: Cuboid, other: Cuboid) -> Axis:
    apart = absolute(times(box.axes, box.centre - other.centre)) - box.half
    return _best_of(
        apart - turned_box(times_transposed(box.axes, other.axes), other.half), box.axes
    )


@inline
def _per_sine(gap: Any, cosine: Any) -> Any:
    squared_sine = 1.0 - cosine * cosine
    return where(squared_sine > _PARALLEL, gap / root(greater(squared_sine, _PARALLEL)), _NO_GAP)


@routine
def widest_axis(a: Cuboid, b: Cuboid, tie: Any) -> Axis:
    """Its gap is never more than the distance. A face wins a tie, and the second's before all."""
    best, offset = _better(_best_face(b, a), _best_face(a, b), tie), a.centre - b.centre
    half, axes, between = a.half, a.axes, times(b.axes, offset)
    cosines = times_transposed(a.axes, b.axes)
    for _ in range(3):
        edge, reach = cosines.x, _rolled(absolute(cosines.x))
        gaps = absolute(cross(between, edge))
        gaps -= absolute(cosines.z) * half.y + absolute(cosines.y) * half.z
        gaps -= each_times(_rolled(b.half), _rolled(reach))
        gaps -= each_times(_rolled(_rolled(b.half)), reach)
        gaps = Vec(_per_sine(gaps.x, edge.x), _per_sine(gaps.y, edge.y), _per_sine(gaps.z, edge.z))
        other_edge, gap = _best_of(gaps, b.axes)
        best = _better(best, Axis(cross(axes.x, other_edge), gap), tie)
        cosines, axes = Mat(cosines.y, cosines.z, cosines.x), Mat(axes.y, axes.z, axes.x)
        half = _rolled(half)
    factor = _sign(dot(best.normal, offset)) / root(dot(best.normal, best.normal))
    return Axis(best.normal * factor, best.gap)


@routine
def either(mask: Any, a: Cuboid, b: Cuboid) -> Cuboid:
    x, y = choose(mask, a.axes.x, b.axes.x), choose(mask, a.axes.y, b.axes.y)
    axes = Mat(x, y, choose(mask, a.axes.z, b.axes.z))
    return Cuboid(choose(mask, a.centre, b.centre), axes, choose(mask, a.half, b.half))


@inline
def _relabelled(box: Cuboid) -> Cuboid:
    return Cuboid(box.centre, Mat(box.axes.y, box.axes.z, box.axes.x), _rolled(box.half))


@routine
def facing(box: Cuboid, direction: Vec) -> Cuboid:
    """The same box, with the face that looks most that way on top."""
    x, y, z = absolute(times(box.axes, direction))
    box = either(
        x >= greater(y, z), _relabelled(box), either(y >= z, _relabelled(_relabelled(box)), box)
    )
    top = box.axes.z * _sign(dot(box.axes.z, direction))
    return Cuboid(box.centre, Mat(box.axes.x, box.axes.y, top), box.half)


@inline
def top_seen_from(base: Cuboid, guest: Cuboid) -> Mat:
    """The middle of the guest's top and its two half sides, in the base's axes."""
    middle = times(base.axes, guest.centre + guest.axes.z * guest.half.z - base.centre)
    u, v = times(base.axes, guest.axes.x), times(base.axes, guest.axes.y)
    return Mat(middle, u * guest.half.x, v * guest.half.y)


@inline
def foremost(box: Cuboid, direction: Vec) -> Vec:
    x, y, z = times(box.axes, direction)
    corner = each_times(box.half, Vec(_sign(x), _sign(y), _sign(z)))
    return box.centre + transposed_times(box.axes, corner)
