"""Convex cells that fill a box: Voronoi cells, or bricks."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterable
from typing import NamedTuple

import numpy as np

from .booleans import Polygons, joined

OUTSIDE = -1
_SIDES = 6  # of the box


class Cells(NamedTuple):
    walls: Polygons  # each cell has vertices and faces of its own
    owners: np.ndarray  # the cell of each face
    beyond: np.ndarray  # the cell on its other side, or OUTSIDE
    colours: np.ndarray  # for each cell; cells of one colour never touch


def voronoi(seeds: np.ndarray, low: np.ndarray, high: np.ndarray) -> Generator[None, None, Cells]:
    """Yields after each cell."""
    cells, colours = [], np.full(len(seeds), -1)
    for number, seed in enumerate(seeds):
        cell = _voronoi_cell(seeds - seed, low - seed, high - seed)
        cells.append(cell._replace(positions=cell.positions + seed))
        colours[number] = free_colour(colours[cell.tags[cell.tags != OUTSIDE]].tolist())
        yield
    walls = joined(cells)
    owners = np.repeat(np.arange(len(cells)), [len(cell.sizes) for cell in cells])
    return Cells(walls, owners, walls.tags, colours)


def free_colour(taken: Iterable[int | None]) -> int:
    used = set(taken)
    return next(each for each in itertools.count() if each not in used)


def _voronoi_cell(others: np.ndarray, low: np.ndarray, high: np.ndarray) -> Polygons:
    """About a seed at the origin; its faces are tagged with the seeds beyond them.

    A vertex is kept as the three planes that meet there, anticlockwise from outside, so that
    rounding cannot open the cell (Ray, Sokolov, Lefebvre and Lévy 2018).
    """
    normals, offsets, beyond = [*-np.eye(3), *np.eye(3)], [*-low, *high], [OUTSIDE] * _SIDES
    trios = [
        (3 * x, 1 + 3 * y, 2 + 3 * z)[:: 1 if (x + y + z) % 2 else -1]
        for x, y, z in itertools.product((0, 1), repeat=3)
    ]
    points = np.array(list(itertools.product(*zip(low, high))))
    limits = (others * others).sum(axis=1) / 2.0
    candidates = np.argsort(limits)
    while True:
        is_past = others[candidates] @ points.T > limits[candidates, None]
        cutting = np.flatnonzero(is_past.any(axis=1))
        if not len(cutting):
            return _with_faces(points, trios, beyond)
        nearest, is_lost = candidates[cutting[0]], is_past[cutting[0]]
        candidates = candidates[cutting[1:]]
        edges = {
            edge
            for a, b, c in itertools.compress(trios, is_lost)
            for edge in ((a, b), (b, c), (c, a))
        }
        new = [(a, b, len(normals)) for a, b in edges if (b, a) not in edges]
        normals.append(others[nearest])
        offsets.append(limits[nearest])
        beyond.append(nearest)
        planes = np.array(new)
        found = np.linalg.solve(np.array(normals)[planes], np.array(offsets)[planes][..., None])
        trios = [*itertools.compress(trios, ~is_lost), *new]
        points = np.concatenate([points[~is_lost], found[..., 0]])


def _with_faces(points: np.ndarray, trios: list[tuple[int, ...]], beyond: list[int]) -> Polygons:
    rings: dict[int, dict[int, tuple[int, int]]] = {}
    for vertex, (a, b, c) in enumerate(trios):
        for plane, before, after in ((a, b, c), (b, c, a), (c, a, b)):
            rings.setdefault(plane, {})[before] = vertex, after
    vertices = []
    for ring in rings.values():
        neighbour = next(iter(ring))
        for _ in ring:
            vertex, neighbour = ring[neighbour]
            vertices.append(vertex)
    sizes, tags = [len(ring) for ring in rings.values()], [beyond[plane] for plane in rings]
    return Polygons(points, np.array(sizes), np.array(vertices), np.array(tags))


def brick_numbers(halves: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(n, 3) the brick that each block of the grid is in.

    The grid has blocks of half a brick along the wall, half a brick across it, and one course up.
    `counts` are of whole bricks; every other course is shifted in the directions that have several.
    """
    shifts = (halves[:, 2:] % 2) * (counts[:2] > 1)
    return np.column_stack([(halves[:, :2] + shifts) // 2, halves[:, 2]])


def bricks(planes: list[np.ndarray], counts: np.ndarray) -> Cells:
    """`planes` part the blocks along each axis. A brick has a face for each block that it meets."""
    shape = np.array([len(each) - 1 for each in planes])
    blocks = np.indices(tuple(shape)).reshape(3, -1).T
    places, cell_of = np.unique(brick_numbers(blocks, counts), axis=0, return_inverse=True)
    cell_of = cell_of.ravel()
    grid = np.pad(cell_of.reshape(shape), 1, constant_values=OUTSIDE)
    corners, owners, beyond = [], [], []
    for axis, side in itertools.product(range(3), (0, 1)):
        step, across, up = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        others = grid[tuple((blocks + 1 + step * (2 * side - 1)).T)]
        is_wall = others != cell_of
        square = np.array([0 * step, across, across + up, up])[:: 2 * side - 1] + step * side
        corners.append(blocks[is_wall, None] + square)
        owners.append(cell_of[is_wall])
        beyond.append(others[is_wall])
    cells = np.concatenate(owners)
    keys = np.column_stack([np.concatenate(corners).reshape(-1, 3), np.repeat(cells, 4)])
    nodes, vertices = np.unique(keys, axis=0, return_inverse=True)
    positions = np.column_stack([planes[axis][nodes[:, axis]] for axis in range(3)])
    walls = Polygons(positions, np.full(len(cells), 4), vertices.ravel(), np.concatenate(beyond))
    return Cells(walls, cells, walls.tags, (places % 2) @ (1, 2, 4))
