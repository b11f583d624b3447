"""Chooses how many steps each body takes in a frame, by the bodies around it alone.

Bodies that could meet in the frame form a region. Small or fast ones take more steps, so that each
step has few pairs. Regions with different numbers of steps are simulated one after the other. If
one strays into another, both take the frame again with the larger number.
"""

from __future__ import annotations

import math

import numpy as np

from ..collision.body_tree import BodyTree
from ..geometry.topology import components
from ..maths.arrays import lengths
from ..model import Snapshot
from ..solver import tuning
from ..threads import Threads
from ..world.bodies import BOUNDS, DORMANT, Bodies

_SPARE_TRAVEL, _SPARE_RADII = 1.5, 0.1  # of a region's bounds, so that few bodies stray
_GROUPS = 32


class Schedule:
    """It writes `bounds["steps"]`, and remembers nothing from one frame to the next."""

    def __init__(
        self, snapshot: Snapshot, bodies: Bodies, bounds: np.ndarray, threads: Threads
    ) -> None:
        self._quality, self._threads = snapshot.quality, threads
        self._models, self._states, self._bounds = bodies.models, bodies.states, bounds
        self._hull = math.sqrt(3.0) if snapshot.use_boxes else 1.0  # radii
        self._sizes_change = len(snapshot.stretches) > 0
        self._take_on(np.flatnonzero(bounds["simulated"]))

    def limit_to(self, rows: np.ndarray) -> None:
        """The simulated bodies that are there, in order."""
        if not np.array_equal(rows, self._rows):
            self._take_on(rows)

    def _take_on(self, rows: np.ndarray) -> None:
        self._rows = rows
        self._measure()
        self._is_loose = self._models["last_joint_end"][rows] == 0  # joints divide their own steps
        self._regions, self._tree = np.zeros(len(rows), BOUNDS), BodyTree(len(rows))
        self._regions["simulated"] = True

    def _measure(self) -> None:
        models, rows = self._models, self._rows
        self._radii, self._sweeps = (models[name][rows] for name in ("radius", "sweep_radius"))
        self._hulls = self._radii * self._hull

    def plan(self, links: np.ndarray, seconds: float, held: np.ndarray | None = None) -> None:
        """For a frame that long. The two bodies of each link share a region.

        With glue, `held` has for each body how far the held pieces that it stands for reach.
        """
        rows, states, self._links, self._seconds = self._rows, self._states, links, seconds
        if self._sizes_change or held is not None:
            self._measure()
        fewest = max(1, math.ceil(seconds / tuning.LONGEST_STEP * self._quality - 1e-6))
        self._choices = np.array(sorted({math.ceil(fewest * n) for n in tuning.STEP_MULTIPLES}))
        self._is_free = states["motion"][rows] >= DORMANT
        if held is not None:
            self._is_free |= held[rows] > 0.0
            self._hulls = np.maximum(self._hulls, held[rows])
        self._bounds["steps"][rows] = self._steps_for(np.ones(len(rows)), self._radii)

    def steps_if_split(self, counts: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """After `plan`: what it would give if each body were so many, of that radius."""
        steps = self._bounds["steps"].copy()
        steps[self._rows] = self._steps_for(counts[self._rows], radii[self._rows])
        return steps

    def _steps_for(self, counts: np.ndarray, radii: np.ndarray) -> np.ndarray:
        rows, states = self._rows, self._states
        if self._may_have_crowds(counts):
            speeds, pulls = (
                lengths(states["velocity"][rows]),
                lengths(states["applied_acceleration"][rows]),
            )
            scale = self._seconds * self._quality * self._is_loose
            for_speed = scale * speeds / radii / tuning.TRAVEL_PER_STEP
            for_size = scale * np.sqrt(pulls / radii) / tuning.STEP * (speeds > 0.0)
            if np.maximum(for_speed, for_size).max() > self._choices[0]:
                self._bound_regions(speeds, pulls)
                return self._steps_by_region(for_speed, for_size, counts) * self._is_free
        return self._choices[0] * self._is_free

    def counts(self) -> list[int]:
        """The different numbers of steps that bodies take."""
        return (np.flatnonzero(np.bincount(self._bounds["steps"][self._rows])[1:]) + 1).tolist()

    def note_step(self, steps: int) -> None:
        """Grows the regions by what their bodies have reached for."""
        bounds, regions, rows = self._bounds, self._regions, self._rows
        reached = (
            lengths(bounds["centre"][rows] - regions["fat_centre"])
            + self._hulls
            + bounds["reach"][rows]
        )
        reached *= bounds["steps"][rows] == steps
        regions["fat_radius"] = np.fmax(regions["fat_radius"], reached)

    def after_straying(self) -> np.ndarray | None:
        """New steps for all bodies, if regions with different numbers have run into each other."""
        steps = self._bounds["steps"].copy()
        region_of, most = self._find_regions(), np.zeros(len(self._rows), steps.dtype)
        np.maximum.at(most, region_of, steps[self._rows])
        steps[self._rows] = most[region_of]
        return None if np.array_equal(steps, self._bounds["steps"]) else steps

    def _may_have_crowds(self, counts: np.ndarray) -> bool:
        """A region of bodies that are each in one collision group lies within that group."""
        if (count := counts @ self._is_free) <= tuning.FEW_BODIES:
            return False
        if count > _GROUPS * tuning.FEW_BODIES or len(self._links):
            return True
        groups = self._bounds["groups"][self._rows[self._is_free]]
        if not groups.all() or (groups & (groups - 1)).any():
            return True
        return bool(
            np.bincount(np.frexp(groups)[1], counts[self._is_free]).max() > tuning.FEW_BODIES
        )

    def _bound_regions(self, speeds: np.ndarray, pulls: np.ndarray) -> None:
        rows, regions, seconds = self._rows, self._regions, self._seconds
        turns = np.minimum(lengths(self._states["spin"][rows]) * seconds, 2.0)
        travel = (speeds + pulls * seconds) * seconds + turns * self._sweeps
        regions["fat_centre"] = self._states["position"][rows]
        regions["fat_radius"] = self._hulls + _SPARE_TRAVEL * travel + _SPARE_RADII * self._radii
        regions["groups"] = self._bounds["groups"][rows] * self._is_free

    def _find_regions(self) -> np.ndarray:
        regions = self._regions
        regions["fat_low"] = regions["fat_centre"] - regions["fat_radius"][:, None]
        regions["fat_high"] = regions["fat_centre"] + regions["fat_radius"][:, None]
        region_of = self._tree.clusters(regions, self._threads)
        if len(self._links):
            links = np.searchsorted(self._rows, self._links)
            first, second = region_of[links[self._is_free[links].all(axis=1)]].T
            region_of = components(len(regions), first, second)[region_of]
        return region_of

    def _steps_by_region(
        self, for_speed: np.ndarray, for_size: np.ndarray, counts: np.ndarray
    ) -> np.ndarray:
        """Enough for the typical body. An island with smaller or faster ones divides them again."""
        choices = self._choices
        region_of = np.unique(self._find_regions(), return_inverse=True)[1]
        sizes = np.bincount(region_of, counts)

        def enough_for(wanted: np.ndarray, share: float) -> np.ndarray:
            levels = np.minimum(np.searchsorted(choices, wanted - 1e-6), len(choices) - 1)
            tally = np.bincount(
                region_of * len(choices) + levels, counts, len(sizes) * len(choices)
            )
            served = np.cumsum(tally.reshape(len(sizes), -1), axis=1)
            return choices[(served >= share * sizes[:, None]).argmax(axis=1)]

        steps = np.maximum(enough_for(for_speed, 0.9), enough_for(for_size, 0.5))
        steps[sizes <= tuning.FEW_BODIES] = choices[0]
        return steps[region_of]
