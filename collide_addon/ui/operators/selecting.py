"""Leaves what an operator has made selected."""

from __future__ import annotations

from collections.abc import Iterable

import bpy


def select_only(objects: Iterable[bpy.types.Object]) -> None:
    """The first that can be selected becomes active. Some may be outside the view layer."""
    layer, chosen = bpy.context.view_layer, dict.fromkeys(objects)
    layer.update()
    for obj in layer.objects:
        obj.select_set(obj in chosen)
    layer.objects.active = next((obj for obj in chosen if obj.select_get()), None)
