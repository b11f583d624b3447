"""Hooks the overlay into the viewport. Its layers load when there is first something to show."""

from __future__ import annotations

from typing import Any

import bpy

from ...host.live import activity

_handles: list[Any] = []
layers: dict[str, Any] = {}


def draw_layers(context: bpy.types.Context, view: Any) -> None:
    from .bodies import BodyLayer
    from .bonds import BondLayer
    from .contacts import ContactLayer
    from .goals import GoalLayer
    from .joints import JointLayer
    from .paths import PathLayer

    if not layers:
        layers.update(bodies=BodyLayer(), paths=PathLayer(), goals=GoalLayer())
        layers.update(bonds=BondLayer(), joints=JointLayer(), contacts=ContactLayer())
    for layer in layers.values():
        layer.draw(context, view)


def _draw() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays or activity.is_in_job():
        return
    from ...host.live import sessions
    from ...host.reading.changes import role_of
    from .view import View

    scene = context.scene
    has_ties = sessions.has_joints(scene) or sessions.has_glue(scene)
    everything = scene.collide.display.scope == "ALL" or has_ties
    if everything or any(role_of(obj) != "NONE" for obj in context.selected_objects):
        data = context.region_data
        draw_layers(context, View(data.view_matrix, data.window_matrix, context.region.height))


@bpy.app.handlers.persistent
def _probe_frame(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """Renders and exports evaluate the scene too, but nobody sees the overlay in them."""
    is_seen = depsgraph.mode == "VIEWPORT" and not activity.is_in_job()
    if layers and is_seen and scene == bpy.context.scene:
        layers["contacts"].frame_changed(scene, bpy.context.view_layer)


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))
    bpy.app.handlers.frame_change_post.append(_probe_frame)


def unregister() -> None:
    if _probe_frame in bpy.app.handlers.frame_change_post:
        bpy.app.handlers.frame_change_post.remove(_probe_frame)
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    if layers:
        from .volumes import release

        layers.clear()
        release()
