"""Split into Bodies. What Blender itself draws before the split is the reference."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree

from collide_addon.host.blender import actions
from tests.host.support import add, at, drive, empty, key_linear, notes, select_only


def text(body, **settings):
    bpy.ops.object.text_add(location=(1, 2, 3), rotation=(1.2, 0, 0.4))
    obj = bpy.context.object
    for name, value in {"body": body, "extrude": 0.05, "resolution_u": 3, **settings}.items():
        setattr(obj.data, name, value)
    return obj


def split(*objects):
    select_only(*objects)
    assert bpy.ops.collide.split_into_bodies() == {"FINISHED"}
    return sorted(bpy.context.selected_objects, key=lambda obj: obj.session_uid)


def looks():
    """For each corner that shows: its face's centre and its own place, normal, UV and material."""
    rows = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        obj, matrix = instance.object, instance.matrix_world
        if obj.type != "MESH":
            continue
        mesh, turn = obj.data, matrix.to_3x3().inverted().transposed()
        for face in (face for face in mesh.polygons if face.area > 1e-7):
            slots = obj.material_slots
            material = slots[face.material_index].material if slots else None
            for corner in face.loop_indices:
                place = matrix @ mesh.vertices[mesh.loops[corner].vertex_index].co
                normal = (turn @ mesh.corner_normals[corner].vector).normalized()
                uv = mesh.uv_layers.active.uv[corner].vector if mesh.uv_layers else (0, 0)
                shade = material.diffuse_color[0] if material else -1
                rows.append([*place.lerp(matrix @ face.center, 0.3), *normal * 0.01, *uv, shade])
    return np.array(rows)


def assert_same_looks(before):
    after = looks()
    assert after.shape == before.shape
    tree = KDTree(len(after))
    for index, row in enumerate(after):
        tree.insert(row[:3], index)
    tree.balance()
    for row in before:
        near = [index for _, index, _ in tree.find_range(row[:3], 1e-4)]
        assert np.abs(after[near] - row).max(axis=1).min() < 1e-4


def material(shade):
    made = bpy.data.materials.new("Paint")
    made.diffuse_color[0] = shade
    return made


def names(pieces):
    return "".join(piece.name[len("Text ")] for piece in pieces)


@pytest.mark.parametrize(
    ("body", "settings"),
    [
        ('Hi j! 5%="é";', {}),
        ("AVATAR ill", {"space_character": 0.55}),
        ("ii\nij\nii", {"space_line": 0.6}),
        ("ﬁn: flat", {"extrude": 0.0}),
        ("Bevel it", {"bevel_depth": 0.02, "bevel_resolution": 1}),
        ("the quick brown fox jumps over the lazy dog, i think", {"extrude": 0.0}),
    ],
)
def test_each_letter_is_one_body(body, settings):
    original = text(body, **settings)
    original.data.materials.append(material(0.1))
    original.data.materials.append(material(0.2))
    original.data.body_format[1].material_index = 1
    before, blocks = looks(), len(bpy.data.materials)
    pieces = split(original)
    assert names(pieces) == "".join(body.split())
    assert all(piece.collide.role == "DYNAMIC" for piece in pieces)
    assert_same_looks(before)
    assert original.data.body == body and original.hide_render and not original.visible_get()
    assert len(bpy.data.objects) == len(pieces) + 1 == len(bpy.data.meshes) + 1
    assert (len(bpy.data.materials), len(bpy.data.curves)) == (blocks, 1)


@pytest.mark.parametrize(
    ("font", "body"),
    [
        ("DejaVuSansMono.woff2", "0ij;%"),
        ("Noto Sans CJK Regular.woff2", "川の心i"),
        ("NotoEmoji-VariableFont_wght.woff2", "😀🎲"),
    ],
)
def test_other_fonts(font, body):
    path = Path(bpy.utils.system_resource("DATAFILES", path="fonts"), font)
    original = text(body, font=bpy.data.fonts.load(str(path)), shear=0.3)
    before = looks()
    assert names(split(original)) == body
    assert_same_looks(before)


def test_a_combining_accent_stays_with_its_letter():
    assert names(split(text("e\u0301a\u0308"))) == "ea"


def test_text_on_a_curve():
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.5)
    original = text("in a ring", follow_curve=bpy.context.object)
    before = looks()
    assert names(split(original)) == "inaring"
    assert_same_looks(before)


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("SOLIDIFY", {"material_offset": 1}, "Hij"),
        ("SIMPLE_DEFORM", {"deform_method": "BEND", "angle": 3.0, "deform_axis": "Z"}, "Hij"),
        ("ARRAY", {"count": 2}, "HijHij"),
        ("REMESH", {"voxel_size": 0.025}, "Hij"),
    ],
)
def test_text_with_a_modifier(kind, settings, expected):
    original = text("Hij", space_character=1.3)
    for shade in (0.1, 0.2):
        original.data.materials.append(material(shade))
    modifier = original.modifiers.new("Modifier", kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    before = looks()
    assert names(split(original)) == expected
    assert_same_looks(before)


def joined(*objects):
    select_only(*objects)
    bpy.ops.object.convert(target="MESH")
    bpy.ops.object.join()
    return objects[0]


def test_loose_parts_keep_their_looks():
    ball = add("uv_sphere", segments=8, ring_count=4)
    ball.data.shade_smooth()
    ball.data.materials.append(material(0.3))
    cubes = [add("cube", location=(x, 0, 0)) for x in (3, 5)]  # they share four corners' places
    cubes[0].data.materials.append(material(0.6))
    whole = joined(ball, *cubes)
    tilt = np.random.default_rng(0).normal(0, 0.2, (len(whole.data.loops), 3))
    whole.data.normals_split_custom_set([n.vector[:] for n in whole.data.corner_normals] + tilt)
    whole.material_slots[0].link = "OBJECT"
    whole.material_slots[0].material = material(0.9)
    whole.scale, whole.rotation_euler = (1, -2, 0.5), (0.3, 0.2, 0.1)
    before = looks()
    assert len(split(whole)) == 3
    assert_same_looks(before)


def test_a_solid_stays_whole_across_seams_and_round_a_hollow():
    cut, hollow = add("cube"), add("cube", location=(4, 0, 0))
    cut.modifiers.new("Seams", "EDGE_SPLIT")
    hollow.modifiers.new("Walls", "SOLIDIFY").thickness = 0.2
    tiles = [add("plane", location=(x, 5, 0)) for x in (0, 2)]
    pieces = split(joined(cut, hollow, *tiles))
    assert sorted(len(piece.data.polygons) for piece in pieces) == [1, 1, 6, 12]


def test_nested_collection_instances(scene):
    inner, outer = bpy.data.collections.new("Inner"), bpy.data.collections.new("Outer")
    cube, cone = add("cube", "COLLIDER", rotation=(0, 0, 0.5)), add("cone", location=(0, 3, 0))
    cone.modifiers.new("Mirror", "MIRROR").mirror_object = cube
    lamp = bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    twice = [
        empty(instance_type="COLLECTION", instance_collection=inner, location=(x, 0, 0))
        for x in (5, 9)
    ]
    for obj, home in ((cube, inner), (cone, outer), (lamp, outer), *((o, outer) for o in twice)):
        for collection in obj.users_collection:
            collection.objects.unlink(obj)
        home.objects.link(obj)
    inner.instance_offset = (0, 0, 1)
    original = empty(instance_type="COLLECTION", instance_collection=outer, scale=(1, 2, 1))
    before = looks()
    pieces = split(original)
    assert [piece.collide.role for piece in pieces] == ["DYNAMIC", "COLLIDER", "COLLIDER"]
    assert sum(obj.type == "LIGHT" for obj in scene.objects) == 1
    assert_same_looks(before)


def test_pieces_take_over_settings_and_animation(scene):
    original = text("ab")
    key_linear(original, "location", {1: (0, 0, 0), 11: (5, 0, 0)})
    key_linear(original, "hide_render", {1: False})
    original.collide.role, original.collide.friction = "DYNAMIC", 0.9
    original.collide.start_frame = 20
    key_linear(original, "collide.follow", {30: 0.0, 40: 1.0})
    drive(original, "collide.linear_damping", "frame / 100")
    scene.frame_end = 12
    scene.frame_set(7)
    before = looks()
    pieces = split(original)
    assert_same_looks(before)
    assert at(11, pieces[0]).translation.x - at(1, pieces[0]).translation.x == pytest.approx(5)
    assert original.hide_render and original.collide.role == "NONE"
    assert pieces[1].collide.friction == pytest.approx(0.9)
    keyed = {curve.data_path for curve in actions.curves_of(pieces[1])}
    assert keyed == {"collide.follow", "hide_render"}
    assert pieces[1].collide.linear_damping == pytest.approx(1 / 100)


@pytest.mark.parametrize("extrude", [0.0, 0.05])
def test_the_letters_fall_onto_a_floor(scene, extrude):
    scene.frame_end = 60
    add("plane", "COLLIDER", size=30, location=(0, 0, 2))
    pieces = split(text("Hi", extrude=extrude))
    assert notes() == ""
    for piece in pieces:
        heights = [(at(60, piece) @ vertex.co).z for vertex in piece.data.vertices[:]]
        assert min(heights) == pytest.approx(2.0, abs=0.005)


def test_a_texture_in_object_space_keeps_its_origin():
    original = text("ab")
    original.data.materials.append(paint := material(0.5))
    if paint.node_tree is None:
        paint.use_nodes = True
    nodes = paint.node_tree.nodes
    source, noise = nodes.new("ShaderNodeTexCoord"), nodes.new("ShaderNodeTexNoise")
    paint.node_tree.links.new(source.outputs["Object"], noise.inputs["Vector"])
    assert all(piece.location == original.location for piece in split(original))


def test_it_is_one_undo_step():
    select_only(text("ab"))
    bpy.ops.ed.undo_push()
    bpy.ops.collide.split_into_bodies("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert [(obj.name, obj.visible_get()) for obj in bpy.data.objects] == [("Text", True)]


def test_what_cannot_be_split_is_named_and_left_alone():
    blank = text("  ")
    with pytest.raises(RuntimeError, match="Text has no faces"):
        split(blank)
    assert blank.visible_get() and not bpy.data.meshes
    many = add("plane")
    array = many.modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace = 10_001, (2, 0, 0)
    with pytest.raises(RuntimeError, match="Plane has more than 10,000 pieces"):
        split(many)
