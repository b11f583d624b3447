"""A keyed value on each object that jumps when it is hit and then fades, for materials to read."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

import bpy
import numpy as np

from ..blender import actions
from . import MARK
from .hits import frames_in, hard_hits, hardest_speed, spaced

_PATH = f'["{MARK}"]'
_RISE = 0.02  # frames


def add_values(scene: bpy.types.Scene) -> tuple[int, list[str]]:
    """Replaces the values, and returns how many objects have one and which can have none.

    The scene's hardest hit gives 1. Objects that are never hit get no property, which reads as 0.
    """
    hits, fade = hard_hits(scene), frames_in(scene, scene.collide.impacts.fade)
    remove_values(scene)
    hardest = hardest_speed(hits)
    hits_on = defaultdict(list)
    for hit in hits:
        for name in set(hit.names) - {""}:
            hits_on[name].append(hit)
    objects = [obj for obj in scene.objects if obj.name in hits_on and _can_key(obj)]
    for obj in objects:
        pulses = [(hit.frame, hit.strength(hardest)) for hit in spaced(scene, hits_on[obj.name])]
        obj[MARK] = 0.0
        curve = actions.new_curve(actions.own_channels(obj), _PATH, 0, None)
        actions.write_keys(curve, _envelope(pulses, fade))
        obj.update_tag(refresh={"OBJECT", "TIME"})
    return len(objects), sorted(hits_on.keys() - {obj.name for obj in objects})


def remove_values(scene: bpy.types.Scene) -> None:
    for obj in scene.objects:
        if obj.get(MARK) is None or not _can_key(obj):
            continue
        del obj[MARK]
        if any(curve.data_path == _PATH for curve in actions.curves_of(obj)):
            actions.remove_curve(actions.own_channels(obj), _PATH, 0)
            actions.drop_empty_animation(obj)
        obj.update_tag(refresh={"OBJECT"})


def _can_key(obj: bpy.types.Object) -> bool:
    # Blender saves no new property of a library override.
    return not obj.library and not obj.override_library and not actions.action_problem(obj)


def _envelope(pulses: Sequence[tuple[float, float]], fade: float) -> np.ndarray:
    """Keys of a curve that holds each peak until the next whole frame, so that it gets rendered."""
    keys: list[tuple[float, float]] = []
    for frame, peak in pulses:
        foot, recent = frame - _RISE, keys[-4:] or [(frame, 0.0)]
        level = float(np.interp(foot, [key[0] for key in recent], [key[1] for key in recent]))
        if peak <= level:
            continue
        while keys and keys[-1][0] > foot - _RISE / 2.0:
            keys.pop()
        held = max(math.ceil(frame), frame + _RISE)
        keys += [(foot, level), (frame, peak), (held, peak), (held + max(fade, _RISE), 0.0)]
    return np.array(keys or [(0.0, 0.0)])
