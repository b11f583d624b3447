"""Which sections each kind of object gets. The window test draws them."""

import bpy
import pytest

from collide_addon.scenes import figures, meshes
from collide_addon.scenes.stage import Stage
from collide_addon.ui.panels import arrangement

BODY = {"Shape", "Start", "Physics", "Goal", "Glue"}


def sections_for(obj):
    bpy.context.view_layer.objects.active = obj
    return {each.label for each in arrangement.OF_OBJECT if each.applies(bpy.context)}


@pytest.fixture
def stage(scene):
    return Stage()


def test_a_mesh_gets_the_sections_of_its_role(stage):
    cube = stage.prop(meshes.cube(1))
    assert sections_for(cube) == {"Shape", "Glue"}
    cube.collide.role = "COLLIDER"
    assert sections_for(cube) == {"Shape", "Physics", "Glue"}
    cube.collide.role = "DYNAMIC"
    assert sections_for(cube) == BODY


def test_a_joint_an_armature_and_a_camera_get_only_their_own(stage):
    joint = stage.joint("HINGE", None, stage.body(meshes.cube(1)), (0, 0, 1))
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    stage.scene.collection.objects.link(camera)
    assert sections_for(joint) == {"Joint"}
    assert sections_for(figures.add_figure(stage)) == {"Ragdoll"}
    assert sections_for(camera) == sections_for(None) == set()


def test_the_physics_tab_has_each_section_of_the_object(stage):
    def labels(is_chosen):
        return {panel.bl_label for panel in arrangement.CLASSES if is_chosen(panel)}

    in_tab = labels(lambda panel: getattr(panel, "bl_context", "") == "physics")
    assert in_tab > BODY | {"Joint", "Limits", "Motor"} and "Display" not in in_tab
    assert all(panel.is_registered for panel in arrangement.CLASSES)
