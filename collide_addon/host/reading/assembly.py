"""Puts what has been read from a scene together into a snapshot."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.changes import differences, joined
from ...engine.model import SCENE, SCENE_SETTINGS, Snapshot
from ...engine.service import messages
from ..blender.timeline import timeline_of
from ..errors import Note
from . import bodies, shapes
from .belts import NO_WAYPOINTS
from .bodies import Member
from .joints import JointReader, with_ragdolls
from .keyed import AsKeyed, KeyedValues
from .roster import Roster
from .tracks import SAMPLES_PER_FRAME, Tracks


class Findings(NamedTuple):
    roster: Roster
    members: Sequence[Member]
    choices: dict[bpy.types.Object, list[shapes.Choice]]
    tracks: Tracks
    keyed: KeyedValues
    pivots: Mapping[bpy.types.Object, np.ndarray]  # the joints' world matrices at the start


class Assembly(NamedTuple):
    snapshot: Snapshot  # in the scene's frames
    form_keys: list[str]  # of each of its shapes
    joints: list[bpy.types.Object]  # of each of its joints


def assemble(scene: bpy.types.Scene, findings: Findings, notes: list[Note]) -> Assembly:
    (roster, members, choices, tracks, keyed, pivots), timeline = findings, timeline_of(scene)
    stretches = tracks.stretches
    moving = np.flatnonzero(np.ptp(tracks.poses, axis=1).any(axis=1)).tolist()
    moving = [row for row in moving if bodies.may_be_held(tracks.objects[row])]
    track_of = {tracks.objects[row]: index for index, row in enumerate(moving)}
    poses = tracks.poses[moving] if moving else np.zeros((0, 1, 7))
    reader = bodies.BodyReader(members, keyed, stretches)
    table = reader.table(timeline.start, poses, track_of, dict(zip(stretches, itertools.count())))
    distinct, keys, table["shape"] = shapes.shape_table(members, choices)
    targets = {obj: row for (obj, _), row in zip(tracks.motors, tracks.targets)}
    joints = JointReader(roster, members, table, keyed, notes).read(pivots, targets)
    joints = with_ragdolls(joints, members, table, distinct, keyed, scene, notes)
    if joints.objects and (remark := _remark_on_joints(scene)):
        notes.append(Note("", remark))
    snapshot = Snapshot(
        shapes=distinct,
        bodies=table,
        frame_duration=timeline.frame_duration,
        gravity=tuple(_scene_table(scene, keyed, 0)["gravity"][0].tolist()),
        reflect_only=scene.collide.motion == "REFLECT",
        use_boxes=scene.collide.response == "AABB",
        multiply_materials=scene.collide.mixing == "MULTIPLY",
        quality=scene.collide.quality,
        tracks=poses,
        samples_per_frame=SAMPLES_PER_FRAME,
        fields=tracks.fields,
        joints=joints.table,
        apart=joints.apart,
        motor_targets=joints.motor_targets,
        stretches=np.stack([*stretches.values()]) if stretches else np.zeros((0, 1, 3, 3)),
        waypoints=np.concatenate([NO_WAYPOINTS, *(member.waypoints for member in members)]),
        changes=joined([*reader.changes(table), *joints.changes, *_scene_changes(scene, keyed)]),
    )
    return Assembly(snapshot, keys, joints.objects)


def digest_of(snapshot: Snapshot, form_keys: list[str]) -> bytes:
    values, arrays = messages.pack_snapshot(snapshot)
    digest = hashlib.sha1(repr((values, form_keys)).encode(), usedforsecurity=False)
    for array in (*arrays[: len(values["arrays"])], *(shape.leaves for shape in snapshot.shapes)):
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.digest()


def _scene_table(scene: bpy.types.Scene, keyed: KeyedValues, index: int) -> np.ndarray:
    settings = AsKeyed(scene, keyed.at(scene, index), "")
    gravity = settings.gravity[:] if settings.use_gravity else (0.0, 0.0, 0.0)
    return np.array([(gravity,)], SCENE_SETTINGS)


def _scene_changes(scene: bpy.types.Scene, keyed: KeyedValues) -> Iterator[np.ndarray]:
    for index in keyed.turns([scene]).tolist():
        tables = (_scene_table(scene, keyed, each) for each in (index - 1, index))
        yield differences(keyed.times[index], SCENE, np.zeros(1, int), *tables)


def _remark_on_joints(scene: bpy.types.Scene) -> str | None:
    if scene.collide.motion == "REFLECT":
        return "Joints do nothing under Reflect motion"
    if scene.collide.response == "AABB":
        return "Joints hold under the AABB response, but contacts between boxes never turn a body"
    return None
