"""From a scene to keyframes: Collide's Bake beside Blender's simulation and Bake to Keyframes."""

from __future__ import annotations

import time
from collections.abc import Iterator

import bpy

from collide_addon.host.blender import actions
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes, piles
from collide_addon.scenes.stage import Stage

from .builtin import use_builtin
from .playing import new_stage, warm_up
from .support import Options, print_table


def run(options: Options) -> None:
    warm_up()
    count, frames = (100, 50) if options.quick else (1000, 250)
    header = ("Engine", "Simulating", "Keying", "Total", "Speed-up", "Keys")
    title = f"Baking {count:,} balls in the pit over {frames} frames"
    print_table(title, header, _rows(count, frames, options))


def _rows(count: int, frames: int, options: Options) -> Iterator[list[str]]:
    baseline = None
    engines = {"Built-in": _builtin} if options.builtin else {}
    engines |= {"Collide": _collide, "Collide, reduced to 1 mm": lambda s: _collide(s, 0.001)}
    for name, measure in engines.items():
        stage = new_stage(frames)
        bodies = piles.pit(stage, meshes.ball(0.5), count)
        simulating, keying = measure(stage)
        total = simulating + keying
        keys = sum(len(c.keyframe_points) for obj in bodies for c in actions.curves_of(obj))
        times = [f"{seconds:,.1f} s" for seconds in (simulating, keying, total)]
        yield [name, *times, f"{baseline / total:.1f}×" if baseline else "", f"{keys:,}"]
        baseline = total if measure is _builtin else baseline


def _collide(stage: Stage, tolerance: float = 0.0) -> tuple[float, float]:
    began = time.perf_counter()
    stage.fit()
    sessions.wait(stage.scene)
    simulated = time.perf_counter()
    bpy.ops.collide.bake(tolerance=tolerance)
    return simulated - began, time.perf_counter() - simulated


def _builtin(stage: Stage) -> tuple[float, float]:
    """Bake to Keyframes plays the frames itself, so its time includes the simulation's."""
    scene, bodies = stage.scene, set(stage.bodies)
    use_builtin(stage, "SPHERE")
    for obj in stage.objects:
        obj.select_set(obj in bodies)
    bpy.context.view_layer.objects.active = next(iter(bodies))
    simulated: list[float] = []

    def note_the_last_frame(*_: object) -> None:
        if scene.frame_current == scene.frame_end:
            simulated.append(time.perf_counter())

    bpy.app.handlers.frame_change_post.append(note_the_last_frame)
    # Its keying operator runs only in an editor.
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    began = time.perf_counter()
    with bpy.context.temp_override(area=area):
        bpy.ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=scene.frame_end)
    bpy.app.handlers.frame_change_post.remove(note_the_last_frame)
    return simulated[0] - began, time.perf_counter() - simulated[0]
