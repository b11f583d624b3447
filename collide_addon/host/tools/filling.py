"""Makes a crowd: copies of some objects, inside another or over its surface."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree

from ...engine.geometry.clean import MeshError, weld
from ...engine.maths import rotations
from ..blender import geometry
from ..blender.nodes import Graph, write_points
from ..errors import CollideError

_WALLS_AND_FLOOR = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1))
_GAP = 1.05  # room kept around a copy, as a multiple of its radius
_MAX_GRID_CELLS = 4_000_000

# (triangles, count, the copies' radius, random) -> centres, and the radius there is room for
Placer = Callable[[np.ndarray, int, float, np.random.Generator], tuple[np.ndarray, float]]


def add_crowd(
    target: bpy.types.Object,
    sources: Sequence[bpy.types.Object],
    place: Placer,
    count: int,
    size_variation: float = 0.0,
    seed: int = 0,
) -> tuple[bpy.types.Object, float]:
    """A new crowd, in no collection yet, and the factor by which its copies shrank to fit."""
    random = np.random.default_rng(seed)
    scales = np.array([source.matrix_world.to_scale() for source in sources])
    meshes = [triangles_of(source).reshape(-1, 3) * s for source, s in zip(sources, scales)]
    middles = np.array([(mesh.min(axis=0) + mesh.max(axis=0)) / 2.0 for mesh in meshes])
    radius = _GAP * max(np.linalg.norm(m - c, axis=1).max() for m, c in zip(meshes, middles))
    matrix = np.array(target.matrix_world)
    surface = triangles_of(target) @ matrix[:3, :3].T + matrix[:3, 3]
    if np.linalg.det(matrix) < 0.0:
        surface = surface[:, ::-1]
    centres, room = place(surface, count, radius, random)
    if len(centres) < count:
        raise CollideError(f"{target.name} has no room for {count:,} copies, however small")

    shrink = min(1.0, room / radius)
    picks = random.permutation(np.arange(count) % len(sources))
    sizes = shrink * (1.0 - size_variation * random.random((count, 1)))
    turns = random.normal(size=(count, 4))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    crowd = bpy.data.objects.new("Crowd", bpy.data.meshes.new("Crowd"))
    crowd.location = target.matrix_world.translation
    origins = centres - rotations.rotate(turns, middles[picks] * sizes) - matrix[:3, 3]
    scatter(crowd, sources, origins, turns, scales[picks] * sizes, picks)
    return crowd, shrink


def scatter(
    crowd: bpy.types.Object,
    sources: Sequence[bpy.types.Object],
    origins: np.ndarray,
    turns: np.ndarray,
    scales: np.ndarray,
    picks: np.ndarray,
) -> None:
    """Makes an object with an empty mesh a crowd of `sources[picks]`, in its own space."""
    attributes = {
        "position": ("FLOAT_VECTOR", origins),
        "rotation": ("QUATERNION", turns),
        "scale": ("FLOAT_VECTOR", scales),
        "source": ("INT", picks),
    }
    write_points(crowd.data, attributes)  # type: ignore[arg-type]
    graph = Graph("Copies")
    inputs = {
        0: graph.geometry,
        2: graph.instances_of(sources),
        3: True,
        4: graph.attribute("source", "INT"),
        5: graph.attribute("rotation", "QUATERNION"),
        6: graph.attribute("scale", "FLOAT_VECTOR"),
    }
    group = graph.finish(graph.add("GeometryNodeInstanceOnPoints", inputs)[0])
    crowd.modifiers.new("Copies", "NODES").node_group = group
    crowd.collide.role, crowd.collide.use_instances = "DYNAMIC", True


def inside(
    triangles: np.ndarray, count: int, radius: float, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Points of the widest grid of which `count` have walls around and a floor below.

    Unlike a test for solid material, that also fills a cup or a bowl.
    """
    tree = _tree(triangles)
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    step = min(np.prod(high - low) / count, np.min(high - low) ** 3) ** (1.0 / 3.0)
    while step > 0.0 and np.prod((high - low) / step) < min(500 * count + 1e4, _MAX_GRID_CELLS):
        room = min(radius, 0.49 * step)
        counts = np.maximum((high - low) // step, 1).astype(int)
        cells = np.indices(counts[::-1]).reshape(3, -1).T[:, ::-1]  # the lowest layer first
        grid = (low + high) / 2.0 + step * (cells - (counts - 1) / 2.0)
        grid += random.uniform(-1.0, 1.0, grid.shape) * (step / 2.0 - room)
        found = grid[[_is_held(tree, Vector(point), room) for point in grid]]
        if len(found) >= count:
            return found[:count], room
        step *= np.clip((len(found) / count) ** (1.0 / 3.0), 0.7, 0.98)
    return np.zeros((0, 3)), 0.0


def on_surface(
    triangles: np.ndarray, count: int, radius: float, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Random points just off the front of the faces, none too near another or the surface."""
    tree = _tree(triangles)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2.0
    if not areas.any():
        return np.zeros((0, 3)), 0.0
    faces = random.choice(len(areas), 4 * count, p=areas / areas.sum())
    feet = np.einsum("nk,nki->ni", random.dirichlet((1, 1, 1), len(faces)), triangles[faces])
    widest = min(radius, 0.32 * np.sqrt(areas.sum() / count))  # about what thrown darts reach
    for room in widest * 0.8 ** np.arange(12):
        points = feet + normals[faces] / (2.0 * areas[faces, None]) * room * 1.01
        neighbours = KDTree(len(points))
        for index, point in enumerate(points):
            neighbours.insert(point, index)
        neighbours.balance()
        found: list[np.ndarray] = []
        crowded: set[int] = set()
        for index, point in enumerate(points):
            if index not in crowded and tree.find_nearest(point, room)[0] is None:
                found.append(point)
                if len(found) == count:
                    return np.array(found), room
                crowded.update(near[1] for near in neighbours.find_range(point, 2.0 * room))
    return np.zeros((0, 3)), 0.0


def _is_held(tree: BVHTree, point: Vector, room: float) -> bool:
    enclosed = all(tree.ray_cast(point, way)[0] is not None for way in _WALLS_AND_FLOOR)
    return enclosed and tree.find_nearest(point, room)[0] is None


def _tree(triangles: np.ndarray) -> BVHTree:
    corners = np.arange(3 * len(triangles)).reshape(-1, 3)
    return BVHTree.FromPolygons(triangles.reshape(-1, 3).tolist(), corners.tolist())


def triangles_of(obj: bpy.types.Object) -> np.ndarray:
    """(n, 3, 3) corners in the object's own space."""
    try:
        mesh = geometry.from_evaluated(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))
        vertices, triangles = weld(mesh.vertices, mesh.triangles)
    except MeshError as error:
        raise CollideError(f"{obj.name} {error}") from error
    if not len(triangles) or not obj.matrix_world.determinant():
        raise CollideError(f"{obj.name} has no faces with any area")
    return vertices[triangles]
