"""A swinging chain with a heavy ball: Collide beside Blender's constraints, in time and stretch."""

from __future__ import annotations

import time
from collections.abc import Iterator

import bpy
import numpy as np

from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.host.live import sessions
from collide_addon.scenes import joints, meshes
from collide_addon.scenes.stage import Stage

from .builtin import use_builtin
from .playing import ms, new_stage, play, warm_up
from .support import Options, print_table

COUNTS = (25, 100, 400)
FRAMES = 96
RATIO = 100.0  # of the ball's mass to a link's


def run(options: Options) -> None:
    warm_up()
    header = ["Links", "Engine", "Playing a frame", "Simulating alone", "Worst stretch"]
    counts = COUNTS[:1] if options.quick else COUNTS
    title = f"A chain let go from level, with a ball of {RATIO:g} links, {FRAMES} frames"
    print_table(title, header, (line for count in counts for line in _lines(count, options)))


def _lines(count: int, options: Options) -> Iterator[list[object]]:
    for builtin in (True, False) if options.builtin else (False,):
        stage = new_stage(FRAMES)
        joints.ball_and_chain(stage, count, RATIO)
        pivots = [obj for obj in stage.objects if obj.collide.joint.type != "NONE"]
        bpy.context.view_layer.update()
        ends = [_ends(pivot) for pivot in pivots]
        if builtin:
            _use_constraints(stage, pivots)
        bpy.context.view_layer.update()  # building the scene is no part of the wait
        seconds = play(range(1, FRAMES + 1))
        stretch = max(_gaps(stage, ends, frame) for frame in range(1, FRAMES + 1)) / (0.1 * count)
        engine, alone = ("Built-in", "") if builtin else ("Collide", ms(_simulating(stage)))
        yield [count, engine, ms(seconds), alone, f"{stretch:.3%}" if stretch < 100 else "blows up"]


def _ends(pivot: bpy.types.Object) -> list[tuple]:
    """Each of its two bodies, with the pivot in that body's coordinates."""
    joint, point = pivot.collide.joint, pivot.location.copy()
    return [
        (body, body.matrix_world.inverted() @ point if body else point)
        for body in (joint.first, joint.second)
    ]


def _gaps(stage: Stage, ends: list[list[tuple]], frame: int) -> float:
    """By how much all the joints together have come apart."""
    stage.scene.frame_set(frame)
    points = np.array(
        [[body.matrix_world @ point if body else point for body, point in pair] for pair in ends]
    )
    return float(np.linalg.norm(points[:, 0] - points[:, 1], axis=1).sum())


def _use_constraints(stage: Stage, pivots: list[bpy.types.Object]) -> None:
    """Point constraints. Blender's need a body in place of the world."""
    stage.objects = stage.bodies
    world = stage.collider(meshes.cube(0.1), (0.0, 0.0, 5.0))
    use_builtin(stage, "CONVEX_HULL")
    for pivot in pivots:
        with bpy.context.temp_override(object=pivot, active_object=pivot):
            bpy.ops.rigidbody.constraint_add(type="POINT")
        joint, constraint = pivot.collide.joint, pivot.rigid_body_constraint
        constraint.object1, constraint.object2 = joint.first or world, joint.second
        joint.type = "NONE"


def _simulating(stage: Stage) -> float:
    """Processor seconds for each frame in the engine, with no objects to move."""
    snapshot = sessions.wait(stage.scene).snapshot
    Simulation(snapshot).advance()  # loads the kernels into this process
    simulation, start = Simulation(snapshot), time.process_time()
    for _ in range(FRAMES - 1):
        simulation.advance()
    return (time.process_time() - start) / (FRAMES - 1)
