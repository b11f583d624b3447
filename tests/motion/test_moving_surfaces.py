"""Conveyors and animated scale, as Blender shows them."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.host.live import sessions
from collide_addon.scenes import conveyors, meshes
from collide_addon.scenes.recording import go_to, record, sample
from collide_addon.scenes.stage import FACING_Y, GRAVITY

CARTON = meshes.box(0.4, 0.4, 0.2)
ANGLES = np.linspace(0, np.pi / 2, 13)
BEND = np.vstack(
    [
        (-3, 0, 0),
        np.column_stack([2 * np.sin(ANGLES), 2 - 2 * np.cos(ANGLES), 0 * ANGLES]),
        (2, 9, 0),
    ]
)


def notes(stage):
    return " ".join(note.text for note in sessions.status(stage.scene).notes)


def test_a_box_has_the_belts_speed_after_v_over_mu_g(any_stage):
    stage = any_stage
    belt = stage.floor(friction=0.4, turn=(0, 0, np.pi / 2))
    belt.scale, belt.collide.surface_velocity = (3, 2, 1), (2 * stage.length, 0, 0)
    box = stage.body(CARTON, (0, 0, 0.1), friction=0.4)
    needed = 2 / (0.4 * GRAVITY)
    places = sample(stage, [needed / 2, needed, 2 * needed])[box].positions
    assert places[:, 1] == approx(np.array([0.25, 1, 3]) * needed, rel=0.01)
    assert belt.matrix_world.translation.length == 0.0


def test_keys_start_a_belt_under_a_sleeping_box(stage):
    belt, box = stage.floor(), stage.body(CARTON, (0, 0, 0.1))
    stage.key(belt.collide, "surface_velocity", {0: (0, 0, 0), 2: (1, 0, 0)})
    places = sample(stage, [2, 3])[box].positions
    assert places[:, 0] == approx([0, 1 - 1 / GRAVITY], abs=0.005)


def test_a_box_goes_over_a_hump_at_the_belts_speed(stage):
    along = np.linspace(-6, 6, 121)
    line = np.column_stack([along, 0 * along, 0.9 * np.exp(-(along**2) / 3)])
    belt = stage.collider(conveyors.swept("Belt", line, [(-1, 0), (1, 0)]), friction=1.0)
    belt.collide.surface_velocity = (1, 0, 0)
    box = stage.body(meshes.box(0.1, 0.2, 0.02), (-5, 0, 0.011), friction=1.0)
    places = record(stage, 10)[box].positions[12:]
    assert np.linalg.norm(np.diff(places, axis=0), axis=1) * stage.fps == approx(1, abs=0.02)


def test_rollers_that_stand_still_pass_a_plank_on(stage):
    roller = meshes.cylinder(0.1, 2)
    for place in range(20):
        stage.collider(roller, (0.3 * place, 0, -0.1), FACING_Y, surface_spin=(0, 0, -8))
    plank = stage.body(meshes.box(1.5, 0.5, 0.1), (0.8, 0, 0.05), bounce=0.0)
    assert record(stage, 3)[plank].velocity() == approx([0.8, 0, 0], abs=0.008)


def ends_round_the_bend(stage, box):
    path = record(stage, 7)[box]
    assert path.velocity() == approx([0, 1, 0], abs=0.01)
    assert path.positions[-1, 0] == approx(2.2, abs=0.04)
    assert box.matrix_world.to_euler().z == approx(np.pi / 2, abs=0.06)


def test_a_belt_follows_its_path_and_an_edit_of_that(stage):
    belt = stage.floor(at=(1, 2, 0), turn=(0, 0, 1), surface_velocity=(1, 0, 0))
    belt.collide.surface_path = path = conveyors.path_through(stage, BEND / 2 - (0, 0, 3))
    path.scale, path.location.z, path.data.extrude = (2, 2, 2), 6, 0.5
    box = stage.body(CARTON, (-2, -0.2, 0.1))
    ends_round_the_bend(stage, box)
    path.data.splines[0].points[-1].co.x -= 3.5
    assert record(stage, 9)[box].velocity() == approx([-(0.5**0.5), 0.5**0.5, 0], abs=0.01)


@pytest.mark.parametrize(
    ("axis", "sign", "profile"), [("POS_X", 1, [(-1, 0), (1, 0)]), ("NEG_X", -1, [(0, -1), (0, 1)])]
)
def test_a_belt_that_a_curve_modifier_bends_follows_that_curve(stage, axis, sign, profile):
    along = np.linspace(0, 12 * sign, 97)
    strip = conveyors.swept("Belt", np.outer(along, (1, 0, 0)), profile)
    belt = stage.collider(strip, surface_velocity=(sign, 0, 0))
    modifier = belt.modifiers.new("Curve", "CURVE")
    modifier.object, modifier.deform_axis = conveyors.path_through(stage, BEND), axis
    ends_round_the_bend(stage, stage.body(CARTON, (-2, -0.2, 0.101)))


def test_a_bezier_circle_is_a_carousel(stage):
    bpy.ops.curve.primitive_bezier_circle_add(radius=3)
    stage.floor(surface_velocity=(2, 0, 0), surface_path=bpy.context.object)
    box = stage.body(CARTON, (3, 0, 0.1))
    places = record(stage, 20)[box].positions[24:]
    assert np.ptp(np.hypot(places[:, 0], places[:, 1])) < 0.03
    angles = np.unwrap(np.arctan2(places[:, 1], places[:, 0]))
    assert abs(angles[-1] - angles[0]) == approx(19 * 2 / 3, rel=0.01)


def test_a_path_of_no_length_is_named(stage):
    belt = stage.floor(surface_velocity=(1, 0, 0))
    belt.collide.surface_path = conveyors.path_through(stage, [(1, 1, 0), (1, 1, 0)])
    box = stage.body(CARTON, (0, 0, 0.1))
    assert record(stage, 1)[box].velocity() == approx([1, 0, 0], abs=1e-3)
    assert f"{belt.name} has a surface path that is no curve or has no length" in notes(stage)


@pytest.mark.parametrize("start", [(0.1, 0.1, 0.1), (0, 0, 0), (1, 2, 0)])
def test_a_box_that_scales_in_and_then_drops_rests_on_the_floor(stage, start):
    stage.floor()
    box = stage.body(meshes.cube(1).moved((0, 0, 0.2)), (0, 0, 2), (0, 0, 0.5), start_frame=20)
    stage.key(box, "scale", {0.1: start, 0.6: (1, 2, 0.8)}, "BEZIER")
    go_to(stage, 0.7)
    assert box.matrix_world.translation[:] == approx((0, 0, 2), abs=1e-4)
    assert record(stage, 4)[box].positions[-1] == approx([0, 0, 0.24], abs=0.003)
    assert box.matrix_world.to_scale()[:] == approx((1, 2, 0.8), rel=1e-4)
    assert box.matrix_world.to_euler()[:] == approx((0, 0, 0.5), abs=1e-3)
    assert not notes(stage)


def test_a_free_body_that_grows_on_the_floor_is_shown_standing_on_it(stage):
    stage.floor()
    box = stage.body(meshes.cube(1).moved((0, 0, 0.5)), bounce=0.0)
    stage.key(box, "scale", {0.5: (1, 1, 1), 2.5: (2, 0.5, 3)}, "BEZIER")
    assert np.abs(record(stage, 3, per_frame=2)[box].positions).max() < 0.003


def test_a_collider_that_its_parent_grows_from_nothing_strikes_at_its_surfaces_speed(stage):
    stage.weightless()
    ball = stage.body(meshes.ball(0.25), (1.25, 0, 0), bounce=1.0)
    stage.collider(meshes.ball(1.0)).parent = parent = stage.prop(None)
    stage.key(parent, "scale", {0.5: (0, 0, 0), 1.5: (3, 3, 3)}, "LINEAR")
    assert record(stage, 2)[ball].positions[-1] == approx(
        [1.25 + 6 * (1.5 - 1 / 3), 0, 0], abs=0.01
    )


def test_what_appears_for_a_moment_is_there_for_that_moment(stage):
    stage.weightless()
    ball = stage.body(meshes.ball(0.25), (-6.25, 0, 0), velocity=(6, 0, 0), bounce=1.0)
    wall = stage.collider(meshes.box(1, 3, 3), (0.5, 0, 0))
    stage.key(wall, "scale", {0: (0, 0, 0), 0.8: (1, 1, 1), 1.2: (0, 0, 0)})
    assert record(stage, 2)[ball].positions[-1] == approx([-6.25, 0, 0], abs=0.01)


def test_the_example_delivers_every_parcel_to_the_carousel(stage):
    conveyors.conveyor(stage)
    recording = sample(stage, [14, 14.25])
    for parcel in stage.bodies:
        (x, y, z), speed = (
            recording[parcel].positions[-1],
            math.hypot(*recording[parcel].velocity()),
        )
        assert math.hypot(max(abs(x) - 1.5, 0), y) == approx(1.5, abs=0.5)
        assert z > 0.4 and speed > 0.9
    assert not notes(stage)
