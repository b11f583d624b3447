"""Takes a step again around a blow: up to just before it, where bonds break, and on from there."""

from __future__ import annotations

import numpy as np

from ...geometry.topology import components
from ...maths.arrays import lengths
from ...solver.tables import StepContext
from ...world.bodies import DORMANT, STATIC
from ..schedule import Schedule
from ..stepper import Events
from .attempts import Attempts
from .breaking import Breaking
from .chunks import Chunks
from .strengths import Strengths

_CROWD = 24  # free bodies, among which a step is dear
_RETAKES, _RETAKES_IN_CROWD = 4, 2  # of one step; later blows break bonds once they are past
_WORTH_IN_CROWD = 4.0  # pieces that a blow must be able to punch out, to be worth a retake there
_LEADING = 0.25  # share of the hardest blow's momentum; a lesser one is not waited for
_LEAD = 0.02  # radii of its piece, by which a striker is stopped short
_SHORTEST = 1e-3  # share of a step
_APART = 1 << 12  # added to the steps of bodies that take one again, so that no others do


def steps_once_smashed(
    chunks: Chunks, strengths: Strengths, schedule: Schedule, seconds: float
) -> np.ndarray | None:
    """For chunks that move faster than their break speed, where their pieces would need more.

    In a long step, each of many fast pieces would have to look out for all the others.
    """
    rows, states, fellows = chunks.welded, chunks.states, chunks.members["fellows"]
    speeds = (
        lengths(states["velocity"][rows]) + lengths(states["applied_acceleration"][rows]) * seconds
    )
    if not (speeds > strengths.least).any():
        return None
    weakest, homes = np.full(len(fellows), np.inf), chunks.members["home"]
    np.minimum.at(weakest, homes, strengths.weakest)
    rows = rows[speeds > weakest[rows]]
    counts, radii = np.ones(len(fellows)), chunks.models["radius"][: len(fellows)].copy()
    counts[rows] = fellows[rows]
    radii[rows] = np.bincount(homes, chunks.own["radius"])[rows] / fellows[rows]
    steps = schedule.steps_if_split(counts, radii) * (counts > 1)
    return steps if (steps > chunks.setup.bounds["steps"]).any() else None


class Retakes:
    def __init__(
        self, chunks: Chunks, strengths: Strengths, breaking: Breaking, attempts: Attempts
    ) -> None:
        self._chunks, self._strengths, self._breaking = chunks, strengths, breaking
        self._stepper, self._attempts = chunks.stepper, attempts
        self._steps, self._homes = chunks.setup.bounds["steps"], chunks.members["home"]

    def around(self, events: Events, blows: np.ndarray, context: StepContext, end: float) -> None:
        """Finishes a step that has just been attempted, with those events and blows."""
        groups, is_free = self._groups(context), self._are_free()
        is_crowded = np.bincount(groups, is_free) >= _CROWD
        owners = groups[self._homes[blows["piece"]]]
        chosen = np.unique(owners[self._are_urgent(blows, context, is_crowded[owners])])
        is_retaken = np.isin(groups, chosen)
        self._stepper.take_back(np.flatnonzero(is_retaken & is_free))
        is_gone = (is_retaken & is_free)[self._homes[self._chunks.setup.row_of]]
        knots, impacts = events
        is_undone = is_gone[impacts["first"]] | is_gone[impacts["second"]]
        self._steps[is_retaken] += _APART * (1 + chosen.searchsorted(groups[is_retaken]))
        for number, group in enumerate(chosen.tolist(), 1):
            own = context._replace(steps=context.steps + _APART * number)
            self._retake(own, end, blows[owners == group], bool(is_crowded[group]))
        kept = knots[~is_gone[knots["body"]]], impacts[~is_undone]
        self._attempts.keep(kept, blows[~np.isin(owners, chosen)], context, end)
        self._steps[self._steps >= _APART] = context.steps

    def _retake(self, context: StepContext, end: float, blows: np.ndarray, is_crowd: bool) -> None:
        """The bodies with the context's steps are at its start, and those blows are to come."""
        for left in reversed(range(_RETAKES_IN_CROWD if is_crowd else _RETAKES)):
            if len(blows := blows[self._are_urgent(blows, context, is_crowd)]):
                context, due_by = self._approach(context, blows)
                is_due = (blows["time"] <= due_by) | (is_crowd or not left)
                self._attempts.pose_colliders(context, context.start)
                due = blows[is_due & (blows["time"] >= context.start)]
                self._breaking.strike(due, context.start, due_by)
            foreseen = self._attempts.feel(context, at_once=not left)
            events, blows = self._attempts.take(context, end)
            blows = np.concatenate([foreseen, blows])
            if not (left and self._are_urgent(blows, context, is_crowd).any()):
                self._attempts.keep(events, blows, context, end)
                return
            self._take_back(context)

    def _approach(self, context: StepContext, blows: np.ndarray) -> tuple[StepContext, float]:
        """Goes on to the first hard blow. Returns the rest of the step, and when that is over."""
        rate, momenta = context.frames_per_second, self._momenta(blows)
        least = _LEADING * momenta.max()
        first = blows[momenta >= least][blows["time"][momenta >= least].argmin()]
        lead = _LEAD * self._chunks.own["radius"][first["piece"]] / first["speed"]
        seconds = (first["time"] - context.start) / rate - lead
        seconds = min(seconds, (1.0 - _SHORTEST) * context.duration)
        if seconds < _SHORTEST * context.duration:
            return context, first["time"] + lead * rate
        part, now = context._replace(duration=seconds), context.start + seconds * rate
        events, earlier = self._attempts.take(part, now)
        if (self._momenta(earlier) >= least).any():  # it comes sooner than it did
            self._take_back(context)
            return context, context.start
        self._attempts.keep(events, earlier, part, now)
        rest = context._replace(start=now, duration=context.duration - seconds)
        return rest, first["time"] + lead * rate

    def _take_back(self, context: StepContext) -> None:
        self._stepper.take_back(np.flatnonzero(self._are_free() & (self._steps == context.steps)))

    def _are_free(self) -> np.ndarray:
        return self._chunks.states["motion"][: len(self._steps)] >= DORMANT

    def _momenta(self, blows: np.ndarray) -> np.ndarray:
        """Beyond the break speed."""
        excess = blows["speed"] - self._strengths.weakest[blows["piece"]]
        return np.where(excess > 0.0, blows["mass"], 0.0) * excess.clip(0.0)

    def _are_urgent(
        self, blows: np.ndarray, context: StepContext, is_crowd: np.ndarray | bool
    ) -> np.ndarray:
        """What lands in a crowd stops there whether it breaks now or at the end of the step."""
        strengths, pieces, momenta = self._strengths, blows["piece"], self._momenta(blows)
        worth = _WORTH_IN_CROWD * strengths.body_masses[pieces] * strengths.weakest[pieces]
        strikers, assemblies = blows["striker"], self._chunks.members["assembly"]
        may_punch = self._chunks.states["motion"][self._homes[strikers]] != STATIC
        may_punch &= (assemblies[strikers] != assemblies[pieces]) & (momenta >= worth)
        is_due = (self._steps[self._homes[pieces]] == context.steps) & (momenta > 0.0)
        return is_due & (np.logical_not(is_crowd) | may_punch | (momenta == np.inf))

    def _groups(self, context: StepContext) -> np.ndarray:
        """For each body, the lowest that it may bear on in this step once bonds have broken."""
        chunks, keys = self._chunks, self._stepper.pair_keys()
        held = np.stack([chunks.held, chunks.grips["leader"][chunks.held]])
        pairs = np.stack([keys >> 32, keys & 0xFFFFFFFF])
        ends = np.hstack([pairs, self._stepper.joints.links().T, held])
        is_due = (self._steps[ends] == context.steps).all(axis=0)
        return components(len(self._steps), *ends[:, is_due])
