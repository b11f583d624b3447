"""Add Chain."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from ...host.errors import CollideError
from .joints import Adding
from .reports import count_of
from .selecting import select_only

STYLES = (
    ("LINKS", "Links", "A chain of oval links", 0),
    ("ROPE", "Rope", "Round pieces that look like one rope", 1),
)


class COLLIDE_OT_add_chain(Adding, bpy.types.Operator):
    """Lay a chain or rope along the selected curve, between two objects, or from the 3D cursor"""

    bl_idname = "collide.add_chain"
    bl_label = "Add Chain"

    style: EnumProperty(name="Style", items=STYLES)
    count: IntProperty(
        name="Count", description="Number of pieces", default=20, min=1, max=10_000, soft_max=200
    )
    thickness: FloatProperty(
        name="Thickness",
        description="Of the rope or the links' wire, up to what the pieces' length allows. "
        "0 suits it to that length",
        min=0.0,
        step=0.1,
        precision=3,
        subtype="DISTANCE",
    )
    mass: FloatProperty(
        name="Mass", description="Of the whole chain", default=1.0, min=1e-6, max=1e12, unit="MASS"
    )
    slack: FloatProperty(
        name="Slack",
        description="With no curve, the share by which it is longer than the straight way",
        min=0.0,
        max=10.0,
        soft_max=1.0,
        subtype="FACTOR",
    )
    pin_start: BoolProperty(
        name="Pin Start", description="Hold a start that is on no body to the world", default=True
    )
    pin_end: BoolProperty(
        name="Pin End", description="Hold an end that is on no body to the world", default=True
    )

    def add(self, context: bpy.types.Context) -> str:
        from ...host.tools.joining import chains

        chosen = sorted(context.selected_objects, key=lambda obj: obj == context.active_object)
        curves = [obj for obj in chosen if obj.type == "CURVE" and obj.collide.role == "NONE"]
        others = [obj for obj in chosen if obj not in curves]
        if len(curves) > 1 or len(others) > 2 or not chosen:
            raise CollideError("Select a curve, or the one or two objects at the chain's ends")
        line, bodies = self._lay(context.scene, curves, others)
        ends = [
            chains.End(body is not None or pin, body)
            for body, pin in zip(bodies, (self.pin_start, self.pin_end))
        ]
        style = chains.Style(self.style, self.count, self.thickness, self.mass)
        collection = bpy.data.collections.new("Chain" if self.style == "LINKS" else "Rope")
        try:
            chain = chains.add_chain(collection, line, style, ends)
        except CollideError:
            bpy.data.collections.remove(collection)
            raise
        context.collection.children.link(collection)
        select_only(chain.pieces)
        start, end = (
            each.body.name if each.body else "the world" if each.is_held else "nothing"
            for each in ends
        )
        return f"Added {count_of(self.count, 'piece')}, from {start} to {end}"

    def _lay(
        self, scene: bpy.types.Scene, curves: list[bpy.types.Object], others: list[bpy.types.Object]
    ) -> tuple[Any, list[bpy.types.Object | None]]:
        from ...host.tools.joining import chain_lines

        if curves:
            return chain_lines.along_curve(scene, curves[0], others)
        return chain_lines.between(scene, others, self.slack)


CLASSES = (COLLIDE_OT_add_chain,)
