"""Copies one object's settings to others."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

LAUNCH = ("velocity", "spin", "use_local_axes")
# These describe one object's own geometry, and would be wrong on another.
_PERSONAL = ("use_custom_centre", "centre_of_mass", "use_instances", "include_children")
# `chosen_bounce` carries the bounce, and also says whether it still follows the role.
_DERIVED = ("rna_type", "name", "bounce")


def copy_settings(
    source: bpy.types.Object, targets: Iterable[bpy.types.Object], with_launch: bool
) -> None:
    skipped = {*_PERSONAL, *_DERIVED, *(() if with_launch else LAUNCH)}
    names = [
        prop.identifier
        for prop in source.collide.bl_rna.properties
        if prop.identifier not in skipped
        and prop.is_overridable
        and prop.type not in ("POINTER", "COLLECTION")
    ]
    names.sort(key="use_start_frame".__eq__)  # last, since setting the frame turns it on
    for target in targets:
        for name in names:
            setattr(target.collide, name, getattr(source.collide, name))
