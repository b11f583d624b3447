"""Bodies falling into a pit: Collide beside Blender's rigid bodies, in time and in quality."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np

from collide_addon.scenes import meshes, piles

from .builtin import use_builtin
from .overlap import clearances_of, clearances_of_balls, touch_of
from .playing import bare_cost, fit_and_play, ms, new_stage, warm_up
from .support import Options, print_table


class Row(NamedTuple):
    name: str
    geometry: meshes.Geometry
    count: int
    frames: int
    builtin_shape: str


BALL_RADIUS = 0.5
BALL = meshes.ball(BALL_RADIUS)
ROWS = (
    Row("balls", BALL, 1000, 100, "SPHERE"),
    Row("cubes", meshes.cube(1.0), 1000, 100, "BOX"),
    Row("Suzannes", meshes.suzanne(1.0), 1000, 72, "CONVEX_HULL"),
    Row("Suzannes", meshes.suzanne(1.0), 90, 60, "MESH"),
)


def run(options: Options) -> None:
    warm_up()
    rows = [row._replace(count=row.count // 9) for row in ROWS] if options.quick else ROWS
    header = ["Bodies", "Engine", "Time a frame", "Speed-up", "Over bare cost", "Lost"]
    header += ["Overlap / gap", "Mean speed left", "Top speed left"]
    title = "The pit, with bounce {bounce} and friction {friction} for every pair in both engines"
    print_table(
        title.format(**piles.PIT_MATERIAL),
        header,
        (line for row in rows for line in _lines(row, options)),
    )


def _lines(row: Row, options: Options) -> Iterator[list[object]]:
    title = f"{row.count:,} {row.name}, {row.frames} frames"
    # The machine's speed drifts, so the bare cost is taken on both sides of Collide's run.
    before = bare_cost(row.geometry, row.count)
    ours, our_quality = _measure(row, builtin=False)
    bare, speed_up = (before + bare_cost(row.geometry, row.count)) / 2, ""
    if options.builtin:
        theirs, quality = _measure(row, builtin=True)
        engine = f"Built-in, {row.builtin_shape.replace('_', ' ').title()}"
        yield [title, engine, ms(theirs), "", f"{theirs / bare:.1f}×", *quality]
        speed_up = f"{theirs / ours:.1f}×"
    yield [title, "Collide", ms(ours), speed_up, f"{ours / bare:.2f}× of {ms(bare)}", *our_quality]


def _measure(row: Row, builtin: bool) -> tuple[float, list[object]]:
    stage = new_stage(row.frames)
    bodies = piles.pit(stage, row.geometry, row.count)
    if builtin:
        use_builtin(stage, row.builtin_shape)
    bpy.context.view_layer.update()  # building the scene is no part of the wait
    seconds = fit_and_play(stage)

    last, half_width = _origins(bodies), piles.pit_half_width(row.count)
    is_held = (np.abs(last[:, :2]).max(axis=1) < half_width) & (last[:, 2] > 0)
    if row.geometry is BALL:
        found = clearances_of_balls(last[is_held], BALL_RADIUS, half_width)
    else:
        found = clearances_of(bodies, stage.objects[: -len(bodies)])[is_held]
    stage.scene.frame_set(row.frames - 1)
    speeds = np.linalg.norm(last - _origins(bodies), axis=1)[is_held] * stage.fps
    left = [f"{speed:.3f} m/s" for speed in (speeds.mean(), speeds.max())]
    return seconds, [np.sum(~is_held), touch_of(found), *left]


def _origins(objects: list[bpy.types.Object]) -> np.ndarray:
    return np.array([obj.matrix_world.translation for obj in objects])
