"""Cuts a solid by its cells, and checks what comes out."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from ....engine.geometry.clean import MeshError, area_vectors, diagonal
from ....engine.maths.arrays import lengths
from ..splitting import parts
from . import booleans, overlaps
from .booleans import Outcome, Polygons
from .cells import Cells

_VOLUME_ERROR = 5e-4  # share of the whole
_TANGLED_ERROR = 0.02  # the merged solid may count small overlaps twice, and an exact cut does not
_FILM = 2e-6  # share of the diagonal; a part as thin comes of rounding, where a wall met a face


class Shards(NamedTuple):
    polygons: Polygons  # tags are the solid's; on a cut, the complement of a wall's number
    owners: np.ndarray  # the shard of each face
    volumes: np.ndarray
    centres: np.ndarray  # of mass
    cracks: np.ndarray  # for each face: its crack, negative on one side, or 0 on the surface


def cut(
    solid: Polygons, shells: Polygons, cells: Cells, show: Callable[[float], None]
) -> Generator[None, None, Shards]:
    """Shows the share done. One boolean cuts all cells of a colour, so about ten do it all.

    The `solid` is the `shells` merged. Rounding can leave it crossing itself, so they are swollen
    and merged again. The last resort is to merge and cut at once, in exact numbers.
    """
    operands = [solid]
    for solver, attempt in itertools.product(booleans.solvers(), range(2)):
        if attempt == len(operands):
            operands.append((yield from overlaps.merged(overlaps.swollen(shells))))
        shards = yield from _cut(operands[attempt], cells, solver, False, show)
        if (
            shards
            and shards.polygons.is_manifold
            and _fill(shards, operands[attempt], _VOLUME_ERROR)
        ):
            return shards
    shards = yield from _cut(shells, cells, "EXACT", True, show)
    if shards and _fill(shards, solid, _TANGLED_ERROR):
        return shards
    raise MeshError(
        "is too tangled to cut into closed pieces; try another seed, or a Remesh modifier"
    )


def _cut(
    solid: Polygons, cells: Cells, solver: str, is_tangled: bool, show: Callable[[float], None]
) -> Generator[None, None, Shards | None]:
    """None if a piece is open."""
    walls = cells.walls._replace(tags=~np.arange(len(cells.owners)))
    colours, size = np.unique(cells.colours), diagonal(solid.positions)
    cracks, found = _cracks_of(cells), []
    for done, colour in enumerate(colours):
        show(done / len(colours))
        yield
        own = walls.only(np.flatnonzero(cells.colours[cells.owners] == colour))
        outcome = booleans.intersection(solid, own, solver, is_tangled)
        if len(outcome.tags):
            found.append(_shards_of(outcome, size, cracks))
            if not found[-1].polygons.is_closed:
                return None
    return _joined(found) if found else None


def _fill(shards: Shards, solid: Polygons, error: float) -> bool:
    return bool(abs(shards.volumes.sum() / solid.volume - 1.0) < error)


def _shards_of(outcome: Outcome, size: float, cracks: np.ndarray) -> Shards:
    faces = outcome.faces
    owners = parts.solid_parts(faces)
    triangles, of_triangle = (
        faces.corner_vertices[outcome.triangles],
        owners[outcome.triangle_faces],
    )
    # Each is measured from a point of its own, or a crumb's volume would drown in rounding.
    anchors = np.zeros((owners.max() + 1, 3))
    anchors[of_triangle] = faces.positions[triangles[:, 0]]
    corners = faces.positions[triangles] - anchors[of_triangle, None]
    vectors = area_vectors(faces.positions, triangles)
    cones = (corners[:, 0] * vectors).sum(axis=1) / 3.0
    volumes = np.bincount(of_triangle, cones)
    moments = [np.bincount(of_triangle, cones * each) for each in corners.sum(axis=1).T / 4.0]
    is_kept = volumes > _FILM * size * np.bincount(of_triangle, lengths(vectors)) / 2.0
    centres = anchors[is_kept] + np.column_stack(moments)[is_kept] / volumes[is_kept, None]
    kept = np.flatnonzero(is_kept[owners])
    numbers = np.cumsum(is_kept) - 1
    polygons = outcome.polygons.only(kept)
    own = np.where(polygons.tags < 0, cracks[np.maximum(~polygons.tags, 0)], 0)
    return Shards(polygons, numbers[owners[kept]], volumes[is_kept], centres, own)


def _cracks_of(cells: Cells) -> np.ndarray:
    """For each wall: one number for all that lie between the same two cells."""
    pairs = np.sort(np.column_stack([cells.owners, cells.beyond]), axis=1)
    numbers = np.unique(pairs, axis=0, return_inverse=True)[1].ravel() + 1
    return numbers * np.sign(cells.owners - cells.beyond)


def _joined(found: list[Shards]) -> Shards:
    polygons, owners, *rest = zip(*found)
    firsts = np.cumsum([0, *map(len, rest[0])])
    shifted = [each + first for each, first in zip(owners, firsts)]
    return Shards(booleans.joined(polygons), *map(np.concatenate, (shifted, *rest)))
