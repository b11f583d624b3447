"""The Add menu's examples."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from pytest import approx

from collide_addon.host.live import sessions
from collide_addon.ui.operators.examples import EXAMPLES


def add(example):
    bpy.ops.collide.add_example(example=example)
    scene = bpy.context.scene
    return scene, [obj for obj in scene.objects if obj.collide.role == "DYNAMIC"]


def places(scene, bodies, frame):
    scene.frame_set(frame)
    return np.array([body.matrix_world.translation for body in bodies])


@pytest.mark.parametrize(
    "example", [item[0] for item in EXAMPLES if item[0] not in ("POUR", "RAGDOLLS")]
)
def test_an_example_plays_in_view_in_a_scene_of_its_own(scene, example):
    made, bodies = add(example)
    assert made != scene and not scene.objects
    moves = places(made, bodies, 1) - places(made, bodies, 60)
    assert (np.linalg.norm(moves, axis=1) > 0.02).mean() > 0.1
    assert not sessions.status(made).notes
    for body in bodies:
        x, y, _ = world_to_camera_view(made, made.camera, body.matrix_world.translation)
        assert 0 < x < 1 and 0 < y < 1
        assert body.active_material is not None


def test_the_pour_has_instances_for_bodies_and_they_play_in_view(scene):
    made, (pour,) = add("POUR")
    assert made != scene and not scene.objects
    made.frame_end = 25
    made.frame_set(25)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    sweets = [
        (each.matrix_world.translation.copy(), each.object.active_material is not None)
        for each in instances
        if each.parent and each.parent.original == pour
    ]
    assert len(sweets) == approx(250, abs=3)
    assert not sessions.status(made).notes
    for place, is_painted in sweets:
        x, y, _ = world_to_camera_view(made, made.camera, place)
        assert 0 < x < 1 and 0 < y < 1 and is_painted


def test_only_the_sphere_table_turns_its_balls_aside():
    scene, balls = add("RESPONSES")
    start = places(scene, balls, 1)
    turned = np.abs(places(scene, balls, 30) - start)[:, 1] > 0.05
    is_left = start[:, 0] < 0
    assert (turned[is_left].sum(), turned[~is_left].sum()) == (0, 4)


def test_two_balls_swing_in_and_two_swing_out():
    scene, balls = add("CRADLE")
    start, half_a_swing_on = (places(scene, balls, frame) for frame in (1, 31))
    assert half_a_swing_on[::-1, 2] == approx(start[:, 2], abs=0.02)
