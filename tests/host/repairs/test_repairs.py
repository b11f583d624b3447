"""An operator used at a later frame gives what it gives at the first, or the panel says why not."""

import bpy
import numpy as np
import pytest

from collide_addon.host.blender import geometry
from tests.host.support import (
    add,
    assert_same,
    at,
    channels,
    drifter,
    empty,
    key_linear,
    notes,
    now,
    select_only,
)

ops = bpy.ops.object


def body(name, x, mode="XYZ", scale=(1, 1, 1), parent=None):
    obj = drifter(location=(x, 2, 3), rotation=(0.3, 0.2, x / 10))
    obj.name, obj.rotation_mode, obj.scale, obj.parent = name, mode, scale, parent
    obj.collide.spin, obj.collide.groups = (x / 7, 1, -2), [False] * len(obj.collide.groups)
    return obj


def build():
    """Bodies that never meet, and what else they may be joined or parented to."""
    root = empty(name="root", location=(0, 9, 0), rotation_euler=(0, 0, 1), scale=(2, 2, 2))
    plain = body("plain", 0, scale=(2, 1, 0.5))
    body("other", 5, "QUATERNION").delta_location.z = 1
    body("axis", 10, "AXIS_ANGLE")
    body("mirrored", 15, scale=(1, -1, 1))
    body("child", 20, parent=root)
    body("tinted", 25).keyframe_insert("color", frame=1)
    shaped = body("shaped", 30)
    shaped.shape_key_add()
    shaped.shape_key_add().data[0].co.z += 0.5
    add("cone", location=(0, -9, 0), rotation=(1, 0, 0)).name = "prop"
    rider = add("cone", location=(0, 0, 4), vertices=5)
    rider.name, rider.parent = "rider", body("horse", 35)
    add("plane", "COLLIDER", location=(0, 0, -90)).name = "floor"
    bpy.context.scene.cursor.location = (1, 1, 1)
    return plain


def on(names, operator, **arguments):
    """The first is the active object."""

    def use():
        select_only(*(bpy.data.objects[name] for name in names.split()))
        assert operator(**arguments) == {"FINISHED"}

    return use


def in_turn(*uses):
    return lambda: [use() for use in uses]


def replay():
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)


def surfaces():
    """Each object's vertices in the world, at the first frame."""
    bpy.context.scene.frame_set(1)
    depsgraph, found = bpy.context.evaluated_depsgraph_get(), {}
    for obj in bpy.context.scene.objects:
        matrix = np.array(obj.matrix_world)
        vertices = geometry.from_evaluated(obj.evaluated_get(depsgraph)).vertices
        found[obj.name] = vertices @ matrix[:3, :3].T + matrix[:3, 3]
    return found


def assert_surfaces(expected):
    found = surfaces()
    assert found.keys() == expected.keys()
    for name, vertices in expected.items():
        np.testing.assert_allclose(found[name], vertices, rtol=0, atol=5e-4, err_msg=name)


SAFE = {
    "join two bodies": on("plain other", ops.join),
    "join many": on("axis plain mirrored child tinted prop", ops.join),
    "join a body to a prop": on("prop plain", ops.join),
    "join a prop to a body": on("mirrored prop", ops.join),
    "join to a child": on("child other", ops.join),
    "join a rider": on("plain rider", ops.join),
    "join shape keys": on("plain shaped", ops.join),
    "join twice": in_turn(on("plain other", ops.join), on("plain axis", ops.join)),
    "join after a move": in_turn(
        on("other prop", bpy.ops.transform.translate, value=(0, 0, 3)),
        on("plain other prop", ops.join),
    ),
    "apply all": on("plain other axis mirrored child tinted shaped", ops.transform_apply),
    "apply rotation": on("other axis", ops.transform_apply, location=False, scale=False),
    "apply to a parent": on("root", ops.transform_apply),
    "apply under a rider": on("horse", ops.transform_apply),
    "apply twice": in_turn(
        on("horse", ops.transform_apply), replay, on("horse", ops.transform_apply)
    ),
    "apply to a rider": on("rider horse", ops.transform_apply),
    "apply and move": in_turn(
        on("plain", ops.transform_apply), on("plain", bpy.ops.transform.translate, value=(1, 0, 0))
    ),
    "transforms to deltas": on("plain other", ops.transforms_to_deltas),
    "visual transform": on("plain child axis", ops.visual_transform_apply),
    "origin to cursor": on("plain axis child shaped", ops.origin_set, type="ORIGIN_CURSOR"),
    "origin under a rider": on("horse", ops.origin_set, type="ORIGIN_CURSOR"),
    "parent to a body": on("plain other axis", ops.parent_set),
    "parent a prop to a body": on("other prop", ops.parent_set),
    "parent a collider to a body": on("other floor", ops.parent_set),
    "parent to a rider": on("rider plain", ops.parent_set),
    "parent to a prop": on("prop plain", ops.parent_set),
    "reparent": on("other child", ops.parent_set),
    "reparent and keep": on("other child rider", ops.parent_set, keep_transform=True),
    "reparent to a prop and keep": on("prop child", ops.parent_set, keep_transform=True),
    "parent without inverse": on("other plain", ops.parent_no_inverse_set, keep_transform=True),
    "clear parent": on("child rider", ops.parent_clear),
    "clear parent and keep": on("child rider", ops.parent_clear, type="CLEAR_KEEP_TRANSFORM"),
    "clear parent inverse": on("child", ops.parent_clear, type="CLEAR_INVERSE"),
    "apply parent inverse": on("child", ops.parent_inverse_apply),
    "delete a parent": on("horse", ops.delete),
}


def at_the_first_frame(use):
    build()
    use()
    expected = surfaces()
    own = {obj.name: now(obj) for obj in bpy.data.objects}
    bpy.ops.wm.read_homefile(use_empty=True)
    return expected, own


@pytest.mark.parametrize("use", SAFE)
def test_the_result_is_as_at_the_first_frame(use):
    expected, matrices = at_the_first_frame(SAFE[use])
    at(25, build())
    SAFE[use]()
    assert_surfaces(expected)
    assert "at frame" not in notes()
    if "origin" not in use:  # the cursor is where it is, beside the body as shown
        for obj in bpy.data.objects:
            assert_same(obj.matrix_world, matrices[obj.name], 5e-4)


@pytest.mark.parametrize(
    "use",
    ["join many", "apply all", "origin under a rider", "reparent and keep", "parent to a body"],
)
def test_undo_and_redo_to_the_operators_step_repair_it_again(use):
    expected, _ = at_the_first_frame(SAFE[use])
    plain = build()
    untouched = surfaces()
    at(25, plain)
    select_only(plain)
    bpy.ops.ed.undo_push()
    # A window stores the step before any handler runs.
    handlers = list(bpy.app.handlers.depsgraph_update_pre)
    bpy.app.handlers.depsgraph_update_pre[:] = []
    try:
        SAFE[use]()
        bpy.ops.ed.undo_push()
    finally:
        bpy.app.handlers.depsgraph_update_pre[:] = handlers
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Later", None))
    bpy.context.view_layer.update()
    bpy.data.objects.remove(bpy.data.objects["Later"])
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert_surfaces(expected)
    bpy.ops.ed.undo()
    assert_surfaces(untouched)
    bpy.ops.ed.redo()
    assert_surfaces(expected)


def thrown(name):
    key_linear(bpy.data.objects[name], "location", {1: (0, 0, 0), 9: (0, 0, 1)})


UNSAFE = {
    "join a keyed body": ("other", on("plain other", ops.join), "plain was joined"),
    "join to a keyed body": ("plain", on("plain prop", ops.join), "plain was joined"),
    "apply": ("plain", on("plain", ops.transform_apply), "plain had its transform applied"),
    "parent": ("plain", on("plain prop", ops.parent_set), "prop had its parent changed"),
    "clear parent": (
        "root",
        on("child", ops.parent_clear, type="CLEAR_KEEP_TRANSFORM"),
        "child had its parent or its transform changed",
    ),
}


@pytest.mark.parametrize("use", UNSAFE)
def test_what_cannot_be_repaired_is_named_until_it_is_undone(use):
    keyed, operate, text = UNSAFE[use]
    plain = build()
    thrown(keyed)
    at(25, plain)
    bpy.ops.ed.undo_push()
    operate()
    bpy.ops.ed.undo_push()
    at(1, plain)
    assert text in notes()
    assert "at frame 25" in notes()
    bpy.ops.ed.undo()
    assert text not in notes()
    bpy.ops.ed.redo()
    assert text in notes()


def test_setting_the_origin_of_a_curve_or_a_text():
    bpy.context.scene.collide.motion = "REFLECT"
    for place, make in enumerate((bpy.ops.curve.primitive_bezier_circle_add, ops.text_add)):
        make(location=(9 * place, 0, 0))
        obj = bpy.context.object
        obj.data.dimensions, obj.data.fill_mode, obj.data.extrude = "2D", "BOTH", 0.2
        obj.collide.role, obj.collide.shape, obj.collide.spin = "DYNAMIC", "MESH", (0, 0, 2)
    expected = surfaces()
    at(25, obj)
    select_only(*bpy.data.objects)
    ops.origin_set(type="ORIGIN_CURSOR")
    assert_surfaces(expected)


def test_a_mesh_that_others_share_is_joined_as_the_active_object_shows_it():
    def join():
        twin = bpy.data.objects["tinted"]
        twin.data = bpy.data.objects["other"].data
        at(bpy.context.scene.frame_current, twin)
        on("other plain", ops.join)()

    expected, _ = at_the_first_frame(join)
    at(25, build())
    join()
    assert_surfaces(expected)


@pytest.mark.parametrize("edit", ["extrude", "delete and extrude", "move the mesh"])
def test_editing_a_mesh_in_mid_flight_is_left_alone(edit):
    plain = build()
    own = channels(plain)
    at(25, plain)
    select_only(plain)
    ops.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    if edit == "move the mesh":
        bpy.ops.transform.translate(value=(1, 2, 3))
    else:
        bpy.ops.mesh.duplicate()
    plain.update_from_editmode()
    edited = [vertex.co[:] for vertex in plain.data.vertices]
    if edit == "delete and extrude":
        bpy.data.objects.remove(bpy.data.objects["prop"])
    ops.mode_set(mode="OBJECT")
    at(1, plain)
    assert [vertex.co[:] for vertex in plain.data.vertices] == edited
    assert (channels(plain), "at frame" in notes()) == (own, False)


BAKED = {
    "join": (25, on("plain other", ops.join), "plain was joined at frame 25"),
    "join to a prop": (25, on("prop rider", ops.join), "prop was joined at frame 25"),
    "parent": (25, on("plain floor", ops.parent_set), "floor had its parent changed at frame 25"),
    "apply": (1, on("plain", ops.transform_apply), "plain had its transform applied"),
    "origin": (25, on("axis", ops.origin_set, type="ORIGIN_CURSOR"), "axis had its transform"),
}


@pytest.mark.parametrize("use", BAKED)
def test_what_harms_a_baked_body_is_named(use):
    frame, operate, text = BAKED[use]
    plain = build()
    bpy.ops.collide.bake()
    at(frame, plain)
    operate()
    assert text in notes()


@pytest.mark.parametrize(
    ("frame", "use"),
    [
        (1, on("plain other prop child", ops.join)),
        (1, on("plain other floor", ops.parent_set)),
        (25, on("plain mirrored", ops.transform_apply, location=False, rotation=False)),
    ],
    ids=["join", "parent", "apply scale"],
)
def test_what_is_harmless_to_a_baked_body_outlasts_its_bake(frame, use):
    expected, _ = at_the_first_frame(use)
    plain = build()
    bpy.ops.collide.bake()
    at(frame, plain)
    use()
    assert "undo" not in notes()
    bpy.ops.collide.clear_bake()
    assert_surfaces(expected)


def test_deleting_an_excluded_child_and_then_moving_its_parent(scene):
    plain, away = build(), bpy.data.collections.new("Away")
    scene.collection.children.link(away)
    away.objects.link(bpy.data.objects.new("Excluded", None))
    away.objects[0].parent = plain
    scene.view_layers[0].layer_collection.children[0].exclude = True
    at(25, plain)
    bpy.data.objects.remove(away.objects[0])
    on("plain", ops.transform_apply)()
    assert_same(at(1, plain), np.eye(4))
