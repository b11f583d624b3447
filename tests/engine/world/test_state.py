import dataclasses

import numpy as np

from collide_addon.engine.stepping.simulation import Simulation
from tests.engine.worlds import SHAPES, body, snapshot


def test_the_first_difference_is_named_and_copies_share_nothing():
    cubes = [body(SHAPES["cube"], (0, 0, 0.6 * level)) for level in range(3)]
    state = Simulation(snapshot(cubes)).state()
    copy = state.copy()
    assert state.first_difference(copy) is None
    copy.contacts["gap"][2] = np.nextafter(copy.contacts["gap"][2], 1)
    assert state.first_difference(copy) == "contacts[2].gap"
    copy.bodies["spin"][1, 2] = -0.0
    assert state.first_difference(copy) == "bodies[1].spin"
    assert state.first_difference(dataclasses.replace(state, pairs=state.pairs[1:])) == "len(pairs)"
    assert state.first_difference(dataclasses.replace(copy, frame=7)) == "frame"
