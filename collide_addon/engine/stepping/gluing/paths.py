"""A striker's way through a chunk, and the plug: the pieces that lie in it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...geometry.topology import components
from ...maths.arrays import directions, dots, lengths
from ...maths.rotations import inverse, multiply, rotate, to_matrices
from ...world.bodies import DORMANT
from .chunks import Chunks
from .placing import in_world, turn_of, velocity_at

_DEEPEST, _DEEPEST_IN_PIECES = 6.0, 8.0  # radii, of the striker or else of a piece: a plug's depth
_CORNERS = 1.25  # times as far as the box with its inertia, that a piece's corners may reach


class Path(NamedTuple):
    """As the chunk lay at the start."""

    plug: np.ndarray  # rows
    direction: np.ndarray
    depth: float  # m of the plug from the point of the blow; infinite if the chunk goes on
    centre: np.ndarray  # of the striker's box
    axes: np.ndarray  # its half sides, as rows
    radius: float

    def sideways(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The offsets of points from its middle, and how far the striker reaches their way."""
        offsets = points - self.centre
        offsets = offsets - np.outer(dots(offsets, self.direction), self.direction)
        reaches = np.abs(dots(directions(offsets)[:, None], self.axes)).sum(axis=1)
        return offsets, np.minimum(np.where(reaches > 0.0, reaches, np.inf), self.radius)


def path_of(chunks: Chunks, blow: np.void, rows: np.ndarray, bonds: np.ndarray) -> Path:
    """Through the chunk that has those rows and bonds, as far as the first hollow."""
    piece, path = blow["piece"], _striker_of(chunks, blow)
    places = chunks.members["position"][rows]
    offsets, reaches = path.sideways(places)
    extents = _extents(chunks, rows, -directions(offsets))
    is_in_way = np.zeros(len(chunks.grips), bool)
    is_in_way[rows] = lengths(offsets) < reaches + extents
    is_in_way[piece], ends = True, chunks.ends[:, bonds]
    runs = components(len(is_in_way), *ends[:, is_in_way[ends].all(axis=0)])
    is_plug = runs[rows] == runs[piece]
    along = dots(places - blow["point"], path.direction)
    deepest = max(_DEEPEST * path.radius, _DEEPEST_IN_PIECES * chunks.own["radius"][piece])
    if np.abs(along[is_plug]).max() > deepest:
        return path._replace(plug=rows[is_plug & (np.abs(along) <= deepest)], depth=np.inf)
    depths = along[is_plug] + _extents(chunks, rows[is_plug], path.direction[None])
    depth = max(depths.max(), chunks.own["thickness"][piece])
    return path._replace(plug=rows[is_plug], depth=float(depth))


def drive_of(chunks: Chunks, blow: np.void) -> tuple[np.ndarray, np.ndarray]:
    """The point in the world from which a striker pushes, and its velocity past the piece."""
    piece, striker = blow["piece"], chunks.members["home"][blow["striker"]]
    point = in_world(chunks, piece, blow["point"])
    if chunks.models["is_skin"][striker]:
        return point, rotate(turn_of(chunks, piece), blow["normal"]) * blow["speed"]
    if chunks.states["motion"][striker] >= DORMANT:
        point = chunks.states["position"][striker].copy()
    return point, velocity_at(chunks, striker, point) - velocity_at(chunks, piece, point)


def _extents(chunks: Chunks, rows: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """About how far pieces reach those ways from their centres: by the tightest of three bounds."""
    nodes, roots = chunks.setup.shapes.nodes, chunks.own["root"][rows]
    own = rotate(inverse(chunks.members["rotation"][rows]), ways)
    by_box = dots(np.abs(own), nodes["half"][roots]) + dots(own, nodes["centre"][roots])
    by_box = by_box * chunks.own["scale"][rows] + chunks.own["margin"][rows]
    by_inertia = _CORNERS * np.abs(dots(ways[:, None], chunks.layout.axes[rows])).sum(axis=1)
    return np.minimum(np.minimum(by_box, by_inertia), chunks.own["radius"][rows])


def _striker_of(chunks: Chunks, blow: np.void) -> Path:
    piece, row = blow["piece"], chunks.members["home"][blow["striker"]]
    model, state, plug = chunks.models[row], chunks.states[row], np.array([piece])
    back = inverse(turn_of(chunks, piece))
    velocity = rotate(back, drive_of(chunks, blow)[1])
    direction = directions(velocity) if velocity @ blow["normal"] > 0.0 else blow["normal"]
    if model["is_skin"]:  # only the part at hand counts
        radius = float(chunks.own["radius"][piece])
        return Path(plug, direction, 0.0, blow["point"], np.eye(3) * radius, radius)
    root, scale = chunks.setup.shapes.nodes[model["root"]], model["scale"]
    centre = state["position"] + rotate(state["rotation"], root["centre"] * scale)
    centre = blow["point"] + rotate(back, centre - in_world(chunks, piece, blow["point"]))
    halves = root["half"] * scale + model["margin"]
    axes = to_matrices(multiply(back, state["rotation"])).T * halves[:, None]
    radius = root["radius"] * scale + model["margin"]
    radius = min(radius, model["radius"] + lengths(root["centre"]) * scale)
    return Path(plug, direction, 0.0, centre, axes, float(radius))
