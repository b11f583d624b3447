"""Which bodies touch and over what area, against what their construction says."""

import itertools

import bpy  # noqa: F401  (makes bmesh importable)

# isort: split
import bmesh
import numpy as np
import pytest

from collide_addon.engine.geometry.bonding import find_bonds
from collide_addon.engine.geometry.box_forest import forest_of, overlaps
from collide_addon.engine.geometry.clean import weld
from collide_addon.engine.maths import rotations
from collide_addon.engine.model import Shape, new_bodies
from tests.engine.solids import lathe, mixed_normals, shape, subdivided

BRICK = np.array([0.2, 0.1, 0.06])
ASKEW = rotations.from_vectors(np.array([0.3, -0.8, 0.5]))


def bonds_of(*placed, colliders=0, scale=1.0, turn=(1, 0, 0, 0), shift=0.0):
    """Of (mesh, position) pairs, by pair. The whole is scaled, turned and shifted, and put back."""
    turn, bodies = np.array(turn, float), new_bodies(len(placed))
    shapes = [Shape(*weld(np.float32(mesh[0]), mesh[1])) for mesh, _ in placed]
    places = np.array([at for _, at in placed], float)
    bodies["position"] = np.float32((rotations.rotate(turn, places) + shift) * scale)
    bodies["shape"], bodies["scale"], bodies["rotation"] = range(len(placed)), scale, turn
    bodies["dynamic"][:colliders] = False
    search = find_bonds(shapes, bodies, 0.05)
    with pytest.raises(StopIteration) as stop:
        while True:
            assert 0.0 <= next(search) <= 1.0
    bonds, back = stop.value.value, rotations.inverse(turn)
    assert bodies["dynamic"][bonds["first"]].all()
    bonds["point"] = rotations.rotate(back, bonds["point"] / scale - shift)
    bonds["normal"] = rotations.rotate(back, bonds["normal"])
    bonds["normal"] *= np.sign(bonds["first"] - bonds["second"])[:, None]  # towards the later
    bonds["area"] /= scale**2
    by_pair = {tuple(sorted((int(bond["first"]), int(bond["second"])))): bond for bond in bonds}
    assert len(by_pair) == len(bonds)
    return by_pair


def voronoi(count):
    """A unit cube's cells, and the area that each pair shares."""
    seeds, cells, areas = np.random.default_rng(1).uniform(-0.5, 0.5, (count, 3)), [], {}
    for index, seed in enumerate(seeds):
        mesh = bmesh.new()
        bmesh.ops.create_cube(mesh, size=1.0)
        for other in np.argsort(np.linalg.norm(seeds - seed, axis=1))[1:50].tolist():
            plane = {"plane_co": (seed + seeds[other]) / 2, "plane_no": seeds[other] - seed}
            every = [*mesh.verts, *mesh.edges, *mesh.faces]
            cut = bmesh.ops.bisect_plane(mesh, geom=every, clear_outer=True, **plane)["geom_cut"]
            if edges := [each for each in cut if isinstance(each, bmesh.types.BMEdge)]:
                for face in bmesh.ops.contextual_create(mesh, geom=edges)["faces"]:
                    face.material_index = other + 1
        areas |= {(index, f.material_index - 1): f.calc_area() for f in mesh.faces}
        mesh.verts.index_update()
        triangles = [[loop.vert.index for loop in loops] for loops in mesh.calc_loop_triangles()]
        cells.append(((np.array([v.co for v in mesh.verts]) - seed, np.array(triangles)), seed))
    return cells, {pair: area for pair, area in areas.items() if pair[0] < pair[1]}


@pytest.mark.parametrize("dimensions", [1, 3, 6])
def test_a_forest_finds_the_boxes_that_trying_every_pair_does(dimensions):
    random, counts = np.random.default_rng(dimensions), np.array([1, 70, 2, 33])
    low = random.random((counts.sum(), dimensions), np.float32)
    high, groups = (
        low + np.float32(0.4) * random.random(low.shape, np.float32),
        np.repeat(range(4), counts),
    )
    bounds = forest_of(low, counts).bounds(low, high)
    found = np.hstack([*overlaps(bounds, bounds, *np.triu_indices(4, 1))]).T.tolist()
    meet = ((low[:, None] <= high) & (low <= high[:, None])).all(axis=2) & (
        groups[:, None] < groups
    )
    assert sorted(found) == np.argwhere(meet).tolist()


@pytest.mark.parametrize("scale", [0.01, 100.0])
def test_voronoi_cells_share_the_areas_of_their_faces(scale):
    cells, areas = voronoi(40)
    bonds = bonds_of(*cells, scale=scale, turn=ASKEW, shift=20.0)
    for pair in areas.keys() | bonds.keys():
        found = bonds[pair]["area"] if pair in bonds else 0.0
        assert found == pytest.approx(areas.get(pair, 0.0), rel=1e-3, abs=2e-4)
    for (one, other), bond in bonds.items():
        between = cells[other][1] - cells[one][1]
        assert bond["normal"] @ between / np.linalg.norm(between) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("gap", [0.0, 0.01, -0.002])
def test_a_brick_is_bonded_to_its_neighbours_across_mortar_and_overlaps(gap):
    brick, (x, _, z) = mixed_normals(shape("box", *BRICK)), BRICK + gap
    places = [(0, 0, 0), (x, 0, 0), (x / 2, 0, z), (x / 2, 0, 2 * z)]
    bonds = bonds_of(*((brick, at) for at in places), turn=ASKEW)
    half = (BRICK[0] - x / 2) * BRICK[1]
    expected = {(0, 1): BRICK[1] * BRICK[2], (0, 2): half, (1, 2): half, (2, 3): 0.02}
    assert {pair: bond["area"] for pair, bond in bonds.items()} == pytest.approx(expected, rel=1e-4)
    assert bonds[0, 2]["point"] == pytest.approx((x / 4, 0, z / 2), abs=1e-6)
    assert bonds[0, 2]["normal"] == pytest.approx((0, 0, 1), abs=1e-6)


def test_cubes_in_a_grid_are_not_bonded_along_edges_or_at_corners():
    places = list(itertools.product(range(3), repeat=3))
    bonds = bonds_of(*((shape("cube", 1), at) for at in places), turn=ASKEW, shift=100.0)
    assert [bond["area"] for bond in bonds.values()] == pytest.approx([1.0] * 54, rel=1e-3)


def test_thin_things_bridge_only_gaps_that_are_small_beside_their_thickness():
    plate = shape("box", 2, 2, 0.02)
    bonds = bonds_of(*((plate, (0, 0, z)) for z in (0, 0.02, 0.04, 0.08)))
    assert bonds.keys() == {(0, 1), (1, 2)}


def test_a_shim_keeps_its_neighbours_apart():
    cube, shim = shape("cube", 1), shape("box", 1, 1, 0.02)
    assert bonds_of((cube, (0, 0, 0)), (shim, (0, 0, 0.51)), (cube, (0, 0, 1.02))).keys() == {
        (0, 1),
        (1, 2),
    }


def test_a_ball_in_a_ring_s_hole_touches_nothing():
    assert not bonds_of((shape("torus", 1, 0.2), (0, 0, 0)), (shape("ball", 0.5), (0, 0, 0)))


def test_a_peg_in_a_hole_shares_its_whole_side():
    tube = lathe((0.5, -0.5), (1, -0.5), (1, 0.5), (0.5, 0.5), (0.5, -0.5))
    (bond,) = bonds_of((tube, (0, 0, 0)), (shape("cylinder", 0.495, 1), (0, 0, 0))).values()
    assert bond["area"] == pytest.approx(np.pi * 0.99, rel=0.02)
    assert np.linalg.norm(bond["normal"]) == pytest.approx(1)


def test_a_leg_stuck_deep_into_a_seat_shares_about_its_cross_section():
    seat, leg = shape("box", 1, 1, 0.4), shape("box", 0.1, 0.1, 1)
    (bond,) = bonds_of((seat, (0, 0, 0)), (leg, (0.3, 0, -0.5)), turn=ASKEW).values()
    assert bond["area"] == pytest.approx(0.01, rel=0.5)
    assert bond["point"] == pytest.approx((0.3, 0, -0.2), abs=0.01)
    assert bond["normal"] == pytest.approx((0, 0, -1), abs=0.05)


def test_a_cube_on_its_corner_is_bonded_weakly():
    vertices, triangles = shape("cube", 1)
    turn = rotations.from_vectors(np.array([1, -1, 0]) / 2**0.5 * np.arctan(2**0.5))
    tipped = rotations.rotate(turn, vertices), triangles
    (bond,) = bonds_of((shape("cube", 2), (0, 0, -1)), (tipped, (0, 0, 0.87))).values()
    assert bond["area"] < 0.1
    assert bond["point"] == pytest.approx((0, 0, 0), abs=0.1)


def test_sheets_are_bonded_edge_to_edge():
    bonds = bonds_of(*((shape("plane", 1, 1), (x, 0, 0)) for x in (0, 1, 2)), turn=ASKEW)
    assert bonds.keys() == {(0, 1), (1, 2)}
    assert bonds[0, 1]["normal"] == pytest.approx((1, 0, 0), abs=1e-5)


@pytest.mark.parametrize("side", [1, -1])
def test_a_vast_plane_anchors_from_either_side(side):
    floor, brick = shape("plane", 2000, 2000), shape("box", *BRICK)
    (bond,) = bonds_of((floor, (0, 0, 0)), (brick, (3, 4, side * 0.03)), colliders=1).values()
    assert bond["area"] == pytest.approx(0.02, rel=1e-4)
    assert bond["normal"] == pytest.approx((0, 0, side))


def test_dense_meshes_are_sampled_without_bias():
    dense = subdivided(shape("cube", 1), 6)
    (bond,) = bonds_of((dense, (0, 0, 0)), (dense, (0.5, 0, 1)), turn=ASKEW).values()
    assert bond["area"] == pytest.approx(0.5, rel=0.1)
