"""Which bonds a blow breaks.

A blow of mass m and speed v has the momentum to bring m (v - b) / b of material to the break speed
b. So much comes loose, from the point outwards. A striker that can take along all the pieces in
its path, the plug, goes through, and leaves only part of its momentum behind.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...geometry.topology import components
from ...maths.arrays import directions, dots, lengths
from ...maths.rotations import inverse, multiply, rotate, to_matrices
from ...world.bodies import DORMANT
from .chunks import Chunks
from .strengths import Strengths

_WIDENING = 0.7  # times the plug's mass that comes loose around it, for each e-fold of speed
_DEEPEST, _DEEPEST_IN_PIECES = 6.0, 8.0  # radii, of the striker or else of a piece: a plug's depth
_GRAZE = 0.8  # share of a piece's extent that must be clear of a striker's path
_AREA_POWER = 0.25  # a smaller bond breaks farther from the blow, by this power of its area


class Path(NamedTuple):
    """A striker's way through a chunk, as the chunk lay at the start."""

    plug: np.ndarray  # rows
    direction: np.ndarray
    depth: float  # m of the plug, from the point of the blow
    centre: np.ndarray  # of the striker's box
    axes: np.ndarray  # its half sides, as rows
    radius: float

    def sideways(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The offsets of points from its middle, and how far the striker reaches their way."""
        offsets = points - self.centre
        offsets = offsets - np.outer(dots(offsets, self.direction), self.direction)
        reaches = np.abs(dots(directions(offsets)[:, None], self.axes)).sum(axis=1)
        return offsets, np.minimum(np.where(reaches > 0.0, reaches, np.inf), self.radius)


class Damage(NamedTuple):
    bonds: np.ndarray
    energy: float  # J that breaking them takes
    path: Path | None  # if the striker goes through, and leaves a hole


def bonds_of(chunks: Chunks, piece: int) -> np.ndarray:
    graph = chunks.layout.graph
    listed = graph.listed[graph.starts[piece] : graph.starts[piece + 1]]
    return listed[~chunks.is_broken[listed]]


def turn_of(chunks: Chunks, rows: np.ndarray) -> np.ndarray:
    """The rotation of pieces since the start."""
    homes = chunks.members["home"][rows]
    return multiply(
        chunks.states["rotation"][homes], inverse(chunks.members["row_rotation"][homes])
    )


def in_world(chunks: Chunks, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where those pieces have taken points of the start."""
    homes = chunks.members["home"][rows]
    arms = rotate(turn_of(chunks, rows), points - chunks.members["row_position"][homes])
    return chunks.states["position"][homes] + arms


def velocity_at(chunks: Chunks, row: int, point: np.ndarray) -> np.ndarray:
    state = chunks.states[chunks.members["home"][row]]
    return state["velocity"] + np.cross(state["spin"], point - state["position"])


def pushed_at(chunks: Chunks, blow: np.void) -> np.ndarray:
    """The point in the world on whose line a striker pushes its plug."""
    striker = chunks.members["home"][blow["striker"]]
    if chunks.states["motion"][striker] >= DORMANT:
        return chunks.states["position"][striker].copy()
    return in_world(chunks, blow["piece"], blow["point"])


def damage_of(chunks: Chunks, strengths: Strengths, blow: np.void, is_ahead: bool) -> Damage:
    """Once a blow is past, its striker has bounced and can no longer go through."""
    piece, speed, limit = blow["piece"], blow["speed"], strengths.weakest[blow["piece"]]
    budget, path, own = blow["mass"] * (speed - limit), None, bonds_of(chunks, piece)
    bonds = own[strengths.speeds[own] < speed]
    if budget > min(strengths.masses[bonds].sum(), strengths.body_masses[piece]) * limit:
        is_fellow = chunks.grips["leader"] == chunks.grips["leader"][piece]
        inner = np.flatnonzero(is_fellow[chunks.ends].any(axis=0) & ~chunks.is_broken)
        is_plug = np.arange(len(is_fellow)) == piece
        if is_ahead and not chunks.is_held[blow["striker"]]:
            path = _path_of(chunks, blow, np.flatnonzero(is_fellow), inner)
            mass = strengths.body_masses[path.plug].sum()
            is_strong = (is_plug | np.isin(np.arange(len(is_plug)), path.plug))[
                chunks.ends[:, inner]
            ]
            is_strong = is_strong.any(axis=0) & (strengths.speeds[inner] >= speed)
            goes_through = mass * limit <= budget and path.depth < np.inf and not is_strong.any()
            budget = min(budget, mass * limit * (1.0 + _WIDENING * math.log(speed / limit)))
            is_plug[path.plug] |= goes_through
            path = path if goes_through else None
        bonds = _zone(chunks, strengths, blow, inner, is_plug, path, budget)
        if path and (len(path.plug) == is_fellow.sum() or chunks.is_bonded[blow["striker"]]):
            path = None
    energy = 0.5 * float((strengths.masses[bonds] * strengths.speeds[bonds] ** 2).sum())
    return Damage(bonds, energy, path)


def _zone(
    chunks: Chunks,
    strengths: Strengths,
    blow: np.void,
    bonds: np.ndarray,
    is_plug: np.ndarray,
    path: Path | None,
    budget: float,
) -> np.ndarray:
    bonds = bonds[strengths.speeds[bonds] < blow["speed"]]
    table, speeds = chunks.layout.graph.bonds, strengths.speeds[bonds]
    offsets = table["point"][bonds] - blow["point"]
    if path:
        along = dots(offsets, path.direction).clip(0.0, path.depth)
        offsets -= np.outer(along, path.direction)
    is_certain = is_plug[chunks.ends[:, bonds]].any(axis=0)
    ranks = lengths(offsets) * speeds * table["area"][bonds] ** _AREA_POWER
    order = np.argsort(np.where(is_certain, -1.0, ranks), kind="stable")
    spent = np.cumsum((strengths.masses[bonds] * speeds)[order])
    return bonds[order[is_certain[order] | (spent <= budget)]]


def _path_of(chunks: Chunks, blow: np.void, rows: np.ndarray, bonds: np.ndarray) -> Path:
    """Its depth is infinite if the striker finds no end to the chunk."""
    piece, path = blow["piece"], _striker_of(chunks, blow)
    places, axes = chunks.members["position"][rows], chunks.layout.axes[rows]
    offsets, reaches = path.sideways(places)
    extents = np.abs(dots(directions(offsets)[:, None], axes)).sum(axis=1)
    is_in_way = np.zeros(len(chunks.grips), bool)
    is_in_way[rows], is_in_way[piece] = lengths(offsets) < reaches + _GRAZE * extents, True
    ends = chunks.ends[:, bonds]
    runs = components(len(is_in_way), *ends[:, is_in_way[ends].all(axis=0)])
    is_plug = runs[rows] == runs[piece]
    along = dots(places - blow["point"], path.direction)
    deepest = max(_DEEPEST * path.radius, _DEEPEST_IN_PIECES * chunks.own["radius"][piece])
    if np.abs(along[is_plug]).max() > deepest:
        return path._replace(plug=rows[is_plug & (np.abs(along) <= deepest)], depth=np.inf)
    depths = along + np.abs(dots(axes, path.direction)).sum(axis=1)
    return path._replace(plug=rows[is_plug], depth=max(float(depths[is_plug].max()), 0.0))


def _striker_of(chunks: Chunks, blow: np.void) -> Path:
    piece, row = blow["piece"], chunks.members["home"][blow["striker"]]
    model, state, home = chunks.models[row], chunks.states[row], chunks.members["home"][piece]
    if model["is_skin"]:  # only the part at hand counts
        radius = float(chunks.own["radius"][piece])
        return Path(
            np.array([piece]), blow["normal"], 0.0, blow["point"], np.eye(3) * radius, radius
        )
    back, root = inverse(turn_of(chunks, piece)), chunks.setup.shapes.nodes[model["root"]]
    point = pushed_at(chunks, blow)
    velocity = rotate(back, velocity_at(chunks, row, point) - velocity_at(chunks, piece, point))
    direction = directions(velocity) if velocity @ blow["normal"] > 0.0 else blow["normal"]
    centre = state["position"] + rotate(state["rotation"], root["centre"] * model["scale"])
    centre = chunks.members["row_position"][home] + rotate(
        back, centre - chunks.states["position"][home]
    )
    halves = root["half"] * model["scale"] + model["margin"]
    axes = to_matrices(multiply(back, state["rotation"])).T * halves[:, None]
    radius = min(
        root["radius"] * model["scale"] + model["margin"],
        model["radius"] + lengths(root["centre"]) * model["scale"],
    )
    return Path(np.array([piece]), direction, 0.0, centre, axes, float(radius))
