"""A saved state holds all that the future depends on."""

import inspect

import pytest

from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.host.live import sessions
from collide_addon.scenes.library import BUILDERS


def bits(frame):
    return frame.states.tobytes(), frame.knots.tobytes(), frame.impacts.tobytes()


@pytest.mark.parametrize("name", BUILDERS)
def test_going_on_from_a_restored_state_gives_the_same_bits(stage, name):
    build = BUILDERS[name]
    count = inspect.signature(build).parameters.get("count")
    build(stage, **({"count": min(count.default, 60)} if count else {}))
    stage.scene.frame_end = 50
    snapshot = sessions.wait(stage.scene, 1).snapshot
    unbroken, resumed = Simulation(snapshot), Simulation(snapshot)
    states, frames = [], []
    for _ in range(48):
        states.append(unbroken.state())
        frames.append(bits(unbroken.advance()))
    for start in (30, 11):  # first into a world that has never moved, then back in time
        resumed.restore(states[start].copy())
        assert [bits(resumed.advance()) for _ in frames[start:]] == frames[start:]
        assert resumed.state().first_difference(unbroken.state()) is None
