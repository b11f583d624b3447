"""What of an object bodies start from or end at, as triangles in its own space."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...engine.emitters import FACES, LINES, POINTS
from ...engine.geometry.clean import MeshError, weld
from ...engine.geometry.solid import solid_of
from ...engine.maths.arrays import directions
from ..blender import geometry

_LINES_AT_ONCE, _ENOUGH_CHORDS, _MOST_BATCHES = 2048, 2048, 16
_PAST = 1e-5  # share of a mesh's box by which a ray goes on from a face that it has hit
_SIDES_OF_BALL = 24


class Outlet(NamedTuple):
    kind: int  # how many of each triangle's corners count
    patches: np.ndarray  # (n, 3, 3)


def surface_of(obj: bpy.types.Object) -> Outlet:
    """The faces of an evaluated object, or else its edges, its vertices or its origin."""
    if len(faces := _faces(obj)):
        return Outlet(FACES, faces)
    points, edges = np.zeros((1, 3)), np.zeros((0, 2), np.int32)
    if obj.type in geometry.SURFACE_TYPES:
        if (mesh := obj.to_mesh()) is not None and len(mesh.vertices):
            points = np.empty((len(mesh.vertices), 3), np.float32)
            edges = np.empty((len(mesh.edges), 2), np.int32)
            mesh.vertices.foreach_get("co", points.ravel())
            mesh.edges.foreach_get("vertices", edges.ravel())
        obj.to_mesh_clear()
    if not np.isfinite(points).all():
        raise MeshError("has vertices that are not finite")
    if len(edges):
        return Outlet(LINES, points[edges[:, [0, 1, 1]]])
    return Outlet(POINTS, np.repeat(points[:, None], 3, axis=1))


def volume_of(obj: bpy.types.Object) -> Outlet:
    """Random lines' chords. A point that is even along all of them is even in the volume."""
    faces = enclosure(obj)
    if not len(faces):
        raise MeshError("encloses no volume; pour from its surface")
    low, size = faces.min(axis=(0, 1)), np.ptp(faces, axis=(0, 1))
    points = ((faces - low) / size).reshape(-1, 3)
    tree = BVHTree.FromPolygons(points.tolist(), np.arange(len(points)).reshape(-1, 3).tolist())
    random, chords = np.random.default_rng(0), []
    for _ in range(_MOST_BATCHES):
        ways, asides = directions(random.normal(size=(2, _LINES_AT_ONCE, 3)))
        reach = np.sqrt(0.75 * random.random((_LINES_AT_ONCE, 1)))  # in the ball around the box
        starts = 0.5 + directions(np.cross(ways, asides)) * reach - ways
        for start, way in zip(starts.tolist(), ways.tolist()):
            chords += _chords(tree, Vector(start), Vector(way))
        if len(chords) >= _ENOUGH_CHORDS:
            break
    if not chords:
        raise MeshError("encloses too little volume; pour from its surface")
    return Outlet(LINES, (low + size * np.array(chords))[:, [0, 1, 1]])


def enclosure(obj: bpy.types.Object) -> np.ndarray:
    """The outward faces of what it encloses, with small holes closed."""
    if not len(faces := zone_of(obj)):
        return faces
    solid = solid_of(*weld(faces.reshape(-1, 3), np.arange(3 * len(faces)).reshape(-1, 3)))
    return solid.vertices[np.concatenate([solid.triangles[solid.is_solid], solid.caps])]


def zone_of(obj: bpy.types.Object) -> np.ndarray:
    """Its faces. An Empty has those of the sphere that it shows, or else of a cube that large."""
    if obj.type != "EMPTY":
        return _faces(obj)
    if obj.empty_display_type == "SPHERE":
        return _lathed(np.linspace(0.0, np.pi, _SIDES_OF_BALL // 2 + 1), obj.empty_display_size)
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * 2.0 - 1.0
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return _halved(corners[sides]) * obj.empty_display_size


def _lathed(latitudes: np.ndarray, radius: float) -> np.ndarray:
    down, around = np.meshgrid(latitudes, np.linspace(0.0, 2.0 * np.pi, _SIDES_OF_BALL + 1))
    grid = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], 2)
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    return _halved(quads.reshape(-1, 4, 3).round(12)) * radius  # rounding closes the seam


def _halved(quads: np.ndarray) -> np.ndarray:
    return quads[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3, 3)


def _faces(obj: bpy.types.Object) -> np.ndarray:
    mesh = geometry.from_evaluated(obj)
    if not len(mesh.triangles):
        return np.zeros((0, 3, 3))
    vertices, triangles = weld(mesh.vertices, mesh.triangles)
    return vertices[triangles]


def _chords(tree: BVHTree, start: Vector, way: Vector) -> list[tuple[Vector, Vector]]:
    """Parts that overlap count once."""
    chords, depth, entry = [], 0, start
    while (hit := tree.ray_cast(start, way))[0] is not None:
        point, enters = hit[0], hit[1].dot(way) < 0.0
        entry = point if enters and not depth else entry
        chords += [(entry, point)] if not enters and depth == 1 else []
        depth, start = max(depth + (1 if enters else -1), 0), point + way * _PAST
    return chords
