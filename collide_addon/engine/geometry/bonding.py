"""Finds which bodies touch as they start, and the area that they share. Plain NumPy.

Where two faces lie against each other, one is clipped to the other, which is exact. What that
leaves apart may still meet at an edge or a corner, or be stuck through a surface. Such a bond's
area comes from how far the parts of the surfaces that are close to each other spread.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..maths.arrays import directions, dots, lengths
from ..model import BOND, Shape
from .box_forest import forest_of, overlaps
from .facets import Facets, facets_of
from .prisms import Prisms, shares_of
from .topology import components

_MOST_TILT = np.radians(30.0)  # between faces that lie against each other
_LEAST_AREA = 2e-4  # of a body's size squared; rounding gives less to those that share an edge
_SNUG = 0.02  # of the gap
_COVERED = 0.99  # share of a triangle
_MOST_FACETS = 2000  # of a body near others; a denser mesh is sampled
_PAIRS_AT_A_TIME = 20_000

Search = Generator[float, None, np.ndarray]  # yields the share that is done, and gives BOND


class _Bodies(NamedTuple):
    facets: Facets
    low: np.ndarray
    high: np.ndarray
    sizes: np.ndarray  # infinite for colliders


def find_bonds(shapes: Sequence[Shape], bodies: np.ndarray, gap: float) -> Search:
    """Between those rows of a body table. `gap` is a share of the smaller body's size."""
    bodies, origin = bodies.copy(), bodies["position"][bodies["dynamic"]].mean(axis=0)
    bodies["position"] -= origin  # boxes have single precision
    facets, sizes = facets_of(shapes, bodies)
    (low, high), firsts = facets.boxes(), facets.owners.searchsorted(np.arange(len(bodies)))
    low, high = np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)
    placed, is_dynamic = _Bodies(facets, low, high, sizes), bodies["dynamic"]
    # A crumb between pieces has the same gap around it as they have.
    widest = gap * np.maximum(sizes, np.median(sizes[is_dynamic]))
    pairs = _near_pairs(placed, widest)
    bonds = yield from _face_bonds(placed, pairs, gap * sizes)

    inner = bonds[is_dynamic[bonds["second"]]]
    wholes = components(len(bodies), inner["first"], inner["second"]).astype(np.int64)
    joined = wholes[bonds["first"]] * len(bodies) + wholes[bonds["second"]]
    ones, others = wholes[pairs.T]
    apart = pairs[(ones != others) & ~np.isin(ones * len(bodies) + others, joined)]
    bonds = np.concatenate([bonds, (yield from _other_bonds(placed, apart, widest))])
    bonds["point"] += origin
    return bonds


def _near_pairs(bodies: _Bodies, reaches: np.ndarray) -> np.ndarray:
    """(n, 2) with the smaller body first."""
    pieces, root = np.flatnonzero(np.isfinite(reaches)), np.zeros(1, int)
    low, high = (
        bodies.low[pieces] - reaches[pieces, None],
        bodies.high[pieces] + reaches[pieces, None],
    )
    own = forest_of(low + high, np.array([len(pieces)])).bounds(low, high)
    every = forest_of(bodies.low + bodies.high, np.array([len(reaches)]))
    found = np.hstack([*overlaps(own, every.bounds(bodies.low, bodies.high), root, root)])
    ones, others = pieces[found[0]], found[1]
    ranks = np.argsort(np.argsort(bodies.sizes, kind="stable"))
    pairs = np.column_stack([ones, others])[ranks[ones] < ranks[others]]
    return pairs[np.lexsort(pairs.T[::-1])]


class _Meeting:
    """The facets of some pairs' first bodies, and of their second, that are near the other."""

    def __init__(self, bodies: _Bodies, pairs: np.ndarray, reaches: np.ndarray) -> None:
        self._pairs, self._sizes, facets = pairs, bodies.sizes, bodies.facets
        low, high = np.full((2, *bodies.low.shape), np.inf)
        margins, high = reaches[pairs[:, 0], None], -high
        for own, other in (pairs.T, pairs.T[::-1]):
            np.minimum.at(low, own, bodies.low[other] - margins)
            np.maximum.at(high, own, bodies.high[other] + margins)
        boxes = facets.boxes()
        is_near = ((boxes[0] <= high[facets.owners]) & (boxes[1] >= low[facets.owners])).all(axis=1)
        rows = np.flatnonzero(is_near)
        is_collider = np.isinf(bodies.sizes[facets.owners[rows]])
        facets = facets.take(rows := np.repeat(rows, 1 + is_collider))
        backs = 1 + np.flatnonzero(rows[1:] == rows[:-1])
        facets.corners[backs] = facets.corners[backs, ::-1]
        vectors = facets.vectors()
        has_area = lengths(vectors) > 0.0
        self.facets, vectors = facets.take(has_area), vectors[has_area]
        self.areas, self.normals = lengths(vectors), directions(vectors)
        self.weights = _sample(self.areas, self.facets.owners)
        self._reaches = reaches

    def prisms(self, longest: float) -> Prisms:
        reaches = np.minimum(self._reaches[self.facets.owners], longest)
        return Prisms(self.facets.corners, self.normals, reaches)

    def facet_pairs(self, facing: bool) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """Batches of those within reach of each other, each after the share that is done."""
        owners, (low, high) = self.facets.owners, self.facets.boxes()
        groups, counts = np.unique(owners, return_counts=True)
        pairs = groups.searchsorted(self._pairs[np.isin(self._pairs, groups).all(axis=1)])
        if not len(pairs):
            return
        reaches = np.nan_to_num(self._reaches[owners, None], posinf=0.0)
        own, other, places = (low - reaches, high + reaches), (low, high), low + high
        if facing:  # the normals are three more dimensions of the boxes
            normals, slack = self.normals, 2.0 * np.sin(_MOST_TILT / 2.0)
            sweeps = reaches * (np.abs(normals) + _SNUG)
            own = (
                np.hstack([normals - slack, low - sweeps]),
                np.hstack([normals + slack, high + sweeps]),
            )
            other = np.hstack([-normals, low]), np.hstack([-normals, high])
            sizes = np.nan_to_num(self._sizes[owners, None], posinf=0.0)
            places = np.hstack([4.0 * normals * sizes, places])
        own[0][self.weights == 0.0] = np.inf
        own[1][self.weights == 0.0] = -np.inf
        forest = forest_of(places, counts)
        bounds = forest.bounds(*own), forest.bounds(*other)
        for first in range(0, len(pairs), _PAIRS_AT_A_TIME):
            for ones, others in overlaps(*bounds, *pairs[first : first + _PAIRS_AT_A_TIME].T):
                yield first / len(pairs), ones, others


def _sample(areas: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """How many times each facet counts. Of a dense mesh, most count for nothing."""
    is_dense = (np.bincount(owners) > _MOST_FACETS)[owners]
    chances = np.minimum(_MOST_FACETS * areas / np.bincount(owners, areas)[owners], 1.0)
    draws = np.random.default_rng(0).random(len(areas))
    return np.where(is_dense, (draws < chances) / chances, 1.0)


def _face_bonds(bodies: _Bodies, pairs: np.ndarray, reaches: np.ndarray) -> Search:
    meeting = _Meeting(bodies, pairs, reaches)
    prisms, normals, found = (
        meeting.prisms(reaches[np.isfinite(reaches)].max()),
        meeting.normals,
        [],
    )
    for done, ones, others in meeting.facet_pairs(facing=True):
        face = dots(normals.take(ones, axis=0), normals.take(others, axis=0)) < -np.cos(_MOST_TILT)
        ones, others = ones[face], others[face]
        parts, rows = prisms.clip(ones, meeting.facets.corners.take(others, axis=0))
        shares = shares_of(parts)
        totals = np.bincount(rows, shares)
        met = np.flatnonzero(totals)
        sums = np.column_stack([np.bincount(rows, shares * each) for each in parts.mean(axis=0)])
        found.append((ones[met], others[met], totals[met], sums[met] / totals[met, None]))
        yield done
    if not found:
        return np.zeros(0, BOND)
    ones, others, shares, middles = map(np.concatenate, zip(*found))
    areas = shares * meeting.areas[ones] * meeting.weights[ones]
    # A face that fits one neighbour has no glue left for what lies behind that neighbour.
    is_snug = np.abs(middles[:, 2]) < _SNUG
    covers = sum(np.bincount(each, areas * is_snug, len(normals)) for each in (ones, others))
    is_taken = (covers > _COVERED * meeting.areas) & (meeting.weights == 1.0)
    areas *= is_snug | ~(is_taken[ones] | is_taken[others])
    points = prisms.to_world(ones, middles[:, None] * (1.0, 1.0, 0.5))[:, 0]
    bonds, sums = _summed(meeting.facets.owners, ones, others, areas, points, -normals[ones])
    bonds["normal"] = _or_between(bodies, bonds, sums)
    return bonds[bonds["area"] > _LEAST_AREA * bodies.sizes[bonds["first"]] ** 2]


def _other_bonds(bodies: _Bodies, pairs: np.ndarray, reaches: np.ndarray) -> Search:
    if not len(pairs):
        return np.zeros(0, BOND)
    meeting = _Meeting(bodies, pairs, reaches)
    facets, found = meeting.facets, []
    for done, ones, others in meeting.facet_pairs(facing=False):
        for own, other in ((ones, others), (others, ones)):
            prisms = Prisms(facets.corners[own], meeting.normals[own], reaches[facets.owners[ones]])
            parts, rows = prisms.clip(np.arange(len(own)), facets.corners[other])
            parts = prisms.to_world(rows, np.moveaxis(parts, 2, 0))
            areas = lengths(Facets(parts, rows).vectors()) * meeting.weights[ones[rows]]
            halves = (parts + parts[:, [1, 2, 0]]) / 2.0  # these give exact second moments
            squares = (halves.swapaxes(1, 2) @ halves).reshape(-1, 9) / 3.0
            found.append((ones[rows], others[rows], areas, halves.mean(axis=1), squares))
        yield done
    if not found:
        return np.zeros(0, BOND)
    bonds, squares = _summed(facets.owners, *map(np.concatenate, zip(*found)))
    spreads = squares.reshape(-1, 3, 3) - bonds["point"][:, :, None] * bonds["point"][:, None]
    variances, axes = np.linalg.eigh(spreads)
    # Round the edge of a square, each variance is a sixth of its area.
    areas = 6.0 * np.sqrt(np.abs(variances[:, 1] * variances[:, 2]))
    squared = bodies.sizes[bonds["first"]] ** 2
    bonds["area"] = np.clip(areas, _LEAST_AREA * squared, squared)
    between = _or_between(bodies, bonds, np.zeros((len(bonds), 3)))
    bonds["normal"] = axes[:, :, 0] * np.where(dots(axes[:, :, 0], between) < 0.0, -1, 1)[:, None]
    return bonds


def _summed(
    owners: np.ndarray,
    ones: np.ndarray,
    others: np.ndarray,
    areas: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A bond for each pair of bodies whose facets share any area, and the mean of its values."""
    owners = owners.astype(np.int64)
    keys, bond_of = np.unique(owners[ones] << 32 | owners[others], return_inverse=True)
    columns = (np.ones(len(areas)), *points.T, *values.T)
    sums = np.column_stack([np.bincount(bond_of, areas * each, len(keys)) for each in columns])
    keys, sums = keys[sums[:, 0] > 0.0], sums[sums[:, 0] > 0.0]
    bonds, means = np.zeros(len(keys), BOND), sums / sums[:, :1]
    bonds["first"], bonds["second"] = keys >> 32, keys & 0xFFFFFFFF
    bonds["area"], bonds["point"] = sums[:, 0], means[:, 1:4]
    return bonds, means[:, 4:]


def _or_between(bodies: _Bodies, bonds: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Round a peg in a hole the normals cancel, and the way to the first body's middle serves."""
    middles = (bodies.low + bodies.high)[bonds["first"]] / 2.0
    ways = np.where(lengths(normals)[:, None] > _SNUG, normals, middles - bonds["point"])
    return np.where(lengths(ways)[:, None] > 0.0, directions(ways), (0.0, 0.0, 1.0))
