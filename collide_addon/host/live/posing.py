"""Turns a result's world poses into the channel values that put the objects there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...engine.maths import rotations
from ..blender import dependencies, matrices, nla
from ..overrides import bake_record, preview_record
from ..overrides.preview_record import Kind, Override
from ..reading.bodies import Member, numbered
from ..reading.ragdolls import Ragdoll
from ..simulation.holds import Holds
from ..simulation.result import Result
from .bone_posing import BonePoser
from .crowd_posing import crowd_poser

_OWN_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "scale", "delta_scale")


class Group:
    """Bodies that are written alike: one kind, one rotation mode, one depth among bodies."""

    def __init__(self, posed: Sequence[tuple[Member, int]], scene_uid: int) -> None:
        members, bodies = zip(*posed)
        self.objects = [member.obj for member in members]
        self.bodies = np.array(bodies)
        self.mode = self.objects[0].rotation_mode
        self.override = Override(self.objects, preview_record.kind_of(self.objects[0]), scene_uid)
        channels = preview_record.CHANNELS[self.override.kind]
        self._is_animated = np.array(
            [not nla.animated_paths(obj).isdisjoint(channels) for obj in self.objects]
        )
        self.carriers = np.full(len(bodies), -1)  # the nearest ancestor that is posed too
        self._holds: Holds | None = None
        starts = zip(*((each.positions, each.rotations, each.linears) for each in members))
        self.rest_on(self.objects, matrices.compose(*map(np.concatenate, starts)))

    def rest_on(self, objects: Sequence[bpy.types.Object], worlds: np.ndarray) -> None:
        """Notes where the objects' present channel values put them."""
        self._values = np.array([preview_record.read(obj, self.override.kind) for obj in objects])
        self._from_world = matrices.invert(worlds)
        if self.override.kind == Kind.PARENTED:
            bases = matrices.stack(obj.matrix_basis for obj in objects)
            inverses = self._values.reshape(-1, 4, 4).swapaxes(1, 2)
            self._to_parent = inverses @ bases @ self._from_world
            self._from_bases = matrices.invert(bases)
            for row in np.flatnonzero(_is_flat(worlds) & _is_flat(bases)).tolist():
                self._rest_flat(row, objects[row], bases[row])
        else:
            scales = np.array([(obj.scale * obj.delta_scale)[:] for obj in objects])
            split = matrices.split(worlds, scales)
            for row in np.flatnonzero(~split.usable).tolist():
                split.rotations[row] = _channel_turn(objects[row])
            self._offsets = self._values[:, :3] - worlds[:, :3, 3]
            self._turns = rotations.multiply(rotations.inverse(split.rotations), self._own_turns())

    def free_at(self, result: Result, frame: float) -> np.ndarray:
        """Those that may be anywhere but where their own animation has them."""
        if self._holds is None:
            self._holds = Holds(result, self.bodies.tolist())
        return ~self._holds.are_held(frame) | (self.carriers >= 0)

    def show(
        self, result: Result, frame: float, free: np.ndarray, moves: np.ndarray | None
    ) -> None:
        """Poses the `free` bodies. `moves` collects each body's motion from rest, as a matrix."""
        positions, turns = result.poses(frame, self.bodies)
        if moves is not None:
            targets = matrices.compose(positions, turns, result.linears_at(frame, self.bodies))
            moves[self.bodies[free]] = (targets @ self._from_world)[free]
        if self.override.kind == Kind.PARENTED:
            carried = (
                matrices.invert(moves[self.carriers]) if self.carriers.max() >= 0 else np.eye(4)
            )
            inverses = self._to_parent @ carried @ targets @ self._from_bases
            values = inverses.swapaxes(1, 2).reshape(-1, 16)
        else:
            values = self.override.own.astype(np.float64)
            values[:, :3] = positions + self._offsets
            self._put_turns(values, rotations.multiply(turns, self._turns))
        values = np.where(free[:, None], values, self.override.own)
        self.override.show(values, free & self._is_animated)

    def _rest_flat(self, row: int, obj: bpy.types.Object, basis: np.ndarray) -> None:
        """Scaled to zero along an axis, it has no inverse, but needs one only along the rest."""
        self._from_bases[row, :3, :3] = back = np.linalg.pinv(basis[:3, :3])
        self._from_bases[row, :3, 3] = -back @ basis[:3, 3]
        if obj.parent_type == "OBJECT":
            self._to_parent[row] = obj.parent.matrix_world.inverted_safe()

    def _own_turns(self) -> np.ndarray:
        if self.mode == "QUATERNION":
            return rotations.normalized(self._values[:, 6:])
        if self.mode == "AXIS_ANGLE":
            angles, axes = self._values[:, 3:4], self._values[:, 4:]
            lengths = np.linalg.norm(axes, axis=1, keepdims=True)
            return rotations.from_vectors(angles * axes / np.where(lengths > 0, lengths, 1.0))
        return rotations.from_eulers(self._values[:, 3:6], self.mode)

    def _put_turns(self, values: np.ndarray, turns: np.ndarray) -> None:
        if self.mode == "QUATERNION":
            values[:, 6:] = turns
        elif self.mode == "AXIS_ANGLE":
            vectors = rotations.to_vectors(turns)
            values[:, 3], values[:, 4:] = np.linalg.norm(vectors, axis=1), vectors
            turned = values[:, 3] > 0
            values[turned, 4:] /= values[turned, 3:4]
            values[~turned, 5] = 1.0
        else:
            values[:, 3:6] = rotations.to_eulers(turns, self.mode)


class Poser:
    """Poses a scene's dynamic bodies. Make it while they are at rest.

    Where a body with animation of its own would be at rest is known only once Blender has
    evaluated the frame, so those "movers" are posed in a second step.
    """

    def __init__(self, scene: bpy.types.Scene, members: Sequence[Member]) -> None:
        posed = [
            (member, own.start)
            for member, own in numbered(members)
            if member.obj.collide.role == "DYNAMIC" and not bake_record.is_baked(member.obj)
        ]
        self._crowds = [crowd_poser(each, body) for each, body in posed if each.is_crowd]
        self._figures = [BonePoser(each) for each, _ in posed if isinstance(each, Ragdoll)]
        posed = [each for each in posed if not (each[0].is_crowd or isinstance(each[0], Ragdoll))]
        body_of = {member.obj: body for member, body in posed}
        alike: dict[tuple[Any, ...], list[tuple[Member, int]]] = {}
        carriers = {}
        for member, body in posed:
            obj = member.obj
            above = [body_of[each] for each in dependencies.ancestors(obj) if each in body_of]
            carriers[body] = above[0] if above else -1
            key = (
                len(above),
                dependencies.may_move(obj),
                preview_record.kind_of(obj),
                obj.rotation_mode,
            )
            alike.setdefault(key, []).append((member, body))
        self._plain: list[Group] = []
        self._movers: list[Group] = []
        for key in sorted(alike):
            group = Group(alike[key], scene.session_uid)
            group.carriers[:] = [carriers[body] for body in group.bodies.tolist()]
            (self._movers if key[1] else self._plain).append(group)

    @property
    def has_movers(self) -> bool:
        return bool(self._movers)

    def show(self, result: Result, frame: float) -> None:
        """Before Blender evaluates the frame."""
        self._show_groups(self._plain, result, frame)
        for each in (*self._crowds, *self._figures):
            each.show(result, frame)
        for group in self._movers:
            group.override.show(group.override.own)
            for obj, is_free in zip(group.objects, group.free_at(result, frame)):
                (preview_record.silence if is_free else preview_record.unsilence)(obj)

    def show_movers(self, result: Result, frame: float, depsgraph: bpy.types.Depsgraph) -> None:
        """After Blender has evaluated the frame."""
        for group in self._movers:
            evaluated = [obj.evaluated_get(depsgraph) for obj in group.objects]
            worlds = matrices.stack(map(_world, evaluated))
            group.rest_on(evaluated, worlds)
        self._show_groups(self._movers, result, frame)

    def keep_animated(self, depsgraph: bpy.types.Depsgraph) -> None:
        """Call after `show_movers`, if the depsgraph is a render's or an exporter's.

        Those copy a written object afresh, and lose the values that its keys had given it.
        """
        for group in self._movers:
            for obj in filter(dependencies.has_animation, group.objects):
                if nla.keyed_paths(obj).isdisjoint(preview_record.CHANNELS[group.override.kind]):
                    obj.update_tag(refresh={"TIME"})
                    continue
                # Its keys would undo the preview's writes, so they cannot be run again.
                for name in _OWN_CHANNELS:
                    setattr(obj, name, getattr(obj.evaluated_get(depsgraph), name))

    def _show_groups(self, groups: Sequence[Group], result: Result, frame: float) -> None:
        moves = None
        if any(group.override.kind == Kind.PARENTED for group in groups):
            moves = np.tile(np.eye(4), (len(result.dynamic) + 1, 1, 1))  # the last is for "none"
        for group in groups:
            group.show(result, frame, group.free_at(result, frame), moves)


def _is_flat(transforms: np.ndarray) -> np.ndarray:
    return np.abs(transforms[:, :3, :3]).max(axis=1).min(axis=1) == 0.0


def _channel_turn(obj: bpy.types.Object) -> Quaternion:
    """Of an object with no parent, whose matrix may be too flat to tell."""
    mode = obj.rotation_mode
    if mode == "AXIS_ANGLE":
        angle, *axis = obj.rotation_axis_angle[:]  # type: ignore[index]
        return Quaternion(axis, angle)
    if mode == "QUATERNION":
        return (obj.delta_rotation_quaternion @ obj.rotation_quaternion).normalized()
    delta, own = (Euler(each[:], mode) for each in (obj.delta_rotation_euler, obj.rotation_euler))
    return delta.to_quaternion() @ own.to_quaternion()


def _world(obj: bpy.types.Object) -> Matrix:
    """Blender leaves the `matrix_world` of a disabled object as it was."""
    return obj.matrix_basis if obj.parent is None else obj.matrix_world
