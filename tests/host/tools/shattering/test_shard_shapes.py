"""The shapes of the pieces, for each kind of mesh and each pattern."""

from itertools import pairwise

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Euler
from pytest import approx

from collide_addon.host.tools.shattering import booleans, crumbs
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage
from tests.host.support import add, empty
from tests.host.tools.shattering.shards import is_one_closed_part, points, shatter, volume


def prop(*parts):
    return Stage().prop(meshes.join("Thing", parts))


def modified(obj, kind, **settings):
    modifier = obj.modifiers.new(kind, kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    return obj


def transformed(obj, **channels):
    for name, value in channels.items():
        setattr(obj, name, value)
    return obj


def inside_out(geometry):
    return meshes.Geometry("Hollow", geometry.vertices, [face[::-1] for face in geometry.faces])


def text(extrude):
    bpy.ops.object.text_add()
    data = bpy.context.object.data
    data.body, data.extrude, data.resolution_u = "B8i", extrude, 3
    return bpy.context.object


def assert_sound(pieces, expected):
    volumes = [volume(piece) for piece in pieces]
    assert all(map(is_one_closed_part, pieces)) and min(volumes) > 0
    assert sum(volumes) == approx(expected, rel=1e-3)


@pytest.fixture(params=booleans.solvers())
def solver(request, monkeypatch):
    """Blender 4.2 has only the exact one."""
    monkeypatch.setattr(booleans, "solvers", lambda: [request.param])


CLOSED = {
    "torus": lambda: prop(meshes.torus(1, 0.3, 16, 8)),
    "cup": lambda: prop(meshes.cup(0.8, 1, 2, wall=0.05)),
    "hollow": lambda: modified(add("ico_sphere"), "SOLIDIFY", thickness=0.1),
    "apart": lambda: modified(add("cube"), "ARRAY", count=3, relative_offset_displace=(2, 0, 0)),
    "stacked": lambda: modified(add("cube"), "ARRAY", count=3),
    "tiny": lambda: prop(meshes.cube(0.01).moved((0.3, 0, 0))),
    "huge": lambda: transformed(add("cone"), scale=(50, 50, 50), location=(300, 0, 0)),
    "mirrored": lambda: transformed(add("cone"), scale=(-3, 1, 0.2), rotation_euler=(1, 2, 3)),
    "sheared": lambda: transformed(
        add("cone"), parent=empty(scale=(1, 3, 1)), rotation_euler=(0.5, 0, 0.7)
    ),
}


@pytest.mark.parametrize("kind", CLOSED)
def test_pieces_are_closed_single_and_fill_the_original(kind):
    obj = CLOSED[kind]()
    expected, before = volume(obj), points(obj)
    pieces = shatter(obj, count=20)
    assert 20 <= len(pieces) <= 35
    assert_sound(pieces, expected)
    for extreme in (np.min, np.max):
        assert extreme(points(*pieces), axis=0) == approx(
            extreme(before, axis=0), rel=1e-5, abs=1e-6
        )


def test_text_is_sewn_and_keeps_its_holes(solver):
    obj = text(0.1)
    expected = volume(obj)
    assert_sound(shatter(obj, count=12), expected)


@pytest.mark.parametrize("in_one_shell", [False, True])
def test_what_overlaps_counts_once(solver, in_one_shell):
    if in_one_shell:  # a square tube, bent round until its ends cross
        path = [(0, 1), (4, 1), (4, 4), (2, 4), (2, -2), (1, -2), (1, 5), (5, 5), (5, 0), (0, 0)]
        heights = [1, 1, 1, 2, 2, 2, 2, 1, 1, 1]
        corners = [(x, y, z * side) for side in (-0.5, 0.5) for (x, y), z in zip(path, heights)]
        ends = [(step, step + 1, 8 - step, 9 - step) for step in range(4)]
        faces = [(step, step + 10, (step + 1) % 10 + 10, (step + 1) % 10) for step in range(10)]
        faces += ends + [[corner + 10 for corner in face[::-1]] for face in ends]
        obj = prop(meshes.Geometry("Loop", np.array(corners, float), faces))
        expected = abs(volume(obj)) - 1
    else:
        obj, expected = prop(meshes.cube(2), meshes.cube(2).moved((1, 1, 1))), 8 + 8 - 1
    assert_sound(shatter(obj, count=10), expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_tilted_thing_whose_parts_only_touch_gives_sound_pieces(seed):
    """Rounding left films between the parts, and edges with four faces in the pieces."""
    legs = [meshes.box(0.2, 0.2, 1).moved((x, y, -0.6)) for x in (-0.4, 0.4) for y in (-0.4, 0.4)]
    rails = [meshes.box(0.6, 0.2, 0.2).moved((0, y, -0.2)) for y in (-0.4, 0.4)]
    obj = prop(meshes.box(1, 1, 0.2), *legs, *rails)
    obj.data.transform(Euler((0.3 + seed, 0.7, 1.1)).to_matrix().to_4x4())
    assert_sound(shatter(obj, count=20, seed=seed), 0.2 + 4 * 0.04 + 2 * 0.024)


def test_a_bubble_that_overlapping_parts_enclose_by_chance_is_filled():
    sides = [(axis, sign) for axis in np.eye(3) for sign in (-1, 1)]
    slabs = [
        meshes.box(*(2 - axis + 0.1 * n)).moved(axis * sign * (0.51 + 0.05 * n))
        for n, (axis, sign) in enumerate(sides)
    ]
    assert all(map(is_one_closed_part, shatter(prop(*slabs), count=2, seed=1)))


def test_a_hollow_stays_empty_but_a_part_hidden_in_another_is_matter():
    peg = meshes.box(4, 0.2, 0.2).moved((2, 0, 0))
    hollow = prop(meshes.cube(2), inside_out(meshes.cube(1)), peg)
    assert_sound(shatter(hollow, count=12), 8 - 1 + 3 * 0.04)
    assert_sound(shatter(prop(meshes.cube(2), meshes.cube(1), peg), count=12), 8 + 3 * 0.04)


def test_faces_that_point_inwards_make_no_difference():
    assert_sound(shatter(prop(inside_out(meshes.cube(2))), count=8), 8)


def test_suzannes_sockets_are_closed_and_her_eyes_merged(solver):
    obj = add("monkey")
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.holes_fill(mesh, edges=mesh.edges)
    pieces = shatter(obj, count=10)
    assert all(map(is_one_closed_part, pieces))
    assert sum(map(volume, pieces)) == approx(mesh.calc_volume(), rel=0.03)


def test_a_cell_that_grazes_the_surface_leaves_no_crumb(solver, monkeypatch):
    def volumes():
        ball = add("ico_sphere")
        expected, pieces = volume(ball), shatter(ball, count=80, pattern="BRICKS")
        assert_sound(pieces, expected)
        return np.array([volume(piece) for piece in pieces])

    tidy = volumes()
    monkeypatch.setattr(crumbs, "absorbed", lambda shards: shards)
    raw = volumes()
    assert raw.min() < 0.01 * np.median(raw) < tidy.min()


def test_a_sheet_gets_a_thickness_behind_its_face():
    pieces = shatter(add("plane"), count=15)
    thickness = 0.01 * np.hypot(2, 2)
    assert_sound(pieces, 4 * thickness)
    assert np.ptp(points(*pieces)[:, 2]) == approx(thickness, rel=1e-4)
    assert points(*pieces)[:, 2].max() == approx(0, abs=1e-6)


def test_the_seed_alone_decides_the_cracks():
    first, same, other = (points(*shatter(add("cube"), count=6, seed=n)) for n in (4, 4, -4))
    assert np.array_equal(first, same) and not np.array_equal(first, other)


def test_even_pieces_are_even_in_the_world_however_the_object_is_scaled():
    pieces = shatter(transformed(add("cube"), scale=(8, 1, 1)), count=60)
    sizes = np.median([np.ptp(points(piece), axis=0) for piece in pieces], axis=0)
    volumes = [volume(piece) for piece in pieces]
    assert len(pieces) == 60 and sizes.max() < 1.6 * sizes.min()
    assert max(volumes) < 15 * min(volumes)


def sizes_near_and_far(pieces, point):
    by_distance = sorted(pieces, key=lambda each: np.linalg.norm(points(each).mean(0) - point))
    return [
        np.mean([volume(each) for each in some]) for some in (by_distance[:8], by_distance[-8:])
    ]


def test_pieces_gather_round_the_cursor(scene):
    slab = transformed(add("cube"), scale=(2, 0.1, 2), location=(5, 0, 0), rotation_euler=(0, 2, 0))
    scene.cursor.location = (6, -0.1, 1)
    near, far = sizes_near_and_far(shatter(slab, count=60, pattern="CURSOR"), (6, 0, 1))
    assert far > 8 * near


def test_pieces_gather_where_a_falling_beam_will_strike(scene):
    stage = Stage()
    scene.frame_end = 20
    stage.collider(meshes.ball(0.2), (1.5, 0, 0))
    beam = stage.body(meshes.box(4, 1, 0.2), (0, 0, 1.5))
    scene.frame_set(20)
    pieces = shatter(beam, count=50, pattern="IMPACT")
    scene.frame_set(1)
    near, far = sizes_near_and_far(pieces, (1.5, 0, 1.4))
    assert far > 4 * near


@pytest.mark.parametrize(("grain", "axis"), [("LONGEST", 1), ("Z", 2)])
def test_splinters_run_along_the_grain(grain, axis):
    pieces = shatter(prop(meshes.box(2, 3, 2)), count=60, pattern="SPLINTERS", grain=grain)
    sizes = np.median([np.ptp(points(piece), axis=0) for piece in pieces], axis=0)
    assert sizes[axis] > 2.5 * np.delete(sizes, axis).max()
    assert_sound(pieces, 12)


@pytest.mark.parametrize("lying", [False, True])
def test_bricks_are_boxes_in_level_courses_that_break_their_joints(solver, lying):
    wall = prop(meshes.box(3, 1.5, 0.2) if lying else meshes.box(0.2, 3, 1.5))
    wall.rotation_euler = (np.pi / 2, 0, np.pi / 2) if lying else (0, 0, 0)
    pieces = shatter(wall, count=60, pattern="BRICKS")
    assert_sound(pieces, 0.9)
    assert len(pieces) == approx(60, abs=8)
    joints = {}
    for piece in pieces:
        low, high = points(piece).min(axis=0), points(piece).max(axis=0)
        assert volume(piece) == approx(np.prod(high - low), rel=1e-3)
        joints.setdefault(round(low[2], 3), set()).add(round(low[1], 3))
    courses = [joints[height] - {-1.5} for height in sorted(joints)]
    assert len(courses) > 4 and all(a.isdisjoint(b) for a, b in pairwise(courses))


def test_bricks_whose_joints_lie_in_the_faces_leave_no_films(solver):
    steps = prop(meshes.box(3, 1.5, 1), meshes.box(1.5, 1.5, 1).moved((0.75, 0, 1)))
    for count in (3, 20):
        twin = steps.copy()
        bpy.context.collection.objects.link(twin)
        pieces = shatter(twin, count=count, pattern="BRICKS")
        assert_sound(pieces, 4.5 * 1.5)
        assert min(map(volume, pieces)) > 0.01
