"""Meshes as (vertices, triangles), for the tests of geometry and fitting."""

import bpy  # noqa: F401  (makes bmesh and mathutils importable)
import numpy as np
from mathutils.bvhtree import BVHTree

from collide_addon.scenes import meshes


def shape(name, *arguments):
    """One of the scene library's meshes."""
    return triangulated(getattr(meshes, name)(*arguments))


def lathe(*profile, segments=32):
    return triangulated(meshes.lathe("Lathe", profile, segments))


def triangulated(geometry):
    fans = [(face[0], *face[i : i + 2]) for face in geometry.faces for i in range(1, len(face) - 1)]
    return np.array(geometry.vertices, float), np.array(fans)


def moved(mesh, offset=0.0, scale=1.0):
    return mesh[0] * scale + offset, mesh[1]


def joined(*parts):
    firsts = np.cumsum([0] + [len(vertices) for vertices, _ in parts])
    triangles = [part[1] + first for part, first in zip(parts, firsts)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(triangles)


def loose(corners):
    """Triangles that share no vertices."""
    return corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)


def mixed_normals(mesh):
    flip = np.random.default_rng(0).random(len(mesh[1])) < 0.5
    return mesh[0], np.where(flip[:, None], mesh[1][:, ::-1], mesh[1])


def quartered(corners):
    a, b, c = corners.swapaxes(0, 1)
    ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
    quarters = ((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))
    return np.concatenate([np.stack(quarter, axis=1) for quarter in quarters])


def subdivided(mesh, times):
    corners = mesh[0][mesh[1]]
    for _ in range(times):
        corners = quartered(corners)
    return loose(corners)


def area_vectors(mesh):
    a, b, c = mesh[0][mesh[1].T]
    return np.cross(b - a, c - a) / 2


def surface_points(mesh, count):
    random, areas = np.random.default_rng(0), np.linalg.norm(area_vectors(mesh), axis=1)
    corners = mesh[0][mesh[1][random.choice(len(areas), count, p=areas / areas.sum())]]
    return (corners * random.dirichlet([1, 1, 1], count)[..., None]).sum(axis=1)


def distances_to(mesh, points):
    tree = BVHTree.FromPolygons(mesh[0].tolist(), mesh[1].tolist())
    return np.array([tree.find_nearest(point)[3] for point in points.tolist()])


def covers(spheres, mesh):
    """Quarters faces until each lies in one sphere. False once a corner is found outside all."""
    corners = mesh[0][mesh[1]]
    for _ in range(12):
        inside = np.linalg.norm(corners[:, :, None] - spheres[:, :3], axis=3) <= spheres[:, 3]
        if not inside.any(axis=2).all():
            return False
        corners = corners[~inside.all(axis=1).any(axis=1)]
        if len(corners) == 0:
            break
        corners = quartered(corners[:: 1 + len(corners) * len(spheres) // 100_000])
    return True
