"""The result is never stale, and nothing but an edit makes the add-on read the scene again."""

import bpy
import pytest
from mathutils import Matrix

from collide_addon.host.blender import actions
from collide_addon.host.lifetimes import OPEN_FILE
from collide_addon.host.live import sessions
from collide_addon.host.reading import roster
from tests.host.support import add, at, drifter, dropped_ball, empty, key_linear, select_only


def keyed_floor(ball, floor):
    key_linear(floor, "location", {1: (0, 0, 0), 50: (0, 0, -0.5)})


def move_a_key(ball, floor):
    actions.curves_of(floor)[2].keyframe_points[1].co.y = 0.5


def shape_key(ball, floor):
    floor.shape_key_add()
    key = floor.shape_key_add()
    key.value = 0.0
    for point in key.data:
        point.co.z = 0.5


def hook(ball, floor):
    modifier = floor.modifiers.new("Hook", "HOOK")
    modifier.object = empty()
    modifier.vertex_indices_set(range(4))


def driver(ball, floor):
    bpy.context.scene["height"] = 0.0
    driver = floor.driver_add("location", 2).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", bpy.context.scene, '["height"]'


def in_a_collection(ball, floor):
    collection = bpy.data.collections.new("Set")
    bpy.context.scene.collection.children.link(collection)
    floor.users_collection[0].objects.unlink(floor)
    collection.objects.link(floor)


def hidden_collection(ball, floor):
    in_a_collection(ball, floor)
    bpy.data.collections["Set"].hide_viewport = True


def hidden_prop(ball, floor):
    add("plane", location=(0, 0, 0.5)).hide_viewport = True


def field(ball, floor):
    bpy.ops.object.effector_add(type="WIND", rotation=(0, 1.5, 0))


def whole(ball, floor):
    floor.collide.include_children = True
    add("plane", location=(0, 0, 0.5))


def duplicate(ball, floor):
    copy = floor.copy()
    copy.location.z = 0.5
    bpy.context.scene.collection.objects.link(copy)


def rename_then_edit(ball, floor):
    floor.data.name, floor.name = "Ground Mesh", "Ground"
    ball.collide.use_local_axes = True
    sessions.wait(bpy.context.scene)
    floor.data.transform(Matrix.Translation((0, 0, 0.5)))


def edit_mode(ball, floor):
    select_only(floor)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0, 0, 0.5))


def script(text):
    """Runs one line of a user's script."""

    def run(ball, floor):
        names = {"ball": ball, "floor": floor, "scene": bpy.context.scene, "Matrix": Matrix}
        exec(text, {"bpy": bpy, "objects": bpy.data.objects, "empty": empty, **names})

    run.__name__ = text
    return run


NOTHING = script("pass")
RAISE_MESH = script("floor.data.transform(Matrix.Translation((0, 0, 0.5)))")
RAISE_FLOOR = script("floor.location.z = 0.5")
EDITS = [
    (NOTHING, script("ball.collide.velocity = (1, 0, 0)")),
    (NOTHING, script("ball.collide.velocity[0] = 1")),
    (NOTHING, script("ball.collide.bounce = 0.9")),
    (NOTHING, script("ball.collide.margin = 0.2")),
    (NOTHING, script("ball.collide.role = 'NONE'")),
    (NOTHING, script("ball.location.z = 4")),
    (NOTHING, script("ball.delta_location.x = 4")),
    (NOTHING, script("ball.scale = (0.5, 0.5, 0.5)")),
    (NOTHING, script("ball.parent = empty(location=(0, 0, 1))")),
    (NOTHING, script("floor.data.vertices[0].co.z = 0.9")),
    (NOTHING, script("floor.data = floor.data.copy(); floor.data.vertices[0].co.z = 0.9")),
    (NOTHING, script("floor.modifiers.new('', 'DISPLACE')")),
    (NOTHING, script("objects.remove(floor)")),
    (NOTHING, script("scene.render.fps = 60")),
    (NOTHING, script("scene.gravity.z = -3")),
    (NOTHING, script("scene.use_gravity = False")),
    (NOTHING, script("scene.frame_start = 10")),
    (NOTHING, script("scene.collide.motion = 'REFLECT'")),
    (NOTHING, script("scene.collide.time_scale = 0.5")),
    (NOTHING, RAISE_MESH),
    (NOTHING, RAISE_FLOOR),
    (NOTHING, keyed_floor),
    (NOTHING, duplicate),
    (NOTHING, edit_mode),
    (NOTHING, rename_then_edit),
    (keyed_floor, move_a_key),
    (shape_key, script("floor.data.shape_keys.key_blocks[1].value = 1")),
    (hook, script("objects['Empty'].location.z = 0.5")),
    (hook, script("floor.modifiers[0].object.location.z = 0.5; floor.hide_viewport = True")),
    (driver, script("scene['height'] = 0.5")),
    (script("floor.parent = empty()"), script("floor.parent.location.z = 0.5")),
    (script("floor.hide_viewport = True"), RAISE_FLOOR),
    (script("floor.hide_viewport = True"), RAISE_MESH),
    (script("floor.hide_set(True)"), RAISE_FLOOR),
    (hidden_collection, RAISE_FLOOR),
    (in_a_collection, script("scene.view_layers[0].layer_collection.children[0].exclude = True")),
    (hidden_prop, script("objects['Plane.001'].collide.role = 'COLLIDER'")),
    (field, script("objects['Wind'].field.strength = 50")),
    (whole, script("objects['Plane.001'].parent = floor")),
    (script("floor.collide.role = 'NONE'"), script("floor.collide.role = 'COLLIDER'")),
]


@pytest.mark.parametrize("evaluated", [False, True], ids=["pending", "evaluated"])
@pytest.mark.parametrize(("prepare", "edit"), EDITS, ids=lambda function: function.__name__)
def test_an_edit_takes_effect_at_the_next_frame_set(prepare, edit, evaluated):
    ball, floor = dropped_ball()
    prepare(ball, floor)
    at(19, ball)
    before = at(20, ball)
    edit(ball, floor)
    if evaluated:
        bpy.context.view_layer.update()
    after = at(20, ball)
    assert (after.translation - before.translation).length > 0.01
    OPEN_FILE.end()
    assert at(20, ball) == after


@pytest.fixture
def readings(monkeypatch):
    """Grows by one each time that a scene is looked through."""
    calls, original = [], roster.Roster.__init__
    monkeypatch.setattr(roster.Roster, "__init__", lambda *given: calls.append(original(*given)))
    return calls


def test_playing_is_no_edit(scene, readings):
    ball, floor = dropped_ball()
    keyed_floor(ball, floor)
    key_linear(add("cube", "DYNAMIC", location=(5, 0, 5)), "location", {1: (5, 0, 5), 9: (7, 0, 5)})
    scene.view_layers.new("Other")
    for frame in range(1, 20):
        at(frame, ball)
        bpy.context.view_layer.update()
    assert len(readings) == 1


def test_the_scenes_own_animation_is_no_edit(scene, readings):
    ball, floor = dropped_ball(height=50.0)
    driver(ball, floor)
    for frame, gravity, height in ((1, -2.0, 0.0), (25, -9.0, 3.0)):
        scene.gravity.z, scene["height"] = gravity, height
        for path in ("gravity", '["height"]'):
            scene.keyframe_insert(path, frame=frame)
    heights = [at(frame, ball).translation.z for frame in (25, 13, 25)]
    falls = [t**2 + 7 * (t**4 / 4 - t**5 / 10) for t in (1, 0.5, 1)]  # gravity eases in and out
    assert heights == pytest.approx([50 - fall for fall in falls], abs=2e-3)
    assert len(readings) == 1
    assert sessions.wait(scene).snapshot.tracks[0, -1, 2] == 3


def test_a_driver_that_reads_the_scenes_frame(scene, readings):
    ball, floor = dropped_ball()
    driver(ball, floor)
    target = floor.animation_data.drivers[0].driver.variables[0].targets[0]
    target.data_path = "frame_current"
    assert sessions.wait(scene).snapshot.tracks[0, :9:4, 2].tolist() == [1, 2, 3]
    assert (target.id, at(7, floor).translation.z, len(readings)) == (scene, 7, 1)


def test_edits_elsewhere_and_saving_leave_the_result_alone(scene, readings, tmp_path):
    ball, _ = dropped_ball()
    camera = empty()
    at(5, ball)
    camera.location.x = 3
    select_only(camera)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    at(6, ball)
    assert len(readings) == 1


def test_many_edits_are_read_once(readings):
    cubes = [drifter(location=(0, 5 * index, 0)) for index in range(5)]
    at(5, cubes[0])
    for cube in cubes:
        cube.collide.mass = 2.0
        bpy.context.view_layer.update()
    at(6, cubes[0])
    assert len(readings) == 2


def test_an_edit_before_the_first_simulation(scene):
    ball, floor = dropped_ball()
    whole(ball, floor)
    at(1, ball)
    bpy.data.objects["Plane.001"].parent = floor
    assert at(100, ball).translation.z == pytest.approx(1.5, abs=0.01)


def test_a_render_that_fails_to_start_leaves_edits_noticed(scene):
    cube = drifter()
    at(25, cube)
    with pytest.raises(RuntimeError, match="camera"):
        bpy.ops.render.render(animation=True)
    cube.collide.velocity = (0, 0, 7)
    assert at(25, cube).translation.z == pytest.approx(7)


def test_an_edit_that_changes_nothing_keeps_the_frames(scene):
    ball, floor = dropped_ball()
    run = sessions.wait(scene).run
    ball.name, floor.hide_viewport, scene.frame_end = "Мяч 球", True, 60
    result = sessions.wait(scene)
    assert result.run is run
    assert result.last_frame == 60
    assert "Мяч 球" in result.names


def test_an_unused_scene_is_read_once_and_left_untouched(scene, readings):
    cube = add("cube")
    for frame in range(1, 5):
        cube.location.x = frame
        at(frame, cube)
    assert len(readings) == 1
    assert not cube.is_property_set("collide")
    assert not scene.render.use_lock_interface


def test_deleting_an_image_that_a_body_uses(scene):
    ball, floor = dropped_ball()
    texture = floor.modifiers.new("", "DISPLACE").texture = bpy.data.textures.new("", "IMAGE")
    texture.image = bpy.data.images.new("White", 2, 2)
    texture.image.generated_color = (1, 1, 1, 1)
    raised = at(50, ball).translation.z
    bpy.data.images.remove(texture.image)
    assert at(50, ball).translation.z < raised - 0.1
