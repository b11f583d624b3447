"""Joins a mesh's triangles into convex polygons, so that a flat face is one however it is cut."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maths.arrays import directions, dots, lengths
from .clean import area_vectors
from .partition import convex_parts
from .topology import Sides, components, orient, sides_of

_NOISE = 5e-7  # what Blender's 32-bit coordinates can be off by, as a share of the largest
_MOST_BEND = 1e-3  # radians between triangles of one face, however small they are
_SAME_AREA = 1e-4
_ANY_WAY = (0.3713, 0.5571, 0.7428)  # off all axes, so that rounding seldom decides an order
_MOST_NOTCHED_CORNERS = 4096  # in all; beyond, such faces keep their own triangles

Mesh = tuple[np.ndarray, np.ndarray]  # vertices and triangles


class Polygons(NamedTuple):
    """They are ordered by place, and each one's corners run anticlockwise about its normal."""

    corners: np.ndarray  # vertices, of each polygon in turn
    counts: np.ndarray
    normals: np.ndarray
    centres: np.ndarray
    # The direction in which the surface goes on past the edge that starts at each corner, or zero.
    wings: np.ndarray
    faces: np.ndarray  # the flat face, or the lone triangle, that each is part of
    face_of_triangle: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    def fans(self) -> tuple[np.ndarray, np.ndarray]:
        """Triangles between the corners alone, and the polygon of each."""
        owner = np.repeat(np.arange(len(self.counts)), self.counts - 2)
        second = np.arange(len(owner)) + 2 * owner + 1
        return self.corners[np.column_stack([self.starts[owner], second, second + 1])], owner


class _Surface(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray  # wound alike
    vectors: np.ndarray  # normal times area
    sides: Sides
    twins: np.ndarray  # the other side at each side's edge, or -1
    noise: np.ndarray  # m, for each triangle
    meshes: np.ndarray  # which one each triangle is of


class _Outlines(NamedTuple):
    sides: np.ndarray  # those that start at a corner, face by face
    following: np.ndarray  # the next corner among them
    is_sound: np.ndarray  # of each face: its outline does not touch itself
    is_convex: np.ndarray


class _Corners(NamedTuple):
    """Of polygons, in no order."""

    vertices: np.ndarray
    wings: np.ndarray
    faces: np.ndarray
    polygons: np.ndarray  # numbered from 0 in each face


def polygons_of(vertices: np.ndarray, triangles: np.ndarray, most_corners: int) -> Polygons:
    """A welded mesh's flat faces give polygons that depend on their outlines alone."""
    return polygons_of_each([(vertices, triangles)], most_corners)[0]


def polygons_of_each(meshes: Sequence[Mesh], most_corners: int) -> list[Polygons]:
    """As `polygons_of`, in one pass: with small meshes, NumPy's calls cost more than their work."""
    vertices, triangles, firsts = laid_together(meshes)
    owners = np.repeat(np.arange(len(meshes)), np.diff(firsts[:, 1]))
    noise = _NOISE * np.array([np.abs(own).max() for own, _ in meshes])[owners]
    every = _polygons(vertices, triangles, noise, owners, most_corners)
    rows = owners[every.faces].searchsorted(np.arange(len(meshes) + 1))
    corners = np.append(0, np.cumsum(every.counts))[rows]
    found = []
    for index, (first_vertex, first) in enumerate(firsts[:-1].tolist()):
        own, at = slice(*rows[index : index + 2]), slice(*corners[index : index + 2])
        columns = every.counts[own], every.normals[own], every.centres[own], every.wings[at]
        faces = every.faces[own], every.face_of_triangle[first : firsts[index + 1, 1]]
        found.append(
            Polygons(every.corners[at] - first_vertex, *columns, faces[0] - first, faces[1] - first)
        )
    return found


def laid_together(meshes: Sequence[Mesh]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One mesh of all, and each one's first vertex and triangle, with a last row for the end."""
    firsts = np.cumsum([(0, 0), *((len(own), len(faces)) for own, faces in meshes)], axis=0)
    triangles = [faces + first for (_, faces), first in zip(meshes, firsts[:, 0].tolist())]
    return np.concatenate([own for own, _ in meshes]), np.concatenate(triangles), firsts


def _polygons(
    vertices: np.ndarray,
    triangles: np.ndarray,
    noise: np.ndarray,
    meshes: np.ndarray,
    most_corners: int,
) -> Polygons:
    triangles = orient(triangles)[0]
    sides = sides_of(triangles)
    twins = np.full(len(sides.start), -1)
    twins[sides.pairs] = sides.pairs[:, ::-1]
    vectors = area_vectors(vertices, triangles)
    surface = _Surface(vertices, triangles, vectors, sides, twins, noise, meshes)
    face_of, every = _flat_regions(surface), np.arange(len(triangles))
    outline = _outlines(surface, face_of)
    face_of_corner = face_of[outline.sides // 3]
    counts = np.bincount(face_of_corner, minlength=len(triangles))
    is_face = (
        outline.is_sound & (counts >= 3) & (np.bincount(face_of, minlength=len(triangles)) > 1)
    )
    is_whole = is_face & outline.is_convex & (counts <= most_corners)
    areas = np.bincount(face_of, lengths(surface.vectors), len(triangles))
    notched = np.flatnonzero(is_face & ~is_whole & (counts <= _MOST_NOTCHED_CORNERS))
    notched = notched[np.argsort(-areas[notched].astype(np.float32), kind="stable")]
    spent, affordable = np.zeros(meshes[-1] + 1, int), np.zeros(len(triangles), bool)
    for face in notched.tolist():
        spent[meshes[face]] += counts[face]
        affordable[face] = spent[meshes[face]] <= _MOST_NOTCHED_CORNERS
    parts = _partition(surface, outline, face_of, affordable, most_corners)
    while True:
        joined = is_whole[face_of] | np.isin(face_of, parts.faces)
        alone = 3 * np.flatnonzero(~joined)[:, None] + np.arange(3)
        chosen = np.concatenate([outline.sides[is_whole[face_of_corner]], alone.ravel()])
        polygons = _assemble(surface, chosen, np.where(joined, face_of, every), parts)
        misfits = np.unique(face_of[joined & ~_fits(surface, polygons)[polygons.face_of_triangle]])
        if not len(misfits):
            return polygons
        is_whole[misfits], is_kept = False, ~np.isin(parts.faces, misfits)
        parts = _Corners(*(column[is_kept] for column in parts))


def _flat_regions(surface: _Surface) -> np.ndarray:
    vertices, triangles, vectors, sides, _, noise, _ = surface
    longest = lengths(vertices[sides.end] - vertices[sides.start]).reshape(-1, 3).max(axis=1)
    wobble = noise * longest / (2 * lengths(vectors))  # radians that a normal can be off by
    normals = directions(vectors)
    one, other = sides.pairs.T // 3
    bends = lengths(normals[one] - normals[other])
    flat = bends <= np.minimum(wobble[one] + wobble[other], _MOST_BEND)
    return components(len(triangles), one[flat], other[flat])


def _outlines(surface: _Surface, region_of: np.ndarray) -> _Outlines:
    vertices, _, vectors, sides, twins, noise, _ = surface
    beyond = np.where(twins >= 0, region_of[twins // 3], -1)
    rim = np.flatnonzero(beyond != np.repeat(region_of, 3))
    keys = region_of[rim // 3].astype(np.int64) << 32 | sides.start[rim]
    order = np.argsort(keys)
    rim, keys = rim[order], keys[order]
    wanted = keys >> 32 << 32 | sides.end[rim]
    following = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    edges = vertices[sides.end[rim]] - vertices[sides.start[rim]]
    along, sizes = directions(edges), lengths(edges)
    turns = dots(np.cross(along, along[following]), directions(vectors)[rim // 3])
    wobble = noise[rim // 3] / np.minimum(sizes, sizes[following])
    is_sound, is_convex = np.ones((2, len(region_of)), bool)
    is_sound[keys[(keys[following] != wanted) | (np.diff(keys, prepend=-1) == 0)] >> 32] = False
    is_convex[keys[turns < -wobble] >> 32] = False
    # A straight edge has a corner where its neighbour changes, since each edge has one wing.
    turning = (np.abs(turns) > wobble) | (beyond[rim] != beyond[rim[following]])
    is_corner = np.zeros(len(rim), bool)
    is_corner[following[turning | (dots(along, along[following]) < 0)]] = True
    straight = np.flatnonzero(~is_corner[following])
    for _ in range(len(straight).bit_length() + 1):  # each round leaps twice as far
        following[straight] = following[following[straight]]
        straight = straight[~is_corner[following[straight]]]
    return _Outlines(
        rim[is_corner], (np.cumsum(is_corner) - 1)[following[is_corner]], is_sound, is_convex
    )


def _wings(surface: _Surface, chosen: np.ndarray) -> np.ndarray:
    vertices, triangles, _, sides, twins, *_ = surface
    starts, twin = vertices[sides.start[chosen]], twins[chosen]
    along = directions(vertices[sides.end[chosen]] - starts)
    wings = vertices[triangles[twin // 3, (twin + 2) % 3]] - starts
    wings = directions(wings - along * dots(wings, along)[:, None])
    return np.where((twin >= 0)[:, None], wings, 0.0)


def _partition(
    surface: _Surface,
    outline: _Outlines,
    face_of: np.ndarray,
    is_wanted: np.ndarray,
    most_corners: int,
) -> _Corners:
    """The convex parts of the wanted faces, but for those whose outlines are unsound."""
    faces, vertices = face_of[outline.sides // 3], surface.sides.start[outline.sides]
    points, normals = surface.vertices[vertices], directions(sums_by(face_of, surface.vectors))
    across = directions(np.cross(normals, _ANY_WAY))
    flat = np.column_stack(
        [dots(points, way[faces]) for way in (across, np.cross(normals, across))]
    )
    wanted, edges = np.flatnonzero(is_wanted), list[tuple[int, int, int]]()
    for first, last in faces.searchsorted(np.column_stack([wanted, wanted + 1])).tolist():
        following = outline.following[first:last] - first
        if sorted(following.tolist()) != list(range(last - first)):
            continue
        for number, loop in enumerate(
            convex_parts(flat[first:last], following, most_corners) or ()
        ):
            edges += ((first + a, first + b, number) for a, b in zip(loop, loop[1:] + loop[:1]))
    starts, ends, numbers = np.array(edges, int).reshape(-1, 3).T
    onward = directions(np.cross(points[ends] - points[starts], normals[faces[starts]]))
    is_rim = outline.following[starts] == ends
    wings = np.where(is_rim[:, None], _wings(surface, outline.sides[starts]), onward)
    return _Corners(vertices[starts], wings, faces[starts], numbers)


def _assemble(
    surface: _Surface, chosen: np.ndarray, face_of: np.ndarray, parts: _Corners
) -> Polygons:
    """From the sides that start at the corners of whole faces, and the parts of the others."""
    whole = surface.sides.start[chosen], _wings(surface, chosen), face_of[chosen // 3], 0 * chosen
    corners, wings, faces, numbers = map(np.concatenate, zip(whole, parts))
    keys, owner = np.unique(faces.astype(np.int64) << 32 | numbers, return_inverse=True)
    points, counts = surface.vertices[corners], np.bincount(owner)
    centres = sums_by(owner, points) / counts[:, None]
    normals = directions(sums_by(face_of, surface.vectors))[keys >> 32]
    across, spokes = directions(np.cross(normals, _ANY_WAY))[owner], points - centres[owner]
    angles = np.arctan2(dots(spokes, np.cross(normals[owner], across)), dots(spokes, across))
    by_place = np.lexsort((*centres.astype(np.float32).T, surface.meshes[keys >> 32]))
    order = np.lexsort((angles, np.argsort(by_place)[owner]))
    each = counts[by_place], normals[by_place], centres[by_place]
    return Polygons(corners[order], *each, wings[order], keys[by_place] >> 32, face_of)


def _fits(surface: _Surface, polygons: Polygons) -> np.ndarray:
    """For each face. Many slight bends can add up to a curve, of the surface or of its outline."""
    vertices, face_of, count = surface.vertices, polygons.face_of_triangle, len(surface.triangles)
    example = np.zeros(count, int)
    example[polygons.faces] = np.arange(len(polygons.faces))
    offsets = vertices[surface.triangles] - polygons.centres[example[face_of], None]
    heights = np.abs(dots(offsets, polygons.normals[example[face_of], None])).max(axis=1)
    fans, owner = polygons.fans()
    areas = np.bincount(polygons.faces[owner], lengths(area_vectors(vertices, fans)), count)
    true_areas = np.bincount(face_of, lengths(surface.vectors), count)
    is_flat = np.bincount(face_of, heights > 2 * surface.noise, count) == 0
    return is_flat & (np.abs(areas - true_areas) <= _SAME_AREA * true_areas)


def sums_by(owner: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The sum of each owner's vectors."""
    return np.stack([np.bincount(owner, column) for column in vectors.T], axis=1)
