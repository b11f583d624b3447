"""Builds the trees, pieces and faces by which a shape touches others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors, drop_loose
from ..geometry.polygons import Polygons, laid_together
from ..geometry.solid import Solid as Solidity
from ..geometry.topology import components, sides_of
from ..maths.arrays import lengths
from ..maths.lanes import aligned_zeros
from ..maths.structs import raw
from ..world.bodies import CONVEX, MESH, SPHERES
from .clusters import build_clusters
from .cones import EVERY_WAY, set_cones, triangle_spreads
from .convex import Solid, convex_solid
from .matter import depths_behind, matter_of
from .tables import (
    BLOCK,
    BLOCK_SIZE,
    CLUSTER,
    FACE,
    FACET,
    GROUP,
    MOST_NEIGHBOURS,
    NO_BLOCK,
    NO_CLUSTER,
    NO_NODE,
    NODE,
    PATCH,
    PIECE,
    POINT,
    ShapeTables,
    Skins,
)
from .tree import build_forest, build_tree, split_forest

_ALL_DIRECTIONS = (0.0, 0.0, 1.0, EVERY_WAY)
_MOST_SOLIDS = 256  # a shape with more parts has only its largest ones tested for convexity
_MOST_SOLID_TRIANGLES = 4096  # a solid is searched whole, so a finer one is better off in a tree


class CollisionShape(NamedTuple):
    """One shape's shapes. Node 0 is its root."""

    shapes: ShapeTables
    kind: int
    surface_root: int = 0
    solids: tuple[Solid, ...] = ()


class Surface(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    polygons: Polygons
    hollow: bool  # otherwise its convex parts are solid


class _Bounds(NamedTuple):
    """Of the pieces that a tree is to hold."""

    low: np.ndarray
    high: np.ndarray
    cones: np.ndarray
    pieces: np.ndarray


def _points(coordinates: np.ndarray) -> np.ndarray:
    points = np.zeros(len(coordinates), POINT)
    points["at"] = coordinates
    return points


def _only(nodes: np.ndarray | None = None, points: np.ndarray | None = None) -> ShapeTables:
    return ShapeTables(
        np.zeros(0, NODE) if nodes is None else nodes,
        np.zeros(0, PIECE),
        np.zeros(0, FACE),
        np.zeros(0, POINT) if points is None else _points(points),
        np.zeros(0, BLOCK),
        np.zeros(0, CLUSTER),
    )


def join(parts: Sequence[ShapeTables]) -> tuple[ShapeTables, np.ndarray]:
    """One geometry holding all but their skins, and where each part begins in each table."""
    parts = [*parts] or [_only()]
    counts = np.array([[len(table) for table in part[:-1]] for part in parts])
    starts = np.cumsum(counts, axis=0) - counts
    nodes, pieces, faces, points, blocks, clusters = (
        np.concatenate([*map(raw, tables)]).view(tables[0].dtype)
        for tables in zip(*(part[:-1] for part in parts), strict=True)
    )
    for_nodes, for_pieces, for_faces, for_points = (
        np.repeat(starts, counts[:, i], axis=0) for i in range(4)
    )
    nodes["inner"] += np.where(nodes["inner"] != NO_NODE, for_nodes[:, 0], 0)
    nodes["child"] += np.where(nodes["child"] >= 0, for_nodes[:, 0], 0)
    nodes["piece"] += for_nodes[:, 1]
    nodes["block"] += np.where(nodes["block"] != NO_BLOCK, for_nodes[:, 4], 0)
    pieces["first_face"] += for_pieces[:, 2]
    pieces["first_point"] += for_pieces[:, 3]
    points["ring_start"] += for_points[:, 3]
    points["ring_end"] += for_points[:, 3]
    faces["first_point"] += for_faces[:, 3]
    nodes["cluster"] += np.where(nodes["cluster"] != NO_CLUSTER, for_nodes[:, 5], 0)
    for_clusters, kinds = np.repeat(starts, counts[:, 5], axis=0), clusters["kind"]
    linked = np.select([kinds == FACET, kinds == GROUP], [2, 5], 3)
    for name in ("link", "end"):
        clusters[name] += np.take_along_axis(for_clusters, linked, axis=1)
    aligned = aligned_zeros(len(clusters), CLUSTER)
    raw(aligned)[:] = raw(clusters)
    return ShapeTables(nodes, pieces, faces, points, blocks, aligned), starts


def outline_shape(points: np.ndarray) -> CollisionShape:
    """Only the points that span a box, which is all that the AABB response needs."""
    return CollisionShape(_only(points=points), CONVEX)


def blank_patch() -> ShapeTables:
    """Room for the triangles of a skin that `collision/patches.py` picks."""
    nodes, pieces, faces = np.zeros(2 * PATCH, NODE), np.zeros(PATCH, PIECE), np.zeros(PATCH, FACE)
    nodes["block"], nodes["inner"], nodes["cluster"] = NO_BLOCK, NO_NODE, NO_CLUSTER
    nodes["sine"], points = 1.0, 3 * (2 + MOST_NEIGHBOURS)  # each faces any way
    pieces["first_point"] = faces["first_point"] = np.arange(PATCH) * points
    pieces["point_count"] = faces["point_count"] = 3
    pieces["first_face"], pieces["face_count"] = np.arange(PATCH), 1
    return _only(nodes, np.zeros((PATCH * points, 3)))._replace(pieces=pieces, faces=faces)


def skin_shape(skin: Skins) -> CollisionShape:
    return CollisionShape(_only()._replace(skins=skin), MESH)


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


def surface_shapes(surfaces: Sequence[Surface]) -> list[CollisionShape]:
    """The true surfaces of welded meshes. What costs little for each is done for all at once."""
    vertices, triangles, firsts = laid_together([each[:2] for each in surfaces])
    spreads = np.split(triangle_spreads(vertices, triangles), firsts[1:-1, 1])
    bounds = [_polygon_bounds(each, own) for each, own in zip(surfaces, spreads)]
    found = [_with_solids(each, own) for each, own in zip(surfaces, bounds)]
    trees = iter(_trees_over([*(items for _, items in found if items), *bounds]))
    roots = [next(trees) if items else None for _, items in found]
    shapes = []
    for surface, (solids, _), root, tree in zip(surfaces, found, roots, trees):
        sheet = _polygon_pieces(*surface[:3])._replace(nodes=tree)
        if root is None:
            shapes.append(CollisionShape(sheet, MESH))
            continue
        tables = join([_only(root), sheet, *map(_solid_piece, solids)])[0]
        kind = CONVEX if len(root) == 1 else MESH
        shapes.append(CollisionShape(tables, kind, len(root), tuple(solids)))
    return shapes


def _polygon_bounds(surface: Surface, triangle_spreads: np.ndarray) -> _Bounds:
    polygons, spreads = surface.polygons, np.zeros(len(triangle_spreads))
    corners = surface.vertices[polygons.corners]
    low, high = (each.reduceat(corners, polygons.starts) for each in (np.minimum, np.maximum))
    np.maximum.at(spreads, polygons.face_of_triangle, triangle_spreads)
    cones = np.column_stack([polygons.normals, spreads[polygons.faces]])
    return _Bounds(low, high, cones, np.arange(len(low)))


def _with_solids(surface: Surface, bounds: _Bounds) -> tuple[list[Solid], _Bounds | None]:
    """Its convex solids and, if it has any, the bounds of those and of the other polygons."""
    if surface.hollow:
        return [], None
    fans, polygon_of = surface.polygons.fans()
    solids, in_solid = _find_solids(surface.vertices, fans)
    if not solids:
        return [], None
    loose = np.unique(polygon_of[~in_solid])
    return solids, _Bounds(
        np.vstack([bounds.low[loose], *(solid.vertices.min(axis=0) for solid in solids)]),
        np.vstack([bounds.high[loose], *(solid.vertices.max(axis=0) for solid in solids)]),
        np.vstack([bounds.cones[loose], [_ALL_DIRECTIONS] * len(solids)]),
        np.concatenate([loose, len(bounds.low) + np.arange(len(solids))]),
    )


def with_clusters(
    shapes: Sequence[CollisionShape], surfaces: Sequence[tuple[np.ndarray, Polygons, Solidity]]
) -> list[CollisionShape]:
    """True surfaces that have no convex solids, made quick to search."""
    if not shapes:
        return []
    matter, made = matter_of(surfaces), []
    depths = depths_behind(matter, [shape.shapes.nodes for shape in shapes])
    for shape, clusters in zip(shapes, build_clusters(matter, depths), strict=True):
        shape.shapes.nodes["cluster"][0] = len(clusters) - 1
        made.append(shape._replace(shapes=shape.shapes._replace(clusters=clusters)))
    return made


def round_shape(
    axis: np.ndarray,
    rings: np.ndarray,
    is_surface: np.ndarray,
    inner: CollisionShape | None,
    wall: float,
) -> CollisionShape:
    """A round envelope. Where it spans a hollow, the `inner` facets touch instead."""
    widths, heights = (
        np.outer(rings[:, 0], np.sqrt(np.maximum(1 - axis**2, 0))),
        np.outer(rings[:, 1], axis),
    )
    low, high = (heights - widths).min(axis=0), (heights + widths).max(axis=0)
    (root,) = _trees_over(
        [_Bounds(low[None], high[None], np.array([_ALL_DIRECTIONS]), np.zeros(1, int))]
    )
    piece = np.zeros(1, PIECE)
    piece["centre"], piece["point_count"] = axis * rings[[0, -1], 1].mean(), len(rings)
    piece["axis"], piece["wall"] = axis, np.inf if inner is None else wall
    points = np.column_stack([rings, np.append(is_surface, False)])
    envelope = _only(root, points)._replace(pieces=piece)
    if inner is None:
        return CollisionShape(envelope, CONVEX)
    shapes = join([_only(root), envelope, inner.shapes])[0]
    shapes.nodes["inner"][:2] = 2, 2 + inner.surface_root
    return CollisionShape(shapes, MESH, 1, inner.solids)


def _trees_over(groups: Sequence[_Bounds]) -> list[np.ndarray]:
    low, high, cones, pieces = map(np.concatenate, zip(*groups))
    halves, sizes = (high - low) / 2, np.array([len(each.low) for each in groups])
    nodes = build_forest(low + halves, halves, lengths(halves), sizes)
    set_cones(nodes, cones, len(groups))
    trees = np.repeat(np.arange(len(groups)), sizes)[nodes["piece"]]
    nodes["piece"] = pieces[nodes["piece"]]
    return split_forest(nodes, trees)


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


def _polygon_pieces(vertices: np.ndarray, triangles: np.ndarray, polygons: Polygons) -> ShapeTables:
    counts, total = polygons.counts, len(polygons.corners)
    starts, ends = triangles.ravel().astype(np.int64), triangles[:, [1, 2, 0]].ravel()
    edges = np.unique(np.concatenate([starts << 32 | ends, ends.astype(np.int64) << 32 | starts]))
    ring_starts = 2 * total + np.searchsorted(edges >> 32, np.arange(len(vertices) + 1))

    points = _points(np.vstack([np.zeros((2 * total, 3)), vertices[edges & 0xFFFFFFFF]]))
    rows = np.arange(total) + np.repeat(polygons.starts, counts)
    points["at"][rows] = vertices[polygons.corners]
    points["at"][rows + np.repeat(counts, counts)] = polygons.wings
    points["ring_start"][rows] = ring_starts[polygons.corners]
    points["ring_end"][rows] = ring_starts[polygons.corners + 1]

    pieces, faces = np.zeros(len(counts), PIECE), np.zeros(len(counts), FACE)
    pieces["centre"] = np.add.reduceat(points["at"][rows], polygons.starts) / counts[:, None]
    pieces["first_point"] = faces["first_point"] = 2 * polygons.starts
    pieces["point_count"] = faces["point_count"] = counts
    pieces["first_face"], pieces["face_count"] = np.arange(len(counts)), 1
    faces["normal"] = polygons.normals
    return _only()._replace(pieces=pieces, faces=faces, points=points)
