"""Finds the keyed settings that Blender quietly clamps, and the drivers that fail."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..blender import nla
from ..blender.scratch_scene import ScratchScene
from ..errors import Note

Channel = tuple[Any, str]  # an object or the scene, and a setting's path

_ROUNDING = 1e-5  # share of a limit, or of 1


def property_of(channel: Channel) -> Any:
    """None if the path leads nowhere."""
    owner, path = channel
    group, _, name = path.rpartition(".")
    try:
        owner = owner.path_resolve(group) if group else owner
    except ValueError:
        return None
    return owner.bl_rna.properties.get(name) if hasattr(owner, "bl_rna") else None


class KeyFaults:
    def __init__(self, channels: Sequence[Channel]) -> None:
        self._notes: dict[Channel, Note] = {}
        self._drivers: list[tuple[Channel, int]] = []
        self._limits: dict[Channel, tuple[float, float]] = {}
        for channel in channels:
            if (prop := property_of(channel)).type == "FLOAT":
                self._limits[channel] = prop.hard_min, prop.hard_max
        wanted = set(channels)
        for owner in dict.fromkeys(owner for owner, _ in channels):
            for index, curve in enumerate(owner.animation_data.drivers):
                if (owner, curve.data_path) in wanted and not curve.mute:
                    self._drivers.append(((owner, curve.data_path), index))
            for curve in nla.replacing_curves(owner):
                for key in curve.keyframe_points if (owner, curve.data_path) in wanted else ():
                    self._check((owner, curve.data_path), key.co.x, key.co.y, "a key")

    @property
    def notes(self) -> list[Note]:
        return list(self._notes.values())

    def attach(self, scratch: ScratchScene) -> None:
        """A copy of each driver shows its value before Blender clamps it."""
        curves = ((each, each[0].animation_data.drivers[index]) for each, index in self._drivers)
        self._probes = {
            scratch.add_probe(curve): channel
            for channel, curve in curves
            if channel in self._limits and not curve.driver.use_self
        }

    def look(self, scratch: ScratchScene, frame: float) -> None:
        for channel, index in self._drivers:
            curve = scratch.evaluated(channel[0]).animation_data.drivers[index]
            if not (curve.is_valid and curve.driver.is_valid):
                self._add(channel, "has a driver on {} that fails")
        for name, channel in self._probes.items():
            self._check(channel, frame, scratch.depsgraph.scene_eval[name], "a driver")

    def _check(self, channel: Channel, frame: float, value: float, source: str) -> None:
        low, high = self._limits.get(channel, (value, value))
        limit = min(max(value, low), high)
        if abs(value - limit) > _ROUNDING * min(abs(limit) or 1.0, 1.0):
            where = f"at frame {frame:.0f}, which is out of range; {limit:g} is used"
            self._add(channel, f"has {source} that sets {{}} to {value:g} {where}")

    def _add(self, channel: Channel, text: str) -> None:
        if channel not in self._notes:
            owner, text = channel[0], text.format(" ".join(_labels(channel)))
            self._notes[channel] = (
                Note("", f"The scene {text}")
                if owner.id_type == "SCENE"
                else Note.on(owner.name, text)
            )


def _labels(channel: Channel) -> Iterator[str]:
    """A generic joint's axes have settings of the same names."""
    owner, path = channel
    if path.startswith("pose."):
        yield owner.path_resolve(path.rpartition(".")[0]).name + "'s"
    elif path.count(".") > 2:
        yield property_of((owner, path.rpartition(".")[0])).name
    yield property_of(channel).name
