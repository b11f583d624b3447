"""Puts objects into a scene, with every length multiplied by one scale."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..host.blender import actions
from . import meshes
from .meshes import Geometry

GRAVITY = 9.81  # m/s²
Numbers = Sequence[float] | np.ndarray
ZERO = (0.0, 0.0, 0.0)
FACING_X = (0.0, np.pi / 2.0, 0.0)  # Euler angles that turn an object's z onto the world's x
FACING_Y = (np.pi / 2.0, 0.0, 0.0)
_LENGTH_SETTINGS = ("velocity", "centre_of_mass")
_JOINT_LENGTHS = ("min_length", "max_length", "rest_travel", "target_travel")


class Stage:
    """The current scene, addressed in nominal metres.

    `length` scales sizes, speeds and gravity together. That leaves all times and angles as they
    were, so one expected answer holds at every scale.
    """

    def __init__(self, length: float = 1.0, fps: int | None = None) -> None:
        self.scene = bpy.context.scene
        self.length = length
        self.objects: list[bpy.types.Object] = []
        self._meshes: dict[Geometry, bpy.types.Mesh] = {}
        if fps is not None:
            self.scene.render.fps, self.scene.render.fps_base = fps, 1.0
        if length != 1.0:
            self.scene.gravity = (0.0, 0.0, -GRAVITY * length)

    @property
    def fps(self) -> float:
        return float(self.scene.render.fps / self.scene.render.fps_base)

    @property
    def bodies(self) -> list[bpy.types.Object]:
        return [obj for obj in self.objects if obj.collide.role == "DYNAMIC"]

    def frame_at(self, seconds: float) -> float:
        return float(self.scene.frame_start + seconds * self.fps)

    def weightless(self) -> None:
        self.scene.use_gravity = False

    def prop(
        self, geometry: Geometry | None, at: Numbers = ZERO, turn: Numbers = ZERO
    ) -> bpy.types.Object:
        """An object that takes no part in the simulation; an empty if it has no geometry."""
        if geometry is None:
            obj = bpy.data.objects.new("Empty", None)
        else:
            obj = bpy.data.objects.new(geometry.name, self._mesh(geometry))
        obj.location = Vector(at) * self.length
        obj.rotation_euler = tuple(turn)
        self.scene.collection.objects.link(obj)
        self.objects.append(obj)
        return obj

    def body(
        self,
        geometry: Geometry,
        at: Numbers = ZERO,
        turn: Numbers = ZERO,
        **settings: Any,
    ) -> bpy.types.Object:
        """A dynamic body. `settings` are those of `obj.collide`."""
        obj = self.prop(geometry, at, turn)
        for name, value in {"role": "DYNAMIC", **settings}.items():
            scaled = Vector(value) * self.length if name in _LENGTH_SETTINGS else value
            setattr(obj.collide, name, scaled)
        return obj

    def collider(
        self,
        geometry: Geometry,
        at: Numbers = ZERO,
        turn: Numbers = ZERO,
        **settings: Any,
    ) -> bpy.types.Object:
        return self.body(geometry, at, turn, role="COLLIDER", **settings)

    def joint(
        self,
        kind: str,
        first: bpy.types.Object | None,
        second: bpy.types.Object | None,
        at: Numbers = ZERO,
        turn: Numbers = ZERO,
        **settings: Any,
    ) -> bpy.types.Object:
        """An empty. `settings` are those of `obj.collide.joint`; only lengths are scaled."""
        obj = self.prop(None, at, turn)
        obj.name, obj.empty_display_size = kind.title(), 0.1 * self.length
        for name, value in {"type": kind, "first": first, "second": second, **settings}.items():
            setattr(
                obj.collide.joint, name, value * self.length if name in _JOINT_LENGTHS else value
            )
        return obj

    def floor(self, side: float = 40.0, **settings: Any) -> bpy.types.Object:
        return self.collider(meshes.plane(side, side), **settings)

    def animate(
        self, obj: bpy.types.Object, path: str, keys: Mapping[float, Sequence[float]]
    ) -> None:
        """Keys a vector property at the given seconds, in order, with straight lines between."""
        frames = [self.frame_at(seconds) for seconds in keys]
        values = np.array(list(keys.values())) * (self.length if path == "location" else 1.0)
        setattr(obj, path, values[0])
        channels = actions.own_channels(obj)
        for index, column in enumerate(values.T):
            curve = actions.new_curve(channels, path, index, None)
            actions.write_keys(curve, np.column_stack([frames, column]))

    def key(
        self, owner: Any, name: str, keys: Mapping[float, Any], interpolation: str = "CONSTANT"
    ) -> None:
        """Keys a setting, such as `obj.collide`'s mass, at the given seconds. Nothing is scaled."""
        for seconds, value in keys.items():
            setattr(owner, name, value)
            owner.keyframe_insert(name, frame=self.frame_at(seconds))
        for curve in actions.curves_of(owner.id_data):
            for key in curve.keyframe_points if curve.data_path == owner.path_from_id(name) else ():
                key.interpolation = interpolation  # type: ignore[assignment]

    def fit(self) -> None:
        """Selects the dynamic bodies and presses Fit Spheres."""
        for obj in self.objects:
            obj.select_set(obj.collide.role == "DYNAMIC")
        bpy.context.view_layer.objects.active = self.bodies[0]
        bpy.ops.collide.fit()

    def clear(self) -> None:
        """Removes what was added, and goes back to the first frame."""
        bpy.data.batch_remove([*self.objects, *self._meshes.values()])
        self.objects.clear()
        self._meshes.clear()
        self.scene.frame_set(self.scene.frame_start)

    def _mesh(self, geometry: Geometry) -> bpy.types.Mesh:
        if geometry not in self._meshes:
            mesh = bpy.data.meshes.new(geometry.name)
            mesh.from_pydata((geometry.vertices * self.length).tolist(), [], geometry.faces)
            self._meshes[geometry] = mesh
        return self._meshes[geometry]
