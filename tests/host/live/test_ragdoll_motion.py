"""Ragdolls with animation of their own, as the preview and a bake show them.

The reference is a twin of the armature, with the same animation and no part in the simulation.
"""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.host.blender import actions
from collide_addon.host.live import sessions
from collide_addon.scenes import figures, meshes
from collide_addon.scenes.stage import Stage
from tests.host.live.test_directing import twin_of
from tests.host.support import description, drive, empty, key_linear, notes, push_down, reopen

SPEED = 1.5  # of the walk, along -y


@pytest.fixture
def stage(scene):
    scene.frame_end = 48
    stage = Stage()
    stage.floor()
    return stage


def walk(armature):
    """It glides along, swinging its legs."""
    key_linear(armature, "location", {1: (0, 0, 0), 97: (0, -4 * SPEED, 0)})
    for side, sign in (("L", 1), ("R", -1)):
        bone = armature.pose.bones[f"Thigh.{side}"]
        bone.rotation_mode = "XYZ"
        for step, frame in enumerate(range(1, 100, 12)):
            bone.rotation_euler.x = 0.4 * sign * (-1) ** step
            bone.keyframe_insert("rotation_euler", frame=frame)


@pytest.fixture
def walker(stage):
    walk(armature := figures.add_ragdoll(stage))
    return armature


def pose(armature, frame=None):
    """(bones, 4, 4) in the world."""
    if frame is not None:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    return np.array([armature.matrix_world @ bone.matrix for bone in armature.pose.bones])


def distance(armature, twin, frame):
    return np.linalg.norm((pose(armature, frame) - pose(twin))[:, :3, 3], axis=1).max()


def height(armature, frame):
    return pose(armature, frame)[:, 2, 3].max()


def whole_description():
    described = description()
    bones = [
        [bone.matrix_basis.copy(), bone.matrix.copy(), set(bone.keys()) - {"collide"}]
        + [(each.name, each.enabled, each.influence) for each in bone.constraints]
        for obj in bpy.data.objects
        if obj.type == "ARMATURE"
        for bone in obj.pose.bones
    ]
    return described, bones


def assert_bake_matches(armature, times=1):
    frames = range(1, bpy.context.scene.frame_end + 1, 3)
    sessions.wait(bpy.context.scene)
    before, shown = whole_description(), [pose(armature, frame) for frame in frames]
    for _ in range(times):
        assert bpy.ops.collide.bake() == {"FINISHED"}
        assert np.abs(np.subtract([pose(armature, each) for each in frames], shown)).max() < 2e-4
        assert "overrides" not in notes()
    assert bpy.ops.collide.clear_bake() == {"FINISHED"}
    assert whole_description() == before


def test_it_goes_limp_at_its_start_frame_with_the_speed_that_it_had(stage, walker):
    stage.weightless()
    stage.objects[0].location.z = -5
    walker.collide.start_frame, twin = 19, twin_of(walker)
    walker.collide.ragdoll.friction = walker.collide.ragdoll.damping = 0.0
    for frame in (7.5, 19, 12):
        assert distance(walker, twin, frame) == 0.0
    assert 0.0 < distance(walker, twin, 19.5) < 0.002
    result = sessions.wait(stage.scene)
    bodies = np.array(result.bodies_of(walker))
    assert pose(walker, 30)[0] == approx(result.matrices(30, bodies[0]), abs=1e-5)
    moves = result.centres(43, bodies) - result.centres(19, bodies)
    drift = np.average(moves, axis=0, weights=result.snapshot.bodies["mass"][bodies])
    assert drift == approx([0, -SPEED, 0], abs=0.02)  # the legs' swings cancel out
    assert_bake_matches(walker)


def test_the_preview_leaves_no_trace(walker, tmp_path):
    sessions.wait(bpy.context.scene)
    before = whole_description()
    assert height(walker, 48) < 0.6
    assert whole_description() == before
    pose(walker, 48)
    name = walker.name
    walker = reopen(tmp_path).objects[name]
    assert height(walker, 48) < 0.6
    assert whole_description()[1] == before[1]


def throw_at(stage, seconds, mass):
    """A ball that meets the walker's chest then."""
    start = (0, -SPEED * seconds - 0.3 - 8 * 0.25, 1.3)
    release = round(stage.frame_at(seconds - 0.25))
    ball = stage.body(
        meshes.ball(0.15), start, velocity=(0, 8, 1.2), mass=mass, start_frame=release
    )
    return ball


@pytest.mark.parametrize("by", ["ball", "collider"])
def test_on_hit_it_walks_until_something_strikes_it(stage, walker, by):
    walker.collide.start_on_hit, twin = True, twin_of(walker)
    stage.scene.frame_end = 72
    if by == "ball":
        throw_at(stage, 1.0, mass=20)
    else:
        bat = stage.collider(meshes.box(2, 0.1, 0.1))
        stage.animate(bat, "location", {0: (0, -5.7, 1.3), 1.2: (0, -0.9, 1.3)})
    for frame in (5, 17.3, 23):
        assert distance(walker, twin, frame) == 0.0
    assert pose(walker, 32)[2, 1, 3] > pose(twin)[2, 1, 3] + 0.2  # its chest is knocked back
    assert height(walker, 72) < 0.6
    assert_bake_matches(walker)


def test_a_restored_state_knows_of_the_hit(stage, walker):
    walker.collide.start_on_hit = True
    throw_at(stage, 0.5, mass=20)
    snapshot = sessions.wait(stage.scene).snapshot
    whole, again, states = Simulation(snapshot), Simulation(snapshot), []
    for _ in range(24):
        states.append(whole.state())
        whole.advance()
    first = next(frame for frame, state in enumerate(states) if len(state.struck))
    for frame in (first, 4, first + 3):
        again.restore(states[frame])
        for _ in range(frame, 24):
            again.advance()
        assert again.state().first_difference(whole.state()) is None


def test_with_muscle_it_takes_a_hit_recovers_and_falls_when_that_is_keyed_off(stage, walker):
    stage.scene.frame_end = 96
    stage.key(walker.collide.ragdoll, "muscle", {0: 0.7, 2.0: 1.0, 2.5: 0.0})
    twin = twin_of(walker)
    throw_at(stage, 0.5, mass=40)
    lag = distance(walker, twin, 8)
    assert lag < SPEED / 12 and distance(walker, twin, 32) < 1.2 * lag
    assert max(distance(walker, twin, frame) for frame in range(13, 20)) > 2 * lag
    assert distance(walker, twin, 58) < 0.01
    assert height(walker, 96) < 0.6


def test_firm_limbs_pass_through_each_other_as_they_are_animated(stage):
    armature = figures.add_ragdoll(stage, at=(0, 0, 1))
    armature.collide.ragdoll.muscle, armature.pose.bones["Thigh.L"].rotation_mode = 1.0, "XYZ"
    for sign in (1, -1):  # one of the two ways leads through the other leg
        turns = {1: (0, 0, 0), 13: (0, 0, 0.3 * sign)}
        key_linear(armature, 'pose.bones["Thigh.L"].rotation_euler', turns)
        assert distance(armature, twin_of(armature), 24) < 0.005


def test_only_a_tail_swings(stage):
    dog = figures.add_ragdoll(stage, figures.DOG)
    key_linear(dog, "location", {1: (0, 0, 0), 13: (1, 0, 0)})
    dog.collide.animated = dog.pose.bones["Tail"].collide.use_muscle = True
    twin, is_tail = twin_of(dog), np.array(["Tail" in bone.name for bone in dog.pose.bones])
    for frame in (6, 9.4, 20):
        apart = np.abs(pose(dog, frame) - pose(twin)).max(axis=(1, 2))
        assert apart[~is_tail].max() < 1e-4 and apart[is_tail].min() > 0.05
    key_linear(dog, 'pose.bones["Tail"].collide_muscle', {25: 0.0, 30: 1.0})
    assert distance(dog, twin, 48) < 0.002
    assert_bake_matches(dog)


def test_it_is_caught_and_gets_up_again(stage, walker):
    walker.collide.blend_frames = 12
    stage.key(walker.collide, "animated", {0: True, 0.25: False, 1.25: True})
    twin = twin_of(walker)
    assert distance(walker, twin, 30) > 0.5
    assert distance(walker, twin, 42.5) < 0.02 and distance(walker, twin, 43) == 0.0
    assert_bake_matches(walker)


def test_it_overrules_ik_drivers_and_constraints_in_a_scaled_rig(stage):
    armature = figures.add_figure(stage, at=(0, 0, 0.5), turn=(0.3, 0, 1))
    armature.scale, bones = (0.5, 0.5, 0.5), armature.pose.bones
    reach = bones["Forearm.L"].constraints.new("IK")
    reach.target, reach.chain_count = empty(location=(0.2, 0, 1.1)), 2
    bones["Head"].constraints.new("DAMPED_TRACK").target = reach.target
    drive(bones["Spine"], "rotation_quaternion", "frame / 200", 1)
    bones["Shin.R"].rotation_mode, bones["Shin.L"].rotation_mode = "AXIS_ANGLE", "ZXY"
    bpy.ops.collide.add_ragdoll()
    result = sessions.wait(stage.scene)
    shown = dict(zip(bones.keys(), pose(armature, 40)))
    for name, body in zip(result.member_of(armature).bones, result.bodies_of(armature)):
        assert shown[name] == approx(result.matrices(40, body), abs=1e-3)
    assert_bake_matches(armature, times=2)


def test_a_solo_nla_track_leads_it_and_comes_back_after_a_bake(walker):
    walker.collide.start_frame, push_down(walker).is_solo = 10, True
    assert pose(walker, 48)[0, 1, 3] < -SPEED * 9 / 24
    assert_bake_matches(walker)


def test_undo_takes_a_bake_back(walker):
    name, shown = walker.name, pose(walker, 30)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    bpy.ops.collide.bake("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    walker = bpy.data.objects[name]
    assert np.array_equal(pose(walker, 30), shown)
    pose(walker, 1)
    assert len(bpy.data.objects) == 3 and not any(bone.constraints for bone in walker.pose.bones)


def test_reduced_keys_keep_within_the_tolerance(walker):
    shown = [pose(walker, frame)[:, :3, 3] for frame in range(1, 49)]
    bpy.ops.collide.bake(tolerance=0.02)
    baked = [pose(walker, frame)[:, :3, 3] for frame in range(1, 49)]
    assert np.linalg.norm(np.subtract(baked, shown), axis=2).max() < 0.02
    assert np.mean([len(curve.keyframe_points) for curve in actions.curves_of(walker)]) < 0.75 * 48


def test_clear_bake_finds_a_renamed_bone_after_reopening(walker, tmp_path):
    name, before = walker.name, pose(walker, 1)
    bpy.ops.collide.bake()
    pose(walker, 40)
    walker.data.bones["Head"].name = "Skull"
    walker = reopen(tmp_path).objects[name]
    bpy.ops.collide.clear_bake()
    assert pose(walker, 1) == approx(before, abs=1e-6)
    assert not any("Skull" in curve.data_path for curve in actions.curves_of(walker))


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="needs other export settings: see the manual")
@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_the_baked_skin_survives_export(walker, suffix, tmp_path):
    def skin_boxes():
        boxes, skin = [], bpy.data.objects["Skin"]
        for frame in (5, 20, 48):
            bpy.context.scene.frame_set(frame)
            mesh = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            points = np.array([skin.matrix_world @ vertex.co for vertex in mesh.vertices])
            boxes.append([points.min(axis=0), points.max(axis=0)])
        return np.array(boxes)

    walker.collide.start_frame, path = 10, str(tmp_path / f"baked.{suffix}")
    shown = skin_boxes()
    bpy.ops.collide.bake()
    if suffix == "glb":
        bpy.ops.export_scene.gltf(filepath=path, export_animation_mode="ACTIVE_ACTIONS")
    else:
        single = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
        bpy.ops.export_scene.fbx(filepath=path, bake_anim_simplify_factor=0.0, **single)
    bpy.ops.wm.read_homefile(use_empty=True)
    if suffix == "glb":
        bpy.ops.import_scene.gltf(filepath=path)
    else:
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0.0)
    assert skin_boxes() == approx(shown, abs=1e-3)
