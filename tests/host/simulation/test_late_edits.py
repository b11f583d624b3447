"""An edit is simulated from the last checkpoint before it, and gives the bits of a fresh run."""

import time
from contextlib import closing

import bpy
import numpy as np
import pytest

from collide_addon.engine.service.edits import last_shared_frame
from collide_addon.host import preferences
from collide_addon.host.live import sessions
from collide_addon.host.simulation.run import Run
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage

FRAMES = 72


def stirred():
    stage = Stage(fps=24)
    stage.scene.frame_end = FRAMES + 1
    floor, paddle = stage.floor(), stage.collider(meshes.box(3, 0.1, 1))
    stage.animate(
        paddle, "rotation_euler", {0: (0, 0, 0), 1: (0, 0, 2), 2: (0, 0, 3), 3: (0, 0, 6)}
    )
    for index in range(5):
        stage.body(meshes.cube(0.3), (0.5 * index - 1, 0.6, 0.2))
    return stage, floor, paddle, stage.body(meshes.ball(0.2), (0.4, 0.5, 2), start_frame=50)


def key(obj, path, frame, change):
    getattr(obj, path)[2] += change
    obj.keyframe_insert(path, frame=frame)


def gust(field, frame):
    field.keyframe_insert("strength", frame=frame)
    field.strength += 2.0
    field.keyframe_insert("strength", frame=frame + 3)


def bits(frame):
    return frame.states.tobytes(), frame.knots.tobytes(), frame.impacts.tobytes()


def assert_same_as_fresh(run, ticks):
    """The fresh run is a worker's too, since this process's NumPy may round differently."""
    with closing(Run(run.snapshot)) as fresh:
        while fresh.last < ticks:
            fresh.poll(ticks)
            time.sleep(0.005)
        assert fresh.resumed_at == 0
        for tick in range(1, ticks + 1):
            assert bits(run.frame(tick)) == bits(fresh.frame(tick)), tick


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_give_the_bits_of_a_fresh_run(seed):
    random, (stage, floor, paddle, late) = np.random.default_rng(seed), stirred()
    bpy.ops.object.effector_add(type="WIND", location=(0, 0, -1))
    wind = bpy.context.object
    edits = [
        lambda frame: gust(wind.field, frame),
        lambda frame: key(paddle, "rotation_euler", frame, 0.3),
        lambda frame: (key(floor, "location", frame, 0.0), key(floor, "location", frame + 5, 0.05)),
        lambda frame: (key(late, "location", frame, 0.0), key(late, "location", frame + 9, 0.5)),
        lambda frame: setattr(late.collide, "start_frame", frame),
        lambda frame: setattr(late.collide, "velocity", (0, 0.01 * frame, -3)),
        lambda frame: setattr(late.collide, "mass", frame),
        lambda frame: setattr(late.collide, "friction", 0.01 * frame),
        lambda frame: setattr(stage.scene, "frame_end", FRAMES + frame),
    ]
    for _ in range(6):
        sessions.wait(stage.scene, int(random.choice([1, 30, FRAMES, FRAMES])))
        random.choice(edits)(int(random.integers(10, FRAMES)))
        assert_same_as_fresh(sessions.wait(stage.scene, FRAMES + 1).run, FRAMES)


@pytest.mark.parametrize(("memory", "resumed_at"), [(64, 48), (0, 0)])
def test_only_what_follows_a_late_key_is_simulated_again(memory, resumed_at, monkeypatch):
    monkeypatch.setattr(preferences, "cache_limit_bytes", lambda: memory * 2**20)
    stage, _, paddle, _ = stirred()
    before = sessions.wait(stage.scene).snapshot
    key(paddle, "rotation_euler", FRAMES + 1, 1.0)
    result = sessions.wait(stage.scene)
    assert last_shared_frame(before, result.snapshot) == 48  # the key before the changed one
    assert result.run.resumed_at == resumed_at


@pytest.mark.parametrize("seed", range(6))
def test_random_keys_on_settings_give_the_bits_of_a_fresh_run(seed):
    random, (stage, floor, _, late) = np.random.default_rng(seed), stirred()
    first, second, third = stage.bodies[:3]
    joint = stage.joint("HINGE", first, second, (-0.75, 0.6, 0.2), motor_force=5).collide.joint
    settings = [
        (first.collide, "mass", lambda: random.uniform(0.1, 9)),
        (floor.collide, "friction", random.random),
        (late.collide, "bounce", random.random),
        (second.collide, "lock_rotation", lambda: (random.random(3) < 0.5).tolist()),
        (first.collide, "groups", lambda: (random.random(20) < 0.5).tolist()),
        (stage.scene, "gravity", lambda: random.uniform(-9, 2, 3)),
        (stage.scene.collide, "time_scale", lambda: random.choice([0, 0.3, 2])),
        (joint, "enabled", lambda: not joint.enabled),
        (joint, "use_motor", lambda: not joint.use_motor),
        (joint, "stiffness", random.random),
        (third.collide, "animated", lambda: not third.collide.animated),
        (third.collide, "blend_frames", lambda: random.integers(6)),
        (third.collide, "follow", random.random),
        (late.collide, "follow", random.random),
        (late, "location", lambda: random.uniform(0.3, 2, 3)),
        (third, "scale", lambda: random.uniform(0.5, 1.5, 3)),
        (floor.collide, "surface_velocity", lambda: random.uniform(-1, 1, 3)),
    ]
    for _ in range(6):
        sessions.wait(stage.scene)
        owner, name, draw = settings[random.integers(len(settings))]
        frame = random.integers(20, 2 * FRAMES) / 2
        owner.keyframe_insert(name, frame=frame - 3)
        setattr(owner, name, draw())
        owner.keyframe_insert(name, frame=frame)
        run = sessions.wait(stage.scene).run
        assert_same_as_fresh(run, run.last)


@pytest.mark.parametrize("name", ["mass", "gravity", "time_scale"])
def test_a_late_key_on_a_setting_is_simulated_from_where_its_curve_changes(name):
    stage, *_ = stirred()
    owner = {"mass": stage.bodies[0].collide, "gravity": stage.scene}.get(name, stage.scene.collide)
    value = np.array(getattr(owner, name))
    stage.key(owner, name, {0: value, 1: value / 2, 2: value, 3: value}, "LINEAR")
    sessions.wait(stage.scene)
    stage.key(owner, name, {3: value / 3}, "LINEAR")
    assert sessions.wait(stage.scene).run.resumed_at >= 40


def test_editing_a_ramp_simulates_nothing_again():
    stage = Stage(fps=24)
    stage.floor(), stage.body(meshes.cube(0.3), (0, 0, 1))
    stage.key(stage.scene.collide, "time_scale", {0: 1.0, 1: 0.1}, "BEZIER")
    run = sessions.wait(stage.scene).run
    stage.key(stage.scene.collide, "time_scale", {0.5: 0.0, 1: 0.7}, "BEZIER")
    assert sessions.wait(stage.scene).run is run
