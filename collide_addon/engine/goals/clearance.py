"""Which bodies come near each other, from paths that were simulated apart. Plain NumPy."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..geometry.topology import components
from ..maths import rotations
from ..maths.arrays import lengths
from ..model import NO_EMITTER, NO_FIGURE, Snapshot
from .misses import Judge
from .paths import Path

# Bodies that only come near share their steps, which changes their motion a little.
NEAR, TOUCHING = 0.05, 1.0
_STARTING_INSIDE = 4.0

_MOST_SAMPLES = 8  # in a tick
_MOST_SWEEPS = 1000  # that are remembered
_MOST_COMPANY = 200  # bodies; beyond that all take part
_SPARE = 1.25  # on a tick's travel


class _Sweep(NamedTuple):
    centres: np.ndarray  # (samples, 3) of mass
    middles: np.ndarray  # of its box
    axes: np.ndarray  # (samples, 3, 3), as rows
    half: np.ndarray


class Clearance:
    def __init__(self, snapshot: Snapshot, judge: Judge, is_ball: np.ndarray, rate: float) -> None:
        """`rate` is how many radii a body may go in a tick."""
        self._groups, self._judge, self._is_ball = snapshot.bodies["groups"], judge, is_ball
        self._samples = int(np.clip(math.ceil(rate), 2, _MOST_SAMPLES))
        self._sweeps: dict[int, tuple[Path, _Sweep]] = {}  # by the path's id, which it keeps alive
        self._clashes: dict[tuple[int, int], float] = {}
        self._given: dict[frozenset[int], float] = {}  # depths at the start, when first asked

    def clash(self, first: Mapping[int, Path], second: Mapping[int, Path]) -> float:
        """0 if they keep apart, NEAR, or more than TOUCHING by how far their boxes cross."""
        total = 0.0
        if len(self._sweeps) > _MOST_SWEEPS:
            self._sweeps, self._clashes = {}, {}
        for one, path in first.items():
            for other, theirs in second.items():
                if (key := (id(path), id(theirs))) not in self._clashes:
                    clash = self._clash(
                        one, self._sweep(one, path), other, self._sweep(other, theirs)
                    )
                    self._clashes[key] = self._clashes[key[::-1]] = clash
                total += self._clashes[key]
        return total

    def _sweep(self, body: int, path: Path) -> _Sweep:
        if id(path) not in self._sweeps:
            ticks = np.arange(path.end * self._samples + 1) / self._samples
            centres, (low, high) = path.centres(ticks), self._judge.box(body)
            axes = rotations.to_matrices(path.turns(ticks)).swapaxes(1, 2)
            sweep = _Sweep(centres, centres + (low + high) / 2.0 @ axes, axes, (high - low) / 2.0)
            self._sweeps[id(path)] = path, sweep
        return self._sweeps[id(path)][1]

    def _clash(self, one: int, first: _Sweep, other: int, second: _Sweep) -> float:
        if not self._groups[one] & self._groups[other]:
            return 0.0
        samples = np.arange(max(len(first.centres), len(second.centres)))
        a, b = (np.minimum(samples, len(each.centres) - 1) for each in (first, second))
        radii = self._judge.radii[[one, other]]
        depths = radii.sum() - lengths(first.centres[a] - second.centres[b])
        if not (is_near := depths > 0.0).any():
            self._given.setdefault(frozenset((one, other)), 0.0)
            return 0.0
        if not (self._is_ball[one] and self._is_ball[other]):
            depths[is_near] = _box_depths(first, a[is_near], second, b[is_near])
        # Boxes may cross where the bodies do not: as the user placed them, or in kerned letters.
        given = self._given.setdefault(frozenset((one, other)), depths[0])
        depth = depths.max() - 1.05 * max(given, depths[-1], 0.0)
        if depths[0] > 1.05 * max(given, 0.0):
            return _STARTING_INSIDE
        return TOUCHING + depth / radii.min() if depth > 0.0 else NEAR


def _box_depths(first: _Sweep, a: np.ndarray, second: _Sweep, b: np.ndarray) -> np.ndarray:
    """Along the best of the fifteen axes that can separate two boxes."""
    own, theirs = first.axes[a], second.axes[b]
    crossed = np.cross(own[:, :, None], theirs[:, None]).reshape(-1, 9, 3)
    axes = np.concatenate([own, theirs, crossed], axis=1)
    reach = np.abs(axes @ own.swapaxes(1, 2)) @ first.half
    reach += np.abs(axes @ theirs.swapaxes(1, 2)) @ second.half
    apart = np.abs(np.einsum("nij,nj->ni", axes, first.middles[a] - second.middles[b]))
    sizes = lengths(axes)
    return np.where(sizes > 1e-6, (reach - apart) / np.maximum(sizes, 1e-6), np.inf).min(axis=1)


def assemblies(snapshot: Snapshot) -> np.ndarray:
    """For each body, a number that it shares with those that joints, glue or a figure tie it to."""
    bodies = snapshot.bodies
    dynamic = np.append(bodies["dynamic"], False)
    links = [
        np.stack([each["first"], each["second"]]) for each in (snapshot.joints, snapshot.bonds)
    ]
    parts = np.flatnonzero(bodies["figure"] != NO_FIGURE)
    _, firsts, figure_of = np.unique(
        bodies["figure"][parts], return_index=True, return_inverse=True
    )
    pairs = np.hstack([*links, np.stack([parts, parts[firsts][figure_of]])])
    return components(len(bodies), *pairs[:, dynamic[pairs].all(axis=0)])


class Neighbours:
    """Where all the bodies were in one simulation of the whole scene."""

    def __init__(self, snapshot: Snapshot, judge: Judge, places: np.ndarray) -> None:
        self._bodies, self._radii = snapshot.bodies, judge.radii
        self._places, self._assemblies = places, assemblies(snapshot)
        self._reach = self._reach_of(places, self._radii)
        self._lows = np.fmin.reduce(places - self._reach[..., None])
        self._highs = np.fmax.reduce(places + self._reach[..., None])

    def company(self, paths: Mapping[int, Path], others: np.ndarray) -> np.ndarray:
        """The bodies of those paths, and all but `others` that come near them, even at a remove."""
        is_open = self._bodies["dynamic"].copy()
        is_open[others] = False
        is_in, pending = np.zeros(len(is_open), bool), list(paths)
        is_in[pending] = True
        ticks = np.arange(max(len(self._places), *(each.end + 1 for each in paths.values())))
        while pending:
            body = pending.pop()
            places = paths[body].centres(ticks) if body in paths else self._places[:, body]
            found = self._near(body, places, is_open & ~is_in)
            found |= (self._assemblies == self._assemblies[body]) & ~is_in
            is_in |= found
            pending += np.flatnonzero(found).tolist()
            if is_in.sum() > _MOST_COMPANY or (self._bodies["emitter"][found] != NO_EMITTER).any():
                return np.flatnonzero(is_open | is_in)
        return np.flatnonzero(is_in)

    def _near(self, body: int, places: np.ndarray, among: np.ndarray) -> np.ndarray:
        reach = self._reach_of(places, self._radii[body])[:, None]
        low, high = np.fmin.reduce(places - reach), np.fmax.reduce(places + reach)
        is_near = among & ((self._lows < high) & (self._highs > low)).all(axis=1)
        is_near &= (self._bodies["groups"] & self._bodies["groups"][body]) != 0
        rows = np.minimum(np.arange(len(places)), len(self._places) - 1)[:, None]
        chosen = np.flatnonzero(is_near)
        gaps = lengths(self._places[rows, chosen] - places[:, None]) - self._reach[rows, chosen]
        is_near[chosen] = (gaps < reach).any(axis=0)
        return is_near

    @staticmethod
    def _reach_of(places: np.ndarray, radii: np.ndarray) -> np.ndarray:
        travel = np.nan_to_num(lengths(np.diff(places, axis=0, append=places[-1:])))
        return _SPARE * (radii + travel)
