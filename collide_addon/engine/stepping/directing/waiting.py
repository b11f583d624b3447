"""Figures that keep to their animation until they are hit.

They follow it as free bodies do, so a blow is passed on truly. Meanwhile they pass through still
colliders and through themselves, as the animation may, so any impact at all is a hit.
"""

from __future__ import annotations

import numpy as np

from ...model import NO_FIGURE, Snapshot
from ..setup import Setup, put_settings


class Waiting:
    """All that it remembers from one frame to the next is in `struck`."""

    def __init__(self, snapshot: Snapshot, setup: Setup, gravity: np.ndarray) -> None:
        self._snapshot, self._setup, self._gravity = snapshot, setup, gravity
        given, arcs = setup.given, setup.bodies.models["arc"][: len(setup.given)]
        self._figures = given["figure"]
        self._is_still = ~given["dynamic"] & ~given["deforms"] & (arcs < 0)
        self.is_waiting = given["dormant"] & (self._figures != NO_FIGURE)
        self.rows = np.flatnonzero(self.is_waiting)
        self._waited = self.is_waiting.copy()  # as the frame began

    @property
    def struck(self) -> np.ndarray:
        return self.rows[~self.is_waiting[self.rows]]

    def restore(self, struck: np.ndarray) -> None:
        self._waited[self.rows] = True
        self.is_waiting[self.rows] = ~np.isin(self.rows, struck)

    def begin_frame(self) -> None:
        """Gives back what following took from those that have been hit."""
        if len(rows := self.rows[(self._waited != self.is_waiting)[self.rows]]):
            put_settings(self._setup.bodies.models, rows, self._setup.given[rows], self._snapshot)
            self._waited[rows] = self.is_waiting[rows]

    def rewind(self, rows: np.ndarray) -> None:
        """For bodies that begin the frame, perhaps once more."""
        rows = rows[self._waited[rows] & ~self.is_waiting[rows]]
        self.is_waiting[rows] = self._setup.bounds["moved"][rows] = True

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Those of the broad phase's pairs that collide."""
        if not self.is_waiting[self.rows].any():
            return keys
        both = np.stack([keys >> 32, keys & 0xFFFFFFFF])
        is_passed = self._is_still[both].any(axis=0) | np.equal(*self._figures[both])
        return keys[~(is_passed & self.is_waiting[both].any(axis=0))]

    def feel(self, impacts: np.ndarray) -> np.ndarray:
        """Returns the rows that wait no longer."""
        setup = self._setup
        hit = setup.row_of[np.append(impacts["first"], impacts["second"])]
        figures = self._figures[hit[self.is_waiting[hit]]]
        rows = self.rows[self.is_waiting[self.rows] & np.isin(self._figures[self.rows], figures)]
        self.is_waiting[rows], setup.bounds["moved"][rows] = False, True
        models, states, _ = setup.bodies
        states["applied_acceleration"][rows] = self._gravity * models["free_movement"][rows]
        states["rest_time"][rows] = 0.0
        return rows
