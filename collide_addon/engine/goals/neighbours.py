"""Which other bodies must take part in a trial. Plain NumPy."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..geometry.topology import components
from ..maths.arrays import lengths
from ..model import NO_EMITTER, NO_FIGURE, Snapshot
from .misses import Judge
from .paths import Path

_MOST_COMPANY = 200  # bodies; beyond that all take part
_SPARE = 1.25  # on a tick's travel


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
