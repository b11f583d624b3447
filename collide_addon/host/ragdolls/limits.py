"""The joints that suit a figure: which are knees and elbows, and how far each goes which way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from mathutils import Vector

from ...engine.maths.arrays import directions, lengths
from . import names
from .anatomy import Anatomy
from .names import Kind
from .skin import points_of

_X, _Y = np.eye(3)[:2]
_CLEAR_BEND = math.radians(15.0)  # a limb that rests less bent may be so by a rigger's whim
_SLIGHT_BEND = math.radians(1.0)
_MOST_BEND = math.radians(140.0)  # from straight
_OFF_CENTRE = 0.02  # share of the figure's size
_LOW = 0.2  # share of its height, below which a limb's tip is a foot


class Range(NamedTuple):
    """In degrees, roughly as far as a relaxed person's joints go."""

    swing: float
    twist: float
    lean: float = 0.0  # of the cone's centre, the way that it bends


_RANGES = {
    Kind.TRUNK: Range(20.0, 15.0, 8.0),
    Kind.NECK: Range(25.0, 25.0),
    Kind.HEAD: Range(35.0, 45.0),
    Kind.UPPER_ARM: Range(80.0, 45.0),
    Kind.HAND: Range(45.0, 45.0),
    Kind.THIGH: Range(55.0, 30.0, 35.0),
    Kind.FOOT: Range(30.0, 15.0),
}
_ANY_RANGE = Range(35.0, 15.0)
_ANIMAL_LEG = Range(45.0, 15.0)


def frame_of(direction: Sequence[float], roll: float) -> np.ndarray:
    """Columns, in the bone's axes: that of the bend, a third, and the way that the limb runs."""
    along = Vector(direction).normalized() if any(direction) else Vector(_Y)
    across = np.array(Vector(_Y).rotation_difference(along) @ Vector(_X))
    axis = across * math.cos(roll) + np.cross(along[:], across) * math.sin(roll)
    return np.column_stack([axis, np.cross(along[:], axis), along[:]])


def placing(along: np.ndarray, axis: np.ndarray) -> dict[str, Any]:
    """The settings for which `frame_of` has those two, in the bone's axes."""
    plain = frame_of(along.tolist(), 0.0)
    return {"direction": along.tolist(), "roll": math.atan2(axis @ plain[:, 1], axis @ plain[:, 0])}


class Figure:
    """`upwards` is the world's up, in the armature's space."""

    def __init__(self, anatomy: Anatomy, chosen: Sequence[str], upwards: np.ndarray) -> None:
        self._anatomy, self._skeleton = anatomy, anatomy.skeleton
        self._names, body_of, self._parents = anatomy.skeleton.bodies(chosen)
        kinds, bodies = anatomy.kinds(), range(len(self._names))
        self._kinds = [kinds[name] for name in self._names]
        self._children = [np.flatnonzero(self._parents == body).tolist() for body in bodies]
        self._pivots = np.array([self._skeleton.pivots[name] for name in self._names])
        self._points = [
            points_of([anatomy.flesh[name] for name, own in body_of.items() if own == body])
            for body in bodies
        ]
        self._middles = np.array([_middle(points) for points in self._points])
        self._alongs = np.array([self._along(body) for body in bodies])
        self._up = self._find_up(upwards)
        self._left = self._find_left()
        self._forward = np.cross(self._left, self._up)
        self._name_limbs()

    def joints(self) -> dict[str, dict[str, Any]]:
        """The settings of each body's bone but the first."""
        return {name: self._joint(body) for body, name in enumerate(self._names) if body}

    def _along(self, body: int) -> np.ndarray:
        """Importers often leave bones pointing any way."""
        children, pivot = self._children[body], self._pivots[body]
        own = self._skeleton.rests[self._names[body]][:3, 1]
        # A trunk goes on in its next part, wherever its limbs branch off.
        children = [each for each in children if not names.side_of(self._names[each])] or children
        way = (self._pivots[children].mean(axis=0) if children else self._middles[body]) - pivot
        if lengths(way) < _OFF_CENTRE * self._anatomy.size:
            return own
        way /= lengths(way)
        is_meant = abs(own @ way) > (0.99 if len(children) == 1 else 0.7)
        return own * np.sign(own @ way) if is_meant else way

    def _of_kind(self, *kinds: Kind) -> list[int]:
        return [body for body, kind in enumerate(self._kinds) if kind in kinds]

    def _find_up(self, upwards: np.ndarray) -> np.ndarray:
        """By its legs if it can, since the figure may have been laid down already."""
        legs = self._of_kind(Kind.THIGH, Kind.SHIN)
        return _nearest_axis(-self._alongs[legs].sum(axis=0) if legs else upwards)

    def _find_left(self) -> np.ndarray:
        sides = np.array([names.side_of(name) for name in self._names])
        if sides.min() < 0 < sides.max():
            way = self._pivots[sides > 0].mean(axis=0) - self._pivots[sides < 0].mean(axis=0)
            way -= self._up * (way @ self._up)
            if way.any():
                return way / lengths(way)
        left = _Y if self._up[0] else _X
        # Feet point forwards.
        feet = [body for body in self._tips() if self._is_low(body)]
        toes = (self._middles[feet] - self._pivots[feet]).sum(axis=0) @ np.cross(left, self._up)
        return -left if toes < -_OFF_CENTRE * self._anatomy.size else left

    def _tips(self) -> list[int]:
        return [body for body, children in enumerate(self._children) if not children]

    def _is_low(self, body: int) -> bool:
        heights = self._anatomy.points @ self._up
        return bool((self._points[body] @ self._up).min() < heights.min() + _LOW * np.ptp(heights))

    def _name_limbs(self) -> None:
        """A limb is a short chain to one side, with another like it on the other."""
        sideways = (self._middles - _middle(self._anatomy.points)) @ self._left
        limbs = []
        for tip in self._tips():
            chain = [tip]
            while (above := self._parents[chain[0]]) > 0 and len(self._children[above]) == 1:
                chain.insert(0, above)
            if 2 <= len(chain) <= 4 and abs(sideways[tip]) > _OFF_CENTRE * self._anatomy.size:
                limbs.append(chain)
        for chain in limbs if len(limbs) > 1 else ():
            if any(self._kinds[body] != Kind.UNKNOWN for body in chain[:2]):
                continue
            kinds = [Kind.THIGH, Kind.SHIN, Kind.FOOT, Kind.FOOT]
            if not self._is_low(chain[-1]):
                kinds = [Kind.COLLAR, Kind.UPPER_ARM, Kind.FOREARM, Kind.HAND]
                kinds = kinds[len(chain) < len(kinds) :]
            for body, kind in zip(chain, kinds):
                self._kinds[body] = kind

    def _joint(self, body: int) -> dict[str, Any]:
        kind, along = self._kinds[body], self._alongs[body]
        axis = np.cross(along, self._forward if abs(along @ self._forward) < 0.8 else -self._up)
        if kind in (Kind.FOREARM, Kind.SHIN) or self._is_hock(body):
            axis, settings = self._hinge(body, axis)
        else:
            swing, twist, lean = map(math.radians, self._range(body))
            if (
                kind == Kind.UPPER_ARM and not self._is_on_all_fours()
            ):  # it may rest anywhere from level to hanging
                side = np.sign((self._middles[body] - self._pivots[0]) @ self._left)
                centre = directions(side * self._left + 0.6 * self._forward - 0.5 * self._up)
                lean = math.acos(np.clip(along @ centre, -1.0, 1.0))
                axis = np.cross(along, centre) if lean > _SLIGHT_BEND else axis
            settings = {"joint": "BALL", "swing": swing, "lean": lean}
            settings |= {"min_twist": -twist, "max_twist": twist}
        to_bone = self._skeleton.rests[self._names[body]][:3, :3].T
        return settings | placing(to_bone @ along, to_bone @ axis)

    def _range(self, body: int) -> Range:
        kind = self._kinds[body]
        if kind == Kind.UNKNOWN and len(self._children[body]) > 1:
            kind = Kind.TRUNK
        is_leg = kind in (Kind.THIGH, Kind.UPPER_ARM) and self._is_on_all_fours()
        return _ANIMAL_LEG if is_leg else _RANGES.get(kind, _ANY_RANGE)

    def _is_on_all_fours(self) -> bool:
        """Its limbs branch off one behind another, and not one above another."""
        roots = self._pivots[self._of_kind(Kind.THIGH, Kind.UPPER_ARM)]
        return len(roots) > 2 and bool(np.ptp(roots @ self._forward) > np.ptp(roots @ self._up))

    def _bend(self, body: int) -> tuple[np.ndarray, float]:
        """The axis about which it is bent at rest, and how far."""
        before, along = self._alongs[self._parents[body]], self._alongs[body]
        axis = np.cross(before, along)
        return axis, math.atan2(lengths(axis), before @ along)

    def _is_hock(self, body: int) -> bool:
        """The raised heel of an animal that stands on its toes."""
        is_upright = self._alongs[body] @ self._up < -0.9
        return self._kinds[body] == Kind.FOOT and is_upright and self._bend(body)[1] > _CLEAR_BEND

    def _hinge(self, body: int, forwards: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """`forwards` is the axis about which it would bend that way."""
        axis, bend = self._bend(body)
        if bend < _CLEAR_BEND:
            is_elbow = self._kinds[body] == Kind.FOREARM or self._is_foreleg(body)
            usual = directions(forwards if is_elbow else -forwards)
            axis, bend = usual, max(math.asin(axis @ usual), 0.0)
        return axis, {"joint": "HINGE", "min_bend": -bend, "max_bend": max(_MOST_BEND - bend, 0.0)}

    def _is_foreleg(self, body: int) -> bool:
        places = self._pivots[self._of_kind(Kind.SHIN)] @ self._forward
        is_ahead = self._pivots[body] @ self._forward > places.min() + _LOW * self._anatomy.size
        return names.is_front(self._names[body]) or bool(is_ahead)


def _middle(points: np.ndarray) -> np.ndarray:
    return (points.min(axis=0) + points.max(axis=0)) / 2.0


def _nearest_axis(way: np.ndarray) -> np.ndarray:
    axis = np.abs(way).argmax()
    return np.eye(3)[axis] * math.copysign(1.0, way[axis])
