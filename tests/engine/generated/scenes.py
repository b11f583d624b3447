"""Seeded scenes from 1 mm to 100 m, each with a check of something that must always hold."""

import dataclasses
import itertools

import numpy as np

from collide_addon.engine.maths.rotations import from_vectors, multiply, rotate
from collide_addon.scenes import meshes
from tests.engine.generated.measures import Motion
from tests.engine.generated.parts import SAMPLES, as_in_blender, bodies, containers, track
from tests.engine.worlds import FPS, body, collider, random_rotation, snapshot

G = 9.81
UPRIGHT = (1.0, 0.0, 0.0, 0.0)


class Dice:
    """Draws a scene, and keeps a description of it."""

    def __init__(self, seed, smallest=-3):
        self.random = np.random.default_rng(seed)
        self.size = 10 ** self.random.uniform(smallest, 2)  # m across a body
        self.time, self.speed = np.sqrt(self.size / G), np.sqrt(self.size * G)
        self.notes = [f"{self.size:.3g} m"]

    def pick(self, table, allowed=lambda _: True):
        names = [name for name in table if allowed(table[name])]
        self.notes.append(names[self.random.integers(len(names))])
        return table[self.notes[-1]]

    def spread(self, low, high):
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def direction(self):
        return rotate(random_rotation(self.random), np.array([0.0, 0.0, 1.0]))

    def frames(self, natural_times):
        return int(np.clip(natural_times * self.time, 0.5, 10.0) * FPS)

    def thrown(self, count, mass_ratio, **settings):
        """Bodies near the origin, their thicknesses, and the size of a container for them."""
        places = self.random.permutation(list(itertools.product((-0.6, 0.6), repeat=3)))[:count]
        items, thicknesses = [], []
        for place in places:
            part = self.pick(bodies())
            own = {
                "scale": self.size * min(self.spread(0.4, 1.5), 0.58 / part.radius),
                "rotation": random_rotation(self.random),
                "velocity": self.random.normal(size=3) * self.speed,
                "spin": self.random.normal(size=3) / self.time,
                "mass": self.spread(1, mass_ratio),
                "bounce": self.random.choice([0.0, 0.3, 0.5, 0.5, 0.9]),
                "friction": self.random.choice([0.0, 0.2, 0.5, 0.5, 1.0]),
            }
            items.append(body(part.shape, place * self.size, **own | settings))
            thicknesses.append(part.thickness)
        return items, thicknesses, self.size * self.random.uniform(4.2, 7)


def world_of(items, tracks=None, **settings):
    animation = {} if tracks is None else {"tracks": tracks, "samples_per_frame": SAMPLES}
    return snapshot(items, **animation, **settings)


def assert_nothing_passes(motion, thicknesses, container=None):
    assert container is None or (found := motion.escape(container)) is None, f"escaped: {found}"
    assert (found := motion.crossing(thicknesses)) is None, f"crossed: {found}"


def assert_energy_never_rises(energies):
    rise = (energies - np.minimum.accumulate(energies)).max() / energies[0]
    assert rise < 1e-3, f"energy rose by {rise:.2%}"


def in_a_still_container(dice, items, width, frames, **settings):
    tilt = from_vectors(dice.direction() * dice.random.choice([0.0, 0.3, 1.0]))
    motion = Motion(
        world_of(
            [*items, collider(dice.pick(containers()), scale=width, rotation=tilt)], **settings
        ),
        frames,
    )
    floor = motion.points(0, len(items), motion.shape(len(items)).vertices)[:, 2].min()
    return motion, motion.energies(floor)


def settling(dice):
    items, thicknesses, width = dice.thrown(
        dice.random.integers(1, 7), dice.random.choice([1, 10, 1e4])
    )
    motion, energies = in_a_still_container(dice, items, width, dice.frames(25))
    assert_nothing_passes(motion, [*thicknesses, 0.0], len(items))
    assert_energy_never_rises(energies)


def elastic(dice):
    items, thicknesses, width = dice.thrown(
        dice.random.integers(1, 3), 10, bounce=1.0, friction=0.0
    )
    motion, energies = in_a_still_container(dice, items, width, 10 * FPS)
    assert_nothing_passes(motion, [*thicknesses, 0.0], len(items))
    assert_energy_never_rises(energies)
    assert energies.min() > 0.99 * energies[0], f"lost {1 - energies.min() / energies[0]:.2%}"


def shaken(dice):
    items, thicknesses, width = dice.thrown(dice.random.integers(1, 4), 10)
    rate = min(dice.spread(0.3, 30) / dice.time, 100.0)
    spin, sway = dice.direction() * rate, dice.direction() * dice.size * dice.random.choice([0, 1])
    frames = min(dice.frames(15), max(int(60 / rate * FPS), 12))
    dice.notes.append(f"{rate:.3g} rad/s")
    ramp, tilt = dice.random.choice([0.0, 0.25]), random_rotation(dice.random)
    tracks = track(frames / FPS, tilt, spin=spin, sway=sway, rate=min(rate, 30.0), ramp=ramp)
    container = collider(dice.pick(containers()), scale=width, track=0)
    motion = Motion(world_of([*items, container], tracks), frames)
    assert_nothing_passes(motion, [*thicknesses, 0.0], len(items))


def _standing(part, size, place, **settings):
    lift = -part.shape.vertices[:, 2].min() * size
    return body(part.shape, np.add(place, (0, 0, lift)), scale=size, **settings)


def loaded(dice):
    """A heavy slab comes down on a few light bodies."""
    items, thicknesses, height = [], [], 0.0
    for _ in range(dice.random.integers(1, 5)):
        part = dice.pick(bodies(), lambda each: each.stands)
        turn = from_vectors(np.array([0.0, 0.0, dice.random.uniform(0, 6)]))
        place = (*dice.random.normal(size=2) * 0.02 * dice.size, height)
        items.append(_standing(part, dice.size, place, rotation=turn))
        thicknesses.append(part.thickness)
        height += (np.ptp(part.shape.vertices[:, 2]) + 0.01) * dice.size
    load, ratio = bodies()["brick"], dice.spread(30, 1e4)
    dice.notes.append(f"{ratio:.0f}:1")
    height += dice.random.choice([0.0, 0.3]) * dice.size
    items.append(_standing(load, 1.3 * dice.size, (0, 0, height), mass=ratio))
    floor = collider(as_in_blender(meshes.plane(400, 400)), scale=dice.size)
    motion = Motion(world_of([*items, floor]), dice.frames(12))
    assert_nothing_passes(motion, [*thicknesses, load.thickness, 0.0])
    assert motion.centres[..., 2].min() >= 0, "went through the floor"
    assert_energy_never_rises(motion.energies(0.0))


def hanging(dice):
    """A chain of real links, whose last is heavy, swings from a fixed one."""
    count, ratio, lean = (
        dice.random.integers(2, 7),
        dice.spread(1, 1e4),
        dice.random.uniform(0, 1.4),
    )
    dice.notes += [f"{count} links", f"{ratio:.0f}:1"]
    link, along = bodies()["link"], np.array([np.sin(lean), 0, -np.cos(lean)])
    lie = from_vectors(np.array([0, np.pi / 2 - lean, 0]))
    turns = [lie, multiply(lie, from_vectors(np.array([np.pi / 2, 0, 0])))]
    items = [
        body(
            link.shape,
            along * 0.585 * i * dice.size,
            scale=dice.size,
            rotation=turns[i % 2],
            dynamic=i > 0,
            mass=ratio if i == count else 1.0,
        )
        for i in range(count + 1)
    ]
    motion = Motion(world_of(items), dice.frames(10))
    reach = np.linalg.norm(np.diff(motion.centres, axis=1), axis=2).max() / dice.size
    assert reach < 0.66, f"links came {reach:.2f} apart"
    assert_nothing_passes(motion, [link.thickness] * len(items))
    assert_energy_never_rises(motion.energies(-0.6 * count * dice.size))


def recut(dice):
    """One body slides or drops on a flat floor, which is cut up in two ways."""
    part, slope = dice.pick(bodies()), dice.random.choice([0.0, 0.2])
    is_notched, cuts = dice.random.random() < 0.5, int(dice.random.integers(2, 20))
    dice.notes.append(f"{cuts} cuts" + ", notched" * is_notched)
    tilt = from_vectors(np.array([0.0, slope, 0.0]))
    velocity = rotate(tilt, np.array([*dice.random.normal(size=2) * 1.5 * dice.speed, 0.0]))
    lift = (dice.random.choice([0.0, 0.3]) - part.shape.vertices[:, 2].min()) * dice.size
    start = rotate(tilt, np.array([0.13 * dice.size, 0.07 * dice.size, lift]))
    thrown = body(part.shape, start, scale=dice.size, rotation=tilt, velocity=velocity)
    plain = meshes.plane(40, 40, 4)
    plain = dataclasses.replace(plain, faces=plain.faces[is_notched:])
    paths = []
    for floor in (plain, meshes.subdivided(plain, cuts)):
        items = [thrown, collider(as_in_blender(floor), scale=dice.size, rotation=tilt)]
        motion = Motion(world_of(items), max(int(3 * dice.time * FPS), 1))
        paths.append(np.array([motion.points(f, 0, part.shape.vertices) for f in (0, -1)]))
    travel = max(np.linalg.norm(paths[0][1] - paths[0][0], axis=1).max(), dice.size)
    change = np.linalg.norm(paths[0][1] - paths[1][1], axis=1).max() / travel
    assert change < 1e-3, f"changed by {change:.2%}"


def riding(dice):
    """A body stands for a minute on a table that turns or sways, well within its grip."""
    part = dice.pick(bodies(), lambda each: each.stands)
    extents = np.ptp(part.shape.vertices, axis=0)
    grip = G * dice.random.uniform(0.2, 0.6) * min(0.5, extents[:2].min() / extents[2] / 2)
    arm, is_turning = dice.size * dice.random.uniform(0.5, 4), dice.random.random() < 0.7
    rate = min(np.sqrt(grip / (arm + dice.size * is_turning)), 100.0 if is_turning else 20.0)
    dice.notes.append(f"{'turns' if is_turning else 'sways'} at {rate:.3g} rad/s")
    tables = {
        "disc": meshes.cylinder(8, 1.0).moved((0, 0, -0.5)),
        "slab": meshes.box(16, 16, 1.0).moved((0, 0, -0.5)),
        "grid": meshes.plane(16, 16, 7),
    }
    table = collider(as_in_blender(dice.pick(tables)), scale=dice.size, track=0)
    spin, offset = np.array([0, 0, rate * is_turning]), (dice.random.choice([0, arm]), 0, 0)
    sway = dice.direction() * (1, 1, 0.5) * arm * (not is_turning)
    tracks = track(60, UPRIGHT, offset, spin, sway, rate)
    centre = Motion(world_of([_standing(part, dice.size, (arm, 0, 0))]), 0).centres[0, 0]
    rider = _standing(part, dice.size, (arm, 0, 0), velocity=np.cross(spin, centre), spin=spin)
    seen = Motion(world_of([rider, table], tracks), 60 * FPS).seen_from(1, 0, part.shape.vertices)
    creep = np.linalg.norm(seen - seen[0], axis=-1).max() / dice.size
    assert creep < 1e-3, f"crept by {creep:.2%}"


KINDS = (settling, shaken, loaded, elastic, settling, shaken, hanging, recut, settling, riding)


def check(seed, kinds=KINDS, smallest=-3):
    """Raises AssertionError, with a description of the scene, if it goes wrong."""
    dice, kind = Dice(seed, smallest), kinds[seed % len(kinds)]
    try:
        kind(dice)
    except AssertionError as error:
        raise AssertionError(f"{kind.__name__} ({', '.join(dice.notes)}): {error}") from None
