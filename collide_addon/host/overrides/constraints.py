"""Switches off the constraints of a body that has been let go, and switches them on again.

Animation would undo a plain write, so each is switched off by a setting that is not animated. If
both its switch and its influence are, a driver holds the influence at 0, as drivers outrank keys.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import Any

import bpy

from ..blender import likeness, nla

_CLAMP = "Collide"  # the name of the F-curve modifier that holds a driver at 0
_NOT_CONTENTS = frozenset({"name", "enabled", "mute", "influence", "active", "show_expanded"})

# A constraint's likeness and, if it was acting, under "off_by" one of these with what it needs.
SWITCH, INFLUENCE, DRIVER = "SWITCH", "INFLUENCE", "DRIVER"
SOLVERS = ("IK", "SPLINE_IK")  # act after all of a bone's other constraints, and on whole chains
Owner = bpy.types.Object | bpy.types.PoseBone
Entry = Mapping[str, Any]
Switched = list[tuple[bpy.types.Constraint, Entry]]


def describe(obj: Owner) -> list[dict[str, Any]]:
    return [
        likeness.describe(each.name, place, _contents(each), each.type)
        for place, each in enumerate(obj.constraints)
    ]


def acting(obj: Owner) -> dict[bpy.types.Constraint, str]:
    """Those that may move the object on some frame, each with the way to switch it off."""
    animated = nla.animated_paths(obj.id_data) if len(obj.constraints) else set()
    found = {}
    for each in obj.constraints:
        switches = not animated.isdisjoint(map(each.path_from_id, ("enabled", "mute")))
        fades = each.path_from_id("influence") in animated
        if (switches or each.enabled) and (fades or each.influence) and not _clamp_of(each):
            found[each] = SWITCH if not switches else DRIVER if fades else INFLUENCE
    return found


def solves_any(bone: Any, names: Container[str]) -> bool:
    """Whether one of the bone's solvers moves any of those bones."""
    for solver in (each for each in bone.constraints if each.type in SOLVERS):
        chain = [bone, *bone.parent_recursive]
        length = solver.chain_count + (not getattr(solver, "use_tail", True))
        if any(each.name in names for each in chain[: length if solver.chain_count else None]):
            return True
    return False


def switch_off_all(obj: Owner, kinds: Container[str] | None = None) -> list[dict[str, Any]]:
    """Gives what `switch_on` needs: an entry for every constraint, or none if nothing changed."""
    ways = {each: way for each, way in acting(obj).items() if kinds is None or each.type in kinds}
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


def switch_on(obj: Owner, entries: Sequence[Entry]) -> Switched:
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
