"""Copies one object's settings to others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from ..reading.joint_axes import GENERIC_AXES

LAUNCH = ("velocity", "spin", "use_local_axes")
# These describe one object's own geometry, and would be wrong on another.
_PERSONAL = ("use_custom_centre", "centre_of_mass", "use_instances", "include_children")
# `chosen_bounce` carries the bounce, and also says whether it still follows the role.
_DERIVED = ("rna_type", "name", "bounce")
_SWITCHES = ("use_start_frame", "use_ratio")  # copied last, since setting their value turns them on


def copy_settings(
    source: bpy.types.Object, targets: Iterable[bpy.types.Object], with_launch: bool
) -> None:
    skipped = {*_PERSONAL, *_DERIVED, *(() if with_launch else LAUNCH)}
    _copy_values(source.collide, [target.collide for target in targets], skipped)


def copy_joint(source: bpy.types.Object, targets: Sequence[bpy.types.Object]) -> None:
    """All but the bodies."""
    joint, joints = source.collide.joint, [target.collide.joint for target in targets]
    _copy_values(joint, joints, {"rna_type", "name", "has_first", "has_second"})
    for name in GENERIC_AXES:
        _copy_values(getattr(joint, name), [getattr(each, name) for each in joints], {"name"})


def _copy_values(source: Any, targets: Sequence[Any], skipped: set[str]) -> None:
    names = [
        prop.identifier
        for prop in source.bl_rna.properties
        if prop.identifier not in skipped
        and prop.is_overridable
        and prop.type not in ("POINTER", "COLLECTION")
    ]
    names.sort(key=_SWITCHES.__contains__)
    for target in targets:
        for name in names:
            setattr(target, name, getattr(source, name))
