"""Stores every frame of a crowd in the file, where Blender's own nodes play it."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable
from typing import cast

import bpy
import numpy as np

from ...engine.maths import rotations
from ..blender.nodes import write_points
from ..errors import CollideError
from ..live.crowd_posing import CrowdPoser, PourPoser
from ..overrides import bake_record, crowd_modifier
from ..reading.crowds import Crowd
from ..reading.pours import Pour
from ..simulation.result import Result

MAX_POSES = 100_000_000  # of 28 bytes each, or 32 in a pour
_NO_BODY = -1
_BRIEFEST = 0.01  # frames; a shorter part of a path gives no good direction
_ROUNDING = 1e-7  # ticks


def check_size(crowds: Iterable[bpy.types.Object], result: Result, frames: range) -> None:
    count = sum(_most_at_once(obj, result, frames) for obj in crowds)
    if count * len(frames) > MAX_POSES:
        raise CollideError(
            f"{count:,} instances over {len(frames):,} frames are more than the limit of "
            f"{MAX_POSES:,} poses. Bake fewer of either"
        )


def bake(obj: bpy.types.Object, result: Result, frames: range) -> None:
    member = result.member_of(obj)
    if isinstance(member, Pour):
        _bake_pour(member, result, frames)
    else:
        _bake_crowd(cast(Crowd, member), result, frames)
    bake_record.store(obj, bake_record.new_record(obj))


def _bake_crowd(crowd: Crowd, result: Result, frames: range) -> None:
    poser, poses = CrowdPoser(crowd, result.bodies_of(crowd.obj)[0]), crowd_modifier.new_mesh()
    poser.write_constants(poses)
    for number, frame in enumerate(frames):
        poser.write_pose(poses, result, frame, f" {number}")
    crowd_modifier.attach(crowd.obj, poses, frames)


def _bake_pour(pour: Pour, result: Result, frames: range) -> None:
    """A body has a vertex from the frame before it appears until the one after it ends."""
    first_body, (born, ended) = result.bodies_of(pour.obj).start, _lives(pour.obj, result, frames)
    vertices = _share_vertices(born, ended, len(frames))
    poses, lives = crowd_modifier.new_mesh(), crowd_modifier.new_mesh()
    times = {"born": ("FLOAT", born), "ended": ("FLOAT", ended)}
    write_points(lives, PourPoser(pour, first_body).constants(slice(None)) | times)
    for number in range(len(frames)):
        own = np.flatnonzero((vertices >= 0) & (born < number + 1) & (ended > number - 1))
        spans = np.clip([born[own], ended[own]], 0, len(frames) - 1).astype(np.float64)
        pose = _continued(result, frames[number], first_body + own, *(frames.start + spans))
        columns = (
            ("body", "INT", own),
            ("place", "FLOAT_VECTOR", pose[0]),
            ("turn", "QUATERNION", pose[1]),
        )
        for name, kind, rows in columns:
            spread = np.full((vertices.max(initial=-1) + 1, *rows.shape[1:]), _NO_BODY, rows.dtype)
            spread[vertices[own]] = rows
            write_points(poses, {f"{name} {number}": (kind, spread)})
    crowd_modifier.attach_pour(pour.obj, pour.sources, poses, (lives, frames))


def _continued(
    result: Result, frame: int, bodies: np.ndarray, born: np.ndarray, ended: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Poses at the frame. One that is not there is where a straight line would have it."""
    near = np.clip(frame, born, ended)
    places, turns = result.poses(near, bodies)
    far = np.clip(frame + np.sign(near - frame), born, ended)
    gone = np.flatnonzero((near != frame) & (np.abs(far - near) > _BRIEFEST))
    far_places, far_turns = result.poses(far[gone], bodies[gone])
    shares = ((frame - near[gone]) / (far - near)[gone])[:, None]
    places[gone] += shares * (far_places - places[gone])
    turning = rotations.to_vectors(rotations.multiply(far_turns, rotations.inverse(turns[gone])))
    turns[gone] = rotations.multiply(rotations.from_vectors(shares * turning), turns[gone])
    return places, turns


def _lives(obj: bpy.types.Object, result: Result, frames: range) -> np.ndarray:
    """When each body appears and ends, from the first of the frames and as the nodes compare it."""
    exact = result.frame_of(result.lives(result.bodies_of(obj)) - _ROUNDING) - frames.start
    single = np.minimum(exact, len(frames)).astype(np.float32)
    return np.where(single < exact, np.nextafter(single, np.float32(np.inf)), single)


def _share_vertices(born: np.ndarray, ended: np.ndarray, frames: int) -> np.ndarray:
    """Each body's, or -1 if it is never there in that many frames."""
    vertices, in_use = np.full(len(born), -1), []  # type: ignore[var-annotated]
    for body in np.argsort(born, kind="stable").tolist():
        if born[body] <= frames - 1 and ended[body] > 0.0:
            is_free = in_use and in_use[0][0] < math.floor(born[body])
            vertex = vertices[body] = heapq.heappop(in_use)[1] if is_free else len(in_use)
            heapq.heappush(in_use, (math.ceil(ended[body]), vertex))
    return vertices


def _most_at_once(obj: bpy.types.Object, result: Result, frames: range) -> int:
    """As far as is known yet."""
    if isinstance(result.member_of(obj), Pour):
        settings = obj.collide.emitter
        if settings.lifetime or settings.kill_zone:
            born, ended = _lives(obj, result, frames)
            return int(_share_vertices(born, ended, len(frames)).max(initial=-1)) + 1
    return len(result.bodies_of(obj))
