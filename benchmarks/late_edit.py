"""What changing a late key costs, beside the first run."""

from __future__ import annotations

import time

from collide_addon.host.live import sessions
from collide_addon.scenes import meshes, piles

from .playing import new_stage, warm_up
from .support import Options, print_table


def run(options: Options) -> None:
    warm_up()
    header = ("Scene", "First run", "After the edit", "Share")
    rows = (_measure(count, 200 if options.quick else 1000) for count in (30, 300))
    print_table("Changing a key in the last twentieth of a shot", header, rows)


def _measure(count: int, frames: int) -> tuple[str, ...]:
    stage = new_stage(frames)
    piles.pit(stage, meshes.ball(0.5), count)
    paddle = stage.collider(meshes.box(1.2 * piles.pit_half_width(count), 0.2, 1.0), (0, 0, 0.5))
    keyed = (1, 0.93 * frames, 0.95 * frames, frames)
    stage.animate(paddle, "rotation_euler", {(f - 1) / stage.fps: (0, 0, f / 24) for f in keyed})
    seconds = []
    for _ in range(2):
        began = time.perf_counter()
        sessions.wait(stage.scene)
        seconds.append(time.perf_counter() - began)
        paddle.rotation_euler.z = keyed[2] / 24 + 0.2
        paddle.keyframe_insert("rotation_euler", frame=keyed[2])
    first, again = seconds
    name = f"{count} balls stirred by a paddle, {frames:,} frames"
    return name, f"{first:.2f} s", f"{again:.2f} s", f"{again / first:.0%}"
