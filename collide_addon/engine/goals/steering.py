"""Keeps one spot of a body's path under a pointer that moves, by changing the start velocity.

A round of trials costs about the same however many there are, so each step brings the probes for
the next with it, and one round is enough to follow a small move. Where slopes mislead, as in a
tumble, throws are scattered and the slopes are fitted to those.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..maths.arrays import directions, lengths
from .neighbours import Neighbours
from .paths import Path
from .problem import IMPACT, Problem, rounded
from .sketches import Pointer, Sketch, extent_of, sketch_of
from .trials import Trial, Trials

# Changes of velocity are shares of the throw's speed.
_PROBE, _REACH, _SCATTER = 1e-3, 0.7, 0.3
_SHARES = (1.0, 0.35)  # of the step that are tried
_SCATTERED = 12
_KEPT = 0.25  # a step that keeps less than this share of its promise has stalled
_GAIN = 0.9  # a scattered throw must leave less than this share of the miss
_MOST_STALLS, _MOST_ROUNDS = 5, 24  # for one place of the pointer
_OF_RADIUS, _OF_PATH = 0.01, 1e-4  # the larger is near enough
_SPARE_TIME, _SPARE_TICKS = 2.0, 12  # for which a bounce is waited for


class NoSuchBounce(Exception):
    """The user's own throw has too few."""


class Throw(NamedTuple):
    starts: np.ndarray  # START
    path: Path
    sketch: Sketch


class Steering:
    """Call `aim`, then `improve` until it `is_settled`. The problem has one goal and one start."""

    def __init__(self, problem: Problem, trials: Trials) -> None:
        self._problem, self._trials, self._rng = problem, trials, np.random.default_rng(0)
        goal = problem.goals[0]
        self._body, self._radius = int(goal["body"]), trials.judge.radii[goal["body"]]
        self._bounce = int(goal["bounces"]) if goal["kind"] == IMPACT else None
        self._home, self._until = problem.starts["velocity"][0], problem.last
        self._dynamic = np.flatnonzero(problem.snapshot.bodies["dynamic"])
        self._bodies = np.array([self._body])  # and those that come near it
        self._gather(problem.starts)
        if (own := self._probed([self._home])[0]) is None:
            raise NoSuchBounce
        self.best, self._pointer = own, Pointer(own.sketch.spot)
        self.is_settled, self._stalls = True, 0

    @property
    def miss(self) -> float:
        return self._miss_of(self.best)

    @property
    def tolerance(self) -> float:
        return max(_OF_RADIUS * self._radius, _OF_PATH * extent_of(self.best.sketch.points))

    def aim(self, pointer: Pointer) -> None:
        """If the last round stalled, the next scatters, though the pointer keeps moving."""
        self._pointer, self._rounds = pointer, 0
        self._stalls = 0 if self.is_settled else min(self._stalls, 1)
        self._fitted: np.ndarray | None = None  # the spot's slopes over the last scatter
        self._reach, self.is_settled = _REACH, False

    def improve(self) -> None:
        """One round of trials."""
        if not self._is_done():
            self._take_round()
        if self._is_done():
            self.is_settled = not self._gather(self.best.starts)
            if not self.is_settled:  # it was tried without bodies that are in its way
                self.best = self._probed([self.best.sketch.velocity])[0] or self.best
                self.aim(self._pointer)

    def whole_path(self) -> Path:
        """Of the best throw, to the end of the frame range."""
        trial = Trial(self.best.starts, None, self._problem.goals[:0], self._problem.last)
        return self._trials.run([trial])[0].paths[self._body]

    def speed(self) -> float:
        """Its own, or what it would need for such a path if that is more."""
        sketch, gravity = self.best.sketch, self._trials.judge.gravity
        way = max(extent_of(sketch.points), self.miss, self._radius)
        seconds = self._problem.last * self._problem.snapshot.frame_duration
        needed = math.sqrt(gravity * way / 2.0) + way / max(seconds, 1e-9)
        return max(float(lengths(sketch.velocity)), needed)

    def _is_done(self) -> bool:
        if self.miss <= self.tolerance:
            return True
        if self._stalls >= _MOST_STALLS or self._rounds >= _MOST_ROUNDS:
            return True
        sketch, speed = self.best.sketch, self.speed()
        slopes = self._pointer.linearised(sketch.spot, sketch.spot_slopes)
        is_responsive = np.linalg.norm(slopes) * speed > self._radius
        step = sketch.step_to(self._pointer, speed, sketch.velocity)
        return bool(is_responsive and lengths(slopes @ step) < self.tolerance / 2.0)

    def _take_round(self) -> None:
        before, miss, speed = self.best, self.miss, self.speed()
        sketch, self._rounds = before.sketch, self._rounds + 1
        step = sketch.step_to(self._pointer, self._reach * speed, self._home)
        promised = miss - lengths(self._pointer.offset(sketch.moved(step).spot))
        shares = _SHARES if step.any() else (0.0,)
        stepped = [sketch.velocity + share * step for share in shares]
        tried = self._probed(stepped, self._scatter(speed) if self._stalls else ())
        near, scattered = tried[: len(stepped)], [each for each in tried[len(stepped) :] if each]
        self.best = min([*filter(None, near), before], key=self._miss_of)
        if promised > 0.0 and miss - self.miss > _KEPT * promised:
            self._stalls = 0 if self.miss < _GAIN * miss else self._stalls
            self._reach = min(2.0 * self._reach, _REACH)
        else:
            self._stalls += 1
            self._reach = _SHARES[-1] * float(lengths(step)) / speed or _REACH
        if scattered:
            self._fit(scattered)
            if self._miss_of(found := min(scattered, key=self._miss_of)) < _GAIN * self.miss:
                self.best, self._stalls, self._reach = found, 1, _REACH

    def _scatter(self, speed: float) -> np.ndarray:
        sketch = self.best.sketch
        middle, radius = sketch.velocity, _SCATTER * speed
        if not middle.any() and self._stalls == 1:  # friction holds it against any probe: shove it
            way, zenith = -self._pointer.offset(sketch.spot), self._trials.judge.zenith
            shares = np.geomspace(0.1, 3.0, _SCATTERED)
            return np.outer(shares * speed, directions(way - zenith * (way @ zenith)))
        if self._fitted is not None:
            fitted = sketch._replace(spot_slopes=self._fitted)
            step = fitted.step_to(self._pointer, _REACH * speed, self._home)
            middle, radius = middle + step, min(float(lengths(step)) or radius, radius)
        else:
            radius *= min(2.0 * self.miss / max(extent_of(sketch.points), self._radius), 1.0)
        return middle + self._rng.normal(size=(_SCATTERED, 3)) * radius / math.sqrt(3.0)

    def _fit(self, throws: list[Throw]) -> None:
        """Only until that fails, since a later scatter is so narrow that chance hides the trend."""
        if self._fitted is None or self._stalls > 2:
            pairs = np.array([[each.sketch.velocity, each.sketch.spot] for each in throws])
            steps, changes = np.moveaxis(pairs - pairs.mean(axis=0), 1, 0)
            self._fitted = (np.linalg.pinv(steps) @ changes).T

    def _miss_of(self, throw: Throw | None) -> float:
        return float(lengths(self._pointer.offset(throw.sketch.spot))) if throw else math.inf

    def _probed(
        self, velocities: list[np.ndarray], plain: np.ndarray | tuple[()] = ()
    ) -> list[Throw | None]:
        """Those throws with their slopes, and then the `plain` ones without."""
        probes = np.vstack([np.zeros(3), np.eye(3)]) * _PROBE
        groups = [each + probes * self._probe_speed(each) for each in velocities]
        groups += [each[None] for each in plain]
        starts = np.repeat(self._problem.starts, sum(map(len, groups)))
        starts["velocity"] = np.concatenate(groups)
        starts, goals = rounded(starts), self._problem.goals
        trials = [Trial(each, self._bodies, goals, self._until) for each in starts[:, None]]
        paths = [record.paths[self._body] for record in self._trials.run(trials)]
        throws, first = [], 0
        for group in groups:
            rows = slice(first, first := first + len(group))
            sketch = sketch_of(starts["velocity"][rows], paths[rows], self._bounce)
            throws.append(sketch and Throw(starts[rows][:1], paths[rows][0], sketch))
        if self._bounce is not None and (ends := [each.path.end for each in throws if each]):
            self._until = min(math.ceil(_SPARE_TIME * max(ends)) + _SPARE_TICKS, self._problem.last)
        return throws

    def _probe_speed(self, velocity: np.ndarray) -> float:
        hop = math.sqrt(self._trials.judge.gravity * self._radius) or self._radius
        return max(float(lengths(velocity)), hop)

    def _gather(self, starts: np.ndarray) -> bool:
        """Adds the bodies that come near it in the whole scene. True if there are new ones."""
        if len(self._bodies) == len(self._dynamic):
            return False
        record = self._trials.run([Trial(starts, None, self._problem.goals, self._until)])[0]
        assert record.places is not None
        neighbours = Neighbours(self._problem.snapshot, self._trials.judge, record.places)
        known, near = self._bodies, neighbours.company(record.paths, self._bodies[:0])
        self._bodies = np.union1d(known, near)
        return len(self._bodies) > len(known)
