"""Turns joints' settings into rows of the engine's joint table, and names those that are wrong."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...engine import changes
from ...engine.maths import rotations
from ...engine.maths.arrays import lengths
from ...engine.model import JOINTS, WORLD, Shape, new_joints
from ..errors import Note
from ..fitting.forms import Form
from . import gears, joint_axes, pivots
from .bodies import Member, numbered
from .keyed import AsKeyed, KeyedValues
from .ragdoll_joints import RagdollJoints, pairs_apart
from .ragdolls import Ragdoll
from .roster import Roster

SIDES = ("first", "second")
_ON_BODY = 0.05  # share of a body's size by which a point on it may lie outside its box


class Joints(NamedTuple):
    objects: list[bpy.types.Object]  # one for each row
    table: np.ndarray  # JOINT
    motor_targets: np.ndarray
    changes: list[np.ndarray]  # CHANGE
    apart: np.ndarray = np.zeros((0, 2), int)  # bodies that never collide


def with_ragdolls(
    joints: Joints,
    members: Sequence[Member],
    bodies: np.ndarray,
    shapes: Sequence[Shape],
    keyed: KeyedValues,
    scene: bpy.types.Scene,
    notes: list[Note],
) -> Joints:
    """Their joints follow the scene's own, and the object of each is the armature."""
    objects, tables, later, apart = (
        [*joints.objects],
        [joints.table],
        [*joints.changes],
        [joints.apart],
    )
    for member, own in numbered(members):
        if isinstance(member, Ragdoll):
            found = RagdollJoints(member, own, bodies, scene.gravity.length, keyed)
            later += found.changes(len(objects))
            objects += [member.obj] * len(found.table)
            tables.append(found.table)
            apart.append(pairs_apart(member, own, bodies, shapes))
            notes += found.notes.values()
    table = np.concatenate(tables)
    return Joints(objects, table, joints.motor_targets, later, np.concatenate(apart))


class _Refused(Exception):
    """Its text reads on from the joint's name."""


class JointReader:
    def __init__(
        self,
        roster: Roster,
        members: Sequence[Member],
        bodies: np.ndarray,
        keyed: KeyedValues,
        notes: list[Note],
    ) -> None:
        self._roster, self._bodies, self._keyed, self._notes = roster, bodies, keyed, notes
        self._placed: dict[bpy.types.Object, np.void] = {}  # keyed joints, without what keys set
        self._levers: dict[bpy.types.Object, float] = {}  # of gears' teeth
        self._in_play = set(roster.objects) if roster.joints else set()
        self._member_of = {own.start: member for member, own in numbered(members) if own}
        self._body_of = {member.obj: body for body, member in self._member_of.items()}
        for whole, parts in roster.parts.items():
            if whole in self._body_of:
                self._body_of |= dict.fromkeys(parts, self._body_of[whole])

    def read(
        self,
        worlds: Mapping[bpy.types.Object, np.ndarray],
        keyed_targets: Mapping[bpy.types.Object, np.ndarray],
    ) -> Joints:
        """`worlds` are the matrices at the start. Leaves out, with a note, each wrong joint."""
        objects, self._worlds, self._keyed_targets = self._roster.joints, worlds, keyed_targets
        table = new_joints(len(objects))
        orders = np.array([joint_axes.axis_order(obj.collide.joint) for obj in objects], np.int64)
        frames = pivots.frames_of(
            np.reshape([worlds[obj] for obj in objects], (-1, 4, 4)), orders.reshape(-1, 3)
        )
        table["position"] = table["second_position"] = frames.positions
        table["rotation"] = table["second_rotation"] = frames.rotations
        is_kept = np.zeros(len(objects), bool)
        # Gears come last, as they look for their bodies' hinges.
        for index in np.argsort([obj.collide.joint.type == "GEAR" for obj in objects]).tolist():
            obj = objects[index]
            try:
                if not frames.usable[index]:
                    raise _Refused("has a scale of zero, or a transform that is NaN")
                self._fill(table[index], obj, table, is_kept)
                is_kept[index] = True
            except _Refused as refusal:
                is_used = self._keyed.most(obj, "collide.joint.enabled")
                if is_used and self._roster.bodies:  # or the roster has said it
                    self._notes.append(Note.on(obj.name, refusal, is_error=True))
        kept, table = [obj for obj, keep in zip(objects, is_kept) if keep], table[is_kept]
        later = [each for row, obj in enumerate(kept) for each in self._changes(obj, row, table)]
        return Joints(kept, table, self._number_motors(kept, table), later)

    def _fill(
        self,
        row: np.void,
        obj: bpy.types.Object,
        table: np.ndarray,
        is_filled: np.ndarray,
    ) -> None:
        joint = self._settings(obj, 0)
        row["kind"] = joint_axes.KINDS.get(joint.type, row["kind"])
        row["first"], row["second"] = (self._nearest(each, row) for each in self._pair(joint))
        row["collide_joined"] = joint.collide_joined
        if (anchor := pivots.anchor_of(obj)) is not None:
            row["second_position"] = self._worlds[anchor][:3, 3]
        elif joint.type == "DISTANCE":
            self._choose_ends(row)
        elif joint.type == "GEAR":
            self._levers[obj] = gears.set_gear(row, table[is_filled], self._bodies, self._vertices)
            row["ratio"] = joint.ratio if joint.use_ratio else row["ratio"]
        if obj in self._keyed.columns:
            self._placed[obj] = row.copy()
        self._set_keyable(row, obj, joint)
        for problem in joint_axes.problems_of(row, joint):
            raise _Refused(problem)
        if (target := self._target(obj)) is not None and not np.isfinite(target).all():
            raise _Refused("has a motor whose target is NaN")
        if joint.enabled and joint_axes.starts_outside_limits(row):
            self._notes.append(Note.on(obj.name, "starts outside its limits"))

    def _set_keyable(self, row: np.void, obj: bpy.types.Object, joint: Any) -> None:
        joint_axes.set_keyable(row, joint)
        if obj in self._levers and np.isinf(row["break_torque"]):  # a gear feels only torque
            row["break_torque"] = row["break_force"] * self._levers[obj]

    def _settings(self, obj: bpy.types.Object, index: int) -> Any:
        """As in that row of the keyed values."""
        values, joint = self._keyed.at(obj, index), obj.collide.joint
        return AsKeyed(joint, values, "collide.joint.") if values else joint

    def _changes(self, obj: bpy.types.Object, row: int, table: np.ndarray) -> Iterator[np.ndarray]:
        """While keys make the settings wrong, the last right ones hold."""
        if obj not in self._placed:
            return
        before, is_named = table[[row]], False
        for index in self._keyed.turns([obj]).tolist():
            after, joint = np.array([self._placed[obj]]), self._settings(obj, index)
            self._set_keyable(after[0], obj, joint)
            time = self._keyed.times[index]
            if (problem := next(joint_axes.problems_of(after[0], joint), None)) is None:
                yield changes.differences(time, JOINTS, np.array([row]), before, after)
                before = after
            elif not is_named:
                frame, is_named = self._keyed.start + time, True
                self._notes.append(
                    Note.on(obj.name, f"{problem} at frame {frame:.0f}, so it stays as it was")
                )

    def _pair(self, joint: Any) -> tuple[int, int]:
        first, second = (self._body(joint, side) for side in SIDES)
        if first == second == WORLD:
            raise _Refused("joins nothing; choose its First or Second body")
        if first == second:
            raise _Refused(f"joins {self._member_of[first].obj.name} to itself")
        if joint.type == "GEAR" and WORLD in (first, second):
            raise _Refused("is a gear, so it needs two bodies")
        if not (self._is_dynamic(first) or self._is_dynamic(second)):
            raise _Refused("joins no dynamic body")
        return first, second

    def _body(self, joint: Any, side: str) -> int:
        obj = getattr(joint, side)
        if obj is None and getattr(joint, f"has_{side}"):
            raise _Refused(f"has lost its {side} body, which was deleted")
        if obj is None:
            return WORLD
        if obj not in self._in_play:
            raise _Refused(f"has lost its {side} body: {obj.name} is not in the scene")
        if obj not in self._body_of:
            cause = "has no Role" if obj.collide.role == "NONE" else "is left out"
            raise _Refused(f"has no {side} body: {obj.name} {cause}")
        if self._member_of[self._body_of[obj]].is_crowd:
            raise _Refused(f"cannot hold {obj.name}, which is a crowd")
        return self._body_of[obj]

    def _nearest(self, body: int, row: np.void) -> int:
        """A joint holds a ragdoll by whichever of its bodies is nearest to the pivot."""
        ragdoll = self._member_of.get(body)
        if not isinstance(ragdoll, Ragdoll):
            return body
        own = range(body, body + len(ragdoll.bones))
        self._member_of |= dict.fromkeys(own, ragdoll)
        gaps = [lengths(self._vertices(each) - row["position"]).min() for each in own]
        return own[int(np.argmin(gaps))]

    def _form(self, body: int) -> Form:
        member = self._member_of[body]
        return member.forms[body - self._body_of[member.obj]]

    def _is_dynamic(self, body: int) -> bool:
        return body != WORLD and bool(self._bodies["dynamic"][body])

    def _choose_ends(self, row: np.void) -> None:
        """The pivot is the end on the world, on the body that it lies in, or on the collider.

        Any other end is its body's origin.
        """
        pair, pivot = (int(row["first"]), int(row["second"])), row["position"].copy()
        choices = (
            [body == WORLD for body in pair],
            [body != WORLD and self._holds(body, pivot) for body in pair],
            [not self._is_dynamic(body) for body in pair],
        )
        at_pivot = next((each.index(True) for each in choices if any(each)), None)
        for side, name in enumerate(("position", "second_position")):
            if side != at_pivot:
                row[name] = self._bodies["position"][pair[side]]

    def _holds(self, body: int, point: np.ndarray) -> bool:
        pose = self._bodies[body]
        vertices = self._form(body).surface[0] * pose["scale"]
        local = rotations.rotate(rotations.inverse(pose["rotation"]), point - pose["position"])
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        return bool(np.abs(local - local.clip(low, high)).max() <= _ON_BODY * (high - low).max())

    def _vertices(self, body: int) -> np.ndarray:
        pose, form = self._bodies[body], self._form(body)
        return pose["position"] + rotations.rotate(
            pose["rotation"], form.surface[0] * pose["scale"]
        )

    def _target(self, obj: bpy.types.Object) -> np.ndarray | None:
        """The samples of the position that its motor follows, if it follows one."""
        name = joint_axes.target_name(obj.collide.joint)
        if name is None or not self._keyed.most(obj, "collide.joint.use_motor"):
            return None
        return self._keyed_targets.get(obj, np.array([getattr(obj.collide.joint, name)]))

    def _number_motors(self, objects: Sequence[bpy.types.Object], table: np.ndarray) -> np.ndarray:
        """Gives the samples of all motors that follow a position."""
        targets: list[np.ndarray] = []
        for obj, row in zip(objects, table):
            if (target := self._target(obj)) is not None:
                row["motor_target"][joint_axes.MAIN_AXIS[obj.collide.joint.type]] = len(targets)
                targets.append(target)
        return np.stack(np.broadcast_arrays(*targets)) if targets else np.zeros((0, 1))
