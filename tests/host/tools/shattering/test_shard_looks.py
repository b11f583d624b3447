"""A shattered object looks as it did. What Blender shows of the original is the reference."""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.scenes import meshes, studio
from collide_addon.scenes.stage import Stage
from tests.host.support import add, select_only
from tests.host.tools.shattering.shards import contents, shatter


def material(name="Paint", **inputs):
    made = bpy.data.materials.new(name)
    if made.node_tree is None:
        made.use_nodes = True
    for socket, value in inputs.items():
        made.node_tree.nodes["Principled BSDF"].inputs[socket].default_value = value
    return made


def chequered(coordinates, **inputs):
    made = material(**inputs)
    nodes, links = made.node_tree.nodes, made.node_tree.links
    checker = nodes.new("ShaderNodeTexChecker")
    checker.inputs["Scale"].default_value = 3.7
    links.new(nodes.new("ShaderNodeTexCoord").outputs[coordinates], checker.inputs["Vector"])
    links.new(checker.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    return made


GLASS = {"Transmission Weight": 1.0, "Roughness": 0.0}


def tinted():
    made = material(**GLASS)
    nodes = made.node_tree.nodes
    absorption = nodes.new("ShaderNodeVolumeAbsorption")
    absorption.inputs["Color"].default_value = (0.1, 0.6, 0.1, 1)
    made.node_tree.links.new(absorption.outputs[0], nodes["Material Output"].inputs["Volume"])
    return made


def render(folder):
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath = "CYCLES", str(folder / "picture.png")
    scene.render.resolution_x = scene.render.resolution_y = 48
    scene.cycles.samples, scene.cycles.use_denoising = 4, False
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    pixels = np.array(image.pixels[:]).reshape(-1, 4)
    bpy.data.images.remove(image)
    return pixels


def changed_share(before, after):
    return (np.abs(before - after).max(axis=1) > 0.06).mean()


def on_stage(paint):
    stage = Stage()
    studio.shoot(stage, (0, 0, 0), (2, -3, 2))
    stage.prop(meshes.plane(6, 6), (0, 0, -2)).data.materials.append(chequered("Generated"))
    obj = add("cube", rotation=(0.2, 0.1, 0))
    obj.scale = (1.4, 1, 1.2)
    obj.data.shade_smooth()
    obj.modifiers.new("Round", "SUBSURF").levels = obj.modifiers[0].render_levels = 2
    obj.data.materials.append(paint)
    return obj


PAINTS = {
    "generated": lambda: chequered("Generated"),
    "object": lambda: chequered("Object"),
    "uv": lambda: chequered("UV"),
    "mirror": lambda: material(Metallic=1.0, Roughness=0.0),
    "stained glass": lambda: chequered("Object", **GLASS),
    "tinted glass": tinted,
}


@pytest.mark.parametrize("paint", PAINTS)
def test_no_crack_shows_in_a_render(tmp_path, paint):
    obj = on_stage(PAINTS[paint]())
    if "glass" in paint and bpy.app.version < (4, 5):  # whose Geometry Nodes drop custom normals
        obj.data.shade_flat()
    before = render(tmp_path)
    shatter(obj, count=15)
    assert changed_share(before, render(tmp_path)) < 0.01


def test_glass_would_show_its_cracks_and_hiding_them_leaves_nothing_behind(tmp_path):
    obj = on_stage(material(**GLASS))
    before, known = render(tmp_path), contents()
    shatter(obj, count=15)
    bpy.ops.collide.hide_cracks(hide=False)
    assert changed_share(before, render(tmp_path)) > 0.05
    bpy.ops.collide.hide_cracks()
    bpy.ops.collide.unshatter()
    assert contents() == known


@pytest.mark.parametrize("move", ["location", "rotation_euler"])
def test_only_the_cracks_that_have_opened_are_rendered(move):
    holder = bpy.data.objects.new("Holder", None)
    bpy.context.collection.objects.link(holder)
    obj = add("cube")
    obj.parent = holder
    pieces = shatter(obj, count=12)
    bpy.ops.collide.hide_cracks()
    stand_in = bpy.data.objects["Cube Render"]
    stand_in.hide_viewport = False

    def inner_area():
        return sum(
            face.area
            for each in bpy.context.evaluated_depsgraph_get().object_instances
            if each.parent and each.parent.original == stand_in and each.object.type == "MESH"
            for face in each.object.data.polygons
            if face.material_index == 1
        )

    holder.location, holder.rotation_euler = (40, -70, 9), (1, 2, 3)
    assert inner_area() == 0
    getattr(pieces[3], move).x += 0.02
    own = sum(face.area for face in pieces[3].data.polygons if face.material_index == 1)
    assert inner_area() == approx(2 * own, rel=0.05)


def test_attributes_of_every_domain_and_materials_come_along():
    obj = add("cube")
    mesh = obj.data
    for name in "AB":
        mesh.materials.append(material(name))
    places = np.array([vertex.co for vertex in mesh.vertices])
    mesh.attributes.new("place", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", places.ravel())
    for face in mesh.polygons:
        face.material_index = face.normal.z > 0.5
    for edge in mesh.edges:
        edge.use_edge_sharp = bool((places[edge.vertices[:], 2] > 0).all())
    seams = mesh.uv_layers.new(name="Second")
    for corner in mesh.loops:
        seams.uv[corner.index].vector = places[corner.vertex_index, :2]
    sharp = 0
    for piece in shatter(obj, count=10):
        own = piece.data
        at = np.array([piece.matrix_world @ vertex.co for vertex in own.vertices])
        assert [each.name for each in own.materials] == ["A", "B", "Cube Inside"]
        sharp += sum(
            np.linalg.norm(np.subtract(*at[edge.vertices[:], :]))
            for edge in own.edges
            if edge.use_edge_sharp
        )
        for face in own.polygons:
            is_outer = np.abs(piece.matrix_world @ face.center).max() > 1 - 1e-5
            assert face.material_index == (int(face.normal.z > 0.5) if is_outer else 2)
            uvs = np.array([own.uv_layers["Second"].uv[each].vector for each in face.loop_indices])
            if is_outer:
                assert uvs == approx(at[face.vertices[:], :2], abs=1e-4)
                found = np.array([own.attributes["place"].data[n].vector for n in face.vertices])
                assert found == approx(at[face.vertices[:], :], abs=1e-4)
            else:  # laid flat, with no stretch
                assert np.linalg.norm(uvs[0] - uvs[2]) / np.linalg.norm(
                    at[face.vertices[0]] - at[face.vertices[2]]
                ) == approx(np.sqrt(8 / 24), rel=0.01)
    assert sharp == approx(8, rel=1e-3)


def test_smooth_normals_run_on_across_cracks_and_inner_faces_are_flat():
    obj = add("ico_sphere", subdivisions=3)
    obj.data.shade_smooth()
    for piece in shatter(obj, count=10):
        own = piece.data
        for face in (each for each in own.polygons if each.area > 1e-5):
            for corner in face.loop_indices:
                place = piece.matrix_world @ own.vertices[own.loops[corner].vertex_index].co
                expected = face.normal if face.material_index else place
                assert own.corner_normals[corner].vector.angle(expected) < 0.03


def test_the_inner_material_survives_another_try():
    obj = add("cube")
    shatter(obj, count=3)
    inside = bpy.data.materials["Cube Inside"]
    bpy.ops.collide.unshatter()
    select_only(obj)
    assert shatter(obj, count=4)[0].data.materials[:] == [None, inside]
