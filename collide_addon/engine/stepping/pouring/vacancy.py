"""Finds which launches have room, all the way from the emitter to the frame's end.

Bodies of like size keep their bounding spheres apart. Colliders and larger bodies, which may be
hollow, count by their true shapes.
"""

from __future__ import annotations

import numpy as np

from ...collision.crossings import Boxes, overlapping
from ...maths import rotations
from ...maths.arrays import dots, lengths
from ..setup import Setup
from .flights import Flights, Launches
from .obstacles import Obstacles

_GAP = 0.01  # radii that are kept clear
_LARGER = 2.0  # times a body's radius
_LOOKS = (0.0, 0.5, 1.0)  # shares of a flight at which its true shape is tried


class Vacancy:
    def __init__(self, setup: Setup, obstacles: Obstacles, use_boxes: bool) -> None:
        self._setup, self._obstacles = setup, obstacles
        self._hull = (1.0 + _GAP) * (np.sqrt(3.0) if use_boxes else 1.0)  # radii

    def judge(
        self, launches: Launches, others: Flights, homes: np.ndarray, frame: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which may appear together, and the share of each flight at which an obstacle is, if any.

        `homes` are the ids of the closed colliders that they may be in.
        """
        flights, models = launches.flights, self._setup.bodies.models
        own, other = self._near(flights, others)
        is_exact = ~models["simulated"][others.rows[other]]
        is_exact |= others.radii[other] > _LARGER * flights.radii[own]
        has_room, clear = np.ones(len(flights.rows), bool), np.full(len(flights.rows), np.inf)
        plain = own[~is_exact]
        has_room[plain[self._meet(flights.take(plain), others.take(other[~is_exact]))]] = False

        ends = np.sort([flights.rows[own], others.rows[other]], axis=0).astype(np.int64)
        keys = ends[0] << 32 | ends[1]
        is_exact &= has_room[own]
        is_exact[is_exact] = np.isin(keys[is_exact], self._setup.rooms.admit(keys[is_exact]))
        if is_exact.any():
            own, other = own[is_exact], other[is_exact]
            shares = self._first_blocked(launches.take(own), others.take(other), homes, frame)
            np.minimum.at(clear, own, shares)
        has_room &= clear > 1.0
        has_room[has_room] = self._in_turn(flights.take(has_room))
        return has_room, clear

    def _near(self, flights: Flights, others: Flights) -> tuple[np.ndarray, np.ndarray]:
        """Seen from the stream itself, even a fast one has small boxes."""
        stream = flights.velocities.sum(axis=0) / max(len(flights.rows), 1)

        def boxes(each: Flights) -> Boxes:
            starts = each.earlier(each.ages) + stream * each.ages[:, None]
            sags = lengths(each.pulls) * each.ages**2 / 8.0
            return Boxes.around(starts, each.positions, self._hull * each.radii + sags)

        own, other = overlapping(boxes(flights), boxes(others))
        collide = flights.groups[own] & others.groups[other] != 0
        return own[collide], other[collide]

    def _meet(self, first: Flights, second: Flights) -> np.ndarray:
        shared = np.minimum(first.ages, second.ages)
        now = first.positions - second.positions
        way = first.earlier(shared) - second.earlier(shared) - now
        squares = dots(way, way)
        nearest = np.clip(-dots(now, way) / np.where(squares > 0.0, squares, 1.0), 0.0, 1.0)
        return lengths(now + way * nearest[:, None]) < self._hull * (first.radii + second.radii)

    def _in_turn(self, flights: Flights) -> np.ndarray:
        """Each is taken unless it meets an earlier one that has been."""
        later, earlier = self._near(flights, flights)
        later, earlier = later[earlier < later], earlier[earlier < later]
        meet = self._meet(flights.take(later), flights.take(earlier))
        is_taken = [True] * len(flights.rows)
        for own, other in zip(later[meet].tolist(), earlier[meet].tolist()):
            is_taken[own] &= not is_taken[other]
        return np.array(is_taken, bool)

    def _first_blocked(
        self, launches: Launches, others: Flights, homes: np.ndarray, frame: int
    ) -> np.ndarray:
        """For each pair, a share of the flight, or infinity."""
        flights, rows, obstacles = launches.flights, others.rows, self._obstacles
        spins, places = self._setup.bodies.states["spin"][rows], []
        shares = np.full(len(rows), np.inf)
        for look in _LOOKS:
            # The obstacle stands as at the frame's end, so the body is carried along with it.
            ago = flights.ages * (1.0 - look)
            since = rotations.from_vectors(spins * ago[:, None])
            offsets = flights.earlier(ago) - others.earlier(ago)
            places.append(others.positions + rotations.rotate(since, offsets))
            turns = rotations.multiply(since, launches.turned_back(ago))
            is_blocked = obstacles.gaps(rows, flights.rows, places[-1], turns) < _GAP
            shares[is_blocked] = np.minimum(shares[is_blocked], look)
        is_rigid = ~self._setup.given["deforms"][rows]  # only their triangles are at hand
        for start, end, first, last in zip(places, places[1:], _LOOKS, _LOOKS[1:]):
            crossings = np.where(
                is_rigid, obstacles.first_crossings(rows, start, end, frame), np.inf
            )
            shares = np.minimum(shares, first + (last - first) * crossings)
        strange = np.flatnonzero(is_rigid & ~np.isin(self._setup.bodies.models["id"][rows], homes))
        shares[strange[obstacles.enclose(rows[strange], places[0][strange], frame)]] = 0.0
        return shares
