"""The buttons that make a ragdoll, take it away, and mirror its bones."""

from typing import Any

import bpy

from .reports import count_of

_MODES = ("OBJECT", "POSE")


def active_armature(context: bpy.types.Context) -> Any:
    from ...host.ragdolls import rigs

    return rigs.armature_of(context.active_object)


def active_ragdoll(context: bpy.types.Context) -> Any:
    from ...host.ragdolls import rigs

    armature = active_armature(context)
    return armature if armature is not None and rigs.is_ragdoll(armature) else None


class COLLIDE_OT_add_ragdoll(bpy.types.Operator):
    """Make the active armature a ragdoll, with bodies and joints that suit its skin"""

    bl_idname = "collide.add_ragdoll"
    bl_label = "Add Ragdoll"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("In Object or Pose Mode, select an armature or its skin")
        return context.mode in _MODES and active_armature(context) is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...host.errors import CollideError
        from ...host.tools import ragdolls

        armature = active_armature(context)
        try:
            count = ragdolls.add_ragdoll(context.scene, armature)
        except CollideError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"{armature.name} has {count_of(count, 'body', 'bodies')}")
        return {"FINISHED"}


class COLLIDE_OT_remove_ragdoll(bpy.types.Operator):
    """Make the active ragdoll a plain armature again"""

    bl_idname = "collide.remove_ragdoll"
    bl_label = "Remove Ragdoll"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("In Object or Pose Mode, select a ragdoll or its skin")
        return context.mode in _MODES and active_ragdoll(context) is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...host.errors import CollideError
        from ...host.tools import ragdolls

        try:
            ragdolls.remove_ragdoll(active_ragdoll(context))
        except CollideError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class COLLIDE_OT_mirror_bones(bpy.types.Operator):
    """Give the selected bones' ragdoll settings to their twins on the other side"""

    bl_idname = "collide.mirror_bones"
    bl_label = "Mirror"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("In Pose Mode, select bones of a ragdoll")
        is_posing = context.mode == "POSE" and bool(context.selected_pose_bones)
        return is_posing and active_ragdoll(context) is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...host.tools import ragdolls

        # Where both twins are selected, the active one counts.
        bones = sorted(context.selected_pose_bones, key=lambda b: b != context.active_pose_bone)
        if not (twins := ragdolls.mirror(bones)):
            self.report({"ERROR"}, "No selected bone has a twin, as Arm.L has in Arm.R")
            return {"CANCELLED"}
        self.report({"INFO"}, f"Mirrored {count_of(len(twins), 'bone')}")
        return {"FINISHED"}


CLASSES = (COLLIDE_OT_add_ragdoll, COLLIDE_OT_remove_ragdoll, COLLIDE_OT_mirror_bones)
