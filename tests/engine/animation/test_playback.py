"""Poses inside a frame, against the motion worked out by hand."""

import numpy as np

from collide_addon.engine.animation import playback
from collide_addon.engine.maths import rotations
from collide_addon.engine.model import IMPACT, KNOT, STATE, Frame

STEP, GRAVITY, FRAME = 0.04, -9.81, 7
SHARES = np.linspace(0.0, 0.99, 12)


def frame_of(states, knots=()):
    return Frame(np.array(states, STATE), np.array(list(knots), KNOT), np.zeros(0, IMPACT), [])


def about_z(angle):
    return (np.cos(angle / 2), 0, 0, np.sin(angle / 2))


def test_a_spin_of_several_turns_that_speeds_up():
    def state(seconds):
        return (0, 0, 0), about_z(400 * seconds + 500 * seconds**2), 0, (0, 0, 400 + 1000 * seconds)

    frames = frame_of([state(0)]), frame_of([state(STEP)])
    _, turns = playback.between(*frames, FRAME, np.zeros(12, int), FRAME + SHARES, STEP)
    expected = np.array([state(share * STEP)[1] for share in SHARES])
    np.testing.assert_allclose(np.abs((turns * expected).sum(axis=1)), 1, atol=1e-6)


def test_a_bounce_keeps_its_corner_and_leaves_other_bodies_alone():
    def state(seconds, bounce_at):
        since = seconds - bounce_at
        speed = 2.0 if since >= 0 else -4.0
        height = speed * since + GRAVITY * since**2 / 2
        return (seconds, 0, height), about_z(0), (1, 0, speed + GRAVITY * since), 0

    def knot(body, share):
        place = (share * STEP, 0, 0)
        return FRAME + share, body, place, about_z(0), (1, 0, -4), 0, (1, 0, 2), 0

    bounces = [0.3 * STEP, 5.0, 0.8 * STEP]
    before = frame_of([state(0, time) for time in bounces])
    after = frame_of([state(STEP, time) for time in bounces], [knot(0, 0.3), knot(2, 0.8)])
    for body, time in enumerate(bounces):
        places, _ = playback.between(before, after, FRAME, np.full(12, body), FRAME + SHARES, STEP)
        expected = [state(share * STEP, time)[0] for share in SHARES]
        np.testing.assert_allclose(places, expected, rtol=1e-6, atol=1e-7)


def test_a_resting_body_does_not_stir():
    still = frame_of([((0.1, 0.2, 0.3), rotations.IDENTITY, 0, 0)])
    places, turns = playback.between(still, still, 0, np.zeros(12, int), SHARES, STEP)
    assert (places == still.states["position"]).all()
    assert (turns == rotations.IDENTITY).all()
