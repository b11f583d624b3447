"""Bounds the directions that a piece of surface faces, so that most of two meshes can be skipped.

Surfaces meet where each faces the other. Two patches whose normals cannot both lie along the line
between them hold no contact, however close they are (Johnson and Cohen 2001, spatialized normal
cone hierarchies). Surfaces have two sides, so a cone stands for its mirror image too.
"""

from __future__ import annotations

import numpy as np

from ..geometry.clean import area_vectors
from ..geometry.topology import orient, sides_of
from ..maths.arrays import directions

EVERY_WAY = np.pi / 2  # the spread of a cone that holds all directions
_SLACK = 0.04  # radians; lets in the neighbours that a slight turn would bring into contact


def _angles(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.arccos(np.clip((a * b).sum(axis=-1), -1.0, 1.0))


def triangle_spreads(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The angle about each triangle's normal that holds its share of its edges and corners."""
    triangles = orient(triangles)[0]
    normals, sides = directions(area_vectors(vertices, triangles)), sides_of(triangles)
    sums = [np.bincount(sides.start, np.repeat(column, 3)) for column in normals.T]
    spreads = _angles(directions(np.stack(sums, axis=1))[triangles], normals[:, None]).ravel()
    spreads[sides.sharing != 2] = EVERY_WAY
    one, other = sides.pairs.T
    bends = _angles(normals[one // 3], normals[other // 3])[:, None]
    spreads[sides.pairs] = np.maximum(spreads[sides.pairs], bends / 2)
    return spreads.reshape(-1, 3).max(axis=1) + _SLACK


def set_cones(nodes: np.ndarray, cones: np.ndarray, roots: int) -> None:
    """Gives each node of a forest over those items a cone around its children's."""
    axes, spreads = cones[nodes["piece"], :3], cones[nodes["piece"], 3]
    levels = [np.flatnonzero(nodes["child"][:roots] >= 0)]
    while len(levels[-1]):
        children = np.concatenate([nodes["child"][levels[-1]], nodes["child"][levels[-1]] + 1])
        levels.append(children[nodes["child"][children] >= 0])
    for parents in reversed(levels):
        left, right = nodes["child"][parents], nodes["child"][parents] + 1
        sign = np.where((axes[left] * axes[right]).sum(axis=1) < 0, -1.0, 1.0)[:, None]
        axes[parents] = directions(axes[left] + sign * axes[right])
        spreads[parents] = np.maximum(
            _angles(axes[parents], axes[left]) + spreads[left],
            _angles(axes[parents], sign * axes[right]) + spreads[right],
        )
    spreads = np.minimum(spreads, EVERY_WAY)
    nodes["axis"], nodes["cosine"], nodes["sine"] = axes, np.cos(spreads), np.sin(spreads)
