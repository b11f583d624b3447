"""What the overlay and the panel show of joints."""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.host.inspection import joint_marks
from collide_addon.host.inspection.joints import describe, shown_joints_of
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


def marks(scene, frame):
    """The points of the limits, and those of all else, for marks of size 1."""
    sessions.wait(scene)
    scene.frame_set(frame)
    shown, no = shown_joints_of(scene), np.zeros(1, bool)
    ends = shown.ends(shown.poses(bpy.context.view_layer))
    found = list(
        joint_marks.marks_of(
            joint_marks.Joints(shown.table, *ends, np.ones(1), shown.levers), no, no
        )
    )
    return [
        np.concatenate([each.segments.reshape(-1, 3) for each in found if each.is_limit == limit])
        for limit in (True, False)
    ]


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_hinges_fan_is_where_its_door_can_go_and_moves_with_its_post(scene, is_baked):
    stage = Stage(fps=24)
    stage.weightless()
    scene.frame_end = 25
    post, door = (stage.body(meshes.cube(1.0), (0, y, 0), velocity=(0, 0, 3)) for y in (0, 2))
    post.scale = (-1, 0.5, 2)
    stage.joint("HINGE", post, door, use_limit=True, min_angle=-0.25, max_angle=1.0)
    if is_baked:
        bpy.ops.collide.bake()
    fan, rest = marks(scene, 25)
    assert fan[:, 2] == approx(3, abs=1e-4) and rest[:, 2].max() == approx(4, abs=1e-4)
    rim = fan[np.hypot(fan[:, 0], fan[:, 1]) > 0.5]
    angles = np.arctan2(rim[:, 1], rim[:, 0]) - np.pi / 2
    assert (angles.min(), angles.max()) == approx((-0.25, 1.0), abs=1e-4)


def test_the_panel_gives_load_and_travel_and_says_when_a_joint_broke(scene):
    stage = Stage(fps=24)
    scene.frame_end = 25
    drive = {"use_motor": True, "motor_speed": 0.5}
    obj = stage.joint("SLIDER", None, stage.body(meshes.cube(1.0), mass=2.0), **drive)

    def readings():
        sessions.wait(scene)
        scene.frame_set(25)
        return dict(describe(scene, bpy.context.view_layer, obj))

    assert readings()["Force"] == "19.6 N"
    assert float(readings()["Travel"].removesuffix(" m")) == approx(0.5, abs=0.002)
    obj.collide.joint.use_break, obj.collide.joint.break_force = True, 10.0
    assert readings()["Force"].startswith("Broke at 1.")


def test_the_panel_and_the_overlay_follow_a_joints_keys(scene):
    stage = Stage(fps=24)
    hinge = stage.joint("HINGE", None, stage.body(meshes.cube(0.5)), use_limit=True)
    stage.key(hinge.collide.joint, "enabled", {0: True, 0.5: False})
    stage.key(hinge.collide.joint, "max_angle", {0: 1.0, 0.25: 2.0})
    for frame, force, limit in (
        (3, "9.81 N", 1.0),
        (9, "9.81 N", 2.0),
        (20, "–", 2.0),
        (3, "9.81 N", 1.0),
    ):
        scene.frame_set(frame)
        assert dict(describe(scene, bpy.context.view_layer, hinge))["Force"] == force
        assert shown_joints_of(scene).table["high"][0, 5] == limit
