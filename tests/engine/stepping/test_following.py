"""Bodies that `follow` draws to their animation."""

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.animation import playback
from collide_addon.engine.maths import rotations
from collide_addon.engine.model import TURN_X, new_joints
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.stepping.directed import BALL, CUBE, FLOOR, angles, speeds, states, track, world
from tests.engine.worlds import FPS, SHAPES, body, collider, crowd, run, surface

UPRIGHT = np.array([1.0, 0.0, 0.0, 0.0])
WALL = collider(surface(meshes.box(0.1, 8, 8)), (2.05, 0, 0))


def nowhere(_):
    return 0, 0, 0


def through_the_wall_and_back(t):
    return np.interp(t, [0, 1, 2, 3], [0, 4, 4, 0]), 0, 0


COURSES = {
    "still": (nowhere, nowhere, 1),
    "corners": (
        lambda t: (100 * abs(t - 1), 0, 3 * min(t, 1)),
        lambda t: (0, 0, 20 * min(t, 1)),
        1,
    ),
    "circle": (lambda t: (np.cos(8 * t), np.sin(8 * t), 0), lambda t: (np.sin(3 * t), 2 * t, 0), 1),
    "constant keys": (lambda t: (5 * (t >= 1), 0, 0), lambda t: (2 * (t >= 1), 0, 0), 1),
    "fast spin": (nowhere, lambda t: (0, 100 * t, 0), 1),
    "100 m": (lambda t: (100 * np.cos(t), 100 * np.sin(t), 0), lambda t: (np.sin(t), t, 0), 100),
    "1 cm": (lambda t: (np.cos(2 * t), np.sin(2 * t), 0), lambda t: (np.sin(3 * t), t, 0), 0.01),
}


@pytest.mark.parametrize("fps", [10, 24, 60])
@pytest.mark.parametrize("name", COURSES)
def test_at_one_it_keeps_to_its_keys(name, fps):
    place, turn, scale = COURSES[name]
    own, frames = track(2 * fps, place, turn, fps), round(1.3 * fps)
    chair = body(SHAPES["chair"], track=0, follow=1, scale=scale, linear_damping=2)
    start, shown = run(world([chair], [own], fps=fps), frames)
    path, own = np.concatenate([each.states for each in shown]), own[::4][: frames + 1]
    origins = path["position"] - rotations.rotate(path["rotation"], start.centres[0])
    assert np.abs(origins - own[:, :3]).max() < 1e-4
    assert angles(path["rotation"], own[:, 3:]).max() * scale < 1e-4


@pytest.mark.parametrize("name", ["corners", "circle"])
def test_it_does_between_frames_too(name):
    place, turn, _ = COURSES[name]
    _, frames = run(world([body(CUBE, track=0, follow=1)], [track(30, place, turn)]), 30)
    for frame in range(30):
        times = frame + np.array([0.1, 0.3, 0.8])
        centres, turns = playback.between(
            *frames[frame : frame + 2], frame, np.zeros(3, int), times, 1 / FPS
        )
        assert centres == approx(np.array([place(t) for t in times / FPS]), abs=1e-4)
        wanted = rotations.from_vectors(np.array([turn(t) for t in times / FPS]))
        assert angles(turns, wanted).max() < 1e-4


def test_it_keeps_to_them_while_time_slows_and_across_hand_overs():
    own = track(60, *COURSES["circle"][:2])
    keys = [(10, 0, "animated", 1), (20, 0, "animated", 0)]
    made = world(
        [body(CUBE, track=0, follow=1)], [own], keys, durations=np.geomspace(1, 0.01, 50) / FPS
    )
    assert states(made, 60)["position"][:, 0] == approx(own[::4][:61, :3], abs=1e-3)


@pytest.mark.parametrize(("shape", "scale"), [(CUBE, 1), (BALL, 1), (CUBE, 0.02)])
def test_a_wall_stops_it_quietly_and_it_comes_back(shape, scale):
    own = track(80, through_the_wall_and_back)
    _, frames = run(world([body(shape, track=0, follow=1, scale=scale), WALL], [own]), 80)
    path = np.stack([each.states[0] for each in frames])
    assert path["position"][20:58] == approx(np.tile([2 - 0.3 * scale, 0, 0], (38, 1)), abs=1e-4)
    assert not any((each.impacts["speed"] > 1e-3).any() for each in frames[20:])
    assert speeds(path).max() < 1.2 * 4
    assert path["position"][68:] == approx(own[::4][68:81, :3], abs=1e-4)


def test_a_blocked_turn_and_a_bouncy_ball_do_not_chatter():
    paddle = body(SHAPES["board"], (0, 9, 0), track=0, follow=1, lock_movement=(1, 1, 1))
    items = [paddle, body(BALL, track=1, follow=1, bounce=1), collider(CUBE, (0.35, 9.7, 0)), WALL]
    turning = track(48, lambda t: (0, 9, 0), lambda t: (0, 0, min(t, 1.2)))
    _, frames = run(world(items, [turning, track(48, through_the_wall_and_back)]), 48)
    path = np.stack([each.states for each in frames[24:]])
    assert angles(path["rotation"][:, 0], path["rotation"][0, 0]).max() < 1e-4
    assert np.ptp(path["position"], axis=0).max() < 1e-4
    assert sum(len(each.impacts) for each in frames[:24]) >= 2
    assert not any(len(each.impacts) for each in frames[24:])


def test_it_slides_along_a_wall_and_turns_back_after_it():
    own = track(90, lambda t: (through_the_wall_and_back(t)[0], t, 0), lambda t: (0.3, 0.5, 0.2))
    path = states(world([body(CUBE, track=0, follow=1), WALL], [own]), 80)[:, 0]
    assert path["position"][36:48, 1] == approx(np.arange(36, 48) / FPS, abs=0.1)
    assert angles(path["rotation"][72:], own[0, 3:]).max() < 1e-4


def test_it_shoves_a_box_along():
    own = track(60, lambda t: (min(t, 2), 0, 0.3))
    items = [body(CUBE, track=0, follow=1), body(CUBE, (1, 0, 0.3), mass=3), FLOOR]
    places = states(world(items, [own]), 60)["position"]
    assert places[30:48, 1, 0] - places[30:48, 0, 0] == approx(0.6, abs=0.005)
    assert places[-1, 0] == approx([2, 0, 0.3], abs=1e-3)


def test_values_between_are_springy_and_every_follower_at_rest_sleeps():
    own, follows = track(24, lambda t: (min(4 * t, 2), 0, 0)), (0.4, 0.6, 1.0)
    items = [body(CUBE, track=0, follow=follow, groups=0) for follow in follows]
    simulation = Simulation(world(items, [own]))
    places = np.stack([simulation.advance().states["position"] for _ in range(120)])
    overshoots, sags = places[..., 0].max(axis=0) - 2, -places[-1, :, 2]
    assert overshoots[0] > overshoots[1] > 0.01 and abs(overshoots[2]) < 1e-5
    assert sags[0] > sags[1] > 0.01 and abs(sags[2]) < 1e-5
    assert places[-1, :, 0] == approx(2, abs=1e-4)
    bodies = simulation.state().bodies
    assert bodies["rest_time"].min() >= 0.5 and not bodies["velocity"].any()


def test_a_sleeper_that_is_hit_comes_back():
    items = [body(CUBE, follow=1), body(BALL, (-8, 0.2, 0), velocity=(8, 0, 0), mass=20)]
    path = states(world(items, gravity=(0.0, 0.0, 0.0)), 72)[:, 0]
    assert np.abs(path["position"]).max() > 0.1
    assert path["position"][-1] == approx(0, abs=1e-5)
    assert angles(path["rotation"][-1], UPRIGHT) < 1e-5


def test_locks_and_on_hit_hold_until_the_animation_moves():
    own = track(30, lambda t: (max(t - 0.5, 0),) * 3)
    cube = body(CUBE, track=0, follow=1, dormant=True, lock_movement=(False, True, False))
    assert states(world([cube], [own]), 24)["position"][-1, 0] == approx([0.5, 0, 0.5], abs=1e-5)


def test_it_carries_what_is_joined_to_it():
    joints = new_joints(1)
    joints["first"], joints["second"] = 0, 1
    joints["low"][:, TURN_X:], joints["high"][:, TURN_X:] = -np.inf, np.inf
    own = track(72, lambda t: (1 - np.cos(t), 0, 0))
    items = [body(CUBE, track=0, follow=1), body(BALL, (0, 0, -1))]
    places = states(world(items, [own], joints=joints), 72)["position"]
    assert places[:, 0] == approx(own[::4][:73, :3], abs=0.01)
    assert np.linalg.norm(places[:, 0] - places[:, 1], axis=1) == approx(1, abs=1e-3)


def heap(grid, pitch):
    """Cubes fall for two seconds, and are drawn to places on a grid in the third."""
    random, count = np.random.default_rng(0), int(np.prod(grid))
    places = np.stack(np.unravel_index(random.permutation(count), grid), 1) * pitch + (-2, 0, 1)
    items, tracks = crowd(random, count, 0.3, 1.2, ("cube",)), np.zeros((count, 2, 7))
    for row, (_, fields) in enumerate(items):
        fields["track"] = row
        tracks[row] = (
            [*fields["position"] + (0, 0, 3), *fields["rotation"]],
            [*places[row], *UPRIGHT],
        )
    keys = [(49 + k, row, "follow", (k + 1) / 24) for k in range(24) for row in range(count)]
    return world([*items, FLOOR], tracks, keys), places


@pytest.mark.parametrize("grid", [(8, 1, 5), (4, 4, 5)])
def test_a_heap_gathers_into_a_tight_shape(grid):
    made, places = heap(grid, 0.61)
    path = states(made, 144)[:, :-1]
    assert path["position"][48, :, 2].max() < 2.5
    assert path["position"][-1] == approx(places, abs=1e-4)
    assert angles(path["rotation"][-1], UPRIGHT).max() < 1e-4
    assert path["position"][..., 2].min() > 0.25


def test_a_gathering_is_the_same_on_two_threads_and_after_restoring():
    made, _ = heap((8, 1, 5), 0.61)
    whole, kept = Simulation(made), {}
    for frame in range(100):
        kept[frame] = whole.state()
        whole.advance()
    slipping = next(f for f, state in kept.items() if state.detours["is_slipping"].any())
    again = Simulation(made, threads=2)
    for frame in (slipping + 3, 56):
        again.restore(kept[frame])
        for _ in range(frame, 100):
            again.advance()
        assert again.state().first_difference(whole.state()) is None


def test_followers_whose_places_overlap_part_once_and_stay_apart():
    places = np.random.default_rng(0).uniform(-1, 1, (20, 3))
    path = states(world([body(BALL, place, follow=1) for place in places]), 72)["position"]
    apart = np.linalg.norm(path[24:, :, None] - path[24:, None], axis=3) + np.eye(20)
    assert apart.min() > 0.59 and np.abs(np.diff(path[48:], axis=0)).max() < 0.002


def test_followers_never_slip_into_each_other_at_a_wall_or_head_on():
    queue = [track(24, lambda t, k=k: (5 * min(t, 1) - 0.7 * k, 0, 0)) for k in range(3)]
    duel = [track(24, lambda t, s=s: (s * (1 - 2 * min(t, 1)), 9, 0)) for s in (1, -1)]
    items = [body(CUBE, track=row, follow=1) for row in range(5)]
    places = states(world([*items, WALL], queue + duel), 96)["position"][..., 0]
    assert (-np.diff(places[:, :3], axis=1)).min() > 0.59
    assert (places[:, 3] - places[:, 4]).min() > 0.59
