"""How hard each bond is to break."""

from __future__ import annotations

import numpy as np

from ... import changes
from ...model import Snapshot
from .chunks import Chunks
from .grains import seam_levels

_AREA_PER_PIECE = 3.0  # sides; a cube among others has so much of their bonds to its name
_MOST_SPARSE = 4.0  # an assembly's bonds stand for all its mass, or for up to this times their own


class Strengths:
    """All follows from the frame, the bodies' masses and which bonds hold."""

    def __init__(self, snapshot: Snapshot, keys: np.ndarray, chunks: Chunks) -> None:
        """`keys` are the changes of break speeds and cutters."""
        self._snapshot, self._keys, self._chunks = snapshot, keys, chunks
        self._frames = np.ascontiguousarray(keys["frame"])
        self._volumes = 8.0 * np.abs(np.linalg.det(chunks.layout.axes))
        self._first_speeds = snapshot.bodies["break_speed"][chunks.own["id"]]
        inner = np.flatnonzero(chunks.own["simulated"][chunks.ends[1]])
        ends, areas = chunks.ends[:, inner], chunks.layout.graph.bonds["area"][inner]
        self.seams = np.zeros(chunks.ends.shape[1], int)
        self.seams[inner] = seam_levels(ends, areas, chunks.members["assembly"][ends[0]])
        self.rewind(0)

    def rewind(self, frame: int) -> None:
        self._table = self._snapshot.bodies.copy()
        changes.apply(self._table, self._keys[: self._frames.searchsorted(frame, "right")])
        self._read_table()
        self.weigh()

    def arrive(self, frame: int) -> np.ndarray:
        """Returns the bonds that have become weaker."""
        first, last = self._frames.searchsorted([frame, frame + 1])
        if first == last:
            return np.zeros(0, int)
        before = self.speeds
        changes.apply(self._table, self._keys[first:last])
        self._read_table()
        return np.flatnonzero(self.speeds < before)

    def weigh(self) -> None:
        """Gives each bond the mass that a blow must bring to its break speed to break it."""
        chunks = self._chunks
        pieces, assemblies = chunks.layout.pieces, chunks.members["assembly"]
        self.body_masses = masses = 1.0 / chunks.own["inverse_mass"]
        self.body_densities = masses / self._volumes
        self.densities = self._lesser(self.body_densities)
        per_area = self._lesser(masses / self._volumes ** (2 / 3)) / _AREA_PER_PIECE
        bonded, owners = per_area * chunks.layout.graph.bonds["area"], assemblies[chunks.ends[0]]
        allowed = np.bincount(assemblies[pieces], masses[pieces])[owners]
        self.masses = bonded * np.minimum(
            allowed / np.bincount(owners, bonded)[owners], _MOST_SPARSE
        )

    def note_breaks(self) -> None:
        """Gives each body the break speed of its weakest bond that holds."""
        chunks, graph = self._chunks, self._chunks.layout.graph
        listed = np.append(np.where(chunks.is_broken, np.inf, self.speeds)[graph.listed], np.inf)
        least = np.minimum.reduceat(listed, graph.starts[:-1])
        self.weakest = np.where(chunks.is_bonded, least, np.inf)
        self.least = float(self.weakest.min())

    def _read_table(self) -> None:
        ids = self._chunks.own["id"]
        speeds = np.maximum(self._table["break_speed"][ids], 0.0)
        self.speeds, is_weaker = self._lesser(speeds), speeds < self._first_speeds
        self.remaining = np.ones(len(ids))  # of each body's break speed at the start
        self.remaining[is_weaker] = speeds[is_weaker] / self._first_speeds[is_weaker]
        self.cutters = np.flatnonzero(self._table["cuts_glue"][ids])
        self.note_breaks()

    def _lesser(self, values: np.ndarray) -> np.ndarray:
        """For each bond, of its dynamic bodies'."""
        return np.where(self._chunks.own["simulated"], values, np.inf)[self._chunks.ends].min(
            axis=0
        )
