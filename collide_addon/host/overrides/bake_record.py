"""What a bake changes on an object, kept on that object so that it can all be put back.

The record is an ID property of plain values and references, so it follows the object through
undo, renaming, duplication, saving and appending.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..blender import actions

PROPERTY = "collide_bake"  # on a baked object, and as a mark on the action that the bake made
FORMAT = 1
_SPARES = "collide_bake_records"

POSE_CHANNELS = (
    "location",
    "rotation_euler",
    "rotation_quaternion",
    "rotation_axis_angle",
    "delta_location",
    "delta_rotation_euler",
    "delta_rotation_quaternion",
)
_VECTORS = (*POSE_CHANNELS, "delta_scale")
_ROTATION_MODES = ("QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
_BLENDING = ("action_blend_type", "action_extrapolation", "action_influence")

State = Mapping[str, Any]


def is_baked(obj: bpy.types.Object) -> bool:
    return record_of(obj) is not None


def record_of(obj: bpy.types.Object) -> Any:
    record = obj.get(PROPERTY)
    if record is None and obj.override_library is not None:
        action, slot = actions.assigned_action(obj)
        spares = action.get(_SPARES, {}) if action is not None else {}
        return spares.get(str(slot), spares.get(str(actions.BEFORE_SLOTS)))
    return record


def keep_spare_record(obj: bpy.types.Object) -> None:
    """Blender saves no new property of a library override, so its bake's action gets a copy."""
    if obj.override_library is not None:
        action, slot = actions.assigned_action(obj)
        if action.get(_SPARES) is None:
            action[_SPARES] = {}
        action[_SPARES][str(slot)] = obj[PROPERTY].to_dict()


def restore(obj: bpy.types.Object) -> None:
    """Puts a baked object back as it was, and deletes its record."""
    action, slot = actions.assigned_action(obj)
    write_state(obj, record_of(obj))
    obj.pop(PROPERTY, None)
    if action is not None and obj.override_library is not None:
        action.get(_SPARES, {}).pop(str(slot), None)


def record_problem(obj: bpy.types.Object) -> str | None:
    """Why a baked object cannot be put back as it was, if it cannot."""
    record = record_of(obj)
    version = record.get("format") if hasattr(record, "get") else None
    if isinstance(version, int) and version > FORMAT:
        return "was baked by a newer version of Collide; update the add-on to change its bake"
    if version != FORMAT or not _is_complete(record, obj):
        return f"has a damaged bake record; delete its custom property {PROPERTY} to start afresh"
    return actions.action_problem(obj)


def _is_complete(record: State, obj: bpy.types.Object) -> bool:
    sizes = {name: len(getattr(obj, name)) for name in _VECTORS} | {"parent_inverse": 16}
    return (
        all(hasattr(record.get(name), "to_list") for name in sizes)
        and all(len(record[name]) == size for name, size in sizes.items())
        and all(hasattr(record.get(name), "to_dict") for name in ("constraints", "drivers"))
        and all(name in record for name in ("slot", "parent_type", "parent_bone"))
        and record.get("rotation_mode") in _ROTATION_MODES
    )


def pose_drivers(obj: bpy.types.Object) -> dict[str, bpy.types.FCurve]:
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return {f"{d.data_path}[{d.array_index}]": d for d in drivers if d.data_path in POSE_CHANNELS}


def read_state(obj: bpy.types.Object) -> dict[str, Any]:
    """All that a bake may change. References to nothing are left out."""
    action, slot = actions.assigned_action(obj)
    state: dict[str, Any] = {name: tuple(getattr(obj, name)) for name in _VECTORS}
    state |= {
        "format": FORMAT,
        "action": action,
        "slot": slot,
        "rotation_mode": obj.rotation_mode,
        "parent": obj.parent,
        "parent_type": obj.parent_type,
        "parent_bone": obj.parent_bone,
        "parent_inverse": np.array(obj.matrix_parent_inverse).ravel().tolist(),
        "constraints": {constraint.name: constraint.enabled for constraint in obj.constraints},
        "drivers": {name: driver.mute for name, driver in pose_drivers(obj).items()},
    }
    if obj.animation_data:
        state["blending"] = {name: getattr(obj.animation_data, name) for name in _BLENDING}
    return {name: value for name, value in state.items() if value is not None}


def write_state(obj: bpy.types.Object, state: State) -> None:
    actions.assign_action(obj, state.get("action"), state["slot"])
    for name, value in state.get("blending", {}).items():
        setattr(obj.animation_data, name, value)
    for name, driver in pose_drivers(obj).items():
        driver.mute = state["drivers"].get(name, driver.mute)
    for constraint in obj.constraints:
        constraint.enabled = state["constraints"].get(constraint.name, constraint.enabled)
    if obj.parent != state.get("parent"):
        obj.parent = state.get("parent")
        if obj.parent:
            obj.parent_type, obj.parent_bone = state["parent_type"], state["parent_bone"]
    obj.matrix_parent_inverse = np.reshape(state["parent_inverse"], (4, 4)).T.tolist()
    obj.rotation_mode = state["rotation_mode"]
    for name in _VECTORS:
        setattr(obj, name, tuple(state[name]))


@contextmanager
def as_before_bake(objects: Iterable[bpy.types.Object]) -> Iterator[None]:
    """Shows baked objects as they were, so that a simulation gives what it gave before the bake."""
    baked = [
        (obj, record_of(obj), read_state(obj))
        for obj in objects
        if is_baked(obj) and not record_problem(obj)
    ]
    try:
        for obj, record, _ in baked:
            write_state(obj, record)
        yield
    finally:
        for obj, _, state in baked:
            write_state(obj, state)
