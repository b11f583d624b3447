"""`scene.collide.display`: what the viewport draws. None of it changes a simulation."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from .setting import view_setting

SCOPES = (
    ("NONE", "Off", "Draw no spheres or boxes", 0),
    ("SELECTED", "Selected", "Draw the spheres or boxes of the selected objects", 1),
    ("ALL", "All", "Draw the spheres or boxes of every object in the simulation", 2),
)
JOINT_SCOPES = (
    ("NONE", "Off", "Draw no joints", 0),
    ("SELECTED", "Selected", "Draw the selected joints, and those of the selected bodies", 1),
    ("ALL", "All", "Draw every joint", 2),
)
BOND_SCOPES = (
    ("NONE", "Off", "Draw no bonds", 0),
    ("SELECTED", "Selected", "Draw the bonds of the selected pieces and glues", 1),
    ("ALL", "All", "Draw every bond", 2),
)
COLOURS = (
    ("ROLE", "Role", "One colour for dynamic bodies and another for colliders", 0),
    ("OVERSHOOT", "Overshoot", "From blue on the surface to red where a leaf sticks out most", 1),
)


def _level_chosen(display: "DisplaySettings", _context: bpy.types.Context) -> None:
    display.show_leaves = False


class DisplaySettings(bpy.types.PropertyGroup):
    scope: view_setting(
        EnumProperty, "Show", "Whose spheres or boxes to draw", items=SCOPES, default="SELECTED"
    )
    show_leaves: view_setting(
        BoolProperty, "Leaves", "Draw the spheres that touch, instead of one level", default=True
    )
    level: view_setting(
        IntProperty,
        "Level",
        "The level of the hierarchy to draw instead of the leaves. 0 is the root",
        min=0,
        soft_max=8,
        update=_level_chosen,
    )
    colour: view_setting(EnumProperty, "Colour", "What the spheres' colour tells", items=COLOURS)
    opacity: view_setting(
        FloatProperty,
        "Opacity",
        "How much the spheres or boxes hide what is behind them",
        default=0.65,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
    )
    joints: view_setting(
        EnumProperty,
        "Joints",
        "Which joints to draw, from blue with no load to red with the most",
        items=JOINT_SCOPES,
        default="ALL",
    )
    bonds: view_setting(
        EnumProperty,
        "Bonds",
        "Which of glue's bonds to draw, with a cross where each one broke",
        items=BOND_SCOPES,
        default="SELECTED",
    )
    show_contacts: view_setting(
        BoolProperty,
        "Contacts",
        "Where the selection touches something, draw the touching spheres, the normal, and the "
        "incoming and reflected direction",
        default=True,
    )
    show_paths: view_setting(
        BoolProperty,
        "Paths",
        "Draw the whole predicted path of the selected bodies, with their impacts",
        default=True,
    )
    show_gizmo: view_setting(
        BoolProperty,
        "Velocity Gizmo",
        "Show a handle that drags the active body's start velocity",
        default=True,
    )


CLASSES = (DisplaySettings,)
