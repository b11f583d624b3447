"""The window test's chapter on colliders that deform."""

import bpy

from .scenery import addon, go_to, is_ready, layer, new_file


def character(window):
    """The timer alone reads it to the end, and its tint and spheres go with its skin."""
    yield from new_file(window)
    with window.context():
        bpy.data.batch_remove(list(bpy.data.objects))
        stage = addon("scenes.stage").Stage()
        stage.scene.frame_end = 12
        walker = addon("scenes.skinned").add_walker(stage, 0.5, 150)
        stage.weightless()
        ball = stage.body(addon("scenes.meshes").ball(0.1), (0.8, 0.0, 1.3))
        walker.collide.max_spheres = 16
        walker.select_set(True)
        addon("api").spheres(walker)
    yield from window.look((0.5, 0, 0.9), 4.5, (1.5, 0, 0))
    yield from window.until(is_ready)
    yield from window.picture("character_start")
    [before] = layer("bodies").surfaces.tints
    yield from go_to(window, 12)
    yield from window.picture("character")
    assert layer("bodies").surfaces.tints[0][0] is not before[0]
    bpy.context.scene.collide.display.colour = "OVERSHOOT"
    yield from window.picture("character_spheres")
    assert layer("bodies").volumes.count == 16
    assert ball.matrix_world.translation.x > 1.0


CHAPTERS = (character,)
