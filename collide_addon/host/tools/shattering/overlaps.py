"""Merges shells that pass through each other or themselves, so that no two pieces overlap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator

import numpy as np

from ....engine.geometry.clean import area_vectors, diagonal
from ....engine.geometry.topology import components
from ....engine.maths.arrays import directions
from ..splitting.parts import boxes_of
from . import booleans, rays, solids
from .booleans import Polygons
from .cells import free_colour

_RAYS = 2000
# Share of a shell's area. Bevels and scans cross themselves by less, which a cut can bear, and
# Blender takes most of a millisecond for each triangle of a shell that it untangles.
_MOST_BURIED = 0.01
_SWELLING = 4e-6  # share of the diagonal; well above the rounding of Blender's floats
_BUBBLE = 2e-4  # share of the volume


def merged(shells: Polygons) -> Generator[None, None, Polygons]:
    """Triangles, in and out. Shells that cross nothing, as a hollow's do, are left alone."""
    triangles, owners, tree = shells.triangles, _shell_numbers(shells), rays.tree_of(shells)
    crossings = {(a, b) for a, b in owners[np.array(tree.overlap(tree), int)].tolist()}
    if not crossings:
        return shells
    lows, highs = boxes_of(
        np.repeat(owners, 3), shells.positions[triangles.ravel()], owners.max() + 1
    )
    matter: dict[int, Polygons] = {}
    hollows: dict[int, Polygons] = {}
    pending = sorted({each for pair in crossings for each in pair})
    for number in pending:
        yield
        shell = shells.only(np.flatnonzero(owners == number))
        # One that was modelled facing out is no hollow, but hidden matter, like a head in a helmet.
        is_inverted = shell.volume < 0.0
        is_hollow = is_inverted and (shell.tags % solids.KINDS != solids.BACK).all()
        if is_inverted and not is_hollow:
            around = ((lows < lows[number]) & (highs > highs[number])).all(axis=1)
            crossings |= {(number, other) for other in np.flatnonzero(around).tolist()}
            pending += sorted(set(np.flatnonzero(around).tolist()).difference(pending))
        shell = solids.turned_over(shell) if is_inverted else shell
        if (number, number) in crossings and rays.buried_share(shell, _RAYS) > _MOST_BURIED:
            shell = _sound(booleans.untangled(shell).triangulated) or shell
        (hollows if is_hollow else matter)[number] = shell
    whole = shells.only(np.flatnonzero(~np.isin(owners, pending)))
    if matter:
        layers = _layers(matter, crossings)
        union = _combined(layers, "UNION") or booleans.joined(layers)
        whole = booleans.joined([_without_bubbles(union), whole])
    yield
    return _combined([whole, *hollows.values()], "DIFFERENCE") or shells


def swollen(shells: Polygons) -> Polygons:
    """Each by another hair's breadth. Faces that only touch can leave films in their union."""
    triangles, owners = shells.triangles, _shell_numbers(shells)
    moves = np.zeros(shells.positions.shape)
    np.add.at(moves, triangles, directions(area_vectors(shells.positions, triangles))[:, None])
    depths = np.zeros(len(moves))
    depths[triangles] = np.random.default_rng(0).uniform(0.5, 1.0, owners.max() + 1)[owners, None]
    moves = directions(moves) * (_SWELLING * diagonal(shells.positions) * depths[:, None])
    return shells._replace(positions=shells.positions + moves)


def _shell_numbers(shells: Polygons) -> np.ndarray:
    triangles = shells.triangles
    roots = components(len(shells.positions), triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    return np.unique(roots[triangles[:, 0]], return_inverse=True)[1]


def _without_bubbles(solid: Polygons) -> Polygons:
    """Parts that meet enclose tiny hollows by chance."""
    owners, corners = _shell_numbers(solid), solid.positions[solid.triangles]
    firsts = corners[np.unique(owners, return_index=True)[1], :1]
    volumes = np.bincount(owners, np.linalg.det(corners - firsts[owners]))
    is_bubble = (volumes <= 0.0) & (volumes > -_BUBBLE * volumes.sum())
    return solid.only(np.flatnonzero(~is_bubble[owners]))


def _layers(shells: dict[int, Polygons], crossings: set[tuple[int, int]]) -> list[Polygons]:
    """A few operands, in each of which no shell crosses another."""
    neighbours = defaultdict(list)
    for one, other in crossings:
        neighbours[one].append(other)
        neighbours[other].append(one)
    layers = defaultdict(list)
    layer_of: dict[int, int] = {}
    for number, shell in shells.items():
        layer_of[number] = free_colour(map(layer_of.get, neighbours[number]))
        layers[layer_of[number]].append(shell)
    return [booleans.joined(layer) for layer in layers.values()]


def _combined(operands: list[Polygons], operation: str) -> Polygons | None:
    if len(operands) == 1:
        return operands[0]
    outcomes = (booleans.combined(operands, operation, each) for each in booleans.solvers())
    return next((each.triangulated for each in outcomes if _sound(each.triangulated)), None)


def _sound(solid: Polygons) -> Polygons | None:
    return solid if solid.is_closed and solid.volume > 0.0 else None
