"""Bodies at a whole frame, with how they got there since the frame before."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...maths import rotations


class Flights(NamedTuple):
    rows: np.ndarray
    ages: np.ndarray  # s for which each has been there in this frame
    positions: np.ndarray
    velocities: np.ndarray
    pulls: np.ndarray  # a steady acceleration that leads back to where each began
    radii: np.ndarray
    groups: np.ndarray

    def take(self, chosen: np.ndarray) -> Flights:
        return Flights(*(each[chosen] for each in self))

    def joined(self, other: Flights) -> Flights:
        return Flights(*map(np.concatenate, zip(self, other)))

    def earlier(self, seconds: np.ndarray) -> np.ndarray:
        """Where each was that long ago."""
        ago = seconds[:, None]
        return self.positions - (self.velocities - 0.5 * self.pulls * ago) * ago


class Launches(NamedTuple):
    """The flights that poured bodies would have, if they appeared."""

    flights: Flights
    rotations: np.ndarray  # at the whole frame
    spins: np.ndarray

    def take(self, chosen: np.ndarray) -> Launches:
        return Launches(self.flights.take(chosen), self.rotations[chosen], self.spins[chosen])

    def turned_back(self, seconds: np.ndarray) -> np.ndarray:
        turns = rotations.from_vectors(-self.spins * seconds[:, None])
        return rotations.multiply(turns, self.rotations)
