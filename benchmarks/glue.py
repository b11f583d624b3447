"""A wrecking ball through a glued wall: Collide beside Blender's breakable Fixed constraints."""

from __future__ import annotations

import time
from collections.abc import Iterator

import bpy
import numpy as np
from mathutils import Matrix, Vector

from collide_addon.engine.geometry.bonding import find_bonds
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.host.live import sessions
from collide_addon.scenes import glued, meshes
from collide_addon.scenes.stage import Stage

from .builtin import use_builtin
from .playing import ms, new_stage, play, warm_up
from .support import Options, print_table

FRAMES = 96
GAP = 0.05
WALL, SMALL_WALL = (50, 40), (12, 10)  # columns and rows


def run(options: Options) -> None:
    warm_up()
    header = ["Bricks", "Engine", "Playing a frame", "Simulating alone", "Bricks displaced"]
    title = f"A wrecking ball hits an anchored wall at 10 m/s, {FRAMES} frames"
    print_table(title, header, _lines(options))
    print_table(
        "A glued tower stands", ["Bricks", "Finding bonds", "Set-up", "A frame"], _towers(options)
    )


def _lines(options: Options) -> Iterator[list[object]]:
    for builtin in (True, False) if options.builtin else (False,):
        stage = new_stage(FRAMES)
        wall = glued.wrecked_wall(stage, *(SMALL_WALL if options.quick else WALL))
        if builtin:
            _use_constraints(stage, wall)
        bpy.context.view_layer.update()  # building the scene is no part of the wait
        start, began = _places(wall), time.process_time()
        seconds, frames = play(range(1, FRAMES + 1)), range(1, FRAMES + 1)
        displaced = (np.linalg.norm(_places(wall) - start, axis=1) > glued.BRICK[1]).mean()
        if builtin:  # played again, it comes from the cache
            middle = time.process_time()
            play(frames)
            alone = (2.0 * middle - began - time.process_time()) / FRAMES
        else:
            set_up, each = _simulating(stage)
            alone = set_up / FRAMES + each
        engine = "Built-in" if builtin else "Collide"
        yield [f"{len(wall.pieces):,}", engine, ms(seconds), ms(alone), f"{displaced:.0%}"]


def _towers(options: Options) -> Iterator[list[object]]:
    for rows in (1, 10 if options.quick else 100):
        stage = new_stage(FRAMES)
        count = len(glued.tower(stage, rows, side=5).pieces)
        snapshot, start = sessions.wait(stage.scene).snapshot, time.process_time()
        for _ in find_bonds(snapshot.shapes, snapshot.bodies, GAP):
            pass
        yield [f"{count:,}", ms(time.process_time() - start), *map(ms, _simulating(stage))]


def _places(wall: glued.Glued) -> np.ndarray:
    return np.array([brick.matrix_world.translation for brick in wall.pieces])


def _use_constraints(stage: Stage, wall: glued.Glued) -> None:
    """One for each bond. It breaks at the impulse that gives a brick the break speed."""
    scene, ball, result = stage.scene, wall.tool, sessions.wait(stage.scene, 1)
    objects, masses = result.objects(), result.snapshot.bodies["mass"]
    bonds, threshold = result.snapshot.bonds, np.median(masses) * wall.glue.collide.glue.break_speed
    for obj, mass in zip(objects, masses.tolist()):
        obj.collide.mass = mass
    floor, rope = stage.objects[0], stage.objects.pop()
    floor.modifiers.new("Thickness", "SOLIDIFY").thickness = 2.0  # Blender's box needs some
    floor.data.transform(Matrix.Translation((0.0, 0.0, 1.0)))
    floor.location.z = -1.0
    rope.collide.joint.type = "NONE"
    hook = stage.collider(meshes.cube(0.1), rope.location)
    bpy.ops.object.select_all(action="DESELECT")
    use_builtin(stage, "BOX")
    ball.rigid_body.collision_shape = "SPHERE"
    # Blender's bodies get a start velocity only from keys.
    place, step = ball.location.copy(), Vector(ball.collide.velocity) / stage.fps
    stage.animate(ball, "location", {0.0: place - 2.0 * step, 3.0 / stage.fps: place + step})
    stage.key(ball.rigid_body, "kinematic", {0.0: True, 3.0 / stage.fps: False})

    ties = bpy.data.collections.new("Constraints")
    pivots = [bpy.data.objects.new(f"Bond {index}", None) for index in range(len(bonds) + 1)]
    for pivot, point in zip(pivots, [rope.location, *bonds["point"]]):
        pivot.location = point
        ties.objects.link(pivot)
    scene.collection.children.link(ties)
    scene.rigidbody_world.constraints = ties  # which gives each a Fixed constraint
    tie = pivots[0].rigid_body_constraint
    tie.type, tie.object1, tie.object2 = "POINT", hook, ball
    for pivot, bond in zip(pivots[1:], bonds):
        tie = pivot.rigid_body_constraint
        tie.object1, tie.object2 = objects[bond["first"]], objects[bond["second"]]
        tie.use_breaking, tie.breaking_threshold = True, threshold
    scene.frame_set(scene.frame_start)


def _simulating(stage: Stage) -> tuple[float, float]:
    """Processor seconds in the engine, with no objects to move: to set up, and for each frame."""
    snapshot = sessions.wait(stage.scene).snapshot
    warming = Simulation(snapshot)  # loads the kernels into this process
    for _ in range(FRAMES // 4):
        warming.advance()
    start = time.process_time()
    simulation, ready = Simulation(snapshot), time.process_time()
    for _ in range(FRAMES):
        simulation.advance()
    return ready - start, (time.process_time() - ready) / FRAMES
