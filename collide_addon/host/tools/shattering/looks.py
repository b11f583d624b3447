"""Carries a mesh's attributes and normals over to its shards, by where each corner lies in it."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ....engine.geometry.clean import area_vectors
from ....engine.maths.arrays import directions, lengths
from ..splitting.faces import Cutter, Faces, attributes_of, faces_of, values_of
from . import solids
from .booleans import Outcome

CRACK = "collide_crack"  # on inner faces: the number of their crack, negative on one side of it
_ON_SIDE = 1e-4  # weight of a triangle's corner, below which a point is on the side across from it
_FREE_NORMALS = bpy.app.version >= (4, 5)


class _Sources(NamedTuple):
    """For each corner of the shards."""

    triangles: np.ndarray  # of the whole
    weights: np.ndarray  # (n, 3) of that triangle's corners

    def mix(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`rows` gives each triangle's three values. All but floats come from the nearest."""
        trios = values[rows[self.triangles]]
        if values.dtype.kind != "f":
            return trios[np.arange(len(trios)), self.weights.argmax(axis=1)]
        return np.einsum("ij,ij...->i...", self.weights, trios).astype(values.dtype)


def cutter_for(
    whole: bpy.types.Mesh, shards: Outcome, stretch: np.ndarray, cracks: np.ndarray, inside: int
) -> Cutter:
    """`stretch` gives the mesh its true proportions. `inside` is the slot for inner faces."""
    faces, given = shards.faces, faces_of(whole)
    corners = values_of(whole.loop_triangles, "loops", width=3)
    triangles, is_cut = given.corner_vertices[corners], shards.tags < 0
    sources = _sources(given.positions @ stretch.T, triangles, faces.positions @ stretch.T, shards)
    of_vertex = np.zeros(len(faces.positions), int)
    of_vertex[faces.corner_vertices] = np.arange(len(faces.corner_vertices))
    of_face = given.corner_faces[corners[sources.triangles[faces.starts], 0]]
    of_edge = _source_edges(given, corners, shards, sources)

    attributes = {}
    for (name, kind, domain), values in attributes_of(whole).items():
        if name == "custom_normal":
            continue
        if domain == "CORNER":
            mixed = sources.mix(values, corners)
        elif domain == "POINT":
            mixed = sources.mix(values, triangles)[of_vertex]
        elif domain == "FACE":
            mixed = values[of_face]
        else:
            mixed = np.concatenate([values, np.zeros_like(values[:1])])[of_edge]
        if name in whole.uv_layers:
            density = _uv_density(given.positions @ stretch.T, triangles, values[corners])
            mixed[is_cut[faces.corner_faces]] = _laid_flat(shards, stretch) * density
        attributes[name, kind, domain] = mixed

    kinds = np.where(is_cut, solids.PATCH, shards.tags % solids.KINDS)
    slots = attributes.get(("material_index", "INT", "FACE"), np.zeros(len(kinds), "i4"))
    attributes["material_index", "INT", "FACE"] = np.where(
        is_cut, inside, np.minimum(slots, max(len(whole.materials) - 2, 0))
    ).astype("i4")
    sharp = attributes.get(("sharp_face", "BOOLEAN", "FACE"), False)
    attributes["sharp_face", "BOOLEAN", "FACE"] = sharp | (kinds == solids.PATCH)
    attributes[CRACK, "INT", "FACE"] = cracks.astype("i4")
    if whole.normals_domain == "FACE":
        return Cutter(whole, faces, attributes)

    # A piece's own normals would bend at its rim, and so draw the crack.
    normals = sources.mix(values_of(whole.corner_normals, "vector", "f4", 3), corners)
    normals[kinds[faces.corner_faces] == solids.BACK] *= -1.0
    is_flat = kinds[faces.corner_faces] == solids.PATCH
    normals[is_flat] = _face_normals(shards, faces.positions)[faces.corner_faces[is_flat]]
    normals = directions(normals).astype("f4")
    if not _FREE_NORMALS:
        return Cutter(whole, faces, attributes, normals)
    return Cutter(whole, faces, attributes | {("custom_normal", "FLOAT_VECTOR", "CORNER"): normals})


def _sources(
    given: np.ndarray, triangles: np.ndarray, positions: np.ndarray, shards: Outcome
) -> _Sources:
    """Inner faces take after the surface that is nearest to each of their corners."""
    vertices, tags = shards.faces.corner_vertices, shards.tags[shards.faces.corner_faces]
    of_vertex = np.full(len(positions), -1)
    of_vertex[vertices[tags >= 0]] = tags[tags >= 0] // solids.KINDS
    if len(deep := np.flatnonzero(of_vertex < 0)):
        tree = BVHTree.FromPolygons(given.tolist(), triangles.tolist(), all_triangles=True)
        of_vertex[deep] = [tree.find_nearest(point)[2] or 0 for point in positions[deep].tolist()]
    numbers = np.where(tags >= 0, tags // solids.KINDS, of_vertex[vertices])
    spokes = given[triangles[numbers]] - positions[vertices, None]
    areas = np.cross(spokes[:, [1, 2, 0]], spokes[:, [2, 0, 1]])
    weights = np.maximum(np.einsum("ijk,ik->ij", areas, areas.sum(axis=1)), 0.0)
    lost = np.flatnonzero(~weights.any(axis=1))  # in a triangle with no area
    weights[lost, lengths(spokes[lost]).argmin(axis=1)] = 1.0
    return _Sources(numbers, weights / weights.sum(axis=1, keepdims=True))


def _source_edges(
    given: Faces, corners: np.ndarray, shards: Outcome, sources: _Sources
) -> np.ndarray:
    """The edge of the whole that each edge of the shards runs along, or -1."""
    faces, tags = shards.faces, shards.tags[shards.faces.corner_faces]
    weights = np.maximum(sources.weights, sources.weights[faces.following])
    across = weights.argmin(axis=1)
    start, end = (corners[sources.triangles, (across + step) % 3] for step in (1, 2))
    is_along = (weights.min(axis=1) < _ON_SIDE) & (given.following[start] == end)
    is_along &= (tags >= 0) & (tags % solids.KINDS != solids.PATCH)
    edges = np.full(len(faces.edges), -1)
    edges[faces.corner_edges[is_along]] = given.corner_edges[start[is_along]]
    return edges


def _uv_density(positions: np.ndarray, triangles: np.ndarray, uvs: np.ndarray) -> float:
    """The length in UV space of a unit of length on the surface."""
    (a, b), (c, d) = np.moveaxis(uvs[:, 1:] - uvs[:, :1], 0, 2)
    area = lengths(area_vectors(positions, triangles)).sum()
    return float(np.sqrt(np.abs(a * d - b * c).sum() / 2.0 / area))


def _laid_flat(shards: Outcome, stretch: np.ndarray) -> np.ndarray:
    """(n, 2) for the corners of inner faces. Both sides of a crack get the same."""
    faces, positions = shards.faces, shards.faces.positions @ stretch.T
    is_cut = (shards.tags < 0)[faces.corner_faces]
    normals = _face_normals(shards, positions)[faces.corner_faces[is_cut]]
    # Any direction serves that a modelled face is unlikely to lie along or across.
    slant = np.array([0.113, 0.071, 0.991])
    across = directions(np.cross(slant, normals * np.sign(normals @ slant)[:, None]))
    up = directions(slant - normals * (normals @ slant)[:, None])
    points = positions[faces.corner_vertices[is_cut]]
    return np.column_stack([(points * across).sum(axis=1), (points * up).sum(axis=1)])


def _face_normals(shards: Outcome, positions: np.ndarray) -> np.ndarray:
    vectors = area_vectors(positions, shards.faces.corner_vertices[shards.triangles])
    return directions(
        np.column_stack([np.bincount(shards.triangle_faces, each) for each in vectors.T])
    )
