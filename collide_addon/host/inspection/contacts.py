"""Runs the probe on the selection: what it touches, and how each contact turns its motion.

An impact happens between two frames, so a simulated body is also probed as it stood at its latest
one. The limits below keep the cost the same however much is selected.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from ...engine.fitting.hierarchy import Fit
from ..blender import actions
from ..blender.timeline import current_frame, timeline_of
from ..fitting.forms import Form
from ..live import sessions
from ..tools import start_velocity
from . import probe
from .probe import Box, Contact, Sphere
from .shown_bodies import Look, ShownBodies, scales_of, shown_bodies_of

MOST_PROBED = 4  # selected objects, the active one first
MOST_NEIGHBOURS = 4  # of each, the nearest
_MOST_TESTS = 1500  # spheres against spheres, over all pairs of objects
_MOST_CORNERS = 32  # of a true surface against another
_MOST_TRIANGLES = 200_000  # of a true surface
_SLACK = 0.005  # share of the probed object's radius within which two things touch
_LINGER = 6.0  # frames for which an impact stays in view
_INSTANT = 0.02  # frames over which a velocity is measured


class Reflection(NamedTuple):
    """One selected object against one other."""

    contacts: list[Contact]  # the deepest first
    incoming: Vector  # m/s
    reflected: Vector  # at the deepest contact
    size: float  # the selected object's radius


class _Placed(NamedTuple):
    obj: bpy.types.Object
    look: Look
    pose: np.ndarray  # from fit space to the world


class _Pair(NamedTuple):
    first: _Placed
    second: _Placed
    frame: float
    struck: Contact | None = None  # the simulation's own, at an impact


def probe_selection(scene: bpy.types.Scene, layer: bpy.types.ViewLayer) -> list[Reflection]:
    shown = shown_bodies_of(scene, layer)
    active = layer.objects.active
    chosen = [active] if active and active.select_get(view_layer=layer) else []
    chosen += islice(layer.objects.selected, 10 * MOST_PROBED)
    subjects = list(dict.fromkeys(shown.indices(chosen)))[:MOST_PROBED]
    if not subjects:
        return []
    poses = shown.poses(layer)
    centres = (poses[:, :3, :3] @ shown.bounds[:, :3, None])[..., 0] + poses[:, :3, 3]
    radii = shown.bounds[:, 3] * scales_of(poses)

    def placed(index: int) -> _Placed:
        return _Placed(layer.objects[shown.rows[index]], shown.looks[index], poses[index])

    pairs = []
    for index in subjects:
        first = placed(index)
        impact = _latest_impact(scene, layer, shown, first)
        pairs += [impact] if impact else []
        gaps = np.linalg.norm(centres - centres[index], axis=1) - radii - radii[index]
        gaps[index] = np.inf
        for near in np.argsort(gaps)[:MOST_NEIGHBOURS].tolist():
            if gaps[near] <= 0.0 and _share_a_group(first.obj, (second := placed(near)).obj):
                pairs.append(_Pair(first, second, current_frame(scene)))
    found: dict[tuple[bpy.types.Object, ...], Reflection] = {}
    for pair in pairs:
        key = (pair.first.obj, pair.second.obj)
        if key not in found and (each := _reflection(scene, pair, len(pairs))):
            found[key] = each
    return list(found.values())


@lru_cache(maxsize=64)
def sphere_tree(fit: Fit, radius_scale: float = 1.0, margin: float = 0.0) -> Sphere:
    """The root of a fit's hierarchy, in fit space."""
    leaves = fit.spheres(-1, radius_scale, margin)[fit.hierarchy.order]
    nodes = [Sphere(Vector(row[:3]), row[3]) for row in leaves.tolist()]
    below = np.arange(len(nodes))  # the first leaf under each of `nodes`
    for level, starts in reversed(list(enumerate(fit.hierarchy.starts))):
        spans = pairwise([*np.searchsorted(below, starts).tolist(), len(nodes)])
        rows = fit.spheres(level, radius_scale, margin).tolist()
        nodes = [Sphere(Vector(r[:3]), r[3], tuple(nodes[a:b])) for r, (a, b) in zip(rows, spans)]
        below = starts
    return nodes[0]


def _reflection(scene: bpy.types.Scene, pair: _Pair, pair_count: int) -> Reflection | None:
    first, second, frame, struck = pair
    size = first.look.radius * float(scales_of(first.pose))
    if not size or not scales_of(second.pose):
        return None
    if scene.collide.response == "AABB":
        touching = _box_contacts(scene, first, second, _SLACK * size)
    elif struck and not (first.look.by_spheres or second.look.by_spheres):
        touching = iter([struck])  # edges may have met, which no corner shows
    else:
        touching = _sphere_contacts(first, second, _SLACK * size, _MOST_TESTS // pair_count)
    contacts = sorted(touching, key=lambda contact: contact.gap)
    if not contacts:
        return None
    incoming = _velocity(scene, first.obj, frame)
    # Against a moving collider, it is the relative velocity that is mirrored.
    wall = Vector() if second.look.is_dynamic else _velocity(scene, second.obj, frame)
    reflected = wall + probe.reflect(incoming - wall, contacts[0].normal)
    return Reflection(contacts, incoming, reflected, size)


def _sphere_contacts(
    first: _Placed, second: _Placed, slack: float, tests: int
) -> Iterator[Contact]:
    a, b = first.look, second.look
    a_pose, b_pose = Matrix(first.pose), Matrix(second.pose)  # type: ignore[arg-type]
    if a.by_spheres and b.by_spheres:
        yield from probe.sphere_contacts(_tree(a), a_pose, _tree(b), b_pose, slack, tests)
    elif a.by_spheres:
        if surface := _surface(b.form):
            thickness = b.margin * b_pose.median_scale
            yield from probe.surface_contacts(
                _tree(a), a_pose, surface, b_pose, thickness, slack, tests
            )
    elif b.by_spheres:
        for contact in _sphere_contacts(second, first, slack, tests):
            yield contact._replace(normal=-contact.normal)
    elif found := list(_corner_contacts(first, second, slack)):
        yield from found
    else:
        for contact in _corner_contacts(second, first, slack):
            yield contact._replace(normal=-contact.normal)


def _corner_contacts(first: _Placed, second: _Placed, slack: float) -> Iterator[Contact]:
    """Of two true surfaces. Only the corners that lean farthest towards the second are tried."""
    if not (surface := _surface(second.look.form)):
        return
    pose = Matrix(second.pose)  # type: ignore[arg-type]
    form = first.look.form
    corners = (form.surface if form.ball else form.box_points)[0] @ first.pose[
        :3, :3
    ].T + first.pose[:3, 3]
    middle = Vector(corners.mean(axis=0))
    if (nearest := surface.find_nearest(pose.inverted() @ middle)[0]) is None:
        return
    leaning = corners[np.argsort(corners @ np.array(middle - pose @ nearest))[:_MOST_CORNERS]]
    margins = sum(each.look.margin * float(scales_of(each.pose)) for each in (first, second))
    yield from probe.corner_contacts(map(Vector, leaning), middle, surface, pose, slack + margins)


def _box_contacts(
    scene: bpy.types.Scene, first: _Placed, second: _Placed, slack: float
) -> Iterator[Contact]:
    def box(each: _Placed, at_start: bool = False) -> Box:
        pose = each.pose
        if at_start:
            pose = np.array(start_velocity.start_pose(scene, each.obj)) @ each.look.form.to_object
        return Box(*map(Vector, each.look.boxes(pose)))  # type: ignore[arg-type]

    if not second.look.is_dynamic and box(second, True).holds(box(first, True), slack):
        yield from probe.wall_contacts(box(first), box(second), slack)
    elif not first.look.is_dynamic and box(first, True).holds(box(second, True), slack):
        for contact in probe.wall_contacts(box(second), box(first), slack):
            yield contact._replace(normal=-contact.normal)
    else:
        yield from probe.box_contacts(box(first), box(second), slack)


def _latest_impact(
    scene: bpy.types.Scene, layer: bpy.types.ViewLayer, shown: ShownBodies, first: _Placed
) -> _Pair | None:
    """Both objects as they stood at the first's latest impact, and its frame."""
    result = sessions.peek(scene)
    if result is None or not scene.collide.preview or not (bodies := result.bodies_of(first.obj)):
        return None
    frame = min(current_frame(scene), result.last_frame)
    body, (earliest, now) = bodies[0], result.tick_at(np.array([frame - _LINGER, frame]))
    for index in range(int(np.ceil(now)), int(earliest), -1):
        impacts = result.run.frame(index).impacts
        own = impacts[(impacts["first"] == body) | (impacts["second"] == body)]
        for impact in own[own["time"] <= now][::-1]:
            other = impact["first"] + impact["second"] - body
            obj: Any = layer.objects.get(result.names[other])
            if obj is None or not (indices := shown.indices([obj])):
                return None
            frame, look = float(result.frame_of(impact["time"])), shown.looks[indices[0]]
            own_matrix, other_matrix = result.matrices(frame, np.array([body, other]))
            then = first._replace(pose=own_matrix @ first.look.form.to_object)
            normal = Vector(impact["normal"]) * (1.0 if impact["first"] == body else -1.0)
            struck = Contact(Vector(impact["point"]), normal, 0.0)
            return _Pair(
                then, _Placed(obj, look, other_matrix @ look.form.to_object), frame, struck
            )
    return None


def _velocity(scene: bpy.types.Scene, obj: bpy.types.Object, frame: float) -> Vector:
    """Just before the frame: from the simulation, else the object's keys, else its settings."""
    result, timeline = sessions.peek(scene), timeline_of(scene)
    frames = np.array([frame - _INSTANT, frame])
    seconds = _INSTANT * timeline.frame_duration * (scene.collide.time_scale or 1.0)
    bodies = result.bodies_of(obj) if result and scene.collide.preview else range(0)
    if bodies and timeline.start < frame <= result.last_frame:
        frames[0] = max(frames[0], timeline.start)
        before, after = result.centres(frames, bodies[0])
        elapsed = np.ptp(result.pace.elapsed(frames - timeline.start)) * timeline.frame_duration
        return Vector((after - before) / elapsed) if elapsed else Vector()
    step = Vector()
    for curve in actions.curves_of(obj):
        if curve.data_path == "location" and not curve.mute:
            step[curve.array_index] = curve.evaluate(frames[1]) - curve.evaluate(frames[0])
    if step.length or obj.collide.role != "DYNAMIC":
        parent = obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else Matrix()
        return parent.to_3x3() @ step / seconds
    return start_velocity.read(obj, obj.matrix_world, "velocity")


def _share_a_group(first: bpy.types.Object, second: bpy.types.Object) -> bool:
    groups: Sequence[Sequence[bool]] = (first.collide.groups[:], second.collide.groups[:])
    return any(map(all, zip(*groups)))


def _tree(look: Look) -> Sphere:
    return sphere_tree(look.fit, look.radius_scale, look.margin)


def _surface(form: Form) -> BVHTree | None:
    return form.surface_tree if len(form.surface[1]) <= _MOST_TRIANGLES else None
