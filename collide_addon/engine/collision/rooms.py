"""Colliders that bodies start inside.

Such a room is two bodies: a hollow one that only its guests touch, and in the row before it a solid
one for all others. So a guest changes nothing for the bodies outside.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Rooms(NamedTuple):
    solid_row: np.ndarray  # for each body, the solid row of the room that it is, or -1
    visits: np.ndarray  # solid row << 32 | guest

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Those of these pairs that touch the right half of any room."""
        if not len(self.visits):
            return keys
        low, high = keys >> 32, keys & 0xFFFFFFFF
        room, other = np.where(self.solid_row[low] >= 0, (low, high), (high, low))
        solid = self.solid_row[room]
        is_guest = np.isin(solid << 32 | other, self.visits)
        return keys[(solid < 0) | (is_guest == (room != solid))]
