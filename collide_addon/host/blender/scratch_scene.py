"""Evaluates objects at any frame without touching the user's scene.

A scratch scene is temporary, and holds only the objects asked for. Blender evaluates them, and what
they depend on, into copies: the user's frame, unkeyed poses and caches stay as they are.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import bpy

from . import actions, nla, scene_keys
from .nodes import Graph

_NAME = ".Collide Scratch"
_FRAME_PATHS = {"frame_current", "frame_current_final", "frame_float"}


def original_of(scene: bpy.types.Scene) -> bpy.types.Scene:
    """The scene that it stands for, if it is a scratch scene."""
    uid = scene.get(_NAME, scene.session_uid)
    return next(each for each in bpy.data.scenes if each.session_uid == uid)


class ScratchScene:
    """A context manager. Never keep one open while Blender draws, saves or pushes an undo step."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        objects: Iterable[bpy.types.Object],
        geometry: bool = True,
        settings: bool = False,
    ) -> None:
        """Without `geometry`, modifiers do not run: that is quicker, and spares their caches.

        With `settings`, the scene's own keyed settings are evaluated too.
        """
        self._original, self._geometry = scene, geometry
        self._keyed_settings = scene_keys.keyed_paths(scene) if settings else []
        self._objects = list(dict.fromkeys(objects))
        self._twins: dict[bpy.types.Object, bpy.types.Object] = {}

    def __enter__(self) -> ScratchScene:
        with ExitStack() as undo:
            # Other add-ons' handlers would take the scratch scene's frames for the user's.
            for handlers in (bpy.app.handlers.frame_change_pre, bpy.app.handlers.frame_change_post):
                undo.callback(handlers.extend, list(handlers))  # type: ignore[arg-type]
                handlers.clear()
            self._scene = (
                self._original.copy() if self._keyed_settings else bpy.data.scenes.new(_NAME)
            )
            self._made: list[bpy.types.ID] = [self._scene]
            undo.callback(bpy.data.batch_remove, self._made)
            if self._keyed_settings:
                self._strip_copy()
            self._impersonate(undo)
            for obj in self._objects:
                self._scene.collection.objects.link(self._stand_in(obj))
            if self._geometry and (disabled := list(filter(_may_be_disabled, self._objects))):
                self._scene.collection.objects.link(self._dependent_on(disabled))
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_error: object) -> None:
        self._undo.close()

    def go(self, frame: float) -> None:
        self._scene.frame_set(math.floor(frame), subframe=frame % 1.0)
        self.depsgraph = self._scene.view_layers[0].depsgraph

    def evaluated(self, block: Any) -> Any:
        """Of an object, or of the scene."""
        is_copied = self._keyed_settings and block == self._original
        stand_in = self._scene if is_copied else self._twins.get(block, block)
        return stand_in.evaluated_get(self.depsgraph)

    def add_probe(self, driver: bpy.types.FCurve) -> str:
        """Names a custom property of the scratch scene, which a copy of the driver sets."""
        drivers = self._scene.animation_data_create().drivers
        name = f"{_NAME} {len(drivers)}"
        self._scene[name] = 0.0
        probe = drivers.from_existing(src_driver=driver)
        probe.data_path, probe.array_index = f'["{name}"]', 0
        return name

    def _strip_copy(self) -> None:
        """Only a copy can have the scene's NLA strips and drivers. Nothing else of it is wanted."""
        scene = self._scene
        for members in (scene.collection.objects, scene.collection.children):
            for member in list(members):
                members.unlink(member)  # type: ignore[arg-type]
        for layer in scene.view_layers[1:]:
            scene.view_layers.remove(layer)
        if (world := scene.rigidbody_world) is not None:
            world.enabled, world.collection, world.constraints = False, None, None
        scene.sequence_editor_clear()
        scene.timeline_markers.clear()
        scene.camera = scene.background_set = None
        scene.render.frame_map_old = scene.render.frame_map_new

    def _impersonate(self, undo: ExitStack) -> None:
        """Drivers may read the scene's frame or its keyed custom properties. Only ours change."""
        original, scratch = self._original, self._scene
        scratch.render.fps, scratch.render.fps_base = original.render.fps, original.render.fps_base
        scratch[_NAME] = original.session_uid
        for name, value in original.items():
            if isinstance(value, int | float):
                scratch[name] = value
        keyed = {
            each.data_path for each in actions.curves_of(original) if each.data_path[:1] == "["
        }
        if keyed and not self._keyed_settings:
            actions.assign_action(scratch, *actions.assigned_action(original))
        moving = keyed | _FRAME_PATHS | set(self._keyed_settings)
        for user in bpy.data.user_map(subset=[original])[original] - {original}:
            animation = getattr(user, "animation_data", None)
            for curve in animation.drivers if animation else ():
                for target in (each for var in curve.driver.variables for each in var.targets):
                    path = target.data_path.removesuffix("]").rstrip("012").removesuffix("[")
                    if target.id == original and not moving.isdisjoint((path, target.data_path)):
                        undo.callback(setattr, target, "id", original)
                        target.id = scratch

    def _stand_in(self, obj: bpy.types.Object) -> bpy.types.Object:
        """What the scratch scene holds for the object: usually the object itself."""
        if self._geometry and _is_live_soft_body(obj):  # all its evaluations share one state
            self._twins[obj] = twin = obj.copy()
            twin.hide_viewport = False
            self._made.append(twin)
            return twin
        if self._geometry or not (len(obj.modifiers) or _may_be_disabled(obj)):
            return obj
        empty = bpy.data.objects.new(f"{_NAME} {obj.session_uid}", None)
        self._made.append(empty)
        empty.constraints.new("COPY_TRANSFORMS").target = obj
        _depend_on_settings(empty, obj)
        return empty

    def _dependent_on(self, objects: Iterable[bpy.types.Object]) -> bpy.types.Object:
        """Blender evaluates a disabled object only if a visible one needs it."""
        graph = Graph(_NAME)
        nodes = graph.finish(graph.geometry)  # with no output, Blender warns at each evaluation
        dependent = bpy.data.objects.new(_NAME, bpy.data.meshes.new(_NAME))
        self._made += [dependent, dependent.data, nodes]
        for obj in objects:
            graph.geometry_of(obj)
        dependent.modifiers.new(_NAME, "NODES").node_group = nodes
        return dependent


def _depend_on_settings(empty: bpy.types.Object, obj: bpy.types.Object) -> None:
    """Blender evaluates keys and drivers only if something visible needs what they set."""
    curves = [curve for curve in nla.all_curves(obj) if nla.is_setting(curve.data_path)]
    if not curves:
        return
    driver = empty.driver_add("location", 0).driver
    driver.type = "SUM"
    for path in {curve.data_path for curve in curves}:
        target = driver.variables.new().targets[0]
        target.id, target.data_path, target.use_fallback_value = obj, path, True


def _is_live_soft_body(obj: bpy.types.Object) -> bool:
    """A copy would lack a bake, and reading one disturbs nothing."""
    if obj.soft_body is None:
        return False
    return not any(each.type == "SOFT_BODY" and each.point_cache.is_baked for each in obj.modifiers)


def _may_be_disabled(obj: bpy.types.Object) -> bool:
    if obj.animation_data is None:
        return bool(obj.hide_viewport)
    curves = [*actions.curves_of(obj), *obj.animation_data.drivers]
    return obj.hide_viewport or any(curve.data_path == "hide_viewport" for curve in curves)
