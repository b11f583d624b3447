"""Samples the settings that keys, drivers or NLA strips change, as Blender evaluates them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ...engine.clock import Pace, steady
from ..blender import dependencies, nla, scene_keys
from ..blender.dependencies import Dependencies, Key
from ..blender.scratch_scene import ScratchScene
from ..errors import CollideError
from .key_faults import Channel, KeyFaults, property_of

MAX_VALUES = 25_000_000  # keyed numbers times frames
_AT_WHOLE = 1.0 / 128.0  # frames; a jump this near a whole frame is at it
_FINEST = 1.0 / 4096.0  # frames, to which any other is found
_TARGETS = ("collide.joint.target_angle", "collide.joint.target_travel")  # sampled as tracks are

Survey = Generator[float, np.ndarray, Any]  # asks for frames, and is sent all the values there


def keyed_channels(scene: bpy.types.Scene, objects: Iterable[bpy.types.Object]) -> list[Channel]:
    found: list[Channel] = [(scene, path) for path in scene_keys.keyed_paths(scene)]
    for obj in filter(dependencies.has_animation, objects):
        paths = filter(nla.is_setting, nla.animated_paths(obj))
        found += [(obj, path) for path in sorted(paths) if path not in _TARGETS]
    return [each for each in found if (prop := property_of(each)) and prop.is_animatable]


class AsKeyed:
    """Stands for a group of settings, with the keyed ones as they are at some time."""

    def __init__(self, settings: Any, values: Mapping[str, Any], prefix: str) -> None:
        self._settings, self._values, self._prefix = settings, values, prefix

    def __getattr__(self, name: str) -> Any:
        path = self._prefix + name
        value = self._values[path] if path in self._values else getattr(self._settings, name)
        is_group = isinstance(value, bpy.types.PropertyGroup)
        return AsKeyed(value, self._values, f"{path}.") if is_group else value


class KeyedValues:
    """Row i of `values` holds from `times[i]` until the next, and is the mean over that time.

    Times are the whole frames from the start, and any jump between them. Like `Tracks`, it fills
    a slice at a time.
    """

    def __init__(
        self, channels: Sequence[Channel], start: int, frames: int, known: Dependencies
    ) -> None:
        self.channels, self.start, self.frames = list(channels), start, frames
        self.columns: dict[Any, dict[str, slice]] = {}
        is_switch: list[bool] = []
        for owner, path in channels:
            prop, first = property_of((owner, path)), len(is_switch)
            is_switch += [prop.type == "BOOLEAN"] * max(prop.array_length, 1)
            self.columns.setdefault(owner, {})[path] = slice(first, len(is_switch))
        if len(is_switch) * frames > MAX_VALUES:
            raise CollideError(
                f"{len(is_switch):,} keyed values over {frames:,} frames are too many: their "
                f"product may be {MAX_VALUES:,}"
            )
        self._is_switch = np.array(is_switch, bool)
        self.keys: set[Key] = set(map(dependencies.key_of, known.closure(self.columns)))
        self.faults = KeyFaults(self.channels)
        self.times, self.values = np.zeros(1), np.zeros((1, 0))
        self.done, self.total = 0, 2 * frames + 3
        self._survey = self._sample()
        self._wanted = next(self._survey) if channels else None

    @property
    def is_complete(self) -> bool:
        return self._wanted is None

    def advance(self, scene: bpy.types.Scene, seconds: float) -> None:
        """Samples for about that long. The objects must be as authored."""
        objects = [owner for owner in self.columns if owner != scene]
        with ScratchScene(scene, objects, geometry=False, settings=True) as scratch:
            self.faults.attach(scratch)
            scratch.go(self.start)
            sources = [
                (scratch.evaluated(owner).path_resolve, path) for owner, path in self.channels
            ]
            deadline = math.inf
            while self._wanted is not None and time.monotonic() < deadline:
                scratch.go(self.start + self._wanted)
                deadline = min(deadline, time.monotonic() + seconds)
                self.faults.look(scratch, self.start + self._wanted)
                try:
                    self._wanted = self._survey.send(_read(sources))
                except StopIteration:
                    self._wanted = None

    def at(self, owner: bpy.types.ID, index: int) -> dict[str, Any]:
        """Its keyed settings in that row, by their paths."""
        row, own = self.values[index], self.columns.get(owner, {}).items()
        return {path: row[part] if len(row[part]) > 1 else row[part].item() for path, part in own}

    def most(self, owner: Any, path: str) -> float:
        """The highest that a setting ever is, keyed or not."""
        part = self.columns.get(owner, {}).get(path)
        return float(owner.path_resolve(path) if part is None else self.values[:, part].max())

    def turns(self, owners: Iterable[bpy.types.ID]) -> np.ndarray:
        """The rows in which a setting of theirs differs from the row before."""
        parts = [part for owner in owners for part in self.columns.get(owner, {}).values()]
        own = self.values[:, np.r_[tuple(parts)] if parts else []]
        return 1 + np.flatnonzero((own[1:] != own[:-1]).any(axis=1))

    def pace(self, scene: bpy.types.Scene) -> Pace:
        part = self.columns.get(scene, {}).get(scene_keys.TIME_SCALE)
        if part is None:
            return steady(scene.collide.time_scale)
        scales = self._fine_values[:, part.start].astype(np.float64)
        is_new = np.append(True, scales[1:] != scales[:-1])
        return Pace(self._fine_times[is_new], scales[is_new])

    def _sample(self) -> Survey:
        """At the start and the middle of each half frame, then wherever values jump."""
        halves = np.arange(2 * self.frames + 2) / 2.0
        frames = np.append(_AT_WHOLE, halves + 0.25)
        samples = np.empty((len(frames), len(self._is_switch)), np.float32)
        for self.done, frame in enumerate(frames.tolist()):
            samples[self.done] = yield frame
        differs = np.pad(samples[1:] != samples[:-1], ((1, 1), (0, 0)))
        may_jump = differs[1:-1] & (self._is_switch | ~(differs[:-2] | differs[2:]))
        jumps: list[float] = []
        for gap in np.flatnonzero(may_jump.any(axis=1)).tolist():
            ends = frames[gap : gap + 2].tolist(), samples[gap : gap + 2]
            jumps += yield from _find_jumps(*ends, may_jump[gap])

        times = self._fine_times = np.union1d(halves, jumps)
        lengths = np.diff(times, append=halves[-1] + 0.5)
        values = self._fine_values = samples[1 + (2.0 * times).astype(int)]
        for row in np.flatnonzero(lengths < 0.5).tolist():
            values[row] = yield times[row] + lengths[row] / 2.0
        self.times = np.union1d(halves[::2], jumps)
        firsts = np.searchsorted(times, self.times)
        sums = np.add.reduceat(values * lengths[:, None], firsts)
        means = sums / np.add.reduceat(lengths, firsts)[:, None]
        self.values = np.where(self._is_switch, means.round(), means)


def _read(sources: Iterable[tuple[Callable[[str], Any], str]]) -> np.ndarray:
    row: list[float] = []
    for resolve, path in sources:
        value = resolve(path)
        row += (value,) if isinstance(value, int | float) else value[:]
    return np.array(row, np.float32)


def _find_jumps(frames: list[float], ends: np.ndarray, chosen: np.ndarray) -> Survey:
    """When the chosen values go from the one end's to the other's. One that ramps has no jump."""
    (low, high), (old, new) = frames, ends
    if not chosen.any() or high - low <= _FINEST:
        return [high] if chosen.any() else []
    if low < (whole := math.floor(high)) < high:
        before, after = (yield whole - _AT_WHOLE), (yield whole + _AT_WHOLE)
        earlier = yield from _find_jumps([low, whole - _AT_WHOLE], ends, chosen & (before == new))
        later = yield from _find_jumps([whole + _AT_WHOLE, high], ends, chosen & (after == old))
        return earlier + later
    middle = math.ceil((low + high) / 2.0 / _FINEST) * _FINEST
    values = yield middle
    earlier = yield from _find_jumps([low, middle], ends, chosen & (values == new))
    return earlier + (yield from _find_jumps([middle, high], ends, chosen & (values == old)))
