"""Seeded scenes with joints, from 1 cm to 100 m."""

import numpy as np

from collide_addon.engine.maths.rotations import inverse, multiply, rotate
from collide_addon.engine.model import DISTANCE, SLIDE_Z, TURN_X, TURN_Z, WORLD
from tests.engine.generated import scenes
from tests.engine.generated.measures import Motion
from tests.engine.generated.parts import containers, track
from tests.engine.generated.scenes import (
    assert_energy_never_rises,
    assert_nothing_passes,
    in_a_still_container,
    world_of,
)
from tests.engine.joints import rigs
from tests.engine.worlds import FPS, collider, random_rotation


def _joints_among(dice, items, anchor=None, bounce=None):
    """A tree of joints of any kinds, with perhaps a loop. `anchor` holds the first body."""
    random, places = dice.random, [own["position"] for _, own in items]
    pairs = [(int(random.integers(index)), index) for index in range(1, len(items))]
    pairs += [(0, len(items) - 1)] * (len(items) > 2 and random.random() < 0.3)
    pairs += [(anchor, 0)] * (anchor is not None)
    joints = []
    for first, second in pairs:
        start = places[second] * 0.3 if first == anchor else places[first]
        end, axis = places[second], dice.direction()
        at, reach = start + (end - start) * random.random(), random.uniform(0.1, 1, 2) * (-1, 1)
        own = {
            "collide_joined": True,
            "bounce": random.choice([0, 0.5]) if bounce is None else bounce,
        }
        kinds = {
            "fixed": rigs.joint(first, second, at, axis, **own),
            "ball": rigs.socket(first, second, at, axis, **own),
            "cone": rigs.socket(first, second, at, axis, reach, swing=reach[1], **own),
            "hinge": rigs.hinge(first, second, at, axis, **own),
            "stopped hinge": rigs.hinge(first, second, at, axis, 2 * reach, **own),
            "slider": rigs.slider(first, second, at, axis, reach * dice.size / 2, **own),
            "rod": rigs.rod(first, second, start, end, **own),
            "rope": rigs.rod(first, second, start, end, (-np.inf, reach[1] * dice.size / 2), **own),
        }
        joints.append(dice.pick(kinds))
    return np.concatenate(joints)


def _since_start(motion, body, point):
    """The path of a point that is fixed in a body, and the body's turn."""
    if body == WORLD:
        return point, np.array([1.0, 0, 0, 0])
    turn = multiply(motion.rotations[:, body], inverse(motion.rotations[0, body]))
    return motion.centres[:, body] + rotate(turn, point - motion.centres[0, body]), turn


def _assert_joints_hold(motion, size):
    for index, joint in enumerate(motion.world.joints):
        is_distance = joint["kind"] == DISTANCE
        end = joint["second_position" if is_distance else "position"]
        a, first_turn = _since_start(motion, joint["first"], joint["position"])
        b, second_turn = _since_start(motion, joint["second"], end)
        back = inverse(multiply(first_turn, joint["rotation"]))
        travel = np.zeros((len(motion.frames), 6))
        if is_distance:
            travel[:, SLIDE_Z] = np.linalg.norm(b - a, axis=1) - np.linalg.norm(
                b[0] - a[0] if joint["first"] != WORLD else b[0] - a
            )
        else:
            travel[:, :TURN_X] = rotate(back, b - a)
            turns = multiply(back, multiply(second_turn, joint["rotation"]))
            w, x, y, z = (turns * np.sign(turns[:, :1])).T
            travel[:, TURN_Z], swings = (
                2 * np.arctan2(z, w),
                2 * np.arcsin(np.minimum(np.hypot(x, y), 1)),
            )
            widest = joint["swing"] if joint["high"][TURN_X] > 0 else 0.0
            assert swings.max() < widest + 5e-3, (
                f"joint {index} swung by {swings.max() - widest:.3g} too far"
            )
        beyond = np.maximum(travel - joint["high"], joint["low"] - travel).max(axis=0)
        assert beyond[:TURN_X].max() < 1e-3 * size, (
            f"joint {index} gave by {beyond[:TURN_X].max() / size:.2%}"
        )
        assert beyond[TURN_Z] < 5e-3, f"joint {index} twisted by {beyond[TURN_Z]:.3g} too far"


def settling(dice):
    items, thicknesses, width = dice.thrown(
        dice.random.integers(2, 7), dice.random.choice([1, 10, 1e3])
    )
    joints = _joints_among(dice, items, dice.random.choice([None, WORLD]))
    motion, energies = in_a_still_container(dice, items, width, dice.frames(20), joints=joints)
    _assert_joints_hold(motion, dice.size)
    assert_nothing_passes(motion, [*thicknesses, 0.0], len(items))
    assert_energy_never_rises(energies)


def elastic(dice):
    """The first frame loses what the joints do not allow of the throw."""
    items, thicknesses, width = dice.thrown(
        dice.random.integers(1, 3), 10, bounce=1.0, friction=0.0
    )
    joints = _joints_among(dice, items, WORLD if len(items) == 1 else None, bounce=1.0)
    motion, energies = in_a_still_container(dice, items, width, dice.frames(30), joints=joints)
    _assert_joints_hold(motion, dice.size)
    assert_nothing_passes(motion, [*thicknesses, 0.0], len(items))
    assert_energy_never_rises(energies)
    assert energies.min() > 0.99 * energies[1], f"lost {1 - energies.min() / energies[1]:.2%}"


def shaken(dice):
    items, thicknesses, width = dice.thrown(dice.random.integers(2, 4), 10)
    joints = _joints_among(dice, items, dice.random.choice([None, len(items)]))
    rate = min(dice.spread(0.3, 10) / dice.time, 60.0)
    spin, sway = dice.direction() * rate, dice.direction() * dice.size * dice.random.choice([0, 1])
    frames = min(dice.frames(15), max(int(40 / rate * FPS), 12))
    dice.notes.append(f"{rate:.3g} rad/s")
    tracks = track(
        frames / FPS, random_rotation(dice.random), spin=spin, sway=sway, rate=min(rate, 30.0)
    )
    container = collider(dice.pick(containers()), scale=width, track=0)
    motion = Motion(world_of([*items, container], tracks, joints=joints), frames)
    _assert_joints_hold(motion, dice.size)
    assert_nothing_passes(motion, [*thicknesses, 0.0], len(items))


def hanging(dice):
    """A heavy ball is thrown about on a chain, which goes slack and taut."""
    count, load = int(dice.random.integers(2, 25)), dice.spread(1, 1e4)
    make = dice.pick({"ball": rigs.socket, "hinge": rigs.hinge})
    dice.notes += [f"{count} links", f"{load:.0f}:1"]
    lean, link = dice.random.uniform(0, 2.5), dice.size / count
    items, joints = rigs.chain(
        count, link, way=np.array([np.sin(lean), 0, -np.cos(lean)]), load=load, make=make
    )
    items[-1][1]["velocity"] = dice.random.normal(size=3) * dice.speed
    motion = Motion(rigs.rig(items, joints), dice.frames(10))
    _assert_joints_hold(motion, dice.size)
    assert_energy_never_rises(motion.energies(-dice.size - 2 * link))


def check(seed):
    scenes.check(seed, (settling, shaken, elastic, settling, hanging), smallest=-2)
