"""Makes of any triangles shells that a boolean can cut: closed, and facing away from matter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ....engine.geometry.clean import MeshError, area_vectors, diagonal, first_duplicates
from ....engine.geometry.mass import SHEET_THICKNESS
from ....engine.geometry.solid import solid_of
from ....engine.geometry.topology import components, orient, sides_of
from ....engine.maths.arrays import lengths
from . import booleans
from .booleans import Polygons

# A solid's face is tagged with KINDS times the number of a given triangle, plus one of these.
KINDS = 3
FRONT = 0  # lies in that triangle
BACK = 1  # faces the other way: it has been turned over, or is the other side of a sheet
PATCH = 2  # closes a hole or a sheet's rim beside it

_STEEPEST = 0.5  # cosine; at a sharper fold a sheet gets thinner, rather than growing a spike


def shells_of(positions: np.ndarray, triangles: np.ndarray) -> Polygons:
    """Triangles. Holes are closed and sheets thickened, as they are to work out a body's mass."""
    triangles, numbers = _sewn(positions, triangles)
    if not len(triangles) or not area_vectors(positions, triangles).any():
        raise MeshError("has no faces with any area")
    judged = solid_of(positions, triangles)
    kinds = np.where(judged.triangles[:, 0] == triangles[:, 0], FRONT, BACK)
    whole = Polygons.of_triangles(positions, judged.triangles, numbers * KINDS + kinds)
    # What is neither solid nor a sheet is a wall inside a solid, if there is one.
    is_sheet = judged.is_sheet if judged.is_solid.any() else ~judged.is_solid
    shells = []
    if judged.is_solid.any():
        shells.append(_capped(_apart(whole.only(np.flatnonzero(judged.is_solid)))))
    if is_sheet.any():
        thickness = SHEET_THICKNESS * diagonal(positions[triangles.ravel()])
        shells.append(_thickened(_apart(whole.only(np.flatnonzero(is_sheet))), thickness))
    solid = booleans.as_it_is(booleans.joined(shells)).triangulated
    if not solid.volume > 0.0:
        raise MeshError("encloses no volume")
    return solid


def turned_over(surface: Polygons) -> Polygons:
    numbers, kinds = np.divmod(surface.tags, KINDS)
    tags = numbers * KINDS + np.array([BACK, FRONT, PATCH])[kinds]
    return Polygons.of_triangles(surface.positions, surface.triangles[:, ::-1], tags)


def _patches(tags: np.ndarray) -> np.ndarray:
    return tags - tags % KINDS + PATCH


def _sewn(positions: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Joined across seams, without repeats, and their old numbers. Closed parts stay apart."""
    sides = sides_of(triangles)
    on_rim = np.unique(np.stack([sides.start, sides.end])[:, sides.sharing == 1])
    merged = np.arange(len(positions))
    if len(on_rim):
        merged[on_rim] = on_rim[first_duplicates(positions[on_rim])]
    triangles = merged[triangles]
    ordered = np.sort(triangles, axis=1)
    kept = np.sort(np.unique(ordered, axis=0, return_index=True)[1])
    kept = kept[(np.diff(ordered[kept], axis=1) != 0).all(axis=1)]
    return triangles[kept], kept


def _apart(surface: Polygons) -> Polygons:
    """Triangles share a vertex only where they hang together round it, by edges of one part."""
    triangles = surface.triangles
    if not len(triangles):
        return surface
    parts = np.repeat(orient(triangles)[1], 3).astype(np.int64)
    own = np.unique(parts * len(surface.positions) + triangles.ravel(), return_inverse=True)[1]
    sides = sides_of(own.reshape(-1, 3))
    one, other = sides.pairs[sides.start[sides.pairs[:, 0]] == sides.end[sides.pairs[:, 1]]].T
    following = np.arange(triangles.size).reshape(-1, 3)[:, [1, 2, 0]].ravel()
    fans = components(
        triangles.size,
        np.concatenate([one, following[one]]),
        np.concatenate([following[other], other]),
    )
    firsts, vertices = np.unique(fans, return_inverse=True)
    positions = surface.positions[surface.corner_vertices[firsts]]
    return surface._replace(positions=positions, corner_vertices=vertices)


def _capped(surface: Polygons) -> Polygons:
    sides = sides_of(surface.triangles)
    rim = np.flatnonzero(sides.sharing == 1)
    holes = list(_loops(rim.tolist(), sides.end[rim].tolist(), sides.start[rim].tolist()))
    if not holes:
        return surface
    beside = np.array([hole[0] // 3 for hole in holes])
    return Polygons(
        surface.positions,
        np.concatenate([surface.sizes, [len(hole) for hole in holes]]),
        np.concatenate([surface.corner_vertices, sides.end[np.concatenate(holes)]]),
        np.concatenate([surface.tags, _patches(surface.tags[beside])]),
    )


def _loops(sides: list[int], starts: list[int], ends: list[int]) -> Iterator[list[int]]:
    leaving = defaultdict(list)
    for side, start, end in zip(sides, starts, ends):
        leaving[start].append((side, end))
    for first in starts:
        loop, vertex = [], first
        while leaving[vertex]:
            side, vertex = leaving[vertex].pop()
            loop.append(side)
        if len(loop) > 2:
            yield loop


def _thickened(sheet: Polygons, thickness: float) -> Polygons:
    """Backwards, so that the front stays where it is."""
    triangles, count = sheet.triangles, len(sheet.positions)
    vectors = area_vectors(sheet.positions, triangles)
    sums = np.zeros((count, 3))
    np.add.at(sums, triangles, vectors[:, None])
    areas = np.bincount(triangles.ravel(), np.repeat(lengths(vectors), 3), count)
    spans = np.maximum(lengths(sums), np.finfo(float).tiny)
    depths = thickness / np.maximum(spans / np.maximum(areas, spans), _STEEPEST)
    behind = sheet.positions - sums / spans[:, None] * depths[:, None]
    sides = sides_of(triangles)
    rim = np.flatnonzero(sides.sharing == 1)
    start, end = sides.start[rim], sides.end[rim]
    walls = np.stack([end, start, start + count, end, start + count, end + count], axis=1)
    rim_tags = np.repeat(_patches(sheet.tags[rim // 3]), 2)
    return Polygons.of_triangles(
        np.concatenate([sheet.positions, behind]),
        np.concatenate([triangles, triangles[:, ::-1] + count, walls.reshape(-1, 3)]),
        np.concatenate([sheet.tags, turned_over(sheet).tags, rim_tags]),
    )
