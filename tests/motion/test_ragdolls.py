"""How limp ragdolls fall and come to rest, as their skins and bones are shown."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.host.live import sessions
from collide_addon.scenes import figures, meshes, ragdolls
from collide_addon.scenes.recording import go_to
from collide_addon.scenes.stage import Stage

HEIGHT = 1.8


def skin_at(stage, armature, seconds):
    go_to(stage, seconds)
    skin = armature.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([skin.matrix_world @ each.co for each in skin.data.vertices]) / stage.length


def worst_gap(stage, armatures, frames):
    """Between each bone's head and where its parent body would have it, in the result."""
    result, worst = sessions.wait(stage.scene), 0.0
    for armature in armatures:
        member, bodies = result.member_of(armature), np.array(result.bodies_of(armature))
        worlds = result.matrices(np.array(frames, float)[:, None], bodies)
        heads = (np.linalg.inv(worlds[:, member.parents[1:]]) @ worlds[:, 1:])[..., :3, 3]
        worst = max(worst, np.linalg.norm(heads - heads[0], axis=-1).max())
    return worst / stage.length


def bend(armature, name):
    """In degrees, of a knee that rests straight. Backwards is positive."""
    shin = armature.pose.bones[name]
    way = shin.parent.bone.matrix_local.to_3x3() @ (
        shin.parent.matrix.to_3x3().inverted() @ shin.vector
    )
    return math.degrees(math.atan2(way.y, -way.z))


@pytest.mark.parametrize(
    ("limbs", "height", "length"),
    [(figures.PERSON, HEIGHT, 1.0), (figures.PERSON, HEIGHT, 0.01), (figures.DOG, 0.73, 1.0)],
)
def test_dropped_on_a_floor_it_rests_on_its_skin_in_one_piece(limbs, height, length):
    stage = Stage(length)
    stage.scene.frame_end = 150
    stage.floor()
    figure = figures.add_ragdoll(stage, limbs, (0, 0, 0.5), (0.3, 0.2, 0))
    resting = skin_at(stage, figure, 5.0)
    assert np.abs(skin_at(stage, figure, 6.0) - resting).max() < 1e-3 * height
    assert abs(resting[:, 2].min()) < 0.02 * height and resting[:, 2].max() < 0.6 * height
    assert worst_gap(stage, [figure], range(1, 150)) < 1e-3 * height


def test_down_stairs_its_knees_never_bend_forwards(stage):
    stage.scene.frame_end = 150
    (person,) = ragdolls.tumble(stage)
    bends = []
    for frame in range(1, 100, 2):
        stage.scene.frame_set(frame)
        bends += [bend(person, "Shin.L"), bend(person, "Shin.R")]
    assert min(bends) > -1 and max(bends) < 141
    assert np.ptp(bends) > 10  # how far they bend is chance, but they are not locked
    assert np.abs(skin_at(stage, person, 6.0) - skin_at(stage, person, 5.0)).max() < 1e-3 * HEIGHT


@pytest.mark.parametrize("mirroring", [1, -1])
def test_limits_count_from_the_rest_pose_whatever_pose_it_starts_in(stage, mirroring):
    """It lies on its back in the air, held by its thigh, and the shin drops as far as it may."""
    stage.scene.frame_end = 40
    person = figures.add_ragdoll(stage, turn=(-math.pi / 2, 0, 0))
    person.scale.x, shin = mirroring, person.pose.bones["Shin.L"]
    shin.rotation_mode, shin.rotation_euler.x = "XYZ", 0.5
    shin.collide.max_bend = math.radians(50)
    stage.joint("FIXED", None, person, (0.18 * mirroring, 0.8, 0.0))
    stage.scene.frame_set(1)
    assert bend(person, "Shin.L") == approx(math.degrees(0.5), abs=0.1)
    stage.scene.frame_set(40)
    assert bend(person, "Shin.L") == approx(50, abs=0.5)


def test_with_no_weight_it_keeps_its_pose_and_flies_as_one(stage):
    stage.weightless()
    stage.scene.frame_end = 25
    person = figures.add_ragdoll(stage)
    arm = person.pose.bones["Upper Arm.L"]
    arm.rotation_mode, arm.rotation_euler.z = "XYZ", -1.9  # into its chest, and past its limit
    person.collide.velocity = (1, 2, 3)
    start = skin_at(stage, person, 0.0)
    assert skin_at(stage, person, 1.0) == approx(np.add(start, (1, 2, 3)), abs=1e-3)
    assert not sessions.status(stage.scene).notes


@pytest.mark.parametrize("time_scale", [1.0, 0.3])
def test_between_frames_its_limbs_stay_in_their_sockets(stage, time_scale):
    stage.scene.frame_end, stage.scene.collide.time_scale = 80, time_scale
    stage.floor()
    person = figures.add_ragdoll(stage, at=(0, 0, 1), turn=(0.4, 0.3, 0))
    for seconds in np.linspace(0.4, 0.9, 31) / time_scale:
        go_to(stage, seconds)
        for bone in person.pose.bones[1:]:
            socket = (
                bone.parent.matrix @ bone.parent.bone.matrix_local.inverted() @ bone.bone.head_local
            )
            assert (bone.head - socket).length < 1e-3 * HEIGHT


def test_reading_it_again_while_it_is_shown_changes_no_bit(stage):
    stage.scene.frame_end = 25
    stage.floor()
    person = figures.add_ragdoll(stage, at=(0, 0, 0.5))
    before = skin_at(stage, person, 1.0)
    bpy.ops.collide.add_ragdoll()
    assert (skin_at(stage, person, 1.0) == before).all()


def test_a_bare_armature_lands_on_its_capsules(stage):
    stage.scene.frame_end = 73
    stage.floor()
    figure = figures.add_figure(stage, at=(0, 0, 0.3), turn=(0.4, 0, 0), has_skin=False)
    bpy.ops.collide.add_ragdoll()
    go_to(stage, 3.0)
    heights = [(figure.matrix_world @ bone.center).z for bone in figure.pose.bones]
    assert 0.02 < min(heights) < 0.1 and max(heights) < 0.6


def test_a_heap_holds_together_and_sleeps(stage):
    stage.scene.frame_end = 240
    people = ragdolls.heap(stage, 6)
    assert worst_gap(stage, people, range(1, 240)) < 1e-3 * HEIGHT
    result = sessions.wait(stage.scene)
    assert (result.centres(216) == result.centres(240)).all()
    assert min(skin_at(stage, each, 9.0)[:, 2].min() for each in people) > -0.02 * HEIGHT
    assert not sessions.status(stage.scene).notes


def test_a_heap_keeps_its_momentum_and_its_bits_on_any_threads(stage):
    stage.weightless()
    stage.scene.frame_end = 2
    first = figures.add_ragdoll(stage)
    figures.copy_figure(stage, first, (0.2, -1, 0.3), (0, 0.5, 0)).collide.velocity = (0, 3, 0)
    stage.body(meshes.ball(0.2), (0, 1, 1), velocity=(0, -2, 0), mass=20.0)
    snapshot = sessions.wait(stage.scene).snapshot
    ends = []
    for threads in (1, 3):
        simulation = Simulation(snapshot, threads)
        ends.append([simulation.advance() for _ in range(24)][-1].states)
    masses = snapshot.bodies["mass"]
    assert masses @ ends[0]["velocity"] == approx(masses @ snapshot.bodies["velocity"], abs=0.01)
    assert np.abs(ends[0]["velocity"] - snapshot.bodies["velocity"]).mean() > 0.1  # they have met
    assert ends[0].tobytes() == ends[1].tobytes()


def test_the_example_tumbles_down_its_stairs():
    bpy.ops.collide.add_example(example="RAGDOLLS")
    stage = Stage()
    people = [obj for obj in stage.scene.objects if obj.type == "ARMATURE"]
    drops = [skin_at(stage, each, 0.0)[:, 2] - skin_at(stage, each, 4.0)[:, 2] for each in people]
    assert len(drops) == 3 and np.mean(drops, axis=1).min() > 1.0
    assert not sessions.status(stage.scene).notes
