"""Reads Blender's force fields, so that they push Collide's bodies as they do Blender's own."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence

import bpy
import numpy as np

from ...engine.stepping.fields import FIELD, NO_FADE, Falloff, FieldShape, Kind

_SUPPORTED = ("FORCE", "WIND", "VORTEX", "TURBULENCE", "HARMONIC", "DRAG")
_SIDES = {"BOTH": 0, "POSITIVE": 1, "NEGATIVE": -1}
_DRAG_LIMIT = 2.0  # Blender ignores larger values of either drag setting


def has_field(obj: bpy.types.Object) -> bool:
    return obj.field is not None and obj.field.type != "NONE"


def acting_fields(objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """Those of the objects whose force field moves bodies."""
    return [obj for obj in objects if has_field(obj) and obj.field.type in _SUPPORTED]


def field_note(obj: bpy.types.Object) -> str | None:
    """Says what Collide leaves out of the object's force field, if anything."""
    field = obj.field
    if field.type not in _SUPPORTED:
        kind = field.bl_rna.properties["type"].enum_items[field.type].name
        return f"{kind} force fields do not act on Collide's bodies"
    if field.shape not in FieldShape.__members__:
        return "the force field acts from the object's origin, not from its surface or points"
    if field.use_absorption:
        return "the force field's Absorption is ignored"
    return None


def read_fields(
    objects: Sequence[bpy.types.Object], depsgraph: bpy.types.Depsgraph, frame: int = 0
) -> np.ndarray:
    """One row of `Snapshot.fields`, as the depsgraph now stands. `frame` seeds the gusts."""
    render = depsgraph.scene.render
    row = np.zeros(len(objects), FIELD)
    for record, obj in zip(row, objects):
        evaluated = obj.evaluated_get(depsgraph)
        _read_place(record, evaluated)
        _read_falloff(record, evaluated.field)
        _read_strength(record, evaluated.field, render.fps / render.fps_base, frame)
    return row


def _read_place(record: np.void, obj: bpy.types.Object) -> None:
    field, matrix = obj.field, np.array(obj.matrix_world)[:3]
    record["position"] = matrix[:, 3]
    record["axis"] = matrix[:, 2] / (np.linalg.norm(matrix[:, 2]) or 1.0)
    record["source"] = FieldShape.__members__.get(field.shape, FieldShape.POINT)
    if field.type == "VORTEX" and record["source"] == FieldShape.PLANE:
        record["source"] = FieldShape.LINE
    if not field.use_global_coords:
        record["noise_origin"] = record["position"] - record["axis"]


def _read_falloff(record: np.void, field: bpy.types.FieldSettings) -> None:
    near, far, _ = NO_FADE
    record["side"] = _SIDES[field.z_direction]
    record["falloff"] = Falloff[field.falloff_type]
    record["fade"] = (
        field.distance_min if field.use_min_distance else near,
        field.distance_max if field.use_max_distance else far,
        field.falloff_power,
    )
    record["side_fade"] = (
        field.radial_min if field.use_radial_min else near,
        field.radial_max if field.use_radial_max else far,
        field.radial_falloff,
    )


def _read_strength(record: np.void, field: bpy.types.FieldSettings, fps: float, frame: int) -> None:
    """Blender's strengths are newtons times the frame rate, and its speeds metres times it."""
    if not field.apply_to_location:
        return
    strength = field.strength
    if field.noise:
        strength += field.noise * random.Random(f"{field.seed} {frame}").triangular(-1.0, 1.0)
    gravitates = field.type == "FORCE" and field.use_gravity_falloff
    record["kind"] = Kind.GRAVITATION if gravitates else Kind[field.type]
    record["strength"] = strength / fps
    record["size"] = field.size  # the same number as a Harmonic field's rest length
    if field.type == "DRAG":
        # Blender applies Linear (which is `strength`) to the square of the speed, and vice versa.
        record["strength"] = min(strength, _DRAG_LIMIT) * fps
        record["drag"] = min(field.quadratic_drag, _DRAG_LIMIT)
    elif field.type == "HARMONIC":
        record["damping"] = 2.0 * field.harmonic_damping * math.sqrt(abs(strength))
    else:
        record["drag"] = field.flow
    if field.type == "VORTEX" and record["source"] == FieldShape.LINE:
        record["inflow"] = strength**2 / fps
        record["damping"] = 1.0
