"""Joints and jointed scenes for the engine, and measures of them that use none of its code."""

from itertools import pairwise

import numpy as np

from collide_addon.engine.maths.rotations import from_vectors, inverse, multiply, rotate
from collide_addon.engine.model import (
    AXES,
    DISTANCE,
    GEAR,
    SLIDE_Z,
    TURN_X,
    TURN_Y,
    TURN_Z,
    WORLD,
    new_joints,
)
from collide_addon.scenes import meshes
from tests.engine.worlds import FPS, body, collider, run, snapshot, surface

G = 9.81
X, Y, Z = np.eye(3)
ORIGIN = np.zeros(3)
WEIGHTLESS = {"gravity": (0.0, 0.0, 0.0)}
FREE = (-np.inf, np.inf)
BALL = surface(meshes.ball(1.0), [(0, 0, 0, 1.0)])
FLOOR = collider(surface(meshes.plane(400, 400)))


def box(*sides):
    return surface(meshes.box(*sides))


def ball(position, radius=0.05, **settings):
    return body(BALL, position, scale=radius, **settings)


def z_along(axis):
    about = np.cross(Z, axis)
    size = np.linalg.norm(about)
    return from_vectors((about / size if size else X) * np.arctan2(size, np.dot(Z, axis)))


def joint(first, second, position, axis=Z, travel=None, **settings):
    """`travel` gives axes their least and most. Settings that axes have go to all of those."""
    row = new_joints(1)
    row["first"], row["second"], row["position"] = first, second, position
    row["rotation"], axes = z_along(axis), list(travel or ())
    for index in axes:
        row["low"][0, index], row["high"][0, index] = travel[index]
    for name, value in settings.items():
        if row[name].shape == (1, 6):
            row[name][0, axes] = value
        else:
            row[name] = value
    return row


def hinge(first, second, position, axis=Y, limits=FREE, **settings):
    return joint(first, second, position, axis, {TURN_Z: limits}, **settings)


def slider(first, second, position, axis=Z, limits=FREE, **settings):
    return joint(first, second, position, axis, {SLIDE_Z: limits}, **settings)


def socket(first, second, position, axis=Z, twist=FREE, **settings):
    turns = {TURN_X: FREE, TURN_Y: FREE, TURN_Z: twist}
    return joint(first, second, position, axis, turns, **settings)


def rod(first, second, start, end, limits=(0, 0), **settings):
    return slider(first, second, start, Z, limits, kind=DISTANCE, second_position=end, **settings)


def gear(first, second, start, end, ratio, axes=(Y, Y), **settings):
    other = {"second_position": end, "second_rotation": z_along(axes[1])}
    return joint(first, second, start, axes[0], kind=GEAR, ratio=ratio, **other, **settings)


def rig(items, joints, **settings):
    return snapshot(items, joints=np.concatenate(joints), **settings)


def chain(count, link=0.1, start=(0, 0, 0), way=X, load=0.0, first=WORLD, make=socket, **settings):
    """Links of 1 kg in a row, and a ball of that load, if any. `first` holds the start."""
    shape, start = box(0.2 * link, 0.2 * link, 0.9 * link), np.array(start, float)
    items = [
        body(shape, start + way * (i + 0.5) * link, rotation=z_along(way), **settings)
        for i in range(count)
    ]
    if load:
        items.append(ball(start + way * (count + 2) * link, 2 * link, mass=load, **settings))
    joints = [
        make(i - 1 if i else first, i, start + way * i * link)
        for i in range(first is None, len(items))
    ]
    return items, joints


def bridge(planks, span, sag_length, **settings):
    """Hinged planks on an arc of a circle, of that length, between two points of the world."""
    angles = np.linspace(1e-3, np.pi, 100_000)
    half = angles[np.abs(np.sin(angles) / angles - span / sag_length).argmin()]
    turns, radius = np.linspace(-half, half, planks + 1), span / 2 / np.sin(half)
    pivots = radius * (np.outer(np.sin(turns), X) - np.outer(np.cos(turns) - np.cos(half), Z))
    steps = np.diff(pivots, axis=0)
    width = np.linalg.norm(steps[0])
    plank = box(0.2 * width, 4 * width, 0.95 * width)
    items = [
        body(plank, start + step / 2, rotation=z_along(step / width), **settings)
        for start, step in zip(pivots, steps)
    ]
    ends = [WORLD, *range(planks), WORLD]
    return items, [hinge(a, b, at) for (a, b), at in zip(pairwise(ends), pivots)], width * planks


class Played:
    """Arrays are indexed by frame, then body."""

    def __init__(self, world, seconds, threads=1):
        self.world = world
        _, self.frames = run(world, round(seconds / world.frame_duration), threads)
        assert not any(len(frame.set_aside) for frame in self.frames), "a body was set aside"
        states = np.stack([frame.states for frame in self.frames])
        self.positions, self.rotations, self.velocities, self.spins = (
            states[name].astype(float) for name in ("position", "rotation", "velocity", "spin")
        )
        self.times = np.arange(len(states)) * world.frame_duration
        self.breaks = np.concatenate([frame.breaks for frame in self.frames])
        self.knots = np.concatenate([frame.knots for frame in self.frames])
        self.loads = np.stack([frame.joint_loads for frame in self.frames])

    def turned(self, index):
        """Since the start."""
        return multiply(self.rotations[:, index], inverse(self.rotations[0, index]))

    def carried(self, index, point):
        """The path of a point that starts there and is fixed in that body."""
        if index == WORLD:
            return np.broadcast_to(point, (len(self.times), 3))
        return self.positions[:, index] + rotate(
            self.turned(index), point - self.positions[0, index]
        )

    def angles(self, index, axis=Y):
        """About a fixed axis, with whole turns counted by the spin."""
        turns, rates = self.turned(index), self.spins[:, index] @ axis
        seen = 2 * np.arctan2(turns[:, 1:] @ axis, turns[:, 0])
        expected = (rates[1:] + rates[:-1]) / 2 * self.world.frame_duration
        steps = expected + (np.diff(seen) - expected + np.pi) % (2 * np.pi) - np.pi
        return np.concatenate([[0.0], np.cumsum(steps)])

    def openings(self):
        """(joints, frames) how far apart the pivots are, of those joints that cannot slide."""
        joints = self.world.joints
        slides = (joints["low"][:, :TURN_X] != 0) | (joints["high"][:, :TURN_X] != 0)
        pinned = joints[(joints["kind"] == AXES) & ~slides.any(axis=1)]
        apart = [
            self.carried(each["first"], each["position"])
            - self.carried(each["second"], each["position"])
            for each in pinned
        ]
        return np.linalg.norm(np.reshape(apart, (len(pinned), len(self.times), 3)), axis=2)

    def energies(self):
        """Of balls and boxes, with heights counted from the origin."""
        total = np.zeros(len(self.times))
        for index in np.flatnonzero(self.world.bodies["dynamic"]):
            given = self.world.bodies[index]
            shape = self.world.shapes[given["shape"]]
            sides = np.ptp(shape.vertices, axis=0) ** 2
            moments = np.full(3, 0.4) if shape is BALL else (sides.sum() - sides) / 12
            spin = rotate(inverse(self.rotations[:, index]), self.spins[:, index]) * given["scale"]
            kinetic = ((self.velocities[:, index] ** 2).sum(axis=1) + spin**2 @ moments) / 2
            total += given["mass"] * (kinetic - self.positions[:, index] @ self.world.gravity)
        return total


def integrate(slope, start, times, steps=40):
    """Runge-Kutta, with that many steps between the times."""
    path, state = [], np.array(start, float)
    for time, later in pairwise(times):
        path.append(state)
        step = (later - time) / steps
        for now in time + step * np.arange(steps):
            a = slope(now, state)
            b = slope(now + step / 2, state + a * step / 2)
            c = slope(now + step / 2, state + b * step / 2)
            state = state + (a + 2 * b + 2 * c + slope(now + step, state + c * step)) * step / 6
    return np.array([*path, state])


def sample_times(seconds, samples_per_frame=4):
    return np.arange(round(seconds * FPS) * samples_per_frame + 1) / (FPS * samples_per_frame)


def track_of(positions, turns=None):
    rotations = from_vectors(np.zeros_like(positions) if turns is None else turns)
    return {"tracks": np.hstack([positions, rotations])[None], "samples_per_frame": 4}
