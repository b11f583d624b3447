"""Crowds of instances: time and memory as the count grows, and a long result on disk."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from collide_addon.scenes import piles

from .pile_overlap import ball_overlaps
from .playing import fit_and_play, instance_poses, ms, new_stage, play, warm_up
from .support import Options, print_table

PILE_FRAMES = 100
LEAST_MEGABYTES = 20  # less is lost among the peaks of starting up


class Cost(NamedTuple):
    first: float  # seconds a frame, simulating
    replay: float
    memory: float  # MB: the peaks of Blender and its workers, added
    overlap: float  # widths, that 99 touching pairs in 100 stay under


def run(options: Options) -> None:
    counts = (50, 500) if options.quick else (500, 5_000, 50_000)
    base = _in_fresh_process(10, PILE_FRAMES).memory
    rows, last = [], None
    for count in counts:
        cost = _in_fresh_process(count, PILE_FRAMES)
        growth = ["", ""]
        if last:
            growth[0] = f"{cost.first / last.first:.1f}×"
            if last.memory - base > LEAST_MEGABYTES:
                growth[1] = f"{(cost.memory - base) / (last.memory - base):.1f}×"
        memory = f"{cost.memory - base:,.0f} MB"
        rows.append([f"{count:,}", *_times(cost), memory, *growth, f"{cost.overlap:.2%}"])
        last = cost
    header = ["Balls", "First play", "Replay", f"Memory above {base:,.0f} MB"]
    print_table("A crowd in the pit", [*header, "Time growth", "Memory growth", "Overlap"], rows)

    frames = 100 if options.quick else 1000
    cost = _in_fresh_process(counts[-1], frames, falling=False)
    row = [f"{counts[-1]:,}", f"{frames:,}", *_times(cost), f"{cost.memory:,.0f} MB"]
    print_table("A long crowd in flight", ["Balls", "Frames", *header[1:3], "Peak memory"], [row])


def _times(cost: Cost) -> list[str]:
    return [f"{ms(seconds)}, {1 / seconds:.1f} fps" for seconds in (cost.first, cost.replay)]


def _in_fresh_process(count: int, frames: int, falling: bool = True) -> Cost:
    command = [sys.executable, "-m", __name__, json.dumps([count, frames, falling])]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Cost(*json.loads(re.findall(r"^cost (.*)", output, re.MULTILINE)[0]))


def _measure(count: int, frames: int, falling: bool) -> Cost:
    warm_up()
    stage = new_stage(frames)
    crowd = piles.crowd_in_a_pit(stage, count=count)
    if not falling:
        stage.weightless()
        crowd.collide.velocity, crowd.collide.spin = (0.0, 0.0, 1.0), (1.0, 2.0, 3.0)
    first = fit_and_play(stage)
    replay = play(range(1, frames + 1))
    memory, overlaps = peak_megabytes(), ball_overlaps(instance_poses()[0], 1.0)
    return Cost(first, replay, memory, float(np.percentile(overlaps, 99)) if len(overlaps) else 0.0)


def peak_megabytes() -> float:
    if sys.platform != "linux":
        return float("nan")
    tasks = Path("/proc/self/task").glob("*/children")
    workers = [pid for children in tasks for pid in children.read_text().split()]
    statuses = (Path("/proc", pid, "status").read_text() for pid in ("self", *workers))
    return sum(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) for status in statuses) / 1024


if __name__ == "__main__":
    print("cost", json.dumps(_measure(*json.loads(sys.argv[1]))), flush=True)
