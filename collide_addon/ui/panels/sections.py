"""Makes Blender's panels from sections, so that one description serves two editors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import bpy

from .base import is_narrow

Draw = Callable[[bpy.types.UILayout, bpy.types.Context], None]

SIDEBAR = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Collide"}
PHYSICS_TAB = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "physics"}


class Section(NamedTuple):
    label: str
    draw: Draw  # is given a layout with labels on the left, where there is room
    applies: Callable[[bpy.types.Context], bool] = lambda _context: True
    parts: Sequence[Section] = ()
    is_open: bool = False  # until the user closes it
    header: Draw | None = None  # before the label


def panels_of(
    sections: Sequence[Section], place: dict[str, str], prefix: str, parent: str = ""
) -> Iterator[type]:
    """Each after its parent. A class is named by the labels that lead to it."""
    for order, section in enumerate(sections):
        name = f"{prefix}_{section.label.lower().replace(' ', '_').replace('-', '_')}"
        members = {
            **place,
            **_methods(section, has_dots=place is PHYSICS_TAB),
            "bl_label": section.label,
            "bl_options": set() if section.is_open else {"DEFAULT_CLOSED"},
            "bl_order": order,
            "bl_parent_id": parent,
        }
        yield type(name, (bpy.types.Panel,), members)
        yield from panels_of(section.parts, place, name, name)


def _methods(section: Section, has_dots: bool) -> dict[str, Any]:
    """`has_dots` are the keyframe buttons, for which the sidebar has little room."""

    def draw(panel: bpy.types.Panel, context: bpy.types.Context) -> None:
        panel.layout.use_property_split = not is_narrow(context)
        panel.layout.use_property_decorate = has_dots
        section.draw(panel.layout, context)

    methods = {"draw": draw, "poll": classmethod(lambda _cls, context: section.applies(context))}
    if header := section.header:
        methods["draw_header"] = lambda panel, context: header(panel.layout, context)
    return methods
