import csv
import json
import wave

import bpy
import numpy as np
import pytest
from PIL import Image

from collide_addon.scenes import bounces
from collide_addon.scenes.stage import Stage

# A ball dropped 1 m with bounce 0.5.
SECONDS = np.array([0.4515, 0.9030, 1.1288])
FRAMES = 1 + 24 * SECONDS
SPEEDS = np.array([4.429, 2.215, 1.107])

needs_sound = pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="built without sound")


@pytest.fixture
def ball(scene):
    scene.frame_end = 48
    scene.collide.impacts.threshold = 1.0
    return bounces.drop(Stage(), bounce=0.5)


def write_sound(path, seconds=1.0):
    samples = 9000 * np.sin(0.1 * np.arange(int(44100 * seconds)))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return str(path)


def strips(scene):
    editor = scene.sequence_editor_create()
    return editor.strips if hasattr(editor, "strips") else editor.sequences


def start_of(strip):
    whole = strip.left_handle if hasattr(strip, "left_handle") else strip.frame_final_start
    return whole + 24 * strip.sound_offset


@needs_sound
def test_sounds_are_on_time_louder_when_harder_and_replace_only_their_own(ball, scene, tmp_path):
    scene.collide.impacts.sound = write_sound(tmp_path / "стук.wav")
    music = strips(scene).new_sound("Impact", write_sound(tmp_path / "music.wav"), 1, 1)
    for _ in range(2):
        bpy.ops.collide.impact_sounds()
    made = sorted((strip for strip in strips(scene) if strip != music), key=start_of)
    assert [start_of(strip) for strip in made] == pytest.approx(FRAMES, abs=0.03)
    assert [strip.volume for strip in made] == pytest.approx([1, 0.5, 0.25], abs=0.01)
    assert [strip.channel for strip in made] == [2, 3, 4]
    assert sorted(sound.users for sound in bpy.data.sounds) == [1, 3]
    bpy.ops.collide.clear_impacts()
    assert list(strips(scene)) == [music]
    assert len(bpy.data.sounds) == 1


@needs_sound
def test_a_folder_varies_the_sounds(ball, scene, tmp_path):
    files = {write_sound(tmp_path / f"{number}.wav") for number in range(2)}
    (tmp_path / "licence.txt").write_text("Not a sound")
    scene.collide.impacts.sound, scene.collide.impacts.threshold = str(tmp_path), 0.25
    bpy.ops.collide.impact_sounds()
    assert {strip.sound.filepath for strip in strips(scene)} == files


@needs_sound
@pytest.mark.parametrize(
    ("name", "message"),
    [("gone.wav", "no sound file"), ("text.wav", "cannot play"), ("empty", "no sound files")],
)
def test_a_bad_sound_is_named_and_the_old_strips_stay(name, message, ball, scene, tmp_path):
    (tmp_path / "text.wav").write_text("Not a sound")
    (tmp_path / "empty").mkdir()
    scene.collide.impacts.sound = write_sound(tmp_path / "good.wav")
    bpy.ops.collide.impact_sounds()
    scene.collide.impacts.sound = str(tmp_path / name)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.collide.impact_sounds()
    assert len(strips(scene)) == 3


def test_markers_obey_the_gap_and_replace_only_their_own(ball, scene):
    scene.timeline_markers.new("Cut", frame=12)
    bpy.ops.collide.impact_markers()
    assert sorted(marker.frame for marker in scene.timeline_markers) == [12, 12, 23, 28]
    scene.collide.impacts.gap = 0.3
    bpy.ops.collide.impact_markers()
    assert sorted(marker.frame for marker in scene.timeline_markers) == [12, 12, 23]
    bpy.ops.collide.clear_impacts()
    assert [marker.name for marker in scene.timeline_markers] == ["Cut"]


def test_markers_follow_time_stretching(ball, scene):
    scene.render.frame_map_new, scene.frame_end = 200, 96
    bpy.ops.collide.impact_markers()
    assert sorted(marker.frame for marker in scene.timeline_markers) == [24, 45, 56]


@pytest.mark.parametrize("steps", ["values", "bake values", "values bake", "bake values clear"])
def test_the_value_jumps_at_each_hit_and_fades(steps, ball, scene):
    operators = bpy.ops.collide
    operators = {
        "values": operators.impact_values,
        "bake": operators.bake,
        "clear": operators.clear_bake,
    }
    for step in steps.split():
        operators[step]()
    values = {}
    for frame in (11, 12, 15, 18, 23):
        scene.frame_set(frame)
        values[frame] = ball["collide_impact"]
    assert values == pytest.approx({11: 0, 12: 1, 15: 0.5, 18: 0, 23: 0.5}, abs=0.01)
    assert ball.matrix_world.translation.z < 0.2
    bpy.ops.collide.clear_bake()
    bpy.ops.collide.clear_impacts()
    assert not bpy.data.actions
    assert "collide_impact" not in ball


def test_a_material_reads_the_value(ball, scene, tmp_path):
    material = bpy.data.materials.new("Flash")
    if material.node_tree is None:
        material.use_nodes = True
    nodes = material.node_tree.nodes
    value = nodes.new("ShaderNodeAttribute")
    value.attribute_type, value.attribute_name = "OBJECT", "collide_impact"
    material.node_tree.links.new(value.outputs["Color"], nodes["Material Output"].inputs[0])
    ball.data.materials.append(material)
    bpy.ops.object.camera_add(location=(0, 0, 3))
    scene.camera = bpy.context.object
    scene.camera.data.lens = 2000
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.filepath, scene.view_settings.view_transform = str(tmp_path / "#"), "Standard"
    bpy.ops.collide.impact_values()
    scene.collide.use_custom_range, scene.frame_start, scene.frame_end = True, 11, 12
    bpy.ops.render.render(animation=True)
    before, after = (Image.open(tmp_path / f"{n}.png").getpixel((2, 2))[0] for n in (11, 12))
    assert before < 5
    assert after > 250


def test_json_holds_every_impact(ball, tmp_path):
    bpy.ops.collide.export_impacts(filepath=str(tmp_path / "hits.json"))
    impacts = json.loads((tmp_path / "hits.json").read_text(encoding="utf-8"))["impacts"]
    assert [impact["seconds"] for impact in impacts] == pytest.approx(SECONDS, abs=1e-3)
    assert [impact["speed"] for impact in impacts] == pytest.approx(SPEEDS, rel=0.01)
    assert impacts[0]["objects"][0] == ball.name
    assert impacts[0]["normal"] == pytest.approx([0, 0, 1], abs=1e-5)


def test_names_stay_text_in_a_spreadsheet(ball, tmp_path):
    guarded = ["=1+1", "+A1", "-2", "@SUM(A1)", "\t=1", "007", "1e5", "TRUE", "March 3", "'x"]
    plain = ["Ball.001", "Marble", "Мяч", 'a, "b"; c']
    for name in guarded + plain:
        ball.name = name
        bpy.ops.collide.export_impacts(filepath=str(tmp_path / "hits.csv"))
        with open(tmp_path / "hits.csv", encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        assert {row["object"] for row in rows} == {f"'{name}" if name in guarded else name}
    assert [float(row["frame"]) for row in rows] == pytest.approx(FRAMES, abs=0.03)


def test_a_file_that_cannot_be_written_is_named(ball, tmp_path):
    with pytest.raises(RuntimeError, match=r"Cannot write .*hits\.csv"):
        bpy.ops.collide.export_impacts(filepath=str(tmp_path / "gone" / "hits.csv"))
