"""How a body's world poses become the values of its own location and rotation channels."""

from __future__ import annotations

import enum
from collections.abc import Container
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...engine.maths import rotations
from ..blender import actions, dependencies, matrices
from ..reading.placements import still_world

_NOISE = 2e-5  # relative differences below this come from Blender's single precision
_NO_TURN = (1.0, 0.0, 0.0, 0.0)


class Parenting(enum.Enum):
    KEPT = enum.auto()  # no parent, or a still one: keys are in its space
    CANCELLED = enum.auto()  # a still, unevenly scaled parent would shear a turning child
    REMOVED = enum.auto()  # a moving parent would carry the body off its path
    CARRIER = enum.auto()  # no channel holds shear, so a new parent gets the keys


class Rig(NamedTuple):
    """Plain values, so that it outlives an undo and can be compared with a later reading."""

    parenting: Parenting
    mode: str
    start: tuple[float, ...]  # the rotation channels
    delta_location: tuple[float, ...] = (0.0, 0.0, 0.0)
    delta_rotation: tuple[float, ...] = _NO_TURN
    # Where the keys' space lies in the world.
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = _NO_TURN
    scale: float = 1.0

    def channels(self, positions: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.rotation != _NO_TURN or self.delta_rotation != _NO_TURN:
            back = rotations.inverse(np.array(self.rotation))
            positions = rotations.rotate(back, positions - self.origin)
            undo = rotations.multiply(rotations.inverse(np.array(self.delta_rotation)), back)
            turns = rotations.multiply(undo, turns)
        else:
            positions = positions - self.origin
        return positions / self.scale - self.delta_location, turns


def rotation_path(mode: str) -> str:
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(mode, "rotation_euler")


def read_rig(obj: bpy.types.Object, linear: np.ndarray, moving: Container[bpy.types.Object]) -> Rig:
    """Of an object as authored. `linear` is its scale and shear in the world."""
    if _differs(linear, np.diag(np.diag(linear))):
        return Rig(Parenting.CARRIER, "QUATERNION", _NO_TURN)
    mode = obj.rotation_mode
    delta = Quaternion()
    if mode == "QUATERNION":
        delta = obj.delta_rotation_quaternion.normalized()
    elif mode != "AXIS_ANGLE":
        delta = Euler(obj.delta_rotation_euler[:], mode).to_quaternion()
    start = getattr(obj, rotation_path(mode))[:]
    rig = Rig(Parenting.KEPT, mode, start, obj.delta_location[:], delta[:])
    if obj.parent is None:
        return rig
    if (
        obj.parent_type != "OBJECT"
        or obj.parent.type == "CURVE"
        or dependencies.is_animated(obj.parent)
        or any(ancestor in moving for ancestor in dependencies.ancestors(obj))
    ):
        return rig._replace(parenting=Parenting.REMOVED)
    space = matrices.split(matrices.stack([still_world(obj.parent) @ obj.matrix_parent_inverse]))
    scale = float(np.trace(space.linears[0])) / 3.0
    if _differs(space.linears[0], scale * np.eye(3)):
        return rig._replace(parenting=Parenting.CANCELLED)
    return rig._replace(
        origin=tuple(space.positions[0]), rotation=tuple(space.rotations[0]), scale=scale
    )


def apply_rig(
    obj: bpy.types.Object, rig: Rig, linear: np.ndarray, first_frame: int
) -> bpy.types.Object:
    """Leaves the keys alone in charge of the pose, and returns the object that is to get them."""
    if rig.parenting == Parenting.CARRIER:
        return _add_carrier(obj, linear)
    if rig.parenting == Parenting.REMOVED:
        obj.parent = None
    elif rig.parenting == Parenting.CANCELLED:
        obj.matrix_parent_inverse = still_world(obj.parent).inverted()
    if rig.parenting != Parenting.KEPT or len(obj.constraints):
        own = np.array(obj.scale)
        for curve in actions.curves_of(obj):
            if curve.data_path == "scale":
                own[curve.array_index] = curve.evaluate(first_frame)
        obj.delta_scale = np.diag(linear) / rig.scale / np.where(own == 0.0, 1.0, own)
    return obj


def _add_carrier(obj: bpy.types.Object, linear: np.ndarray) -> bpy.types.Object:
    carrier = bpy.data.objects.new(f"{obj.name} Motion", None)
    carrier.rotation_mode = "QUATERNION"
    for collection in obj.users_collection:
        if collection.is_editable and collection.override_library is None:
            collection.objects.link(carrier)
    obj.parent = carrier
    obj.matrix_parent_inverse = Matrix(linear.tolist()).to_4x4() @ obj.matrix_basis.inverted_safe()
    return carrier


def _differs(matrix: np.ndarray, ideal: np.ndarray) -> bool:
    return bool((np.abs(matrix - ideal) > _NOISE * np.linalg.norm(matrix, axis=0)).any())
