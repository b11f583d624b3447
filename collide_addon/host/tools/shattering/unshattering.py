"""Unshatter: deletes the pieces, and brings their original back."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from ...blender import actions
from ...errors import CollideError
from ...overrides import bake_record
from .. import gluing
from . import records, sealing
from .settings import joint_ends


def originals_of(objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """Of pieces; a hidden original that is among them counts too. None is another's piece."""
    shattered = set(map(records.original_of, bpy.data.objects))
    found = (obj if obj in shattered else records.original_of(obj) for obj in objects)
    chosen = dict.fromkeys(each for each in found if each is not None)
    return [each for each in chosen if chosen.keys().isdisjoint(_forebears(each))]


def unshatter(scene: bpy.types.Scene, original: bpy.types.Object) -> None:
    """Call it while the preview is suspended. It fails before any change."""
    doomed = [obj for obj in bpy.data.objects if original in _forebears(obj)]
    for obj in doomed:
        if obj.library is not None or obj.override_library is not None:
            raise CollideError(f"{original.name} was shattered in another file")
        if bake_record.is_baked(obj):
            raise CollideError(f"{original.name} has baked pieces; clear their bake first")
    records.bring_back(
        original, next(each for each in doomed if records.original_of(each) == original)
    )
    if original not in scene.objects[:]:
        scene.collection.objects.link(original)
    for whole in set(map(records.original_of, doomed)):
        sealing.unseal(whole)
    pieces = [obj for obj in bpy.data.objects if original in _forebears(obj)]
    for joint, end in joint_ends(set(pieces)):
        setattr(joint.collide.joint, end, original)
    gluing.unglue(pieces)
    _delete(pieces)


def _forebears(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """Its original, that one's if it was a piece itself, and so on."""
    found: list[bpy.types.Object] = []
    while (obj := records.original_of(obj)) is not None and obj not in found:
        found.append(obj)
    return found


def _delete(pieces: list[bpy.types.Object]) -> None:
    """With what only they used. The inner material stays, for the next try."""
    meshes, own = {obj.data for obj in pieces}, set(pieces)
    slots = {each for each in map(actions.assigned_action, pieces) if each[0] is not None}
    emptied = [
        each
        for each in bpy.data.collections
        if each.all_objects and own.issuperset(each.all_objects) and each.is_editable
    ]
    bpy.data.batch_remove([*pieces, *(each for each in emptied if records.is_made(each))])
    bpy.data.batch_remove([mesh for mesh in meshes if mesh and not mesh.users])
    actions.remove_unused(slots)
