"""The benchmarks' own measure of overlap, on poses whose answer is known."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from benchmarks.overlap import deepest_overlap, deepest_overlap_of_balls
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


@pytest.mark.parametrize(("height", "depth"), [(0.6, math.sqrt(0.5) - 0.6), (0.8, 0.0)])
def test_an_edge_sunk_into_a_face(height, depth):
    stage = Stage()
    stage.prop(meshes.box(4.0, 4.0, 2.0), (0, 0, -1))
    stage.prop(meshes.cube(1.0), (0, 0, height), (math.pi / 4, 0, 0))
    bpy.context.view_layer.update()
    assert deepest_overlap(stage.objects) == approx(depth, abs=1e-5)


def test_a_ball_in_a_hole_overlaps_nothing():
    stage = Stage()
    stage.prop(meshes.torus(1.0, 0.25))
    stage.prop(meshes.ball(0.7))
    bpy.context.view_layer.update()
    assert deepest_overlap(stage.objects) == 0


def test_balls_against_each_other_and_a_wall():
    centres = np.array([(0, 0, 0.5), (0.9, 0, 0.5)])
    assert deepest_overlap_of_balls(centres, 0.5, 5.0) == approx(0.1)
    assert deepest_overlap_of_balls(centres, 0.5, 1.2) == approx(0.2)
