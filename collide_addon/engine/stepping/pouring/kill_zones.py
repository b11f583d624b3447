"""When poured bodies reach what ends them."""

from __future__ import annotations

import numpy as np

from ...collision.crossings import Surface
from ...emitters import NO_BODY, Samples
from ...maths.arrays import dots, lengths
from ...model import Snapshot
from ...world.tolerances import LOOK_AHEAD
from ..setup import Setup
from .flights import Flights
from .obstacles import Obstacles, inverted


class KillZone:
    """One emitter's. Times are counted back from the frame's end, in seconds."""

    def __init__(self, snapshot: Snapshot, number: int, setup: Setup, obstacles: Obstacles) -> None:
        emitter = snapshot.emitters[number]
        triangles = snapshot.emitter_triangles[slice(*emitter["zone"])]
        self._surface = Surface(triangles) if len(triangles) else None
        self._body, self._samples = int(emitter["zone_body"]), Samples(snapshot, number)
        self._setup, self._obstacles = setup, obstacles
        self.exists = self._surface is not None or self._body != NO_BODY

    def reached(
        self,
        flights: Flights,
        now: float,
        corners: tuple[np.ndarray, np.ndarray, np.ndarray],
        hits: tuple[np.ndarray, np.ndarray],
    ) -> np.ndarray:
        """How long ago each first did, or a negative number. The flights' rows are in order.

        `corners` are the rows, times and positions of knots, and `hits` the two ids and the times
        of impacts.
        """
        ago = np.full(len(flights.rows), -1.0)
        if self._surface is not None:
            np.maximum.at(ago, *self._crossings(self._surface, flights, now, *corners))
        if self._body != NO_BODY:
            ago[self._touching(flights) & (ago < 0.0)] = 0.0
            pairs, times = hits
            hit, side = np.nonzero(pairs == self._body)
            own, chosen = _among(flights.rows, self._setup.row_of[pairs[hit, 1 - side]])
            np.maximum.at(ago, own, times[hit[chosen]])
        return ago

    def _crossings(
        self,
        surface: Surface,
        flights: Flights,
        now: float,
        rows: np.ndarray,
        times: np.ndarray,
        places: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        (knotted, chosen), everyone = _among(flights.rows, rows), np.arange(len(flights.rows))
        owners = np.concatenate([everyone, knotted, everyone])
        ago = np.concatenate([flights.ages, times[chosen], np.zeros(len(everyone))])
        points = np.concatenate([flights.earlier(flights.ages), places[chosen], flights.positions])
        order = np.lexsort([-ago, owners])
        owners, ago, points = owners[order], ago[order], points[order]
        distinct, which = np.unique(ago, return_inverse=True)
        matrices = self._samples.at("zone_matrix", now - distinct)
        points = dots(inverted(matrices[..., :3])[which], (points - matrices[which, :, 3])[:, None])
        legs = np.flatnonzero(owners[:-1] == owners[1:])
        shares = surface.first_crossings(points[legs], points[legs + 1])
        legs, shares = legs[shares <= 1.0], shares[shares <= 1.0]
        return owners[legs], ago[legs] + (ago[legs + 1] - ago[legs]) * shares

    def _touching(self, flights: Flights) -> np.ndarray:
        """Those that arrive too gently for an impact."""
        (models, states, _), row = self._setup.bodies, self._setup.row_of[self._body]
        reach = models["radius"][row] + flights.radii * (1.0 + LOOK_AHEAD)
        touch = lengths(flights.positions - states["position"][row]) < reach
        touch &= flights.groups & self._setup.bounds["groups"][row] != 0
        guests = flights.rows[touch]
        # A room has a second row, which is the hollow one that its guests touch.
        is_guest = np.isin(row << 32 | guests, self._setup.rooms.visits)
        poses = flights.positions[touch], states["rotation"][guests]
        touch[touch] = self._obstacles.gaps(row + is_guest, guests, *poses) < 0.5 * LOOK_AHEAD
        return touch


def _among(rows: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where in `rows` those of `wanted` are that are there, and which those are."""
    chosen = np.flatnonzero(np.isin(wanted, rows))
    return rows.searchsorted(wanted[chosen]), chosen
