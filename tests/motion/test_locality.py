"""A body's motion depends, to the bit, only on what has come near it so far."""

import bpy
import numpy as np
import pytest

from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes
from collide_addon.scenes.recording import go_to

FRAMES = 40
FAR = 500.0


def pile(stage, side, count):
    stage.scene.frame_end = FRAMES + 1
    stage.collider(meshes.box(2 * FAR + 100, 400, 2), (0, 0, -1), (0, 0, 0.1))
    random, kinds = (
        np.random.default_rng(1),
        (meshes.cube(side), meshes.ball(side / 2), meshes.cylinder(side / 2, side)),
    )
    places = (
        (np.stack(np.unravel_index(np.arange(count), (9, 3, 3)), 1)[:, ::-1] + (0, 0, 1))
        * 1.7
        * side
    )
    return [
        stage.body(kinds[i % 4 % 3], place, random.uniform(0, 0.3, 3))
        for i, place in enumerate(places)
    ]


def bits(stage, bodies):
    result = sessions.wait(stage.scene, 1)
    rows = [result.bodies_of(body)[0] for body in bodies]
    fresh = Simulation(result.snapshot)  # the add-on would keep the frames before a late edit
    return np.stack([fresh.advance().states[rows] for _ in range(FRAMES)]).tobytes()


def a_distant_collider_moves(stage, _):
    stage.animate(stage.collider(meshes.cube(1)), "location", {0.5: (FAR, 0, 5), 9: (FAR, 90, 5)})


def the_floor_moves_later(stage, _):
    stage.scene.frame_end = 100
    stage.animate(stage.objects[0], "location", {FRAMES / 24: (0, 0, -1), 3: (0, 0, 4)})


def distant_bodies_wait(stage, _):
    for index in range(40):
        stage.body(meshes.ball(0.02), (FAR, index, 5), start_frame=200)


def a_distant_swarm_falls(stage, _):
    for index in range(80):
        stage.body(
            meshes.ball(0.01), (FAR + 0.022 * (index % 4), 0.001 * index, 0.1 + 0.006 * index)
        )


def a_distant_body_starts_inside_the_floor(stage, _):
    stage.body(meshes.cube(0.5), (FAR, 0, -1))


def a_body_changes_collection_and_name(stage, bodies):
    collection = bpy.data.collections.new("Other")
    stage.scene.collection.children.link(collection)
    collection.objects.link(bodies[6])
    stage.scene.collection.objects.unlink(bodies[6])
    bodies[3].name = "A first"


def the_scene_is_scrubbed_past_its_end(stage, bodies):
    a_distant_collider_moves(stage, bodies)
    go_to(stage, 5.0)


@pytest.mark.parametrize(("side", "count"), [(0.5, 18), (0.05, 54)], ids=["large", "many small"])
@pytest.mark.parametrize(
    "edit",
    [
        a_distant_collider_moves,
        the_floor_moves_later,
        distant_bodies_wait,
        a_distant_swarm_falls,
        a_distant_body_starts_inside_the_floor,
        a_body_changes_collection_and_name,
        the_scene_is_scrubbed_past_its_end,
    ],
)
def test_a_pile_is_the_same_when(stage, edit, side, count):
    bodies = pile(stage, side, count)
    before = bits(stage, bodies)
    edit(stage, bodies)
    assert bits(stage, bodies) == before


def test_riders_of_one_collider_do_not_affect_each_other(stage):
    bodies = pile(stage, 0.5, 9)
    stage.animate(stage.objects[0], "location", {0: (0, 0, -1), 2: (1, 0, 0)})
    before = bits(stage, bodies)
    stage.body(meshes.box(0.1, 0.1, 0.001), (50, 0, 1), spin=(40, 0, 0), mass=1e-4)
    assert bits(stage, bodies) == before
