"""Evenly spaced points along the lines that a belt follows. Plain NumPy."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..maths.arrays import directions, lengths

LEG = 16  # waypoints; each line has a whole number of legs
_FEWEST, _MOST, _PER_CORNER = 256, 4096, 4  # waypoints in all
_SHARP = math.cos(math.radians(35))  # a larger turn is a corner, and no facet of a smooth bend
_ROUNDING = 0.03  # share of its line, over which a corner is rounded at most on each side
_SAME = 1e-6  # share of a line's length, under which two of its points are one


def waypoints_along(lines: Sequence[np.ndarray]) -> np.ndarray:
    """(n, 3, 3) each one's place, its heading, and the turn of that in radians per metre.

    Each line is (points, 3). One that ends where it starts is closed. Lines of no length give none.
    """
    lines = [line for line in map(_without_repeats, lines) if len(line) > 1]
    spans = [lengths(np.diff(line, axis=0)).sum() for line in lines]
    wanted = min(max(_PER_CORNER * sum(map(len, lines)), _FEWEST), _MOST)
    counts = [LEG * math.ceil(wanted * span / sum(spans) / LEG) for span in spans]
    return np.concatenate([np.zeros((0, 3, 3)), *map(_along, lines, counts)])


def _without_repeats(line: np.ndarray) -> np.ndarray:
    steps = lengths(np.diff(line, axis=0))
    return line[np.append(True, steps > _SAME * steps.sum())] if len(line) else line


def _along(line: np.ndarray, count: int) -> np.ndarray:
    steps = lengths(np.diff(line, axis=0))
    ways, reached = np.diff(line, axis=0) / steps[:, None], np.append(0.0, np.cumsum(steps))
    total = reached[-1]
    is_closed = lengths(line[-1] - line[0]) <= _SAME * total

    # The heading changes around each corner, as far as the middle of its shorter side.
    ways = np.concatenate([ways[[-1 if is_closed else 0]], ways, ways[[0 if is_closed else -1]]])
    sides = np.concatenate([steps[-1:], steps, steps[:1]])
    around = np.minimum(sides[:-1], sides[1:]) / 2
    is_sharp = (ways[:-1] * ways[1:]).sum(axis=1) < _SHARP
    around[is_sharp] = np.minimum(around[is_sharp], _ROUNDING * total)
    marks = np.column_stack([reached - around, reached + around]).ravel()
    marked = np.repeat(ways, 2, axis=0)[1:-1]

    borders = np.linspace(0.0, total, count + 1)
    middles = (borders[:-1] + borders[1:]) / 2
    ends, headings = (directions(_between(at, marks, marked)) for at in (borders, middles))
    turns = np.cross(ends[:-1], ends[1:]) * (count / total)
    return np.stack([_between(middles, reached, line), headings, turns], axis=1)


def _between(at: np.ndarray, marks: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(at, marks, column) for column in vectors.T])
