"""Dragging a path, picking a face and choosing a variation, without a window."""

import math
import time

import bpy
import numpy as np
import pytest
from mathutils import Vector

from collide_addon.engine.goals.sketches import Pointer
from collide_addon.host.errors import CollideError
from collide_addon.host.goals import choosing, dragging
from collide_addon.host.goals.dragging import PathDrag, spots_of
from collide_addon.host.goals.faces import Sides
from collide_addon.host.goals.tasks import Variations
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes, throws
from collide_addon.scenes.stage import GRAVITY, Stage
from tests.host.support import select_only

RADIUS, START, VELOCITY = 0.1, (-2.0, -1.0, 1.5), (4.0, 1.0, 1.0)


def staged(frames=40, length=1.0):
    stage = Stage(length, fps=24)
    stage.scene.frame_end = frames
    return stage


def thrown_ball(stage, **settings):
    stage.floor(100.0)
    settings = {"velocity": VELOCITY, "bounce": 0.7} | settings
    ball = stage.body(meshes.ball(RADIUS), START, (0.3, 0.0, 1.0), **settings)
    select_only(ball)
    return ball


def spots(obj):
    sessions.wait(bpy.context.scene)
    return spots_of(bpy.context.scene, obj)


def throw_of(obj):
    return obj.collide.velocity[:], obj.collide.spin[:]


def dragged(obj, bounce, pointer):
    drag = PathDrag(bpy.context.scene, obj, bounce)
    drag.aim(pointer)
    drag.wait()
    drag.accept()
    return drag


@pytest.mark.parametrize("length", [0.01, 100.0])
def test_a_dragged_bounce_is_where_the_parabola_meets_the_floor(length):
    ball = thrown_ball(staged(length=length))
    bpy.ops.collide.drag_path(bounce=1, location=(1.5 * length, 2.0 * length, 0.0))
    x, y, z = np.array(ball.collide.velocity) / length
    seconds = (z + math.sqrt(z * z + 2.0 * GRAVITY * (START[2] - RADIUS))) / GRAVITY
    assert (START[0] + x * seconds, START[1] + y * seconds) == pytest.approx((1.5, 2.0), abs=2e-3)
    assert not any(ball.collide.spin)


@pytest.mark.parametrize("bounce", [2, 0])
def test_plain_simulation_has_the_dragged_spot(bounce):
    ball = thrown_ball(staged(), use_local_axes=True)
    target = spots(ball)[bounce] + (-1.0, 1.0, 0.0)
    bpy.ops.collide.drag_path(bounce=bounce, location=target)
    assert math.dist(spots(ball)[bounce], target) < 0.011 * RADIUS


def test_a_bounce_slides_along_a_wall_to_stay_under_the_pointer():
    stage = staged()
    stage.collider(meshes.box(0.2, 9.0, 9.0), (0.1, 0.0, 4.0))
    ball = thrown_ball(stage)
    eye, target = np.array([-6.0, -5.0, 3.0]), np.array([0.0, 0.5, 1.4])
    sight, depth = (target - eye) / math.dist(eye, target), 0.8 * math.dist(eye, target)
    dragged(ball, 1, Pointer(eye + depth * sight, sight, depth))
    assert math.dist(spots(ball)[1], target) < 5e-3


def test_in_a_side_view_the_pointer_may_stray_from_the_floor():
    ball = thrown_ball(staged())
    x, y, _ = spots(ball)[1]
    drag = dragged(ball, 1, Pointer(np.array([x + 0.3, 0.0, 1.0]), np.array([0.0, 1.0, 0.0])))
    assert spots(ball)[1] == pytest.approx((x + 0.3, y, 0.0), abs=0.06)
    assert drag.miss == pytest.approx(1.0, abs=1e-3)
    assert math.dist(ball.collide.velocity, VELOCITY) < 1.0


def test_the_sketch_follows_before_anything_is_simulated_and_cancelling_changes_nothing(scene):
    ball = thrown_ball(staged())
    before, target = throw_of(ball), spots(ball)[2] + (0.1, 0.1, 0.0)
    drag = PathDrag(scene, ball, 2)
    drag.wait()
    drag.aim(Pointer(target))
    sketch = drag.sketch()
    assert math.dist(sketch.spot, target) < 1e-3 < 0.1 < math.dist(drag.simulated.spot, target)
    drag.wait()
    drag.cancel()
    assert throw_of(ball) == before

    ball.collide.velocity = sketch.velocity
    assert math.dist(spots(ball)[2], target) < 5e-3
    assert math.dist(sketch.points[-1], target + np.array([0.0, 0.0, RADIUS])) < 5e-3
    assert sketch.points[:, 2].min() == pytest.approx(RADIUS, abs=2e-3)


def test_the_first_guess_is_exact_for_a_level_change_of_the_first_flight(scene, monkeypatch):
    monkeypatch.setattr(dragging, "_GUESS_SECONDS", math.inf)
    ball = thrown_ball(staged(), use_start_frame=True, start_frame=9)
    target = spots(ball)[1] + (0.0, 1.0, 0.0)
    drag = PathDrag(scene, ball, 1)
    drag.poll()
    drag.aim(Pointer(target))
    drag.cancel()
    assert drag.simulated is None
    ball.collide.velocity = drag.sketch().velocity
    assert math.dist(spots(ball)[1], target) < 1e-3


def test_a_pause_shows_the_rest_of_the_path(scene):
    ball = thrown_ball(staged())
    drag = PathDrag(scene, ball, 1)
    for shift in (0.5, 1.0):
        drag.aim(Pointer(np.array([shift, 0.0, 0.0])))
        deadline = time.monotonic() + 120.0
        while drag.whole_path is None and time.monotonic() < deadline:
            drag.poll()
            time.sleep(0.01)
    drag.accept()
    assert drag.whole_path[-1] == pytest.approx(spots(ball)[0], abs=1e-6)


def test_a_crate_at_rest_is_shoved_along_the_floor():
    stage = staged()
    stage.floor(friction=0.5)
    crate = stage.body(meshes.box(0.6, 0.6, 0.2), (0.0, 0.0, 0.1), friction=0.5)
    dragged(crate, 0, Pointer(np.array([1.2, 0.0, 0.1])))
    assert math.dist(spots(crate)[0], (1.2, 0.0, 0.1)) < 5e-3
    assert crate.collide.velocity.x == pytest.approx(math.sqrt(2 * 0.5 * GRAVITY * 1.2), rel=0.05)


def test_a_body_that_the_new_throw_strikes_takes_part():
    stage = staged()
    ball = thrown_ball(stage)
    target = spots(ball)[1] + (0.0, 2.0, 0.0)
    stage.body(meshes.box(1.0, 1.0, 0.4), target + np.array([0.0, 0.0, 0.2]), mass=100.0)
    dragged(ball, 1, Pointer(target, np.array([0.0, 0.0, -1.0])))
    assert spots(ball)[1] == pytest.approx(target + np.array([0.0, 0.0, 0.4]), abs=5e-3)


def test_a_drag_refuses_what_it_cannot_do(scene):
    ball = thrown_ball(staged())
    before = throw_of(ball)
    with pytest.raises(RuntimeError, match=f"{ball.name} has no bounce 9"):
        bpy.ops.collide.drag_path(bounce=9)
    with pytest.raises(CollideError, match="NaN"):
        PathDrag(scene, ball, 1).aim(Pointer(np.full(3, np.nan)))
    drag = PathDrag(scene, ball, 1)
    drag.aim(Pointer(np.zeros(3)))
    drag.wait()
    ball.location.z += 1.0
    with pytest.raises(CollideError, match="edited"):
        drag.accept()
    assert throw_of(ball) == before
    ball.collide.start_on_hit = True
    assert not spots(ball)


def side_under(obj, local_point, local_way):
    """Of a ray towards that point of the object."""
    world = obj.matrix_world
    way = (world.to_3x3() @ Vector(local_way)).normalized()
    sides = Sides(sessions.wait(bpy.context.scene, 1), obj)
    return sides.under(obj, world @ Vector(local_point) - 5.0 * way, way)


def test_a_click_on_a_bevel_means_the_nearer_side_wherever_the_die_is_shown(scene):
    die = throws.dice(staged(), count=1)[0]
    scene.frame_set(9)
    flat = side_under(die, (0.1, 0.03, 0.0), (-1.0, 0.3, 0.2))
    assert flat.up == pytest.approx((1.0, 0.0, 0.0), abs=1e-4)
    corners = np.array([die.matrix_world.inverted() @ Vector(at) for at in flat.triangles[0]])
    assert corners[:, 0] == pytest.approx(0.1, abs=1e-4)
    bevel = side_under(die, (0.0, -0.1, 0.087), (0.0, 1.0, 0.0))
    assert bevel.up == pytest.approx((0.0, -1.0, 0.0), abs=1e-4)
    assert side_under(die, (0.0, 0.0, 0.2), (1.0, 0.0, 0.0)) is None


def test_a_click_means_a_way_in_which_the_body_can_lie():
    stage = staged()
    cup = stage.body(meshes.cup(0.3, 0.3, 0.5, 0.03))
    assert side_under(cup, (0, 0, 0), (0.1, 0.0, -1.0)).up == pytest.approx((0, 0, 1), abs=1e-4)
    can = stage.body(meshes.cylinder(0.2, 1.0, 64), (3.0, 0.0, 0.0), (0.2, 0.4, 0.6))
    can.scale = (-1.0, 1.0, 2.0)
    bpy.context.view_layer.update()
    assert side_under(can, (0.2, 0.01, 0.1), (-1, 0, 0)).up == pytest.approx((1, 0, 0), abs=0.06)
    ball = stage.body(meshes.ball(0.2), (6.0, 0.0, 0.0))
    bpy.context.view_layer.update()
    assert side_under(ball, (0, 0, 0), (0.6, 0, -0.8)).up == pytest.approx((-0.6, 0, 0.8), abs=1e-3)


def test_the_clicked_face_ends_up_on_top_in_one_undo_step(scene):
    die = throws.dice(staged(96), count=1)[0]
    die.collide.goal.type, name = "NONE", die.name
    select_only(die)
    scene.frame_set(96)
    below = die.matrix_world.to_3x3().inverted() @ Vector((0.0, 0.0, -1.0))
    up = side_under(die, 0.1 * below, -below).up
    before = throw_of(die), die.rotation_euler[:]
    bpy.ops.ed.undo_push()
    bpy.ops.collide.turn_up("EXEC_DEFAULT", True, up=up)
    scene.frame_set(96)
    assert (die.matrix_world.to_3x3() @ below).z > 0.999
    assert die.collide.goal.type == "FACE" and die.collide.goal.was_reached
    bpy.ops.ed.undo()
    die = bpy.data.objects[name]
    assert (throw_of(die), die.rotation_euler[:]) == before and die.collide.goal.type == "NONE"


def test_a_face_that_cannot_end_up_on_top_changes_nothing():
    die = throws.dice(staged(4), count=1)[0]
    die.collide.goal.type, before = "NONE", throw_of(die)
    with pytest.raises(RuntimeError, match="nothing has changed"):
        bpy.ops.collide.turn_up(body=die.name, effort=0.01)
    assert throw_of(die) == before and die.collide.goal.type == "NONE"


def test_the_variation_that_is_picked_is_the_one_that_plays(scene):
    stage = staged()
    bodies = [thrown_ball(stage), stage.body(meshes.cube(0.3), (0.0, 1.0, 1.0), spin=(3, 2, 1))]
    select_only(*bodies)
    task = Variations(scene, bodies, spread=0.25)
    task.wait()
    paths = [*map(choosing.segments_of, task.answers)]
    assert (
        len({each.tobytes() for each in paths}) == 12 and bodies[0].collide.velocity[:] == VELOCITY
    )

    from_above = np.array([[500.0, 0, 0, 0], [0, 500.0, 0, 0], [0, 0, -1.0, 10.0]])
    ball, cube = task.goals["body"].tolist()
    end = task.answers[7].paths[ball].corners["position"][-1]
    assert choosing.nearest_path(paths, from_above, 500.0 * end[:2] / (10.0 - end[2]), 1.0) == 7
    assert choosing.nearest_path(paths, from_above, (0.0, 5000.0), 20.0) is None
    ending = choosing.ending_of(
        task.answers[7], choosing.outlines_of(sessions.wait(scene), [ball, cube])
    )

    bpy.ops.collide.variations(index=7)
    assert 0.0 < math.dist(bodies[0].collide.velocity, VELOCITY) < 0.75 * math.hypot(*VELOCITY)
    scene.frame_set(40)
    assert bodies[0].matrix_world.translation[:] == pytest.approx(end, abs=1e-5)
    for vertex in bodies[1].data.vertices:
        offsets = ending - np.array(bodies[1].matrix_world @ vertex.co)
        assert (np.linalg.norm(offsets, axis=2) < 1e-3).sum() == 3  # edges meet at a corner
    with pytest.raises(RuntimeError, match="no variation 12"):
        bpy.ops.collide.variations(index=12)
