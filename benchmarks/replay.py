"""What Collide adds to a frame that is already computed, asleep, or none of its business."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

import collide_addon
from collide_addon.scenes import meshes, piles

from .playing import bare_cost, fit_and_play, ms, new_stage, play, warm_up
from .support import Options, print_table

FRAMES = 30  # short, so that every body in the pit is still moving
BALL = meshes.ball(0.5)


def run(options: Options) -> None:
    warm_up()
    count = 100 if options.quick else 1000
    header = ["Scene", "Time a frame", "Compared with", "Time a frame", "Ratio"]
    rows = (
        [name, ms(seconds), reference, ms(base), f"{seconds / base:.2f}×"]
        for name, seconds, reference, base in _measurements(count)
    )
    print_table(f"Replaying {count:,} objects", header, rows)


def _best(first: int = 1) -> float:
    return statistics.median(play(range(first, first + FRAMES)) for _ in range(3))


def _measurements(count: int) -> Iterator[tuple[str, float, str, float]]:
    bare = bare_cost(BALL, count, FRAMES)
    stage = new_stage(FRAMES)
    piles.pit(stage, BALL, count)
    fit_and_play(stage)
    yield "All moving", _best(), "Moving them with no add-on", bare

    stage = new_stage(3 * FRAMES)
    stage.floor(2.0 * count)
    for place in range(count):
        stage.body(meshes.cube(1.0), (1.5 * (place % 32), 1.5 * (place // 32), 0.5))
    fit_and_play(stage)
    yield "All asleep", _best(2 * FRAMES), "Moving them with no add-on", bare

    stage = new_stage(FRAMES)
    for place in piles.pit_places(count):
        stage.prop(BALL, place)
    enabled = _best()
    collide_addon.unregister()
    disabled = _best()
    collide_addon.register()
    yield "None has a role", enabled, "The add-on disabled", disabled
