"""The kernels against brute force, on random poses."""

import itertools

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.shapes.tree import build_tree
from collide_addon.engine.world.tolerances import SKIN
from tests.engine.worlds import FPS, SHAPES, body, collider, gap, random_rotation, run, snapshot

PAIRS = list(itertools.combinations_with_replacement(SHAPES, 2))


def first_touch(mover, start, velocity, target, target_pose):
    """Creeps along a straight path by the brute-force gap, which can never overshoot."""
    rotation, position, centre = start
    seconds, speed = 0.0, np.linalg.norm(velocity)
    while seconds * speed < 4.0:
        distance = gap(
            mover, (rotation, position + velocity * seconds, centre), target, target_pose
        )
        if distance < 2 * SKIN:
            return seconds
        seconds += distance / speed
    return None


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_the_first_impact_is_where_brute_force_finds_it(first, second):
    random = np.random.default_rng(PAIRS.index((first, second)))
    for speed in (4.0, 40.0, 400.0):
        mover, target = [SHAPES[name] for name in random.permutation([first, second])]
        start = (random_rotation(random), np.array([-1.7, *random.uniform(-0.2, 0.2, 2)]), 0.0)
        velocity, pose = np.array([speed, 0, 0]), (random_rotation(random), np.zeros(3), 0.0)
        items = [
            body(mover, start[1], rotation=start[0], velocity=velocity),
            collider(target, rotation=pose[0]),
        ]
        _, frames = run(snapshot(items, gravity=(0, 0, 0)), int(4.0 / speed * FPS) + 1)
        times = np.concatenate([frame.impacts["time"] for frame in frames]) / FPS
        expected = first_touch(mover, start, velocity, target, pose)
        if expected is None:
            assert len(times) == 0
            continue
        assert times[0] * speed == approx(expected * speed, abs=0.02)  # a glancing touch is long
        touching = (start[0], start[1] + velocity * times[0], 0.0)
        assert abs(gap(mover, touching, target, pose)) < SKIN


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_a_tree_holds_every_item_once_inside_all_its_ancestors(count):
    random = np.random.default_rng(count)
    centres, radii = random.normal(size=(count, 3)), random.uniform(0.01, 0.5, count)
    nodes = build_tree(centres, np.repeat(radii[:, None], 3, axis=1), radii)

    def items_below(index):
        node = nodes[index]
        items = (
            [node.piece]
            if node.child < 0
            else items_below(node.child) + items_below(node.child + 1)
        )
        offsets = centres[items] - node.centre
        assert (np.linalg.norm(offsets, axis=1) + radii[items]).max() == approx(node.radius)
        assert (np.abs(offsets) + radii[items, None]).max(axis=0) == approx(node.half)
        return items

    assert sorted(items_below(0)) == list(range(count))
