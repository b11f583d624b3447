"""Brings a bake that was saved earlier up to date, before the user can rename what it refers to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
from mathutils import Matrix

from ..blender import actions, dependencies, likeness
from . import bake_curves, bake_parents, bake_record, constraints, drivers
from .bake_parents import Parenting


def upgrade_all(objects: Iterable[bpy.types.Object]) -> None:
    for obj in objects:
        if bake_record.is_baked(obj) and not bake_record.record_problem(obj):
            upgraded_record(obj)


def upgraded_record(obj: bpy.types.Object) -> Any:
    """Of a baked object whose record has no problem."""
    record = bake_record.record_of(obj)
    if record["format"] == 1 or obj.override_library is not None:
        drivers.park_muted(obj, record["drivers"])
    if record["format"] == 1:
        bake_record.store(obj, _from_format_1(obj, record.to_dict()))
    return bake_record.record_of(obj)


def _from_format_1(obj: bpy.types.Object, old: dict[str, Any]) -> dict[str, Any]:
    """It knew constraints and the bone by name, and did not say what it had done to the parent."""
    parent = old.get("parent")
    space = parent.matrix_world if parent else Matrix()
    space = space @ bake_parents.as_matrix(old["parent_inverse"])
    own_curves = actions.curves_in(old.get("action"), old["slot"])
    return old | {
        "format": bake_record.FORMAT,
        "mark": 1,
        "baked": bake_record.read_values(obj),
        "parenting": int(_parenting(obj, old)),
        "parent_space": bake_parents.flattened(space),
        "bone": bake_parents.describe_bone(parent, old["parent_bone"]),
        "constraints": _constraints(obj, old["constraints"]),
        "tracks": [],
        "copied": bake_curves.digests_of(bake_curves.other_curves(own_curves)),
    }


def _parenting(obj: bpy.types.Object, old: dict[str, Any]) -> Parenting:
    parent = old.get("parent")
    if bake_parents.carrier_of(obj) is not None:
        return Parenting.CARRIER
    if parent is None:
        return Parenting.KEPT
    if obj.parent == parent:
        is_kept = bake_parents.flattened(obj.matrix_parent_inverse) == old["parent_inverse"]
        return Parenting.KEPT if is_kept else Parenting.CANCELLED
    moved = old["parent_type"] != "OBJECT" or dependencies.is_animated(parent)
    return Parenting.REMOVED if moved or obj.parent is None else Parenting.KEPT


def _constraints(obj: bpy.types.Object, were_on: dict[str, bool]) -> list[dict[str, Any]]:
    known = [{"name": name, "place": place} for place, name in enumerate(were_on)]
    entries = constraints.describe(obj)
    for old, new in likeness.match(known, entries).items():
        if list(were_on.values())[old]:
            entries[new]["off_by"] = constraints.SWITCH
    return entries
