"""Glues bodies together, and takes glue off. The bonds are found when the scene is read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import bpy
import numpy as np

from ..blender import dependencies, glues
from ..blender.matrices import still_world
from ..errors import CollideError
from ..ragdolls.rigs import is_ragdoll
from ..reading import changes
from ..reading.bonds import MAX_PIECES
from .materials import BREAK_SPEEDS, MATERIALS, apply_material

_MARK_SIZE = 0.1  # of a glue's Empty, as a share of how far its pieces spread


def gluable(
    objects: Sequence[bpy.types.Object], anchor: bool
) -> tuple[list[bpy.types.Object], list[str]]:
    """Those that can be glued, and why others cannot. Raises CollideError if too few are left."""
    reasons = {obj: _obstacle(obj) for obj in objects}
    problems = [f"{obj.name} {reason}" for obj, reason in reasons.items() if reason]
    fit = [obj for obj, reason in reasons.items() if not reason]
    pieces = [obj for obj in fit if changes.role_of(obj) != "COLLIDER"]
    if fit and not pieces:
        problems.append(f"{fit[0].name} is a collider; select the pieces to glue to it too")
    elif len(pieces) > MAX_PIECES:
        problems = [f"{len(pieces):,} pieces are too many to glue; the limit is {MAX_PIECES:,}"]
    elif len(fit) > 1 or (fit and (anchor or fit[0].collide.use_instances)):
        return fit, problems
    raise CollideError(problems[0] if problems else "Select two or more bodies that touch")


def glue(
    objects: Sequence[bpy.types.Object], break_speed: float, name: str = "", anchor: bool = False
) -> bpy.types.Object:
    """Gives the glue's Empty. Colliders among the objects are anchors, and all else is dynamic."""
    for obj in objects:
        if obj.collide.role == "NONE":
            obj.collide.role = "DYNAMIC"
            obj.collide.use_density |= not obj.collide.is_property_set("mass")
    pieces = [obj for obj in objects if obj.collide.role == "DYNAMIC"]
    holder = _glue_to_reuse(pieces) or _new_glue(pieces or objects, name)
    holder.collide.glue.break_speed = break_speed
    holder.collide.glue.anchor |= anchor
    for obj in objects:
        _drop_uses(obj, {holder})
        obj.collide.glue.uses.add().glue = holder
    return holder


def unglue(objects: Sequence[bpy.types.Object]) -> None:
    """Frees pieces of all their glues, and glues of all their pieces. Unused glues are deleted."""
    whole = set(filter(glues.is_glue, objects))
    touched = whole.union(*map(glues.glues_of, objects))
    for obj in objects:
        _drop_uses(obj, touched)
    users = glues.pieces_by_glue(bpy.data.objects)
    for holder in touched:
        left = users.get(holder, [])
        if holder in whole or all(obj.collide.role == "COLLIDER" for obj in left):
            for obj in left:
                _drop_uses(obj, {holder})
            if holder.library is None and holder.type == "EMPTY" and not holder.children:
                bpy.data.objects.remove(holder)


def apply_preset(holder: bpy.types.Object, pieces: Iterable[bpy.types.Object], name: str) -> None:
    """The glue gets the material's break speed, and the pieces its density, bounce and friction."""
    holder.collide.glue.break_speed = BREAK_SPEEDS[name]
    for obj in pieces:
        if obj.collide.role == "DYNAMIC" and obj.library is None:
            apply_material(obj, MATERIALS[name], only_density=False)


def _obstacle(obj: bpy.types.Object) -> str | None:
    if not glues.can_keep_settings(obj):
        hint = "turn on Anchor instead" if changes.role_of(obj) == "COLLIDER" else "glue it there"
        return f"is from a library, so its glue would not be saved; make it local, or {hint}"
    if is_ragdoll(obj):
        return "is a ragdoll, which cannot be glued"
    wholes = (each for each in dependencies.ancestors(obj) if each.collide.include_children)
    whole = next(wholes, None)
    return f"is simulated as a part of {whole.name}; glue that instead" if whole else None


def _glue_to_reuse(pieces: Sequence[bpy.types.Object]) -> bpy.types.Object | None:
    """One that holds no other pieces, so that gluing again keeps its keys and its anchors."""
    chosen = set(pieces)
    if not any(map(glues.glues_of, pieces)):
        return None
    in_play = changes.objects_in_play(bpy.context.scene)
    for holder, users in glues.pieces_by_glue(bpy.data.objects).items():
        own = {obj for obj in users if obj.collide.role == "DYNAMIC"}
        if own == chosen and holder.library is None and holder in in_play:
            return holder
    return None


def _new_glue(pieces: Sequence[bpy.types.Object], name: str) -> bpy.types.Object:
    name = name or pieces[0].name.rstrip("0123456789._- ")
    holder = bpy.data.objects.new(f"{name} Glue".strip(), None)
    places = np.nan_to_num([still_world(obj).translation[:] for obj in pieces])
    holder.location = places.mean(axis=0)
    spread = max(float(np.ptp(places, axis=0).max()), pieces[0].dimensions.length)
    holder.empty_display_size = _MARK_SIZE * spread
    holder.collide.glue.is_glue = True
    homes = (each for each in pieces[0].users_collection if each.is_editable)
    scene = bpy.context.scene
    shown = {scene.collection, *scene.collection.children_recursive}
    next((each for each in homes if each in shown), scene.collection).objects.link(holder)
    return holder


def _drop_uses(obj: bpy.types.Object, holders: set[bpy.types.Object]) -> None:
    uses = obj.collide.glue.uses if glues.has_settings(obj) else ()
    for index in reversed(range(len(uses))):
        if uses[index].glue is None or uses[index].glue in holders:
            if obj.override_library:  # which cannot remove what its library has
                uses[index].glue = None
            else:
                obj.collide.glue.uses.remove(index)
            changes.report_edit(obj)
