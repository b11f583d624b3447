"""The probe against geometry and brute force, and the compiled kernels against the probe."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector

from collide_addon import api
from collide_addon.engine.fitting.hierarchy import Fit
from collide_addon.host.inspection import contacts, probe
from collide_addon.host.live import sessions
from collide_addon.host.reading import fits
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


def random_fit(chance, count):
    leaves = np.column_stack([chance.uniform(-1, 1, (count, 3)), chance.uniform(0.1, 0.3, count)])
    return Fit(leaves, np.zeros(count), 0.0, False, True)


def random_pose(chance):
    turn, scale = Euler(chance.uniform(-3, 3, 3)), [chance.uniform(0.5, 2)] * 3
    return Matrix.LocRotScale(chance.uniform(-1, 1, 3), turn, scale)


def probed(*objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]
    sessions.wait(bpy.context.scene)
    return contacts.probe_selection(bpy.context.scene, bpy.context.view_layer)


def test_a_velocity_into_the_contact_is_mirrored_and_one_out_of_it_is_kept():
    normal = Vector((0.6, 0.8, 0.0))
    assert probe.reflect(Vector((-5, 0, 2)), normal)[:] == pytest.approx((-1.4, 4.8, 2))
    assert probe.reflect(Vector((5, 0, 2)), normal)[:] == (5, 0, 2)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("side", [1, -1])
def test_boxes_flip_one_component(axis, side):
    offset, velocity, one = Vector((0.3, 0.2, 0.1)), Vector((1, 2, 3)) * -side, Vector((1, 1, 1))
    offset[axis] = 2 * side
    [contact] = probe.box_contacts(probe.Box(offset - one, offset + one), probe.Box(-one, one))
    expected = velocity.copy()
    expected[axis] *= -1
    assert probe.reflect(velocity, contact.normal) == expected


@pytest.mark.parametrize("counts", [(1, 40), (2, 3), (17, 64), (100, 33)])
def test_descent_finds_what_brute_force_finds(counts):
    chance, total = np.random.default_rng(counts), 0
    for _ in range(8):
        sides, placed = [], []
        for count in counts:
            fit, pose = random_fit(chance, count), random_pose(chance)
            sides += [contacts.sphere_tree(fit, 1.5, 0.05), pose]
            centres = np.array([pose @ Vector(leaf[:3]) for leaf in fit.leaves])
            placed.append((centres, (fit.leaves[:, 3] * 1.5 + 0.05) * pose.to_scale().x))
        (a, a_radii), (b, b_radii) = placed
        gaps = np.linalg.norm(a[:, None] - b, axis=2) - a_radii[:, None] - b_radii
        found = sorted(contact.gap for contact in probe.sphere_contacts(*sides))
        assert found == pytest.approx(np.sort(gaps[gaps <= 0]), abs=1e-5)
        total += len(found)
    assert total


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("target", ["spheres", "surface", "boxes"])
def test_the_kernels_first_impact_is_the_probes(scene, target, seed):
    """Found here by moving the body along its line until the probe says that it touches."""
    chance, stage = np.random.default_rng(seed), Stage()
    scene.frame_end, scene.collide.motion = 30, "REFLECT"
    scene.collide.response = "AABB" if target == "boxes" else "SPHERE"
    heading = Vector(chance.normal(size=3)).normalized()
    start, velocity = -4 * heading + Vector(chance.uniform(-0.3, 0.3, 3)), 4 * heading
    turns = chance.uniform(-3, 3, (2, 3))
    body = stage.body(meshes.suzanne(2), start, turns[0], velocity=velocity, shape="SPHERES")
    shape = "MESH" if target == "surface" else "SPHERES"
    other = stage.collider(meshes.torus(0.7, 0.3), turn=turns[1], shape=shape)
    impact = api.events(scene)[0]
    mover, fixed = fits.require_fit(body), fits.require_fit(other)
    pose, fixed_pose = body.matrix_world.copy(), other.matrix_world.copy()
    root, fixed_root = contacts.sphere_tree(mover.fit), contacts.sphere_tree(fixed.fit)
    surface = probe.BVHTree.FromPolygons(fixed.vertices.tolist(), fixed.triangles.tolist())

    def box(found, matrix):
        points = found.vertices @ np.array(matrix)[:3, :3].T + matrix.translation
        return probe.Box(Vector(points.min(axis=0)), Vector(points.max(axis=0)))

    def touching(seconds):
        moved = Matrix.Translation(velocity * seconds) @ pose
        if target == "boxes":
            return list(probe.box_contacts(box(mover, moved), box(fixed, fixed_pose)))
        if target == "surface":
            return list(probe.surface_contacts(root, moved, surface, fixed_pose))
        return list(probe.sphere_contacts(root, moved, fixed_root, fixed_pose))

    late = next(seconds for seconds in np.arange(0, 1.2, 0.004) if touching(seconds))
    early = late - 0.004
    for _ in range(10):
        middle = (early + late) / 2
        early, late = (early, middle) if touching(middle) else (middle, late)
    contact = touching(late)[0]

    # The engine may simplify a surface by a thousandth of its size, which tilts its faces.
    near, turned = (0.01, 0.05) if target == "surface" else (0.001, 0.002)
    assert (impact.frame - 1) / 24 * velocity.length == pytest.approx(late * 4, abs=near)
    assert (impact.normal - contact.normal).length < turned
    assert (impact.point - contact.point).length < near + turned * 0.3
    result = sessions.wait(scene)
    after = Vector(result.knots()[0]["velocity"])
    assert (after - probe.reflect(velocity, contact.normal)).length < 2 * turned * velocity.length


def test_hand_posed_balls_show_their_normal_and_reflection(scene):
    scene.frame_end, stage = 2, Stage()
    ball = stage.body(meshes.ball(1), (1.2, 1.6, 0), velocity=(-5, 0, 0))
    stage.collider(meshes.ball(1))
    [found] = probed(ball)
    assert found.contacts[0].normal[:] == pytest.approx((0.6, 0.8, 0), abs=1e-4)
    assert found.contacts[0].point[:] == pytest.approx((0.6, 0.8, 0), abs=1e-4)
    assert found.reflected[:] == pytest.approx((-1.4, 4.8, 0), abs=1e-3)
    ball.location.x = 1.3
    assert probed(ball) == []


def test_a_keyframed_object_comes_in_as_its_keys_say(scene):
    scene.frame_end, scene.collide.preview, stage = 30, False, Stage()
    ball = stage.collider(meshes.ball(1))
    stage.animate(ball, "location", {0: (-3, 0, 5), 1: (3, 0, -3)})
    stage.floor()
    scene.frame_set(13)
    [found] = probed(ball)
    assert found.incoming[:] == pytest.approx((6, 0, -8), rel=1e-2)
    assert found.reflected[:] == pytest.approx((6, 0, 8), rel=1e-2)


@pytest.mark.parametrize("response", ["SPHERE", "AABB"])
def test_an_impact_between_frames_is_shown_for_a_moment(scene, response):
    scene.frame_end, scene.collide.motion, scene.collide.response = 30, "REFLECT", response
    stage = Stage()
    ball = stage.body(meshes.ball(0.5), velocity=(1, 0, -8))
    stage.collider(meshes.cube(6))
    for frame, count in ((8, 0), (9, 1), (20, 0), (10, 1)):  # it hits the room's floor at 8.5
        scene.frame_set(frame)
        found = probed(ball)
        assert len(found) == count
    assert found[0].contacts[0].point[:] == pytest.approx((2.5 / 8, 0, -3), abs=1e-3)
    assert found[0].reflected[:] == pytest.approx((1, 0, 8), abs=0.01)


def test_a_fitted_cube_touches_by_its_corners_and_not_by_its_spheres(scene):
    scene.frame_end, stage = 30, Stage()
    cube, floor = stage.body(meshes.cube(2), (0, 0, 1.05), bounce=0), stage.floor()
    stage.fit()
    assert probed(cube) == []  # its spheres are in the floor already
    for frame in (4, 30):  # at the impact, and at rest
        scene.frame_set(frame)
        for obj, up in ((cube, 1), (floor, -1)):
            [found] = probed(obj)
            assert found.contacts[0].normal[:] == pytest.approx((0, 0, up), abs=1e-3)
            assert all(abs(each.point.z) < 0.01 and not each.spheres for each in found.contacts)


def test_objects_in_different_groups_do_not_touch(scene):
    scene.frame_end, stage = 2, Stage()
    ball, floor = stage.body(meshes.ball(1), (0, 0, 1)), stage.floor()
    assert len(probed(floor)) == 1
    ball.collide.groups = [index == 1 for index in range(20)]
    assert probed(floor) == []


def test_a_large_overlapping_selection_takes_a_bounded_number_of_tests(scene, monkeypatch):
    scene.frame_end, stage, shape, tests = 1, Stage(), meshes.suzanne(2), []
    heap = [stage.body(shape, (0.01 * i, 0, 0), shape="SPHERES") for i in range(30)]
    measure = probe.gap_between
    monkeypatch.setattr(probe, "gap_between", lambda *pair: tests.append(1) or measure(*pair))
    assert probed(*heap)
    assert len(tests) < 3000
