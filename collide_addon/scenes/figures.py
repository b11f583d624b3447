"""Simple skinned figures, made of tubes around their bones."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector

from ..engine.maths.arrays import directions, lengths
from .stage import ZERO, Numbers, Stage

_SIDES = 12
_BLEND = 0.25  # share of a bone's length, at each end, over which its neighbour moves the skin too
_CAP = np.radians([25.0, 50.0, 75.0])


class Limb(NamedTuple):
    """A chain of bones in one tube. With `.L` in its names it has a twin on the right."""

    parent: str
    bones: Sequence[str]
    joints: Sequence[tuple[float, float, float, float]]  # x, y, z and radius, from head to tail
    depth: float = 1.0  # of the tube, as a share of its width


# They face -y. The person is 1.8 m tall.
PERSON = (
    Limb(
        "",
        ("Hips", "Spine", "Chest"),
        ((0, 0, 0.97, 0.16), (0, 0, 1.1, 0.14), (0, 0, 1.25, 0.16), (0, 0, 1.42, 0.17)),
        depth=0.65,
    ),
    Limb("Chest", ("Head",), ((0, 0, 1.6, 0.08), (0, -0.01, 1.7, 0.1))),
    Limb(
        "Chest",
        ("Upper Arm.L", "Forearm.L", "Hand.L"),
        (
            (0.19, 0, 1.43, 0.055),
            (0.45, 0, 1.32, 0.045),
            (0.68, 0, 1.22, 0.033),
            (0.79, 0, 1.17, 0.04),
        ),
    ),
    Limb(
        "Hips",
        ("Thigh.L", "Shin.L"),
        ((0.09, 0, 0.93, 0.085), (0.1, 0, 0.51, 0.06), (0.11, 0, 0.09, 0.04)),
    ),
    Limb("Shin.L", ("Foot.L",), ((0.11, 0.01, 0.055, 0.05), (0.11, -0.15, 0.04, 0.04))),
)
DOG = (
    Limb("", ("Hips", "Chest"), ((0, 0.25, 0.5, 0.1), (0, 0, 0.5, 0.1), (0, -0.25, 0.5, 0.12))),
    Limb(
        "Chest",
        ("Neck", "Head"),
        ((0, -0.3, 0.55, 0.07), (0, -0.42, 0.66, 0.07), (0, -0.58, 0.66, 0.04)),
    ),
    Limb(
        "Hips",
        ("Tail", "Tail.001"),
        ((0, 0.34, 0.54, 0.03), (0, 0.5, 0.6, 0.025), (0, 0.66, 0.62, 0.02)),
    ),
    Limb(
        "Hips",
        ("Thigh.L", "Shin.L", "Foot.L"),
        (
            (0.09, 0.25, 0.48, 0.06),
            (0.09, 0.18, 0.3, 0.04),
            (0.09, 0.29, 0.16, 0.025),
            (0.09, 0.27, 0.025, 0.025),
        ),
    ),
    Limb(
        "Chest",
        ("Front Thigh.L", "Front Shin.L"),
        ((0.09, -0.24, 0.47, 0.05), (0.09, -0.23, 0.26, 0.035), (0.09, -0.24, 0.025, 0.025)),
    ),
)


def add_figure(
    stage: Stage,
    limbs: Sequence[Limb] = PERSON,
    at: Numbers = ZERO,
    turn: Numbers = ZERO,
    has_skin: bool = True,
) -> Object:
    """An armature, left active, with its skin as its only child. It is no ragdoll yet."""
    limbs = [*limbs, *(_twin(limb) for limb in limbs if ".L" in limb.bones[0])]
    armature = bpy.data.objects.new("Figure", bpy.data.armatures.new("Figure"))
    stage.scene.collection.objects.link(armature)
    stage.objects.append(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones: Any = armature.data.edit_bones
    for limb in limbs:
        ends = np.array(limb.joints)[:, :3] * stage.length
        for name, parent, head, tail in zip(limb.bones, (limb.parent, *limb.bones), ends, ends[1:]):
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent = head, tail, bones.get(parent)
            bone.use_connect = name != limb.bones[0]
    bpy.ops.object.mode_set(mode="OBJECT")
    if has_skin:
        _add_skin(stage, armature, limbs)
    armature.location, armature.rotation_euler = Vector(at) * stage.length, tuple(turn)
    return armature


def add_ragdoll(
    stage: Stage, limbs: Sequence[Limb] = PERSON, at: Numbers = ZERO, turn: Numbers = ZERO
) -> Object:
    armature = add_figure(stage, limbs, at, turn)
    bpy.ops.collide.add_ragdoll()
    return armature


def copy_figure(stage: Stage, armature: Object, at: Numbers, turn: Numbers = ZERO) -> Object:
    """A linked duplicate, with all its settings."""
    copy, skin = armature.copy(), armature.children[0].copy()
    skin.parent = skin.modifiers[0].object = copy
    copy.location, copy.rotation_euler = Vector(at) * stage.length, tuple(turn)
    for obj in (copy, skin):
        stage.scene.collection.objects.link(obj)
        stage.objects.append(obj)
    return copy


def _twin(limb: Limb) -> Limb:
    parent, *bones = (name.replace(".L", ".R") for name in (limb.parent, *limb.bones))
    return Limb(parent, bones, [(-x, y, z, radius) for x, y, z, radius in limb.joints], limb.depth)


def _add_skin(stage: Stage, armature: Object, limbs: Sequence[Limb]) -> None:
    rings: list[np.ndarray] = []
    weights: list[dict[str, float]] = []
    faces: list[Sequence[int]] = []
    for limb in limbs:
        first = len(rings) * _SIDES
        for ring, own in _rings(limb):
            rings.append(ring)
            weights.append(own)
        grid = np.arange(first, len(rings) * _SIDES).reshape(-1, _SIDES)
        turned = np.roll(grid, -1, axis=1)
        faces += (
            np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], -1).reshape(-1, 4).tolist()
        )
        faces += [grid[0, ::-1].tolist(), grid[-1].tolist()]
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata((np.concatenate(rings) * stage.length).tolist(), [], faces)
    mesh.shade_smooth()
    skin = bpy.data.objects.new("Skin", mesh)
    groups = {name: skin.vertex_groups.new(name=name) for limb in limbs for name in limb.bones}
    for ring, own in enumerate(weights):  # type: ignore[assignment]
        for name, weight in own.items():
            groups[name].add(range(ring * _SIDES, (ring + 1) * _SIDES), weight, "REPLACE")
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = armature
    stage.scene.collection.objects.link(skin)
    stage.objects.append(skin)


def _rings(limb: Limb) -> Iterator[tuple[np.ndarray, dict[str, float]]]:
    """Of points around the tube, each with its bones' weights. Both ends are rounded."""
    joints, names = np.array(limb.joints), limb.bones
    ways = directions(np.diff(joints[:, :3], axis=0))
    angles = np.arange(_SIDES)[:, None] * math.tau / _SIDES
    across = np.eye(3)[np.abs(ways).max(axis=0).argmin()]

    def ring(joint: np.ndarray, way: np.ndarray, cap: float = 0.0) -> np.ndarray:
        x = across - way * (across @ way)
        circle = (np.cos(angles) * x + np.sin(angles) * np.cross(way, x) * limb.depth) / lengths(x)
        return joint[:3] + joint[3] * (circle * math.cos(cap) + way * limb.depth * math.sin(cap))

    for cap in (*-_CAP[::-1], 0.0):
        yield ring(joints[0], ways[0], cap), {names[0]: 1.0}
    for index, (name, head, tail, way) in enumerate(zip(names, joints, joints[1:], ways)):
        if index:
            yield ring(head, directions(way + ways[index - 1])), {names[index - 1]: 0.5, name: 0.5}
        for share in (_BLEND, 1.0 - _BLEND):
            yield ring(head + share * (tail - head), way), {name: 1.0}
    for cap in (0.0, *_CAP):
        yield ring(joints[-1], ways[-1], cap), {names[-1]: 1.0}
