"""What is glued moves as one body."""

import dataclasses

import numpy as np
import pytest

from collide_addon.engine.animation.playback import between
from collide_addon.engine.maths.rotations import from_vectors, rotate
from collide_addon.engine.model import (
    CUT,
    LET_GO,
    OVERLOADED,
    TURN_Z,
    WORLD,
    new_joints,
)
from collide_addon.scenes import meshes
from tests.engine.glue.masonry import (
    block,
    floor,
    fractures,
    glued,
    iron_ball,
    piece,
    tower,
    wall,
)
from tests.engine.stepping.directed import track, world
from tests.engine.worlds import FPS, collider, run, surface

WEIGHTLESS = {"gravity": (0.0, 0.0, 0.0)}


def places(frames):
    return np.stack([frame.states["position"] for frame in frames]).astype(float)


def distances(points):
    return np.linalg.norm(points[..., None, :] - points[..., None, :, :], axis=-1)


def test_a_chunk_tumbles_and_bounces_like_the_solid_that_it_fills():
    thrown = {"velocity": (1, 0, 0), "spin": (1, 4, 2), "bounce": 0.4, "break_speed": np.inf}
    solid = piece(surface(meshes.box(0.75, 0.5, 0.25)), (0, 0, 1.125), **thrown)
    whole = run(world([solid, floor()]), 14)[1]
    parts = run(glued(block((3, 2, 1), at=(0, 0, 1), **thrown), [floor()]), 14)[1]
    assert sum(len(frame.impacts) for frame in whole) > 0
    assert places(parts)[:, :6].mean(axis=1) == pytest.approx(places(whole)[:, 0], abs=2e-3)
    assert parts[-1].states["spin"][0] == pytest.approx(whole[-1].states["spin"][0], abs=0.02)


@pytest.mark.parametrize("is_slowed", [False, True])
def test_its_seams_stay_shut_between_frames(is_slowed):
    cubes = block((4, 2, 2), at=(0, 0, 0.6), spin=(3, 14, 5), bounce=0.6, break_speed=np.inf)
    _, frames = run(glued(cubes, [floor()], is_slowed=is_slowed), 20)
    bodies, start = np.arange(16), distances(places(frames)[0, :16])
    for frame in range(20):
        for time in frame + np.array([0.0, 0.2, 0.45, 0.8]):
            at, _ = between(*frames[frame : frame + 2], frame, bodies, np.full(16, time), 1 / FPS)
            assert distances(at) == pytest.approx(start, abs=1e-4)
            assert at[:, 2].min() > 0.12


def test_an_impact_names_the_piece_that_was_hit():
    cubes = block((5, 1, 3), at=(0, 0, 0), break_speed=np.inf)
    made = glued(cubes, [iron_ball(0.05, (0.5, -0.5, 0.62), (0, 5, 0))], **WEIGHTLESS)
    impact = np.concatenate([frame.impacts for frame in run(made, 4)[1]])[0]
    hit = {int(impact["first"]), int(impact["second"])} - {15}
    assert made.bodies["position"][hit.pop()] == pytest.approx((0.5, 0, 0.625))


@pytest.mark.parametrize("size", [0.05, 1.0, 10.0])
@pytest.mark.parametrize("is_anchored", [True, False])
def test_a_tower_stands(size, is_anchored):
    ground = {"anchors" if is_anchored else "others": [floor(size)]}
    start, frames = run(glued(tower(30, size=size), **ground), 60)
    assert not len(fractures(frames)) and not len(start.overlaps)
    assert np.abs(places(frames) - places(frames)[0]).max() < 1e-4 * size


def test_it_waits_for_its_start_frame_and_then_falls_whole():
    _, frames = run(glued(block((2, 2, 2), release=5, velocity=(1, 0, 0))), 17)
    shifts = places(frames) - places(frames)[0]
    assert not shifts[5].any()
    assert shifts[17] == pytest.approx(np.tile((0.5, 0, -9.81 / 8), (8, 1)), abs=1e-5)


def test_on_hit_it_wakes_whole():
    ball = iron_ball(0.1, (0.1, -0.85, 0.25), (0, 2, 9.81 / 8))
    _, frames = run(glued(block((2, 2, 2), dormant=True), [ball]), 12)
    path = places(frames)[:, :8]
    assert (path[5] == path[0]).all() and (path[12, :, 2] < path[0, :, 2] - 0.1).all()
    assert distances(path[12]) == pytest.approx(distances(path[0]), abs=1e-5)


def test_an_animated_piece_carries_the_others_and_throws_them():
    cubes = block((3, 1, 1))
    at = cubes[0][1]["position"]
    cubes[0][1].update(track=0, release=6)
    made = glued(cubes, tracks=[track(12, lambda t: at + np.array([t, 0, 0]))], **WEIGHTLESS)
    shifts = (path := places(run(made, 12)[1])) - path[0]
    assert shifts[:, :, 0] == pytest.approx(np.tile(np.arange(13) / FPS, (3, 1)).T, abs=1e-5)


def test_a_chunk_can_be_caught_by_one_piece():
    made = glued(block((3, 1, 1)), keys=[(4, 1, "animated", 1), (8, 1, "animated", 0)])
    shifts = (path := places(frames := run(made, 14)[1])) - path[0]
    assert shifts[3, :, 2].max() < -0.05 and np.abs(shifts[4:9]).max() < 1e-6
    assert shifts[14, :, 2] == pytest.approx([-9.81 / 32] * 3, abs=1e-5)
    assert not len(fractures(frames))


def test_a_wall_rides_on_an_animated_anchor():
    table = collider(surface(meshes.box(4, 4, 0.2)), (0, 0, -0.1), track=0)
    moves = track(24, lambda t: (t * t, 0, -0.1), lambda t: (0, 0, t))
    _, frames = run(glued(wall(3, 3), anchors=[table], tracks=[moves]), 24)
    turned = rotate(from_vectors(np.array([0, 0, 1.0])), places(frames)[0, :-1])
    assert places(frames)[24, :-1] == pytest.approx(turned + np.array([1, 0, 0]), abs=1e-5)
    assert not len(fractures(frames))


def test_two_anchors_that_part_tear_the_lesser_bond():
    hook = collider(surface(meshes.cube(0.1)), (0, 0, 0.55), track=0)
    lift = track(12, lambda t: (0, 0, 0.55 + t))
    made = glued(block((1, 1, 2)), anchors=[floor(), hook], tracks=[lift])
    (broken,) = fractures(frames := run(made, 12)[1])
    assert (made.bonds["second"][broken["bond"]], broken["cause"]) == (3, OVERLOADED)
    assert (places(frames)[-1, :2] == places(frames)[0, :2]).all()


def hinged(made, body, at):
    joints = new_joints(1)
    joints["first"], joints["second"], joints["position"] = WORLD, body, at
    joints["rotation"] = from_vectors(np.array([np.pi / 2, 0, 0]))
    joints["low"][:, TURN_Z], joints["high"][:, TURN_Z] = -np.inf, np.inf
    return dataclasses.replace(made, joints=joints)


@pytest.mark.parametrize("end", [0, 3])
def test_a_joint_on_a_piece_swings_the_chunk_and_keeps_its_piece(end):
    pivot = np.array([0.5 if end else -0.5, 0, 0.125])
    solid = world([piece(surface(meshes.box(1, 0.25, 0.25)), (0, 0, 0.125))])
    whole = places(run(hinged(solid, 0, pivot), 12)[1])[:, 0]
    keys = [(12, row, "break_speed", 0) for row in range(4)]
    path = places(run(hinged(glued(block((4, 1, 1)), keys=keys), end, pivot), 30)[1])
    assert path[:13].mean(axis=1) == pytest.approx(whole, abs=2e-3)
    assert np.linalg.norm(path[:, end] - pivot, axis=1) == pytest.approx([0.125] * 31, abs=1e-3)
    assert path[30, 3 - end, 2] < -2


def test_a_joint_within_a_chunk_acts_once_the_glue_lets_go():
    cubes = block((2, 1, 1), spin=(0, 0, 3))
    made = glued(cubes, keys=[(3, 0, "break_speed", 0)], **WEIGHTLESS)
    joints = new_joints(1)
    joints["first"], joints["second"], joints["position"] = 0, 1, (0, 0, 0.125)
    _, frames = run(dataclasses.replace(made, joints=joints), 24)
    assert fractures(frames)["cause"].tolist() == [LET_GO]
    assert distances(places(frames))[:, 0, 1] == pytest.approx([0.25] * 25, abs=1e-4)
    assert frames[-1].states["spin"][:, 2] == pytest.approx([3, 3], abs=0.01)


def test_a_keyed_mass_counts_in_its_chunk():
    mass = block((1, 1, 1))[0][1]["mass"]
    ball = iron_ball(0.1, (-1, 0, 0.125), (2, 0, 0), mass=mass, bounce=0.0)
    made = glued(
        block((2, 1, 1), bounce=0.0), [ball], keys=[(2, 1, "mass", 6 * mass)], **WEIGHTLESS
    )
    assert run(made, 12)[1][-1].states["velocity"][:, 0] == pytest.approx([0.25] * 3, abs=1e-4)


@pytest.mark.parametrize("is_anchored", [True, False])
def test_a_cutter_frees_only_what_it_touches_even_if_it_collides_with_nothing(is_anchored):
    blade = collider(surface(meshes.box(0.01, 0.4, 0.1)), track=0, cuts_glue=True, groups=0)
    moves = [track(12, lambda t: (0.25, 4 * t - 0.825, 0.375))]
    ground = (
        {"anchors": [floor()], "others": [blade]} if is_anchored else {"others": [floor(), blade]}
    )
    made = glued(block((5, 1, 3)), tracks=moves, **ground)
    broken = fractures(run(made, 12)[1])
    (cut,) = np.flatnonzero((made.bodies["position"] == (0.25, 0, 0.375)).all(axis=1))
    own = np.flatnonzero((made.bonds["first"] == cut) | (made.bonds["second"] == cut))
    assert sorted(broken["bond"]) == own.tolist() and (broken["cause"] == CUT).all()
    assert broken["time"] == pytest.approx([3.0] * 4, abs=0.02)
