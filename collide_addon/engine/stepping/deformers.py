"""Hands the kernels each frame's vertices of the colliders that deform."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..maths.arrays import lengths
from ..shapes.deforming import refit
from ..shapes.tables import MOST_PIECES, SWEPT_BOX
from ..world.pairs import World
from .setup import Setup
from .waking import wake_within

Vertices = Mapping[int, np.ndarray]  # by the snapshot's row: (samples, vertices, 3) of one frame


class Deformers:
    """Their shapes follow from the frame's samples alone."""

    def __init__(self, setup: Setup, arcs: np.ndarray) -> None:
        self._setup, self._arcs, models = setup, arcs, setup.bodies.models
        self._rows = np.flatnonzero(models["is_skin"][: len(setup.given)])
        self._copies = [np.flatnonzero(models["row"] == row) for row in self._rows]
        self._starts = setup.skin_starts
        self._boxes = np.zeros(np.diff(self._starts[:, 0]).max(initial=0), SWEPT_BOX)
        for number in range(len(self._rows)):
            self._refit(number, 0)

    def begin_frame(self, frame: int, given: Vertices, world: World) -> None:
        models, seconds = self._setup.bodies.models, self._setup.snapshot.duration_of(frame)
        for number, row in enumerate(self._rows.tolist()):
            held = self._setup.shapes.skins.samples[:, slice(*self._starts[number : number + 2, 0])]
            samples = _checked(given, int(models["id"][row]), held.shape[1])
            is_changing = any(not np.array_equal(each, samples[0]) for each in samples[1:])
            samples = samples if is_changing and seconds > 0.0 else samples[-1:]
            pieces = len(samples) - 1
            if pieces or models["pieces"][row] or not np.array_equal(held[0], samples[0]):
                held[: pieces + 1] = samples
                self._refit(number, pieces)
            if is_changing and not pieces:
                self._note_jump(row, world)

    def end_frame(self) -> None:
        """For whatever looks at them between frames."""
        models, rows = self._setup.bodies.models, self._rows
        models["moment"][rows] = pieces = models["pieces"][rows]
        models["piece"][rows] = np.maximum(pieces - 1, 0)

    def _refit(self, number: int, pieces: int) -> None:
        skins, models, rows = (
            self._setup.shapes.skins,
            self._setup.bodies.models,
            self._copies[number],
        )
        refit(skins, pieces, self._starts[number], self._starts[number + 1], self._boxes)
        root, own = skins.nodes[self._starts[number, 1]], models[rows[0]]
        farthest = lengths(np.maximum(np.abs(root["low"]), np.abs(root["high"]))) * own["scale"]
        models["sweep_radius"][rows], models["radius"][rows] = farthest, farthest + own["margin"]
        models["pieces"][rows], models["piece"][rows], models["moment"][rows] = pieces, 0, 0.0
        models["is_growing"][rows] = self._arcs["sizing"]["is_changing"][own["arc"]] = pieces > 0

    def _note_jump(self, row: int, world: World) -> None:
        """It has changed shape in no time, so its neighbours meet it anew."""
        setup, pairs = self._setup, world.pairs
        place, reach = setup.bodies.states["position"][[row]], setup.bodies.models["radius"][row]
        wake_within(setup, place - reach, place + reach)
        for name in ("known", "met", "settled"):
            pairs[name][pairs["second"] == row] = False


def _checked(given: Vertices, body: int, count: int) -> np.ndarray:
    if body not in given:
        raise ValueError(f"Body {body} deforms, but has no vertices for this frame")
    samples = np.asarray(given[body], np.float32)
    if samples.shape[1:] != (count, 3) or not 1 <= len(samples) <= MOST_PIECES + 1:
        raise ValueError(f"Body {body} has {count} vertices, but is given {samples.shape}")
    return samples
