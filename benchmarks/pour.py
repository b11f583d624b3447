"""Sweets poured into a jar, and what bodies cost before they appear."""

from __future__ import annotations

import time
from collections.abc import Iterator

import bpy
import numpy as np

from collide_addon.host.live import sessions
from collide_addon.scenes import pours

from .playing import instance_poses, ms, new_stage, play, warm_up
from .support import Options, print_table

FRAMES, SECONDS = 200, 6.0
SHAPES = {"Balls": {}, "Lentils": {"thickness": 0.009}}


def run(options: Options) -> None:
    warm_up()
    header = ["Sweets", "Shape", "Appeared", "In the jar", "First play", "Replay", "Bake", "Baked"]
    title = f"Poured in {SECONDS:g} s, and played for {FRAMES} frames"
    sweets = [(2_000, "Balls"), (2_000, "Lentils"), (20_000, "Balls")]
    print_table(title, header, _jars([(200, "Balls")] if options.quick else sweets))
    counts = (0, 1_000) if options.quick else (0, 20_000, 200_000)
    header = ["Bodies yet to appear", "Each frame"]
    print_table("Beside a pour of 500 balls", header, map(_waiting, counts))


def _jars(sweets: list[tuple[int, str]]) -> Iterator[list[str]]:
    for count, shape in sweets:
        stage = new_stage(FRAMES)
        pours.sweet_jar(stage, count, SECONDS, **SHAPES[shape])
        first, replay = (play(range(1, FRAMES + 1)) for _ in range(2))
        places, radius = instance_poses()[0], stage.objects[0].dimensions.x / 2.0
        held = np.count_nonzero(np.linalg.norm(places[:, :2], axis=1) < radius)
        began = time.perf_counter()
        bpy.ops.collide.bake()
        times = first, replay, time.perf_counter() - began, play(range(1, FRAMES + 1))
        yield [f"{count:,}", shape, f"{len(places):,}", f"{held:,}", *map(ms, times)]


def _waiting(count: int) -> list[str]:
    stage = new_stage(FRAMES)
    later = pours.sweet_jar(stage, 500, SECONDS).copy()
    if count:
        settings = later.collide.emitter
        settings.frame_start, settings.frame_end = FRAMES - 1, FRAMES
        settings.rate = count * stage.fps
        stage.scene.collection.objects.link(later)
    sessions.wait(stage.scene, 2)
    return [f"{count:,}", ms(play(range(2, FRAMES - 1)))]
