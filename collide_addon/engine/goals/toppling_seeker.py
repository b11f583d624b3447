"""Seeks throws for a body that is to lean on others, without those others.

Among many tumbles, some come down slowly through the very tilt at which it is to lean. Each of
those is shifted and turned so that its props will catch it there, with little left to bounce.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from ..maths import rotations
from ..maths.arrays import lengths
from .attempts import Attempt, Proposal, Strand
from .levers import spread_between
from .paths import Path
from .problem import joined
from .seeker import Seeker

_TUMBLES = 3  # for each trial of the stack
_RADII = (0.2, 1.5)  # of a scatter
_SAMPLES = 8  # in a tick
_SPEED = 0.1  # radians that the speed of a fall by its radius is as bad as
_EARLY = 0.5  # likewise, for each share of the props' time by which it comes too soon
_REMOTE = 0.1  # likewise, for a distance of 1 from the user's throw
_TRIED = 0.05  # likewise, for each time that it has been drawn
_KEPT = 128


@dataclass(eq=False)
class Topple:
    start: np.ndarray  # one START
    flaw: float  # radians, or what is as bad


class TopplingSeeker(Seeker):
    props_rest_by = 0.0  # a tick

    @functools.cached_property
    def topples(self) -> list[Topple]:
        return []

    def draw(self) -> Topple:
        """The best, which then makes way for others."""
        best = min(self.topples, key=_flaw)
        best.flaw += _TRIED
        return best

    def _begin_lines(self) -> None:
        self._begin(self._scatter())

    def _scatter(self) -> Strand:
        team, radii = self.team, spread_between(_RADII, _TUMBLES * self._width, self._rng)
        throws = team.levers.scattered(self._first.starts, radii, self._rng)
        tried = yield [Proposal(starts) for starts in throws]
        self._ticks += map(self._ticks_taken, tried)
        if tried := [each for each in tried if not each.spoils]:
            self.topples[:] = sorted(self.topples + self._carried(tried), key=_flaw)[:_KEPT]
        return []

    def _carried(self, tried: list[Attempt]) -> list[Topple]:
        team, body = self.team, int(self.team.own["body"][0])
        corners, flaws = zip(*(self._catch(each.paths[body]) for each in tried))
        thrown, catches = joined([each.starts for each in tried]), joined(corners)
        starts, _ = team.symmetries[0].corrected(thrown, catches, team.most_strain, self._rng)
        totals = np.array(flaws) + _REMOTE * team.distances(starts[:, None])
        rows = np.flatnonzero((starts["position"] != thrown["position"]).any(axis=1))
        return [Topple(starts[[row]], totals[row]) for row in rows]

    def _catch(self, path: Path) -> tuple[np.ndarray, float]:
        """The best moment for it, as a corner, and that one's flaw."""
        judge, goal = self.team.judge, self.team.goals[0]
        radius, centre = judge.radii[goal["body"]], judge.centres[goal["body"]]
        ticks = np.arange(path.first_impact, path.end + 1.0 / _SAMPLES, 1.0 / _SAMPLES)
        moments = path.corners.take(path.corners["time"].searchsorted(ticks, "right") - 1)
        moments["position"], moments["rotation"] = path.centres(ticks), path.turns(ticks)
        target = goal["position"] + rotations.rotate(goal["rotation"], centre)
        flaws = self.team.symmetries[0].tilts(moments["rotation"]).min(axis=1)
        flaws += np.abs((moments["position"] - target) @ judge.zenith) / radius
        speeds = lengths(moments["velocity"]) + 0.5 * radius * lengths(moments["spin"])
        flaws += _SPEED * speeds / np.sqrt(judge.gravity * radius)
        flaws += _EARLY * np.maximum(1.0 - ticks / max(self.props_rest_by, 1.0), 0.0)
        flaws += moments["velocity"] @ judge.zenith >= 0.0  # nothing catches what rises
        return moments[[flaws.argmin()]], float(flaws.min())


def _flaw(topple: Topple) -> float:
    return topple.flaw
