"""Bodies that come from another file."""

import bpy
import pytest

from collide_addon import api
from collide_addon.host.reading import fits
from tests.host.support import VELOCITY, add, assert_same, at, drifter, reopen


@pytest.fixture
def library(tmp_path):
    path = str(tmp_path / "библиотека 库.blend")
    body = drifter()
    body.name, body.collide.shape = "Куб", "SPHERES"
    fits.fit_objects([body], 4).wait()
    add("cone", location=(-9, 0, 0))
    at(20, body)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.collide.motion = "REFLECT"
    return path


def bring(path, name, link):
    with bpy.data.libraries.load(path, link=link) as (_, target):
        target.objects = [name]
    bpy.context.scene.collection.objects.link(target.objects[0])
    return target.objects[0]


@pytest.mark.parametrize("way", ["append", "link", "override"])
def test_it_moves_and_saves_at_its_start(library, way, tmp_path):
    body = bring(library, "Куб", link=way != "append")
    if way == "override":
        body = body.override_create(remap_local_usages=True)
        body.collide.velocity = -VELOCITY
    assert fits.current_fit(body) is not None
    expected = -VELOCITY if way == "override" else VELOCITY
    assert_same(at(25, body).translation, expected)
    body = reopen(tmp_path).objects[0]
    assert_same(at(25, body).translation, expected)
    assert at(1, body).translation.length == 0


def test_a_linked_object_cannot_be_given_a_role(library):
    task = fits.fit_objects([bring(library, "Cone", link=True)], 4)
    task.wait()
    assert task.problems[0].startswith("Cone is linked from a library")


def test_the_fit_of_a_linked_mesh_is_saved_with_the_local_object(library, tmp_path):
    local = bring(library, "Cone", link=True).make_local()
    fits.fit_objects([local], 4).wait()
    before = api.spheres(local)
    local = reopen(tmp_path).objects[0]
    assert local.data.library is not None
    assert "collide_fits" in local
    assert_same(api.spheres(local), before)


def test_reloading_the_library_in_mid_flight(library):
    at(20, bring(library, "Куб", link=True))
    bpy.data.libraries[0].reload()
    body = bpy.context.scene.objects[0]
    assert_same(at(25, body).translation, VELOCITY)
    assert at(1, body).translation.length == 0
