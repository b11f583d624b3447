"""Clean-up, orientation, mass properties and simplification."""

import numpy as np
import pytest

from collide_addon.engine.geometry.clean import MeshError, diagonal, weld
from collide_addon.engine.geometry.mass import mass_properties
from collide_addon.engine.geometry.simplify import simplify
from collide_addon.engine.geometry.topology import components, orient, sides_of
from tests.engine import solids
from tests.engine.solids import joined, mixed_normals, moved, shape, subdivided

CUBE = shape("cube", 1.0)


def volume_of(mesh):
    return (mesh[0][mesh[1][:, 0]] * solids.area_vectors(mesh)).sum() / 3


def without_top(mesh):
    return mesh[0], mesh[1][solids.area_vectors(mesh)[:, 2] < 1e-9]


def test_weld_keeps_only_the_surface():
    vertices, triangles = subdivided(CUBE, 0)
    vertices = np.vstack([vertices, [[np.nan, 0, 0], [9, 9, 9]]])
    junk = [[0, 0, 1], [0, 1, 1], triangles[3, ::-1], triangles[5]]
    welded = weld(vertices, np.vstack([triangles, junk]))
    assert (len(welded[0]), len(welded[1])) == (8, 12)
    assert np.array_equal(welded[0][welded[1]], CUBE[0][CUBE[1]])


@pytest.mark.parametrize(
    ("vertices", "triangles", "reason"),
    [
        (CUBE[0] * [1, 1, np.nan], CUBE[1], "NaN"),
        (CUBE[0] + np.inf, CUBE[1], "infinite"),
        (CUBE[0], CUBE[1] + 1, "missing"),
        (CUBE[0], CUBE[1] - 1, "missing"),
        (CUBE[0] * [1, 0, 0], CUBE[1], "no faces"),
        (CUBE[0], CUBE[1][:0], "no faces"),
    ],
)
def test_unusable_meshes_are_refused_with_the_reason(vertices, triangles, reason):
    with pytest.raises(MeshError, match=reason):
        mass_properties(vertices, triangles)


def test_components_of_a_shuffled_chain_and_a_loner():
    chain = np.random.default_rng(0).permutation(1000)
    assert components(1001, chain[:-1], chain[1:]).tolist() == [0] * 1000 + [1000]


def test_orient_winds_each_part_one_way():
    vertices, triangles = mixed_normals(joined(CUBE, moved(CUBE, 5.0, 2.0)))
    triangles, parts = orient(triangles)
    volumes = [abs(volume_of((vertices, triangles[parts == part]))) for part in (0, 1)]
    assert volumes == pytest.approx([1, 8])


@pytest.mark.parametrize("offset", [0.0, 1e6])
@pytest.mark.parametrize("spoil", [lambda m: m, lambda m: (m[0], m[1][:, ::-1]), mixed_normals])
def test_box_has_the_textbook_inertia(spoil, offset):
    mass = mass_properties(*spoil(moved(subdivided(shape("box", 1.0, 2.0, 3.0), 1), offset)))
    assert mass.volume == pytest.approx(6)
    assert mass.centre == pytest.approx([offset] * 3, abs=1e-8)
    assert mass.inertia == pytest.approx(np.diag([13, 10, 5]) / 12, abs=1e-8)


def test_torus_has_the_textbook_inertia():
    mass = mass_properties(*shape("torus", 1.0, 0.25, 128, 64))
    across, about = 1 / 2 + 5 / 8 * 0.25**2, 1 + 3 / 4 * 0.25**2
    assert mass.volume == pytest.approx(2 * np.pi**2 * 0.25**2, rel=3e-3)
    assert np.diag(mass.inertia) == pytest.approx([across, across, about], rel=1e-3)


@pytest.mark.parametrize(
    ("parts", "volume", "x"),
    [
        ([moved(CUBE, (9, 0, 0), 2.0)], 9, 8),  # apart
        ([moved(CUBE, (0.1, 0, 0), 0.5)], 7 / 8, -0.1 / 7),  # a cavity
        ([moved(CUBE, 0, 0.5), moved(CUBE, 0, 0.25)], 7 / 8 + 1 / 64, 0),  # a pea in a rattle
        ([moved(CUBE, (1, 0, 0)), moved(CUBE, (2, 0, 0))], 3, 1),  # sharing faces
        ([moved(without_top(CUBE), (0, 0, -0.75), 0.5)], 9 / 8, 0),  # a leg with no hidden face
    ],
)
def test_several_parts(parts, volume, x):
    mass = mass_properties(*mixed_normals(joined(CUBE, *parts)))
    assert (mass.volume, mass.centre[0]) == pytest.approx((volume, x), abs=1e-9)


def test_a_small_hole_leaves_a_solid_solid():
    vertices, triangles = subdivided(CUBE, 2)
    assert mass_properties(vertices, triangles[1:]).volume == pytest.approx(1)


def test_a_pot_with_a_loose_lid_is_solid():
    pot = solids.lathe((0, 0), (1, 0), (1, 1))
    lid = solids.lathe((0.98, 1.0), (0, 1.3))
    volume = mass_properties(*joined(pot, lid)).volume
    assert volume == pytest.approx(np.pi * (1 + 0.98**2 * 0.1), rel=0.01)


def test_open_surfaces_are_sheets():
    plate = mass_properties(*shape("plane", 2.0, 2.0))
    assert np.diag(plate.inertia) == pytest.approx([1 / 3, 1 / 3, 2 / 3], rel=1e-3)
    # Four walls centred at 0 and a floor at -0.5.
    assert mass_properties(*without_top(CUBE)).centre == pytest.approx([0, 0, -0.1])


@pytest.mark.parametrize(
    ("mesh", "most"),
    [(CUBE, 12), (shape("plane", 1.0, 1.0), 4), (shape("cylinder", 1.0, 2.0), 128)],
)
def test_flat_sides_collapse(mesh, most):
    simple = simplify(*subdivided(mesh, 3), 1e-3)
    assert len(simple[1]) <= most
    assert volume_of(simple) == pytest.approx(volume_of(mesh))
    assert np.abs(solids.area_vectors(simple)).sum() == pytest.approx(
        np.abs(solids.area_vectors(mesh)).sum()
    )


@pytest.mark.parametrize(
    "mesh",
    [
        shape("torus", 1.0, 0.3, 160, 60),
        subdivided(shape("suzanne", 1.0), 2),
        shape("cup", 1.0, 1.5, 2.0),
        subdivided(shape("chair"), 2),
    ],
)
def test_simplified_surface_stays_close_both_ways(mesh):
    mesh = weld(*mesh)
    tolerance = 0.002 * diagonal(mesh[0])
    simple = simplify(*mesh, tolerance)
    assert len(simple[1]) <= max(len(mesh[1]) / 8, 100)
    assert solids.distances_to(simple, mesh[0]).max() < 1.001 * tolerance
    assert solids.distances_to(mesh, solids.surface_points(simple, 3000)).max() < 1.6 * tolerance
    assert set(map(tuple, simple[0])) <= set(map(tuple, mesh[0]))
    assert set(sides_of(simple[1]).sharing) == set(sides_of(mesh[1]).sharing)
    assert np.array_equal(orient(simple[1])[0], simple[1])


def test_a_wall_thinner_than_the_tolerance_keeps_its_thickness():
    foil = simplify(*subdivided(shape("box", 1.0, 1.0, 1e-4), 2), 0.01)
    assert volume_of(foil) == pytest.approx(1e-4)
