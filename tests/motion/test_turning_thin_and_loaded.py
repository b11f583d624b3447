"""Contact under rotation, over seams, between thin bodies and under load, at default settings."""

import math

import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.host.live import sessions
from collide_addon.scenes import machines, meshes
from collide_addon.scenes.recording import go_to, record, sample
from collide_addon.scenes.stage import GRAVITY

TILES = meshes.join(
    "Tiles", [meshes.box(2.0, 24.0, 1.0).moved((x, 0, -0.5)) for x in range(-11, 12, 2)]
)


@pytest.mark.parametrize("floor", [meshes.plane(24, 24, 10), TILES], ids=["grid", "joined tiles"])
def test_a_cube_slides_over_seams_as_over_a_plane(stage, floor):
    """The next face's edge lay over the cube's front face, and so counted as a wall."""
    stage.collider(floor)
    cube = stage.body(meshes.cube(1.0), (-10, 0.7, 0.5), velocity=(10, 0.5, 0))
    path = record(stage, 3.0)[cube]
    assert path.positions[:, 2] == approx(0.5, abs=0.001)
    distance = np.linalg.norm(path.positions[-1] - path.positions[0])
    assert distance == approx((10**2 + 0.5**2) / (2 * 0.5 * GRAVITY), rel=0.001)


def test_a_box_stays_on_a_turntable_for_a_minute(any_stage):
    """Contacts moved in straight lines through a step, so it crept outwards."""
    box = machines.turntable(any_stage, seconds=60.0)
    path = sample(any_stage, [20.0, 40.0, 60.0])[box]
    circle = np.column_stack([np.cos(1.5 * path.times), np.sin(1.5 * path.times), [0.1] * 3])
    assert np.linalg.norm(path.positions - circle, axis=1).max() < 0.001 * 0.2


def test_a_box_stays_on_a_tray_that_its_parent_swings_round(stage):
    arm = stage.prop(None)
    stage.animate(arm, "rotation_euler", {0: (0, 0, 0), 20: (0, 0, 20)})
    stage.collider(meshes.box(1, 1, 0.1), (3, 0, -0.05)).parent = arm
    box = stage.body(meshes.cube(0.2), (3, 0, 0.1), velocity=(0, 3, 0), spin=(0, 0, 1))
    place = sample(stage, [20.0])[box].positions[0]
    assert place == approx([3 * math.cos(20), 3 * math.sin(20), 0.1], abs=0.001 * 0.2)


def test_a_ball_on_a_turntable_goes_round_at_two_sevenths_of_its_rate(stage):
    table = stage.collider(meshes.box(20, 20, 0.2), (0, 0, -0.1), friction=1.0)
    stage.animate(table, "rotation_euler", {0: (0, 0, 0), 11: (0, 0, 22)})
    rolling = {"velocity": (0.2, 0, 0), "spin": (0, 2, 0), "friction": 1.0}
    ball = stage.body(meshes.ball(0.1), (0, 0, 0.1), **rolling)
    path, rate = record(stage, 11.0)[ball], 2 * 2 / 7
    circle = (
        np.column_stack([np.sin(rate * path.times), 1 - np.cos(rate * path.times)]) * 0.2 / rate
    )
    assert np.abs(path.positions[:, :2] - circle).max() < 0.01 * 0.2 / rate


@pytest.mark.parametrize("rate", [20.0, 100.0])
def test_a_ball_stays_in_a_spinning_box(stage, rate):
    ball = machines.spinning_room(stage, rate)
    path = record(stage, 3.0)[ball]
    (x, y, z), angle = path.positions.T, rate * path.times
    own = [x, y * np.cos(angle) + z * np.sin(angle), z * np.cos(angle) - y * np.sin(angle)]
    assert np.abs(own).max() == approx(0.98, abs=0.0002)


def test_a_frictionless_top_keeps_its_spin(stage):
    top = machines.top(stage)
    path = sample(stage, 10.0 - np.arange(5)[::-1] / 960)[top]
    assert path.spins()[0] @ path.axes[2, :, 2] == approx(60, rel=0.002)


@pytest.mark.parametrize("rate", [8.0, 40.0])
def test_gears_keep_their_ratio(stage, rate):
    wheel = machines.gears(stage, rate)
    path = record(stage, 8.0 / rate)[wheel]
    angles = np.unwrap(np.arctan2(path.axes[:, 1, 0], path.axes[:, 0, 0]))
    assert angles[0] - angles == approx(rate * path.times / 2, abs=0.15 * math.tau / 24)  # the play


@pytest.mark.parametrize(("count", "seed"), [(26, 1), (52, 2)])
def test_cards_land_in_their_order(stage, count, seed):
    cards = machines.cards(stage, count, seed)
    paths = sample(stage, [1.0])
    heights = np.array([paths[card].positions[0, 2] for card in cards]) / machines.CARD_THICKNESS
    assert heights == approx(np.arange(count) + 0.5, abs=0.1)


@pytest.mark.parametrize("load", [1000.0, 90_000.0])
def test_real_links_hold_a_swinging_load(stage, load):
    _, *links = machines.loaded_chain(stage, load=load)
    paths = record(stage, 1.5)
    places = np.array([0 * paths[links[0]].positions, *(paths[link].positions for link in links)])
    assert np.linalg.norm(np.diff(places, axis=0), axis=2).max() < 1.03 * machines.LINK_PITCH
    assert places[-1, :, 0].max() > 0.5  # it has swung through


def test_the_panel_names_a_body_that_colliders_crush(stage):
    stage.floor().name = "Floor"
    press = stage.collider(meshes.box(4, 4, 1), (0, 0, 2.5))
    stage.animate(press, "location", {0: (0, 0, 2.5), 2: (0, 0, 0.5)})
    press.name, stage.body(meshes.cube(1.0), (0, 0, 0.5)).name = "Press", "Crate"
    api.events(stage.scene)
    go_to(stage, 2.0)
    (text,) = (note.text for note in sessions.status(stage.scene).notes)
    assert text.startswith(("Crate was pressed into Press", "Crate was pressed into Floor"))
    assert (
        stage.frame_at(1.0) < int(text.split("at frame ")[1].split(",")[0]) <= stage.frame_at(2.0)
    )
