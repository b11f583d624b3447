"""Snapshots made straight from the scene library's meshes, and brute-force measures of them."""

from itertools import pairwise

import bpy  # noqa: F401  (the library's meshes need bmesh, which bpy brings)
import numpy as np

from collide_addon.engine.maths.rotations import rotate
from collide_addon.engine.model import Shape, Snapshot, new_bodies
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes

FPS = 24


def surface(geometry, leaves=()):
    fans = [(f[0], b, c) for f in geometry.faces for b, c in pairwise(f[1:])]
    return Shape(geometry.vertices, np.array(fans), np.array(leaves, float).reshape(-1, 4))


def beads(count, radius, bead):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [(radius * np.cos(a), radius * np.sin(a), 0.0, bead) for a in angles]


SHAPES = {
    "ball": surface(meshes.ball(0.3), [(0, 0, 0, 0.3)]),
    "beads": surface(meshes.torus(0.4, 0.1), beads(24, 0.4, 0.11)),
    "cube": surface(meshes.cube(0.6)),
    "board": surface(meshes.box(0.9, 0.5, 0.03)),
    "cylinder": surface(meshes.cylinder(0.25, 0.7, 12)),
    "chair": surface(meshes.chair().moved((0, 0, -0.45))),
    "ring": surface(meshes.torus(0.4, 0.12, 10, 5)),
    "open cup": surface(meshes.lathe("Cup", [(0, -0.3), (0.25, -0.3), (0.4, 0.3)], 8)),
}


def body(shape, position=(0, 0, 0), **settings):
    return shape, {"position": position, **settings}


def collider(shape, position=(0, 0, 0), **settings):
    return body(shape, position, **{"dynamic": False, "bounce": 0.0, **settings})


def snapshot(items, **settings):
    shapes = list({id(shape): shape for shape, _ in items}.values())
    bodies = new_bodies(len(items))
    for row, (shape, fields) in zip(bodies, items):
        row["shape"] = [id(other) for other in shapes].index(id(shape))
        for name, value in fields.items():
            row[name] = value
    return Snapshot(tuple(shapes), bodies, 1 / FPS, **settings)


def run(world, frames, threads=1):
    """The start, and all frames including the first."""
    simulation = Simulation(world, threads)
    return simulation.start, [
        simulation.start.frame,
        *(simulation.advance() for _ in range(frames)),
    ]


def random_rotation(random):
    rotation = random.normal(size=4)
    return rotation / np.linalg.norm(rotation)


def crowd(random, count, speed, spacing=1.5, names=tuple(SHAPES), **settings):
    """Bodies of mixed shapes on a cubic grid about the origin, moving every way."""
    side = int(np.ceil(count ** (1 / 3)))
    places = (
        np.stack(np.unravel_index(np.arange(count), [side] * 3), 1) - (side - 1) / 2
    ) * spacing
    return [
        body(
            SHAPES[random.choice(names)],
            place,
            rotation=random_rotation(random),
            velocity=random.normal(size=3) * speed,
            spin=random.normal(size=3) * 3,
            **settings,
        )
        for place in places
    ]


def place(points, rotation, position, centre=0.0):
    return rotate(np.asarray(rotation, float), points - centre) + position


def _dots(a, b):
    return (a * b).sum(axis=-1)


def _to_edges(points, starts, ends):
    edges, offsets = ends - starts, points[..., None, :] - starts
    shares = np.clip(_dots(offsets, edges) / _dots(edges, edges), 0, 1)
    return np.linalg.norm(offsets - shares[..., None] * edges, axis=-1)


def _edges(corners):
    return corners.reshape(-1, 3), np.roll(corners, -1, axis=1).reshape(-1, 3)


def distances_to_surface(points, corners):
    """From each point to the nearest of all triangles."""
    sides = np.roll(corners, -1, axis=1) - corners
    normals = np.cross(sides[:, 0], sides[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    offsets = points[:, None, None] - corners
    over = (_dots(np.cross(sides, offsets), normals[:, None]) >= 0).all(axis=2)
    heights = np.where(over, np.abs(_dots(offsets[:, :, 0], normals)), np.inf)
    return np.minimum(heights.min(axis=1), _to_edges(points, *_edges(corners)).min(axis=1))


def distance_between_surfaces(first, second):
    """Over every vertex and face, and every two edges. Only meaningful until they cross."""
    (a, a_end), (b, b_end) = _edges(first), _edges(second)
    u, v, w = (a_end - a)[:, None], (b_end - b)[None], b[None] - a[:, None]
    normals = np.cross(u, v)
    areas = np.maximum(_dots(normals, normals), 1e-20)
    s, t = _dots(np.cross(w, v), normals) / areas, _dots(np.cross(w, u), normals) / areas
    crossing = (s > 0) & (s < 1) & (t > 0) & (t < 1) & (areas > 1e-20)
    between_edges = np.where(crossing, np.abs(_dots(w, normals)) / np.sqrt(areas), np.inf).min()
    return min(
        between_edges, distances_to_surface(a, second).min(), distances_to_surface(b, first).min()
    )


def gap(first, first_pose, second, second_pose):
    """The distance between two shapes, each at (rotation, position, centre), by brute force."""
    if len(second.leaves) > len(first.leaves):
        return gap(second, second_pose, first, first_pose)
    corners = place(second.vertices, *second_pose)[second.triangles]
    if not len(first.leaves):
        return distance_between_surfaces(
            place(first.vertices, *first_pose)[first.triangles], corners
        )
    centres, radii = place(first.leaves[:, :3], *first_pose), first.leaves[:, 3]
    if not len(second.leaves):
        return (distances_to_surface(centres, corners) - radii).min()
    apart = np.linalg.norm(centres[:, None] - place(second.leaves[:, :3], *second_pose), axis=2)
    return (apart - radii[:, None] - second.leaves[:, 3]).min()
