"""Takes a step in a world with glue.

The step is taken as if nothing could break. Where it then shows a blow, the bodies around take it
again: up to just before the blow, where the bonds break, and on from there with real contacts.
"""

from __future__ import annotations

import numpy as np

from ...geometry.topology import components
from ...model import CUT, OVERLOADED
from ...solver.tables import StepContext
from ...world.bodies import DORMANT
from ..stepper import Events
from .blows import NO_BLOWS, joined, read_step
from .breaking import Breaking
from .chunks import Chunks
from .strengths import Strengths
from .touches import Touches

_CROWD = 64  # free bodies, among which a step is dear
_RETAKES, _RETAKES_IN_CROWD = 6, 2  # of one step; later blows break bonds once they are past
_WORTH_IN_CROWD = 4.0  # pieces that a blow must loosen to be worth a retake there
_LEADING = 0.25  # share of the hardest blow's momentum; a lesser one is not waited for
_LEAD = 0.02  # radii of its piece, by which a striker is stopped short
_SHORTEST = 1e-3  # share of a step
_APART = 1 << 12  # added to the steps of bodies that take one again, so that no others do


class Steps:
    def __init__(self, chunks: Chunks, strengths: Strengths, breaking: Breaking) -> None:
        self._chunks, self._strengths, self._breaking = chunks, strengths, breaking
        self._stepper, self._touches = chunks.stepper, Touches(chunks)
        self._steps = chunks.setup.bounds["steps"]

    def take(self, context: StepContext, end: float) -> None:
        """Its events go to those of `breaking`. It ends at that frame."""
        foreseen = self._feel(context, at_once=False)
        events, blows = self._attempt(context, end)
        blows = np.concatenate([foreseen, blows]) if len(foreseen) else blows
        if len(blows):
            events, blows = self._retake_around(events, blows, context, end)
        self._keep(events, blows, context, end)
        self._count_down(context)

    def _feel(self, context: StepContext, at_once: bool) -> np.ndarray:
        """Frees what cutters and slow colliders will touch. Returns the blows of fast ones."""
        chunks, strengths = self._chunks, self._strengths
        is_pressed = len(chunks.held) and self._stepper.has_moving_colliders
        if not (is_pressed or len(strengths.cutters)):
            return NO_BLOWS
        self._stepper.pose_colliders(context)
        if len(strengths.cutters):
            cuts = self._touches.of_cutters(strengths.cutters, context)
            self._breaking.free(cuts, CUT, context.start)
        blows = self._touches.of_colliders(context) if is_pressed else NO_BLOWS
        limits = strengths.weakest[blows["piece"]]
        is_fast = blows["speed"] > limits
        self._breaking.free(blows[~is_fast & (limits < np.inf)], OVERLOADED, context.start)
        if not at_once:
            return blows[is_fast]
        self._breaking.strike(blows[is_fast], context.start, are_ahead=True)
        self._breaking.free(
            blows[is_fast & chunks.is_held[blows["piece"]]], OVERLOADED, context.start
        )
        return NO_BLOWS

    def _attempt(self, context: StepContext, end: float) -> tuple[Events, np.ndarray]:
        events = self._stepper.step(context, end)
        return read_step(self._chunks, self._strengths, events, context, end)

    def _keep(self, events: Events, blows: np.ndarray, context: StepContext, end: float) -> None:
        self._breaking.events.append(events)
        if len(blows):
            self._pose_colliders(context, end)
            self._breaking.strike(blows, end, are_ahead=False)

    def _retake_around(
        self, events: Events, blows: np.ndarray, context: StepContext, end: float
    ) -> tuple[Events, np.ndarray]:
        """Returns the events and blows of the bodies that keep their step."""
        homes, groups = self._chunks.members["home"], self._groups(context)
        is_free = self._chunks.states["motion"][: len(groups)] >= DORMANT
        is_crowded = np.bincount(groups, is_free) >= _CROWD
        owners = groups[homes[blows["piece"]]]
        is_due = self._steps[homes[blows["piece"]]] == context.steps
        chosen = np.unique(owners[is_due & self._are_urgent(blows, is_crowded[owners])])
        if not len(chosen):
            return events, blows
        is_retaken = np.isin(groups, chosen)
        self._stepper.take_back(np.flatnonzero(is_retaken & is_free))
        events = self._without(events, is_retaken[homes] & (is_free | ~self._chunks.is_held)[homes])
        self._steps[is_retaken] += _APART * (1 + chosen.searchsorted(groups[is_retaken]))
        for number, group in enumerate(chosen.tolist(), 1):
            own = context._replace(steps=context.steps + _APART * number)
            self._retake(own, end, blows[owners == group], bool(is_crowded[group]))
        self._steps[self._steps >= _APART] = context.steps
        return events, blows[~np.isin(owners, chosen)]

    def _retake(self, context: StepContext, end: float, blows: np.ndarray, is_crowd: bool) -> None:
        """The bodies with the context's steps are at its start, and those blows are to come."""
        for left in reversed(range(_RETAKES_IN_CROWD if is_crowd else _RETAKES)):
            blows = blows[self._are_urgent(blows, is_crowd)]
            context, blows = self._approach(context, blows, is_crowd or not left)
            self._pose_colliders(context, context.start)
            self._breaking.strike(blows, context.start, are_ahead=True)
            foreseen = self._feel(context, at_once=not left)
            events, blows = self._attempt(context, end)
            is_own = self._steps[self._chunks.members["home"][blows["piece"]]] == context.steps
            if not (left and (len(foreseen) or self._are_urgent(blows[is_own], is_crowd).any())):
                self._keep(events, blows, context, end)
                return
            self._take_back(context)
            blows = np.concatenate([foreseen, blows[is_own]])

    def _approach(
        self, context: StepContext, blows: np.ndarray, takes_all: bool
    ) -> tuple[StepContext, np.ndarray]:
        """Goes on to the first hard blow. Returns the rest of the step, and the blows now due."""
        rate, momenta = context.frames_per_second, self._momenta(blows)
        least = _LEADING * momenta.max()
        first = blows[momenta >= least][blows["time"][momenta >= least].argmin()]
        lead = _LEAD * self._chunks.own["radius"][first["piece"]] / first["speed"] * rate
        now = first["time"] - lead
        seconds = min((now - context.start) / rate, (1.0 - _SHORTEST) * context.duration)
        is_due = (blows["time"] >= now) & (takes_all | (blows["time"] <= first["time"] + lead))
        if seconds < _SHORTEST * context.duration:
            return context, blows[is_due]
        part, now = context._replace(duration=seconds), context.start + seconds * rate
        events, earlier = self._attempt(part, now)
        if (self._momenta(earlier) >= least).any():  # it comes sooner than it did
            self._take_back(context)
            return context, blows[is_due]
        self._keep(events, earlier, part, now)
        return context._replace(start=now, duration=context.duration - seconds), blows[is_due]

    def _take_back(self, context: StepContext) -> None:
        is_free = self._chunks.states["motion"][: len(self._steps)] >= DORMANT
        self._stepper.take_back(np.flatnonzero(is_free & (self._steps == context.steps)))

    def _pose_colliders(self, context: StepContext, time: float) -> None:
        if self._stepper.has_moving_colliders:
            last = np.nextafter(np.floor(context.start) + 1.0, 0.0)
            self._stepper.pose_colliders(context._replace(start=float(min(time, last))))

    def _momenta(self, blows: np.ndarray) -> np.ndarray:
        """Beyond the break speed."""
        return blows["mass"] * (blows["speed"] - self._strengths.weakest[blows["piece"]]).clip(
            1e-300
        )

    def _are_urgent(self, blows: np.ndarray, is_crowd: np.ndarray | bool) -> np.ndarray:
        strengths, pieces = self._strengths, blows["piece"]
        worth = (
            _WORTH_IN_CROWD
            * strengths.body_masses[pieces]
            * np.minimum(strengths.weakest[pieces], blows["speed"])
        )
        return np.logical_not(is_crowd) | (self._momenta(blows) >= worth)

    def _groups(self, context: StepContext) -> np.ndarray:
        """For each body, the lowest that it may bear on in this step once bonds have broken."""
        chunks, keys = self._chunks, self._stepper.pair_keys()
        held = np.stack([chunks.held, chunks.grips["leader"][chunks.held]])
        ends = np.hstack(
            [np.stack([keys >> 32, keys & 0xFFFFFFFF]), self._stepper.joints.links().T, held]
        )
        return components(
            len(self._steps), *ends[:, (self._steps[ends] == context.steps).all(axis=0)]
        )

    def _without(self, events: Events, is_gone: np.ndarray) -> Events:
        (knots, impacts), is_gone = joined([events]), is_gone[self._chunks.setup.row_of]
        return knots[~is_gone[knots["body"]]], impacts[
            ~(is_gone[impacts["first"]] | is_gone[impacts["second"]])
        ]

    def _count_down(self, context: StepContext) -> None:
        """Pieces that have cleared their hole meet the others again."""
        left = self._chunks.grips["crushed_for"]
        if len(rows := np.flatnonzero(left)):
            rows = rows[self._steps[rows] == context.steps]
            left[rows] = np.maximum(left[rows] - context.duration, 0.0)
            self._chunks.setup.bounds["moved"][rows[left[rows] == 0.0]] = True
