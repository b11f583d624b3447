"""Carries a fit's spheres along with a collider whose mesh has changed shape."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.geometry.clean import area_vectors
from ...engine.maths.arrays import lengths
from ..blender import geometry
from .forms import Form

_MARKS = 4096  # points on the faces, and as many vertices at most
_DISTANCES_AT_ONCE = 2**22


class _Binding(NamedTuple):
    """Marks on the surface, each with the sphere that it lies deepest in."""

    corners: np.ndarray  # (marks, 3) vertices
    weights: np.ndarray  # (marks, 3)
    owners: np.ndarray


def shown_vertices(
    obj: bpy.types.Object, form: Form, depsgraph: bpy.types.Depsgraph
) -> np.ndarray | None:
    """Those of a collider, if they have moved since the form was read."""
    if (
        obj.collide.role != "COLLIDER"
        or obj.collide.include_children
        or geometry.is_plain_mesh(obj)
    ):
        return None
    with geometry.evaluated_mesh(obj.evaluated_get(depsgraph)) as mesh:
        if mesh is None or len(mesh.vertices) != len(form.geometry.vertices):
            return None
        vertices = geometry.vertices_of(mesh)
    has_moved = np.isfinite(vertices).all() and not np.array_equal(vertices, form.geometry.vertices)
    return vertices if has_moved else None


def refitted(spheres: np.ndarray, form: Form, vertices: np.ndarray) -> np.ndarray:
    """In fit space. Each moves rigidly with its part of the surface, and grows to hold that."""
    corners, weights, owners = _binding(form, spheres.astype(np.float64).tobytes())
    then, now = (
        np.einsum("mc,mci->mi", weights, each[corners]) @ form.stretch.T
        for each in (form.geometry.vertices, vertices)
    )
    counts = np.bincount(owners)[:, None]
    old, new = (_sums(owners, each) / counts for each in (then, now))
    spread = _sums(owners, (now - new[owners])[:, :, None] * (then - old[owners])[:, None])
    left, _, right = np.linalg.svd(spread)  # the nearest rotations (Kabsch)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    centres = new + np.einsum("nij,nj->ni", left @ right, spheres[:, :3] - old)
    needs = np.zeros((2, len(spheres)))
    for need, points, middles in zip(needs, (then, now), (spheres[:, :3], centres)):
        np.maximum.at(need, owners, lengths(points - middles[owners]))
    return np.column_stack([centres, spheres[:, 3] + np.maximum(needs[1] - needs[0], 0.0)])


@lru_cache(maxsize=64)
def _binding(form: Form, content: bytes) -> _Binding:
    spheres, mesh = np.frombuffer(content).reshape(-1, 4), form.geometry
    random, vertices = np.random.default_rng(0), mesh.vertices @ form.stretch.T
    areas = lengths(area_vectors(vertices, mesh.triangles))
    used = np.unique(mesh.triangles)
    used = used[:: len(used) // _MARKS + 1]
    faces = mesh.triangles[random.choice(len(areas), _MARKS, p=areas / areas.sum())]
    corners = np.concatenate([faces, np.repeat(used[:, None], 3, axis=1)])
    weights = random.dirichlet((1.0, 1.0, 1.0), len(corners))
    marks = np.einsum("mc,mci->mi", weights, vertices[corners])

    def nearest(points: np.ndarray, others: np.ndarray, radii: np.ndarray | float) -> np.ndarray:
        parts = np.array_split(points, len(points) * len(others) // _DISTANCES_AT_ONCE + 1)
        return np.concatenate(
            [(lengths(part[:, None] - others) - radii).argmin(1) for part in parts]
        )

    owners = nearest(marks, spheres[:, :3], spheres[:, 3])
    bare = np.setdiff1d(np.arange(len(spheres)), owners)  # each borrows the mark nearest to it
    rows = np.concatenate([np.arange(len(marks)), nearest(spheres[bare, :3], marks, 0.0)])
    return _Binding(corners[rows], weights[rows], np.concatenate([owners, bare]))


def _sums(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    columns = values.reshape(len(values), -1).T
    return np.stack([np.bincount(owners, each) for each in columns], 1).reshape(
        -1, *values.shape[1:]
    )
