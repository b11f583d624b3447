"""Hands the kernels each frame's samples of the bodies whose scale is animated."""

from __future__ import annotations

import numpy as np

from .. import stretches
from ..maths.arrays import lengths
from ..model import NO_TRACK
from ..solver.tables import StepContext
from ..world.bodies import DORMANT, DYNAMIC, HAS_SIZE, VANISHED, WAITING
from ..world.tolerances import ROUNDING
from .growth import start_step
from .setup import Setup

_GENTLE = (
    0.3  # no scale falls under this share of its greatest in a frame that a polynomial follows
)


class Sizes:
    """Sizes follow from the frame alone. A body that has none touches nothing, and waits."""

    def __init__(self, setup: Setup, arcs: np.ndarray) -> None:
        self._setup, self._arcs, models = setup, arcs, setup.bodies.models
        self._rows = np.flatnonzero(setup.given["stretch"] != NO_TRACK)
        self._own_arcs = models["arc"][self._rows]
        self._with_spares = np.flatnonzero(np.isin(models["arc"], self._own_arcs))
        self._is_even = ~models["is_warped"][self._rows]
        for name in setup.sizes.dtype.names or ():
            arcs["sizing"][name][self._own_arcs] = setup.sizes[name]
        models["focus_radius"][self._with_spares] = np.inf
        models["stretch"][self._with_spares] = 0.0  # so that all of each is worked out

    def begin_frame(self, frame: int) -> None:
        if not len(self._rows):
            return
        setup, own, sizing = self._setup, self._own_arcs, self._arcs["sizing"]
        pieces, earliest = setup.snapshot.samples_per_frame, frame
        while earliest > 0 and setup.snapshot.duration_of(earliest - 1) == 0.0:
            earliest -= 1  # no contact has seen what has changed since
        samples = self._samples(
            np.append(frame * pieces + np.arange(pieces + 1), earliest * pieces)
        )
        maps, scales = stretches.solid(samples[:, :-1], self._is_even)
        for axis, name in enumerate("xyz"):
            sizing[name]["values"][own, : pieces + 1] = maps[:, :, axis]
        changes = np.abs(samples - samples[:, :1]).max(axis=(1, 2, 3))
        is_void = stretches.have_no_size(samples[:, :-1])
        sizing["is_changing"][own] = (changes > ROUNDING * scales.max(axis=(1, 2))) & ~is_void
        sizing["is_gentle"][own] = (scales.min(axis=1) > _GENTLE * scales.max(axis=1)).all(axis=1)
        steps = np.abs(np.diff(maps, axis=1)) @ setup.sizes["extent"][:, None, :, None]
        sizing["speed"][own] = lengths(steps[..., 0]).max(axis=1) * pieces
        self._set_aside(is_void)
        at_start = StepContext(
            float(frame), 0.0, 1 / setup.snapshot.frame_duration, 1.0, 0, *[False] * 2
        )
        start_step(setup.shapes, setup.bodies, self._arcs, self._with_spares, at_start)

    def _samples(self, numbers: np.ndarray) -> np.ndarray:
        table, rows = self._setup.snapshot.stretches, self._setup.given["stretch"][self._rows]
        return table[rows[:, None], np.minimum(numbers, table.shape[1] - 1)].astype(np.float64)

    def _set_aside(self, is_void: np.ndarray) -> None:
        states, bounds, given = self._setup.bodies.states, self._setup.bounds, self._setup.given
        back = self._rows[~is_void & (states["presence"][self._rows] != HAS_SIZE)]
        is_waiting = (states["presence"][back] == WAITING) & (states["motion"][back] == DORMANT)
        states["motion"][back[is_waiting]], states["presence"][back] = DYNAMIC, HAS_SIZE
        bounds["groups"][back], bounds["moved"][back] = given["groups"][back], True

        gone = self._rows[is_void]
        bounds["moved"][gone] |= bounds["groups"][gone] != 0
        bounds["groups"][gone] = 0
        states["presence"][gone] = np.maximum(states["presence"][gone], VANISHED)
        free = gone[states["motion"][gone] == DYNAMIC]
        states["motion"][free], states["presence"][free] = DORMANT, WAITING
