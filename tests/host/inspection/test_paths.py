import numpy as np
import pytest

from collide_addon.host.inspection import paths
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


def traced(scene, *objects):
    trace = paths.Trace(sessions.wait(scene), objects)
    trace.extend()
    return trace


def test_a_path_has_a_sharp_corner_at_an_impact_between_frames(scene):
    scene.frame_end, scene.collide.motion, stage = 25, "REFLECT", Stage()
    ball = stage.body(meshes.ball(0.5), (0, 0, 3), velocity=(1, 0, -8))
    stage.body(meshes.ball(0.5), (0, 5, 2), velocity=(0, 0, -8))
    stage.floor()
    trace = traced(scene, ball)
    segments = trace.segments()
    assert segments[1:, 0] == pytest.approx(segments[:-1, 1])
    assert segments[[0, -1], [0, 1]] == pytest.approx(np.array([(0, 0, 3), (1, 0, 6)]), abs=1e-3)
    assert segments[..., 2].min() == pytest.approx(0.5, abs=1e-3)
    assert trace.impact_points() == pytest.approx(np.array([(2.5 / 8, 0, 0)]), abs=1e-3)
    assert scene.frame_current == 1


def test_two_paths_are_not_joined_and_a_still_body_has_none(scene):
    scene.frame_end, scene.use_gravity, stage = 25, False, Stage()
    balls = [stage.body(meshes.ball(0.5), (0, 5 * i, 0), velocity=(i, 0, 0)) for i in range(3)]
    segments = traced(scene, *balls).segments()
    assert len(segments) == 48
    assert np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1).sum() == pytest.approx(3)
