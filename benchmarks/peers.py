"""A crowd falls into a pit: Collide as played in Blender, beside Rapier and Jolt stepping alone."""

from __future__ import annotations

import importlib.util
import os
import statistics
from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np

from collide_addon.host.preferences import preferences
from collide_addon.scenes import meshes, piles

from .peer_engines import PEERS, Drop, Outcome
from .pile_overlap import ball_overlaps, cube_overlaps
from .playing import fit_and_play, instance_poses, ms, new_stage, warm_up
from .support import Options, print_table

FRAMES, FPS, FRICTION = 96, 24, 0.5
ROUNDS = 3  # in each of which every engine runs once; the median counts
WIDTHS = {"balls": 1.0, "cubes": 0.7}


class Row(NamedTuple):
    bodies: str
    count: int
    bounce: float


ROWS = (
    *(Row("balls", 2000, 0.5), Row("balls", 5000, 0.5), Row("balls", 20_000, 0.2)),
    *(Row("cubes", 2000, 0.5), Row("cubes", 5000, 0.2)),
)


def run(options: Options) -> None:
    warm_up()
    rows = [row._replace(count=row.count // 10) for row in ROWS] if options.quick else ROWS
    peers = [name for name, peer in PEERS.items() if importlib.util.find_spec(peer.package)]
    if missing := PEERS.keys() - peers:
        print(f"\nNot installed for this Python, and left out: {', '.join(missing)}")
    header = ["Bodies", "Bounce", "Collide", *peers, "Speed ÷ the faster", "One thread"]
    lines = (_line(row, peers) for row in rows)
    print_table("Time a frame, and overlap", [*header, "Serial share"], lines)


def _line(row: Row, peers: list[str]) -> list[object]:
    drop, rounds = _drop(row), []
    for _ in range(ROUNDS):
        theirs = [PEERS[name].run(drop) for name in peers]
        rounds.append([_in_collide(row, threads=0), *theirs, _in_collide(row, threads=1)])
    *times, alone = (statistics.median(o.seconds for o in each) / FRAMES for each in zip(*rounds))
    cells = [f"{ms(time)}, {_overlap(row, each):.2%}" for time, each in zip(times, rounds[0])]
    cores = os.cpu_count() or 1
    serial = (
        f"{(cores * times[0] / alone - 1) / (cores - 1):.0%}" if cores > 1 else ""
    )  # Karp–Flatt
    ratio = f"{min(times[1:]) / times[0]:.2f}×" if peers else ""
    return [f"{row.count:,} {row.bodies}", row.bounce, *cells, ratio, ms(alone), serial]


def _drop(row: Row) -> Drop:
    walls = np.array(list(_boxes_of_walls(row.count)))
    poses = piles.pit_places(row.count), piles.random_quaternions(row.count)
    shape = row.bodies == "balls", WIDTHS[row.bodies]
    return Drop(walls, *poses, *shape, row.bounce, FRICTION, FRAMES / FPS)


def _boxes_of_walls(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    walls = piles.pit_walls(new_stage(1), count)
    bpy.context.view_layer.update()
    for wall in walls:
        corners = np.array([wall.matrix_world @ vertex.co for vertex in wall.data.vertices])
        yield corners.mean(axis=0), np.ptp(corners, axis=0) / 2


def _in_collide(row: Row, threads: int) -> Outcome:
    stage, width = new_stage(FRAMES + 1), WIDTHS[row.bodies]
    preferences().threads = threads
    geometry = meshes.ball(width / 2) if row.bodies == "balls" else meshes.cube(width)
    crowd = piles.crowd_in_a_pit(stage, geometry, row.count)
    crowd.collide.bounce, crowd.collide.friction = row.bounce, FRICTION
    bpy.context.view_layer.update()  # building the scene is no part of the wait
    seconds = fit_and_play(stage) * (FRAMES + 1)
    return Outcome(seconds, *instance_poses())


def _overlap(row: Row, outcome: Outcome) -> float:
    _, positions, rotations = outcome
    if row.bodies == "balls":
        overlaps = ball_overlaps(positions, WIDTHS[row.bodies])
    else:
        overlaps = cube_overlaps(positions, rotations, WIDTHS[row.bodies])
    return float(np.percentile(overlaps, 99))
