"""Scenes with colliders that deform."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import bpy
import numpy as np

from . import meshes
from .stage import Stage
from .studio import INK, PAPER, paint, paint_rainbow, shoot

_HIP, _STRIDE, _SWING = 1.0, 1.0, 0.45  # m, s for two steps, and radians
_PACE = 4.0 * _HIP * math.sin(_SWING) / _STRIDE  # m/s


def add_rig(
    stage: Stage, obj: bpy.types.Object, bones: Mapping[str, tuple[Sequence[float], np.ndarray]]
) -> bpy.types.Object:
    """Skins the object. Each bone has its head and each vertex's weight, and the world's axes."""
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    stage.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (head, _) in bones.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = (
            np.array([head, np.add(head, (0.0, 0.2, 0.0))]) * stage.length
        ).tolist()
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, (_, weights) in bones.items():
        rig.pose.bones[name].rotation_mode, group = "XYZ", obj.vertex_groups.new(name=name)
        for weight in np.unique(weights[weights > 0.0]).tolist():
            group.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = rig, rig
    return rig


def add_walker(stage: Stage, seconds: float, vertices: int = 800) -> bpy.types.Object:
    """One skin over two legs and a body, which walks along x from the origin."""
    sides = max(round(math.sqrt(vertices / 6.0)), 6)
    heights = np.linspace(0.03, _HIP, max(vertices // (3 * sides), 2))
    profile = [(0.0, 0.03), *((0.09 + 0.05 * height, height) for height in heights), (0.0, _HIP)]
    leg = meshes.lathe("Leg", profile, sides)
    trunk = leg.scaled((1.6, 2.2, 0.8)).moved((0.0, 0.0, 0.95 * _HIP))
    parts = [leg.moved((0.0, 0.16, 0.0)), leg.moved((0.0, -0.16, 0.0)), trunk]
    skin = stage.collider(meshes.join("Walker", parts))
    part, held = np.repeat(range(3), len(leg.vertices)), np.tile(leg.vertices[:, 2] / _HIP, 3) ** 8
    bones = {
        name: ((0.0, 0.0, _HIP), (part == own) * (1.0 - held)) for own, name in enumerate("LR")
    }
    rig = add_rig(stage, skin, bones | {"Hips": ((0.0, 0.0, _HIP), np.where(part == 2, 1.0, held))})
    for sign, name in ((1.0, "L"), (-1.0, "R")):
        steps = range(math.ceil(2.0 * seconds / _STRIDE) + 1)
        keys = {step * _STRIDE / 2.0: (0.0, sign * _SWING * (-1) ** step, 0.0) for step in steps}
        stage.key(rig.pose.bones[name], "rotation_euler", keys, "BEZIER")
    stage.key(
        rig, "location", {0.0: (0, 0, 0), seconds: (_PACE * seconds * stage.length, 0, 0)}, "LINEAR"
    )
    return skin


def add_props(stage: Stage, count: int, length: float, side: float = 0.2) -> list[bpy.types.Object]:
    """Boxes and balls, two high, on the way along x."""
    rows, shapes = math.ceil(count / 10), (meshes.cube(side), meshes.ball(side / 2.0))
    props = []
    for number in range(count):
        row, across, level = np.unravel_index(number, (rows, 5, 2))
        place = (
            1.0 + (length - 1.0) * row / rows,
            1.15 * side * (across - 2),
            side * (level + 0.5),
        )
        props.append(stage.body(shapes[level], place, bounce=0.1, rolling_resistance=0.05))
    return props


def wading(stage: Stage, count: int = 120, seconds: float = 4.0) -> None:
    paint([stage.floor(200.0)], PAPER)
    paint([add_walker(stage, seconds)], INK)
    paint_rainbow(add_props(stage, count, 0.6 * _PACE * seconds))
    shoot(stage, (0.5 * _PACE * seconds, 0.0, 0.5), (3.0, -14.0, 6.0))
