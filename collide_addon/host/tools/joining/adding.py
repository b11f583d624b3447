"""Adds joints between bodies, where they touch or at a given place."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Quaternion, Vector

from ...blender import dependencies
from ...errors import CollideError
from ...reading import changes, readings
from .touching import Solid, Touch, touch_between

TOUCHING = 0.1  # share of the smaller body's size by which two that touch may be apart
_DISTANCES = ("DISTANCE", "ROPE", "SPRING")
_MARK_SIZE = 0.15  # of a joint's Empty, as a share of the smaller body's size
_SAG = 0.2  # share of its length by which a new spring gives under its body's weight
_SLOWEST = 1.0  # rad/s, at which it bobs if there is no gravity
_SPRING_DAMPING = 0.1  # of critical


class Pivot(NamedTuple):
    point: Any
    turn: Quaternion


def new_joint(
    collection: bpy.types.Collection,
    kind: str,
    pair: Sequence[bpy.types.Object | None],
    pivot: Pivot,
    size: float,
) -> bpy.types.Object:
    """`kind` is a type of joint, or ROPE or SPRING. `size` is that of its bodies."""
    obj = bpy.data.objects.new(f"{kind.title()} Joint", None)
    obj.location, obj.rotation_euler = pivot.point, pivot.turn.to_euler()
    obj.empty_display_size, obj.show_in_front = _MARK_SIZE * size, True
    joint = obj.collide.joint
    joint.type = "DISTANCE" if kind in _DISTANCES else kind
    joint.first, joint.second = pair
    joint.use_limit = kind == "ROPE"
    if kind == "SLIDER":
        joint.min_length, joint.max_length = -size / 2.0, size / 2.0
    collection.objects.link(obj)
    return obj


def pointing(axis: Any) -> Quaternion:
    return Vector((0.0, 0.0, 1.0)).rotation_difference(Vector(axis))


def read_solids(scene: bpy.types.Scene, objects: Sequence[bpy.types.Object]) -> list[Solid]:
    """At their start, in the order given. Raises CollideError if one cannot have a joint."""
    for obj in objects:
        if obj.collide.use_instances:
            raise CollideError(f"{obj.name} is a crowd, which cannot have joints")
        if obj.library and obj.collide.role == "NONE":
            raise CollideError(f"{obj.name} is linked and has no Role; make a library override")
    found, notes = readings.read(objects, scene)
    problems = [note.text for note in notes if note.is_error]
    problems += [f"{each.obj.name} {each.form.problem}" for each in found if each.form.problem]
    if problems:
        raise CollideError(problems[0])
    return list(map(Solid, found))


def add_joint(
    collection: bpy.types.Collection, kind: str, solids: Sequence[Solid], pivot: Pivot
) -> bpy.types.Object:
    """Between two bodies, or from the world to one. Those with no role become dynamic."""
    for solid in solids:
        is_part = any(each.collide.include_children for each in dependencies.ancestors(solid.obj))
        if solid.obj.collide.role == "NONE" and not is_part:
            solid.obj.collide.role = "DYNAMIC"
    pair = [None, *(solid.obj for solid in solids)][-2:]
    obj = new_joint(collection, kind, pair, pivot, min(solid.size for solid in solids))
    if kind == "SPRING":
        mass = 1.0 / sum(1.0 / _mass(solid) for solid in solids if can_move(solid))
        length = max(math.dist(pivot.point, solids[-1].origin), solids[-1].size)
        rate = math.sqrt(max(bpy.context.scene.gravity.length / (_SAG * length), _SLOWEST**2))
        obj.collide.joint.stiffness = mass * rate**2
        obj.collide.joint.damping = 2.0 * _SPRING_DAMPING * mass * rate
    return obj


def can_move(solid: Solid) -> bool:
    return bool(solid.obj.collide.role != "COLLIDER")


def fixed_first(solids: Sequence[Solid]) -> list[Solid]:
    """Travel is the second's, so that is the one that moves."""
    return sorted(solids, key=can_move)


def natural_pivot(kind: str, solids: Sequence[Solid], cursor: Pivot) -> Pivot:
    """Where two bodies touch, and otherwise at the cursor."""
    touch = touch_between(*solids) if len(solids) == 2 else None
    if touch and (touch.is_within(TOUCHING) or kind in (*_DISTANCES, "GEAR")):
        return pivot_at(kind, touch, *solids)
    return cursor


def pivot_at(kind: str, touch: Touch, first: Solid, second: Solid) -> Pivot:
    point, axis = touch.centre, touch.smaller.axes[2]
    if kind == "HINGE":
        point, axis = touch.hinge()
    elif kind == "SLIDER":
        axis = touch.lengthwise()
    elif kind == "GEAR":
        axis = first.axes[first.extents.argmin()]
    elif kind in _DISTANCES:
        point = first.middle if can_move(first) else np.array(first.nearest(Vector(second.origin)))  # type: ignore[arg-type]
        return Pivot(point, pointing(second.origin - point))
    elif kind == "BALL":
        return Pivot(point, pointing(second.middle - point))
    # The same way round for all the wheels of a car, so that one speed drives them all forwards.
    return Pivot(point, pointing(axis * np.sign(axis[np.abs(axis).argmax()])))


def connect(
    scene: bpy.types.Scene,
    collection: bpy.types.Collection,
    kind: str,
    touches: Iterator[tuple[Solid, Solid, Touch]],
) -> list[bpy.types.Object]:
    """Passes over pairs that cannot move, and those that a joint of this type holds already."""
    joints = [obj.collide.joint for obj in scene.objects if changes.is_joint(obj)]
    like = "DISTANCE" if kind in _DISTANCES else kind
    joined = {frozenset((each.first, each.second)) for each in joints if each.type == like}
    added = []
    for *pair, touch in touches:
        first, second = fixed_first(pair)
        if can_move(second) and frozenset((first.obj, second.obj)) not in joined:
            pivot = pivot_at(kind, touch, first, second)
            added.append(add_joint(collection, kind, (first, second), pivot))
    for obj in added:  # a spring may have to carry all the bodies
        obj.collide.joint.stiffness *= len(added)
        obj.collide.joint.damping *= len(added)
    return added


def neighbours(solids: Sequence[Solid], gap: float) -> Iterator[tuple[Solid, Solid, Touch]]:
    """The pairs that are within that share of the smaller one's size.

    Two that only meet at a corner or along an edge, as in a grid, are no neighbours if each touches
    a third body there with a face.
    """
    sizes = np.array([solid.size for solid in solids])
    lows = np.array([solid.corners.min(axis=0) for solid in solids])
    highs = np.array([solid.corners.max(axis=0) for solid in solids])
    found = []
    for index in range(len(solids)):
        later = slice(index + 1, None)
        apart = np.maximum(lows[later] - highs[index], lows[index] - highs[later]).max(axis=1)
        reach = max(gap, TOUCHING) * np.minimum(sizes[later], sizes[index])
        for other in (np.flatnonzero(apart <= reach) + index + 1).tolist():
            touch = touch_between(solids[index], solids[other])
            if touch.is_within(gap):
                found.append((solids[index], solids[other], touch))
    faced: dict[Solid, set[Solid]] = {solid: {solid} for solid in solids}
    for first, second, touch in found:
        if touch.is_face:
            faced[first].add(second)
            faced[second].add(first)
    for first, second, touch in found:
        near = set().union(*(faced[each] for each in faced[first]))
        if touch.is_face or near.isdisjoint(faced[second]):
            yield first, second, touch


def in_a_row(solids: Sequence[Solid]) -> Iterator[tuple[Solid, Solid, Touch]]:
    """Joins the nearest first, so long as that makes no fork or loop. Starts at the earlier end."""
    middles = np.array([solid.middle for solid in solids])
    firsts, seconds = np.triu_indices(len(solids), 1)
    order = np.argsort(np.linalg.norm(middles[firsts] - middles[seconds], axis=1), kind="stable")
    runs = {index: [index] for index in range(len(solids))}  # by each of their two ends
    run = [0]
    for one, other in zip(firsts[order].tolist(), seconds[order].tolist()):
        if one in runs and other in runs and runs[one] is not runs[other]:
            head, tail = runs.pop(one), runs.pop(other)
            run = head[:: 1 if head[-1] == one else -1] + tail[:: 1 if tail[0] == other else -1]
            runs[run[0]] = runs[run[-1]] = run
    for one, other in itertools.pairwise(run[:: 1 if run[0] < run[-1] else -1]):
        yield solids[one], solids[other], touch_between(solids[one], solids[other])


def _mass(solid: Solid) -> float:
    settings = solid.obj.collide
    by_density = settings.density * solid.form.volume * solid.scale**3
    return float(by_density if settings.use_density else settings.mass)
