"""Puts a crowd's poses where its modifier finds them."""

from __future__ import annotations

from typing import cast

import bpy
import numpy as np

from ..blender.nodes import write_points
from ..overrides import crowd_modifier
from ..reading.bodies import Member
from ..reading.crowds import Crowd
from ..reading.pours import Pour
from ..simulation.result import Result


class CrowdPoser:
    def __init__(self, crowd: Crowd, first_body: int) -> None:
        self._crowd = crowd
        self._bodies = np.arange(len(crowd.scales)) + first_body

    def show(self, result: Result, frame: float) -> None:
        obj = self._crowd.obj
        if (poses := _usable_poses(obj, [])) is None:
            poses = crowd_modifier.new_mesh()
            crowd_modifier.attach(obj, poses)
        if not poses.vertices:  # every edit puts the crowd to rest, which empties it
            self.write_constants(poses)
        self.write_pose(poses, result, frame)

    def write_constants(self, poses: bpy.types.Mesh) -> None:
        columns = np.tile(np.eye(4, dtype=np.float32), (len(self._bodies), 1, 1))
        columns[:, :3, :3] = self._crowd.linears.swapaxes(1, 2)
        write_points(poses, {"stretch": ("FLOAT4X4", self._per_instance(columns))})
        write_points(poses, {"is_body": ("BOOLEAN", self._crowd.is_body)})

    def write_pose(
        self, poses: bpy.types.Mesh, result: Result, frame: float, suffix: str = ""
    ) -> None:
        places, turns = map(self._per_instance, result.poses(frame, self._bodies))
        named = {f"place{suffix}": ("FLOAT_VECTOR", places), f"turn{suffix}": ("QUATERNION", turns)}
        write_points(poses, named)

    def _per_instance(self, rows: np.ndarray) -> np.ndarray:
        is_body = self._crowd.is_body
        if len(rows) == len(is_body):
            return rows
        spread = np.zeros((len(is_body), *rows.shape[1:]), rows.dtype)
        spread[is_body] = rows
        return spread


class PourPoser:
    def __init__(self, pour: Pour, first_body: int) -> None:
        self._pour = pour
        self._bodies = np.arange(len(pour.scales)) + first_body

    def show(self, result: Result, frame: float) -> None:
        obj, sources = self._pour.obj, self._pour.sources
        if (poses := _usable_poses(obj, sources)) is None:
            poses = crowd_modifier.new_mesh()
            crowd_modifier.attach_pour(obj, sources, poses)
        there = np.flatnonzero(result.are_there(frame, self._bodies))
        places, turns = result.poses(frame, self._bodies[there])
        named = {"place": ("FLOAT_VECTOR", places), "turn": ("QUATERNION", turns)}
        write_points(poses, {"body": ("INT", there), **named, **self.constants(there)})

    def constants(self, chosen: np.ndarray | slice) -> dict[str, tuple[str, np.ndarray]]:
        sizes = np.diagonal(self._pour.linears, axis1=1, axis2=2)
        return {
            "source": ("INT", self._pour.picks[chosen]),
            "size": ("FLOAT_VECTOR", sizes[chosen]),
        }


def crowd_poser(member: Member, first_body: int) -> CrowdPoser | PourPoser:
    if isinstance(member, Pour):
        return PourPoser(member, first_body)
    return CrowdPoser(cast(Crowd, member), first_body)


def _usable_poses(obj: bpy.types.Object, sources: list[bpy.types.Object]) -> bpy.types.Mesh | None:
    """Those of the object's modifier, unless that must be made anew."""
    poses = crowd_modifier.poses_of(obj)
    is_usable = poses and crowd_modifier.is_own_and_last(obj)
    return poses if is_usable and crowd_modifier.sources_of(obj) == sources else None
