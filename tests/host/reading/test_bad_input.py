"""An object that cannot be used is named with the cause, and the others go ahead."""

import math

import bpy
import numpy as np
import pytest

from collide_addon import api
from collide_addon.host.blender import geometry, timeline
from collide_addon.host.errors import CollideError
from collide_addon.host.live import sessions
from collide_addon.host.reading import fits, plan, tracks
from tests.host.support import VELOCITY, add, assert_same, at, drifter, empty, key_linear, notes


def no_faces(obj):
    obj.data.clear_geometry()


def collapsed(obj):
    for vertex in obj.data.vertices:
        vertex.co.yz = 0, 0


def nan_vertex(obj):
    obj.data.vertices[0].co.x = math.nan


def zero_scale(obj):
    obj.scale.z = 0


def flat_parent(obj):
    obj.parent = empty(scale=(0, 0, 0))


def nan_location(obj):
    obj.location.x = math.nan


FAULTS = {
    no_faces: "has no faces",
    collapsed: "has no faces",
    nan_vertex: "has vertices that are NaN",
    zero_scale: "has a scale of zero",
    flat_parent: "has a scale of zero",
    nan_location: "has a transform that is NaN",
}


@pytest.mark.parametrize("spoil", FAULTS)
def test_a_bad_object_is_named_and_the_rest_go_ahead(spoil):
    good, bad = drifter(), add("cone", location=(-9, 0, 0))
    spoil(bad)
    task = fits.fit_objects([bad, good], 4)
    task.wait()
    assert task.fitted == ["Cube"]
    assert task.problems[0].startswith(f"Cone {FAULTS[spoil]}")
    assert bad.collide.role == "NONE"
    bad.collide.role = "DYNAMIC"
    assert_same(at(25, good).translation, VELOCITY)
    assert notes().startswith(f"Cone {FAULTS[spoil]}")
    with pytest.raises(CollideError, match=f"Cone {FAULTS[spoil]}"):
        api.spheres(bad)


@pytest.mark.parametrize("setting", ["velocity", "spin", "margin", "radius_scale"])
def test_a_setting_that_is_nan(scene, setting):
    good, bad = drifter(), add("ico_sphere", "DYNAMIC", location=(-9, 0, 0))
    scene.collide.motion, scene.use_gravity = "PHYSICS", False
    setattr(bad.collide, setting, (math.nan,) * 3 if setting in ("velocity", "spin") else math.nan)
    assert_same(at(25, good).translation, VELOCITY)
    assert np.isfinite(bad.matrix_world).all()
    assert notes().startswith("Icosphere")


def test_a_body_that_leaves_the_world_is_set_aside():
    good, bad = drifter(), add("ico_sphere", "DYNAMIC", location=(-9, 0, 0))
    bad.collide.velocity = (-3e38, 0, 0)
    assert_same(at(25, good).translation, VELOCITY)
    assert np.isfinite(bad.matrix_world).all()
    assert "Icosphere went NaN or left the world" in notes()


def test_an_object_with_no_surface():
    empty().collide.role = "DYNAMIC"
    assert "Empty is not a mesh" in notes()


def test_one_of_blenders_rigid_bodies():
    good = drifter()
    add("cone", "DYNAMIC", location=(-9, 0, 0))
    bpy.ops.rigidbody.object_add()
    assert_same(at(25, good).translation, VELOCITY)
    assert "Cone is also one of Blender's rigid bodies" in notes()
    bpy.ops.rigidbody.object_remove()
    assert notes() == ""


def test_a_collider_under_a_dynamic_body():
    add("cone", "COLLIDER", location=(-9, 0, 0)).parent = drifter()
    assert "Cone is a collider under the dynamic body Cube" in notes()


def test_bodies_that_start_overlapping_are_named():
    add("cube", "DYNAMIC")
    add("cone", "COLLIDER", location=(0.5, 0, 1))
    add("cube", "DYNAMIC", location=(9, 0, 0))
    assert notes() == "Cube starts overlapping Cone"


def test_too_many_triangles(monkeypatch):
    monkeypatch.setattr(geometry, "MAX_TRIANGLES", 100)
    add("monkey", "COLLIDER")
    assert notes() == "Suzanne has 968 triangles; the limit is 100"


def test_too_many_bodies(scene, monkeypatch):
    monkeypatch.setattr(plan, "MAX_BODIES", 1)
    cube, _ = drifter(), drifter(location=(9, 0, 0))
    assert at(9, cube).translation.length == 0
    assert sessions.status(scene)[:2] == ("ERROR", "There are 2 bodies; the limit is 1")


def test_too_many_frames(scene):
    cube = drifter()
    assert at(1_000_000, cube).translation.length == 0
    assert f"the limit is {timeline.MAX_FRAMES:,} frames" in sessions.status(scene).text
    assert_same(at(25, cube).translation, VELOCITY)
    scene.frame_end = 1_000_000
    with pytest.raises(CollideError, match="the limit is"):
        api.events(scene)
    assert_same(at(25, cube).translation, VELOCITY)


def test_too_much_animation(scene, monkeypatch):
    monkeypatch.setattr(tracks, "MAX_POSES", 100)
    key_linear(add("cube", "COLLIDER"), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    with pytest.raises(CollideError, match="1 animated objects over 249 frames are too many"):
        sessions.wait(scene)
