"""What a bake changes on an object, kept on that object so that it can all be put back.

The record is an ID property of plain values and references, so it follows the object through
undo, renaming, duplication, saving and appending. Besides `read_state` from before the bake:

    mark          what the bake's action holds under PROPERTY; 0 for a crowd, which gets no keys
    baked         `read_values` as the bake left them, which tells what the user has set since
    copied        digests of the user's curves that the bake's action has copies of
    parenting     a `Parenting`; with `parent_space` at the start, and the likeness of the `bone`
    constraints   what `constraints.switch_on` needs
    drivers       what `drivers.unpark` needs
    tracks        what `bake_tracks.resume_solo` needs
    origin        what it was made from: see `live/bake_check.py`. Earlier versions left it out
    bones         only of a ragdoll, whose bones get the keys in its place: see `bone_bakes`
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any

import bpy

from ..blender import actions, likeness, nla
from . import bone_bakes

PROPERTY = "collide_bake"  # on a baked object, and as a mark on the action that the bake made
FORMAT = 2
_SPARES = "collide_bake_records"

KEYED_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
POSE_DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion")
POSE_CHANNELS = (*KEYED_CHANNELS, *POSE_DELTAS)
VECTORS = (*POSE_CHANNELS, "delta_scale")
_SIZES = dict(zip((*VECTORS, "parent_inverse"), (3, 3, 4, 4, 3, 3, 4, 3, 16), strict=True))
_ROTATION_MODES = ("QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
_BLENDING = ("action_blend_type", "action_extrapolation", "action_influence")

Record = Mapping[str, Any]


def is_baked(obj: bpy.types.Object) -> bool:
    return record_of(obj) is not None


def keyed_paths(obj: bpy.types.Object, record: Record) -> Container[str]:
    """The channels that the bake has taken over."""
    return bone_bakes.keyed_paths(obj, record["bones"]) if "bones" in record else POSE_CHANNELS


def is_bake_action(action: bpy.types.Action | None, record: Record) -> bool:
    """A copy of it counts too, but not an earlier bake that the user has kept."""
    return action is not None and action.get(PROPERTY) == record["mark"]


def new_mark() -> int:
    """The first release's bakes all have the mark 1."""
    marks = (action.get(PROPERTY) for action in bpy.data.actions)
    return max([1, *(mark for mark in marks if isinstance(mark, int))]) + 1


def record_of(obj: bpy.types.Object) -> Any:
    record = obj.get(PROPERTY)
    if record is None and obj.override_library is not None:
        for action, slot in _actions_of(obj):
            spares = action.get(_SPARES, {})
            if record := spares.get(str(slot), spares.get(str(actions.BEFORE_SLOTS))):
                return record
    return record


def store(obj: bpy.types.Object, record: Record) -> None:
    """Blender saves no new property of a library override, so its bake's action gets a copy."""
    obj[PROPERTY] = record
    for action, slot in _actions_of(obj) if obj.override_library is not None else ():
        if is_bake_action(action, record):
            if action.get(_SPARES) is None:
                action[_SPARES] = {}
            action[_SPARES][str(slot)] = record


def amend(obj: bpy.types.Object, **entries: Any) -> None:
    record_of(obj).update(entries)
    if obj.override_library is not None:
        store(obj, record_of(obj).to_dict())


def delete_spares(obj: bpy.types.Object) -> None:
    for action, slot in _actions_of(obj) if obj.override_library is not None else ():
        for key in (slot, actions.BEFORE_SLOTS):
            action.get(_SPARES, {}).pop(str(key), None)


def record_problem(obj: bpy.types.Object) -> str | None:
    """Why a baked object cannot be put back as it was, if it cannot."""
    record = record_of(obj)
    version = record.get("format") if hasattr(record, "get") else None
    if isinstance(version, int) and version > FORMAT:
        return "was baked by a newer version of Collide; update the add-on to change its bake"
    if version not in (1, FORMAT) or not _is_complete(record):
        return f"has a damaged bake record; delete its custom property {PROPERTY} to start afresh"
    return actions.action_problem(obj)


def read_values(obj: bpy.types.Object) -> dict[str, Any]:
    values: dict[str, Any] = {name: getattr(obj, name)[:] for name in VECTORS}
    values["rotation_mode"] = obj.rotation_mode
    values["parent_inverse"] = [number for row in obj.matrix_parent_inverse.row for number in row]
    return values


def read_state(obj: bpy.types.Object) -> dict[str, Any]:
    """The object's channels, parent and action. References to nothing are left out."""
    action, slot = actions.assigned_action(obj)
    state = read_values(obj) | {"action": action, "slot": slot}
    state |= {name: getattr(obj, name) for name in ("parent", "parent_type", "parent_bone")}
    if obj.animation_data:
        state["blending"] = {name: getattr(obj.animation_data, name) for name in _BLENDING}
    return {name: value for name, value in state.items() if value is not None}


def new_record(obj: bpy.types.Object) -> dict[str, Any]:
    """Of a bake that has changed nothing yet."""
    state = read_state(obj) | {"format": FORMAT, "mark": 0, "baked": read_values(obj)}
    state |= {"parenting": 0, "parent_space": state["parent_inverse"], "bone": {}}
    return state | {"constraints": [], "drivers": {}, "tracks": [], "copied": {}}


def _actions_of(obj: bpy.types.Object) -> list[tuple[bpy.types.Action, int]]:
    clips = (clip for track in nla.tracks_of(obj) for clip in nla.clips_in(track.strips))
    found = [actions.assigned_action(obj), *map(nla.action_of, clips)]
    return [(action, slot) for action, slot in found if action is not None]


def _is_complete(record: Record) -> bool:
    def is_group(name: str) -> bool:
        return hasattr(record.get(name), "to_dict")

    if not (
        _has_values(record)
        and is_group("drivers")
        and all(name in record for name in ("slot", "parent_type", "parent_bone"))
    ):
        return False
    if record["format"] == 1:
        return is_group("constraints")
    return (
        all(map(is_group, ("baked", "bone", "copied")))
        and _has_values(record["baked"])
        and _is_array(record.get("parent_space"), 16)
        and all(isinstance(record.get(name), int) for name in ("mark", "parenting"))
        and all(likeness.is_list(record.get(name)) for name in ("constraints", "tracks"))
        and ("bones" not in record or bone_bakes.is_complete(record["bones"]))
    )


def _has_values(values: Record) -> bool:
    return (
        all(_is_array(values.get(name), size) for name, size in _SIZES.items())
        and values.get("rotation_mode") in _ROTATION_MODES
    )


def _is_array(value: Any, size: int) -> bool:
    return hasattr(value, "to_list") and len(value) == size
