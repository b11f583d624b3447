"""A strip under the timeline's numbers: the frames that are simulated, and those that are baked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy

from ...host.live import activity
from . import colours

# Interface pixels.
_RULER = 23  # the height of Blender's row of frame numbers
_HEIGHT = 4

_handles: list[Any] = []


class Band(NamedTuple):
    first: float  # the scene's frames
    last: float
    colour: Sequence[float]


def bands_of(scene: bpy.types.Scene) -> Iterator[Band]:
    """Later ones cover earlier ones."""
    from ...host.blender.timeline import timeline_of
    from ...host.live import sessions

    stretch = scene.render.frame_map_new / scene.render.frame_map_old
    if sessions.previews(scene):
        start, end = timeline_of(scene)[:2]
        yield Band(start * stretch, end * stretch, colours.TO_SIMULATE)
        if (result := sessions.peek(scene)) is not None:
            yield Band(start * stretch, result.last_frame * stretch, colours.SIMULATED)
    spans, is_outdated = sessions.bakes(scene)
    colour = colours.OUT_OF_DATE if is_outdated else colours.BAKED
    yield from (Band(first * stretch, last * stretch, colour) for first, last in spans)


def _draw() -> None:
    context = bpy.context
    if context.area.ui_type != "TIMELINE" or not context.space_data.show_cache:
        return
    if activity.is_in_job() or not (bands := list(bands_of(context.scene))):
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    region, scale = context.region, context.preferences.system.ui_scale
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    is_mixed = {colours.TO_SIMULATE} < {band.colour for band in bands}
    gpu.state.blend_set("ALPHA")
    for first, last, colour in bands:
        # Where only some bodies are baked, their band leaves half of the others' in view.
        is_thin = is_mixed and colour in (colours.BAKED, colours.OUT_OF_DATE)
        top = region.height - _RULER * scale
        bottom = top - _HEIGHT * scale * (0.5 if is_thin else 1.0)
        ends: Any = (region.view2d.view_to_region(x, 0, clip=False) for x in (first, last))
        corners = [(x, y) for x, _ in ends for y in (bottom, top)]
        shader.uniform_float("color", colour)
        batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)
    gpu.state.blend_set("NONE")


def register() -> None:
    editor = bpy.types.SpaceDopeSheetEditor
    _handles.append(editor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
