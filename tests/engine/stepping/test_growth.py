"""Bodies and colliders whose scale is animated."""

import dataclasses

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.maths.rotations import rotate
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.worlds import FPS, SHAPES, body, collider, crowd, run, snapshot, surface

CUBE, BALL = surface(meshes.cube(1.0)), SHAPES["ball"]
SHEET, SLAB = (
    collider(surface(meshes.plane(40, 40))),
    collider(surface(meshes.box(40, 40, 1)), (0, 0, -0.5)),
)
WEIGHTLESS = {"gravity": (0.0, 0.0, 0.0)}


def ramp(start, end, frames, delay=0, eased=False):
    """A row of stretches, 100 frames long."""
    shares = np.clip((np.arange(401) / 4 - delay) / frames, 0, 1)[:, None]
    shares = shares**2 * (3 - 2 * shares) if eased else shares
    return (np.broadcast_to(start, 3) * (1 - shares) + np.multiply(end, shares))[
        ..., None
    ] * np.eye(3)


def growing(items, *stretches, **settings):
    return snapshot(items, stretches=np.array(stretches), samples_per_frame=4, **settings)


def history(world, frames, name):
    """(frames + 1, bodies, ...). Nothing may be named as having passed through anything."""
    frames = run(world, frames)[1]
    assert not any(len(frame.unresolved) or len(frame.set_aside) for frame in frames)
    return np.array([frame.states[name] for frame in frames], float)


@pytest.mark.parametrize("use_boxes", [False, True])
@pytest.mark.parametrize("start", [0.1, 0.0, (1, 1, 0), (0.2, 3, 0.5)])
def test_a_cube_that_scales_in_and_then_drops_rests_on_the_floor(start, use_boxes):
    cube = body(CUBE, (0, 0, 2), stretch=0, release=12)
    world = growing([cube, SHEET], ramp(start, 1, 10, eased=True), use_boxes=use_boxes)
    assert history(world, 80, "position")[-1, 0] == approx([0, 0, 0.5], abs=2e-3)


@pytest.mark.parametrize("floor", [SHEET, SLAB], ids=["sheet", "slab"])
@pytest.mark.parametrize("end", [3, 0.2, (0.5, 2, 3)])
@pytest.mark.parametrize("name", ["ball", "beads", "cube", "cylinder", "ring", "chair"])
def test_what_changes_size_on_the_floor_stays_on_it(name, end, floor):
    shape, heights = SHAPES[name], ramp(1, end, 40, delay=6, eased=True)[::4, 2, 2]
    uses_leaves = len(shape.leaves) and np.ndim(end) == 0
    lowest = (
        shape.leaves[:, 2] - shape.leaves[:, 3] if uses_leaves else shape.vertices[:, 2]
    ).min()
    item = body(shape, (0, 0, -lowest * 1.002), stretch=0, bounce=0.0)
    start, frames = run(growing([item, floor], ramp(1, end, 40, delay=6, eased=True)), 50)
    expected = (start.centres[0, 2] - lowest) * heights[:51]
    assert [each.states["position"][0, 2] for each in frames] == approx(expected, rel=0.01)
    assert not any(len(each.unresolved) for each in frames)


@pytest.mark.parametrize("friction", [0.5, 2.0])
@pytest.mark.parametrize("name", ["cube", "cylinder"])
def test_what_grows_tall_neither_twists_nor_wanders_nor_rocks(name, friction):
    """By symmetry. Its contacts each slid their own way, and friction made it hop."""
    shape, stretch = SHAPES[name], ramp(1, (0.5, 2, 4), 40, delay=6, eased=True)
    at = (0, 0, shape.vertices[:, 2].max())
    world = growing([body(shape, at, stretch=0, bounce=0.0, friction=friction), SLAB], stretch)
    assert np.abs(history(world, 60, "position")[:, 0, :2]).max() < 1e-3
    assert np.abs(history(world, 60, "rotation")[:, 0, 1:]).max() < 1e-3


@pytest.mark.parametrize("speed", [0.3, 5, 100])
@pytest.mark.parametrize(
    ("shape", "axes", "mode"),
    [
        (BALL, (1, 1, 1), {}),
        (SHAPES["cube"], (1, 1, 1), {}),
        (SHAPES["cube"], (1, 0, 0), {}),
        (BALL, (1, 1, 1), {"use_boxes": True}),
        (SHAPES["cube"], (1, 0, 0), {"use_boxes": True}),
        (SHAPES["cube"], (1, 1, 1), {"reflect_only": True}),
    ],
)
def test_a_perfect_ball_leaves_a_growing_collider_at_twice_its_surfaces_speed(
    shape, axes, mode, speed
):
    stretch = ramp(1, 1 + np.array(axes) * speed / 0.3, FPS)
    items = [body(BALL, (0.7, 0, 0), bounce=1.0, friction=0.0), collider(shape, stretch=0)]
    world = growing(items, stretch, **WEIGHTLESS, **mode)
    last = run(world, 20)[1][-1].states[0]
    assert last["velocity"] == approx([2 * speed, 0, 0], abs=1e-3 * speed)
    assert last["position"][0] == approx(0.7 + 2 * speed * (20 / FPS - 0.1 / speed), rel=1e-3)


def test_two_balls_part_with_no_momentum_when_one_grows():
    items = [body(BALL, stretch=0, mass=3.0, bounce=0.0), body(BALL, (0.7, 0, 0), bounce=0.0)]
    velocities = history(growing(items, ramp(1, 5, FPS), **WEIGHTLESS), 12, "velocity")
    assert velocities[-1, :, 0] == approx([-0.3, 0.9], abs=1e-4)


@pytest.mark.parametrize("end", [(1, 1, 6), (6, 6, 6)])
def test_a_growing_sheet_lifts_a_stack_without_letting_it_through(end):
    lid = surface(meshes.plane(3, 3).moved((0, 0, 1)))
    stack = [body(CUBE, (0, 0, 1.501 + level), bounce=0.0, friction=0.0) for level in range(3)]
    stretch = ramp(1, end, 60, eased=True)
    places = history(growing([*stack, collider(lid, stretch=0)], stretch), 70, "position")
    expected = stretch[:281:4, 2, 2, None] + (0.5, 1.5, 2.5)
    assert places[:, :3, 2] == approx(expected, abs=3e-3)


def test_a_floor_that_spreads_carries_what_stands_on_it():
    floor = collider(SHEET[0], stretch=0)
    world = growing(
        [body(CUBE, (4, 0, 0.501), bounce=0.0), floor], ramp(1, (1.5, 1, 1), 48, eased=True)
    )
    assert history(world, 60, "position")[-1, 0, 0] == approx(6, rel=0.02)


@pytest.mark.parametrize("end", [0.45, (1, 0.4, 0.4)])
def test_nothing_escapes_a_room_that_shrinks(end):
    guests = crowd(np.random.default_rng(3), 8, 3.0)
    world = growing([*guests, collider(surface(meshes.cube(8)), stretch=0)], ramp(1, end, 12))
    assert (np.abs(history(world, 40, "position")[12:, :8]) < np.multiply(4, end)).all()


def test_a_held_body_keeps_its_origin_and_a_free_one_its_centre_of_mass():
    standing = surface(meshes.cube(1.0).moved((0, 0, 0.5)))
    items = [body(standing, stretch=0, release=99), body(standing, (9, 0, 0), stretch=0)]
    places = history(growing(items, ramp(0.5, 2, 10), **WEIGHTLESS), 12, "position")
    assert places[[0, 5, 12], :, 2] == approx(np.array([[0.25, 0.25], [0.625, 0.25], [1, 0.25]]))


@pytest.mark.parametrize("end", [2.5, (3, 0.5, 1.5)])
def test_a_body_that_has_grown_is_struck_and_tumbles_like_one_made_that_size(end):
    def struck(shape, **fields):
        ball = body(BALL, (0.5, -4, 0.3), velocity=(0, 6, 0), mass=0.3)
        world = growing([body(shape, **fields), ball], ramp(1, end, 4), **WEIGHTLESS)
        return run(world, 24)[1][-1].states[0]

    made = struck(dataclasses.replace(CUBE, vertices=CUBE.vertices * end))
    grown = struck(CUBE, stretch=0)
    assert np.abs(made["spin"]).max() > 0.2
    for name in made.dtype.names:
        assert grown[name] == approx(made[name], abs=1e-4)


@pytest.mark.parametrize(
    "shape", [CUBE, dataclasses.replace(BALL, leaves=np.array([[0, 0, 0, 0.35]]))]
)
def test_a_margin_keeps_its_thickness(shape):
    padded, half = dataclasses.replace(shape, margin=0.05), shape.vertices[:, 2].max()
    item = body(padded, (0, 0, half + 0.05), stretch=0, bounce=0.0)
    places = history(growing([item, SLAB], ramp(1, 4, 30, eased=True)), 36, "position")
    assert places[-1, 0, 2] == approx(4 * half + 0.05, abs=0.02)


def test_what_has_no_size_touches_nothing_and_waits():
    items = [
        body(BALL, (0, 0, 2)),
        collider(CUBE, (0, 0, 1), stretch=0),
        body(CUBE, (5, 0, 3), stretch=1),
        body(CUBE, (0, 5, 1.5), bounce=0.0),
        collider(CUBE, (0, 5, 0.5), stretch=2),
        SLAB,
    ]
    stretches = ramp(0, 0, 1), ramp(0, 1, 5, delay=30), ramp(1, 0, 0.25, delay=30.75)
    places = history(growing(items, *stretches), 100, "position")
    assert places[30, 2, 2] == 3.0
    assert places[30, 3, 2] == approx(1.5, abs=1e-3)
    assert places[-1, [0, 2, 3]] == approx(
        np.array([(0, 0, 0.3), (5, 0, 0.5), (0, 5, 0.5)]), abs=2e-3
    )


def pile_with_a_seed(name, end, dynamic):
    """216 bodies in a pit, around a seed near its floor that grows from frame 60 to 90."""
    heap = crowd(np.random.default_rng(5), 216, 0.0, 0.95, (name,), bounce=0.1)
    seed = body(CUBE, (0, 0, -2.4), stretch=0, dynamic=dynamic, bounce=0.1)
    pit = collider(surface(meshes.box(6, 6, 20)), (0, 0, 7))
    return growing([*heap, seed, pit], ramp(0, end, 30, delay=60, eased=True))


@pytest.mark.parametrize(("name", "end"), [("ball", 1.8), ("cube", (2.2, 1.8, 1.2))])
def test_growth_inside_a_pile_makes_room_without_exploding(name, end):
    states = np.array([frame.states for frame in run(pile_with_a_seed(name, end, True), 120)[1]])
    fall_of_a_metre = np.sqrt(2 * 9.81)
    assert np.linalg.norm(states["velocity"][60:], axis=2).max() < fall_of_a_metre + 1.9
    heap, seed = states["position"][-1, :216], states[-1, 216]
    own = rotate(seed["rotation"] * (1, -1, -1, -1), heap - seed["position"])
    outside = np.maximum(np.abs(own) - np.multiply(end, 0.5), 0.0)
    assert np.linalg.norm(outside, axis=1).min() > 0.29


def test_what_growth_pinches_against_a_floor_is_not_pressed_through_it():
    frames = run(pile_with_a_seed("ball", 1.8, False), 110)[1]
    assert any(len(frame.unresolved) for frame in frames)
    assert min(frame.states["position"][:216, 2].min() for frame in frames) > -3.0


@pytest.mark.parametrize("count", [8, 125])
def test_growth_repeats_on_any_threads_and_after_a_restore(count):
    heap = crowd(np.random.default_rng(7), count, 1.0, 1.3, ("ball", "cube", "cylinder"))
    for row, (_, fields) in enumerate(heap[:6]):
        fields["stretch"] = row % 3
    floor = collider(SLAB[0], (0, 0, -4), stretch=1)
    stretches = ramp(0, 1.2, 14, delay=9), ramp(1, (1.2, 1, 2), 20), ramp(1, 0, 12)
    world = growing([*heap, floor], *stretches)
    one, other, late = Simulation(world, 1), Simulation(world, 3), Simulation(world, 2)
    for frame in range(26):
        for simulation in (one, other, late):
            simulation.advance()
        if frame == 6:
            kept = one.state()
    late.restore(kept)
    for _ in range(19):
        late.advance()
    assert one.state().first_difference(other.state()) is None
    assert one.state().first_difference(late.state()) is None


def test_hills_that_rise_under_separate_bodies_carry_each_as_if_it_were_alone():
    flat = surface(meshes.plane(12, 12, 24))
    x, y, _ = flat.vertices.T
    hills = dataclasses.replace(flat, vertices=np.column_stack([x, y, np.sin(x) * np.cos(y) / 4]))
    places = [(x, y, 0.8) for x in (-4, 0, 4) for y in (-3, 3)]
    items = [body(SHAPES["cube" if x else "ball"], (x, y, z)) for x, y, z in places]
    stretch, ground = ramp(1, (1.1, 1, 3), 30, eased=True), collider(hills, stretch=0)
    together = history(growing([*items, ground], stretch), 36, "position")
    assert (
        together[:, 0] == history(growing([items[0], ground], stretch), 36, "position")[:, 0]
    ).all()
    x, y, z = (together[-1, :6] / (1.1, 1, 1)).T
    assert (z - 0.75 * np.sin(x) * np.cos(y) > 0.28).all()
