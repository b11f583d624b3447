"""Prepares a *skin*: the surface of a collider that deforms, whose vertices come with each frame.

Its tree keeps the order that it has at the start. Only its boxes are fitted anew.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geometry.clean import area_vectors, first_duplicates
from ..geometry.solid import solid_of
from ..geometry.topology import orient, sides_of
from ..maths.arrays import lengths
from ..maths.structs import raw
from .tables import MOST_NEIGHBOURS, MOST_PIECES, NO_VERTEX, SKIN_LEAF, SKIN_NODE, TRIANGLE, Skins
from .tree import build_tree


def build_skin(vertices: np.ndarray, triangles: np.ndarray, is_flesh: bool) -> tuple[Skins, float]:
    """With its one sample. Also gives the radius of a ball as bulky as its closed parts, or 0.

    Vertices that lie together at the start count as one among neighbours, but each keeps its place.
    Only in flesh is a part with small holes still closed: any other may be a bag.
    """
    vertices, triangles = np.asarray(vertices, np.float64), np.array(triangles, np.int32)
    table, same = np.zeros(len(triangles), TRIANGLE), first_duplicates(vertices)
    table["wings"], rings, bulk = NO_VERTEX, np.zeros(0, np.int32), 0.0
    welded = same[triangles]
    if len(whole := np.flatnonzero((welded != np.roll(welded, 1, axis=1)).all(axis=1))):
        solid = solid_of(vertices, welded[whole])
        is_turned = solid.triangles[:, :1] != welded[whole, :1]
        triangles[whole] = np.where(is_turned, triangles[whole, ::-1], triangles[whole])
        table["is_solid"][whole] = solid.is_solid & (is_flesh | ~_have_holes(solid.triangles))
        table["wings"][whole] = _wings(solid.triangles, triangles[whole])
        rings, table["rings"][whole] = _rings(solid.triangles, len(vertices))
        bulk = _bulk(solid.vertices, np.concatenate([solid.triangles[solid.is_solid], solid.caps]))
    table["corners"] = triangles
    nodes, order = _tree_over(vertices[triangles].mean(axis=1))
    samples = vertices[None].astype(np.float32)
    return Skins(samples, nodes, raw(table)[order].view(TRIANGLE), rings), bulk


def join_skins(parts: Sequence[Skins]) -> tuple[Skins, np.ndarray]:
    """With room for a frame's samples. Also gives each one's first vertex and node."""
    sizes = [(part.samples.shape[1], *map(len, part[1:])) for part in parts]
    starts = np.cumsum([(0, 0, 0, 0), *sizes], axis=0)
    vertices, nodes, triangles, rings = starts[-1]
    joined = Skins(
        np.zeros((MOST_PIECES + 1, vertices, 3), np.float32),
        *(
            np.zeros(*each)
            for each in ((nodes, SKIN_NODE), (triangles, TRIANGLE), (rings, np.int32))
        ),
    )
    for part, first, last in zip(parts, starts, starts[1:]):
        own, (vertex, node, triangle, ring) = [*map(slice, first, last)], first.tolist()
        joined.samples[0, own[0]], joined.rings[own[3]] = part.samples[0], part.rings + vertex
        tree, faces = joined.nodes[own[1]], joined.triangles[own[2]]
        tree[:], faces[:] = part.nodes, part.triangles
        tree["child"] += node * (tree["child"] >= 0)
        tree["first"] += triangle
        faces["corners"] += vertex
        faces["wings"] += vertex * (faces["wings"] != NO_VERTEX)
        faces["rings"] += ring
    return joined, starts[:, :2]


def _have_holes(welded: np.ndarray) -> np.ndarray:
    """For each triangle, whether its part has."""
    parts = orient(welded)[1]
    return np.isin(parts, parts[np.flatnonzero(sides_of(welded).sharing == 1) // 3])


def _wings(welded: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    wings, pairs = np.full(triangles.size, NO_VERTEX), sides_of(welded).pairs
    wings[pairs] = triangles[:, [2, 0, 1]].ravel()[pairs[:, ::-1]]
    return wings.reshape(-1, 3)


def _rings(welded: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The neighbours of one vertex after another, and where those of each corner start and end."""
    one, other = welded.ravel().astype(np.int64), welded[:, [1, 2, 0]].ravel().astype(np.int64)
    edges = np.unique(np.concatenate([one << 32 | other, other << 32 | one]))
    owners = edges >> 32
    starts = np.searchsorted(owners, np.arange(count + 1))
    strides = np.ceil(np.diff(starts) / MOST_NEIGHBOURS).astype(np.int64)[owners]
    edges = edges[(np.arange(len(edges)) - starts[owners]) % strides == 0]
    starts = np.searchsorted(edges >> 32, np.arange(count + 1))
    return (edges & 0xFFFFFFFF).astype(np.int32), np.stack([starts[welded], starts[welded + 1]], 2)


def _bulk(vertices: np.ndarray, faces: np.ndarray) -> float:
    vectors = area_vectors(vertices, faces)
    thrice_the_volume = np.einsum("ij,ij->", vertices[faces[:, 0]] - vertices[0], vectors)
    return float(thrice_the_volume / lengths(vectors).sum()) if len(faces) else 0.0


def _tree_over(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its nodes, and the order of the triangles in which each node's lie together."""
    full = build_tree(centres, np.zeros_like(centres), np.zeros(len(centres)))
    children, (firsts, counts) = full["child"], np.zeros((2, len(full)), np.int32)
    level, counts[0] = np.zeros(1, np.int32), len(centres)
    while len(level := level[children[level] >= 0]):
        left = children[level]
        counts[left], counts[left + 1] = counts[level] // 2, counts[level] - counts[level] // 2
        firsts[left], firsts[left + 1] = firsts[level], firsts[level] + counts[left]
        level = np.concatenate([left, left + 1])
    order = np.empty(len(centres), np.int32)
    order[firsts[children < 0]] = full["piece"][children < 0]
    splits, is_kept = counts > SKIN_LEAF, np.arange(len(full)) == 0
    is_kept[children[splits]] = is_kept[children[splits] + 1] = True
    nodes = np.zeros(is_kept.sum(), SKIN_NODE)
    nodes["child"] = np.where(splits, np.cumsum(is_kept)[children] - 1, -1)[is_kept]
    nodes["first"], nodes["triangles"] = firsts[is_kept], counts[is_kept]
    return nodes, order
