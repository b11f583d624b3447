"""Turns an object's instances into bodies that share a bounded number of shapes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.geometry.clean import MeshError
from ..blender import dependencies, matrices
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import timeline_of
from ..errors import Note
from ..fitting.forms import Form, form_of
from ..overrides import crowd_modifier
from . import instance_values, pours
from .bodies import Member
from .instances import NO_MESH, Instances, read_instances
from .scatter_tracks import ScatterTracks, frames_held, has_simulation_zone, may_change

# Each set of proportions costs a shape and perhaps a fit, so a light mesh is allowed more.
_TRIANGLES_IN_ALL = 60_000
_FORMS_PER_MESH = (16, 512)
_SAME_STRETCH = 1e-4
_VISIBLE_STRETCH = 0.01


@dataclass
class Crowd(Member):
    # One for each instance. Those that hold no mesh, or are scaled flat, are left where they are.
    is_body: np.ndarray = field(kw_only=True)
    animation: ScatterTracks | None = field(default=None, kw_only=True)  # if any keep to it


class CrowdReading(NamedTuple):
    crowd: Crowd | pours.Pour | None
    notes: list[Note]
    blocks: set[bpy.types.ID]  # what an edit must touch to change it
    keys: set[dependencies.Key]


def read_crowds(
    scene: bpy.types.Scene,
    objects: Iterable[bpy.types.Object],
    earlier: dict[int, CrowdReading],
    known: dependencies.Dependencies,
) -> dict[int, CrowdReading]:
    """The crowds among the objects, by session_uid. `earlier` are readings that still hold."""
    return {
        obj.session_uid: earlier.get(obj.session_uid) or _read(scene, obj, known.closure([obj]))
        for obj in objects
        if obj.collide.use_instances
    }


def _read(scene: bpy.types.Scene, obj: bpy.types.Object, blocks: set[bpy.types.ID]) -> CrowdReading:
    keys, start = set(map(dependencies.key_of, blocks)), timeline_of(scene).start
    crowd: Crowd | pours.Pour
    try:
        if pours.is_pour(obj):
            crowd, remarks = _read_pour(scene, obj, start)
        else:
            crowd, remarks = _read_scatter(scene, obj, start, blocks)
    except MeshError as problem:
        return CrowdReading(None, [Note.on(obj.name, problem, is_error=True)], blocks, keys)
    return CrowdReading(crowd, [Note.on(obj.name, text) for text in remarks], blocks, keys)


def _read_pour(
    scene: bpy.types.Scene, obj: bpy.types.Object, start: int
) -> tuple[pours.Pour, list[str]]:
    with ScratchScene(scene, pours.check(obj)) as scratch:
        scratch.go(start)
        copies, _ = _crowd_of(obj, pours.read_copies(obj, scratch))
        return pours.pour_of(copies, scratch, start), pours.remarks_on(obj)


def _read_scatter(
    scene: bpy.types.Scene, obj: bpy.types.Object, start: int, blocks: set[bpy.types.ID]
) -> tuple[Crowd, list[str]]:
    if not any(modifier.type == "NODES" for modifier in obj.modifiers):
        raise MeshError("has no Geometry Nodes to make instances; turn off Instances as Bodies")
    with crowd_modifier.switched_off(obj), ScratchScene(scene, [obj]) as scratch:
        scratch.go(start)
        instances = read_instances(obj, scratch)
        world = matrices.stack([scratch.evaluated(obj).matrix_world])
    turn = matrices.split(world, np.array(obj.scale)).rotations[0]
    crowd, error = _crowd_of(obj, instances)
    crowd.values = instance_values.values_of(obj, instances.attributes, crowd.is_body, turn)
    remarks = []
    if error > _VISIBLE_STRETCH:
        remarks.append(
            f"has instances of so many proportions that some collide up to {error:.0%} off theirs"
        )
    held_for = frames_held(obj, crowd.values, start)
    if held_for and may_change(blocks):
        crowd.animation = ScatterTracks(crowd, crowd.is_body, start, held_for)
        if has_simulation_zone(blocks):
            remarks.append("keeps to a simulation zone only as far as Blender has baked that")
    elif dependencies.may_move(obj):
        remarks.append("is animated, but its instances keep to that only with Follow or Animated")
    return crowd, remarks


def _crowd_of(obj: bpy.types.Object, instances: Instances) -> tuple[Crowd, float]:
    """Also gives the most that any body's shape is off, as a share of its size."""
    split = matrices.split(instances.places.matrices)
    is_body = split.usable & (instances.sources != NO_MESH)
    if not is_body.any():
        if (instances.sources != NO_MESH).any():
            raise MeshError("has only instances whose scale is zero at the first frame")
        raise MeshError("has no instances that hold a mesh")
    sources, linears = instances.sources[is_body], split.linears[is_body]
    scales, stretches = matrices.proportions(linears)
    forms: list[Form] = []
    form_of_body, worst = np.empty(len(sources), int), 0.0
    for source in np.unique(sources):
        geometry, rows = instances.geometries[source], np.flatnonzero(sources == source)
        limit = np.clip(_TRIANGLES_IN_ALL // len(geometry.triangles), *_FORMS_PER_MESH)
        chosen, nearest, error = _representatives(stretches[rows], limit)
        form_of_body[rows], worst = len(forms) + nearest, max(worst, error)
        forms += [form_of(geometry, stretch) for stretch in chosen]
    poses = (split.positions[is_body], split.rotations[is_body], linears)
    return Crowd(obj, forms, form_of_body, scales, *poses, is_crowd=True, is_body=is_body), worst


def _representatives(stretches: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Picks whichever is worst served, until all are served or there are `limit`."""
    entries = stretches.reshape(-1, 9).T.copy()
    entries = entries[np.ptp(entries, axis=1) > 0.0]
    chosen: list[int] = []
    nearest, errors = np.zeros(len(stretches), int), np.full(len(stretches), np.inf)
    while len(chosen) < limit and errors.max() > _SAME_STRETCH:
        pick = int(errors.argmax())
        distances = np.abs(entries - entries[:, pick, None]).max(axis=0, initial=0.0)
        nearest[distances < errors] = len(chosen)
        errors = np.minimum(errors, distances)
        chosen.append(pick)
    return stretches[chosen], nearest, float(errors.max())
