"""Finds the bonds that cannot carry their load, or that two holders tear apart."""

from __future__ import annotations

import numpy as np

from ...glue.pairs import gather_loads, steady_loads
from ...glue.sections import SECTION, STRESS, SUPPORT, UNREACHED, find_stresses
from ...maths.arrays import lengths
from ...maths.rotations import inverse, rotate
from .chunks import Chunks
from .placing import in_world, turn_of
from .strengths import Strengths

# Stresses, in density × break speed².
_UNDER_WEIGHT = 2.0  # that glue takes from the weight of what is anchored
_UNDER_ANY_LOAD = 200.0  # and from all forces together; also the most that it is built to take
_SAFETY = 1.5  # times its greatest stress as built, that an anchored assembly takes at least
_PRESSED = 4.0  # times its weight; a free chunk under less is left alone
_FAINT = 1e-3  # share of what one bond takes; less load on a chunk is not worth weighing
_YIELDING = 0.6  # share of the worst stress, from which bonds give way to a collider together
_TORN = 0.05  # radii of its piece, by which a bond's two sides may part


class Loads:
    """All that it remembers from one frame to the next is in the chunks' grips."""

    def __init__(self, chunks: Chunks, strengths: Strengths) -> None:
        self._chunks, self._strengths, count = chunks, strengths, len(chunks.grips)
        self._sections, self._order = np.zeros(count, SECTION), np.zeros(count, np.int64)
        self._owners = chunks.members["assembly"][chunks.ends[0]]
        self._loads = np.zeros((count, 6))  # zero between uses
        self._pulls: np.ndarray | None = None
        starts, areas = chunks.layout.graph.starts, chunks.layout.graph.bonds["area"]
        sums = np.bincount(chunks.ends.ravel(), np.tile(areas, 2), count)
        self._areas = sums / np.maximum(np.diff(starts), 1)  # of each piece's mean bond
        self._build_to_stand()

    def torn(self) -> np.ndarray:
        """The bonds to a holder that has not moved as the piece's carrier has."""
        chunks = self._chunks
        bonds = np.flatnonzero(
            chunks.grips["is_holder"][chunks.ends].any(axis=0) & ~chunks.is_broken
        )
        ends, points = chunks.ends[:, bonds], chunks.layout.graph.bonds["point"][bonds]
        gaps = lengths(in_world(chunks, ends[0], points) - in_world(chunks, ends[1], points))
        return bonds[gaps > _TORN * chunks.own["radius"][ends[0]]]

    def feel(self, pulls: np.ndarray | None) -> np.ndarray:
        """Notes the contacts' loads as a frame ends. Returns the pieces that must be weighed.

        `pulls` are the accelerations that each body feels, if they are more than gravity.
        """
        chunks, grips = self._chunks, self._chunks.grips
        pairs, world = chunks.stepper.broad.overlaps.rows, chunks.stepper.world
        tables, self._pulls = (chunks.members, grips, self._loads), pulls
        gather_loads(chunks.setup.shapes, world, pairs[pairs >= 0], *tables)
        is_due = grips["is_changed"].copy()
        if len(rows := self._order[: steady_loads(grips, self._loads, self._order)]):
            forces = lengths(grips["steady_load"][rows, :3])
            is_due[rows] |= forces > _FAINT * self._capacities(rows)
        if pulls is not None:
            is_due[chunks.held] = True
        return is_due

    def overloaded(self, is_due: np.ndarray) -> np.ndarray:
        """The bonds that give way in the chunks of those pieces."""
        chunks, grips, strengths = self._chunks, self._chunks.grips, self._strengths
        grips["is_changed"] = False
        rows = np.flatnonzero(np.isin(grips["leader"], grips["leader"][is_due]) & chunks.is_bonded)
        if not len(rows):
            return rows
        is_held, masses = chunks.is_held[rows], strengths.body_masses[rows, None]
        back, loads = inverse(turn_of(chunks, rows)), grips["steady_load"][rows]
        unit = strengths.densities * strengths.speeds**2
        weights = np.pad(rotate(back, chunks.gravity) * masses, ((0, 0), (0, 3)))
        stresses = self._stresses(rows[is_held], weights[is_held], rows[:0])["harm"]
        gives_way = stresses > self._factors * unit
        is_loaded, roots = self._loaded(rows, loads)
        if self._pulls is not None:
            weights[is_held, :3] = (rotate(back, self._pulls[rows]) * masses)[is_held]
            is_loaded |= is_held
        stresses = self._stresses(rows[is_loaded], (weights + loads)[is_loaded], roots)["harm"]
        return np.flatnonzero(gives_way | (stresses > _UNDER_ANY_LOAD * unit))

    def first_to_yield(self, pushes: np.ndarray) -> np.ndarray:
        """The bonds that would break first if those blows on held pieces were growing forces."""
        chunks, strengths, pieces = self._chunks, self._strengths, pushes["piece"]
        leaders, loads = chunks.grips["leader"], np.zeros((len(chunks.grips), 6))
        arms = pushes["point"] - chunks.members["position"][pieces]
        np.add.at(loads, pieces, np.hstack([pushes["normal"], np.cross(arms, pushes["normal"])]))
        rows = np.flatnonzero(np.isin(leaders, leaders[pieces]))
        harms = self._stresses(rows, loads[rows], rows[:0])["harm"]
        harms = harms / np.maximum(strengths.densities * strengths.speeds**2, 1e-300)
        worst = np.zeros(len(leaders))
        bonds = np.flatnonzero(harms > 0.0)
        np.maximum.at(worst, self._owners[bonds], harms[bonds])
        return bonds[harms[bonds] >= _YIELDING * worst[self._owners[bonds]]]

    def _capacities(self, rows: np.ndarray) -> np.ndarray:
        """About the force that one bond of each piece takes, N."""
        densities = self._strengths.body_densities[rows]
        return _UNDER_ANY_LOAD * densities * self._strengths.weakest[rows] ** 2 * self._areas[rows]

    def _loaded(self, rows: np.ndarray, loads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of those are in chunks under load, and the most loaded piece of each free one."""
        chunks, strengths, forces = self._chunks, self._strengths, lengths(loads[:, :3])
        leaders, is_held = chunks.grips["leader"][rows], chunks.is_held[rows]
        weights = strengths.body_masses[rows] * lengths(chunks.gravity)
        weights *= strengths.remaining[rows] ** 2 * _PRESSED * ~is_held
        is_loaded = (np.bincount(leaders, forces - weights) > 0.0)[leaders]
        order = np.lexsort((-forces, leaders))
        roots = order[np.diff(leaders[order], prepend=-1) != 0]
        return is_loaded, rows[roots[(is_loaded & ~is_held)[roots]]]

    def _stresses(self, rows: np.ndarray, loads: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """STRESS for all bonds. The roots hold up their chunks, as anchors do."""
        chunks, sections = self._chunks, self._sections
        stresses = np.zeros(len(self._owners), STRESS)
        if len(rows):
            sections["force"][rows], sections["torque"][rows] = loads[:, :3], loads[:, 3:]
            sections["level"][rows], sections["level"][roots] = UNREACHED, SUPPORT
            tables = chunks.layout.graph, chunks.members, rows.astype(np.int64), sections
            find_stresses(*tables, self._order, stresses)
            sections["level"][rows] = SUPPORT
        return stresses

    def _build_to_stand(self) -> None:
        """Large things are relatively weaker, but nobody models one for it to fall down at once."""
        chunks, strengths = self._chunks, self._strengths
        rows = chunks.layout.pieces
        weights = np.pad(chunks.gravity * strengths.body_masses[rows, None], ((0, 0), (0, 3)))
        unit = strengths.densities * strengths.speeds**2
        needs = (
            _SAFETY
            * self._stresses(rows, weights, rows[:0])["size"]
            / np.where(unit > 0, unit, np.inf)
        )
        most = np.zeros(len(chunks.grips))
        np.maximum.at(most, self._owners, needs)
        self._factors = most[self._owners].clip(_UNDER_WEIGHT, _UNDER_ANY_LOAD)
