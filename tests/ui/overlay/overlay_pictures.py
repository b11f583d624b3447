"""Draws the overlay of a few scenes into an .npz file. A graphics context needs its own process."""

import sys

import numpy as np

from benchmarks.offscreen import draw_overlay, front_view, start_graphics
from benchmarks.support import start_blender
from collide_addon import api
from collide_addon.host.live import sessions
from collide_addon.scenes import glued, meshes
from collide_addon.scenes.stage import Stage
from collide_addon.ui.overlay.drawing import layers


def pictures(view):
    stage = Stage()
    scene, display = stage.scene, stage.scene.collide.display
    scene.frame_end, scene.collide.motion = 25, "REFLECT"
    display.show_paths = display.show_contacts = display.show_gizmo = False

    def picture():
        sessions.wait(scene)
        return draw_overlay(view)

    monkey = stage.body(meshes.suzanne(2), (-1, 0, 1), (0, 0.4, 0), velocity=(2, 0, 0))
    monkey.scale = (-1.5, 1, 2)
    stage.fit()
    yield "leaves", picture()
    yield "leaves_spheres", api.spheres(monkey)
    scene.frame_set(13)
    monkey.collide.radius_scale, monkey.collide.margin, display.level = 0.5, 0.2, 1
    yield "level", picture()
    yield "level_spheres", api.spheres(monkey, 1)
    display.show_leaves, display.colour = True, "OVERSHOOT"
    yield "overshoot", picture()
    monkey.select_set(False)
    yield "unselected", picture()
    stage.clear()

    cube = stage.body(meshes.cube(2), (1, 0, 1))
    stage.fit()
    cube.select_set(True)
    display.colour = "ROLE"
    yield "cube", picture()
    display.colour = "OVERSHOOT"
    yield "inspected_cube", picture()
    stage.clear()

    ball = stage.body(meshes.ball(0.5), (-2, 0, 2.5), velocity=(4, 0, -4))
    stage.floor()
    ball.select_set(True)
    scene.collide.response = "AABB"
    yield "box", picture()
    scene.collide.response, display.scope, display.show_paths = "SPHERE", "NONE", True
    yield "path", picture()
    display.show_paths, display.show_contacts = False, True
    picture()
    scene.frame_set(14)
    yield "probed_by_handler", [each.reflected[:] for each in layers["contacts"].reflections]
    yield "contact", picture()
    stage.clear()

    scene.collide.motion, display.show_contacts = "PHYSICS", False
    for x, strength in ((-2, 100.0), (0, 10.0), (2, 5.0)):  # each carries 9.81 N
        weight = stage.body(meshes.cube(0.5), (x, 0, 0))
        stage.joint("DISTANCE", None, weight, (x, 0, 2), use_break=True, break_force=strength)
    scene.frame_set(13)
    yield "joints", picture()
    display.joints = "SELECTED"
    yield "unselected_joints", picture()
    stage.clear()

    stage.weightless()
    cubes = [stage.body(meshes.cube(2), (x, 0, 0)) for x in (-2, 0, 2)]
    glued.glue(stage, cubes)
    stage.key(cubes[2].collide.glue, "strength", {0: 1, 0.25: 0})
    scene.frame_set(13)
    yield "bonds", picture()


if __name__ == "__main__":
    start_blender()
    start_graphics()
    np.savez(sys.argv[1], **dict(pictures(front_view(float(sys.argv[2]), int(sys.argv[3])))))
