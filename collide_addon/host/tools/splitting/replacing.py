"""Puts pieces in the place of an object, which stays in the file."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Matrix

from ...blender import actions, geometry, nla
from ...blender.timeline import timeline_of
from ...errors import CollideError
from ...overrides import bake_record, drivers
from ...reading.changes import role_of
from ..copying import copy_settings
from . import pieces
from .pieces import Piece

SHOWING = ("hide_viewport", "hide_render")
_SHEAR = 1e-5  # share of a matrix's size; less comes from Blender's single precision


def can_split(obj: bpy.types.Object) -> bool:
    return obj.type in geometry.SURFACE_TYPES or pieces.is_instance(obj)


def split(scene: bpy.types.Scene, obj: bpy.types.Object) -> list[bpy.types.Object]:
    """Gives the new bodies. Call it while the preview is suspended. It fails before any change."""
    check_replaceable(obj)
    make = pieces.of_instance if pieces.is_instance(obj) else pieces.of_surface
    made = make(scene, obj, timeline_of(scene).start)
    put_in_place(scene, obj, made)
    put_away(obj)
    return [each.obj for each in _bodies(made)]


def check_replaceable(obj: bpy.types.Object) -> None:
    if obj.library is not None:
        raise CollideError(f"{obj.name} is linked from another file; make it local")
    if bake_record.is_baked(obj):
        raise CollideError(f"{obj.name} is baked; clear its bake first")


def put_in_place(
    scene: bpy.types.Scene, obj: bpy.types.Object, made: list[Piece]
) -> bpy.types.Collection:
    """Gives the pieces' new collection. The original is left as it is."""
    collection = bpy.data.collections.new(f"{obj.name} Pieces")
    for piece in made:
        collection.objects.link(piece.obj)
        _place(piece, obj)
    bodies = _bodies(made)
    for model in dict.fromkeys(each.model for each in bodies):
        _inherit(model, [each.obj for each in bodies if each.model == model], model != obj)
    homes = [each for each in obj.users_collection if _can_hold(scene, each)]
    for home in homes or [scene.collection]:
        home.children.link(collection)
    return collection


def _bodies(made: list[Piece]) -> list[Piece]:
    return [each for each in made if each.obj.type == "MESH" and each.obj.data.polygons]


def _can_hold(scene: bpy.types.Scene, collection: bpy.types.Collection) -> bool:
    is_shown = collection == scene.collection or collection in scene.collection.children_recursive
    return is_shown and collection.is_editable and collection.override_library is None


def _place(piece: Piece, original: bpy.types.Object) -> None:
    """The original is its parent only where that is needed: to move it, or to shear it."""
    obj = piece.obj
    obj.matrix_basis = wanted = original.matrix_basis @ piece.place
    if not _is_moved(original) and _are_close(obj.matrix_basis, wanted):
        return
    obj.parent, obj.matrix_basis = original, piece.place
    if not _are_close(obj.matrix_basis, piece.place):
        obj.matrix_basis, obj.matrix_parent_inverse = Matrix(), piece.place


def _is_moved(obj: bpy.types.Object) -> bool:
    has_keys = not nla.animated_paths(obj).isdisjoint((*bake_record.VECTORS, "scale"))
    return has_keys or obj.parent is not None or len(obj.constraints) > 0


def _are_close(first: object, second: object) -> bool:
    own, other = np.array(first)[:3, :3], np.array(second)[:3, :3]
    return bool(np.abs(own - other).max() <= _SHEAR * np.abs(other).max())


def _inherit(model: bpy.types.Object, objects: list[bpy.types.Object], keeps_role: bool) -> None:
    """The model's settings and visibility, with their keys in one action that they all share."""
    role = role_of(model)
    if role != "NONE":
        copy_settings(model, objects, with_launch=True)
    for obj in objects:
        obj.collide.role = role if keeps_role and role != "NONE" else "DYNAMIC"
    for driver in filter(_is_inherited, drivers.drivers_of(model)):
        for obj in objects:
            obj.animation_data_create().drivers.from_existing(src_driver=driver)
    if curves := list(filter(_is_inherited, actions.curves_of(model))):
        shared = actions.new_slot(objects[0], f"{model.name} Pieces")
        for curve in curves:
            actions.copy_curve(curve, actions.channels_in(*shared))
        for obj in objects:
            actions.assign_action(obj, *shared)


def _is_inherited(curve: bpy.types.FCurve) -> bool:
    """The settings of a joint or an emitter are a step deeper, and stay with the original."""
    path = curve.data_path
    return path.rpartition(".")[0] == "collide" or path in (*SHOWING, "color")


def showing_curves(obj: bpy.types.Object) -> list[bpy.types.FCurve]:
    """Its keys and drivers of visibility."""
    curves = (*actions.curves_of(obj), *drivers.drivers_of(obj))
    return [curve for curve in curves if curve.data_path in SHOWING]


def put_away(obj: bpy.types.Object) -> None:
    if any(curve.data_path in SHOWING for curve in actions.curves_of(obj)):
        actions.own_channels(obj)  # so that others that share them keep theirs
    for curve in showing_curves(obj):
        curve.mute = True
    if role_of(obj) != "NONE":
        obj.collide.role = "NONE"
    obj.select_set(False)
    obj.hide_viewport = obj.hide_render = True
