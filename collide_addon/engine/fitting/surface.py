"""A mesh made ready for fitting, and the two questions asked of it: how far, and inside or not."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.nearest import nearest_on_triangle, squared_distance
from ..geometry.solid import solid_of
from ..jit import inline, kernel, routine
from ..maths.arrays import lengths
from ..maths.vector import Vec, cross, dot
from .boxes import CURVE_BITS, BoxTree, box_tree, curve_codes

SHEET, SOLID, CAP = 0, 1, 2  # kinds of face; a cap closes a hole and is not part of the mesh


class Surface(NamedTuple):
    vertices: np.ndarray  # centred, with a bounding-box diagonal of 1
    triangles: np.ndarray  # in the tree's order
    kinds: np.ndarray
    tree: BoxTree


def surface_of(vertices: np.ndarray, triangles: np.ndarray) -> Surface:
    """Takes a welded mesh that is already centred and of size 1."""
    solid = solid_of(vertices, triangles, fill_cavities=True)
    triangles = np.concatenate([solid.triangles, solid.caps])
    kinds = np.concatenate([np.where(solid.is_solid, SOLID, SHEET), np.full(len(solid.caps), CAP)])
    return _with_tree(solid.vertices, triangles, kinds.astype(np.int8))


def sliced(surface: Surface, spheres: int) -> Surface:
    """The same surface with its large faces cut up, so that few spheres share any one."""
    corners = surface.vertices[surface.triangles]
    sides = lengths(corners[:, [1, 2, 0]] - corners[:, [2, 0, 1]])  # opposite each corner
    long, short = sides.max(axis=1), sides.min(axis=1)
    size = 3 * np.sqrt(long @ short / 2 / spheres)
    if spheres > 100:  # a wire has little area, but a face along it can meet every sphere
        size = min(size, max(20 / spheres, long.sum() / (8 * spheres)))
    while (np.ceil(long / size) * np.ceil(short / size)).sum() > len(long) + 8 * spheres:
        size *= 1.3
    large = np.flatnonzero(long > size)
    if len(large) == 0:
        return surface
    # A grid of quadrilaterals: rows from the sharpest corner outwards, and columns across.
    rows, columns = (np.ceil(side[large] / size).astype(int) for side in (long, short))
    face = np.repeat(np.arange(len(large)), rows * columns)
    cell = np.arange(len(face)) - np.searchsorted(face, face)
    out = ((cell // columns[face])[:, None] + [0, 1, 1, 0]) / rows[face, None]
    across = ((cell % columns[face])[:, None] + [0, 0, 1, 1]) / columns[face, None]
    face = large[face]
    a, b, c = (corners[face, (sides[face].argmin(axis=1) + i) % 3][:, None] for i in range(3))
    points = a + out[..., None] * (b - a + across[..., None] * (c - b))
    firsts = len(surface.vertices) + 4 * np.arange(len(face), dtype=np.int32)
    pieces = (firsts[:, None] + np.array([0, 1, 2, 0, 2, 3], np.int32)).reshape(-1, 3)
    return _with_tree(
        np.concatenate([surface.vertices, points.reshape(-1, 3)]),
        np.concatenate([surface.triangles[long <= size], pieces]),
        np.concatenate([surface.kinds[long <= size], np.repeat(surface.kinds[face], 2)]),
    )


def _with_tree(vertices: np.ndarray, triangles: np.ndarray, kinds: np.ndarray) -> Surface:
    a, b, c = (vertices[triangles[:, corner]] for corner in range(3))
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    order = np.argsort(curve_codes(low + high, 2.0 ** (1 - CURVE_BITS)), kind="stable")
    return Surface(vertices, triangles[order], kinds[order], box_tree(low[order], high[order], 2))


@inline
def row(array: np.ndarray, index: int) -> Vec:
    return Vec(array[index, 0], array[index, 1], array[index, 2])


@inline
def put_row(array: np.ndarray, index: int, value: Vec) -> None:
    array[index, 0], array[index, 1], array[index, 2] = value.x, value.y, value.z


@inline
def corners_of(surface: Surface, face: int) -> tuple[Vec, Vec, Vec]:
    vertices, triangles = surface.vertices, surface.triangles
    return (
        row(vertices, triangles[face, 0]),
        row(vertices, triangles[face, 1]),
        row(vertices, triangles[face, 2]),
    )


@inline
def _squared_gap(tree: BoxTree, node: int, point: Vec) -> float:
    x = max(abs(point.x - tree.middles[node, 0]) - tree.halves[node, 0], 0.0)
    y = max(abs(point.y - tree.middles[node, 1]) - tree.halves[node, 1], 0.0)
    z = max(abs(point.z - tree.middles[node, 2]) - tree.halves[node, 2], 0.0)
    return x * x + y * y + z * z


@inline
def _skip(node: int) -> int:
    """The node that follows this one and all below it, depth first; 0 at the end."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0


@routine
def distance_to(surface: Surface, point: Vec, hint: int) -> tuple[float, int]:
    """The distance to the mesh and the nearest face. `hint` is a face, no cap, that may be near."""
    tree, leaves = surface.tree, 1 << surface.tree.depth
    a, b, c = corners_of(surface, hint)
    least, node = squared_distance(point, nearest_on_triangle(point, a, b, c)), 1
    while node:
        if _squared_gap(tree, node, point) < least:
            if node < leaves:
                node *= 2
                continue
            for face in range(tree.starts[node - leaves], tree.starts[node - leaves + 1]):
                a, b, c = corners_of(surface, face)
                squared = squared_distance(point, nearest_on_triangle(point, a, b, c))
                if squared < least and surface.kinds[face] != CAP:
                    least, hint = squared, face
        node = _skip(node)
    return math.sqrt(least), hint


@routine
def is_inside(surface: Surface, point: Vec) -> bool:
    """Counts how often a ray going up leaves and enters solids, so overlapping parts are right."""
    tree, leaves = surface.tree, 1 << surface.tree.depth
    point = point + Vec(1.4142e-9, 2.7183e-9, 0.0)  # off the edges of regular meshes
    winding, node = 0, 1
    while node:
        if (
            abs(point.x - tree.middles[node, 0]) <= tree.halves[node, 0]
            and abs(point.y - tree.middles[node, 1]) <= tree.halves[node, 1]
            and point.z <= tree.middles[node, 2] + tree.halves[node, 2]
        ):
            if node < leaves:
                node *= 2
                continue
            for face in range(tree.starts[node - leaves], tree.starts[node - leaves + 1]):
                a, b, c = corners_of(surface, face)
                a, b, c = a - point, b - point, c - point
                shares = Vec(cross(b, c).z, cross(c, a).z, cross(a, b).z)
                height = dot(shares, Vec(a.z, b.z, c.z))
                if surface.kinds[face] != SHEET:
                    winding += min(shares.x, shares.y, shares.z, height) > 0.0
                    winding -= max(shares.x, shares.y, shares.z, height) < 0.0
        node = _skip(node)
    return winding > 0


@kernel
def find_inside(surface: Surface, points: np.ndarray, inside: np.ndarray) -> None:
    for index in range(len(points)):
        inside[index] = is_inside(surface, row(points, index))
