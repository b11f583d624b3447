"""Makes glued bodies of the shards, and puts them in their original's place."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from ...blender import glues
from ...blender.timeline import timeline_of
from ...reading.changes import role_of
from .. import gluing
from ..copying import copy_settings
from ..splitting import pieces, replacing
from ..splitting.faces import applied_mesh, twin_of, values_of
from . import booleans, looks, materials, records, settings
from .cutting import Shards


class Frame(NamedTuple):
    """Cutting is done about the origin, at a size of 1, and in the object's true proportions."""

    middle: np.ndarray  # in the object's own space
    stretch: np.ndarray  # (3, 3)

    def entered(self, points: np.ndarray) -> np.ndarray:
        return (points - self.middle) @ self.stretch.T

    def left(self, points: np.ndarray) -> np.ndarray:
        return points @ np.linalg.inv(self.stretch).T + self.middle


@contextmanager
def mesh_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> Iterator[bpy.types.Mesh]:
    """As it looks when the simulation starts."""
    with twin_of(obj) as twin:
        mesh = applied_mesh(scene, twin, timeline_of(scene).start)
    try:
        yield mesh
    finally:
        bpy.data.meshes.remove(mesh)


def place(
    scene: bpy.types.Scene,
    obj: bpy.types.Object,
    whole: bpy.types.Mesh,
    shards: Shards,
    frame: Frame,
    glue: tuple[float, bool],
) -> list[bpy.types.Object]:
    """`glue` is the break speed, and whether to anchor. Call it while the preview is suspended."""
    start, own, record = timeline_of(scene).start, obj.collide, records.record_of(obj)
    world = settings.world_at(scene, obj, start)
    released = (
        settings.world_at(scene, obj, max(own.start_frame, start)) if own.use_start_frame else world
    )
    centres = frame.left(shards.centres)
    volumes = shards.volumes * abs(np.linalg.det(world[:3, :3]) / np.linalg.det(frame.stretch))
    middle = (
        np.array(own.centre_of_mass) if own.use_custom_centre else volumes @ centres / volumes.sum()
    )
    with ExitStack() as undo:
        known = _data_blocks()
        undo.callback(lambda: bpy.data.batch_remove(_data_blocks() - known))
        made = _pieces(obj, whole, shards, frame)
        bodies = [piece.obj for piece in made]
        if role_of(obj) == "NONE" and obj.is_property_set("collide"):
            copy_settings(obj, bodies, with_launch=True)
        records.mark_as_made(replacing.put_in_place(scene, obj, made))
        inherited = glues.glues_of(obj)
        for body in bodies:
            records.mark_as_piece(body, record)
            # Spheres or a margin would make pieces that fit exactly overlap.
            body.collide.shape, body.collide.margin = "MESH", 0.0
            for holder in inherited:
                body.collide.glue.uses.add().glue = holder
        settings.share_mass(obj, bodies, volumes)
        if role_of(obj) != "COLLIDER":
            settings.share_launch(obj, bodies, centres - middle, released)
        gluing.glue(bodies, glue[0], obj.name, anchor=glue[1] or role_of(obj) == "COLLIDER")
        undo.pop_all()
    settings.hand_over_joints(scene, obj, bodies, centres @ world[:3, :3].T + world[:3, 3], start)
    replacing.put_away(obj)
    return bodies


def _pieces(
    obj: bpy.types.Object, whole: bpy.types.Mesh, shards: Shards, frame: Frame
) -> list[pieces.Piece]:
    outcome = booleans.as_it_is(shards.polygons)
    faces = outcome.faces._replace(positions=frame.left(outcome.faces.positions))
    if not whole.materials:
        whole.materials.append(None)
    slots = np.minimum(values_of(whole.polygons, "material_index"), len(whole.materials) - 1)
    outer = whole.materials[
        int(np.bincount(slots, values_of(whole.polygons, "area", "f4")).argmax())
    ]
    # A piece that is shattered again is the same inside as it was.
    inside = materials.inner_material(f"{(records.original_of(obj) or obj).name} Inside", outer)
    whole.materials.append(inside)
    slot = len(whole.materials) - 1
    cutter = looks.cutter_for(
        whole, outcome._replace(faces=faces), frame.stretch, shards.cracks, slot
    )
    names = [str(number + 1) for number in range(len(shards.volumes))]
    return pieces.of_labels(obj, cutter, shards.owners, names)


def _data_blocks() -> set[bpy.types.ID]:
    data = bpy.data
    return {*data.objects, *data.meshes, *data.materials, *data.collections, *data.actions}
