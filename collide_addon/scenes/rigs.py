"""The Add menu's examples that have joints."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ..host.tools.joining import chain_lines, chains
from . import joints, meshes
from .stage import FACING_X, FACING_Y, Stage
from .studio import INK, PAPER, STEEL, WOOD, paint, shoot

_YELLOW, _RED, _HEMP = (0.9, 0.55, 0.02), (0.75, 0.04, 0.03), (0.55, 0.4, 0.2)


def newtons_cradle(stage: Stage) -> None:
    """Each ball hangs on a hinge. The threads are only for show."""
    radius, string, top = 0.2, 1.5, 2.0
    paint([stage.prop(meshes.plane(100.0, 100.0))], PAPER)
    frame = [stage.prop(meshes.box(2.6, 1.3, 0.1), (0.0, 0.0, 0.05))]
    for y in (-0.5, 0.5):
        frame.append(stage.prop(meshes.cylinder(0.03, 2.36), (0.0, y, top), FACING_X))
        frame += [stage.prop(meshes.cylinder(0.03, top), (x, y, top / 2)) for x in (-1.15, 1.15)]
    thread = meshes.box(0.01, 1.0, 0.01).moved((0.0, 0.5, 0.0))
    for place in range(5):
        x, angle = (place - 2) * 2.004 * radius, -0.7 if place < 2 else 0.0
        start = (x + string * math.sin(angle), 0.0, top - string * math.cos(angle))
        ball = stage.body(meshes.ball(radius), start, bounce=0.995, friction=0.0)
        stage.joint("HINGE", None, ball, (x, 0.0, top), FACING_Y)
        for y in (-0.5, 0.5):
            frame.append(stage.prop(thread, (x, y, top)))
            stretch = frame[-1].constraints.new("STRETCH_TO")
            stretch.target, stretch.rest_length, stretch.volume = ball, 1.0, "NO_VOLUME"
    paint(frame, INK)
    paint(stage.bodies, STEEL, metallic=True)
    shoot(stage, (0.0, 0.0, 1.0), (1.5, -6.0, 2.4))


def wrecking_ball(stage: Stage) -> None:
    """Two tonnes on a chain of 2 kg links."""
    paint([stage.floor(200.0)], PAPER)
    top, reach, radius = np.array([0.0, 0.0, 6.4]), 4.4, 0.55
    crane = [
        stage.prop(meshes.box(0.3, 0.3, 6.7), (0.0, 4.0, 3.35)),
        stage.prop(meshes.box(0.3, 5.4, 0.3), (0.0, 2.4, 6.55)),
        stage.prop(meshes.box(1.6, 1.6, 0.4), (0.0, 4.0, 0.2)),
    ]
    paint(crane, _YELLOW)
    way = np.array([-math.sin(1.1), 0.0, -math.cos(1.1)])
    ball = stage.body(meshes.ball(radius), top + (reach + radius) * way, mass=2000.0, bounce=0.1)
    style = chains.Style("LINKS", 20, mass=40.0)
    chain = joints.hang(stage, [top, top + reach * way], style, last=ball)
    paint([ball, *chain.pieces], INK)
    brick, stone = meshes.box(0.4, 0.78, 0.4), {"mass": 60.0, "bounce": 0.05, "friction": 0.7}
    wall = [
        stage.body(brick, (1.0, 0.8 * (place - 2.5 + row % 2 / 2), 0.2 + 0.4 * row), **stone)
        for row in range(8)
        for place in range(6 - row % 2)
    ]
    for shade in range(4):
        paint(wall[shade::4], (0.35 + 0.13 * shade, 0.07 + 0.05 * shade, 0.04 + 0.02 * shade))
    shoot(stage, (0.5, 0.0, 3.0), (-9.0, -17.5, 3.5))


def car(stage: Stage) -> None:
    """Each wheel has one generic joint, which slides on a spring and turns by a motor."""
    paint([stage.floor(200.0, friction=1.0)], PAPER)
    log = meshes.cylinder(0.3, 2.4)
    bumps = [
        stage.collider(log, (x, y, -0.14), FACING_Y, friction=1.0)
        for x, y in ((-3.5, 0.0), (-1.6, -1.2), (-0.2, 1.2))
    ]
    ramp = stage.collider(meshes.box(3.0, 3.0, 1.0), (3.0, 0.0, -0.2), (0.0, -0.2, 0.0))
    paint([*bumps, ramp], WOOD)
    start = np.array([-7.0, 0.0, 0.0])
    cabin = meshes.box(1.3, 1.1, 0.45).moved((-0.25, 0.0, 0.42))
    shell = meshes.join("Car", [meshes.box(2.8, 1.2, 0.4), cabin])
    low = {"use_custom_centre": True, "centre_of_mass": (0.0, 0.0, -0.1)}
    body = stage.body(shell, np.add(start, (0.0, 0.0, 0.72)), mass=600.0, bounce=0.1, **low)
    paint([body], _RED)
    for x in (-0.95, 0.95):
        for y in (-0.78, 0.78):
            _wheel(stage, body, np.add(start, (x, y, 0.4)))
    shoot(stage, (1.0, 0.0, 0.6), (1.0, -13.0, 3.0))
    stage.scene.camera.constraints.new("TRACK_TO").target = body


def _wheel(stage: Stage, body: Object, centre: np.ndarray) -> None:
    rubber = {"mass": 20.0, "bounce": 0.1, "friction": 1.0}
    wheel = stage.body(meshes.cylinder(0.4, 0.28), centre, FACING_Y, **rubber)
    spoke = stage.prop(meshes.box(0.6, 0.1, 0.3))
    spoke.parent = wheel
    paint([wheel], INK)
    paint([spoke], STEEL)
    joint = stage.joint("GENERIC", body, wheel, centre, axis="Y").collide.joint
    spring, axle = joint.slide_z, joint.turn_y
    spring.mode, spring.min, spring.max = "LIMITED", -0.2 * stage.length, 0.2 * stage.length
    spring.stiffness, spring.damping = 12_000.0, 900.0
    spring.rest = -0.12 * stage.length  # so that it carries the car as it is built
    axle.mode, axle.use_motor, axle.motor_speed = "FREE", True, 7.0
    axle.motor_force = 250.0 * stage.length**2


def rope_bridge(stage: Stage, count: int = 20) -> None:
    """Hinged planks between two ropes, and a ball that rolls onto them."""
    half_span, width = 4.0, 1.4
    paint([stage.floor(200.0)], PAPER)
    cliffs = [stage.collider(meshes.box(4.0, 4.0, 3.0), (x, 0.0, 1.5)) for x in (-6.0, 6.0)]
    paint(cliffs, (0.35, 0.33, 0.3))
    ends = [Vector((x, 0.0, 2.96)) for x in (-half_span, half_span)]
    line = chain_lines.hanging_line(ends[0], ends[1], 0.02, Vector((0.0, 0.0, -1.0)))
    pivots = chains.evenly_along(line, count)
    pitch = float(np.linalg.norm(pivots[1] - pivots[0]))
    plank, cord = meshes.box(0.85 * pitch, width, 0.06), meshes.cylinder(0.035, 1.04 * pitch, 12)
    planks, ropes = [], []
    for start, end in pairwise(pivots):
        slope = (0.0, -math.atan2(end[2] - start[2], end[0] - start[0]), 0.0)
        timber = {"mass": 6.0, "bounce": 0.1, "linear_damping": 0.3}
        planks.append(stage.body(plank, (start + end) / 2.0, slope, **timber))
        for y in (-0.55 * width + 0.15, 0.55 * width - 0.15):
            ropes.append(stage.prop(cord, (0.0, y, 0.03), FACING_X))
            ropes[-1].parent = planks[-1]
    for pair, pivot in zip(pairwise([cliffs[0], *planks, cliffs[1]]), pivots):
        stage.joint("HINGE", *pair, pivot, FACING_Y)
    posts = []
    for y in (-0.6 * width, 0.6 * width):
        tops = [Vector((end.x * 1.03, y, 4.0)) for end in ends]
        posts += [stage.prop(meshes.cylinder(0.08, 1.2), (top.x, y, 3.55)) for top in tops]
        rail = chain_lines.hanging_line(tops[0], tops[1], 0.02, Vector((0.0, 0.0, -1.0)))
        ropes += joints.hang(stage, rail, chains.Style("ROPE", count, 0.07, 4.0)).pieces
    paint([*planks, *posts], WOOD)
    paint(ropes, _HEMP)
    rolling = {"velocity": (2.5, 0.0, 0.0), "spin": (0.0, 5.0, 0.0), "bounce": 0.1}
    paint([stage.body(meshes.ball(0.5), (-5.5, 0.0, 3.5), mass=80.0, **rolling)], _RED)
    shoot(stage, (0.0, 0.0, 2.4), (4.0, -18.0, 5.0))
