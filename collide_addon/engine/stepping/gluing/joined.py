"""Moves the joints of glued pieces to the rows that their chunks have, and back."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import inverse, multiply, rotate
from ..stepper import Stepper


class JoinedPieces:
    def __init__(self, stepper: Stepper, members: np.ndarray) -> None:
        self._stepper, self._members = stepper, members
        self._states, self._bodies = stepper.joints.states, stepper.joints.own_bodies
        self._is_joined = np.isin(np.arange(len(members)), self._bodies)
        self._has_any = self._is_joined[members["assembly"] >= 0].any()
        self._is_unsettled = False

    def enter(self, rows: np.ndarray) -> None:
        """Once those pieces are welded."""
        if ends := self._ends_on(rows):
            anchors, frames = self._states["anchors"], self._states["frames"]
            own = self._members[self._bodies[ends]]
            anchors[ends] = rotate(own["rotation"], anchors[ends]) + own["arm"]
            frames[ends] = multiply(own["rotation"], frames[ends])

    def leave(self, rows: np.ndarray) -> None:
        """While they still are."""
        if ends := self._ends_on(rows):
            anchors, frames = self._states["anchors"], self._states["frames"]
            own = self._members[self._bodies[ends]]
            anchors[ends] = rotate(inverse(own["rotation"]), anchors[ends] - own["arm"])
            frames[ends] = multiply(inverse(own["rotation"]), frames[ends])

    def note(self, rows: np.ndarray) -> None:
        """Their models have been replaced."""
        self._is_unsettled |= bool(self._is_joined[rows].any())

    def settle(self, always: bool = False) -> None:
        if self._is_unsettled or (always and self._has_any):
            self._stepper.move_joints(self._members["home"])
            self._is_unsettled = False

    def _ends_on(self, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        if not (self._has_any and self._is_joined[rows].any()):
            return ()
        self._is_unsettled = True
        return np.nonzero(np.isin(self._bodies, rows))
