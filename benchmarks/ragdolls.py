"""People dropped in a heap: how fast they simulate, when they sleep, and how their joints hold."""

from __future__ import annotations

import time

import numpy as np

from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.host.live import sessions
from collide_addon.host.simulation import travel
from collide_addon.scenes import ragdolls

from .playing import ms, new_stage, play, warm_up
from .support import Options, print_table

COUNTS = (1, 10, 30)
FRAMES = 240
HEIGHT = 1.8  # m, of each


def run(options: Options) -> None:
    warm_up()
    header = [
        "Ragdolls",
        "Simulating a frame",
        "Slowest second",
        "Replaying",
        "Asleep",
        "Worst gap",
    ]
    counts = COUNTS[:1] if options.quick else COUNTS
    print_table("People of 16 bodies each, dropped in a heap", header, map(_line, counts))


def _line(count: int) -> list[object]:
    stage = new_stage(FRAMES)
    ragdolls.heap(stage, count)
    result = sessions.wait(stage.scene)
    replaying, snapshot, gap = play(range(1, 49)), result.snapshot, 0.0
    for frame in range(1, FRAMES + 1):
        poses = travel.Poses(*result.poses(frame))
        first, second = travel.ends_of(snapshot.joints, snapshot.bodies, poses)
        gap = max(gap, np.linalg.norm(first.positions - second.positions, axis=1).max())
    Simulation(snapshot).advance()  # loads the kernels into this process
    simulation, seconds, is_awake = Simulation(snapshot), [], True
    while is_awake and len(seconds) < FRAMES:
        start = time.process_time()
        is_awake = simulation.advance().states["velocity"].any()
        seconds.append(time.process_time() - start)
    slowest = max(np.mean(seconds[at : at + 24]) for at in range(max(len(seconds) - 23, 1)))
    asleep = "never" if is_awake else f"{len(seconds) / 24:.1f} s"
    return [count, ms(np.mean(seconds)), ms(slowest), ms(replaying), asleep, f"{gap / HEIGHT:.3%}"]
