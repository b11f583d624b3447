"""Convex hulls around clouds of points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import bmesh
import numpy as np

from ...engine.geometry.clean import area_vectors
from ..blender.geometry import TriangleMesh

_THINNEST = 0.04  # share of its length to which a flat or straight cloud is thickened
_CHUNK = 20_000  # points
_CELLS = 12  # along each side of the grid that measures overlaps


def _directions(count: int) -> np.ndarray:
    """Evenly spread, along a spiral."""
    heights = 1.0 - (2.0 * np.arange(count) + 1.0) / count
    angles, radii = np.arange(count) * math.pi * (3.0 - math.sqrt(5.0)), np.sqrt(1.0 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])


_DIRECTIONS = _directions(256)  # their outermost points miss a ball by about 1% of its radius
_CAPSULE_END = _directions(64)


def outermost(points: np.ndarray) -> np.ndarray:
    """Few enough of the points to be cheap, with nearly the same hull."""
    if len(points) <= len(_DIRECTIONS):
        return points
    if len(points) > _CHUNK:
        chunks = np.array_split(points, len(points) // _CHUNK + 1)
        return outermost(np.concatenate([*map(outermost, chunks)]))
    # On a long cloud, even directions would find little but its ends.
    along, _ = _principal(points)
    sides = np.ptp(along, axis=0)
    along /= np.maximum(sides, _THINNEST * sides.max() or 1.0)
    return points[np.unique(np.einsum("dk,nk->dn", _DIRECTIONS, along).argmax(axis=1))]


def extent_of(points: np.ndarray) -> float:
    return float(np.ptp(_principal(points)[0], axis=0).max()) if len(points) else 0.0


def capsule(head: np.ndarray, tail: np.ndarray, radius: float) -> np.ndarray:
    return np.concatenate([head + radius * _CAPSULE_END, tail + radius * _CAPSULE_END])


def hull_of(points: np.ndarray) -> TriangleMesh:
    """Closed, and with some volume. The points must not all be one."""
    return _hull(np.asarray(points, np.float64).tobytes())


def volume_of(hull: TriangleMesh) -> float:
    vertices = hull.vertices - hull.vertices.mean(axis=0, dtype=np.float64)
    vectors = area_vectors(vertices, hull.triangles)
    return float((vertices[hull.triangles[:, 0]] * vectors).sum() / 3.0)


def share_outside(hull: TriangleMesh, others: Sequence[TriangleMesh]) -> float:
    """Of its volume."""
    if not others:
        return 1.0
    along, axes = _principal(hull.vertices.astype(np.float64))
    cells = (np.indices((_CELLS,) * 3).reshape(3, -1).T + 0.5) / _CELLS
    grid = (along.min(axis=0) + cells * np.ptp(along, axis=0)) @ axes.T + hull.vertices.mean(axis=0)
    grid = grid[_holds(hull, grid)]
    return float(1.0 - np.any([_holds(other, grid) for other in others], axis=0).mean())


def _holds(hull: TriangleMesh, points: np.ndarray) -> np.ndarray:
    vertices = hull.vertices.astype(np.float64)
    normals = area_vectors(vertices, hull.triangles)
    heights = (normals * vertices[hull.triangles[:, 0]]).sum(axis=1)
    slack = 1e-6 * np.abs(normals).max() * np.ptp(vertices, axis=0).max()  # for slivers
    return (np.einsum("nk,fk->nf", points, normals) <= heights + slack).all(axis=1)


def _principal(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points about their mean and along their principal axes, and those axes as columns."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1]
    return offsets @ axes, axes


@lru_cache(maxsize=1024)
def _hull(content: bytes) -> TriangleMesh:
    points = np.frombuffer(content).reshape(-1, 3)
    along, axes = _principal(points)
    sides = np.ptp(along, axis=0)
    for axis, missing in zip(axes.T, _THINNEST * sides.max() - sides):
        if missing > 0.0:
            points = np.concatenate([points - axis * missing / 2, points + axis * missing / 2])
    points = outermost(points)
    middle, mesh = points.mean(axis=0), bmesh.new()
    try:
        for point in ((points - middle) / sides.max()).tolist():
            mesh.verts.new(point)
        mesh.verts.index_update()
        bmesh.ops.convex_hull(mesh, input=[*mesh.verts])
        corners = np.array([[vertex.index for vertex in face.verts] for face in mesh.faces])
    finally:
        mesh.free()
    faces_in = (area_vectors(points, corners) * (points[corners[:, 0]] - middle)).sum(axis=1) < 0.0
    corners[faces_in] = corners[faces_in, ::-1]
    # Blender lists the faces in an order that differs from run to run.
    corners = np.take_along_axis(corners, (corners.argmin(axis=1)[:, None] + range(3)) % 3, axis=1)
    used, triangles = np.unique(np.unique(corners, axis=0), return_inverse=True)
    return TriangleMesh(points[used].astype(np.float32), triangles.reshape(-1, 3).astype(np.int32))
