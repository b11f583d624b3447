"""The triangles of many placed meshes in one list, facing away from their matter. Plain NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, dots, lengths
from ..model import Shape
from .clean import area_vectors, diagonal
from .mass import SHEET_THICKNESS
from .solid import solid_of
from .topology import orient, sides_of

_MOST_THICKNESSES = 5.0  # in a body's size, so that a plank or a plate does not count as large


class Facets(NamedTuple):
    corners: np.ndarray  # (n, 3, 3) in the world
    owners: np.ndarray  # their bodies, in rising order

    def take(self, rows: np.ndarray) -> Facets:
        return Facets(self.corners[rows], self.owners[rows])

    def vectors(self) -> np.ndarray:
        """Normal times area."""
        a, b, c = self.corners.swapaxes(0, 1)
        return 0.5 * np.cross(b - a, c - a)

    def boxes(self) -> tuple[np.ndarray, np.ndarray]:
        a, b, c = self.corners.swapaxes(0, 1)
        return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def facets_of(shapes: Sequence[Shape], bodies: np.ndarray) -> tuple[Facets, np.ndarray]:
    """Also gives each body's size: the diagonal of its box, or less if it is thin.

    Colliders, which may be vast, are not examined: their facets point either way.
    """
    used, kinds = np.unique(bodies["shape"] * 2 + bodies["dynamic"], return_inverse=True)
    meshes = [shapes[each // 2] for each in used.tolist()]
    outward = iter(_outward([mesh for mesh, kind in zip(meshes, used) if kind % 2]))
    own = [
        next(outward) if kind % 2 else (mesh.vertices[mesh.triangles], np.inf)
        for mesh, kind in zip(meshes, used)
    ]
    turns = rotations.to_matrices(bodies["rotation"]) * bodies["scale"][:, None, None]
    placed = [
        own[kind][0].reshape(-1, 3) @ turn.T + position
        for kind, turn, position in zip(kinds.tolist(), turns, bodies["position"])
    ]
    owners = np.repeat(np.arange(len(bodies)), [len(each) // 3 for each in placed])
    sizes = np.array([size for _, size in own])[kinds] * bodies["scale"]
    return Facets(np.concatenate(placed).reshape(-1, 3, 3), owners), sizes


def _outward(meshes: Sequence[Shape]) -> list[tuple[np.ndarray, float]]:
    """Each one's corners and size. Closed meshes of one part, as most are, are done all at once."""
    counts = np.array([(len(mesh.vertices), len(mesh.triangles)) for mesh in meshes])
    first_vertices, firsts = (np.cumsum(counts, axis=0) - counts).T
    owners = np.repeat(np.arange(len(meshes)), counts[:, 1])
    vertices = np.concatenate([mesh.vertices for mesh in meshes])
    triangles = np.concatenate([mesh.triangles for mesh in meshes]) + first_vertices[owners, None]
    triangles, parts = orient(triangles)
    is_odd = (sides_of(triangles).sharing.reshape(-1, 3) != 2).any(axis=1)
    is_odd |= parts != parts[firsts][owners]
    vectors = area_vectors(vertices, triangles)
    heights = dots(vertices[triangles[:, 0]] - vertices[first_vertices][owners], vectors)
    volumes, areas = np.bincount(owners, heights) / 3.0, np.bincount(owners, lengths(vectors))
    triangles = np.where(volumes[owners, None] < 0.0, triangles[:, ::-1], triangles)
    low, high = (pick.reduceat(vertices, first_vertices) for pick in (np.minimum, np.maximum))
    sizes = _size(lengths(high - low), np.abs(volumes), areas)
    found = list(zip(np.split(vertices[triangles], firsts[1:]), sizes.tolist()))
    for index in np.union1d(owners[is_odd], np.flatnonzero(sizes == 0.0)).tolist():
        found[index] = _any_outward(meshes[index])
    return found


def _any_outward(mesh: Shape) -> tuple[np.ndarray, float]:
    """A sheet gets two sides and a rim, as thick as it is taken to be for its mass."""
    solid, across = solid_of(mesh.vertices, mesh.triangles), diagonal(mesh.vertices)
    closed = np.concatenate([solid.triangles[solid.is_solid], solid.caps])
    vectors = area_vectors(solid.vertices, closed)
    volume = abs(dots(solid.vertices[closed[:, 0]] - solid.vertices[0], vectors).sum()) / 3.0
    area, corners = lengths(vectors).sum(), [solid.vertices[closed]]
    if len(sheet := solid.triangles[~solid.is_solid]):
        vectors, sides = area_vectors(solid.vertices, sheet), sides_of(sheet)
        rim, thickness = np.flatnonzero(sides.sharing == 1), SHEET_THICKNESS * across
        up = directions(vectors)[rim // 3] * thickness / 2.0
        start, end = solid.vertices[sides.start[rim]], solid.vertices[sides.end[rim]]
        corners += [solid.vertices[sheet], solid.vertices[sheet[:, ::-1]]]
        corners.append(np.stack([start - up, end - up, end + up], axis=1))
        corners.append(np.stack([start - up, end + up, start + up], axis=1))
        volume += lengths(vectors).sum() * thickness
        area += 2.0 * lengths(vectors).sum()
    return np.concatenate(corners), float(_size(across, volume, area))


def _size(across: float | np.ndarray, volume: np.ndarray, area: np.ndarray) -> np.ndarray:
    thickness = 6.0 * volume / area  # a cube's side, or a ball's diameter
    return np.minimum(across, _MOST_THICKNESSES * thickness)


def near_colliders(shapes: Sequence[Shape], bodies: np.ndarray) -> np.ndarray:
    """The colliders whose boxes come near the box round all the dynamic bodies."""
    used, kinds = np.unique(bodies["shape"], return_inverse=True)
    meshes = [shapes[shape].vertices for shape in used.tolist()]
    firsts, vertices = np.cumsum([0, *map(len, meshes[:-1])]), np.concatenate(meshes)
    low, high = (pick.reduceat(vertices, firsts)[kinds] for pick in (np.minimum, np.maximum))
    turns = rotations.to_matrices(bodies["rotation"]) * bodies["scale"][:, None, None]
    middles = bodies["position"] + np.einsum("nij,nj->ni", turns, low + high) / 2.0
    halves, own = np.einsum("nij,nj->ni", np.abs(turns), high - low) / 2.0, bodies["dynamic"]
    halves[own] += lengths(halves[own])[:, None]  # more than any gap
    low, high = middles - halves, middles + halves
    is_near = ((low <= high[own].max(axis=0)) & (high >= low[own].min(axis=0))).all(axis=1)
    return np.flatnonzero(is_near & ~own)
