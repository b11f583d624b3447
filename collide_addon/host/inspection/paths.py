"""The paths that bodies will take, as far as they have been simulated."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from itertools import islice

import bpy
import numpy as np

from ...engine.model import IMPACT
from ..reading import changes
from ..simulation.result import Result

MOST_BODIES = 50
MOST_IMPACTS = 150


def traced_objects(selected: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """Not crowds, whose paths would hide them."""
    dynamic = (obj for obj in selected if changes.role_of(obj) == "DYNAMIC")
    return list(islice((obj for obj in dynamic if not obj.collide.use_instances), MOST_BODIES))


class Trace:
    """The objects' centres of mass and their impacts, read from a result as it grows."""

    def __init__(self, result: Result, objects: Sequence[bpy.types.Object]) -> None:
        self.result = result
        self._bodies = np.array([body for obj in objects for body in result.bodies_of(obj)], int)
        self._is_traced = np.zeros(len(result.dynamic), bool)
        self._is_traced[self._bodies] = True
        self._frames = 0
        # In time order for each body.
        self._owners, self._points = [np.zeros(0, int)], [np.zeros((0, 3), np.float32)]
        self._impacts = [np.zeros(0, IMPACT)]

    @property
    def is_complete(self) -> bool:
        result = self.result
        return result.run.last < 0 or bool(self._frames > result.tick_at(result.frame_end))

    def extend(self, seconds: float = math.inf) -> None:
        """Reads new frames for about that long."""
        deadline, traced = time.monotonic() + seconds, self._is_traced
        while not self.is_complete and time.monotonic() < deadline:
            frame = self.result.run.frame(self._frames)
            self._frames += 1
            # Knots are the corners that impacts make between two frames.
            knots = frame.knots[traced[frame.knots["body"]]]
            self._owners += [knots["body"], self._bodies]
            self._points += [knots["position"], frame.states["position"][self._bodies]]
            if len(impacts := frame.impacts):
                self._impacts.append(impacts[traced[impacts["first"]] | traced[impacts["second"]]])

    def segments(self) -> np.ndarray:
        """(n, 2, 3). A body at rest adds none."""
        owners = np.concatenate(self._owners)
        order = np.argsort(owners, kind="stable")
        owners, points = owners[order], np.concatenate(self._points)[order]
        moves = (owners[:-1] == owners[1:]) & (points[:-1] != points[1:]).any(axis=1)
        return np.stack([points[:-1][moves], points[1:][moves]], axis=1)

    def impact_points(self) -> np.ndarray:
        """(m, 3), the hardest first."""
        impacts = np.concatenate(self._impacts)
        return impacts["point"][np.argsort(-impacts["speed"], kind="stable")[:MOST_IMPACTS]]
