"""Where, and how fast, an emitter's bodies start."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...emitters import FACES, LINES, NO_BODY, Samples
from ...maths.arrays import directions, dots, lengths
from ...model import Snapshot

_STAND_OFF = 1.05  # times the height asked for
_DRAWS = 8


class Starts(NamedTuple):
    positions: np.ndarray
    velocities: np.ndarray
    spins: np.ndarray


def chance(seed: int, serials: np.ndarray, attempt: int, count: int) -> np.ndarray:
    """(serials, count) from 0 to 1. No body's numbers depend on another's (SplitMix64)."""
    bits = np.zeros((len(serials), count), np.uint64)
    for part in (seed, attempt, serials[:, None], np.arange(count)):
        bits += np.asarray(part).astype(np.uint64) + np.full(1, 0x9E3779B97F4A7C15, np.uint64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


class Nozzle:
    def __init__(self, snapshot: Snapshot, number: int) -> None:
        self.emitter = emitter = snapshot.emitters[number]
        self.samples = Samples(snapshot, number)
        self._patches = snapshot.emitter_triangles[slice(*emitter["patches"])].astype(np.float64)
        linear = self.samples.at("matrix", np.array([emitter["start"]]))[0, :, :3]
        sizes = self._sizes(self._patches @ linear.T)
        self._totals = np.cumsum(sizes if sizes.any() else self._sizes(self._patches))

    def starts(
        self, serials: np.ndarray, attempt: int, times: np.ndarray, heights: np.ndarray
    ) -> Starts:
        """Each attempt gives others. They clear solid faces, or any they leave, by `heights`."""
        emitter, samples = self.emitter, self.samples
        pick, *shares, slowing, tilt, way, spin_tilt, spin_way = chance(
            emitter["seed"], serials, attempt, _DRAWS
        ).T
        patches = self._patches[self._totals.searchsorted(pick * self._totals[-1])]
        spots, matrices = self._within(patches, *shares), samples.at("matrix", times)
        positions, axes = moved(matrices, spots), directions(samples.at("direction", times))
        if emitter["kind"] == FACES:
            normals = _normals(matrices, patches)
            if emitter["along_normals"] or emitter["body"] != NO_BODY:
                positions += normals * _STAND_OFF * heights[:, None]
            axes = normals if emitter["along_normals"] else axes
        speeds = samples.at("speed", times) * (1.0 - slowing * samples.at("speed_variation", times))
        own = _in_cones(axes, samples.at("spread", times), tilt, way) * speeds[:, None]
        carried = moved(samples.slopes("matrix", times), spots)
        velocities = own + carried * samples.at("inherit", times)[:, None]
        spin_axes = _in_cones(np.eye(3)[2:], np.pi, spin_tilt, spin_way)
        return Starts(positions, velocities, spin_axes * samples.at("spin", times)[:, None])

    def _sizes(self, patches: np.ndarray) -> np.ndarray:
        first, second = patches[:, 1] - patches[:, 0], patches[:, 2] - patches[:, 0]
        if self.emitter["kind"] == FACES:
            return lengths(np.cross(first, second))
        return lengths(first) if self.emitter["kind"] == LINES else np.ones(len(patches))

    def _within(self, patches: np.ndarray, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        kind, (a, b, c) = self.emitter["kind"], np.moveaxis(patches, 1, 0)
        if kind == FACES:
            return a + np.sqrt(along)[:, None] * (b - a + across[:, None] * (c - b))
        return a + along[:, None] * (b - a) * (kind == LINES)


def moved(matrices: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each point by its own 3×4 matrix."""
    return dots(matrices[..., :3], points[:, None]) + matrices[..., 3]


def _normals(matrices: np.ndarray, patches: np.ndarray) -> np.ndarray:
    a, b, c = (moved(matrices, patches[:, corner]) for corner in range(3))
    handedness = dots(np.cross(matrices[..., 0], matrices[..., 1]), matrices[..., 2])
    return directions(np.cross(b - a, c - a)) * np.where(handedness < 0.0, -1.0, 1.0)[:, None]


def _in_cones(
    axes: np.ndarray, half_angles: np.ndarray | float, tilt: np.ndarray, way: np.ndarray
) -> np.ndarray:
    """Unit vectors, evenly over the solid angle."""
    cosines = 1.0 - tilt * (1.0 - np.cos(half_angles))
    first = directions(np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)]))
    angles = 2.0 * np.pi * way[:, None]
    aside = first * np.cos(angles) + np.cross(axes, first) * np.sin(angles)
    return axes * cosines[:, None] + aside * np.sqrt(1.0 - cosines**2)[:, None]
