"""The bodies and colliders of a view layer, where they are shown. Safe to use while drawing.

What changes only with an edit is read once, so a frame costs a few array operations.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.fitting.hierarchy import Fit
from ..fitting.forms import Form
from ..live import sessions
from ..ragdolls.rigs import is_ragdoll
from ..reading import changes, fits


class Look(NamedTuple):
    """Objects that look alike in the overlay have equal looks."""

    form: Form
    fit: Fit | None
    is_dynamic: bool
    by_spheres: bool  # otherwise its true surface touches
    radius_scale: float
    margin: float  # in fit space

    @property
    def radius(self) -> float:
        """Half the longest side of its box in fit space."""
        points, radius = self.form.box_points
        return float(np.ptp(points, axis=0).max() / 2.0 + radius)

    def boxes(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The low and high corners of its world-aligned box in each pose."""
        points, radius = self.form.box_points
        turned = poses[..., :3, :3] @ points.T
        pads, origins = (radius + self.margin) * scales_of(poses)[..., None], poses[..., :3, 3]
        return origins + turned.min(axis=-1) - pads, origins + turned.max(axis=-1) + pads


class ShownBodies:
    """It holds no reference to an object, as those die on undo. Objects are known by index."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        layer: bpy.types.ViewLayer,
        stamp: object,
        before: ShownBodies | None,
    ) -> None:
        self.stamp = stamp
        self.looks: list[Look] = []
        self.rows: list[int] = []  # in the layer's objects
        self.index_of: dict[int, int] = {}  # by session_uid
        self._crowd_rows: list[int] = []
        visible = []
        for row, obj in enumerate(layer.objects):
            if changes.role_of(obj) == "NONE":
                continue
            if obj.collide.use_instances or is_ragdoll(obj):
                self._crowd_rows += [row] if obj.visible_get(view_layer=layer) else []
            elif look := _look_of(scene, obj, before):
                self.index_of[obj.session_uid] = len(self.looks)
                self.looks.append(look)
                self.rows.append(row)
                visible.append(obj.visible_get(view_layer=layer))
        self.visible = np.flatnonzero(visible)
        result = sessions.planned(scene)
        skins = result.run.feed.samples.skins if result and result.run.feed else ()
        self._deforming = self.indices(each.obj for each in skins)
        self._to_objects = np.reshape([look.form.to_object for look in self.looks], (-1, 4, 4))

    def indices(self, objects: Iterable[bpy.types.Object]) -> list[int]:
        found = (self.index_of.get(obj.session_uid) for obj in objects)
        return [index for index in found if index is not None]

    def deforming(self, chosen: np.ndarray) -> list[int]:
        """Those of them whose changing shape the simulation follows."""
        return [index for index in self._deforming if index in chosen]

    def crowds(self, layer: bpy.types.ViewLayer) -> list[bpy.types.Object]:
        """The visible objects whose instances or bones are the bodies. They are not listed."""
        return [layer.objects[row] for row in self._crowd_rows]

    def poses(self, layer: bpy.types.ViewLayer) -> np.ndarray:
        """(n, 4, 4) from each object's fit space to the world."""
        columns = np.empty((len(layer.objects), 4, 4), np.float32)
        layer.objects.foreach_get("matrix_world", columns.ravel())
        return columns[self.rows].swapaxes(1, 2) @ self._to_objects

    @cached_property
    def kinds(self) -> tuple[list[Look], np.ndarray]:
        """The distinct looks, and each object's index among them."""
        numbers: dict[Look, int] = {}
        kind_of = [numbers.setdefault(look, len(numbers)) for look in self.looks]
        return list(numbers), np.array(kind_of, int)

    @cached_property
    def bounds(self) -> np.ndarray:
        """(n, 4) a sphere in fit space around each object's surface, spheres and any box of it."""
        looks, kind_of = self.kinds
        return np.reshape([_bound(look) for look in looks], (-1, 4))[kind_of]


class _Latest:
    bodies: ShownBodies | None = None


def shown_bodies_of(scene: bpy.types.Scene, layer: bpy.types.ViewLayer) -> ShownBodies:
    uids = np.empty(len(layer.objects), np.int32)
    layer.objects.foreach_get("session_uid", uids)
    # Automatic fits and AUTO's choices arrive without an edit, but with a new result.
    session = sessions.session_of(scene)
    stamp = (uids.tobytes(), changes.edit_count(), id(session.result))
    latest = session.lifetime.get(_Latest)
    if latest.bodies is None or latest.bodies.stamp != stamp:
        latest.bodies = ShownBodies(scene, layer, stamp, latest.bodies)
    return latest.bodies


def scales_of(poses: np.ndarray) -> np.ndarray:
    return np.linalg.norm(poses[..., :3, :3], axis=-2).max(axis=-1)


def _look_of(
    scene: bpy.types.Scene, obj: bpy.types.Object, before: ShownBodies | None
) -> Look | None:
    role, form = obj.collide.role, fits.current_form(obj)
    if form is None:
        return None
    settings, found = obj.collide, fits.current_fit(obj)
    shape = sessions.resolved_shape(scene, obj)
    by_spheres = shape == "SPHERES" if shape else _was_by_spheres(obj, before)
    fit = found.fit if found else None
    if by_spheres and role == "COLLIDER" and settings.shape == "AUTO":
        fit = form.ball or fit
    return Look(
        form,
        fit,
        role == "DYNAMIC",
        by_spheres and fit is not None,
        settings.radius_scale,
        # Rounded, so that objects of one size share a look however they are turned.
        settings.margin and float(f"{settings.margin / _size(obj):.6g}"),
    )


def _was_by_spheres(obj: bpy.types.Object, before: ShownBodies | None) -> bool:
    """While the scene is being read after an edit, the last answer keeps colours steady."""
    index = before.index_of.get(obj.session_uid) if before else None
    return obj.collide.shape == "SPHERES" if index is None else before.looks[index].by_spheres


def _size(obj: bpy.types.Object) -> float:
    return max(map(abs, obj.matrix_world.to_scale()[:])) or 1.0


def _bound(look: Look) -> tuple[float, ...]:
    vertices = look.form.surface[0]
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    centre = (low + high) / 2.0
    radius = np.sqrt(3.0) * (np.linalg.norm(high - centre) + look.margin)
    if look.by_spheres:
        leaves = look.fit.spheres(-1, look.radius_scale, look.margin)
        radius = max(radius, (np.linalg.norm(leaves[:, :3] - centre, axis=1) + leaves[:, 3]).max())
    return (*centre, radius)
