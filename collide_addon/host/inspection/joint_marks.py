"""The lines that stand for joints: pivots, axes, limits, ropes and springs.

Each function gives (joints, segments, 2, 3) points, for all the joints of its sort at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...engine.maths import rotations
from ...engine.maths.arrays import lengths
from ...engine.model import AXES, DISTANCE, GEAR, SLIDE_Z, TURN_X, TURN_Z, WORLD
from ..simulation.travel import Poses

_STEPS = np.linspace(0.0, 1.0, 25)
_COILS = 8
# In units of a mark's size.
_KNOB, _PIVOT, _RING, _ARC, _TICK = 0.1, 0.18, 0.4, 1.0, 0.25


class Marks(NamedTuple):
    rows: np.ndarray  # of the joints
    segments: np.ndarray
    is_limit: bool = False


class Joints(NamedTuple):
    table: np.ndarray  # JOINT
    first: Poses
    second: Poses
    sizes: np.ndarray  # of their marks
    levers: np.ndarray  # (n, 3) at the start, from the pivot to the body that is seen to move

    @property
    def hub(self) -> Poses:
        """The first's axes, where the second has slid to."""
        return Poses(self.second.positions, self.first.rotations)

    @property
    def own_levers(self) -> np.ndarray:
        """In the pivots' axes."""
        return rotations.rotate(rotations.inverse(self.table["second_rotation"]), self.levers)

    def take(self, rows: np.ndarray) -> Joints:
        ends = (
            Poses(end.positions[rows], end.rotations[rows]) for end in (self.first, self.second)
        )
        return Joints(self.table[rows], next(ends), next(ends), self.sizes[rows], self.levers[rows])


def marks_of(joints: Joints, is_broken: np.ndarray, is_afar: np.ndarray) -> Iterator[Marks]:
    table = joints.table
    moves = table["low"] < table["high"]
    is_limited = moves & np.isfinite(table["low"]) & np.isfinite(table["high"])
    axes, line, gear = ((table["kind"] == kind) & ~is_broken for kind in (AXES, DISTANCE, GEAR))
    is_ball = moves[:, TURN_X:].all(axis=1)
    has_cone = table["swing"] < np.pi
    is_spring = table["stiffness"][:, SLIDE_Z] > 0.0
    # A chain's links have a limited twist and no cone, and would bristle with arcs.
    is_limited[:, TURN_Z] &= ~is_ball | has_cone | is_limited[:, TURN_X:TURN_Z].any(axis=1)
    sorts: list[tuple[np.ndarray, Callable[..., np.ndarray], tuple[int, ...], bool]] = [
        (is_broken, _crosses, (), False),
        (axes & ~moves.any(axis=1), _box, (), False),
        (axes & is_afar, _arm, (), False),
        (axes & is_ball, _globe, (), False),
        (axes & has_cone, _cone, (), True),
        (line & ~is_spring, _rod, (), False),
        (line & is_spring, _spring, (), False),
        (line & is_limited[:, SLIDE_Z], _line_stops, (), True),
        (gear, _gear, (), False),
    ]
    for axis in range(3):
        sorts += [
            (axes & moves[:, axis], _rail, (axis,), False),
            (axes & is_limited[:, axis], _stops, (axis,), True),
            (axes & moves[:, TURN_X + axis] & ~is_ball, _axle, (axis,), False),
            (axes & is_limited[:, TURN_X + axis], _fan, (axis,), True),
        ]
    for applies, draw, arguments, is_limit in sorts:
        if len(rows := np.flatnonzero(applies)):
            yield Marks(rows, draw(joints.take(rows), *arguments), is_limit)


def _placed(poses: Poses, sizes: np.ndarray, segments: np.ndarray) -> np.ndarray:
    turned = rotations.rotate(poses.rotations[:, None, None], segments)
    return poses.positions[:, None, None] + sizes[:, None, None, None] * turned


def _joined(points: np.ndarray) -> np.ndarray:
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2)


def _around(axis: int, angles: np.ndarray) -> np.ndarray:
    return np.roll(np.stack([0.0 * angles, np.cos(angles), np.sin(angles)], axis=-1), axis, axis=-1)


def _circle(axis: int, step: int = 2) -> np.ndarray:
    return _joined(_around(axis, 2.0 * np.pi * _STEPS[::step]))


def _through(axis: int) -> np.ndarray:
    return np.array([[-np.eye(3)[axis], np.eye(3)[axis]]])


def _crosses(joints: Joints) -> np.ndarray:
    diagonals = np.array([[1.0, 1.0, 1.0], [1.0, -1.0, 1.0], [-1.0, 1.0, 1.0], [-1.0, -1.0, 1.0]])
    star = _TICK * np.stack([diagonals, -diagonals], axis=1)
    return np.hstack([_placed(end, joints.sizes, star) for end in (joints.first, joints.second)])


def _arm(joints: Joints) -> np.ndarray:
    """From the pivot to the body."""
    own = joints.own_levers
    is_second = (joints.table["second"] != WORLD)[:, None]
    end = Poses(*(np.where(is_second, *parts) for parts in zip(joints.second, joints.first)))
    return _placed(end, np.ones(len(own)), own[:, None, None] * [[0.0], [1.0]])


def _box(joints: Joints) -> np.ndarray:
    square = np.array([[0.0, 1.0, 1.0], [0.0, -1.0, 1.0], [0.0, -1.0, -1.0], [0.0, 1.0, -1.0]])
    edges = [np.roll(square[:, None] + _through(0), axis, axis=-1) for axis in range(3)]
    return _placed(joints.second, joints.sizes, _PIVOT * np.concatenate(edges))


def _globe(joints: Joints) -> np.ndarray:
    rings = np.concatenate([_circle(axis) for axis in range(3)])
    return _placed(joints.second, joints.sizes, _TICK * rings)


def _axle(joints: Joints, axis: int) -> np.ndarray:
    """The axis with its arrow, a ring, and a hand that turns with the second body."""
    along, across = np.eye(3)[axis], np.eye(3)[(axis + 1) % 3]
    head = [[along, along - _TICK * (along + side * across / 2.0)] for side in (-1.0, 1.0)]
    fixed = np.concatenate([_through(axis), head, _RING * _circle(axis, 1)])
    tips = _around(axis, _zero_angle(joints, axis))[:, None, None] * [[0.0], [_ARC]]
    hand = _placed(joints.second, joints.sizes, tips)
    return np.hstack([_placed(joints.hub, joints.sizes, fixed), hand])


def _zero_angle(joints: Joints, axis: int) -> np.ndarray:
    """Angles are drawn from where the body is, so that a door's fan is where the door can go."""
    own = joints.own_levers
    x, y = own[:, (axis + 1) % 3], own[:, (axis + 2) % 3]
    return np.where(np.hypot(x, y) > 1e-3 * joints.sizes, np.arctan2(y, x), 0.0)


def _fan(joints: Joints, axis: int) -> np.ndarray:
    low, high = (joints.table[name][:, TURN_X + axis, None] for name in ("low", "high"))
    sweep = np.minimum(high - low, 2.0 * np.pi)
    arc = _ARC * _around(axis, _zero_angle(joints, axis)[:, None] + low + sweep * _STEPS)
    outline = np.pad(arc, ((0, 0), (1, 1), (0, 0)))
    return _placed(joints.hub, joints.sizes, _joined(outline))


def _cone(joints: Joints) -> np.ndarray:
    """It opens towards the body, with the second's axis inside."""
    own = joints.own_levers
    z = np.where(own[:, 2] < 0.0, -1.0, 1.0)[:, None, None] * np.eye(3)[2]
    swing = joints.table["swing"][:, None, None]
    rim = _ARC * (np.sin(swing) * _around(2, 2.0 * np.pi * _STEPS) + np.cos(swing) * z)
    ribs = rim[:, :-1:6, None] * [[0.0], [1.0]]
    cone = _placed(joints.first, joints.sizes, np.hstack([_joined(rim), ribs]))
    return np.hstack([cone, _placed(joints.second, joints.sizes, z[:, None] * [[0.0], [_ARC]])])


def _rail(joints: Joints, axis: int) -> np.ndarray:
    """The way that it can go, and a ring where it is."""
    ends = np.column_stack([joints.table[name][:, axis] for name in ("low", "high")])
    ends = np.where(np.isfinite(ends), ends / joints.sizes[:, None], np.sign(ends) * 2.0 * _ARC)
    rail = _placed(joints.first, joints.sizes, ends[:, None, :, None] * np.eye(3)[axis])
    lead = np.stack([joints.first.positions, joints.second.positions], axis=1)[:, None]
    return np.hstack([rail, lead, _placed(joints.second, joints.sizes, _TICK * _circle(axis))])


def _stops(joints: Joints, axis: int) -> np.ndarray:
    cross = _TICK * np.concatenate([_through((axis + step) % 3) for step in (1, 2)])
    travels = (joints.table[name][:, axis] / joints.sizes for name in ("low", "high"))
    stops = [cross + travel[:, None, None, None] * np.eye(3)[axis] for travel in travels]
    return _placed(joints.first, joints.sizes, np.hstack(stops))


def _rod(joints: Joints) -> np.ndarray:
    line = np.stack([joints.first.positions, joints.second.positions], axis=1)[:, None]
    return np.hstack([line, _knobs(joints)])


def _knobs(joints: Joints) -> np.ndarray:
    knob = _KNOB * np.concatenate([_circle(axis) for axis in range(3)])
    return np.hstack([_placed(end, joints.sizes, knob) for end in (joints.first, joints.second)])


def _along(joints: Joints) -> tuple[Poses, np.ndarray]:
    """Frames at the first ends whose z points at the second, and how far that is in marks."""
    spans = joints.second.positions - joints.first.positions
    halves = [lengths(spans) + spans[:, 2], -spans[:, 1], spans[:, 0], 0.0 * spans[:, 0]]
    turns = np.column_stack(halves)
    turns[~turns.any(axis=1), 1] = 1.0  # straight down
    return Poses(joints.first.positions, rotations.normalized(turns)), lengths(spans) / joints.sizes


def _spring(joints: Joints) -> np.ndarray:
    frames, spans = _along(joints)
    shares = np.linspace(0.0, 1.0, 12 * _COILS + 1)
    radii = _PIVOT * (np.abs(shares - 0.5) < 0.45)
    coil = radii[:, None] * _around(2, 2.0 * np.pi * _COILS * shares)
    points = coil + (spans[:, None] * shares)[..., None] * np.eye(3)[2]
    return np.hstack([_placed(frames, joints.sizes, _joined(points)), _knobs(joints)])


def _line_stops(joints: Joints) -> np.ndarray:
    table = joints.table.copy()
    for name in ("low", "high"):
        table[name][:, SLIDE_Z] += lengths(table["second_position"] - table["position"])
    return _stops(joints._replace(table=table, first=_along(joints)[0]), SLIDE_Z)


def _gear(joints: Joints) -> np.ndarray:
    """A cog on each body, and the line between them."""
    radii = _RING * (1.4 + 0.4 * (np.arange(len(_STEPS)) // 2 % 2))
    cog = _joined(radii[:, None] * _around(2, 2.0 * np.pi * _STEPS))
    cogs = [_placed(end, joints.sizes, cog) for end in (joints.first, joints.second)]
    return np.hstack([*cogs, _rod(joints)[:, :1]])
