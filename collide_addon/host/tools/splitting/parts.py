"""Which faces of a mesh hang together. Each function numbers the parts in the order of faces."""

from __future__ import annotations

import numpy as np

from ....engine.geometry.topology import components
from .faces import Faces


def welded_parts(faces: Faces) -> np.ndarray:
    """Faces with a corner in the same place hang together."""
    return _joined_by(faces, _places(faces)[faces.corner_vertices])


def loose_parts(faces: Faces) -> np.ndarray:
    """As Blender separates them, but a solid stays whole across its seams and round its hollows."""
    first, second = faces.edges.T
    vertex_parts = components(len(faces.positions), first, second)
    parts = _joined_by(faces, vertex_parts[faces.corner_vertices])
    parts, is_closed = _sewn(faces, parts)
    return _numbered(_around_hollows(faces, parts, is_closed)[parts])


def solid_parts(faces: Faces) -> np.ndarray:
    """Of a mesh that is known to be closed. Faces that share an edge hang together."""
    parts = _joined_by(faces, faces.corner_edges)
    return _numbered(_around_hollows(faces, parts, np.ones(parts.max() + 1, bool))[parts])


def boxes_of(owners: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest corner around each owner's points."""
    lows, highs = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    np.minimum.at(lows, owners, points)
    np.maximum.at(highs, owners, points)
    return lows, highs


def _places(faces: Faces) -> np.ndarray:
    return np.unique(faces.positions + 0.0, axis=0, return_inverse=True)[1].ravel()


def _numbered(labels: np.ndarray) -> np.ndarray:
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def _joined_by(faces: Faces, corner_labels: np.ndarray) -> np.ndarray:
    count = len(faces.sizes)
    roots = components(count + corner_labels.max() + 1, faces.corner_faces, count + corner_labels)
    return _numbered(roots[:count])


def _sewn(faces: Faces, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Importers cut a surface along seams and sharp edges. Also gives which parts are closed."""
    count = parts.max() + 1
    is_open = np.bincount(faces.corner_edges)[faces.corner_edges] == 1
    ends = np.sort(_places(faces)[faces.edges[faces.corner_edges[is_open]]], axis=1)
    seams = np.unique(ends[:, 0] * len(faces.positions) + ends[:, 1], return_inverse=True)[1]
    owners = parts[faces.corner_faces[is_open]]
    wholes = components(count + len(seams), owners, count + seams)[:count]
    is_closed = ~np.isin(wholes, wholes[owners[np.bincount(seams)[seams] == 1]])
    return np.where(is_closed, wholes, np.arange(count))[parts], is_closed


def _around_hollows(faces: Faces, parts: np.ndarray, is_closed: np.ndarray) -> np.ndarray:
    """For each part itself or, if it faces inwards, the smallest solid whose box holds it."""
    count, owners = len(is_closed), parts[faces.corner_faces]
    points = faces.positions[faces.corner_vertices]
    lows, highs = boxes_of(owners, points, count)
    points -= lows[owners]
    fans = points[faces.starts[faces.corner_faces]]
    following = points[faces.following]
    volumes = np.bincount(owners, (fans * np.cross(points, following)).sum(axis=1), count)
    wholes, solids = np.arange(count), np.flatnonzero(is_closed & (volumes > 0.0))
    for hollow in np.flatnonzero(is_closed & (volumes < 0.0)):
        holds = ((lows[solids] < lows[hollow]) & (highs[solids] > highs[hollow])).all(axis=1)
        if holds.any():
            wholes[hollow] = solids[holds][volumes[solids[holds]].argmin()]
    return wholes
