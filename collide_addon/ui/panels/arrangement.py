"""Where each section stands, and for which objects.

The sidebar has the active object's sections, the tools and the scene's settings. Properties >
Physics has the object's. With the default sections open, all fit a screen 900 pixels high.
"""

from __future__ import annotations

from . import (
    body,
    conversion,
    crowds,
    emitters,
    glue,
    goals,
    joint_settings,
    joints,
    outputs,
    ragdolls,
    scene,
    set_up,
    shape,
    shatter,
    spheres,
    subjects,
    surface,
)
from .main import draw_main
from .sections import PHYSICS_TAB, SIDEBAR, Section, panels_of

MAIN = Section("Collide", draw_main, is_open=True)
CONVERSION = Section(
    "Built-in Rigid Bodies", conversion.draw_conversion, conversion.has_rigid_bodies, is_open=True
)
_SHAPE_PARTS = [Section("Spheres", shape.draw_details, header=spheres.draw_warning)]
# A pour and a ragdoll lead with their own settings, and have their shape's closed among those.
_THEIR_SHAPE = Section("Shape", shape.draw_shape, subjects.has_own_section, _SHAPE_PARTS)
_POUR_PARTS = (
    Section("Launch", emitters.draw_launch),
    Section("Copies", emitters.draw_copies),
    _THEIR_SHAPE,
)
_RAGDOLL_PARTS = (
    Section("Bone", ragdolls.draw_bone, ragdolls.has_bone, is_open=True),
    _THEIR_SHAPE,
)
OF_OBJECT = (
    Section("Joint", joint_settings.draw_joint, subjects.is_joint, joints.PARTS, is_open=True),
    Section("Pour", emitters.draw_pour, emitters.has_pour, _POUR_PARTS, is_open=True),
    Section("Ragdoll", ragdolls.draw_ragdoll, ragdolls.has_armature, _RAGDOLL_PARTS, is_open=True),
    Section("Shape", shape.draw_shape, subjects.leads_with_shape, _SHAPE_PARTS, is_open=True),
    Section("Crowd", crowds.draw_crowd, crowds.may_be_crowd),
    Section(
        "Start",
        body.draw_start,
        subjects.has_start,
        [Section("Own Animation", body.draw_own_animation)],
    ),
    Section(
        "Physics",
        body.draw_physics,
        subjects.has_role,
        [Section("Conveyor", surface.draw_conveyor), Section("Groups and Locks", body.draw_groups)],
    ),
    Section("Goal", goals.draw_goal, subjects.is_one_body),
    Section("Glue", glue.draw_glue, glue.may_be_glued),
)
TOOLS = (
    Section("Shatter", shatter.draw_shatter, subjects.leads_with_shape),
    Section("Add Joints", joints.draw_adding),
    Section(
        "Set Up",
        set_up.draw_set_up,
        parts=[
            Section("Split", set_up.draw_splitting),
            Section("Fill with Copies", crowds.draw_filling),
            Section("Pour Copies", emitters.draw_pouring),
        ],
    ),
)
OF_SCENE = (
    Section("Simulation", scene.draw_simulation),
    Section("Output", outputs.draw_bake, parts=[Section("Impacts", outputs.draw_impacts)]),
    Section("Display", scene.draw_display),
)
_IN_PHYSICS_TAB = MAIN._replace(applies=subjects.may_take_part, parts=OF_OBJECT)

CLASSES = (
    *panels_of((MAIN, CONVERSION, *OF_OBJECT, *TOOLS, *OF_SCENE), SIDEBAR, "COLLIDE_PT"),
    *panels_of([_IN_PHYSICS_TAB], PHYSICS_TAB, "COLLIDE_PT_tab"),
)
