"""Makes a joint of each of Blender's rigid body constraints, on the same object.

Blender counts the angles of all but a piston, and its motors' speeds, the other way round.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial

import bpy

from ...blender.timeline import timeline_of
from ...reading.changes import is_joint
from . import keys, playback, table
from .keys import Values
from .report import Report

_TYPES = {"FIXED": "FIXED", "POINT": "BALL", "HINGE": "HINGE", "SLIDER": "SLIDER"}  # else GENERIC
_ALONG_X = ("SLIDER", "PISTON", "MOTOR")
_WAYS = {"slide": "lin", "turn": "ang"}
_BLOWS = "Breaks under the same steady load, but not at the same blow"
_OLD_SPRING = "Springs of the type Blender 2.7 have lost their damping"
_SEVERAL_TURNS = "Far from the start, turns about several axes at once are measured differently"
_STRUCT = "rigid_body_constraint"


def convertible_constraints(
    scene: bpy.types.Scene, bodies: Collection[bpy.types.Object], report: Report
) -> list[bpy.types.Object]:
    """The objects whose constraints join two of the bodies."""
    collection = scene.rigidbody_world.constraints
    simulated = dict.fromkeys(collection.all_objects if collection else ())
    found = []
    for obj in dict.fromkeys([*scene.objects, *simulated]):
        if (constraint := obj.rigid_body_constraint) is None:
            continue
        if obj not in simulated:
            report.add("Not in the world's constraints, so neither simulated nor converted", obj)
        elif constraint.object1 not in bodies or constraint.object2 not in bodies:
            report.add("Does not join two converted bodies, so not converted", obj)
        elif obj.library or obj.override_library:
            report.add("Linked from a library, so not converted", obj)
        elif is_joint(obj):
            report.add("Is one of Collide's joints already, and stays as it is", obj)
        else:
            found.append(obj)
    return found


def convert_constraints(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], report: Report
) -> None:
    """Call it once the world's settings have been carried over."""
    timeline = timeline_of(scene)
    step = (
        timeline.frame_duration
        * (scene.collide.time_scale or 1.0)
        / scene.rigidbody_world.substeps_per_frame
    )
    keyed = {obj: playback.keyed_properties(obj, _STRUCT) for obj in objects}
    courses = keys.read_courses(scene, {obj: each for obj, each in keyed.items() if each}, _STRUCT)
    for obj in objects:
        apply = partial(_set_joint, obj, step=step, report=report)
        if obj in courses:
            keys.key_course(obj.collide, courses[obj], apply, report)
        else:
            apply(table.values_of(obj.rigid_body_constraint))


def _set_joint(obj: bpy.types.Object, values: Values, step: float, report: Report) -> None:
    """`step` is the length of Blender's substeps, in seconds."""
    constraint = obj.rigid_body_constraint
    table.carry_over(table.CONSTRAINT, constraint, values, report)
    obj.collide.property_unset("joint")
    joint, kind = obj.collide.joint, values["type"]
    joint.type, joint.axis = _TYPES.get(kind, "GENERIC"), "X" if kind in _ALONG_X else "Z"
    joint.first, joint.second = constraint.object1, constraint.object2
    joint.enabled, joint.collide_joined = values["enabled"], not values["disable_collisions"]
    if values["use_breaking"]:
        joint.use_break = True
        # Blender's threshold is the impulse of one substep, of force and of torque alike.
        joint.break_force = joint.break_torque = values["breaking_threshold"] / step
        report.add(_BLOWS, obj)
    if kind == "HINGE" and (limits := _limits(values, "turn", "z")):
        joint.use_limit, joint.min_angle, joint.max_angle = True, *limits
    elif kind == "SLIDER" and (limits := _limits(values, "slide", "x")):
        joint.use_limit, joint.min_length, joint.max_length = True, *limits
    elif joint.type == "GENERIC":
        _set_generic(obj, values, report)


def _limits(values: Values, way: str, axis: str) -> tuple[float, float] | None:
    """None if the axis is free, as it also is with its limits out of order, or a turn apart."""
    name = f"limit_{_WAYS[way]}_{axis}"
    low, high = values[f"{name}_lower"], values[f"{name}_upper"]
    if not values[f"use_{name}"] or low > high or (way == "turn" and high - low >= math.tau):
        return None
    return (-high, -low) if way == "turn" and values["type"] != "PISTON" else (low, high)


def _set_generic(obj: bpy.types.Object, values: Values, report: Report) -> None:
    joint, kind = obj.collide.joint, values["type"]
    for way, short in _WAYS.items():
        for axis in "x" if kind == "PISTON" else "xyz":
            settings = getattr(joint, f"{way}_{axis}")
            limits = None if kind == "MOTOR" else _limits(values, way, axis)
            settings.mode = "LOCKED" if limits == (0.0, 0.0) else "LIMITED" if limits else "FREE"
            if settings.mode == "LIMITED":
                settings.min, settings.max = limits
            spring = axis if way == "slide" else f"ang_{axis}"
            if kind == "GENERIC_SPRING" and values[f"use_spring_{spring}"]:
                settings.mode = "SPRUNG" if settings.mode == "FREE" else settings.mode
                settings.stiffness = values[f"spring_stiffness_{spring}"]
                if values["spring_type"] == "SPRING1":
                    report.add(_OLD_SPRING, obj)
                else:
                    settings.damping = values[f"spring_damping_{spring}"]
        if kind == "MOTOR" and values[f"use_motor_{short}"]:
            settings = getattr(joint, f"{way}_x")
            settings.use_motor = True
            settings.motor_speed = -values[f"motor_{short}_target_velocity"]
            settings.motor_force = values[f"motor_{short}_max_impulse"]  # a force, despite its name
    modes = [getattr(joint, f"turn_{axis}").mode for axis in "xyz"]
    if modes.count("LOCKED") < 2 and modes.count("FREE") < 3:
        report.add(_SEVERAL_TURNS, obj)
