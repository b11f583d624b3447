"""The window test's chapter on ragdolls."""

import bpy

from .scenery import addon, go_to, layer, new_file


def ragdoll(window):
    yield from new_file(window)
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.context.scene.frame_end = 3
    with window.context():
        stage = addon("scenes.stage").Stage()
        stage.floor(6.0)
        figure = addon("scenes.figures").add_figure(stage, at=(0, 0, 0.1), turn=(0.2, 0, 0))
        figure.select_set(True)
    yield from window.look((0.5, 0, 0.9), 4, (1.4, 0, 0.6))
    yield from window.push("add_ragdoll")
    yield from go_to(window, 3)
    yield from window.picture("ragdoll")
    yield from window.assert_all_in_view()
    assert layer("joints").count == 15 and layer("bodies").volumes.count > 16
    with window.context():
        bpy.ops.object.mode_set(mode="POSE")
    figure.data.bones.active = figure.data.bones["Thigh.L"]
    yield from window.redraw()
    yield from window.picture("ragdoll_bone")
    place = addon("host.inspection.ragdolls").place_of(stage.scene, figure.pose.bones["Thigh.L"])
    assert place.text.endswith("hangs from Hips")


CHAPTERS = (ragdoll,)
