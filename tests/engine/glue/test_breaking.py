"""How blows and loads break glue."""

import dataclasses
import functools

import numpy as np
import pytest

from collide_addon.engine.animation.playback import between
from collide_addon.engine.maths.rotations import from_vectors, rotate
from collide_addon.engine.model import LET_GO, OVERLOADED, STRUCK
from collide_addon.engine.service import messages
from collide_addon.engine.stepping.fields import Kind
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.glue.masonry import (
    BREAK_SPEED,
    block,
    cells,
    chunk_sizes,
    floor,
    fractures,
    glued,
    iron_ball,
    piece,
    totals,
    tower,
    wall,
)
from tests.engine.stepping.directed import track
from tests.engine.stepping.test_field_forces import field
from tests.engine.worlds import body, collider, run, surface

WEIGHTLESS = {"gravity": (0.0, 0.0, 0.0)}


@functools.cache
def slab(swell=1.0):
    """With gaps or overlaps, if its cells are scaled about their middles."""
    if swell == 1.0:
        return cells(meshes.box(3, 0.2, 1.5), 60, at=(0, 0, 0.75))
    return moving(slab(), scale=swell)


@functools.cache
def cup():
    """Concave shards with thin walls."""
    turns = np.random.default_rng(1).uniform(0, 1, (12, 2)) * (2 * np.pi, 0.3)
    seeds = np.column_stack([0.1 * np.cos(turns[:, 0]), 0.1 * np.sin(turns[:, 0]), turns[:, 1]])
    return cells(meshes.cup(0.1, 0.15, 0.3, 0.01), 0, seeds=seeds)


def moving(pieces, **settings):
    return [(shape, {**own, **settings}) for shape, own in pieces]


def shifts(frames):
    return np.linalg.norm(frames[-1].states["position"] - frames[0].states["position"], axis=1)


def landing(speed, size=1.0, tilt=(0, 0, 0), **settings):
    """Gravity suits the size, so that the block does not break by toppling afterwards."""
    cubes, turn = block((3, 3, 3), 0.2 * size), from_vectors(np.array(tilt, float))
    places = rotate(turn, np.array([own["position"] for _, own in cubes]))
    places[:, 2] += 0.18 * size - places[:, 2].min()
    cubes = [
        (shape, {**own, "position": at, "rotation": turn, "velocity": (0, 0, -speed)})
        for (shape, own), at in zip(cubes, places)
    ]
    return glued(cubes, [floor(size)], gravity=(0, 0, -min(9.81, 2.0 / size)), **settings)


@pytest.mark.parametrize(
    ("size", "tilt", "settings"),
    [
        (1, (0, 0, 0), {}),
        (1, (0.5, 0.4, 0), {}),
        (0.02, (0.2, 0, 0), {}),
        (50, (0.2, 0.1, 0), {"fps": 2}),
        (1, (0.2, 0.1, 0), {"fps": 60, "quality": 2.0}),
    ],
)
def test_it_lands_whole_at_half_the_break_speed_and_in_bits_at_three_times(size, tilt, settings):
    assert not len(fractures(run(landing(BREAK_SPEED / 2, size, tilt, **settings), 20)[1]))
    made = landing(3 * BREAK_SPEED, size, tilt, **settings)
    _, frames = run(made, 20)
    assert len(fractures(frames)) > len(made.bonds) / 2 and chunk_sizes(made, frames)[0] < 27 / 2


@pytest.mark.parametrize("tilt", [(0.05, 0.04, 0), (0.1, 0.1, 0), (0.02, 0.15, 0)])
def test_a_bouncy_plate_does_not_break_by_whipping_its_far_corner_down(tilt):
    turn = from_vectors(np.array(tilt))
    tiles = block((5, 5, 1), 0.05, bounce=0.9, velocity=(0, 0, -1.4), rotation=turn)
    tiles = [(shape, {**own, "position": rotate(turn, own["position"])}) for shape, own in tiles]
    _, frames = run(glued(tiles, [floor(position=(0, 0, -0.04))]), 6)
    assert not len(fractures(frames))


def test_a_harder_landing_breaks_more_and_adds_no_energy():
    counts = []
    for speed in (3.5, 5, 8):
        _, frames = run(made := landing(speed), 8)
        counts.append(len(fractures(frames)))
        energies = np.array([totals(made, frame)[0] for frame in frames])
        assert (np.diff(energies) < 1e-4 * energies[0]).all()
    assert 0 < counts[0] < counts[1] < counts[2]


def test_a_break_has_the_time_point_and_speed_of_its_blow():
    made = glued(
        wall(6, 6), [iron_ball(0.03, (0.2, -1.13, 0.5), (0, 10, 0))], [floor()], **WEIGHTLESS
    )
    broken = fractures(run(made, 5)[1])
    assert broken["time"] == pytest.approx([2.4] * len(broken), abs=1e-3)
    assert broken["point"] == pytest.approx(made.bonds["point"][broken["bond"]], abs=1e-6)
    assert (broken["cause"] == STRUCK).all() and broken["speed"] == pytest.approx(
        [10] * len(broken)
    )


@pytest.mark.parametrize("pieces", [lambda: wall(6, 8), slab])
def test_a_pebble_chips_a_wall(pieces):
    made = glued(pieces(), [iron_ball(0.02, (0.1, -1, 0.9), (0, 20, 0))], [floor()])
    _, frames = run(made, 12)
    assert len(pieces()) - 3 <= chunk_sizes(made, frames)[0] < len(pieces())
    assert (shifts(frames)[:-1] > 0.01).sum() <= 3 and frames[-1].states["velocity"][-1, 1] < 1


def test_a_stone_knocks_chips_out_of_a_block_that_it_cannot_go_through():
    stone = iron_ball(0.02, (0.01, -0.6, 0.11), (0, 15, 0))
    made = glued(block((4, 12, 4), 0.05), [stone], [floor()])
    _, frames = run(made, 8)
    chips = frames[-1].states["position"][:-2][shifts(frames)[:-2] > 0.1]
    assert 0 < len(chips) < 20 and (chips[:, 1] < -0.3).all()
    energies = np.array([totals(made, frame)[0] for frame in frames])
    assert (np.diff(energies) < 1e-4 * energies[0]).all()


@pytest.mark.parametrize(
    "pieces", [lambda: wall(8, 8), slab, lambda: slab(1.03), lambda: slab(0.98)]
)
@pytest.mark.parametrize(
    ("radius", "speed", "fps"), [(0.15, 40, 24), (0.15, 300, 60), (0.3, 10, 24)]
)
def test_a_cannonball_goes_through_and_flies_on_slower(pieces, radius, speed, fps):
    ball = iron_ball(radius, (0, -0.6, 0.7), (0, speed, 0))
    _, frames = run(made := glued(pieces(), [ball], [floor()], fps=fps), 6)
    assert 0.15 * speed < frames[-1].states["velocity"][-1, 1] < 0.95 * speed
    assert frames[-1].states["position"][-1, 1] > 0.3
    is_far = np.abs(made.bodies["position"][:, 0]) > 0.9 + radius
    assert is_far.any() and shifts(frames)[is_far].max() < 1e-3
    energies = np.array([totals(made, frame)[0] for frame in frames])
    assert (np.diff(energies) < 1e-4 * energies[0]).all()


@pytest.mark.parametrize(("radius", "speed"), [(0.05, 15), (0.2, 30), (2.0, 8)])
def test_breaking_keeps_momentum_and_adds_no_energy(radius, speed):
    ball = iron_ball(radius, (0.3, -0.3 - radius, 0.9), (1, speed, 0), mass=4000 * radius)
    _, frames = run(made := glued(moving(slab(), spin=(0, 0, 0.5)), [ball], **WEIGHTLESS), 4)
    (energy, momentum, turning), *later = (totals(made, frame) for frame in frames)
    assert len(fractures(frames))
    for own in later:
        assert own[0] <= energy * (1 + 1e-6)
        assert own[1] == pytest.approx(momentum, abs=1e-5 * np.linalg.norm(momentum))
        assert own[2] == pytest.approx(turning, abs=0.01 * np.linalg.norm(turning))


@pytest.mark.parametrize("pieces", [slab, lambda: slab(1.03), cup])
def test_pieces_that_are_let_go_do_not_burst_apart(pieces):
    keys = [(2, row, "break_speed", 0) for row in range(len(pieces()))]
    _, frames = run(made := glued(pieces(), keys=keys, **WEIGHTLESS), 6)
    broken = fractures(frames)
    assert len(broken) == len(made.bonds) and (broken["cause"] == LET_GO).all()
    assert (broken["time"] == 2).all() and shifts(frames).max() < 1e-4


def test_concave_shards_fly_apart_in_a_hard_landing():
    made = glued(moving(cup(), velocity=(0, 0, -9)), [floor(position=(0, 0, -0.05))])
    assert np.median(shifts(run(made, 4)[1])[:-1]) > 0.15


def test_a_chunk_that_loses_its_support_falls_and_breaks_again():
    post = collider(surface(meshes.cube(0.25)), (-0.875, 0, 4.125))
    made = glued(block((6, 1, 1), at=(0, 0, 4)), [floor()], [post], keys=[(2, 0, "break_speed", 0)])
    broken = fractures(frames := run(made, 30)[1])
    assert frames[14].states["position"][1:6, 2] == pytest.approx([4.125 - 9.81 / 8] * 5, abs=1e-4)
    landed = broken["time"][broken["cause"] == STRUCK]
    assert landed.min() == pytest.approx(2 + 24 * np.sqrt(8 / 9.81), abs=0.05)


def cantilever(*others, keys=()):
    post = collider(surface(meshes.cube(0.25)), (-1.125, 0, 0.125))
    return glued(block((8, 1, 1)), others, [post], keys=keys)


def test_an_overhang_holds_as_built_and_breaks_at_its_root_once_weakened():
    made = cantilever(keys=[(5, row, "break_speed", 0.78 * BREAK_SPEED) for row in range(8)])
    (broken,) = fractures(run(made, 8)[1])
    assert (broken["time"], broken["cause"]) == (5, OVERLOADED)
    assert broken["point"] == pytest.approx((-1, 0, 0.125))


@pytest.mark.parametrize(("share", "breaks"), [(1.05, False), (0.95, True)])
def test_a_bridge_breaks_at_the_stress_that_beam_theory_gives(share, breaks):
    """With both ends fixed that is density × g L² / 2h, and glue takes density × 2 b²."""
    speed = share * np.sqrt(9.81 * 2.25**2 / (4 * 0.25))
    posts = [collider(surface(meshes.cube(0.25)), (x, 0, 0.125)) for x in (-1.25, 1.25)]
    keys = [(2, row, "break_speed", speed) for row in range(9)]
    made = glued(block((9, 1, 1), break_speed=20), anchors=posts, keys=keys)
    assert bool(len(fractures(run(made, 3)[1]))) == breaks


@pytest.mark.parametrize(("strength", "breaks"), [(100, False), (1e6, True)])
def test_a_strong_force_field_tears_a_wall_from_its_anchor(strength, breaks):
    wind = field(Kind.WIND, strength=strength, axis=(0, 1, 0))
    _, frames = run(glued(wall(3, 4), anchors=[floor()], fields=wind), 3)
    assert (shifts(frames).max() > 0.01) == breaks


@pytest.mark.parametrize(("mass", "breaks"), [(100, False), (10_000, True)])
def test_an_overhang_gives_way_under_a_heavy_load(mass, breaks):
    load = body(surface(meshes.cube(0.2)), (0.875, 0, 0.35), mass=mass)
    assert bool(len(fractures(run(cantilever(load), 6)[1]))) == breaks


@pytest.mark.parametrize(("mass", "breaks"), [(100, False), (100_000, True)])
def test_so_does_a_beam_that_lies_loose_on_two_posts(mass, breaks):
    posts = [collider(surface(meshes.cube(0.25)), (x, 0, -0.125)) for x in (-1, 1)]
    load = body(surface(meshes.cube(0.2)), (0, 0, 0.35), mass=mass)
    assert bool(len(fractures(run(glued(block((9, 1, 1)), [*posts, load]), 6)[1]))) == breaks


@pytest.mark.parametrize("size", [0.5, 4.0])
def test_a_tower_topples_towards_the_side_where_its_base_is_shot_out(size):
    ball = iron_ball(0.4 * size, np.array([0.45, -1.2, 0.45]) * size, (0, 30, 0))
    made = glued(tower(20, 3, size), [ball], [floor(size)], fps=24 / np.sqrt(size))
    _, frames = run(made, 24)
    assert OVERLOADED in fractures(frames)["cause"]
    top = (frames[-1].states["position"] - frames[0].states["position"])[228:240].mean(axis=0)
    assert top[0] > 0.5 * size and top[2] < 0


@pytest.mark.parametrize("speed", [1.0, 12.0])
def test_an_animated_collider_breaks_what_is_anchored_in_its_way(speed):
    ball = collider(surface(meshes.ball(0.3), [(0, 0, 0, 0.3)]), track=0)
    moves = [track(24, lambda t: (0, speed * (t - 0.1) - 0.4, 0.8))]
    made = glued(wall(5, 6), [ball], [floor()], tracks=moves)
    broken = fractures(frames := run(made, 12)[1])
    assert broken["time"].min() == pytest.approx(2.4, abs=0.1)
    assert broken["cause"][0] == (STRUCK if speed > BREAK_SPEED else OVERLOADED)
    for frame in frames:
        places = frame.states["position"]
        assert np.linalg.norm(places[:-2] - places[-1], axis=1).min() > 0.39


def test_so_does_one_that_deforms():
    fist = meshes.ball(0.3).moved((0, -0.6, 0.8))
    made = glued(wall(5, 6), [collider(surface(fist), deforms=True)], [floor()])
    simulation, row = Simulation(made), len(made.bodies) - 1
    samples = [fist.vertices + np.array([0, 0.1 * step, 0]) for step in range(21)]
    frames = [simulation.advance({row: np.array(samples[at : at + 5])}) for at in range(0, 20, 4)]
    assert fractures(frames)["time"].min() == pytest.approx(0.5, abs=0.05)
    assert frames[-1].states["position"][:row, 1].max() > 1.5


@pytest.mark.parametrize("is_slowed", [False, True])
def test_between_frames_nothing_stirs_before_the_blow(is_slowed):
    ball = iron_ball(0.2, (0, -0.8, 0.8), (0, 20, 0))
    made = glued(wall(5, 6), [ball], [floor()], is_slowed=is_slowed, **WEIGHTLESS)
    frames, bodies = run(made, 1)[1], np.arange(len(made.bodies))

    def shifts_at(time):
        places = between(*frames, 0, bodies, np.full(len(bodies), time), 1 / 24)[0]
        return (places - frames[0].states["position"])[:, 1]

    assert not shifts_at(0.58)[:-1].any() and shifts_at(0.58)[-1] == pytest.approx(0.58 * 20 / 24)
    assert 0.02 < shifts_at(0.7)[:-1].max() < 0.1 * 20 / 24


def test_one_that_passes_close_by_breaks_nothing():
    ball = collider(surface(meshes.ball(0.3), [(0, 0, 0, 0.3)]), track=0)
    moves = [track(24, lambda t: (1.31, 20 * t - 2, 0.8))]
    assert not len(fractures(run(glued(wall(5, 6), [ball], [floor()], tracks=moves), 6)[1]))


def test_a_weak_piece_breaks_out_of_a_strong_frame():
    cubes = block((3, 1, 3), break_speed=100)
    cubes[4] = piece(cubes[4][0], cubes[4][1]["position"], break_speed=1)
    ball = iron_ball(0.08, (0, -0.5, 0.375), (0, 20, 0))
    _, frames = run(made := glued(cubes, [ball], [floor()]), 4)
    assert chunk_sizes(made, frames).tolist()[:2] == [8, 1] and shifts(frames)[4] > 0.5


def contents(frames):
    return [[part.tobytes() for part in messages.pack_frame(frame)] for frame in frames]


@functools.cache
def demolition():
    ball = iron_ball(0.25, (0.3, -0.8, 0.5), (0, 20, 0))
    falling = block((3, 2, 2), 0.2, (-1, 1, 1), velocity=(0, 0, -5), spin=(1, 2, 0))
    keys = [(5, 3, "friction", 0.1), (6, 50, "break_speed", 0), (7, 20, "break_speed", 0.1)]
    return glued([*wall(5, 7), *falling], [ball], [floor()], keys=keys)


def test_a_restored_state_goes_on_to_the_bit():
    simulation, states, frames = Simulation(demolition()), [], []
    for _ in range(10):
        states.append(simulation.state())
        frames.append(simulation.advance())
    end = simulation.state()
    for frame, other in [(0, simulation), (3, Simulation(demolition(), 2)), (6, simulation)]:
        other.restore(states[frame])
        assert contents([other.advance() for _ in range(frame, 10)]) == contents(frames[frame:])
        assert other.state().first_difference(end) is None


def test_the_order_of_the_bonds_and_a_distant_break_change_nothing():
    made = demolition()
    far = glued(block((2, 2, 2), at=(50, 0, 0.3), velocity=(0, 0, -9)))
    far.bodies["shape"] += len(made.shapes)
    for name in ("first", "second"):
        far.bonds[name] += len(made.bodies)
    both = dataclasses.replace(
        made,
        shapes=made.shapes + far.shapes,
        bodies=np.concatenate([made.bodies, far.bodies]),
        bonds=np.concatenate([far.bonds, made.bonds[::-1]]),
    )
    alone, together = (run(each, 8)[1][-1].states[: len(made.bodies)] for each in (made, both))
    assert alone.tobytes() == together.tobytes()
