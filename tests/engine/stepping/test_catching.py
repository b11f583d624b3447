"""Bodies that `animated` catches and lets go."""

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.animation import playback
from collide_addon.engine.model import TURN_X, new_joints
from collide_addon.engine.stepping.simulation import Simulation
from tests.engine.stepping.directed import BALL, CUBE, FLOOR, angles, speeds, states, track, world
from tests.engine.worlds import FPS, body, collider, run

WEIGHTLESS = {"gravity": (0.0, 0.0, 0.0)}


def switches(row, *frames):
    """On at the first, off at the second, and so on."""
    return [(frame, row, "animated", 1 - index % 2) for index, frame in enumerate(frames)]


def test_each_release_keeps_the_speed_and_only_the_first_adds_the_start():
    own = track(48, lambda t: (t * t, 0, 0), lambda t: (0, 0, 3 * t))
    cube = body(CUBE, track=0, animated=True, velocity=(0, 1, 0), spin=(0, 0, 1))
    keys = switches(0, 0, 12, 18, 24, 30, 36)[1:]
    path = states(world([cube], [own], keys), 44)[:, 0]
    for first, last in ((0, 12), (18, 24), (30, 36)):
        held, start = slice(first, last + 1), float(first == 0)
        assert path["position"][held] == approx(own[::4][held, :3], abs=1e-6)
        assert angles(path["rotation"][held], own[::4][held, 3:]).max() < 1e-6
        assert path["velocity"][last + 4] == approx([2 * last / FPS, start, -9.81 / 6], abs=1e-5)
        assert path["spin"][last + 4] == approx([0, 0, 3 + start], abs=1e-5)


@pytest.mark.parametrize("has_track", [True, False])
def test_a_blend_has_no_jump_in_speed_and_ends_on_the_animation(has_track):
    own = track(80, lambda t: (2 * t * has_track, 0, 5), lambda t: (0, 6 * t * has_track, 0))
    cube = body(CUBE, (0, 0, 5), track=has_track - 1, velocity=(0, 3, 0), spin=(4, 0, 0), blend=40)
    path = states(world([cube], [own], switches(0, 12)), 60)[:, 0]
    assert path["position"][52:] == approx(own[::4][52:61, :3], abs=1e-6)
    assert angles(path["rotation"][52:], own[::4][52:61, 3:]).max() < 1e-6
    assert np.linalg.norm(path["position"][30] - own[120, :3]) > 0.5
    change = np.linalg.norm(path["spin"][52] - path["spin"][12])
    assert np.linalg.norm(np.diff(path["spin"], axis=0), axis=1).max() < 0.25 * change
    for name in ("velocity", "spin"):  # it arrives with the animation's
        assert path[name][52] == approx(path[name][55], abs=0.01)
    steps = np.diff(path["position"], axis=0) * FPS
    assert np.linalg.norm(np.diff(steps, axis=0), axis=1).max() < 0.5 * speeds(path)[12]


def test_a_body_released_in_its_blend_goes_on_as_it_went():
    cube = body(CUBE, velocity=(4, 0, 0), blend=24)
    path = states(world([cube], keys=switches(0, 24, 36), **WEIGHTLESS), 40)[:, 0]
    steps = np.diff(path["position"][:, 0]) * FPS
    assert steps[35] < -4 and steps[36:] == approx(steps[35], rel=0.01)


@pytest.mark.parametrize("blend", [0, 12])
def test_only_a_blend_pushes_what_lies_on_the_way(blend):
    cube = body(CUBE, (0, 0, 0), velocity=(6, 0, 0), blend=blend, groups=2)
    keys = [*switches(0, 24), (20, 0, "groups", 1)]
    made = world([cube, body(BALL, (3, 0, 0), groups=1)], keys=keys, **WEIGHTLESS)
    _, frames = run(made, 40)
    assert (frames[-1].states["position"][1, 0] < -0.6) == (blend > 0)
    assert frames[-1].states["position"][0] == approx(0, abs=1e-6)
    shown, _ = playback.between(*frames[23:25], 23, np.array([0]), np.array([23.9]), 1 / FPS)
    assert shown[0] == approx([6 * 23.9 / FPS, 0, 0], abs=1e-5)


@pytest.mark.parametrize("mode", [{}, {"use_boxes": True}], ids=["sphere", "aabb"])
def test_a_jump_drops_what_slept_on_it_and_eases_out_what_it_lands_in(mode):
    own = track(100, lambda t: (0 if t < 1 else 5, 0, 0.3))
    items = [body(CUBE, track=0), body(CUBE, (0, 0, 0.9), bounce=0), body(CUBE, (5.3, 0, 0.3))]
    path = states(world([*items, FLOOR], [own], switches(0, 40), **mode), 90)
    assert not path["velocity"][39].any()
    assert path["position"][-1, 1] == approx([0, 0, 0.3], abs=0.01)
    assert path["position"][-1, 2] == approx([5.6, 0, 0.3], abs=0.03)
    assert speeds(path[:, 2]).max() < 0.5


def test_a_body_is_drawn_out_of_a_sleeping_pile_and_dropped_back():
    places = np.stack(np.unravel_index(np.arange(100), (5, 5, 4)), 1) * 0.6 + (0, 0, 0.3)
    items = [body(CUBE, place, bounce=0) for place in places]
    items[48] = body(CUBE, track=0, blend=10, bounce=0)
    own = track(100, lambda t: places[48] if t < 1 else (1.2, 1.2, 4))
    path = states(world([*items, FLOOR], [own], switches(48, 30, 45)), 90)
    assert not path["velocity"][29].any()
    assert path["position"][42, 48] == approx([1.2, 1.2, 4], abs=1e-6)
    assert path["position"][42, 49:52, 2].min() > 4
    assert path["position"][:, :100, 2].min() > 0.28


def test_start_frame_and_on_hit_belong_to_the_first_release():
    own = track(40, lambda t: (t, 0, 0))
    late, waiting = body(CUBE, track=0, release=20), body(CUBE, (0, 5, 0), dormant=True)
    keys = [*switches(0, 5, 10), *switches(1, 12, 24)]
    path = states(world([late, waiting], [own], keys), 36)["position"]
    assert path[20, 0] == approx([20 / FPS, 0, 0]) and path[24, 1] == approx([0, 5, 0])
    assert path[32, 0] == approx([32 / FPS, 0, -9.81 / 8], abs=1e-5)
    assert path[36, 1] == approx([0, 5, -9.81 / 8], abs=1e-5)


def pendant(blend):
    """A ball on a ball joint under a cube, which lies on a floor until it is caught."""
    joints = new_joints(1)
    joints["first"], joints["second"], joints["position"] = 0, 1, (0, 0, 3)
    joints["low"][:, TURN_X:], joints["high"][:, TURN_X:] = -np.inf, np.inf
    items = [body(CUBE, (0, 0, 3), blend=blend), body(BALL, (0.1, 0, 2)), FLOOR]
    return world(items, keys=switches(0, 72, 130), joints=joints)


@pytest.mark.parametrize("blend", [0, 24])
def test_a_caught_body_takes_along_what_is_joined_to_it(blend):
    path = states(pendant(blend), 120)
    assert path["position"][71, :2, 2].max() < 0.5
    apart = np.linalg.norm(path["position"][:, 0] - path["position"][:, 1], axis=1)
    assert apart == approx(np.hypot(0.1, 1), abs=0.002)
    assert speeds(path[72:, 1]).max() < np.sqrt(2 * 9.81 * 3) + speeds(path[72:, 0]).max()


def test_a_restored_state_goes_on_alike():
    made = pendant(24)
    whole, kept = Simulation(made), {}
    for frame in range(140):
        kept[frame] = whole.state()
        whole.advance()
    for frame in (80, 60, 135, 100):
        again = Simulation(made)
        again.restore(kept[frame])
        for _ in range(frame, 140):
            again.advance()
        assert again.state().first_difference(whole.state()) is None


def test_animation_goes_on_in_frames_of_no_time_and_a_release_there_keeps_the_last_speed():
    own = track(30, lambda t: (2 * t, 0, 0))
    wall = track(30, lambda t: (np.clip(12 * t - 5, 0, 3), 5, 0))
    items = [body(CUBE, track=0, animated=True), collider(CUBE, track=1), body(BALL, (1.5, 5, 0))]
    durations = np.repeat([1 / FPS, 0.0], 10)
    made = world(items, [own, wall], [(15, 0, "animated", 0)], durations=durations, **WEIGHTLESS)
    path = states(made, 24)
    assert path["position"][[15, 20, 24], 0, 0] == approx(np.array([15, 15, 19]) * 2 / FPS)
    assert path["position"][-1, 1:3, 0] == approx([3, 1.5])
