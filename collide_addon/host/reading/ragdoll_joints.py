"""Turns the settings of a ragdoll's bones into rows of the engine's joint table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...engine import changes
from ...engine.maths import rotations
from ...engine.maths.arrays import lengths
from ...engine.model import JOINTS, TURN_X, TURN_Z, Shape, new_joints
from ..errors import Note
from ..ragdolls.limits import frame_of
from .keyed import AsKeyed, KeyedValues
from .ragdolls import Ragdoll

_TURNS, _LEANS = slice(TURN_X, None), slice(TURN_X, TURN_Z)
_WIDEST_CONE = math.radians(175.0)  # a twist has no meaning where the limb points backwards


class RagdollJoints:
    """One for each body but the first, in their order. `own` are its rows of `bodies`."""

    def __init__(
        self, ragdoll: Ragdoll, own: range, bodies: np.ndarray, gravity: float, keyed: KeyedValues
    ) -> None:
        self._ragdoll, self._keyed = ragdoll, keyed
        self._bones = [ragdoll.obj.pose.bones[name] for name in ragdoll.bones[1:]]
        self._placed = rows = new_joints(len(self._bones))
        rows["first"], rows["second"] = own.start + ragdoll.parents[1:], own[1:]
        kinds = np.array([bone.collide.joint for bone in self._bones], np.str_)
        self._is_hinge, self._is_ball = kinds == "HINGE", kinds == "BALL"
        self._place()
        self._weigh(bodies["mass"][own], gravity)
        self.notes: dict[str, Note] = {}  # by bone
        self.table = self._rows(0)

    def changes(self, first_row: int) -> Iterator[np.ndarray]:
        before, rows = self.table, first_row + np.arange(len(self.table))
        for index in self._keyed.turns([self._ragdoll.obj]).tolist():
            after = self._rows(index)
            yield changes.differences(self._keyed.times[index], JOINTS, rows, before, after)
            before = after

    def _place(self) -> None:
        ragdoll, rows = self._ragdoll, self._placed
        settings = [bone.collide for bone in self._bones]
        frames = np.reshape([frame_of(each.direction, each.roll) for each in settings], (-1, 3, 3))
        # A mirrored rig has its bones' axes reversed, which leaves an axis of turning as it was.
        self._handedness = np.sign(np.linalg.det(ragdoll.linears[1:]))
        frames[:, :, 1:] *= self._handedness[:, None, None]
        frames[self._is_hinge] = np.roll(frames[self._is_hinge], -1, axis=2)
        own, parents = rotations.from_matrices(np.nan_to_num(frames)), ragdoll.parents[1:]
        leans = np.nan_to_num([each.lean for each in settings]) * self._is_ball
        centres = rotations.multiply(own, rotations.from_vectors(leans[:, None] * (1.0, 0.0, 0.0)))
        turned = rotations.multiply(ragdoll.rotations, rotations.inverse(ragdoll.rests))[parents]
        first = rotations.multiply(turned, rotations.multiply(ragdoll.rests[1:], centres))
        second = rotations.multiply(ragdoll.rotations[1:], own)
        rows["position"] = rows["second_position"] = ragdoll.pivots[1:]
        rows["rotation"], rows["second_rotation"] = first, second
        rows["start_turn"] = rotations.multiply(rotations.inverse(first), second)

    def _weigh(self, masses: np.ndarray, gravity: float) -> None:
        """The torque that holds out level all that hangs from a joint, and that limb's rate."""
        ragdoll = self._ragdoll
        below = np.eye(len(masses), dtype=bool)
        for body in range(len(masses) - 1, 0, -1):
            below[ragdoll.parents[body]] |= below[body]
        # Along the limb and not straight, so that the start pose plays no part.
        sizes = np.array([np.ptp(form.geometry.vertices, axis=0).max() for form in ragdoll.forms])
        own = np.maximum(lengths(ragdoll.centres - ragdoll.pivots), sizes * ragdoll.scales / 4.0)
        steps = lengths(ragdoll.pivots - ragdoll.pivots[ragdoll.parents])
        depths = steps[1:] @ below[1:]
        arms = ((depths + own)[None] - depths[:, None])[1:] * below[1:]
        self._weights = gravity * arms @ masses
        self._dampings = np.sqrt(self._weights * (arms**2 @ masses))

    def _rows(self, index: int) -> np.ndarray:
        """As in that row of the keyed values."""
        rows, obj = self._placed.copy(), self._ragdoll.obj
        values = self._keyed.at(obj, index)
        whole = AsKeyed(obj.collide.ragdoll, values, "collide.ragdoll.")
        for place, (row, bone) in enumerate(zip(rows, self._bones)):
            own = bone.collide
            if self._is_hinge[place]:
                limits = self._limits(bone, own.min_bend, own.max_bend)
            elif self._is_ball[place]:
                limits = np.sort(
                    self._limits(bone, own.min_twist, own.max_twist) * self._handedness[place]
                )
                row["low"][_LEANS], row["high"][_LEANS] = -np.inf, np.inf
                row["swing"] = min(np.nan_to_num(own.swing), _WIDEST_CONE)
            else:
                limits = np.zeros(2)
            row["low"][TURN_Z], row["high"][TURN_Z] = limits
            tightness = AsKeyed(bone, values, f"{bone.path_from_id()}.").collide_tightness
            row["motor_force"][_TURNS] = whole.friction * tightness * self._weights[place]
            row["damping"][_TURNS] = whole.damping * tightness * self._dampings[place]
        turns = angles_of(rows["start_turn"])
        is_locked = ~np.column_stack([self._is_ball] * 2 + [self._is_ball | self._is_hinge])
        for name in ("low", "high"):
            rows[name][:, _TURNS][is_locked] = turns[is_locked]
        widen(rows, turns)
        return rows

    def _limits(self, bone: Any, low: float, high: float) -> np.ndarray:
        if not low <= high:
            text = f"has a bone, {bone.name}, whose Min is above its Max; they are swapped"
            self.notes.setdefault(bone.name, Note.on(self._ragdoll.obj.name, text))
        return np.sort(np.nan_to_num([low, high]))


def angles_of(turns: np.ndarray) -> np.ndarray:
    """The travel about x, y and z, for those turns of the second pivot in the first's axes."""
    twists = rotations.normalized(turns * (1.0, 0.0, 0.0, 1.0))
    swings = rotations.multiply(turns, rotations.inverse(twists))
    return rotations.to_vectors(swings) + rotations.to_vectors(twists)


def widen(rows: np.ndarray, angles: np.ndarray) -> None:
    """So that the limits take in those angles: a pose that the user has made is not fought."""
    rows["low"][:, _TURNS] = np.minimum(rows["low"][:, _TURNS], angles)
    rows["high"][:, _TURNS] = np.maximum(rows["high"][:, _TURNS], angles)
    rows["swing"] = np.maximum(rows["swing"], lengths(angles[:, :2]))


def pairs_apart(
    ragdoll: Ragdoll, own: range, bodies: np.ndarray, shapes: Sequence[Shape]
) -> np.ndarray:
    """(n, 2) its bodies that overlap at the start or in the rest pose, and would only fight."""
    pairs = np.column_stack(np.triu_indices(len(own), 1))
    if not ragdoll.obj.collide.ragdoll.collide_self:
        return own.start + pairs
    leaves = [shapes[row["shape"]].leaves * row["scale"] for row in bodies[own]]
    owners = np.repeat(np.arange(len(own)), [*map(len, leaves)])
    spheres, overlaps = np.concatenate(leaves), np.zeros((len(own), len(own)), bool)
    for places, turns in (
        (ragdoll.positions, ragdoll.rotations),
        (_rested(ragdoll), ragdoll.rests),
    ):
        centres = places[owners] + rotations.rotate(turns[owners], spheres[:, :3])
        for body in range(len(own)):
            mine, later = owners == body, owners > body
            gaps = lengths(centres[mine, None] - centres[later]) - spheres[later, 3]
            overlaps[body, owners[later][(gaps < spheres[mine, 3:]).any(axis=0)]] = True
    return own.start + np.argwhere(overlaps)


def _rested(ragdoll: Ragdoll) -> np.ndarray:
    """Where its bodies would be with every joint at rest."""
    back = rotations.multiply(ragdoll.rests, rotations.inverse(ragdoll.rotations))
    places = np.zeros_like(ragdoll.positions)
    for body, parent in list(enumerate(ragdoll.parents.tolist()))[1:]:
        arms = ragdoll.pivots[body] - ragdoll.positions[[parent, body]]
        to_pivot, from_own = rotations.rotate(back[[parent, body]], arms)
        places[body] = places[parent] + to_pivot - from_own
    return places
