"""Instances with settings of their own, and instances that keep to an animated scatter."""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.host.blender.nodes import Graph, write_points
from collide_addon.host.live import sessions
from collide_addon.host.reading import scatter_tracks
from collide_addon.scenes import meshes
from collide_addon.scenes.recording import go_to
from collide_addon.scenes.stage import GRAVITY, Stage
from tests.host.support import notes
from tests.host.test_crowds import BALL, CUBE, make_crowd, shown


@pytest.fixture
def stage():
    stage = Stage(fps=24)
    stage.scene.frame_end = 49
    return stage


def pair(stage, geometry=BALL, attributes=(), **settings):
    """At x = 0 and 4, 3 m up."""
    crowd = make_crowd(stage, [stage.prop(geometry, (0, 50, 0))], **settings)
    for name, rows in dict(attributes).items():
        rows = np.array(rows)
        kind = "FLOAT_VECTOR" if rows.ndim > 1 else "INT" if rows.dtype.kind == "i" else "FLOAT"
        write_points(crowd.data, {name: (kind, rows)})
    return crowd


def places(stage, crowd, seconds):
    go_to(stage, seconds)
    return np.array(shown(crowd))[:, :3, 3]


def add_nodes(crowd, build):
    """`build` takes the graph and the seconds since the first frame, and gives the geometry."""
    graph = Graph("Motion")
    seconds = graph.math("SUBTRACT", graph.add("GeometryNodeInputSceneTime")[0], 1 / 24)
    crowd.modifiers.new("Motion", "NODES").node_group = graph.finish(build(graph, seconds))


def drift(graph, seconds):
    """Along y at 2 m/s."""
    way = graph.add("ShaderNodeCombineXYZ", {1: graph.math("MULTIPLY", seconds, 2.0)})[0]
    return graph.add("GeometryNodeTranslateInstances", {0: graph.geometry, 2: way, 3: False})[0]


@pytest.mark.parametrize("names", [("velocity", "spin"), ("collide_velocity", "Angular Velocity")])
def test_each_has_its_own_velocity_and_spin_in_the_crowds_axes(stage, names):
    stage.weightless()
    values = [(1, 0, 0), (0, 0, 2)], [(0, 0, 0), (0, 0, 0.5)]
    crowd = pair(stage, CUBE, zip(names, values), velocity=(9, 9, 9))
    crowd.rotation_euler.z = np.pi / 2
    assert places(stage, crowd, 1.0) == approx(np.array([(0, 1, 3), (0, 4, 5)]), abs=1e-4)
    headings = [np.arctan2(matrix[1, 0], matrix[0, 0]) for matrix in shown(crowd)]
    assert headings == approx([np.pi / 2, np.pi / 2 + 0.5], abs=1e-4)


def test_each_has_its_own_mass(stage):
    stage.weightless()
    values = {"mass": [1.0, 3.0], "velocity": [(4, 0, 0), (0, 0, 0)]}
    crowd = pair(stage, attributes=values, bounce=1.0, use_density=True)
    speeds = places(stage, crowd, 2.0) - places(stage, crowd, 1.0)
    assert speeds[:, 0] == approx([-2, 2], abs=1e-3)


def test_each_has_its_own_bounce(stage):
    stage.floor()
    crowd, fall = pair(stage, attributes={"bounce": [0.0, 0.8]}), np.sqrt(5 / GRAVITY)
    assert places(stage, crowd, 1.8 * fall)[:, 2] == approx([0.5, 0.5 + 2.5 * 0.64], abs=0.005)


def test_each_has_its_own_friction(stage):
    stage.collider(meshes.plane(40, 40), (0, 0, 2.5), friction=1.0)
    stage.scene.collide.mixing = "MULTIPLY"
    crowd = pair(stage, CUBE, {"friction": [0.2, 0.5]}, velocity=(0, 3, 0))
    assert places(stage, crowd, 2.0)[:, 1] == approx(4.5 / GRAVITY / np.array([0.2, 0.5]), rel=0.01)


def test_each_keeps_to_the_scatter_until_its_start_frame_and_leaves_with_its_speed(stage):
    crowd = pair(stage, attributes={"start_frame": [13, 25]})
    add_nodes(crowd, drift)
    for seconds in (0.3, 0.75, 1.5):
        found = places(stage, crowd, seconds)
        falling = np.maximum(seconds - np.array([0.5, 1.0]), 0)
        assert found[:, 2] == approx(3 - GRAVITY / 2 * falling**2, abs=1e-3)
        assert found[:, 1] == approx(2 * seconds, abs=1e-3)
    assert not notes()


def test_an_animated_collider_crowd_pushes(stage):
    stage.weightless()
    crowd, ball = pair(stage, CUBE), stage.body(BALL, (4, 2, 3), bounce=0.0)
    crowd.collide.role = "COLLIDER"
    stage.animate(crowd, "location", {0: (0, 0, 0), 2: (0, 4, 0)})
    go_to(stage, 1.5)
    assert ball.matrix_world.translation[:] == approx((4, 4, 3), abs=0.005)


def test_a_still_scatter_is_not_sampled(stage):
    crowd = pair(stage)
    stage.key(crowd.collide, "follow", {0: 0.0, 1: 1.0})
    bpy.ops.collide.bake()
    assert sessions.wait(stage.scene).member_of(crowd).animation is None


def test_those_that_follow_keep_to_an_animated_scatter(stage):
    crowd = pair(stage, attributes={"follow": [1.0, 0.0]})
    add_nodes(crowd, drift)
    found = places(stage, crowd, 1.5)
    assert found[0] == approx((0, 3, 3), abs=1e-3)
    assert found[1, 2] == approx(3 - GRAVITY / 2 * 1.5**2, abs=1e-3)


def test_follow_can_change_with_time(stage):
    def let_go_in_turn(graph, seconds):
        turn = graph.math("MULTIPLY_ADD", graph.add("GeometryNodeInputIndex")[0], 0.5, 0.49)
        inputs = {0: graph.geometry, 2: "follow", 3: graph.math("LESS_THAN", seconds, turn)}
        return graph.add("GeometryNodeStoreNamedAttribute", inputs, domain="INSTANCE")[0]

    add_nodes(crowd := pair(stage), let_go_in_turn)
    assert places(stage, crowd, 1.5)[:, 2] == approx(
        3 - GRAVITY / 2 * np.array([1, 0.25]), abs=0.005
    )


@pytest.mark.parametrize(
    ("name", "rows", "text"),
    [
        ("mass", [1.0, 0.0], 'has 0 for the attribute "mass" on instance 1 (it must be from'),
        ("Bounce", [2.0, 3.0], 'has 2 for the attribute "Bounce" on instance 0 and 1 more'),
        ("velocity", [(0, np.nan, 0), (0, 0, 0)], "NaN for the attribute"),
    ],
)
def test_a_bad_value_is_named(stage, name, rows, text):
    stage.body(BALL, (0, 9, 0))
    pair(stage, attributes={name: rows})
    assert notes().startswith("Crowd has")
    assert text in notes()


def test_a_scatter_that_loses_instances_is_named(stage):
    def lose_one(graph, seconds):
        is_late = graph.math("GREATER_THAN", seconds, 0.99)
        is_lost = graph.math("MULTIPLY", is_late, graph.add("GeometryNodeInputIndex")[0])
        inputs = {0: drift(graph, seconds), 1: is_lost}
        return graph.add("GeometryNodeDeleteGeometry", inputs, domain="INSTANCE")[0]

    add_nodes(crowd := pair(stage, animated=True), lose_one)
    assert "Crowd has other instances at frame 25" in notes()
    assert places(stage, crowd, 2.0)[0] == approx((0, 2 - 2 / 96, 3), abs=1e-4)


def test_a_scatter_that_is_too_large_to_follow_is_named_at_once(stage):
    count = scatter_tracks.MAX_POSES // 4 // 1000 + 1
    stage.scene.frame_end = 1001
    crowd = make_crowd(stage, [stage.prop(BALL)], [(1, 1, 1)] * count)
    crowd.collide.role = "COLLIDER"
    add_nodes(crowd, drift)
    assert f"has {count:,} instances to follow for 1,000 frames" in notes()


def test_a_crowd_that_starts_at_scale_zero_is_named(stage):
    stage.animate(pair(stage), "scale", {0: (0, 0, 0), 1: (1, 1, 1)})
    assert "has only instances whose scale is zero at the first frame" in notes()
