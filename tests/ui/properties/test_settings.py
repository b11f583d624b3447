import re
from pathlib import Path

import bpy
import pytest

from collide_addon import ui
from collide_addon.host import preferences
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage

DOCS = Path(__file__).parents[3] / "docs"


def settings_of(group, path):
    for prop in group.bl_rna.properties:
        if prop.identifier in ("rna_type", "name") or prop.is_hidden:
            continue
        if prop.type == "POINTER" and isinstance(prop.fixed_type, bpy.types.PropertyGroup):
            # A generic joint's six axes are alike, and listed once.
            name = "slide_x" if prop.identifier.startswith(("slide_", "turn_")) else prop.identifier
            yield from settings_of(getattr(group, prop.identifier), f"{path}.{name}")
        else:
            yield path, prop


@pytest.fixture
def cube():
    return Stage().prop(meshes.cube(1))


@pytest.fixture
def settings(scene, cube):
    groups = {
        "obj.collide": cube.collide,
        "scene.collide": scene.collide,
        "preferences": preferences.preferences(),
    }
    return [each for path, group in groups.items() for each in settings_of(group, path)]


def test_the_reference_lists_every_setting_and_no_other(settings):
    """A table of settings has their group in the header of its second column."""
    listed = set()
    for page in DOCS.glob("*.md"):
        for table in page.read_text(encoding="utf-8").split("\n\n"):
            cells = re.findall(r"^\|[^|]*\|([^|]*)\|", table, re.MULTILINE)
            path, *names = re.findall(r"`([\w.]+)`", " ".join(cells)) or [""]
            if ".collide" in path or path == "preferences":
                listed |= {(path, name) for name in names}
    assert listed == {(path, prop.identifier) for path, prop in settings}


def test_every_setting_has_a_tooltip(settings):
    assert [prop.identifier for _, prop in settings if not prop.description] == []


def test_bounce_follows_the_role_until_it_is_set(cube):
    for role, bounce in (("DYNAMIC", 0.5), ("COLLIDER", 0), ("DYNAMIC", 0.5)):
        cube.collide.role = role
        assert cube.collide.bounce == bounce
    cube.collide.bounce = 0.5
    cube.collide.role = "COLLIDER"
    assert cube.collide.bounce == 0.5
    cube.collide.bounce = 0
    cube.collide.role = "DYNAMIC"
    assert cube.collide.bounce == 0


def test_setting_the_start_frame_turns_it_on_even_at_its_default(cube):
    assert not cube.collide.use_start_frame
    cube.collide.start_frame = cube.collide.start_frame
    assert cube.collide.use_start_frame


def test_an_override_keeps_its_own_settings_and_follows_the_library_in_the_rest(cube, tmp_path):
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    cube.collide.role, cube.collide.mass = "DYNAMIC", 4
    bpy.data.libraries.write(library, {cube})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (source, target):
        target.objects = source.objects
    override = target.objects[0].override_create()
    bpy.context.scene.collection.objects.link(override)
    override.collide.velocity, override.collide.bounce = (1, 2, 3), 0.75
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    found = bpy.context.scene.objects[0].collide
    assert (found.velocity[:], found.bounce, found.mass) == ((1, 2, 3), 0.75, 4)


def test_preferences_work_from_a_plain_checkout():
    chosen = preferences.preferences()
    chosen.cache_memory, chosen.threads = 3, 5
    found = preferences.cache_limit_bytes(), preferences.thread_count()
    for name in ("cache_memory", "threads"):
        chosen.property_unset(name)
    assert found == (3 * 2**20, 5)


def test_a_failed_registration_is_raised_and_leaves_nothing_behind(addon, monkeypatch):
    addon.unregister()
    monkeypatch.setattr(ui, "MODULES", (*ui.MODULES, "missing"))
    with pytest.raises(ModuleNotFoundError):
        addon.register()
    assert not hasattr(bpy.types.Object, "collide")
    assert not hasattr(bpy.types, "COLLIDE_PT_collide")
