"""What the active object is, which decides the sections that it gets."""

from __future__ import annotations

import bpy

from ...host.blender import glues
from ..operators.set_up import can_be_body
from .emitters import has_pour

_SHAPELESS = ("CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "LATTICE")


def role(context: bpy.types.Context) -> str:
    from ...host.reading.changes import role_of

    return role_of(context.object) if context.object else "NONE"


def has_role(context: bpy.types.Context) -> bool:
    return role(context) != "NONE"


def is_dynamic(context: bpy.types.Context) -> bool:
    return role(context) == "DYNAMIC"


def has_start(context: bpy.types.Context) -> bool:
    """A pour's bodies start from their emitter instead."""
    from ...host.reading.pours import is_pour

    return is_dynamic(context) and not is_pour(context.object)


def is_one_shape(context: bpy.types.Context) -> bool:
    """It is no crowd, pour or ragdoll."""
    from ...host.ragdolls.rigs import is_ragdoll

    obj = context.object
    return has_role(context) and not (obj.collide.use_instances or is_ragdoll(obj))


def is_one_body(context: bpy.types.Context) -> bool:
    return is_dynamic(context) and is_one_shape(context)


def has_own_section(context: bpy.types.Context) -> bool:
    """It is a pour or a ragdoll."""
    from ...host.ragdolls.rigs import is_ragdoll
    from ...host.reading.pours import is_pour

    return has_role(context) and (is_pour(context.object) or is_ragdoll(context.object))


def is_joint(context: bpy.types.Context) -> bool:
    from ...host.reading import changes

    return context.object is not None and changes.is_joint(context.object)


def is_glue(context: bpy.types.Context) -> bool:
    return context.object is not None and glues.is_glue(context.object)


def may_have_role(context: bpy.types.Context) -> bool:
    if (obj := context.object) is None:
        return False
    if has_role(context) or obj.children:
        return True
    is_marker = obj.type == "EMPTY" and (is_joint(context) or is_glue(context))
    return not is_marker and obj.type not in _SHAPELESS


def may_be_fitted(context: bpy.types.Context) -> bool:
    return may_have_role(context) and can_be_body(context.object)


def leads_with_shape(context: bpy.types.Context) -> bool:
    is_only_emitter = not has_role(context) and has_pour(context)
    return may_be_fitted(context) and not (has_own_section(context) or is_only_emitter)


def may_take_part(context: bpy.types.Context) -> bool:
    return is_glue(context) or is_joint(context) or may_have_role(context)
