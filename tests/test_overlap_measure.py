"""The benchmarks' own measure of overlap and gap, on poses whose answer is known."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from benchmarks.builtin import use_builtin
from benchmarks.overlap import clearances_of, clearances_of_balls, touch_of
from collide_addon.scenes import meshes, piles
from collide_addon.scenes.stage import Stage


def clearance(body, other):
    bpy.context.view_layer.update()
    return clearances_of([body], [other])[0] * body.dimensions.length


@pytest.mark.parametrize("height", [0.6, 0.75])
def test_an_edge_in_or_over_a_face(height):
    stage = Stage()
    floor = stage.prop(meshes.box(4.0, 4.0, 2.0), (0, 0, -1))
    cube = stage.prop(meshes.cube(1.0), (0, 0, height), (math.pi / 4, 0, 0))
    assert clearance(cube, floor) == approx(height - math.sqrt(0.5), abs=1e-5)


def test_an_edge_across_an_edge():
    stage = Stage()
    lower = stage.prop(meshes.cube(1.0), (0.13, 0, 0), (math.pi / 4, 0, 0))
    upper = stage.prop(meshes.cube(1.0), (0, 0.21, math.sqrt(2) + 0.01), (0, math.pi / 4, 0))
    assert clearance(upper, lower) == approx(0.01, abs=1e-4)


def test_a_ball_in_a_hole_stands_off_the_ring():
    stage = Stage()
    ring, ball = stage.prop(meshes.torus(1.0, 0.25)), stage.prop(meshes.ball(0.7))
    assert clearance(ball, ring) == approx(0.05 * math.cos(math.pi / 32), abs=1e-4)


def test_balls_against_each_other_and_a_wall():
    centres = np.array([(0, 0, 0.5), (0.9, 0, 0.5), (0, 0, 1.8)])
    assert clearances_of_balls(centres, 0.5, 5.0) * 3**0.5 == approx([-0.1, -0.1, 0.3])
    assert clearances_of_balls(centres, 0.5, 1.2) * 3**0.5 == approx([-0.1, -0.2, 0.3])


def test_a_body_in_the_air_is_no_gap():
    assert touch_of(np.array([-0.002, *[0.001] * 98, 0.05])) == approx((0.002, 0.001))


def test_blender_gets_the_same_pair_materials():
    stage = Stage()
    body = piles.pit(stage, count=1)[0]
    use_builtin(stage, "SPHERE")
    for other in stage.objects:
        one, two = body.rigid_body, other.rigid_body
        pair = {
            "bounce": one.restitution * two.restitution,
            "friction": one.friction * two.friction,
        }
        assert pair == approx(piles.PIT_MATERIAL)
