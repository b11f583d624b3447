"""Which objects are glues, and which pieces use them. Asking adds no settings to an object."""

from __future__ import annotations

from collections.abc import Iterable

import bpy


def has_settings(obj: bpy.types.Object) -> bool:
    return obj.is_property_set("collide") and obj.collide.is_property_set("glue")


def can_keep_settings(obj: bpy.types.Object) -> bool:
    """Blender does not save a group of settings that an override has and its library has not."""
    override = obj.override_library
    return obj.library is None and (override is None or has_settings(override.reference))  # type: ignore[arg-type]


def is_glue(obj: bpy.types.Object) -> bool:
    return has_settings(obj) and obj.collide.glue.is_glue


def is_cutter(obj: bpy.types.Object) -> bool:
    return has_settings(obj) and obj.collide.glue.cuts


def glues_of(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The oldest first."""
    used = [use.glue for use in obj.collide.glue.uses] if has_settings(obj) else []
    return [glue for glue in used if glue is not None and is_glue(glue)]


def pieces_by_glue(
    objects: Iterable[bpy.types.Object],
) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    pieces: dict[bpy.types.Object, list[bpy.types.Object]] = {}
    for obj in objects:
        for glue in glues_of(obj):
            pieces.setdefault(glue, []).append(obj)
    return pieces
