"""Gathers a surface's corners, ridges and faces into a tree of small spheres, sixteen to a cluster.

Each sphere is cut down to a disc, and knows which ways the surface in it faces. The smallest hold
one feature each.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.polygons import sums_by
from ..maths.arrays import directions, dots, lengths
from ..maths.lanes import LANES
from ..maths.structs import raw
from .matter import Matter
from .tables import ANY_WAY, CLUSTER, CORNER, FACET, FLAT_BEND, GROUP, RIDGE

# Radii of the whole shape that count as much as a radian between normals, in choosing neighbours.
_FACING_WEIGHT = 0.07
_MOST_EDGES = 8  # a vertex with more keeps the cone around its faces' normals
_WIDEST_SPREAD = 1.3  # normals in a cone of nearly a right angle no longer bound those between them
_HALF = 2.0**0.5  # the spread of half of all directions


class _Items(NamedTuple):
    """Features, or groups of them."""

    kinds: np.ndarray
    links: np.ndarray  # (n, 2)
    depths: np.ndarray
    ways: np.ndarray
    axes: np.ndarray
    spreads: np.ndarray
    surfaces: np.ndarray
    points: np.ndarray  # that span them
    owners: np.ndarray  # the item of each point


def build_clusters(matter: Matter, depths: np.ndarray) -> list[np.ndarray]:
    """Each surface's CLUSTER records, of which the last holds the root alone.

    `depths` is how much matter lies behind each polygon.
    """
    items, count = _features(matter, depths), len(matter.radii)
    levels: list[list[np.ndarray]] = [[] for _ in range(count)]
    built = np.zeros(count, int)  # clusters of each surface so far
    while len(items.kinds):
        centres, radii, rises = _discs(items)
        weights = _FACING_WEIGHT * matter.radii[items.surfaces] * (items.spreads < ANY_WAY)
        places = np.hstack([centres, items.axes * weights[:, None]])
        order, sizes = _neighbourhoods(places, items.surfaces)
        groups, lanes = np.empty((2, len(order)), int)
        groups[order] = np.repeat(np.arange(len(sizes)), sizes)
        lanes[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        level = np.zeros(len(sizes), CLUSTER)
        columns = {"radius": radii, "rise": rises, "spread": items.spreads, "depth": items.depths}
        columns |= {"kind": items.kinds, "link": items.links[:, 0], "end": items.links[:, 1]}
        level["centre"][groups, :, lanes], level["axis"][groups, :, lanes] = centres, items.axes
        level["way"][groups, :, lanes] = items.ways
        for name, column in columns.items():
            level[name][groups, lanes] = column
        for kind in (CORNER, RIDGE, FACET, GROUP):
            meets = (items.kinds + kind <= FACET) | (items.kinds == GROUP) | (kind == GROUP)
            level["meets"][:, kind] = np.bincount(groups, meets << lanes)
        surfaces = items.surfaces[order[np.cumsum(sizes) - sizes]]
        shares = np.bincount(surfaces, minlength=count)
        for own, share in zip(levels, np.split(raw(level), np.cumsum(shares)[:-1])):
            own.append(share)
        links = built[surfaces] + np.arange(len(sizes)) - surfaces.searchsorted(surfaces)
        built += shares
        goes_on = np.bincount(items.surfaces)[surfaces] > 1
        items = _only(_grouped(items, groups, links, surfaces), goes_on)
    return [np.concatenate(own).view(CLUSTER) for own in levels]


def _only(items: _Items, is_kept: np.ndarray) -> _Items:
    spans = is_kept[items.owners]
    owners = (np.cumsum(is_kept) - 1)[items.owners[spans]]
    return _Items._make([*(column[is_kept] for column in items[:-2]), items.points[spans], owners])


def _features(matter: Matter, depths: np.ndarray) -> _Items:
    """Hollow edges and corners are left out, since something else always touches first."""
    vertices, polygons, outward, surfaces, _ = matter
    counts, starts, corners = polygons.counts, polygons.starts, polygons.corners
    owner, every = np.repeat(np.arange(len(counts)), counts), np.arange(len(corners))
    following = starts[owner] + (every - starts[owner] + 1) % counts[owner]
    firsts, places = surfaces.searchsorted(surfaces), vertices[corners]
    rows = every + (starts - 2 * starts[firsts])[owner]  # in its surface's table of points
    normals = polygons.normals * np.where(outward < 0, -1.0, 1.0)[:, None]

    edges = directions(places[following] - places)
    inward = np.cross(polygons.normals[owner], edges)
    is_rim = lengths(polygons.wings) == 0
    across = -inward - np.where(is_rim[:, None], inward, polygons.wings)
    is_open = is_rim | (outward[owner] == 0)
    is_ridge = (lengths(across) > FLAT_BEND) & (is_open | (dots(across, normals[owner]) > 0))
    ends = np.sort(np.column_stack([corners, corners[following]]), axis=1).astype(np.int64)
    keys = (ends[:, 0] << 32 | ends[:, 1])[is_ridge]
    _, first, ridge_of = np.unique(keys, return_index=True, return_inverse=True)
    ridges = every[is_ridge][first]
    half_bends = np.arcsin(np.minimum(lengths(across[ridges]) / 2, 1.0))

    _, first, corner_of = np.unique(corners, return_index=True, return_inverse=True)
    axes, spreads = _corner_cones(corner_of, edges, normals[owner], is_open)
    is_peak = np.bincount(ends[ridges].ravel(), minlength=len(vertices))[corners[first]] > 1
    is_peak &= spreads >= 0
    # Beside a sliver, a corner's edges lie nearly in a plane and cannot tell outside from inside.
    # Its faces' normals, weighted by their angles, always can (Bærentzen and Aanæs 2005).
    angles = np.arccos(np.clip(-dots(edges, edges[following]), -1.0, 1.0))
    outside = directions(sums_by(corner_of[following], normals[owner] * angles[:, None]))
    is_wide = spreads >= _WIDEST_SPREAD
    has_sides = (np.bincount(corner_of, is_open) == 0) & outside.any(axis=1)
    axes[is_wide], spreads[is_wide] = outside[is_wide], np.where(has_sides, _HALF, ANY_WAY)[is_wide]
    peaks = first[is_peak]

    sheets = np.flatnonzero(outward == 0)
    faces, on_sheet = np.concatenate([np.arange(len(counts)), sheets]), outward[owner] == 0
    sizes = len(peaks), len(ridges), len(faces)
    of_ridge, of_face = sizes[0] + np.arange(sizes[1]), sizes[0] + sizes[1]
    of_back = of_face + len(counts) + np.searchsorted(sheets, owner[on_sheet])
    starts_and_ends = (
        [rows[peaks], rows[ridges], faces - firsts[faces]],
        [rows[peaks], rows[following[ridges]], faces - firsts[faces]],
    )
    return _Items(
        np.repeat([CORNER, RIDGE, FACET], sizes),
        np.column_stack([np.concatenate(each) for each in starts_and_ends]),
        np.concatenate(
            [
                -_greatest(corner_of, -depths[owner])[is_peak],
                -_greatest(ridge_of, -depths[owner[is_ridge]]),
                depths[faces],
            ]
        ),
        np.pad(edges[ridges], (sizes[::2], (0, 0))),
        np.vstack([axes[is_peak], directions(across[ridges]), normals, -normals[sheets]]),
        np.concatenate(
            [
                spreads[is_peak],
                2 * np.sin(half_bends / 2),
                np.zeros(len(faces)),
            ]
        ),
        surfaces[np.concatenate([owner[peaks], owner[ridges], faces])],
        places[np.concatenate([peaks, ridges, following[ridges], every, every[on_sheet]])],
        np.concatenate([np.arange(sizes[0]), of_ridge, of_ridge, of_face + owner, of_back]),
    )


def _corner_cones(
    corner_of: np.ndarray, edges: np.ndarray, normals: np.ndarray, is_open: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The axis and spread of the directions in which each vertex is foremost; negative if none."""
    axes, valences = directions(sums_by(corner_of, normals)), np.bincount(corner_of)
    spreads = _greatest(corner_of, np.where(is_open, ANY_WAY, lengths(normals - axes[corner_of])))
    by_vertex, starts = np.argsort(corner_of, kind="stable"), np.cumsum(valences) - valences
    for valence in range(3, _MOST_EDGES + 1):
        chosen = np.flatnonzero((valences == valence) & (spreads < _WIDEST_SPREAD))
        own = edges[by_vertex[starts[chosen, None] + np.arange(valence)]]
        one, other = np.triu_indices(valence, 1)
        rays = directions(np.cross(own[:, one], own[:, other]))  # the cone's edges are among these
        rays *= np.sign(dots(rays, axes[chosen, None]))[..., None]
        is_edge = ((rays @ own.swapaxes(1, 2)).max(axis=2) < FLAT_BEND) & rays.any(axis=2)
        axes[chosen] = directions((rays * is_edge[..., None]).sum(axis=1))
        spreads[chosen] = np.where(is_edge, lengths(rays - axes[chosen, None]), -1.0).max(axis=1)
    return axes, spreads


def _grouped(
    items: _Items, groups: np.ndarray, clusters: np.ndarray, surfaces: np.ndarray
) -> _Items:
    axes = directions(sums_by(groups, items.axes))
    spreads = _greatest(groups, lengths(items.axes - axes[groups]) + items.spreads)
    return _Items(
        np.full(len(axes), GROUP),
        np.outer(clusters, (1, 0)),
        _greatest(groups, items.depths),
        np.zeros_like(axes),
        axes,
        np.minimum(spreads, ANY_WAY),
        surfaces,
        items.points,
        groups[items.owners],
    )


def _discs(items: _Items) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's centre and radius, and how far it rises and falls along its axis."""
    points, owners, axes = items.points, items.owners, items.axes
    centres = np.column_stack([_greatest(owners, x) - _greatest(owners, -x) for x in points.T]) / 2
    heights = dots(points - centres[owners], axes[owners])
    top, bottom = _greatest(owners, heights), -_greatest(owners, -heights)
    centres += axes * ((top + bottom) / 2)[:, None]
    radii = _greatest(owners, lengths(points - centres[owners]))
    return centres, radii, np.where(axes.any(axis=1), (top - bottom) / 2, radii)


def _neighbourhoods(places: np.ndarray, surfaces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order of the places, and the sizes of its runs: few, and each close together."""
    order, sizes = np.argsort(surfaces, kind="stable"), np.unique(surfaces, return_counts=True)[1]
    while (is_long := sizes > LANES).any():
        at, own = np.flatnonzero(np.repeat(is_long, sizes)), sizes[is_long]
        starts, owner = np.cumsum(own) - own, np.repeat(np.arange(len(own)), own)
        offsets = places[order[at]]
        offsets -= (np.add.reduceat(offsets, starts) / own[:, None])[owner]
        scatter = np.add.reduceat(offsets[:, :, None] * offsets[:, None], starts)
        longest = np.linalg.eigh(scatter)[1][:, :, -1]
        order[at] = order[at][np.lexsort(((offsets * longest[owner]).sum(axis=1), owner))]
        runs = -(-sizes // LANES)
        left = sizes * (runs // 2) // runs
        sizes = np.column_stack([left, sizes - left]).ravel()
        sizes = sizes[sizes > 0]
    return order, sizes


def _greatest(owner: np.ndarray, values: np.ndarray) -> np.ndarray:
    greatest = np.full(owner.max(initial=-1) + 1, -np.inf)
    np.maximum.at(greatest, owner, values)
    return greatest
