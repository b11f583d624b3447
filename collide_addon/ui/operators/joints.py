"""The buttons that join bodies, and that work on joints."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from ...host.errors import CollideError
from ..properties.joint import TYPES
from .reports import count_of
from .selecting import select_only
from .set_up import OnSelection, can_be_body

_BY_TYPE = {item[0]: item for item in TYPES}
KINDS = (
    *(_BY_TYPE[name] for name in ("FIXED", "BALL", "HINGE", "SLIDER", "GEAR", "GENERIC")),
    ("DISTANCE", "Rod", "Keeps two points the same distance apart", _BY_TYPE["DISTANCE"][3]),
    ("ROPE", "Rope", "Lets two points come closer, but go no farther apart", 100),
    ("SPRING", "Spring", "Pulls and pushes two points back to their distance at the start", 101),
)
PLACES = (
    ("AUTO", "Auto", "Where the two bodies touch, and otherwise at the 3D cursor", 0),
    ("CURSOR", "Cursor", "At the 3D cursor", 1),
    ("ACTIVE", "Active", "At the active body's origin", 2),
)
DIRECTIONS = (
    ("AUTO", "Auto", "From the way that the bodies touch, or else the 3D cursor's Z", 0),
    *((axis, axis, f"Along the world's {axis} axis", n + 1) for n, axis in enumerate("XYZ")),
)
MODES = (
    ("NEIGHBOURS", "Neighbours", "Join each body to those that it touches", 0),
    ("ROW", "In a Row", "Join each body to the next, along the shortest way through them", 1),
)


def _selected_bodies(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The active one last."""
    bodies = filter(can_be_body, context.selected_objects)
    return sorted(bodies, key=lambda obj: obj == context.active_object)


class Adding:
    """Mix-in. The operator gives `add`, which says what it has made or raises CollideError."""

    bl_options: Any = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Switch to Object Mode first")
        return context.mode == "OBJECT"

    def add(self, context: bpy.types.Context) -> str:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> Any:
        try:
            if context.collection.library or context.collection.override_library:
                raise CollideError(f"The active collection, {context.collection.name}, is linked")
            self.report({"INFO"}, self.add(context))
        except CollideError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class COLLIDE_OT_add_joint(Adding, bpy.types.Operator):
    """Join the two selected bodies where they touch, or one to the world at the 3D cursor"""

    bl_idname = "collide.add_joint"
    bl_label = "Add Joint"

    type: EnumProperty(name="Type", items=KINDS, default="HINGE")
    place: EnumProperty(name="Place", items=PLACES, options={"SKIP_SAVE"})
    axis: EnumProperty(name="Axis", items=DIRECTIONS, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: Any) -> str:
        effect = next(item[2] for item in KINDS if item[0] == properties.type)
        return f"{effect}.\n{cls.__doc__}"

    def add(self, context: bpy.types.Context) -> str:
        from ...host.tools.joining import adding

        objects = _selected_bodies(context)
        if len(objects) > 2:
            raise CollideError("Select two bodies, or one. To join more, use Connect")
        if len(objects) < (2 if self.type == "GEAR" else 1):
            raise CollideError("Select two bodies" + ", or one" * (self.type != "GEAR"))
        chosen = adding.read_solids(context.scene, objects)
        solids = adding.fixed_first(chosen)
        if not adding.can_move(solids[-1]):
            raise CollideError("A joint needs a dynamic body, and only colliders are selected")
        cursor = context.scene.cursor
        pivot = adding.Pivot(cursor.location.copy(), cursor.matrix.to_quaternion())
        if self.place != "CURSOR":
            pivot = adding.natural_pivot(self.type, solids, pivot)
        if self.place == "ACTIVE":
            pivot = pivot._replace(point=chosen[-1].origin)
        if self.axis != "AUTO":
            pivot = pivot._replace(turn=adding.pointing([axis == self.axis for axis in "XYZ"]))
        joint = adding.add_joint(context.collection, self.type, solids, pivot)
        select_only([joint])
        other = solids[0].obj.name if len(solids) == 2 else "the world"
        return f"Joined {solids[-1].obj.name} to {other}"


class COLLIDE_OT_connect(Adding, bpy.types.Operator):
    """Join all the selected bodies, to their neighbours or in a row"""

    bl_idname = "collide.connect"
    bl_label = "Connect"

    type: EnumProperty(name="Type", items=KINDS, default="FIXED")
    mode: EnumProperty(name="Join", items=MODES)
    gap: FloatProperty(
        name="Gap",
        description="How far apart neighbours may be, as a share of the smaller one's size",
        default=0.1,
        min=0.0,
        soft_max=2.0,
        step=1,
    )

    def add(self, context: bpy.types.Context) -> str:
        from ...host.tools.joining import adding

        objects = _selected_bodies(context)[::-1]
        if len(objects) < 2:
            raise CollideError("Select two or more bodies")
        solids = adding.read_solids(context.scene, objects)
        is_row = self.mode == "ROW"
        touches = adding.in_a_row(solids) if is_row else adding.neighbours(solids, self.gap)
        collection = bpy.data.collections.new("Joints")
        joints = adding.connect(context.scene, collection, self.type, touches)
        if not joints:
            bpy.data.collections.remove(collection)
            # No error, or Blender would not offer the options with which to try again.
            return "Nothing new to join" + ("" if is_row else "; raise Gap to reach farther")
        context.collection.children.link(collection)
        select_only(joints)
        return f"Added {count_of(len(joints), 'joint')}"


class COLLIDE_OT_copy_joint(OnSelection, bpy.types.Operator):
    """Copy the active joint's settings, but not its bodies, to the other selected joints"""

    bl_idname = "collide.copy_joint"
    bl_label = "Copy Joint to Selected"
    wanted = "the joints to change, and then the one to copy from"

    def accepts(self, obj: bpy.types.Object) -> bool:
        from ...host.reading.changes import is_joint

        source = bpy.context.object
        return source not in (None, obj) and is_joint(source) and is_joint(obj)

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        from ...host.tools.copying import copy_joint

        copy_joint(context.object, objects)


class COLLIDE_OT_select_joints(bpy.types.Operator):
    """Select the joints that hold the selected bodies"""

    bl_idname = "collide.select_joints"
    bl_label = "Select Joints"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.reading.changes import is_joint

        bodies = set(context.selected_objects)
        joints = [
            obj
            for obj in filter(is_joint, context.selectable_objects)
            if bodies & {obj.collide.joint.first, obj.collide.joint.second}
        ]
        if not joints:
            self.report({"ERROR"}, "No visible joint holds the selected bodies")
            return {"CANCELLED"}
        select_only(joints)
        return {"FINISHED"}


class COLLIDE_OT_join_to_world(bpy.types.Operator):
    """Hold the joint to the world, in place of the body that was deleted"""

    bl_idname = "collide.join_to_world"
    bl_label = "Use the World"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None

    def execute(self, context: bpy.types.Context) -> Any:
        joint = context.object.collide.joint
        joint.has_first, joint.has_second = joint.first is not None, joint.second is not None
        return {"FINISHED"}


CLASSES = (
    COLLIDE_OT_add_joint,
    COLLIDE_OT_connect,
    COLLIDE_OT_copy_joint,
    COLLIDE_OT_select_joints,
    COLLIDE_OT_join_to_world,
)
