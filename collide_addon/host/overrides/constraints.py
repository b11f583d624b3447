"""Switches off the constraints of a body that has been let go, and switches them on again.

Animation would undo a plain write, so each is switched off by a setting that is not animated. If
both its switch and its influence are, a driver holds the influence at 0, as drivers outrank keys.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import bpy

from ..blender import likeness, nla

_CLAMP = "Collide"  # the name of the F-curve modifier that holds a driver at 0
_NOT_CONTENTS = frozenset({"name", "enabled", "mute", "influence", "active", "show_expanded"})

# A constraint's likeness and, if it was acting, under "off_by" one of these with what it needs.
SWITCH, INFLUENCE, DRIVER = "SWITCH", "INFLUENCE", "DRIVER"
Entry = Mapping[str, Any]
Switched = list[tuple[bpy.types.Constraint, Entry]]


def describe(obj: bpy.types.Object) -> list[dict[str, Any]]:
    return [
        likeness.describe(each.name, place, _contents(each), each.type)
        for place, each in enumerate(obj.constraints)
    ]


def acting(obj: bpy.types.Object) -> dict[bpy.types.Constraint, str]:
    """Those that may move the object on some frame, each with the way to switch it off."""
    animated = nla.animated_paths(obj) if len(obj.constraints) else set()
    found = {}
    for each in obj.constraints:
        switches = not animated.isdisjoint(map(each.path_from_id, ("enabled", "mute")))
        fades = each.path_from_id("influence") in animated
        if (switches or each.enabled) and (fades or each.influence) and not _clamp_of(each):
            found[each] = SWITCH if not switches else DRIVER if fades else INFLUENCE
    return found


def switch_off_all(obj: bpy.types.Object) -> list[dict[str, Any]]:
    """Gives what `switch_on` needs: an entry for every constraint, or none if nothing changed."""
    ways = acting(obj)
    entries = describe(obj) if ways else []
    for constraint, entry in zip(obj.constraints, entries):
        if constraint in ways:
            entry |= {"off_by": ways[constraint], "influence": constraint.influence}
            if (driver := _driver_of(constraint)) is not None:
                entry["driver_was_muted"] = driver.mute
            switch_off([(constraint, entry)])
    return entries


def switch_off(switched: Switched) -> None:
    for constraint, entry in switched:
        if entry["off_by"] == SWITCH:
            constraint.enabled = False
            continue
        constraint.influence = 0.0
        if entry["off_by"] == DRIVER:
            driver = _driver_of(constraint) or constraint.driver_add("influence")
            clamp = driver.modifiers.new("LIMITS")
            clamp.name, clamp.use_min_y, clamp.use_max_y, driver.mute = _CLAMP, True, True, False


def switch_on(obj: bpy.types.Object, entries: Sequence[Entry]) -> Switched:
    """Gives those that it has changed. What the user has changed meanwhile stays."""
    switched: Switched = []
    for old, new in likeness.match(entries, describe(obj) if len(entries) else ()).items():
        constraint, entry = obj.constraints[new], entries[old]
        way = entry.get("off_by")
        if way == SWITCH and not constraint.enabled:
            constraint.enabled = True
        elif way == INFLUENCE and constraint.influence == 0.0:
            constraint.influence = entry["influence"]
        elif way == DRIVER and (clamp := _clamp_of(constraint)):
            if "driver_was_muted" in entry:
                _driver_of(constraint).modifiers.remove(clamp)
                _driver_of(constraint).mute = entry["driver_was_muted"]
            else:
                constraint.driver_remove("influence")
            constraint.influence = entry["influence"]
        else:
            continue
        switched.append((constraint, entry))
    return switched


def _driver_of(constraint: bpy.types.Constraint) -> bpy.types.FCurve | None:
    animation = constraint.id_data.animation_data
    return animation and animation.drivers.find(constraint.path_from_id("influence"))


def _clamp_of(constraint: bpy.types.Constraint) -> bpy.types.FModifier | None:
    driver = _driver_of(constraint)
    modifiers = driver.modifiers if driver else ()
    return next((each for each in modifiers if (each.type, each.name) == ("LIMITS", _CLAMP)), None)


def _contents(constraint: bpy.types.Constraint) -> list[object]:
    contents: list[object] = []
    for setting in constraint.bl_rna.properties:
        if not setting.is_readonly and setting.identifier not in _NOT_CONTENTS:
            value = getattr(constraint, setting.identifier)
            if isinstance(value, bpy.types.ID):
                contents.append(value.name)
            elif isinstance(value, int | float | str):
                contents.append(value)
    return contents
