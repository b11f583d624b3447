"""Blender's own rigid bodies, with many substeps, are the reference for what each field does."""

import itertools

import bpy
import pytest

from collide_addon.host.live import sessions
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


def add_field(kind, **settings):
    bpy.ops.object.effector_add(type=kind, location=(0.1, 0, 0.2), rotation=(0.3, 0.2, 0))
    for name, value in settings.items():
        setattr(bpy.context.object.field, name, value)
    return bpy.context.object


def add_ball():
    return Stage().body(meshes.ball(0.05), (1, 0.5, 2), mass=2.0)


def place_after_two_seconds(obj):
    scene = bpy.context.scene
    for frame in range(1, 2 * scene.render.fps + 2):
        scene.frame_set(frame)
    return obj.matrix_world.translation.copy()


FIELDS = [
    ("FORCE", {"strength": 50, "falloff_power": 1, "flow": 0.5}),
    ("FORCE", {"strength": 200, "use_gravity_falloff": True, "shape": "LINE"}),
    ("FORCE", {"strength": 150, "shape": "PLANE", "use_min_distance": True, "distance_min": 1}),
    ("WIND", {"strength": 50}),
    ("WIND", {"strength": 300, "falloff_type": "TUBE", "radial_falloff": 1, "falloff_power": 1}),
    ("WIND", {"strength": 100, "falloff_type": "CONE", "radial_falloff": 0.2}),
    ("VORTEX", {"strength": 18, "falloff_power": 1}),
    ("VORTEX", {"strength": 30, "shape": "POINT"}),
    ("HARMONIC", {"strength": 200, "harmonic_damping": 0.1, "rest_length": 1}),
    ("DRAG", {"linear_drag": 1.5, "quadratic_drag": 0.1}),
    ("DRAG", {"linear_drag": 0.1, "quadratic_drag": 1}),
]


@pytest.mark.parametrize(("field", "fps"), list(zip(FIELDS, itertools.cycle([24, 60]))))
def test_a_field_pushes_as_it_pushes_blenders_rigid_bodies(field, fps, scene):
    kind, settings = field
    scene.render.fps, scene.frame_end, scene.gravity = fps, 2 * fps + 1, (0, 0, -1)
    add_field(kind, **settings)
    ball = add_ball()
    ours = place_after_two_seconds(ball)
    scene.frame_set(1)
    ball.collide.role = "NONE"
    bpy.context.view_layer.objects.active = ball
    bpy.ops.rigidbody.object_add()
    ball.rigid_body.mass, ball.rigid_body.linear_damping = 2.0, 0.0
    scene.rigidbody_world.substeps_per_frame = 50
    theirs = place_after_two_seconds(ball)
    free_fall = ball.location.copy()
    free_fall.z -= 2
    assert (ours - theirs).length < 0.01 * (theirs - free_fall).length


@pytest.mark.parametrize(
    "settings", [{"use_max_distance": True, "distance_max": 1}, {"z_direction": "NEGATIVE"}]
)
def test_a_body_out_of_reach_is_left_alone(settings, scene):
    scene.use_gravity = False
    add_field("FORCE", strength=100, **settings)
    assert place_after_two_seconds(add_ball())[:] == pytest.approx((1, 0.5, 2))


def test_a_keyed_wind_wakes_a_resting_body(scene):
    stage = Stage()
    stage.floor(friction=0.0)
    ball = stage.body(meshes.ball(0.1), (0, 0, 0.1))
    wind = add_field("WIND", flow=0.0)
    wind.rotation_euler = (0, 1.5707963, 0)
    for frame, strength in ((36, 0), (37, 48)):
        wind.field.strength = strength
        wind.keyframe_insert("field.strength", frame=frame)
    # 2 N from frame 36.5 on.
    assert place_after_two_seconds(ball).x == pytest.approx((12.5 / 24) ** 2, rel=0.02)


def test_a_moving_spring_tows_a_body_and_edits_count(scene):
    scene.use_gravity = False
    ball = add_ball()
    spring = add_field("HARMONIC", strength=24000, harmonic_damping=0.2)
    Stage().animate(spring, "location", {0: (1, 0.5, 2), 1: (4, 0, 0)})
    assert place_after_two_seconds(ball)[:] == pytest.approx((4, 0, 0), abs=0.01)
    spring.field.strength = 0
    assert place_after_two_seconds(ball)[:] == pytest.approx((1, 0.5, 2))


def test_turbulence_sends_neighbours_different_ways(scene):
    scene.use_gravity = False
    add_field("TURBULENCE", strength=100)
    stage = Stage()
    balls = [stage.body(meshes.ball(0.05), (3.3 * n, 0.4, 0.7)) for n in range(8)]
    place_after_two_seconds(balls[0])
    moves = [ball.matrix_world.translation - ball.location for ball in balls]
    assert min(move.length for move in moves) > 0.05
    assert min(move.dot(moves[0]) for move in moves) < 0


def test_another_kind_of_field_gets_a_note(scene):
    add_ball()
    magnet = add_field("MAGNET")
    sessions.wait(scene, 2)
    (note,) = sessions.notes_for(scene, magnet)
    assert magnet.name in note.text
    assert "Magnetic" in note.text
