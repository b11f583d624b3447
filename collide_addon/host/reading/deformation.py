"""What makes a mesh change with time, judged from the data-blocks that it depends on."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import bpy
import numpy as np

from ..blender import actions, dependencies, fields, nla

_MAY_READ_TIME = frozenset({"NODES", "WAVE", "OCEAN", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE"})
# Evaluating these at another frame disturbs their caches, unless they are baked.
_SIMULATIONS = frozenset({"CLOTH", "SOFT_BODY", "FLUID", "EXPLODE"})
BAKEABLE = {"CLOTH": "cloth", "SOFT_BODY": "soft body"}
_MAY_REWIRE = frozenset({"NODES", "REMESH", "BOOLEAN", "DECIMATE", "MESH_SEQUENCE_CACHE"})
_PROBES = (0.13, 0.29, 0.47, 0.61, 0.83, 1.0)  # shares of the range; uneven, so no cycle hides
_MOST_PROBED_KEYS = 32

Blocks = Iterable[bpy.types.ID]


def simulations(blocks: Blocks) -> list[bpy.types.Modifier]:
    return [each for each in _modifiers(blocks) if each.type in _SIMULATIONS]


def unbaked(blocks: Blocks) -> list[bpy.types.Modifier]:
    return [
        each
        for each in simulations(blocks)
        if each.type not in BAKEABLE or not each.point_cache.is_baked
    ]


def can_replay(obj: bpy.types.Object, blocks: Blocks) -> bool:
    """Whether a copy of the object can run all the simulations that are not baked.

    Blender runs a soft body only in the scene that the user plays.
    """
    return all(each.id_data == obj and each.type == "CLOTH" for each in unbaked(blocks))


def influences(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """What cloth feels, without naming it."""
    return [
        obj
        for obj in scene.objects
        if (fields.has_field(obj) or any(each.type == "COLLISION" for each in obj.modifiers))
        and not unbaked([obj])
    ]


def may_deform(blocks: Blocks) -> bool:
    reads_time = any(each.type in _MAY_READ_TIME for each in _modifiers(blocks))
    return reads_time or any(map(dependencies.has_animation, blocks))


def is_acted(blocks: Blocks) -> bool:
    """Whether its shape keys, or the bones that it is skinned to, are animated."""
    if any(each.id_type == "KEY" and nla.all_curves(each) for each in blocks):
        return True
    curves = (curve for rig in rigs(blocks) for curve in _curves_of(rig))
    return any(curve.data_path.startswith("pose.bones") for curve in curves)


def rigs(blocks: Blocks) -> set[bpy.types.Object]:
    skinned = (each.object for each in _modifiers(blocks) if each.type == "ARMATURE")
    parents = (each.parent for each in _objects(blocks) if each.parent_type == "ARMATURE")
    return set(filter(None, (*skinned, *parents)))


def may_rewire(objects: Blocks) -> bool:
    """Whether the same number of vertices may come to make other faces."""
    return any(each.type in _MAY_REWIRE for each in _modifiers(objects))


def frames_to_probe(blocks: Blocks, start: int, frames: int) -> list[int]:
    """Some over the whole range, and some at keys, which find a brief change."""
    keys: list[np.ndarray] = [np.zeros(0)]
    for block in filter(dependencies.has_animation, blocks):
        for curve in nla.keyed_curves(block):
            points = np.empty(2 * len(curve.keyframe_points), np.float32)
            curve.keyframe_points.foreach_get("co", points)
            keys.append(points[::2])
    keyed = np.unique(np.concatenate(keys).round())
    keyed = keyed[(keyed > start) & (keyed <= start + frames)]
    chosen = keyed[:: math.ceil(len(keyed) / _MOST_PROBED_KEYS) or 1].astype(int).tolist()
    return sorted({*chosen, *(start + round(share * frames) for share in _PROBES)})


def _curves_of(rig: bpy.types.Object) -> Iterator[bpy.types.FCurve]:
    """A clip at a time, as an imported character has dozens."""
    if rig.animation_data:
        yield from actions.curves_of(rig)
        yield from rig.animation_data.drivers
    for track in nla.tracks_of(rig):
        for strip in nla.clips_in(track.strips):
            yield from actions.curves_in(*nla.action_of(strip))


def _objects(blocks: Blocks) -> Iterator[bpy.types.Object]:
    return (block for block in blocks if isinstance(block, bpy.types.Object))


def _modifiers(blocks: Blocks) -> Iterator[bpy.types.Modifier]:
    return (each for obj in _objects(blocks) for each in obj.modifiers if each.show_viewport)
