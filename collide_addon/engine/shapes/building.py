"""Builds the trees, pieces and faces by which a shape touches others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors, drop_loose
from ..geometry.topology import components, sides_of
from ..maths.arrays import lengths
from ..maths.structs import raw
from ..world.bodies import CONVEX, MESH, SPHERES
from .cones import EVERY_WAY, set_cones, triangle_cones
from .convex import Solid, convex_solid
from .tables import BLOCK, BLOCK_SIZE, FACE, NO_BLOCK, NODE, PIECE, POINT, ShapeTables
from .tree import build_tree

_MOST_SOLIDS = 256  # a shape with more parts has only its largest ones tested for convexity
_MOST_SOLID_TRIANGLES = 4096  # a solid is searched whole, so a finer one is better off in a tree


class CollisionShape(NamedTuple):
    """One shape's shapes. Node 0 is its root."""

    shapes: ShapeTables
    kind: int
    surface_root: int = 0
    solids: tuple[Solid, ...] = ()


def _points(coordinates: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(coordinates, np.float64).reshape(-1).view(POINT)


def _only(nodes: np.ndarray | None = None, points: np.ndarray | None = None) -> ShapeTables:
    return ShapeTables(
        np.zeros(0, NODE) if nodes is None else nodes,
        np.zeros(0, PIECE),
        np.zeros(0, FACE),
        np.zeros(0, POINT) if points is None else _points(points),
        np.zeros(0, BLOCK),
    )


def join(parts: Sequence[ShapeTables]) -> tuple[ShapeTables, np.ndarray]:
    """One geometry holding all, and where each part begins in each table."""
    parts = [*parts] or [_only()]
    counts = np.array([[len(table) for table in part] for part in parts])
    starts = np.cumsum(counts, axis=0) - counts
    nodes, pieces, faces, points, blocks = (
        np.concatenate([*map(raw, tables)]).view(tables[0].dtype)
        for tables in zip(*parts, strict=True)
    )
    for_nodes, for_pieces, for_faces = (np.repeat(starts, counts[:, i], axis=0) for i in range(3))
    nodes["child"] += np.where(nodes["child"] >= 0, for_nodes[:, 0], 0)
    nodes["piece"] += for_nodes[:, 1]
    nodes["block"] += np.where(nodes["block"] != NO_BLOCK, for_nodes[:, 4], 0)
    pieces["first_face"] += for_pieces[:, 2]
    pieces["first_point"] += for_pieces[:, 3]
    pieces["ring_start"] += for_pieces[:, 3:4]
    pieces["ring_end"] += for_pieces[:, 3:4]
    faces["first_point"] += for_faces[:, 3]
    return ShapeTables(nodes, pieces, faces, points, blocks), starts


def outline_shape(points: np.ndarray) -> CollisionShape:
    """Only the points that span a box, which is all that the AABB response needs."""
    return CollisionShape(_only(points=points), CONVEX)


def sphere_shape(leaves: np.ndarray) -> CollisionShape:
    radii = leaves[:, 3]
    nodes = build_tree(leaves[:, :3], np.repeat(radii[:, None], 3, axis=1), radii)
    children, pieces = nodes["child"].tolist(), nodes["piece"].tolist()
    below = [[piece] for piece in pieces]
    for index in reversed(range(len(nodes))):
        if children[index] >= 0:
            below[index] = below[children[index]] + below[children[index] + 1]
    tops = [0]
    while large := [top for top in tops if len(below[top]) > BLOCK_SIZE]:
        tops = [top for top in tops if top not in large]
        tops += [children[top] + side for top in large for side in (0, 1)]
    blocks = np.zeros(len(tops), BLOCK)
    for block, top in zip(blocks, tops, strict=True):
        count = len(below[top])
        block.x[:count], block.y[:count], block.z[:count], block.r[:count] = leaves[below[top]].T
        block.used = (1 << count) - 1
    nodes["block"][tops] = range(len(tops))
    return CollisionShape(_only(nodes)._replace(blocks=blocks), SPHERES)


def surface_shape(vertices: np.ndarray, triangles: np.ndarray, hollow: bool) -> CollisionShape:
    """The true surface of a welded mesh. Unless it is hollow, its convex parts are solid."""
    sheet = _triangle_pieces(vertices, triangles)
    corners = vertices[triangles]
    low, high = corners.min(axis=1), corners.max(axis=1)
    every = np.arange(len(triangles))
    cones = triangle_cones(vertices, triangles)
    surface_tree = _tree_over(low, high, cones, every)
    solids, in_solid = ([], every < 0) if hollow else _find_solids(vertices, triangles)
    if not solids:
        return CollisionShape(sheet._replace(nodes=surface_tree), MESH)

    loose = every[~in_solid]
    tree = _tree_over(
        np.vstack([low[loose], *(solid.vertices.min(axis=0) for solid in solids)]),
        np.vstack([high[loose], *(solid.vertices.max(axis=0) for solid in solids)]),
        np.vstack([cones[loose], [(0.0, 0.0, 1.0, EVERY_WAY)] * len(solids)]),
        np.concatenate([loose, len(triangles) + np.arange(len(solids))]),
    )
    parts = [_only(tree), sheet._replace(nodes=surface_tree), *map(_solid_piece, solids)]
    return CollisionShape(
        join(parts)[0], CONVEX if len(tree) == 1 else MESH, len(tree), tuple(solids)
    )


def _tree_over(
    low: np.ndarray, high: np.ndarray, cones: np.ndarray, pieces: np.ndarray
) -> np.ndarray:
    halves = (high - low) / 2
    nodes = build_tree(low + halves, halves, lengths(halves))
    set_cones(nodes, cones)
    nodes["piece"] = pieces[nodes["piece"]]
    return nodes


def _find_solids(vertices: np.ndarray, triangles: np.ndarray) -> tuple[list[Solid], np.ndarray]:
    """The convex closed parts, and which triangles belong to them."""
    one, other = sides_of(triangles).pairs.T // 3
    part_of = components(len(triangles), one, other)
    parts, counts = np.unique(part_of, return_counts=True)
    parts = parts[(counts >= 4) & (counts <= _MOST_SOLID_TRIANGLES)]
    areas = np.bincount(part_of, lengths(area_vectors(vertices, triangles)))
    solids, in_solid = [], np.zeros(len(triangles), bool)
    for part in parts[np.argsort(-areas[parts], kind="stable")][:_MOST_SOLIDS]:
        members = part_of == part
        solid = convex_solid(*drop_loose(vertices, triangles[members]))
        if solid is not None:
            solids.append(solid)
            in_solid |= members
    return solids, in_solid


def _solid_piece(solid: Solid) -> ShapeTables:
    piece, faces = np.zeros(1, PIECE), np.zeros(len(solid.normals), FACE)
    piece["centre"] = solid.vertices.mean(axis=0)
    piece["point_count"], piece["face_count"] = len(solid.vertices), len(faces)
    faces["normal"], faces["point_count"] = solid.normals, solid.corner_counts
    faces["first_point"] = (
        len(solid.vertices) + np.cumsum(solid.corner_counts) - solid.corner_counts
    )
    return _only(points=np.vstack([solid.vertices, solid.corners]))._replace(
        pieces=piece, faces=faces
    )


def _triangle_pieces(vertices: np.ndarray, triangles: np.ndarray) -> ShapeTables:
    count, sides = len(triangles), sides_of(triangles)
    opposite = triangles[:, [2, 0, 1]].ravel()
    # An edge with no single neighbour has its own start as its wing, which never rises above it.
    wings = sides.start.copy()
    wings[sides.pairs] = opposite[sides.pairs[:, ::-1]]
    ends = np.concatenate([sides.start, sides.end]).astype(np.int64)
    edges = np.unique(ends << 32 | np.roll(ends, len(sides.start)))
    ring_starts = 6 * count + np.searchsorted(edges >> 32, np.arange(len(vertices) + 1))

    pieces, faces = np.zeros(count, PIECE), np.zeros(count, FACE)
    pieces["centre"] = vertices[triangles].mean(axis=1)
    pieces["first_point"] = faces["first_point"] = 6 * np.arange(count)
    pieces["point_count"] = faces["point_count"] = 3
    pieces["first_face"], pieces["face_count"] = np.arange(count), 1
    pieces["ring_start"], pieces["ring_end"] = ring_starts[triangles], ring_starts[triangles + 1]
    vectors = area_vectors(vertices, triangles)
    faces["normal"] = vectors / lengths(vectors)[:, None]
    order = np.concatenate(
        [np.hstack([triangles, wings.reshape(-1, 3)]).ravel(), edges & 0xFFFFFFFF]
    )
    return _only(points=vertices[order])._replace(pieces=pieces, faces=faces)
