"""How the faces of a welded mesh hang together: edges, connected parts and winding."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Sides(NamedTuple):
    """The sides of all faces. Side 3 * face + i runs from that face's corner i to the next."""

    start: np.ndarray  # vertex
    end: np.ndarray  # vertex
    edge: np.ndarray  # the same number for sides that join the same vertices
    sharing: np.ndarray  # how many faces meet at the side: 1 on a boundary
    pairs: np.ndarray  # (n, 2) the two sides of each edge where exactly two faces meet


def sides_of(triangles: np.ndarray) -> Sides:
    start, end = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    keys = np.minimum(start, end).astype(np.int64) << 32 | np.maximum(start, end)
    order = np.argsort(keys, kind="stable")
    is_new = np.diff(keys[order], prepend=-1) != 0
    edge = np.empty(len(keys), np.int32)
    edge[order] = np.cumsum(is_new) - 1
    counts = np.bincount(edge).astype(np.int32)
    first = np.flatnonzero(is_new)[counts == 2]
    return Sides(start, end, edge, counts[edge], np.stack([order[first], order[first + 1]], axis=1))


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the links first-second join it to."""
    root = np.arange(count, dtype=np.int32)
    while len(first):
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(above := root[root], root):
            root = above
        first, second = root[first], root[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return root


def orient(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The faces, each wound like the first of its part, and each face's part, counted from 0.

    A part is a sheet of faces joined at edges where exactly two meet.
    """
    sides = sides_of(triangles)
    one, other = sides.pairs.T
    disagree = sides.start[one] == sides.start[other]
    # Node 2f is face f as it is and 2f + 1 is the face turned over; links join nodes that agree.
    one, other = (2 * (one // 3)).astype(np.int32), (2 * (other // 3) + disagree).astype(np.int32)
    root = components(
        2 * len(triangles), np.concatenate([one, one ^ 1]), np.concatenate([other, other ^ 1])
    )[::2]
    parts = np.unique(root // 2, return_inverse=True)[1]
    return np.where((root % 2 == 1)[:, None], triangles[:, ::-1], triangles), parts
