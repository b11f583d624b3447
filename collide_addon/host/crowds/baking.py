"""Stores every frame of a crowd in the file, where Blender's own nodes play it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

import bpy

from .. import bake_record
from ..errors import CollideError
from ..result import Result
from . import mover
from .members import Crowd
from .showing import CrowdPoser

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
    poses = bpy.data.meshes.new(f".{mover.NAME}")
    poser.write_constants(poses)
    for number, frame in enumerate(frames):
        poser.write_pose(poses, result, frame, f" {number}")
    mover.attach(obj, poses, frames)
    obj[bake_record.PROPERTY] = bake_record.read_state(obj)
