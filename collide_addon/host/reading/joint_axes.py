"""What a joint's settings mean for each of the engine's six axes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...engine.model import AXES, DISTANCE, GEAR, JOINT, SLIDE_Z, TURN_X, TURN_Y, TURN_Z

KINDS = {"DISTANCE": DISTANCE, "GEAR": GEAR}  # all other types are AXES
# The axis that a type's limits and motor act on.
MAIN_AXIS = {"BALL": TURN_Z, "HINGE": TURN_Z, "SLIDER": SLIDE_Z, "DISTANCE": SLIDE_Z}
GENERIC_AXES = ("slide_x", "slide_y", "slide_z", "turn_x", "turn_y", "turn_z")
_ROUNDING = 1e-5  # share of a length that Blender's single precision may lose
_NUMBERS = [name for name in JOINT.names if JOINT[name].base.kind == "f"]
_SLIDES, _TURNS = slice(0, TURN_X), slice(TURN_X, None)


def axis_order(joint: Any) -> list[int]:
    """The object's axes that are the engine's x, y and z."""
    return [("XYZ".index(joint.axis) + step) % 3 for step in (1, 2, 3)]


def generic_axes(joint: Any) -> list[Any]:
    """A generic joint's six groups of settings, in the engine's order."""
    order = axis_order(joint)
    return [getattr(joint, GENERIC_AXES[first + axis]) for first in (0, TURN_X) for axis in order]


def target_name(joint: Any) -> str | None:
    """The setting that holds the position for the motor to follow, if it has that mode."""
    if joint.type not in MAIN_AXIS or joint.motor_mode != "TARGET":
        return None
    return "target_angle" if MAIN_AXIS[joint.type] == TURN_Z else "target_travel"


def limits_are_lengths(joint: Any) -> bool:
    """A distance joint's are, unless the least is negative, which no length can be."""
    return bool(joint.type == "DISTANCE" and joint.min_length >= 0.0)


def set_keyable(row: np.void, joint: Any) -> None:
    """All that keys can change. The row must have its kind and its two positions."""
    row["enabled"], row["bounce"] = joint.enabled, joint.bounce
    if joint.use_break:
        row["break_force"], row["break_torque"] = joint.break_force, joint.break_torque or np.inf
    if joint.type == "GENERIC":
        for axis, settings in enumerate(generic_axes(joint)):
            _set_generic_axis(row, axis, settings)
    elif joint.type in MAIN_AXIS:
        _set_main_axis(row, joint)
    if joint.type == "BALL":
        for axis in (TURN_X, TURN_Y):
            row["low"][axis], row["high"][axis] = -math.inf, math.inf
            _set_spring(row, axis, joint, 0.0)
        row["swing"] = joint.swing if joint.use_limit else math.pi
    if joint.type == "DISTANCE" and not length_of(row) and not joint.use_limit:
        _make_point(row)


def length_of(row: np.void) -> float:
    """Of a distance joint at the start."""
    return float(np.linalg.norm(row["second_position"] - row["position"]))


def problems_of(row: np.void, joint: Any) -> Iterator[str]:
    """Each reads on from the joint's name."""
    if np.isnan(np.concatenate([row[name] for name in _NUMBERS], axis=None)).any():
        yield "has a setting that is NaN"
    for axis in np.flatnonzero(row["low"] > row["high"]).tolist():
        letter = "XYZ"[axis_order(joint)[axis % 3]]
        where = f" on {'Slide' if axis < TURN_X else 'Turn'} {letter}" * (joint.type == "GENERIC")
        yield f"has its limits out of order{where}: Min is above Max"
    if joint.type == "GEAR" and not row["ratio"]:
        yield "has a ratio of 0"


def starts_outside_limits(row: np.void) -> bool:
    return bool((row["low"] > 0.0).any() or (row["high"] < 0.0).any())


def _set_main_axis(row: np.void, joint: Any) -> None:
    axis = MAIN_AXIS[joint.type]
    is_driven = joint.stiffness or joint.damping or joint.use_motor
    if joint.use_limit:
        row["low"][axis], row["high"][axis] = _limits(row, joint)
    elif joint.type != "DISTANCE" or is_driven:
        row["low"][axis], row["high"][axis] = -math.inf, math.inf
    _set_spring(row, axis, joint, joint.rest_angle if axis == TURN_Z else joint.rest_travel)
    _set_motor(row, axis, joint)


def _limits(row: np.void, joint: Any) -> tuple[float, float]:
    if MAIN_AXIS[joint.type] == TURN_Z:
        return joint.min_angle, joint.max_angle
    if not limits_are_lengths(joint):
        return joint.min_length, joint.max_length
    length = length_of(row)

    def travel_to(limit: float) -> float:
        return 0.0 if abs(limit - length) < _ROUNDING * length else limit - length

    low = travel_to(joint.min_length) if joint.min_length or joint.max_length < 0 else -math.inf
    return low, travel_to(joint.max_length or length)


def _set_generic_axis(row: np.void, axis: int, settings: Any) -> None:
    if settings.mode == "LOCKED":
        return
    limits = (settings.min, settings.max) if settings.mode == "LIMITED" else (-math.inf, math.inf)
    row["low"][axis], row["high"][axis] = limits
    if settings.mode != "FREE":
        _set_spring(row, axis, settings, settings.rest)
    _set_motor(row, axis, settings)


def _set_spring(row: np.void, axis: int, settings: Any, rest: float) -> None:
    row["stiffness"][axis], row["damping"][axis] = settings.stiffness, settings.damping
    row["rest"][axis] = rest


def _set_motor(row: np.void, axis: int, settings: Any) -> None:
    if settings.use_motor:
        row["motor_force"][axis] = settings.motor_force
        row["motor_speed"][axis] = settings.motor_speed


def _make_point(row: np.void) -> None:
    """With no length there is no direction: a rod is a ball joint, and a spring acts every way."""
    row["kind"] = AXES
    for name in ("low", "high", "stiffness", "damping"):
        row[name][_SLIDES] = row[name][SLIDE_Z]
    row["low"][_TURNS], row["high"][_TURNS] = -math.inf, math.inf
