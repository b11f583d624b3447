"""How the shape that Blender collides with differs from the object's own surface."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import bmesh
import bpy
import numpy as np

from ....engine.geometry.clean import MeshError
from ...blender import geometry

_FROM_MESH = ("CONVEX_HULL", "MESH", "COMPOUND")  # the others are sized by the bounding box
_FILLED = 0.95  # a mesh with this share of a shape's volume is that shape
_CENTRED = 0.01  # as a share of the size


def thickness(values: Mapping[str, Any]) -> float:
    """How far the shape stands out. Boxes, cylinders and round shapes shrink by their margin."""
    shape = values["collision_shape"]
    stands_out = shape in ("MESH", "CONE") or (shape == "CONVEX_HULL" and values["use_margin"])
    return float(values["collision_margin"]) if stands_out else 0.0


class Surface:
    """An object's triangles, in its own coordinates. Objects with one plain mesh share one."""

    def __init__(self, mesh: geometry.TriangleMesh) -> None:
        self.vertices = mesh.vertices.astype(np.float64)
        corners = self.vertices[mesh.triangles]
        self.size = np.ptp(self.vertices, axis=0)
        middle = self.vertices.min(axis=0) + self.size / 2
        self.is_centred = bool(np.abs(middle).max() <= _CENTRED * self.size.max())
        self.volume = abs(np.linalg.det(corners - middle).sum()) / 6
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self.area = np.linalg.norm(normals, axis=1).sum() / 2

    @cached_property
    def _hull_volume(self) -> float:
        hull = bmesh.new()
        bmesh.ops.convex_hull(hull, input=[hull.verts.new(point) for point in self.vertices])
        volume = hull.calc_volume()
        hull.free()
        return volume

    def fills(self, shape: str, scale: np.ndarray) -> bool:
        """Whether it is that shape, at that scale."""
        thinnest, middle, longest = sorted(self.size)
        if thinnest <= 1e-6 * longest:
            return shape in ("BOX", "CONVEX_HULL") and self.area >= _FILLED * middle * longest
        if shape == "CONVEX_HULL":
            return self.volume >= _FILLED * self._hull_volume
        x, y, z = self.size * scale
        width = max(x, y)
        disc = math.pi * width**2 / 4
        volume = {
            "BOX": x * y * z,
            "SPHERE": math.pi * max(x, y, z) ** 3 / 6,
            "CYLINDER": disc * z,
            "CONE": disc * z / 3,
            "CAPSULE": disc * (max(z, width) - width / 3),
        }[shape]
        return bool(_FILLED <= self.volume * scale.prod() / volume <= 1 / _FILLED)


def surface_of(obj: bpy.types.Object) -> Surface | None:
    """Of an evaluated object. None for one that Collide refuses, as its panel will say."""
    try:
        mesh = geometry.from_evaluated(obj)
    except MeshError:
        return None
    return Surface(mesh) if len(mesh.triangles) and np.isfinite(mesh.vertices).all() else None


def is_displaced(values: Mapping[str, Any], surface: Surface | None) -> bool:
    """Blender puts a box, a sphere and their like at the origin, wherever the mesh is."""
    return bool(surface and values["collision_shape"] not in _FROM_MESH and not surface.is_centred)


def differences(
    obj: bpy.types.Object, values: Mapping[str, Any], surface: Surface | None
) -> Iterator[str]:
    shape = values["collision_shape"]
    if surface is None or not surface.area:
        yield "Has no surface that Collide can use"
        return
    if is_displaced(values, surface):
        yield "Touches and balances where its mesh is now, not around its origin"
    scale = np.abs(obj.matrix_world.to_scale()[:])
    if shape not in ("MESH", "COMPOUND") and scale.all() and not surface.fills(shape, scale):
        yield "Touches with its own surface now, not with a simpler shape"
    if shape in _FROM_MESH and _leaves_out_modifiers(obj, values["mesh_source"], surface):
        yield "Touches with all its modifiers now, some of which the mesh Source left out"
    if shape == "MESH" and values["use_deform"]:
        yield "Only the start shape of a deforming mesh is used"


def _leaves_out_modifiers(obj: bpy.types.Object, source: str, final: Surface) -> bool:
    if source == "FINAL" or geometry.is_plain_mesh(obj):
        return False
    base = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", base.ravel())
    if base.shape != final.vertices.shape:
        return True
    # The source Deform takes in every modifier that only moves points, but not Geometry Nodes.
    has_nodes = any(each.type == "NODES" and each.show_viewport for each in obj.modifiers)
    return (source == "BASE" or has_nodes) and not np.allclose(base, final.vertices, atol=1e-6)
