"""Variations of a throw as lines, and which of them a pointer is on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...engine.geometry.clean import area_vectors
from ...engine.geometry.topology import sides_of
from ...engine.goals.attempts import Attempt
from ...engine.maths import rotations
from ...engine.maths.arrays import directions, dots, lengths
from ..ragdolls.hulls import hull_of
from ..simulation.result import Result

_FLAT = 0.999  # the cosine between two faces that show no edge


def segments_of(attempt: Attempt) -> np.ndarray:
    """(n, 2, 3) of all its bodies' paths."""
    return np.concatenate([path.segments() for path in attempt.paths.values()])


def nearest_path(
    paths: Sequence[np.ndarray], to_pixels: np.ndarray, pixel: Sequence[float], reach: float
) -> int | None:
    """Of (n, 2, 3) segments each. `to_pixels` is a (3, 4) matrix in homogeneous coordinates."""
    distances = [_distance(segments, to_pixels, np.array(pixel)) for segments in paths]
    return int(np.argmin(distances)) if min(distances, default=np.inf) <= reach else None


def _distance(segments: np.ndarray, to_pixels: np.ndarray, pixel: np.ndarray) -> float:
    ends = segments @ to_pixels[:, :3].T + to_pixels[:, 3]
    ends = ends[(ends[..., 2] > 0.0).all(axis=1)]  # in front of the eye
    first, second = np.moveaxis(ends / ends[..., 2:] - np.append(pixel, 1.0), 1, 0)
    chords = second - first
    shares = (-dots(first, chords) / np.maximum(dots(chords, chords), 1e-12)).clip(0.0, 1.0)
    return float(lengths(first + shares[:, None] * chords).min(initial=np.inf))


def outlines_of(result: Result, bodies: Sequence[int]) -> dict[int, np.ndarray]:
    """(n, 2, 3) the creases of each body's hull, about its centre of mass."""
    outlines = {}
    for body in bodies:
        row = result.snapshot.bodies[body]
        vertices = result.snapshot.shapes[row["shape"]].vertices * row["scale"]
        hull = hull_of(vertices - result.run.centres[body])
        normals = directions(area_vectors(hull.vertices.astype(float), hull.triangles))
        sides = sides_of(hull.triangles)
        one, other = sides.pairs.T
        creases = one[dots(normals[one // 3], normals[other // 3]) < _FLAT]
        outlines[body] = hull.vertices[np.column_stack([sides.start, sides.end])[creases]]
    return outlines


def ending_of(attempt: Attempt, outlines: Mapping[int, np.ndarray]) -> np.ndarray:
    """(n, 2, 3) the outlines where its paths end."""
    ends = {body: path.corners[-1] for body, path in attempt.paths.items()}
    return np.concatenate(
        [
            rotations.rotate(end["rotation"].astype(float), outlines[body]) + end["position"]
            for body, end in ends.items()
        ]
    )
