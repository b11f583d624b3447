"""The broad phase's tree against trying every two bodies."""

import numpy as np
import pytest

from collide_addon.engine.collision.body_tree import BodyTree
from collide_addon.engine.threads import Threads
from collide_addon.engine.world.bodies import BOUNDS


def scatter(bounds, chosen, random, origin):
    radii = np.exp(random.normal(-1, 0.8, chosen.sum()))
    centres = origin + random.uniform(-1, 1, (len(radii), 3)) * len(bounds) ** (1 / 3)
    halves = radii[:, None] * random.uniform(0.3, 1, centres.shape)
    bounds["fat_centre"][chosen], bounds["fat_radius"][chosen] = centres, radii
    bounds["fat_low"][chosen], bounds["fat_high"][chosen] = centres - halves, centres + halves


def overlapping(bounds, moved, slack):
    a = {name: bounds[name].copy()[:, None] for name in BOUNDS.names}
    b = {name: values[:, 0] for name, values in a.items()}
    distances = np.linalg.norm(a["fat_centre"] - b["fat_centre"], axis=2)
    meet = distances <= a["fat_radius"] + b["fat_radius"] + slack
    meet &= (
        np.maximum(a["fat_low"] - b["fat_high"], b["fat_low"] - a["fat_high"]).max(axis=2) <= slack
    )
    meet &= (a["simulated"] | b["simulated"]) & (a["groups"] & b["groups"] != 0)
    low, high = np.nonzero(np.triu(meet & (moved[:, None] | moved), 1))
    return set(low << 32 | high)


@pytest.mark.parametrize("origin", [0.0, 1e5])
@pytest.mark.parametrize("count", [1, 16, 17, 257, 700])
def test_it_finds_each_overlap_of_a_moved_body_once(count, origin):
    random, bounds, tree = np.random.default_rng(count), np.zeros(count, BOUNDS), BodyTree(count)
    bounds["simulated"], bounds["groups"] = random.random(count) < 0.8, random.integers(1, 4, count)
    for share in (1.0, 0.3):
        moved = random.random(count) < share
        scatter(bounds, moved, random, origin)
        found = tree.overlaps(bounds, moved, Threads(2)).tolist()
        assert len(found) == len(set(found))
        rounding = 4e-6 * (origin + count)
        assert overlapping(bounds, moved, 0.0) <= set(found) <= overlapping(bounds, moved, rounding)
