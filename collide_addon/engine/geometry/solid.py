"""Decides which parts of a welded mesh enclose matter, whatever way their normals point."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.arrays import lengths
from .clean import area_vectors
from .topology import components, orient, sides_of

# A part whose holes are a smaller share of its area is a solid with gaps, like a scan or Suzanne's
# head. An open box or a cup has about 0.2.
_LARGEST_GAP = 0.07
_THINNEST = 1e-7  # volume / area^1.5 below which a part encloses nothing
_SURELY_SOLID = 1e-6  # volume / size³; what is thinner may be a folded sheet
_MOST_CONTAINERS = 64  # only the largest parts are searched for cavities
_MOST_CAVITIES = 64  # in each
_MOST_PLUGS = 256  # only the largest holes are checked for being plugged,
_PLUG_BUDGET = 2_000_000  # and no more than keeps holes times faces below this


class Solid(NamedTuple):
    vertices: np.ndarray  # the mesh's own, then one in the middle of each hole
    triangles: np.ndarray  # the mesh's faces in order; those of solid parts face away from matter
    is_solid: np.ndarray  # per face
    is_sheet: np.ndarray  # per face: in a part with open edges. The rest are walls between solids
    caps: np.ndarray  # extra faces that close the holes of solid parts


def solid_of(vertices: np.ndarray, triangles: np.ndarray, fill_cavities: bool = False) -> Solid:
    """Closed parts are solid, and a closed part wholly inside a solid one is a cavity."""
    if plain := plain_volume(vertices, triangles):  # the commonest case, and several times quicker
        every = np.ones(len(triangles), bool)
        return Solid(
            vertices, triangles[:, :: 1 if plain > 0 else -1], every, ~every, triangles[:0]
        )
    triangles, parts = orient(triangles)
    count = parts.max() + 1
    vertices, caps, cap_parts, is_gap = _caps(vertices, triangles, parts)
    faces, owners = np.concatenate([triangles, caps]), np.concatenate([parts, cap_parts])
    vectors = area_vectors(vertices, faces)
    areas = lengths(vectors)
    area = np.bincount(parts, areas[: len(parts)])
    heights = np.einsum("ij,ij->i", vertices[faces[:, 0]] - vertices[0], vectors)
    volume = np.bincount(owners, heights) / 3
    gap_areas = areas[len(parts) :] * is_gap
    gaps = np.bincount(cap_parts, gap_areas, count)
    doubtful = (gaps >= _LARGEST_GAP * area)[cap_parts] & is_gap
    if count > 1 and doubtful.any():
        outward = np.where(volume[owners, None] < 0, faces[:, ::-1], faces)
        holes = outward[len(parts) :][doubtful], cap_parts[doubtful]
        gap_areas[doubtful] *= ~_plugged(vertices, outward[: len(parts)], parts, *holes)
        gaps = np.bincount(cap_parts, gap_areas, count)
    solid = (gaps < _LARGEST_GAP * area) & (np.abs(volume) > _THINNEST * area**1.5)
    turn = solid & (volume < 0)
    if np.count_nonzero(solid) > 1 and not fill_cavities:
        turn ^= _cavities(vertices, faces, owners, np.abs(volume) * solid)
    faces = np.where(turn[owners, None], faces[:, ::-1], faces)
    sheet = ~solid & (np.bincount(cap_parts, is_gap, count) > 0)
    caps = faces[len(parts) :][solid[cap_parts]]
    return Solid(vertices, faces[: len(parts)], solid[parts], sheet[parts], caps)


def plain_volume(vertices: np.ndarray, triangles: np.ndarray) -> float:
    """Of one closed part whose faces are wound alike, and negative if it is inside out. Else 0."""
    starts, ends = triangles.ravel().astype(np.int64), triangles[:, [1, 2, 0]].ravel()
    keys, reversed_keys = starts << 32 | ends, ends.astype(np.int64) << 32 | starts
    there, back = keys.argsort(), reversed_keys.argsort()  # each side, and its twin
    if (keys[there] != reversed_keys[back]).any() or not np.diff(keys[there]).all():
        return 0.0
    if components(len(triangles), there // 3, back // 3).any():
        return 0.0
    offsets = vertices - vertices[0]
    volume = float(np.linalg.det(offsets[triangles]).sum()) / 6.0
    return volume if abs(volume) > _SURELY_SOLID * np.abs(offsets).max() ** 3 else 0.0


def solid_angles(corners: np.ndarray) -> np.ndarray:
    """The signed solid angle of each (3, 3) triangle from the origin (Van Oosterom, Strackee)."""
    a, b, c = np.moveaxis(corners, -2, 0)
    la, lb, lc = lengths(a), lengths(b), lengths(c)
    below = la * lb * lc + (a * b).sum(-1) * lc + (b * c).sum(-1) * la + (c * a).sum(-1) * lb
    return 2 * np.arctan2((a * np.cross(b, c)).sum(-1), below)


def _caps(
    vertices: np.ndarray, triangles: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Fans that close each part's rims: vertices, faces, their parts, and which span real gaps.

    A rim where three or more faces meet, as between joined boxes, is no gap.
    """
    sides = sides_of(triangles)
    rim = np.flatnonzero(sides.sharing != 2)
    if len(rim) == 0:
        return vertices, triangles[:0], parts[:0], np.zeros(0, bool)
    start, end, owners = sides.start[rim], sides.end[rim], parts[rim // 3]
    keys = np.tile(owners, 2).astype(np.int64) << 32 | np.concatenate([start, end])
    nodes, links = np.unique(keys, return_inverse=True)
    first, second = links.reshape(2, -1)
    loops = np.unique(components(len(nodes), first, second)[first], return_inverse=True)[1]
    sums = np.stack([np.bincount(loops, vertices[start, axis]) for axis in range(3)], axis=1)
    caps = np.stack([end, start, len(vertices) + loops], axis=1).astype(triangles.dtype)
    vertices = np.concatenate([vertices, sums / np.bincount(loops)[:, None]])
    return vertices, caps, owners, sides.sharing[rim] == 1


def _plugged(
    vertices: np.ndarray,
    triangles: np.ndarray,
    parts: np.ndarray,
    caps: np.ndarray,
    cap_parts: np.ndarray,
) -> np.ndarray:
    """Which caps lie in or under other parts: a leg's top in a seat, a teapot's under its lid."""
    middles, first, holes = np.unique(caps.max(axis=1), return_index=True, return_inverse=True)
    vectors = area_vectors(vertices, caps)
    spans = np.stack([np.bincount(holes, column) for column in vectors.T], axis=1)
    areas, corners = lengths(spans), vertices[triangles]
    plugged = np.zeros(len(middles), bool)
    for hole in np.argsort(-areas, kind="stable")[: min(_MOST_PLUGS, _PLUG_BUDGET // len(parts))]:
        step = spans[hole] * 0.02 / np.sqrt(areas[hole] or 1.0)
        other = parts != cap_parts[first[hole]]
        around = corners[other] - vertices[middles[hole]]
        from_within, from_without = solid_angles(np.stack([around + step, around - step]))
        ahead = (around.mean(axis=1) + step) @ step > 0
        covered = np.abs(np.bincount(parts[other], from_within * ahead)).sum() / (2 * np.pi)
        plugged[hole] = max(covered, from_without.sum() / (4 * np.pi)) > 0.7
    return plugged[holes]


def _cavities(
    vertices: np.ndarray, faces: np.ndarray, owners: np.ndarray, volumes: np.ndarray
) -> np.ndarray:
    """Which parts lie inside an odd number of others, going by their six outermost vertices."""
    order = np.argsort(owners, kind="stable")
    corners = vertices[faces[order]]
    starts = np.searchsorted(owners[order], np.arange(len(volumes) + 1))
    low = np.minimum.reduceat(corners.min(axis=1), starts[:-1])
    high = np.maximum.reduceat(corners.max(axis=1), starts[:-1])
    by_size = np.argsort(-volumes, kind="stable")[: np.count_nonzero(volumes)]
    is_cavity = np.zeros(len(volumes), bool)
    for outer in by_size[:_MOST_CONTAINERS]:
        boxed = ((low > low[outer]) & (high < high[outer])).all(axis=1)
        shell = corners[starts[outer] : starts[outer + 1]]
        for inner in by_size[boxed[by_size]][:_MOST_CAVITIES]:
            points = corners[starts[inner] : starts[inner + 1]].reshape(-1, 3)
            probes = points[np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])]
            if all(abs(solid_angles(shell - probe).sum()) > 2 * np.pi for probe in probes):
                is_cavity[inner] ^= True
    return is_cavity
