"""How a body's world poses become the values of its own location and rotation channels."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...engine.maths import rotations
from ..blender import dependencies, matrices, nla
from ..blender.matrices import still_world
from ..blender.scratch_scene import ScratchScene
from ..overrides.bake_parents import IS_CARRIER, Parenting, flattened
from ..overrides.bake_record import POSE_DELTAS

_NOISE = 2e-5  # relative differences below this come from Blender's single precision
_NO_TURN = (1.0, 0.0, 0.0, 0.0)


class Start(NamedTuple):
    """Of an object as authored, at the simulation's first frame."""

    parent_space: Matrix  # from its own transform to the world
    scale: tuple[float, ...]  # its delta included; of a later frame, if it is zero at first


class Rig(NamedTuple):
    """Plain values, so that it outlives an undo and can be compared with a later reading."""

    parenting: Parenting
    mode: str
    start: tuple[float, ...]  # the rotation channels
    parent_space: tuple[float, ...]  # of `Start`, by rows
    own_scale: tuple[float, ...]  # of `Start`
    deltas: tuple[tuple[float, ...], ...] = ()  # the values of POSE_DELTAS that the keys allow for
    delta_location: tuple[float, ...] = (0.0, 0.0, 0.0)
    delta_rotation: tuple[float, ...] = _NO_TURN
    # Where the keys' space lies in the world.
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = _NO_TURN
    scale: float = 1.0
    is_resized: bool = False  # by its parents, so its carrier gets keys for that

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


def read_starts(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], frame: float
) -> dict[bpy.types.Object, Start]:
    """The objects must be as authored."""
    animated = set(filter(dependencies.is_animated, objects))
    starts = {}
    for obj in set(objects) - animated:
        space = still_world(obj.parent) @ obj.matrix_parent_inverse if obj.parent else Matrix()
        starts[obj] = Start(space, _scale_of(obj))
    if animated:
        with ScratchScene(scene, animated, geometry=False) as scratch:
            scratch.go(frame)
            for obj in animated:
                evaluated = scratch.evaluated(obj)
                starts[obj] = Start(_parent_space(evaluated), _scale_of(evaluated))
    return starts


def read_rig(
    obj: bpy.types.Object,
    linear: np.ndarray,
    start: Start,
    moving: Container[bpy.types.Object],
    is_resized: bool,
) -> Rig:
    """Of an object as authored. `linear` is its scale and shear in the world, as in `start`."""
    at_start = tuple(flattened(start.parent_space)), start.scale
    carried = Rig(Parenting.CARRIER, "QUATERNION", _NO_TURN, *at_start)
    if is_resized and obj.parent and (obj.parent_bone or dependencies.may_resize(obj.parent)):
        return carried._replace(is_resized=True)
    if _differs(linear, np.diag(np.diag(linear))):
        return carried
    mode = obj.rotation_mode
    delta = Quaternion()
    if mode == "QUATERNION":
        delta = obj.delta_rotation_quaternion.normalized()
    elif mode != "AXIS_ANGLE":
        delta = Euler(obj.delta_rotation_euler[:], mode).to_quaternion()
    turn = getattr(obj, rotation_path(mode))[:]
    deltas = tuple(getattr(obj, name)[:] for name in POSE_DELTAS)
    rig = Rig(Parenting.KEPT, mode, turn, *at_start, deltas, obj.delta_location[:], delta[:])
    if obj.parent is not None:
        rig = _under_parent(obj, rig, start, moving)
    # Animation would undo a write to the delta scale.
    is_stuck = _rescaling(rig, linear) is not None and "delta_scale" in nla.animated_paths(obj)
    return carried if is_stuck else rig


def _under_parent(
    obj: bpy.types.Object, rig: Rig, start: Start, moving: Container[bpy.types.Object]
) -> Rig:
    if (
        obj.parent_type != "OBJECT"
        or obj.parent.type == "CURVE"
        or dependencies.is_animated(obj.parent)
        or any(ancestor in moving for ancestor in dependencies.ancestors(obj))
    ):
        return rig._replace(parenting=Parenting.REMOVED)
    space = matrices.split(matrices.stack([start.parent_space]))
    scale = float(np.trace(space.linears[0])) / 3.0
    if _differs(space.linears[0], scale * np.eye(3)):
        return rig._replace(parenting=Parenting.CANCELLED)
    return rig._replace(
        origin=tuple(space.positions[0]), rotation=tuple(space.rotations[0]), scale=scale
    )


def apply_rig(obj: bpy.types.Object, rig: Rig, linear: np.ndarray) -> bpy.types.Object:
    """Leaves the keys alone in charge of the pose, and returns the object that is to get them."""
    if rig.parenting == Parenting.CARRIER:
        return _add_carrier(obj, rig, linear)
    for name, values in zip(POSE_DELTAS, rig.deltas):  # animation may have changed them since
        setattr(obj, name, values)
    if rig.parenting == Parenting.REMOVED:
        obj.parent = None
    elif rig.parenting == Parenting.CANCELLED:
        obj.matrix_parent_inverse = still_world(obj.parent).inverted()
    if (factors := _rescaling(rig, linear)) is not None:
        obj.delta_scale = factors * obj.delta_scale[:]
    return obj


def _rescaling(rig: Rig, linear: np.ndarray) -> np.ndarray | None:
    """What must make up for the scale that a parent or a constraint gave, if anything must."""
    own = np.array(rig.own_scale)
    factors = np.diag(linear) / rig.scale / np.where(own == 0.0, 1.0, own)
    return factors if _differs(np.diag(factors), np.eye(3)) else None


def _add_carrier(obj: bpy.types.Object, rig: Rig, linear: np.ndarray) -> bpy.types.Object:
    carrier = bpy.data.objects.new(f"{obj.name} Motion", None)
    carrier.rotation_mode, carrier[IS_CARRIER] = "QUATERNION", True
    for collection in obj.users_collection:
        if collection.is_editable and collection.override_library is None:
            collection.objects.link(carrier)
    obj.parent, obj.parent_type = carrier, "OBJECT"
    now = obj.scale[:], obj.delta_scale[:]  # animation may have changed them, even to zero
    obj.scale, obj.delta_scale = rig.own_scale, (1.0, 1.0, 1.0)
    basis = obj.matrix_basis.copy()
    obj.scale, obj.delta_scale = now
    obj.matrix_parent_inverse = Matrix(linear.tolist()).to_4x4() @ basis.inverted_safe()
    return carrier


def _scale_of(obj: bpy.types.Object) -> tuple[float, ...]:
    return (obj.scale * obj.delta_scale)[:]


def _parent_space(evaluated: bpy.types.Object) -> Matrix:
    if evaluated.parent is None:
        return Matrix()
    if evaluated.parent_type == "OBJECT" and evaluated.parent.type != "CURVE":
        return evaluated.parent.matrix_world @ evaluated.matrix_parent_inverse
    return evaluated.matrix_world @ evaluated.matrix_basis.inverted_safe()


def _differs(matrix: np.ndarray, ideal: np.ndarray) -> bool:
    return bool((np.abs(matrix - ideal) > _NOISE * np.linalg.norm(matrix, axis=0)).any())
