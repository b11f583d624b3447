"""Every setting of Blender's rigid bodies is carried over, or named in the report."""

import math

import bpy
import pytest
from mathutils import Matrix
from pytest import approx

from collide_addon.host.blender import actions
from collide_addon.host.tools.conversion import table
from collide_addon.host.tools.conversion.task import convert
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage
from tests.host.tools.conversion.rigid import floor, hinge, is_named, key, let_go, report, rigid

STRUCTS = {
    "RigidBodyObject": (table.BODY, 'objects["Body"].rigid_body'),
    "RigidBodyConstraint": (table.CONSTRAINT, 'objects["Joint"].rigid_body_constraint'),
    "RigidBodyWorld": (table.WORLD, "scenes[0].rigidbody_world"),
    "PointCache": (table.CACHE, "scenes[0].rigidbody_world.point_cache"),
    "EffectorWeights": (table.FIELD_WEIGHTS, "scenes[0].rigidbody_world.effector_weights"),
}
PROPERTIES = [
    (struct, prop.identifier)
    for struct in STRUCTS
    for prop in getattr(bpy.types, struct).bl_rna.properties
    if not prop.is_readonly
]
# On a rigid body cache, Blender holds the first at 1, and refuses the second or crashes.
FIXED = [("PointCache", "frame_step"), ("PointCache", "use_disk_cache")]
# Blender itself ignores these properties without those settings.
NEEDS = {
    "use_deform": {"collision_shape": "MESH"},
    "collision_margin": {"use_margin": True},
    "use_start_deactivated": {"use_deactivation": True},
}


def constraint_needs(name):
    """The type and switches without which Blender ignores a constraint's property."""
    switches = [prop for _, prop in PROPERTIES if prop.startswith(("use_spring", "use_limit"))]
    switches += ["use_motor_lin", "use_motor_ang", "use_breaking"]
    return dict.fromkeys(switches, True) | {
        "type": "MOTOR" if "motor" in name else "GENERIC_SPRING"
    }


def flat_values(group):
    for name, value in table.values_of(group).items():
        if isinstance(value, bpy.types.PropertyGroup) and name != "rna_type":
            yield from ((f"{name}.{inner}", each) for inner, each in flat_values(value))
        elif isinstance(value, bpy.types.Object) or not hasattr(value, "bl_rna"):
            yield name, getattr(value, "name", value)


def other_value(owner, name):
    prop, value = owner.bl_rna.properties[name], getattr(owner, name)
    if prop.type == "ENUM":
        return [item.identifier for item in prop.enum_items if item.identifier != value][-1]
    if prop.type == "POINTER" and prop.fixed_type.identifier == "Object":
        return rigid(at=(0, 9, 0), name="Third")
    if prop.type == "POINTER":
        collection = bpy.data.collections.new("Other")
        collection.objects.link(Stage().prop(meshes.cube(1.0)))
        return collection
    if prop.type == "BOOLEAN":
        return [not each for each in value] if prop.is_array else not value
    if prop.type == "INT":
        return value + 1 if value < 100 else value - 1
    return "other" if prop.type == "STRING" else value / 2 + 0.1


def outcome(struct, name, change):
    """All that a conversion leaves to see."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    body = rigid(name="Body", **NEEDS.get(name, {}))
    body.modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 0, 0.001)
    joint = hinge(body, rigid(at=(9, 0, 0)))
    for setting, value in constraint_needs(name).items() if "Constraint" in struct else ():
        setattr(joint.rigid_body_constraint, setting, value)
    owner = bpy.data.path_resolve(STRUCTS[struct][1])
    label = owner.bl_rna.properties[name].name
    if change:
        setattr(owner, name, other_value(owner, name))
    lines = report()
    settings = {"gravity": scene.gravity[:]}
    for group in (body.collide, scene.collide):
        values = table.values_of(group).items()
        settings |= {each: value for each, value in values if not hasattr(value, "bl_rna")}
    return settings | {"joint": dict(flat_values(joint.collide.joint))}, lines, label


def test_the_table_has_every_property():
    assert [(struct, name) for struct, name in PROPERTIES if name not in STRUCTS[struct][0]] == []


@pytest.mark.parametrize(("struct", "name"), [each for each in PROPERTIES if each not in FIXED])
def test_each_property_is_carried_over_or_named(struct, name):
    row = STRUCTS[struct][0][name]
    usual_settings, usual_lines, label = outcome(struct, name, change=False)
    settings, lines, _ = outcome(struct, name, change=True)
    if isinstance(row, table.Copied):
        assert settings[row.target] != usual_settings[row.target]
    elif isinstance(row, table.Dropped):
        assert is_named(lines, row.difference, label)
        assert not is_named(usual_lines, row.difference)
    else:
        assert (settings, lines) != (usual_settings, usual_lines)


def test_settings_carry_over_and_nothing_of_the_old_world_is_left(scene):
    ground = rigid(meshes.plane(9.0, 9.0), type="PASSIVE", friction=0.9, restitution=1.0)
    cube = rigid(at=(0, 0, 3), mass=4.0, restitution=0.25, use_start_deactivated=True)
    cube.rigid_body.collision_collections[3] = cube.lock_location[1] = True
    cube.collide.velocity, cube.collide.start_frame = (1, 2, 3), 9
    scene.rigidbody_world.time_scale = 0.5
    assert convert(bpy.context) == (2, [])
    assert (ground.collide.role, cube.collide.role) == ("COLLIDER", "DYNAMIC")
    assert (cube.collide.mass, cube.collide.bounce) == (4.0, 0.25)
    assert (ground.collide.friction, ground.collide.bounce) == approx((0.9, 1.0))
    assert cube.collide.groups[:5] == (True, False, False, True, False)
    assert cube.collide.lock_location[:] == (False, True, False)
    assert (cube.collide.velocity.length, cube.collide.use_start_frame) == (0, False)
    assert not cube.collide.start_on_hit  # Blender ignores that box unless Deactivation is on
    assert (scene.collide.time_scale, scene.collide.mixing) == (0.5, "MULTIPLY")
    assert not scene.collide.use_custom_range
    assert (ground.rigid_body, cube.rigid_body, scene.rigidbody_world) == (None, None, None)
    assert not bpy.data.collections


def test_an_animated_body_is_a_collider_or_a_throw():
    pusher, thrown = rigid(kinematic=True), rigid(at=(3, 0, 0))
    key(pusher, "location", {1: (0, 0, 0), 9: (0, 1, 0)})
    key(thrown, "location", {1: (3, 0, 0), 21: (9, 0, 0)}, "LINEAR")
    let_go(thrown, 10)
    assert convert(bpy.context) == (2, [])
    assert pusher.collide.role == "COLLIDER"
    assert (thrown.collide.role, thrown.collide.start_frame) == ("DYNAMIC", 10)
    assert thrown.collide.velocity.length == 0  # straight keys already give the right speed


def test_a_compound_becomes_one_body():
    whole, part = rigid(collision_shape="COMPOUND", name="Whole"), rigid(at=(1, 0, 0))
    part.parent = whole
    assert is_named(report(), "own mesh", "Whole")
    assert whole.collide.include_children
    assert (part.collide.role, part.rigid_body) == ("NONE", None)


@pytest.mark.parametrize(
    ("geometry", "shape", "scale", "is_same"),
    [
        (lambda: meshes.ball(1.0), "SPHERE", (2, 2, 2), True),
        (lambda: meshes.ball(1.0), "SPHERE", (1, 1, 2), False),
        (lambda: meshes.ball(1.0), "CAPSULE", (1, 1, 1), True),
        (lambda: meshes.ball(1.0), "BOX", (1, 1, 1), False),
        (lambda: meshes.cylinder(1.0, 3.0), "CYLINDER", (1, 1, 5), True),
        (lambda: meshes.cylinder(1.0, 3.0), "CONVEX_HULL", (1, 2, 3), True),
        (lambda: meshes.cylinder(1.0, 3.0), "CONE", (1, 1, 1), False),
        (lambda: meshes.plane(3.0, 2.0, 4), "BOX", (1, 1, 1), True),
        (lambda: meshes.torus(1.0, 0.2), "CONVEX_HULL", (1, 1, 1), False),
    ],
)
def test_a_simpler_shape_is_named_unless_it_is_the_mesh(geometry, shape, scale, is_same):
    rigid(geometry(), collision_shape=shape, name="Body").scale = scale
    assert is_named(report(), "simpler shape", "Body") != is_same


@pytest.mark.parametrize(
    ("modifier", "source", "is_left_out"),
    [
        ("SUBSURF", "DEFORM", True),
        ("SUBSURF", "FINAL", False),
        ("DISPLACE", "BASE", True),
        ("DISPLACE", "DEFORM", False),
        ("WEIGHTED_NORMAL", "BASE", False),
    ],
)
def test_modifiers_that_the_source_left_out_are_named(modifier, source, is_left_out):
    rigid(mesh_source=source, name="Body").modifiers.new("Modifier", modifier)
    assert is_named(report(), "Source", "Body") == is_left_out


def test_what_changes_the_outcome_is_named(scene):
    key(floor(name="Lift"), "location", {1: (0, 0, -1), 9: (0, 0, 0)})
    key(rigid(name="Held", enabled=False), "location", {1: (0, 0, 0), 9: (0, 0, 1)})
    key(rigid(name="Swelling").rigid_body, "collision_margin", {1: 0.0, 9: 0.1})
    rigid(name="Trampoline", restitution=1.5)
    rigid(name="Aside", collision_shape="BOX").data.transform(Matrix.Translation((0, 0, 0.5)))
    rigid(name="Hollow").data.clear_geometry()
    floor(name="Rider").parent = rigid()
    Stage().body(meshes.cube(1.0)).name = "Earlier"
    scene.rigidbody_world.point_cache.frame_end = 40
    key(scene, "gravity", {1: (0, 0, -9), 9: (0, 0, 9)})
    scene.rigidbody_world.effector_weights.gravity = 0.5
    lines = report()
    for words in (
        ("not Animated", "Lift", "Held"),
        ("Keys", "Margin", "Swelling"),
        ("range", "Bounciness", "Trampoline"),
        ("origin", "Aside"),
        ("no surface", "Hollow"),
        ("parent", "Rider"),
        ("Already", "Earlier"),
        ("frame 40", "cache"),
        ("Gravity now acts in full",),
    ):
        assert is_named(lines, *words), words
    assert len(lines) == 9


def test_keyed_settings_keep_their_keys_drivers_and_strips(scene):
    cube = rigid(name="Body")
    key(cube.rigid_body, "restitution", {1: 0.0, 9: 0.8}, "LINEAR")
    cube.animation_data.nla_tracks.new().strips.new("Later", 11, cube.animation_data.action)
    actions.assign_action(cube, None, 0)
    key(cube.rigid_body, "mass", {1: 2.0, 9: 7.0})
    key(cube.rigid_body, "linear_damping", {1: 0.0, 9: 0.5}, "CONSTANT")
    cube.driver_add("rigid_body.friction").driver.expression = "frame / 100"
    key(scene.rigidbody_world, "time_scale", {1: 0.0, 5: 0.5, 9: 3.0}, "CONSTANT")
    scene.frame_set(20)
    assert not is_named(report(), "Keys")
    found = []
    for frame in (1, 5, 15):
        scene.frame_set(frame)
        own = cube.collide
        found += [own.mass, own.bounce, own.friction, own.linear_damping, scene.collide.time_scale]
    assert found == pytest.approx(
        [2, 0, 0.01, 0, 0, 4.5, 0, 0.05, 0, 0.5, 7, 0.4, 0.15, math.log(2), 3]
    )
    assert "rigid_body.mass" in {curve.data_path for curve in actions.curves_of(cube)}


def test_a_world_that_is_keyed_to_start_late_is_not_left_frozen(scene):
    rigid()
    key(scene.rigidbody_world, "enabled", {1: False, 3: True, 9: False}, "CONSTANT")
    scene.frame_set(20)
    assert is_named(report(), "Keys", "Enabled")
    assert scene.collide.preview


def test_a_baked_cache_is_named(scene):
    rigid()
    cache = scene.rigidbody_world.point_cache
    scene.frame_end = cache.frame_end = 5
    with bpy.context.temp_override(point_cache=cache):
        bpy.ops.ptcache.bake(bake=True)
    assert is_named(report(), "baked cache")


def test_bodies_that_blender_or_collide_would_not_simulate_are_named(scene):
    rigid()
    spare, excluded = rigid(name="Spare"), rigid(name="Excluded")
    scene.rigidbody_world.collection.objects.unlink(spare)
    scene.collection.children.link(collection := bpy.data.collections.new("Off"))
    collection.objects.link(excluded)
    scene.collection.objects.unlink(excluded)
    bpy.context.view_layer.layer_collection.children["Off"].exclude = True
    lines = report()
    assert is_named(lines, "Not in the world's collection", "Spare")
    assert is_named(lines, "excluded", "Excluded")
    assert (spare.collide.role, excluded.collide.role) == ("NONE", "DYNAMIC")
