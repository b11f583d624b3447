"""One body's way through a simulation, as playback shows it. Plain NumPy."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import dots, lengths
from ..model import KNOT, STATE, Frame, Snapshot
from .problem import joined

_PIECES = (6, 24)  # of a stretch of path, in each round of the search for its nearest point


class Path(NamedTuple):
    corners: np.ndarray  # KNOT, for each whole tick and each impact, in time order
    seconds: np.ndarray  # simulated, at each corner
    impacts: np.ndarray  # IMPACT; their bodies mean nothing

    @property
    def end(self) -> float:
        return float(self.corners["time"][-1])

    @property
    def first_impact(self) -> float:
        return float(self.impacts["time"][0]) if len(self.impacts) else 0.0

    def centres(self, ticks: np.ndarray) -> np.ndarray:
        """Of mass. After its end the body stays where it is."""
        (left, right, share, span), corners = self._around(ticks), self.corners
        first, last = corners["position"][left].astype(float), corners["position"][right]
        rest = 1.0 - share
        bend = rest * corners["velocity"][left] - share * corners["velocity_before"][right]
        return first + share * (share * (3.0 - 2.0 * share) * (last - first) + span * rest * bend)

    def turns(self, ticks: np.ndarray) -> np.ndarray:
        """Exact at the corners, and rough between them."""
        left, _, share, span = self._around(ticks)
        spun = rotations.from_vectors(self.corners["spin"][left] * share * span)
        return rotations.normalized(rotations.multiply(spun, self.corners["rotation"][left]))

    def segments(self) -> np.ndarray:
        """(n, 2, 3), for drawing."""
        points = self.corners["position"]
        return np.stack([points[:-1], points[1:]], axis=1)

    def nearest(
        self, point: np.ndarray, first: float, last: float
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The tick between those two at which it is nearest to the point, its offset and way."""
        times = self.corners["time"]
        marks = np.concatenate([[first], times[(times > first) & (times < last)], [last]])
        for pieces in _PIECES:
            numbers = np.arange((len(marks) - 1) * pieces + 1) / pieces
            ticks = np.interp(numbers, np.arange(len(marks)), marks)
            offsets = self.centres(ticks) - point
            chords = offsets[1:] - offsets[:-1]
            shares = -dots(offsets[:-1], chords) / np.maximum(dots(chords, chords), 1e-300)
            shares = np.minimum(np.maximum(shares, 0.0), 1.0)
            offsets = offsets[:-1] + shares[:, None] * chords
            best = int(lengths(offsets).argmin())
            marks = ticks[max(best - 1, 0) : best + 3]
        tick = ticks[best] + shares[best] * (ticks[best + 1] - ticks[best])
        return float(tick), offsets[best], chords[best]

    def after(self, earlier: Path) -> Path:
        """That one ends with the corner that this one begins with."""
        corners = joined([earlier.corners[:-1], self.corners])
        seconds = np.append(earlier.seconds[:-1], self.seconds)
        return Path(corners, seconds, joined([earlier.impacts, self.impacts]))

    def _around(self, ticks: np.ndarray) -> tuple[np.ndarray, ...]:
        times = self.corners["time"]
        before = np.maximum(times.searchsorted(ticks, "right") - 1, 0)
        after = np.minimum(before + 1, len(times) - 1)
        length = times[after] - times[before]
        share = np.maximum(ticks - times[before], 0.0) / np.where(length > 0.0, length, np.inf)
        span = self.seconds[after] - self.seconds[before]
        return before, after, share[:, None], span[:, None]


class Recorder:
    """Keeps what the frames of a simulation say of some of its bodies, from a `first` tick on."""

    def __init__(self, snapshot: Snapshot, bodies: np.ndarray, first: int = 0) -> None:
        self._snapshot, self._bodies, self._first = snapshot, bodies, first
        self._columns = np.full(len(snapshot.bodies), -1)
        self._columns[bodies] = np.arange(len(bodies))
        self._states: list[np.ndarray] = []
        self._knots: list[np.ndarray] = []
        self._impacts: list[np.ndarray] = []

    def add(self, frame: Frame) -> None:
        columns, knots, impacts = self._columns, frame.knots, frame.impacts
        if len(knots):
            knots = knots.compress(columns[knots["body"]] >= 0)
        if len(impacts):
            impacts = impacts.compress(columns[impacts["first"]] + columns[impacts["second"]] > -2)
        self._states.append(frame.states.take(self._bodies))
        self._knots.append(knots)
        self._impacts.append(impacts)

    def paths(self, ends: np.ndarray | None = None) -> list[Path]:
        """Each up to its own tick, or as far as there are frames."""
        ticks, count = self._first + np.arange(len(self._states)), len(self._bodies)
        ends = np.full(count, ticks[-1]) if ends is None else ends
        corners, corner_bounds = self._corners(ticks, ends)
        seconds = np.cumsum([0.0, *map(self._snapshot.duration_of, range(ticks[-1]))])
        seconds = np.interp(corners["time"], np.arange(len(seconds)), seconds)
        impacts, came = joined(self._impacts), np.repeat(ticks, [*map(len, self._impacts)])
        columns = self._columns[np.column_stack([impacts["first"], impacts["second"]]).ravel()]
        order, impact_bounds = _by_column(columns, np.repeat(came, 2), ends)
        impacts = impacts.take(order // 2)
        return [
            Path(corners[a:b], seconds[a:b], impacts[c:d])
            for (a, b), (c, d) in zip(pairwise(corner_bounds), pairwise(impact_bounds))
        ]

    def _corners(self, ticks: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, list[int]]:
        states, knots, count = joined(self._states), joined(self._knots), len(self._bodies)
        wholes, came = np.zeros(len(states), KNOT), np.repeat(ticks, [*map(len, self._knots)])
        for name in STATE.names or ():
            wholes[name] = states[name]
        wholes["velocity_before"], wholes["spin_before"] = states["velocity"], states["spin"]
        wholes["time"], knots["time"] = np.repeat(ticks, count), knots["time"].clip(came - 1, came)
        columns = np.append(np.tile(np.arange(count), len(ticks)), self._columns[knots["body"]])
        order, bounds = _by_column(columns, np.append(wholes["time"], came - 0.5), ends)
        knots["body"] = 0
        return joined([wholes, knots]).take(order), bounds


def places_in(frame: Frame) -> np.ndarray:
    """The centres of mass, and NaN for bodies that are not there."""
    places = frame.states["position"].copy()
    if len(frame.absent):
        places[frame.absent] = np.nan
    return places


def _by_column(
    columns: np.ndarray, ticks: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """The rows of each column up to its end, in order of ticks; and where each column begins."""
    rows = np.flatnonzero((columns >= 0) & (ticks <= ends[columns]))
    rows = rows[np.lexsort((ticks[rows], columns[rows]))]
    return rows, columns[rows].searchsorted(np.arange(len(ends) + 1)).tolist()
