import bpy
import pytest

from collide_addon import cli
from collide_addon.host.overrides.bake_record import is_baked
from collide_addon.scenes import bounces, meshes
from collide_addon.scenes.stage import Stage


@pytest.fixture
def collide(tmp_path, monkeypatch):
    """Saves the open file as in.blend, and runs a command line as Blender would."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"), copy=True)
        return cli.run_in_blender(line.split())

    return run


@pytest.fixture
def ball(scene):
    scene.frame_end = 20
    return bounces.drop(Stage())


def test_bake_writes_a_baked_copy_with_progress(collide, ball, tmp_path, capsys):
    name = ball.name
    assert collide("bake in.blend -o выход.blend --frames 5 9") == 0
    assert "Objects baked: 1" in capsys.readouterr().out
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "выход.blend"))
    assert bpy.data.objects[name].animation_data.action.frame_range[:] == (5, 9)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "in.blend"))
    assert not is_baked(bpy.data.objects[name])


def test_another_scene_can_be_chosen(collide, ball, scene):
    name, scene.name = ball.name, "Shot"
    bpy.context.window.scene = bpy.data.scenes.new("Titles")
    assert collide("bake in.blend -o out.blend --scene Shot --quiet") == 0
    assert is_baked(bpy.data.objects[name])


def test_an_object_that_is_left_out_is_named_and_gives_code_3(collide, ball, tmp_path, capsys):
    flat = Stage().body(meshes.cube(1), (3, 0, 3))
    flat.name, flat.scale = "Flat", (0, 0, 0)
    assert collide("bake in.blend -o out.blend") == 3
    assert "Flat has a scale of zero" in capsys.readouterr().err
    assert (tmp_path / "out.blend").exists()


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("bake gone.blend -o out.blend", 1, "no file gone.blend"),
        ("bake text.blend -o out.blend", 1, "text.blend"),
        ("bake in.blend -o gone/out.blend", 1, "existing folder"),
        ("bake in.blend -o out.blend --scene Shot", 1, "no scene Shot; it has Scene"),
        ("bake in.blend -o out.blend --frames 9 5", 1, "none of the frames"),
        ("bake in.blend -o out.blend", 1, "no dynamic bodies"),
        ("bake in.blend -o out.blend --tolerance nan", 2, "not a length"),
        ("bake in.blend", 2, "--output"),
        ("", 2, "command"),
    ],
)
def test_a_mistake_gets_a_message_and_a_code(line, code, message, collide, tmp_path, capsys):
    (tmp_path / "text.blend").write_text("Not a Blender file")
    assert collide(line) == code
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.blend").exists()
