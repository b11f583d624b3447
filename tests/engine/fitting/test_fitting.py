"""The fit: cover, tightness, hierarchy, and the choices that AUTO makes."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from collide_addon.engine.fitting.ball import fit_ball
from collide_addon.engine.fitting.enclose import enclosing_spheres
from collide_addon.engine.fitting.fit import fit_spheres
from collide_addon.engine.fitting.hierarchy import MAX_SPHERES, MAX_TRIANGLES, Fit
from collide_addon.engine.fitting.suitability import suits_spheres
from collide_addon.engine.geometry.clean import MeshError, diagonal, weld
from collide_addon.engine.geometry.mass import mass_properties
from tests.engine import solids
from tests.engine.solids import covers, joined, lathe, mixed_normals, moved, shape, subdivided

SUZANNE, CUBE, RING = shape("suzanne", 2.0), shape("cube", 1.0), shape("torus", 1.0, 0.25, 48, 24)
SPIKE = solids.loose(np.array([[[0, 0, 0], [1e-4, 0, 0], [0, 0, 3.0]]]))
QUARTER_TURN = np.linspace(0, np.pi / 2, 7)


@cache
def suzanne_fit():
    return fit_spheres(*SUZANNE)


def clearance(spheres, point):
    return (np.linalg.norm(spheres[:, :3] - point, axis=1) - spheres[:, 3]).min()


def rounded_drum(radius, height, bevel):
    corner = [(radius - bevel * (1 - np.sin(a)), bevel * (1 - np.cos(a))) for a in QUARTER_TURN]
    top = [(r, height - z) for r, z in corner[::-1]]
    return lathe((0, 0), *corner, *top, (0, height))


@pytest.mark.parametrize("count", [1, 2, 7, 64])
@pytest.mark.parametrize(
    "mesh",
    [
        SUZANNE,
        CUBE,
        shape("plane", 1.0, 1.0),
        shape("cylinder", 0.01, 5.0, 8),
        shape("chair"),
        joined(CUBE, SPIKE),
        joined(CUBE, moved(CUBE, 1000.0, 0.01)),
    ],
    ids=["suzanne", "cube", "plane", "rod", "chair", "spike", "specks"],
)
def test_every_point_is_covered_by_no_more_spheres_than_asked(mesh, count):
    leaves = fit_spheres(*mesh, count, 0.0).leaves
    assert len(leaves) <= count
    assert covers(leaves, mesh)


def test_the_check_of_cover_sees_a_small_hole():
    assert not covers(suzanne_fit().leaves * [1, 1, 1, 0.999], SUZANNE)


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(
    arrays(
        float, st.tuples(st.integers(0, 12), st.just(3), st.just(3)), elements=st.floats(width=32)
    )
    | arrays(float, (8, 3, 3), elements=st.integers(-2, 2), fill=st.nothing())
    | arrays(float, (6, 3, 3), elements=st.floats(-1, 1, width=32), fill=st.nothing()),
    st.integers(1, 24),
)
def test_any_soup_is_covered_or_refused_with_a_reason(corners, count):
    mesh = solids.loose(corners)
    try:
        fit = fit_spheres(*mesh, count)
    except MeshError as error:
        assert ("no faces" if np.isfinite(corners).all() else "NaN") in str(error)
    else:
        assert len(fit.leaves) <= count
        assert covers(fit.leaves, weld(*mesh))
        assert np.linalg.eigvalsh(mass_properties(*mesh).inertia)[0] > 0


def test_limits_are_refused_at_once():
    for count in (0, MAX_SPHERES + 1):
        with pytest.raises(MeshError, match="from 1 to"):
            fit_spheres(*CUBE, count)
    with pytest.raises(MeshError, match="limit"):
        fit_spheres(CUBE[0], np.broadcast_to(CUBE[1][0], (MAX_TRIANGLES + 1, 3)))


def test_a_ring_is_nearly_as_tight_as_even_beads_on_its_centre_line():
    # Equal beads must reach the outer equator half-way between two of them.
    half_step = np.pi / 32
    bead = np.hypot(1.25 * np.cos(half_step) - 1, 1.25 * np.sin(half_step))
    fit = fit_spheres(*RING, 32, 0.0)
    assert fit.worst_overshoot * diagonal(RING[0]) < 2 * (bead - 0.25)
    assert fit.mean_overshoot * diagonal(RING[0]) < bead - 0.25


def test_a_plane_is_nearly_as_tight_as_a_honeycomb():
    honeycomb = np.sqrt(2 / (3 * np.sqrt(3)) / 256)  # the least radius for an endless plane
    assert fit_spheres(*shape("plane", 1.0, 1.0), 256, 0.0).leaves[:, 3].mean() < 1.2 * honeycomb


def test_more_spheres_are_used_and_fit_better():
    """Large spheres used to bulge through the far side and leave most others with nothing."""
    egg = moved(shape("ball", 1.0), scale=(1, 1.3, 2))
    coarse, fine = (fit_spheres(*egg, count, 0.0) for count in (64, 400))
    assert len(fine.leaves) > 300
    assert fine.mean_overshoot < 0.7 * coarse.mean_overshoot
    assert fine.worst_overshoot < coarse.worst_overshoot


def test_thousands_of_spheres():
    leaves = fit_spheres(*CUBE, 4096, 0.0).leaves
    assert 3900 < len(leaves) <= 4096
    assert all(clearance(leaves, point) <= 0 for point in solids.surface_points(CUBE, 2000))


@pytest.mark.parametrize("tolerance", [0.01, 0.03])
def test_it_stops_soon_after_reaching_the_tolerance(tolerance):
    fit = fit_spheres(*RING, 1000, tolerance)
    assert fit.worst_overshoot <= tolerance
    assert fit_spheres(*RING, len(fit.leaves) // 2, 0.0).worst_overshoot > tolerance


@pytest.mark.parametrize(
    "spoilt",
    [
        mixed_normals(SUZANNE),
        (SUZANNE[0], SUZANNE[1][:, ::-1]),
        joined(subdivided(SUZANNE, 0), SUZANNE, (np.full((3, 3), 50.0), np.array([[0, 1, 2]]))),
        moved(SUZANNE, scale=1e-3),
        moved(SUZANNE, 1e6, 1e3),
        moved(SUZANNE, 1e6),
    ],
    ids=["mixed", "flipped", "duplicates", "small", "large", "far"],
)
def test_faults_size_and_place_do_not_matter(spoilt):
    fit = fit_spheres(*spoilt)
    assert fit.mean_overshoot == pytest.approx(suzanne_fit().mean_overshoot, rel=0.15)
    assert fit.suits_spheres and covers(fit.leaves, weld(*spoilt))


@pytest.mark.parametrize(
    ("mesh", "point", "room"),
    [
        (RING, (0, 0, 0), 0.7),
        (shape("cup", 1.0, 1.0, 2.0), (0, 0, 1.2), 0.55),
        (shape("cup", 1.0, 1.0, 2.0, 0.1), (0, 0, 1.2), 0.5),
        (shape("chair"), (0, 0, 0.15), 0.17),
    ],
    ids=["ring", "single-walled cup", "mug", "chair"],
)
def test_holes_and_hollows_stay_open(mesh, point, room):
    assert clearance(fit_spheres(*mesh).leaves, point) > room


@pytest.mark.parametrize("seed", range(5))
def test_no_sphere_settles_between_thin_legs(seed):
    """One that touched all four legs covered them cheaply, going by their area alone."""
    vertices, triangles = shape("chair")
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    leaves = fit_spheres(vertices @ turn, triangles).leaves
    assert clearance(leaves, np.array([0, 0, 0.15]) @ turn) > 0.17


def test_faces_buried_in_another_part_cost_little():
    """Being deep inside their spheres, they used to outweigh the outer surface."""
    ball = shape("ball", 1.0)
    assert fit_spheres(*joined(ball, moved(ball, (1, 0, 0))), 8, 0.0).worst_overshoot < 0.008


def test_fits_are_the_same_on_every_run_and_thread():
    with ThreadPoolExecutor(3) as pool:
        for fit in pool.map(lambda _: fit_spheres(*SUZANNE), range(3)):
            assert np.array_equal(fit.leaves, suzanne_fit().leaves)


def test_a_ball_gets_its_exact_sphere():
    fit = fit_spheres(*moved(shape("ball", 0.3), (5, 6, 7)), 64, 0.0)
    assert fit.is_ball and fit.levels == 1
    assert fit.leaves == pytest.approx(np.array([[5, 6, 7, 0.3]]), abs=1e-9)


def test_other_shapes_with_vertices_on_a_sphere_are_no_balls():
    vertices, triangles = shape("ball", 1.0)
    fishbowl = vertices, triangles[vertices[triangles, 2].max(axis=1) < 0.95]
    for mesh in (CUBE, fishbowl, shape("cylinder", 1.0, 2.0), (vertices * (1, 1, 1.05), triangles)):
        assert fit_ball(*mesh) is None


@pytest.mark.parametrize(
    ("mesh", "expected"),
    [
        (SUZANNE, True),
        (RING, True),
        (shape("torus", 1.0, 0.1, 16, 8), True),
        (shape("torus", 1.0, 0.3, 20, 10), True),
        (moved(RING, scale=(1.6, 1, 1)), True),
        (moved(shape("ball", 1.0), scale=(1, 1, 1.5)), True),
        (CUBE, False),
        (subdivided(CUBE, 3), False),
        (rounded_drum(1.0, 2.0, 0.4), False),
        (shape("box", 2.0, 0.3, 0.05), False),
        (shape("plane", 1.0, 1.0), False),
        (shape("cylinder", 0.02, 2.0), False),
        (shape("cylinder", 1.0, 2.0), False),
        (shape("cylinder", 1.0, 0.1), False),
        (lathe((0, 0), (1, 0), (0, 2)), False),
        (shape("cup", 1.0, 1.2, 2.0, 0.1), False),
        (shape("bowl", 1.0, 0.1), False),
        (shape("torus", 1.0, 0.01), False),
        (shape("chair"), False),
    ],
)
def test_spheres_suit_only_plump_round_shapes(mesh, expected):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    assert suits_spheres(*mesh) == suits_spheres(mesh[0] @ turn * 0.01, mesh[1]) == expected


@pytest.mark.parametrize("count", [1, 2, 5, 64, 333])
@pytest.mark.parametrize(("scale", "margin"), [(1.0, 0.0), (0.3, 0.0), (2.0, 0.5)])
def test_each_level_is_the_smallest_around_the_leaves_below(count, scale, margin):
    random = np.random.default_rng(count)
    given_leaves = np.column_stack([random.normal(size=(count, 3)), random.uniform(0.01, 1, count)])
    fit = Fit(given_leaves, np.zeros(count), 0.0, False, True)
    leaves, above = fit.spheres(-1, scale, margin), np.arange(count)
    assert leaves[:, 3] == pytest.approx(given_leaves[:, 3] * scale + margin)
    assert len(fit.spheres(0)) == 1
    nudges = np.vstack([np.zeros(3), random.normal(size=(50, 3)) * 0.01])
    for level in reversed(range(fit.levels - 1)):
        assert np.bincount(fit.parents(level + 1)).max() <= 4
        above = fit.parents(level + 1)[above]
        for index, sphere in enumerate(fit.spheres(level, scale, margin)):
            below = leaves[above == index]
            offsets = below[:, :3] - (sphere[:3] + nudges)[:, None]
            needed = (np.linalg.norm(offsets, axis=2) + below[:, 3]).max(axis=1)
            assert needed[0] == pytest.approx(sphere[3], rel=1e-12)
            assert needed.min() > sphere[3] * (1 - 1e-6)


def test_enclosing_regular_points_finds_their_circumsphere():
    for vertices, _ in (CUBE, shape("ball", 1.0), shape("cylinder", 1.0, 0.1)):
        (sphere,) = enclosing_spheres(np.pad(vertices, ((0, 0), (0, 1))), np.zeros(1, int))
        assert sphere == pytest.approx([0, 0, 0, np.linalg.norm(vertices[1])], abs=1e-3)


@pytest.mark.parametrize(
    ("leaves", "overshoots"),
    [
        (np.ones((0, 4)), []),
        (np.ones((2, 3)), [0, 0]),
        (np.ones((2, 4)), [0]),
        ([[0, 0, np.nan, 1]], [0]),
        ([[0, 0, 0, -1]], [0]),
        (np.ones((MAX_SPHERES + 1, 4)), np.zeros(MAX_SPHERES + 1)),
    ],
)
def test_damaged_numbers_make_no_fit(leaves, overshoots):
    with pytest.raises(ValueError):
        Fit(leaves, overshoots, 0.0, False, False)
