"""Under Auto, turned shapes have no facets. Under Mesh they keep them."""

import math

import numpy as np
import pytest
from mathutils import Matrix
from pytest import approx

from collide_addon import api
from collide_addon.engine.geometry.mass import mass_properties
from collide_addon.host.live import sessions
from collide_addon.scenes import contacts, meshes
from collide_addon.scenes.recording import record, sample
from collide_addon.scenes.stage import FACING_Y, GRAVITY
from tests.engine.worlds import surface

ARC = np.linspace(0, np.pi / 2, 7)[:-1]
DOME = [(0.5 * np.cos(a), 0.6 + 0.5 * np.sin(a)) for a in ARC]
PROFILES = {
    "cylinder": [(0, -0.5), (0.5, -0.5), (0.5, 0.5), (0, 0.5)],
    "capsule": [(0, -1.1), *((r, -z) for r, z in DOME[::-1]), *DOME, (0, 1.1)],
    "barrel": [(0, -0.6), (0.4, -0.6), (0.5, -0.2), (0.5, 0.2), (0.4, 0.6), (0, 0.6)],
    "tube": [(0.4, -0.3), (0.5, -0.3), (0.5, 0.3), (0.4, 0.3), (0.4, -0.3)],
    "spool": [
        (0, -0.5),
        (0.5, -0.5),
        (0.5, -0.4),
        (0.1, -0.4),
        (0.1, 0.4),
        (0.5, 0.4),
        (0.5, 0.5),
        (0, 0.5),
    ],
}


@pytest.mark.parametrize("sides", [16, 32])
@pytest.mark.parametrize("name", PROFILES)
def test_it_rolls_down_a_slope_as_the_textbook_says(stage, name, sides):
    slope = 0.2
    stage.collider(meshes.plane(40, 10, 7), turn=(0, slope, 0))
    turn = (Matrix.Rotation(slope, 3, "Y") @ Matrix.Rotation(math.pi / 2, 3, "X")).to_euler()
    place = (0.5 * math.sin(slope), 0, 0.5 * math.cos(slope))
    body = stage.body(meshes.lathe(name, PROFILES[name], sides), place, turn)
    fine = surface(meshes.lathe(name, PROFILES[name], 720))
    share = mass_properties(fine.vertices, fine.triangles).inertia[2, 2] / 0.5**2
    distance = np.linalg.norm(sample(stage, [3.0])[body].positions[0] - place)
    assert distance == approx(GRAVITY * math.sin(slope) / (1 + share) * 3.0**2 / 2, rel=0.001)
    assert not api.events(stage.scene)


def test_a_wheel_keeps_its_speed_unless_its_facets_are_asked_for(stage):
    wheel = contacts.wheel(stage)
    assert record(stage, 3.0)[wheel].velocity() == approx([4, 0, 0], abs=0.004)
    assert sessions.is_round(stage.scene, wheel)
    wheel.collide.shape = "MESH"
    assert record(stage, 3.0)[wheel].velocity()[0] < 3.9
    assert not sessions.is_round(stage.scene, wheel)


def test_a_six_sided_pencil_stays_on_a_gentle_slope(stage):
    stage.collider(meshes.plane(10, 10), turn=(0, 0.2, 0))
    pencil = stage.body(meshes.cylinder(0.1, 2.0, 6), (0, 0, 0.1), FACING_Y, bounce=0.0)
    assert record(stage, 3.0)[pencil].wander(since=1.0) < 0.001


def test_a_cone_rolls_round_its_tip(stage):
    stage.floor(friction=1.0)
    cone = meshes.lathe("Cone", [(0, -0.8), (0.3, -0.8), (0, 0)])
    lean = math.atan2(0.3, 0.8)
    centre = 0.6 * np.array([-math.cos(lean), 0, math.sin(lean)])
    spin = np.array([-4.0, 0, 0])
    motion = {"spin": spin, "velocity": np.cross(spin, centre), "friction": 1.0}
    body = stage.body(cone, turn=(0, math.pi / 2 + lean, 0), **motion)
    path = record(stage, 4.0)[body]
    assert np.abs(path.positions).max() < 0.01
    heading = np.unwrap(np.arctan2(path.axes[:, 1, 2], path.axes[:, 0, 2]))
    assert abs(heading[-1]) == approx(4.0 * math.tan(lean) * 4.0, rel=0.02)


def test_a_plank_on_rollers_goes_twice_as_far_as_they_do(stage):
    stage.floor()
    rolling = {"velocity": (0.5, 0, 0), "spin": (0, 5, 0)}
    rollers = [
        stage.body(meshes.cylinder(0.1, 1.0), (x, 0, 0.1), FACING_Y, **rolling) for x in (-0.5, 1.5)
    ]
    plank = stage.body(meshes.box(6, 0.5, 0.1), (0, 0, 0.25), velocity=(1, 0, 0))
    paths = sample(stage, [2.0])
    assert paths[plank].positions[0] == approx([2, 0, 0.25], abs=0.002)
    assert [paths[each].positions[0, 0] for each in rollers] == approx([0.5, 2.5], abs=0.002)


def test_what_falls_into_a_round_cup_lands_on_its_bottom(stage):
    stage.floor()
    stage.body(meshes.cup(0.6, 0.8, 1.0, 0.05))
    shapes = meshes.cube(0.2), meshes.ball(0.1), meshes.cylinder(0.1, 0.2)
    bodies = [stage.body(each, (x, 0, 1.5), bounce=0.0) for x, each in zip((-0.3, 0, 0.3), shapes)]
    paths = sample(stage, [2.0])
    assert [paths[body].positions[0, 2] for body in bodies] == approx([0.15] * 3, abs=0.002)
