"""Puts a ragdoll's bones where the result has them."""

from __future__ import annotations

from ..overrides import bone_poses
from ..reading.ragdolls import Ragdoll
from ..simulation.bone_paths import BonePaths
from ..simulation.result import Result


class BonePoser:
    def __init__(self, ragdoll: Ragdoll) -> None:
        self._ragdoll = ragdoll
        self._paths: BonePaths | None = None

    def show(self, result: Result, frame: float) -> None:
        if self._paths is None:
            self._paths = BonePaths(result, self._ragdoll)
        bone_poses.show_or_rest(self._ragdoll.obj, self._paths.names, self._paths.matrices(frame))
