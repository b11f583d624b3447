"""What the bodies touch by: spheres, the true surface, or under the AABB response their boxes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...engine.fitting.hierarchy import Fit
from ...host.blender import matrices
from ...host.blender.timeline import current_frame
from ...host.fitting.refitting import refitted, shown_vertices
from ...host.inspection.shown_bodies import Look, ShownBodies, scales_of, shown_bodies_of
from ...host.live import sessions
from ...host.reading import changes
from . import colours
from .surfaces import Surface, Surfaces
from .view import View
from .volumes import Volumes

MOST_VOLUMES = 500_000


class Batch(NamedTuple):
    """The same spheres or box in many poses."""

    centres: np.ndarray  # (poses, k, 3)
    half_sizes: np.ndarray  # (poses, k, 1) for spheres, and (poses, 1, 3) for boxes
    colours: np.ndarray  # (k, 4), or one for all


class BodyLayer:
    def __init__(self) -> None:
        self.volumes: Volumes | None = None
        self.surfaces = Surfaces()
        self._stamp: object = None

    def draw(self, context: bpy.types.Context, view: View) -> None:
        display = context.scene.collide.display
        if display.scope != "NONE":
            self.update(context)
            self.surfaces.draw(view, display.opacity)
            if self.volumes:
                self.volumes.draw(view.matrix, view.projection, display.opacity)

    def update(self, context: bpy.types.Context) -> None:
        """Sends the volumes to the graphics card, unless only the viewpoint has changed."""
        scene, display = context.scene, context.scene.collide.display
        shown = shown_bodies_of(scene, context.view_layer)
        everything = display.scope == "ALL"
        chosen = (
            shown.visible if everything else np.array(shown.indices(context.selected_objects), int)
        )
        crowds = [obj for obj in shown.crowds(context.view_layer) if everything or obj.select_get()]
        poses = shown.poses(context.view_layer)[chosen]
        boxes = scene.collide.response == "AABB"
        deforming = [] if boxes else shown.deforming(chosen)
        edited = _sphere_edited(context, shown)
        stamp = (
            deforming and current_frame(scene),
            (shown, chosen.tobytes(), poses.tobytes(), boxes, edited),
            (display.show_leaves, display.level, display.colour),
            [(obj.name, current_frame(scene), sessions.status(scene).done) for obj in crowds],
        )
        if stamp == self._stamp:
            return
        batches, surfaces = [], []
        is_inspected = not display.show_leaves or display.colour == "OVERSHOOT"
        for look, own, vertices in _alike(context.view_layer, shown, chosen, poses, deforming):
            if boxes:
                batches.append(_box_batch(look, own))
            elif look.by_spheres or (look.fit and (is_inspected or look in edited)):
                spheres, tints = _spheres_of(look, display)
                spheres = spheres if vertices is None else refitted(spheres, look.form, vertices)
                batches.append(_sphere_batch(spheres, own, tints))
            else:
                surfaces.append(Surface(look.form, own, _role_colour(look), vertices))
        for obj in () if boxes else crowds:
            batches += _crowd_batches(scene, obj)
        self.surfaces.update(surfaces)
        self._stamp, self.volumes = stamp, _volumes(batches, boxes)


def _sphere_edited(context: bpy.types.Context, shown: ShownBodies) -> list[Look]:
    """That of the active object, while its spheres are edited in the viewport."""
    obj = context.view_layer.objects.active
    indices = shown.indices([obj] if obj else [])
    return [shown.looks[index] for index in indices if obj.collide.spheres.use_viewport]


def _alike(
    layer: bpy.types.ViewLayer,
    shown: ShownBodies,
    chosen: np.ndarray,
    poses: np.ndarray,
    deforming: list[int],
) -> Iterator[tuple[Look, np.ndarray, np.ndarray | None]]:
    """Each look with its poses. A mesh that has deformed comes alone, with its vertices."""
    (looks, kind_of), is_rigid = shown.kinds, ~np.isin(chosen, deforming)
    kinds = kind_of[chosen[is_rigid]]
    order = np.argsort(kinds, kind="stable")
    distinct, firsts = np.unique(kinds[order], return_index=True)
    for kind, own in zip(distinct.tolist(), np.split(poses[is_rigid][order], firsts[1:])):
        yield looks[kind], own, None
    for index, pose in zip(chosen[~is_rigid].tolist(), poses[~is_rigid]):
        look, obj = shown.looks[index], layer.objects[shown.rows[index]]
        yield look, pose[None], shown_vertices(obj, look.form, layer.depsgraph)


def _spheres_of(look: Look, display: Any) -> tuple[np.ndarray, np.ndarray]:
    """With their colours."""
    level = -1 if display.show_leaves else display.level
    by_overshoot = display.colour == "OVERSHOOT"
    plain = _role_colour(look) if look.by_spheres else colours.UNUSED
    tints = _overshoot_colours(look.fit, level) if by_overshoot else np.array(plain)
    return _level(look.fit, level, look.radius_scale, look.margin), tints


def _crowd_batches(scene: bpy.types.Scene, obj: bpy.types.Object) -> Iterator[Batch]:
    """A crowd's bodies exist only in the result, which knows just their leaves."""
    result = sessions.peek(scene)
    if result is None or not (bodies := result.bodies_of(obj)):
        return
    frame = current_frame(scene) if scene.collide.preview else result.frame_start
    there = np.asarray(bodies)[result.are_there(frame, bodies)]
    rows = result.snapshot.bodies[["shape", "scale"]][there]
    linears = rows["scale"][:, None, None] * np.eye(3)
    poses = matrices.compose(*result.poses(frame, there), linears)
    is_dynamic = changes.role_of(obj) == "DYNAMIC"
    for index in np.unique(rows["shape"]).tolist():
        shape, own = result.snapshot.shapes[index], poses[rows["shape"] == index]
        if len(shape.leaves):
            tint = colours.DYNAMIC if is_dynamic else colours.COLLIDER
            yield _sphere_batch(shape.leaves, own, np.array(tint))


def _sphere_batch(spheres: np.ndarray, poses: np.ndarray, tints: np.ndarray) -> Batch:
    poses = poses[: MOST_VOLUMES // len(spheres)]
    centres = spheres[:, :3] @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
    return Batch(centres, scales_of(poses)[:, None, None] * spheres[:, 3:], tints)


def _box_batch(look: Look, poses: np.ndarray) -> Batch:
    lows, highs = look.boxes(poses)
    tint = np.array(_role_colour(look))
    return Batch((lows + highs)[:, None] / 2.0, (highs - lows)[:, None] / 2.0, tint)


def _volumes(batches: list[Batch], boxes: bool) -> Volumes | None:
    if not batches:
        return None
    columns = (
        np.concatenate(
            [
                np.broadcast_to(array, (*batch.centres.shape[:2], width)).reshape(-1, width)
                for batch, array in zip(batches, arrays)
            ]
        )[:MOST_VOLUMES]
        for arrays, width in zip(zip(*batches), (3, 3 if boxes else 1, 4))
    )
    return Volumes(next(columns), next(columns), next(columns), boxes)


@lru_cache(maxsize=1024)
def _level(fit: Fit, level: int, radius_scale: float, margin: float) -> np.ndarray:
    return fit.spheres(level, radius_scale, margin)


def _role_colour(look: Look) -> tuple[float, ...]:
    return colours.DYNAMIC if look.is_dynamic else colours.COLLIDER


def _overshoot_colours(fit: Fit, level: int) -> np.ndarray:
    shares = fit.level_overshoots(level) / (fit.worst_overshoot or 1.0)
    stops = np.linspace(0.0, 1.0, len(colours.OVERSHOOT))
    return np.column_stack([np.interp(shares, stops, part) for part in zip(*colours.OVERSHOOT)])
