"""What a ragdoll's bake changes on its bones, and how that is put back.

Its record has `bones`: for each one its likeness, the values of its keyed channels, and what
`constraints` and `drivers` need.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import bpy

from ..blender import likeness
from . import constraints, drivers

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")

Entry = Mapping[str, Any]


def make_way(obj: bpy.types.Object, names: Sequence[str]) -> list[dict[str, Any]]:
    """Leaves keys alone in charge of those bones. Gives the record's `bones`."""
    entries, bones = [], obj.pose.bones
    for bone, entry in zip(bones, _describe(obj)):
        is_keyed = bone.name in names
        if is_keyed or constraints.solves_any(bone, names):
            parked = drivers.park_all(obj, set(_paths(bone))) if is_keyed else {}
            entry["values"] = _values(bone) if is_keyed else {}
            entry["constraints"] = constraints.switch_off_all(
                bone, None if is_keyed else constraints.SOLVERS
            )
            entry["drivers"] = {key.rpartition("].")[2]: mute for key, mute in parked.items()}
            entries.append(entry)
    return entries


def put_back(obj: bpy.types.Object, entries: Sequence[Entry], undo: ExitStack) -> None:
    for bone, entry in _matched(obj, entries):
        undo.callback(_write_values, bone, _values(bone))
        _write_values(bone, entry["values"])
        for driver in drivers.unpark(obj, _parked(bone, entry)):
            undo.callback(drivers.park, driver)
        undo.callback(constraints.switch_off, constraints.switch_on(bone, entry["constraints"]))


def keyed_paths(obj: bpy.types.Object, entries: Sequence[Entry]) -> set[str]:
    keyed = (bone for bone, entry in _matched(obj, entries) if len(entry["values"]))
    return {path for bone in keyed for path in _paths(bone)}


def rival_of(obj: bpy.types.Object, entries: Sequence[Entry]) -> str | None:
    """Names a constraint that has come to act on a keyed bone."""
    for bone, entry in _matched(obj, entries):
        if len(entry["values"]) and (acting := constraints.acting(bone)):
            return f"constraint {next(iter(acting)).name} on {bone.name}"
    return None


def is_complete(entries: Any) -> bool:
    return likeness.is_list(entries) and all(
        likeness.is_list(each.get("constraints"))
        and all(hasattr(each.get(name), "to_dict") for name in ("values", "drivers"))
        for each in entries
    )


def _describe(obj: bpy.types.Object) -> list[dict[str, Any]]:
    ends = (each.bone.head_local[:] + each.bone.tail_local[:] for each in obj.pose.bones)
    rounded = ([round(number, 4) + 0.0 for number in own] for own in ends)
    return [*map(likeness.describe, obj.pose.bones.keys(), range(len(obj.pose.bones)), rounded)]


def _matched(obj: bpy.types.Object, entries: Sequence[Entry]) -> Iterator[tuple[Any, Entry]]:
    """By name, or else by where the bone is, since one may have been renamed or deleted."""
    bones: Any = obj.pose.bones
    names = {entry["name"] for entry in entries}
    lost = not all(name in bones for name in names)
    others = {
        each["digest"]: each["name"]
        for each in (_describe(obj) if lost else ())
        if each["name"] not in names
    }
    for entry in entries:
        if bone := bones.get(entry["name"]) or bones.get(others.get(entry["digest"], "")):
            yield bone, entry


def _paths(bone: bpy.types.PoseBone) -> Iterable[str]:
    return map(bone.path_from_id, CHANNELS)


def _parked(bone: bpy.types.PoseBone, entry: Entry) -> dict[str, bool]:
    """A custom property's name is too short for a bone's whole path."""
    return {f"{bone.path_from_id()}.{key}": mute for key, mute in entry["drivers"].items()}


def _values(bone: bpy.types.PoseBone) -> dict[str, Any]:
    return {name: getattr(bone, name)[:] for name in CHANNELS}


def _write_values(bone: bpy.types.PoseBone, values: Mapping[str, Any]) -> None:
    for name in CHANNELS:
        if name in values:
            setattr(bone, name, tuple(values[name]))
