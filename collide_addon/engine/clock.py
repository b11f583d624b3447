"""Relates the scene's frames to the engine's, which are called ticks here. Plain NumPy.

Ticks lie on a grid of simulated time, so the time scale decides only when they are shown. The grid
begins afresh at each mark, where something happens at a frame of the scene.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

Times = float | np.ndarray

_FASTEST_ON_GRID = 8.0  # if time always runs faster than this, ticks grow instead of multiplying
_SLIVER = 0.1  # ticks; a shorter rest before a mark is added to the tick before
_DIGITS = 9


class Pace(NamedTuple):
    """The time scale. Each value holds from its frame until the next, and the last for ever."""

    frames: np.ndarray  # ascending from 0
    scales: np.ndarray

    @property
    def tick_length(self) -> float:
        """On the grid, in frames at normal speed."""
        slowest = float(self.scales.min())
        return slowest if slowest > _FASTEST_ON_GRID else 1.0

    def elapsed(self, frames: Times) -> np.ndarray:
        """Simulated time until then, in frames at normal speed."""
        begins = np.cumsum(np.append(0.0, np.diff(self.frames) * self.scales[:-1]))
        last = np.searchsorted(self.frames[1:], frames, "right")
        return begins[last] + (frames - self.frames[last]) * self.scales[last]

    def at(self, frames: Times) -> np.ndarray:
        return self.scales[np.searchsorted(self.frames[1:], frames, "right")]


def steady(scale: float) -> Pace:
    return Pace(np.zeros(1), np.array([scale]))


class Clock(NamedTuple):
    """Two maps of straight pieces: from frames to a measure of progress, and from that to ticks."""

    frames: np.ndarray
    progress: np.ndarray  # at those frames
    rate: float  # of progress for each frame after the last
    tick_progress: np.ndarray  # at each tick up to the last mark; each later one adds 1

    def ticks(self, frames: Times) -> np.ndarray:
        """Those shown at the frames."""
        progress = _along(frames, self.frames, self.progress, self.rate)
        return _along(progress, self.tick_progress, self._numbers, 1.0).round(_DIGITS)

    def frames_of(self, ticks: Times) -> np.ndarray:
        """The last at which each is shown: infinite, where time has stopped for good."""
        progress = _along(ticks, self._numbers, self.tick_progress, 1.0)
        slowness = 1.0 / self.rate if self.rate else np.inf
        frames = _along(progress, self.progress, self.frames, slowness)
        return frames if self.rate else np.where(progress >= self.progress[-1], np.inf, frames)

    @property
    def _numbers(self) -> np.ndarray:
        return np.arange(len(self.tick_progress), dtype=np.float64)


EVEN = Clock(np.zeros(1), np.zeros(1), 1.0, np.zeros(1))  # each frame is a tick


def lay_ticks(pace: Pace, marks: np.ndarray, is_single: np.ndarray) -> tuple[Clock, np.ndarray]:
    """Gives also the length of each tick before the last mark, in frames at normal speed.

    `marks` ascend from 0. `is_single` says which stretches between them must be one tick each.
    """
    begun, grid = pace.elapsed(marks), pace.tick_length
    spans = np.diff(begun) / grid
    is_single = is_single | (spans == 0.0)
    counts = np.where(is_single, 1, np.maximum(np.ceil(spans - _SLIVER), 1)).astype(int)
    begins = np.cumsum(np.append(0.0, np.where(is_single, 1.0, spans)))
    stretch = np.repeat(np.arange(len(counts)), counts)
    rank = np.arange(len(stretch)) - (np.cumsum(counts) - counts)[stretch]
    lengths = np.where(rank == counts[stretch] - 1, spans[stretch] - rank, 1.0) * grid

    frames = np.union1d(marks, pace.frames)
    own = np.searchsorted(marks[1:], frames, "right")
    shares = (frames - marks[own]) / np.append(np.diff(marks), 1.0)[own]
    within = np.where(
        np.append(is_single, False)[own], shares, (pace.elapsed(frames) - begun[own]) / grid
    )
    tick_progress = np.append(begins[stretch] + rank, begins[-1])
    return Clock(
        frames, begins[own] + within, float(pace.scales[-1]) / grid, tick_progress
    ), lengths


def _along(points: Times, known: np.ndarray, values: np.ndarray, slope: float) -> np.ndarray:
    beyond = np.maximum(np.subtract(points, known[-1]), 0.0)
    with np.errstate(invalid="ignore"):
        return np.interp(points, known, values) + np.where(beyond > 0.0, beyond * slope, 0.0)
