"""What Add Ragdoll makes of different rigs, and what the settings on their bones mean."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from pytest import approx

from collide_addon.engine.model import TURN_Z
from collide_addon.host.fitting import fit_store
from collide_addon.host.inspection.joints import shown_joints_of
from collide_addon.host.live import sessions
from collide_addon.host.ragdolls import limits, rigs
from collide_addon.scenes import figures, meshes
from collide_addon.scenes.stage import Stage
from tests.host.support import notes, reopen

FORWARD = np.array([0.0, -1.0, 0.0])
MIXAMO = {"Upper Arm": "Arm", "Forearm": "ForeArm", "Thigh": "UpLeg", "Shin": "Leg"}


@pytest.fixture
def stage():
    stage = Stage()
    stage.scene.frame_end = 2
    return stage


def read(armature):
    """Its member, and its rows of the tables of bodies and of joints."""
    result = sessions.wait(bpy.context.scene, 1)
    joints = result.snapshot.joints[[obj == armature for obj in result.joints]]
    return result.member_of(armature), result.snapshot.bodies[result.bodies_of(armature)], joints


def parents(armature):
    member = read(armature)[0]
    return {name: member.bones[at] for name, at in zip(member.bones[1:], member.parents[1:])}


def hinges(armature):
    """The way in the world that each one's tip sets off as it bends."""
    bpy.context.view_layer.update()
    found = {}
    for bone in armature.pose.bones:
        if bone.collide.is_body and bone.collide.joint == "HINGE":
            way = -limits.frame_of(bone.collide.direction, bone.collide.roll)[:, 1]
            turn = (armature.matrix_world @ bone.bone.matrix_local).to_3x3()
            found[bone.name] = np.array((turn @ Vector(way)).normalized())
    return found


def volume(obj):
    import bmesh  # it can be found only once bpy is loaded

    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    return mesh.calc_volume()


def edit_bones(armature):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    yield from list(armature.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def test_each_bone_is_a_body_with_the_mass_of_its_skin_and_no_object_is_added(stage):
    person = figures.add_figure(stage)
    bpy.context.view_layer.objects.active = skin = person.children[0]
    bpy.ops.collide.add_ragdoll()
    member, bodies, joints = read(person)
    assert sorted(member.bones) == sorted(person.data.bones.keys()) and len(joints) == 15
    assert bodies["mass"].sum() == approx(1000 * volume(skin), rel=0.05)
    assert len(bpy.data.objects) == 2 and not notes()
    person.collide.use_density, person.collide.mass = False, 7.0
    assert read(person)[1]["mass"] == approx(7.0 * bodies["mass"] / bodies["mass"].sum())


@pytest.mark.parametrize("naming", ["own", "none", "imported"])
def test_knees_bend_backwards_and_elbows_forwards(stage, naming):
    person = figures.add_figure(stage)
    bones = dict(person.data.bones.items())
    for index, (name, bone) in enumerate(bones.items()):
        part, _, side = name.partition(".")
        if naming == "none":
            bone.name = f"Bone{index}"
        elif naming == "imported":
            side = {"L": "Left", "R": "Right"}.get(side, "")
            bone.name = f"mixamorig:{side}{MIXAMO.get(part, part)}"
    names = {name: bone.name for name, bone in bones.items()}
    if naming == "imported":  # in centimetres with y up, and with bones that all point one way
        applied = Matrix.Rotation(-math.pi / 2, 4, "X") @ Matrix.Scale(100.0, 4)
        person.data.transform(applied)
        person.children[0].data.transform(applied)
        person.matrix_basis = applied.inverted()
        for bone in edit_bones(person):
            bone.use_connect = False
        for bone in edit_bones(person):
            bone.tail = bone.head + Vector((0, 0, 5))
    bpy.ops.collide.add_ragdoll()
    ways = {name: way @ FORWARD for name, way in hinges(person).items()}
    expected = {"Shin.L": -1, "Shin.R": -1, "Forearm.L": 1, "Forearm.R": 1}
    assert ways == approx({names[name]: way for name, way in expected.items()}, abs=0.02)
    assert read(person)[1]["mass"].sum() == approx(67, abs=2)


def test_a_dog_has_knees_hocks_and_elbows(stage):
    ways = hinges(figures.add_ragdoll(stage, figures.DOG))
    signs = {name: np.sign(way @ FORWARD) for name, way in ways.items() if name.endswith(".L")}
    assert signs == {"Shin.L": -1, "Foot.L": 1, "Front Shin.L": 1}


@pytest.mark.parametrize("kind", ["basic_human", "basic_quadruped"])
def test_a_rigify_rig_hangs_together_by_its_deform_bones(stage, kind):
    import addon_utils  # it can be found only once bpy is loaded

    addon_utils.enable("rigify", default_set=True)
    try:
        getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
        bpy.ops.pose.rigify_generate()
    finally:
        addon_utils.disable("rigify", default_set=True)
    rig = bpy.context.object
    bpy.ops.collide.add_ragdoll()
    above, member = parents(rig), read(rig)[0]
    assert all(name.startswith("DEF-") for name in member.bones)
    assert above["DEF-shin.L"] == "DEF-thigh.L" and above["DEF-thigh.L"].startswith("DEF-spine")
    assert member.bones[member.riders["DEF-thigh.L.001"]] == "DEF-thigh.L"
    assert hinges(rig)["DEF-shin.L"] @ FORWARD < -0.5
    if kind == "basic_quadruped":  # its tail is rigged from the tip inwards
        tip, tail = member.bones.index("DEF-spine"), rig.data.bones["DEF-spine"].tail_local
        assert tip not in member.parents and member.pivots[tip] == approx(tail[:], abs=1e-4)
    else:
        assert above["DEF-upper_arm.L"] == "DEF-spine.003"


def test_controls_are_ignored_and_a_foot_under_one_hangs_from_its_shin(stage):
    person = figures.add_figure(stage)
    for bone in edit_bones(person):
        if bone.name == "Foot.L":
            bone.parent = control = person.data.edit_bones.new("Handle")
            control.head, control.tail = (1, 1, 0), (1, 1, 1)
    bpy.ops.collide.add_ragdoll()
    assert parents(person)["Foot.L"] == "Shin.L" and "Handle" not in read(person)[0].bones


def test_a_bone_that_is_switched_off_rides_with_its_parent(stage):
    person = figures.add_ragdoll(stage)
    whole = read(person)[1]["mass"].sum()
    person.pose.bones["Spine"].collide.is_body = False
    member, bodies, _ = read(person)
    assert member.riders == {"Spine": 0} and parents(person)["Chest"] == "Hips"
    assert bodies["mass"].sum() == approx(whole, rel=0.03)


def test_rigid_parts_are_its_flesh_unless_they_are_hidden_from_renders(stage):
    robot = figures.add_figure(stage, has_skin=False)
    for name in ("Chest", "Upper Arm.L", "Forearm.L"):
        part = stage.prop(meshes.box(0.1, 0.2, 0.1), (0, -0.1, 0))
        part.parent, part.parent_type, part.parent_bone = robot, "BONE", name
    bpy.ops.collide.add_ragdoll()
    member, bodies, _ = read(robot)
    assert member.bones == ["Chest", "Upper Arm.L", "Forearm.L"]
    assert bodies["mass"] == approx([2.0] * 3, rel=1e-3)
    assert member.centres[2] == approx(part.matrix_world.translation[:], abs=1e-4)
    part.hide_render = True
    assert read(robot)[1]["mass"][2] != approx(2.0, rel=0.05)


def test_a_mirror_modifier_counts_and_an_edit_of_the_skin_is_seen(stage):
    import bmesh

    person = figures.add_figure(stage)
    skin, mesh = person.children[0], bmesh.new()
    mesh.from_mesh(skin.data)
    bmesh.ops.delete(mesh, geom=[each for each in mesh.verts if each.co.x < -1e-4])
    mesh.to_mesh(skin.data)
    skin.modifiers.new("Mirror", "MIRROR")
    skin.modifiers.move(1, 0)
    bpy.ops.collide.add_ragdoll()
    member, bodies, _ = read(person)
    masses = dict(zip(member.bones, bodies["mass"]))
    assert masses["Shin.R"] == approx(masses["Shin.L"], rel=0.01)
    skin.data.transform(Matrix.Diagonal((1, 2, 1, 1)))
    skin.data.update()
    assert read(person)[1]["mass"] == approx(2 * bodies["mass"], rel=0.03)


def test_a_skin_that_is_a_collider_is_left_out(stage):
    person = figures.add_ragdoll(stage)
    person.children[0].collide.role = "COLLIDER"
    assert set(sessions.wait(stage.scene).names) == {"Figure"}
    assert notes() == "Skin is simulated as a part of Figure"


def test_mirroring_gives_what_the_other_side_would_have_had(stage):
    person = figures.add_figure(stage)
    for index, bone in enumerate(edit_bones(person)):
        bone.roll = index
    bpy.ops.collide.add_ragdoll()
    expected, bones = hinges(person)["Forearm.R"], person.pose.bones
    bones["Forearm.R"].collide.roll += 1.0
    bones["Forearm.L"].collide.max_bend, bones["Hand.L"].collide.min_twist = 1.0, -0.1
    bpy.ops.object.mode_set(mode="POSE")
    with bpy.context.temp_override(selected_pose_bones=[bones["Forearm.L"], bones["Hand.L"]]):
        bpy.ops.collide.mirror_bones()
    assert hinges(person)["Forearm.R"] == approx(expected, abs=1e-4)
    assert bones["Forearm.R"].collide.max_bend == 1.0
    assert bones["Hand.R"].collide.max_twist == approx(0.1)


def test_a_bones_tightness_can_be_keyed(stage):
    person = figures.add_ragdoll(stage)
    stage.scene.frame_end = 20
    stage.key(person.pose.bones["Head"], "collide_tightness", {0.0: 1.0, 0.5: 3.0})
    member, _, joints = read(person)
    row, changes = member.bones.index("Head") - 1, sessions.wait(stage.scene, 1).snapshot.changes
    assert set(changes["row"]) == {row} and set(changes["frame"]) == {12}
    assert changes["value"].max() == approx(3 * joints["motor_force"][row, TURN_Z])


def test_the_overlay_has_its_joints_where_its_bones_are_shown(stage):
    person = figures.add_ragdoll(stage, turn=(1.0, 0.0, 0.5))
    stage.scene.frame_end = 10
    stage.scene.frame_set(10)
    shown = shown_joints_of(stage.scene)
    heads = [person.matrix_world @ person.pose.bones[each].head for each in read(person)[0].bones]
    for end in shown.ends(shown.poses(bpy.context.view_layer)):
        assert end.positions == approx(np.array(heads[1:]), abs=1e-3)


def test_it_survives_renaming_and_saving_with_its_spheres_and_can_be_removed(stage, tmp_path):
    person = figures.add_ragdoll(stage)
    masses = read(person)[1]["mass"]
    person.data.bones["Head"].name = "Top"
    assert "Top" in read(person)[0].bones
    reopen(tmp_path)
    person = bpy.data.objects["Figure"]
    assert len(person.data[fit_store.AUTOMATIC]["fits"]) >= 10
    assert read(person)[1]["mass"] == approx(masses)
    bpy.ops.collide.remove_ragdoll()
    assert not rigs.is_ragdoll(person) and not rigs.body_names(person)
    assert person.collide.role == "NONE" and fit_store.AUTOMATIC not in person.data


def test_bad_rigs_are_named(stage):
    person = figures.add_ragdoll(stage)
    person.pose.bones["Shin.L"].collide.min_bend = 3.0
    read(person)
    assert notes() == "Figure has a bone, Shin.L, whose Min is above its Max; they are swapped"
    stage.body(meshes.cube(1), (5, 0, 0))
    person.pose.bones["Head"].scale = (0, 0, 0)
    sessions.wait(stage.scene)
    assert "Figure has a bone, Head, with a scale of zero" in notes()
    person.children[0].data.vertices[0].co.x = math.nan
    with pytest.raises(RuntimeError, match="Figure has a mesh, Skin, that has vertices that are"):
        bpy.ops.collide.add_ragdoll()
