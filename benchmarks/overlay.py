"""What the overlay costs Python in a redraw, against moving the same objects."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

from .support import Options, print_table, start_blender

_FRAMES = 12


def run(options: Options) -> None:
    start_blender()
    from .offscreen import start_graphics

    start_graphics()
    header = ("Bodies", "Spheres", "Frame change", "Probe", "New frame", "Orbit", "After an edit")
    cases = ((20, 64),) if options.quick else ((125, 512), (1000, 1), (1000, 64))
    title = "Overlay, all bodies selected: milliseconds of CPU, without the draw call itself"
    print_table(title, header, (_measure(*case) for case in cases))


def _measure(count: int, leaves: int) -> list[str]:
    import bpy

    from collide_addon.host.inspection import contacts
    from collide_addon.host.live import sessions
    from collide_addon.scenes import meshes
    from collide_addon.scenes.stage import Stage
    from collide_addon.ui.overlay.bodies import BodyLayer

    stage, shape, layer = Stage(), meshes.suzanne(1.0), BodyLayer()
    scene = stage.scene
    scene.frame_end = _FRAMES + 1
    for i in range(count):
        stage.body(shape, (i % 10 * 1.3, i // 10 % 10 * 1.3, i // 100 * 1.3), shape="SPHERES")
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.collide.fit(max_spheres=leaves, tolerance=0.0)
    sessions.wait(scene)

    def edit() -> None:
        stage.bodies[0].collide.mass += 1.0
        sessions.wait(scene)

    steps: list[Callable[[], object]] = [
        lambda: scene.frame_set(scene.frame_current + 1),
        lambda: contacts.probe_selection(scene, bpy.context.view_layer),
        lambda: layer.update(bpy.context),
        lambda: layer.update(bpy.context),
    ]
    layer.update(bpy.context)
    times = [[_cpu(step) for step in steps] for _ in range(_FRAMES)]
    edit()
    medians = [*map(statistics.median, zip(*times)), _cpu(steps[-1])]
    row = [f"{count:,}", f"{layer.volumes.count:,}", *(f"{1000 * each:.1f}" for each in medians)]
    stage.clear()
    return row


def _cpu(step: Callable[[], object]) -> float:
    began = time.thread_time()
    step()
    return time.thread_time() - began
