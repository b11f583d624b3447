"""The viewpoint that a layer of the overlay is drawn from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from mathutils import Matrix

from .lines import interface_scale


class View(NamedTuple):
    matrix: Matrix
    projection: Matrix
    height: int  # pixels

    def pixel_size(self, points: np.ndarray) -> np.ndarray:
        """The length that one pixel of the interface covers at each point."""
        row = np.array((self.projection @ self.matrix)[3])
        depth = np.abs(points @ row[:3] + row[3])
        return depth * 2.0 * interface_scale() / (self.projection[1][1] * self.height)
