"""Trials side by side, and the symmetries that spare them."""

import numpy as np
import pytest

from collide_addon.engine import changes
from collide_addon.engine.goals.problem import ANY, GOAL, OF_THE_BODY, START, Problem, with_starts
from collide_addon.engine.goals.symmetry import symmetries
from collide_addon.engine.goals.trials import Trial, Trials
from collide_addon.engine.model import BODIES, TURN_X, new_joints
from collide_addon.engine.shapes.prepared import ShapeCache
from collide_addon.scenes import meshes
from tests.engine.worlds import SHAPES, body, collider, run, snapshot, surface

TICKS = 24


@pytest.mark.parametrize("groups", [1, 3], ids=["sharing a world", "each alone"])
def test_a_trial_moves_to_the_bit_as_the_whole_scene_does(groups):
    """With a joint, keys, a rising floor, and a far body that the trials leave out."""
    joints = new_joints(1)
    joints["first"], joints["second"], joints["position"] = 2, 3, (0.5, 0, 1.2)
    joints["low"][0, TURN_X:], joints["high"][0, TURN_X:] = -np.inf, np.inf
    items = [
        body(SHAPES["cube"], (30, 0, 1)),
        collider(surface(meshes.plane(99, 99)), track=0, groups=1),
        body(SHAPES["chair"], (0, 0, 1.2), groups=groups),
        body(SHAPES["cube"], (1, 0, 1.2), groups=1),
        body(SHAPES["ball"], (0.2, 0.1, 2.2), groups=groups & 2 or 1),
    ]
    rising = np.array([[(0, 0, sample / 400, 1, 0, 0, 0) for sample in range(99)]], float)
    before = snapshot(items).bodies
    after = before.copy()
    after["friction"][1:3] = 0.1
    keys = changes.differences(8, BODIES, np.arange(5), before, after)
    world = snapshot(items, joints=joints, tracks=rising, changes=keys)
    throws = np.zeros((35, 2), START)
    throws["body"] = 2, 4
    for name in OF_THE_BODY:
        throws[name] = world.bodies[name][[2, 4]]
    throws["velocity"], throws["spin"] = np.random.default_rng(0).normal(size=(2, 35, 2, 3))
    throws, goals = throws[: 35 if groups == 1 else 3], np.zeros(0, GOAL)
    trials = Trials(Problem(world, goals, throws[0], TICKS), [], 2, ShapeCache(), lambda: True)
    records = trials.run([Trial(each, np.arange(2, 5), goals, TICKS) for each in throws])
    for number in (0, -1):
        last = run(with_starts(world, throws[number]), TICKS)[1][-1].states
        assert len(records[number].paths[2].impacts)
        for row, path in records[number].paths.items():
            for name in last.dtype.names:
                assert (path.corners[name][-1] == last[name][row]).all()


def test_a_late_throw_into_a_pile_begins_from_a_copy_and_moves_as_the_whole_scene_does():
    """The pile is still settling, and the far body is left out of some."""
    release, last = 14, 30
    items = [
        collider(surface(meshes.plane(99, 99))),
        body(SHAPES["ball"], (-2, 0.1, 1), release=release),
        body(SHAPES["cube"], (30, 0, 1)),
        *(body(SHAPES["cube"], (0.2 * z, 0.1 * z, 0.6 + 1.1 * z)) for z in range(2)),
    ]
    world, throws = snapshot(items), np.zeros((40, 1), START)
    throws["body"], throws["earliest"] = 1, release
    for name in OF_THE_BODY:
        throws[name] = world.bodies[name][1]
    throws["velocity"] = np.random.default_rng(0).normal((6, 0, 1), 0.3, (40, 1, 3))
    goals = np.zeros(1, GOAL)
    goals["body"], goals["tick"], goals["bounces"] = 4, last, ANY
    trials = Trials(Problem(world, goals, throws[0], last), [], 1, ShapeCache(), lambda: True)
    bodies = [None, np.arange(1, 5), *[np.array([1, 3, 4])] * 38]
    records = trials.run([Trial(*each, goals, last) for each in zip(throws, bodies)])
    for number in (0, 1, 33):
        frames, record = run(with_starts(world, throws[number]), last)[1], records[number]
        assert record.ticks == last - release + 1
        for row, path in record.paths.items():
            hits = [(f.impacts["first"] == row) | (f.impacts["second"] == row) for f in frames]
            assert len(path.impacts) == np.concatenate(hits).sum() > 0
            wholes = path.corners[path.corners["time"].searchsorted(range(last + 1), "right") - 1]
            assert (wholes["position"] == [each.states["position"][row] for each in frames]).all()


@pytest.mark.parametrize(
    ("geometry", "count"),
    [
        (meshes.cube(1), 24),
        (meshes.box(1, 1, 2), 8),
        (meshes.box(1, 2, 3), 4),
        (meshes.cylinder(1, 1, 7), 14),
        (meshes.suzanne(1), 1),
    ],
)
def test_a_shape_has_the_turns_of_its_group(geometry, count):
    shape = surface(geometry.moved((3, 1, 2)))
    turns = symmetries(shape, shape.vertices.mean(axis=0))
    repeats = np.triu(np.abs(turns @ turns.T) > 1 - 1e-6, 1).any(axis=0)
    assert (~repeats).sum() == count
