"""Lays a chain or a rope along a line of points, and joins its pieces."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Quaternion, Vector

from ....engine.maths.arrays import lengths
from ...errors import CollideError
from . import chain_meshes
from .adding import Pivot, new_joint, pointing

# A piece's usual and greatest thickness, as shares of its length. Any thicker, it would touch the
# piece after next.
_THICKNESS = {"LINKS": (0.25, 0.4), "ROPE": (0.3, 0.8)}
_LINK_TWIST = math.radians(25.0)  # what one link can turn in the next
_DAMPING = 1.0  # 1/s, of a piece's spin: it stands in for the rubbing of links and fibres
_EVENING_ROUNDS = 50


class Style(NamedTuple):
    kind: str = "LINKS"  # or ROPE
    pieces: int = 20
    thickness: float = 0.0  # 0 suits it to the length of a piece
    mass: float = 1.0  # kg, of the whole


class End(NamedTuple):
    is_held: bool = True
    body: bpy.types.Object | None = None  # or the world


class Chain(NamedTuple):
    pieces: list[bpy.types.Object]
    joints: list[bpy.types.Object]


def add_chain(
    collection: bpy.types.Collection, line: np.ndarray, style: Style, ends: Sequence[End]
) -> Chain:
    """A line that ends where it starts gives a loop. Raises CollideError if it has no length."""
    points = evenly_along(line, style.pieces)
    pitch = float(lengths(np.diff(points, axis=0)).mean())
    usual, most = _THICKNESS[style.kind]
    build = chain_meshes.link_mesh if style.kind == "LINKS" else chain_meshes.rope_mesh
    mesh = build(pitch, min(style.thickness or usual * pitch, most * pitch))
    turns = _turns_along(points)
    chain = Chain([], [])
    for index, turn in enumerate(turns):
        piece = bpy.data.objects.new(mesh.name, mesh)
        piece.location = (points[index] + points[index + 1]) / 2.0
        piece.rotation_euler = (turn @ Quaternion((0, 0, 1), index % 2 * math.pi / 2.0)).to_euler()
        settings = piece.collide
        settings.role, settings.mass = "DYNAMIC", style.mass / style.pieces
        settings.bounce, settings.angular_damping = 0.0, _DAMPING
        collection.objects.link(piece)
        chain.pieces.append(piece)

    def join(first: bpy.types.Object | None, second: bpy.types.Object | None, index: int) -> None:
        pivot = Pivot(points[index], turns[min(index, style.pieces - 1)])
        chain.joints.append(new_joint(collection, "BALL", (first, second), pivot, pitch))

    is_loop = (line[0] == line[-1]).all() and style.pieces > 2
    for index in range(not is_loop, style.pieces):
        join(chain.pieces[index - 1], chain.pieces[index], index)
        if style.kind == "LINKS":
            joint = chain.joints[-1].collide.joint
            joint.use_limit, joint.swing = True, math.pi
            joint.min_angle, joint.max_angle = -_LINK_TWIST, _LINK_TWIST
    if ends[0].is_held:
        join(ends[0].body, chain.pieces[0], 0)
    if ends[1].is_held and (ends[1].body or not is_loop):
        join(chain.pieces[-1], ends[1].body, style.pieces)
    return chain


def evenly_along(line: np.ndarray, count: int) -> np.ndarray:
    """Points on the line, with equal straight distances between them."""
    along = _distances_along(line)
    if not 0.0 < along[-1] < math.inf:
        raise CollideError("The chain would have no length; move its ends apart")
    places = np.linspace(0.0, along[-1], count + 1)
    for _ in range(_EVENING_ROUNDS):
        points = np.column_stack([np.interp(places, along, column) for column in line.T])
        chords = _distances_along(points)
        places = np.interp(np.linspace(0.0, chords[-1], count + 1), chords, places)
    if not chords[-1]:
        raise CollideError("A loop needs more pieces")
    return points


def _distances_along(points: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(lengths(np.diff(points, axis=0)))])


def _turns_along(points: np.ndarray) -> list[Quaternion]:
    """Each turns z along its piece, with no twist from the one before."""
    ways = [Vector(way) for way in np.diff(points, axis=0)]
    turns = [pointing(ways[0])]
    for before, way in pairwise(ways):
        turns.append((before.rotation_difference(way) @ turns[-1]).normalized())
    return turns
