"""The bodies and colliders of a view layer, where they are shown. Safe to use while drawing.

What changes only with an edit is read once, so a frame costs a few array operations.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import bpy
import numpy as np

from ...engine.fitting.hierarchy import Fit
from ..fitting.forms import Form
from ..live import sessions
from ..reading import changes, fits

_MOST_BOX_POINTS = 1000  # a denser mesh's box is drawn from its outermost vertices
_MOST_SAMPLES = 20_000

_casts: list[Cast] = []  # the latest only
_box_points: WeakKeyDictionary[Form, tuple[np.ndarray, float]] = WeakKeyDictionary()


class Actor(NamedTuple):
    """Objects that look alike in the overlay have equal actors."""

    form: Form
    fit: Fit | None
    is_dynamic: bool
    by_spheres: bool  # otherwise its true surface touches
    radius_scale: float
    margin: float  # in fit space

    @property
    def radius(self) -> float:
        """Half the longest side of its box in fit space."""
        points, radius = _box_points_of(self.form)
        return float(np.ptp(points, axis=0).max() / 2.0 + radius)

    def boxes(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The low and high corners of its world-aligned box in each pose."""
        points, radius = _box_points_of(self.form)
        turned = poses[..., :3, :3] @ points.T
        pads, origins = (radius + self.margin) * scales_of(poses)[..., None], poses[..., :3, 3]
        return origins + turned.min(axis=-1) - pads, origins + turned.max(axis=-1) + pads


class Cast:
    """It holds no reference to an object, as those die on undo. Objects are known by index."""

    def __init__(self, scene: bpy.types.Scene, layer: bpy.types.ViewLayer, stamp: object) -> None:
        self.stamp = stamp
        self.actors: list[Actor] = []
        self.rows: list[int] = []  # in the layer's objects
        self.index_of: dict[int, int] = {}  # by session_uid
        self._crowd_rows: list[int] = []
        visible = []
        for row, obj in enumerate(layer.objects):
            if changes.role_of(obj) == "NONE":
                continue
            if obj.collide.use_instances:
                self._crowd_rows += [row] if obj.visible_get(view_layer=layer) else []
            elif actor := _actor_of(scene, obj):
                self.index_of[obj.session_uid] = len(self.actors)
                self.actors.append(actor)
                self.rows.append(row)
                visible.append(obj.visible_get(view_layer=layer))
        self.visible = np.flatnonzero(visible)
        self._to_objects = np.reshape([actor.form.to_object for actor in self.actors], (-1, 4, 4))

    def indices(self, objects: Iterable[bpy.types.Object]) -> list[int]:
        found = (self.index_of.get(obj.session_uid) for obj in objects)
        return [index for index in found if index is not None]

    def crowds(self, layer: bpy.types.ViewLayer) -> list[bpy.types.Object]:
        """The visible objects whose instances are the bodies. They are not among the actors."""
        return [layer.objects[row] for row in self._crowd_rows]

    def poses(self, layer: bpy.types.ViewLayer) -> np.ndarray:
        """(n, 4, 4) from each actor's fit space to the world."""
        columns = np.empty((len(layer.objects), 4, 4), np.float32)
        layer.objects.foreach_get("matrix_world", columns.ravel())
        return columns[self.rows].swapaxes(1, 2) @ self._to_objects

    @cached_property
    def kinds(self) -> tuple[list[Actor], np.ndarray]:
        """The distinct actors, and each object's index among them."""
        numbers: dict[Actor, int] = {}
        kind_of = [numbers.setdefault(actor, len(numbers)) for actor in self.actors]
        return list(numbers), np.array(kind_of, int)

    @cached_property
    def bounds(self) -> np.ndarray:
        """(n, 4) a sphere in fit space around each actor's surface, spheres and any box of it."""
        actors, kind_of = self.kinds
        return np.reshape([_bound(actor) for actor in actors], (-1, 4))[kind_of]


def cast_of(scene: bpy.types.Scene, layer: bpy.types.ViewLayer) -> Cast:
    uids = np.empty(len(layer.objects), np.int32)
    layer.objects.foreach_get("session_uid", uids)
    # Automatic fits and AUTO's choices arrive without an edit, but with a new result.
    result = sessions.session_of(scene).result
    stamp = (scene.session_uid, uids.tobytes(), changes.edit_count, id(result))
    if not _casts or _casts[0].stamp != stamp:
        _casts[:] = [Cast(scene, layer, stamp)]
    return _casts[0]


def _box_points_of(form: Form) -> tuple[np.ndarray, float]:
    """Points whose world-aligned box, padded by the radius, is the form's in any pose."""
    if form not in _box_points:
        vertices, radius = form.surface[0], 0.0
        if form.ball:
            vertices, radius = form.ball.leaves[:, :3], form.ball.leaves[0, 3]
        elif len(vertices) > _MOST_BOX_POINTS:
            directions = np.random.default_rng(0).normal(size=(_MOST_BOX_POINTS, 3))
            sample = vertices[:: len(vertices) // _MOST_SAMPLES + 1]
            outermost = [(sample @ direction).argmax() for direction in directions]
            extremes = vertices[[*vertices.argmin(axis=0), *vertices.argmax(axis=0)]]
            vertices = np.concatenate([sample[np.unique(outermost)], extremes])
        _box_points[form] = vertices, radius
    return _box_points[form]


def scales_of(poses: np.ndarray) -> np.ndarray:
    return np.linalg.norm(poses[..., :3, :3], axis=-2).max(axis=-1)


def _actor_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> Actor | None:
    role, form = obj.collide.role, fits.current_form(obj)
    if form is None:
        return None
    settings, found = obj.collide, fits.current_fit(obj)
    shape = sessions.resolved_shape(scene, obj)
    by_spheres = shape == "SPHERES" if shape else _was_by_spheres(obj)
    fit = found.fit if found else None
    if by_spheres and role == "COLLIDER" and settings.shape == "AUTO":
        fit = form.ball or fit
    return Actor(
        form,
        fit,
        role == "DYNAMIC",
        by_spheres and fit is not None,
        settings.radius_scale,
        # Rounded, so that objects of one size share an actor however they are turned.
        settings.margin and float(f"{settings.margin / _size(obj):.6g}"),
    )


def _was_by_spheres(obj: bpy.types.Object) -> bool:
    """While the scene is being read after an edit, the last answer keeps colours steady."""
    index = _casts[0].index_of.get(obj.session_uid) if _casts else None
    return index is None or _casts[0].actors[index].by_spheres


def _size(obj: bpy.types.Object) -> float:
    return max(map(abs, obj.matrix_world.to_scale()[:])) or 1.0


def _bound(actor: Actor) -> tuple[float, ...]:
    vertices = actor.form.surface[0]
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    centre = (low + high) / 2.0
    radius = np.sqrt(3.0) * (np.linalg.norm(high - centre) + actor.margin)
    if actor.fit:
        leaves = actor.fit.spheres(-1, actor.radius_scale, actor.margin)
        radius = max(radius, (np.linalg.norm(leaves[:, :3] - centre, axis=1) + leaves[:, 3]).max())
    return (*centre, radius)
