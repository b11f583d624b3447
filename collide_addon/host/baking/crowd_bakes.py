"""Stores every frame of a crowd in the file, where Blender's own nodes play it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

import bpy

from ..errors import CollideError
from ..live.crowd_posing import CrowdPoser
from ..overrides import bake_record, crowd_modifier
from ..reading.crowds import Crowd
from ..simulation.result import Result

MAX_POSES = 100_000_000  # of 28 bytes each


def check_size(crowds: Iterable[bpy.types.Object], result: Result, frames: range) -> None:
    count = sum(len(result.bodies_of(obj)) for obj in crowds)
    if count * len(frames) > MAX_POSES:
        raise CollideError(
            f"{count:,} instances over {len(frames):,} frames are more than the limit of "
            f"{MAX_POSES:,} poses. Bake fewer of either"
        )


def bake(obj: bpy.types.Object, result: Result, frames: range) -> None:
    poser = CrowdPoser(cast(Crowd, result.member_of(obj)), result.bodies_of(obj)[0])
    poses = bpy.data.meshes.new(f".{crowd_modifier.NAME}")
    poser.write_constants(poses)
    for number, frame in enumerate(frames):
        poser.write_pose(poses, result, frame, f" {number}")
    crowd_modifier.attach(obj, poses, frames)
    bake_record.store(obj, bake_record.new_record(obj))
