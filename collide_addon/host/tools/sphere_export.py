"""Hands spheres on: as objects in the scene, or as a JSON file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from ..errors import CollideError
from ..reading import fits
from ..reading.fits import ObjectFit
from ..reading.placements import SPHERE_MARK

FORMAT_VERSION = 1


def make_objects(
    obj: bpy.types.Object, scene: bpy.types.Scene, level: int, mesh: bpy.types.Mesh | None
) -> list[bpy.types.Object]:
    """One child of `obj` for each sphere, in a new collection. Without a mesh they are empties."""
    found = fits.require_fit(obj)
    collection = bpy.data.collections.new(f"{obj.name} Spheres")
    scene.collection.children.link(collection)
    # Undoes the parent's uneven scale, so that the spheres stay round.
    to_object = Matrix(found.to_object.tolist())
    for index, (*centre, radius) in enumerate(_level(obj, found, level).tolist()):
        sphere = bpy.data.objects.new(f"{obj.name[:48]} Sphere {index}", mesh)
        sphere.parent, sphere.matrix_parent_inverse = obj, to_object
        sphere.location, sphere.scale = centre, (radius,) * 3
        sphere.empty_display_type = "SPHERE"
        sphere[SPHERE_MARK] = True
        collection.objects.link(sphere)
    return list(collection.objects)


def unit_ball() -> bpy.types.Mesh:
    mesh, builder = bpy.data.meshes.new("Sphere"), bmesh.new()
    bmesh.ops.create_uvsphere(builder, u_segments=32, v_segments=16, radius=1.0)
    builder.to_mesh(mesh)
    builder.free()
    mesh.shade_smooth()
    return mesh


def describe(obj: bpy.types.Object) -> dict[str, Any]:
    """An object's entry in the JSON file; docs/fitting.md explains the fields."""
    found = fits.require_fit(obj)
    frame = obj.matrix_world @ Matrix(found.to_object.tolist())
    levels = []
    for level in range(found.fit.levels):
        spheres = (_level(obj, found, level) * found.scale).tolist()
        parents = found.fit.parents(level).tolist() if level else [None]
        levels.append(
            [
                {"centre": centre, "radius": radius, "parent": parent}
                for (*centre, radius), parent in zip(spheres, parents, strict=True)
            ]
        )
    return {
        "name": obj.name,
        "location": frame.translation[:],
        "rotation": frame.to_quaternion()[:],
        "levels": levels,
    }


def write_json(path: Path, scene: bpy.types.Scene, entries: Sequence[dict[str, Any]]) -> None:
    document = {
        "format": "collide-spheres",
        "version": FORMAT_VERSION,
        "metres_per_unit": scene.unit_settings.scale_length,
        "objects": list(entries),
    }
    try:
        path.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")
    except OSError as error:
        raise CollideError(f"Cannot write {path}: {error.strerror}") from error


def _level(obj: bpy.types.Object, found: ObjectFit, level: int) -> np.ndarray:
    return found.fit.spheres(level, obj.collide.radius_scale, obj.collide.margin / found.scale)
