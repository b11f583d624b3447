"""Lets followers that block each other's way home slip through each other, as a last resort.

Pieces that pack a shape tightly cannot all get to their places by pushing: the last ones wedge
between the first. Nothing ever slips through a collider or a body that does not follow.
The firm limbs of one figure always pass through each other, as they may in its animation.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...geometry.topology import components
from ...maths.arrays import dots, lengths
from ...maths.structs import FLAG, INDEX, REAL, copy_of, raw, record
from ...model import NO_FIGURE
from ...world.tolerances import LOOK_AHEAD
from ..setup import Setup
from ..waking import wake_within

# A follower that is, or has lately been, off its course.
DETOUR = record(
    row=INDEX,
    slips=INDEX,  # how often it has begun to slip
    stalls=INDEX,  # how many times in a row it has been judged stuck, short of straying
    is_slipping=FLAG,
    is_gathering=FLAG,  # its `follow` has changed on the way
    has_strayed=FLAG,  # it has been far enough to get behind another, since it last slipped
    waited=REAL,  # s since it was last judged
    distance=REAL,  # radii from its course then
)

Touches = Callable[[], tuple[np.ndarray, np.ndarray]]  # the world's pairs and their contacts

_PATIENCE = 0.4  # s
_PROGRESS = 0.7  # of its distance; with more left after that time, it is stuck
_NEAR, _FAR = 0.05, 0.4  # radii
_ASTRAY = 1.5  # radii or radians. Places that overlap push bodies less far, and that is no jam.
_MOST_SLIPS = 2  # so that those whose places overlap a lot come to rest
_MOST_STALLS = 4
_FEWEST_JAMMED = 3  # two that animation sends into each other stop each other


class Jams:
    """All that it remembers from one frame to the next is in `detours`."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.detours = np.zeros(0, DETOUR)  # in the order of their rows
        self._is_member, self._is_slipping = np.zeros((2, len(setup.bounds)), bool)
        self._limbs = np.flatnonzero(setup.given["figure"] != NO_FIGURE)

    def restore(self, detours: np.ndarray) -> None:
        self.detours = copy_of(detours)
        self._is_slipping[:] = False

    def resigned(self) -> np.ndarray:
        """The rows of those that have long been kept just out of their places."""
        return self.detours["row"][self.detours["stalls"] >= _MOST_STALLS]

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Those of the broad phase's pairs that collide in this frame."""
        if not (self.detours["is_slipping"].any() or self._is_member[self._limbs].any()):
            return keys
        both = np.stack([keys >> 32, keys & 0xFFFFFFFF])
        first, second = self._setup.given["figure"][both]
        passes = self._is_slipping[both].any(axis=0) | ((first == second) & (first != NO_FIGURE))
        return keys[~(self._is_member[both].all(axis=0) & passes)]

    def begin_frame(
        self,
        members: np.ndarray,
        rows: np.ndarray,
        errors: np.ndarray,
        is_keyed: np.ndarray,
        seconds: float,
        touches: Touches,
    ) -> None:
        """`rows` are those of the members that are awake or on a detour.

        `errors` (rows, 2, 3) lead from their courses, in radii and radians.
        """
        bounds, old, distances = self._setup.bounds, self.detours, lengths(errors).sum(axis=1)
        were_members = self._is_member[self._limbs]
        self._is_member[:] = self._is_slipping[:] = False
        self._is_member[members] = True
        bounds["moved"][self._limbs[were_members != self._is_member[self._limbs]]] = True
        detours = np.zeros(len(rows), DETOUR)
        detours["row"], detours["distance"] = rows, distances
        _, known, earlier = np.intersect1d(rows, old["row"], True, return_indices=True)
        raw(detours)[known] = raw(old)[earlier]
        detours["is_gathering"] |= is_keyed
        detours["has_strayed"] |= (lengths(errors) > _ASTRAY).any(axis=1)
        detours["has_strayed"] &= ~detours["is_slipping"]
        is_kept = distances > 2.0 * _NEAR
        is_kept[known] = True

        is_due = detours["waited"] >= _PATIENCE
        was_near = detours["distance"] < _NEAR
        is_home = is_due & was_near & (distances < _NEAR)
        is_kept &= ~is_home | detours["is_slipping"]
        is_stuck = is_due & (distances > _PROGRESS * detours["distance"])
        starts = is_stuck & (distances > _FAR) & (detours["slips"] < _MOST_SLIPS)
        starts &= (detours["has_strayed"] | detours["is_gathering"]) & ~detours["is_slipping"]
        if starts.any():
            starts &= self._are_jammed(detours, errors[:, 0], touches)
        detours["is_slipping"] = starts | (detours["is_slipping"] & ~is_home & ~is_stuck)
        detours["slips"] += starts
        is_stalled = is_stuck & (lengths(errors[:, 0]) < _ASTRAY) & (distances > _NEAR)
        detours["stalls"][is_due] = ((detours["stalls"] + 1) * is_stalled)[is_due]
        detours["waited"][is_due], detours["distance"][is_due] = 0.0, distances[is_due]
        detours["waited"] += seconds

        self.detours = raw(detours)[is_kept].view(DETOUR)
        self._is_slipping[rows] = detours["is_slipping"]
        changed = np.union1d(old["row"][old["is_slipping"]], rows[detours["is_slipping"]])
        bounds["moved"][changed] = True  # has their pairs looked for again
        if len(switched := np.union1d(rows[starts], changed[~self._is_slipping[changed]])):
            wake_within(self._setup, bounds["fat_low"][switched], bounds["fat_high"][switched])

    def _are_jammed(self, detours: np.ndarray, shifts: np.ndarray, touches: Touches) -> np.ndarray:
        """Whether each is in a throng of members, none of which anything else holds back."""
        (pairs, contacts), count, rows = touches(), len(self._is_member), detours["row"]
        pairs = pairs[pairs["contact_count"] > 0]
        gaps = np.minimum.reduceat(contacts["gap"], pairs["first_contact"]) if len(pairs) else 0.0
        pairs = pairs[gaps < LOOK_AHEAD * pairs["scale_length"]]
        first, second = pairs["first"], pairs["second"]
        is_inner = self._is_member[first] & self._is_member[second]
        throngs = components(count, first[is_inner], second[is_inner])
        away = np.zeros((count, 3))
        away[rows] = shifts
        normals = contacts["normal"][pairs["first_contact"]]
        depths = dots(away[first] - away[second], normals)  # of a target behind the surface
        is_barred = np.zeros(count, bool)
        is_barred[throngs[np.append(first, second)[np.tile(~is_inner & (depths > _FAR), 2)]]] = True
        sizes = np.bincount(throngs, minlength=count)[throngs[rows]]
        return ~is_barred[throngs[rows]] & (sizes >= _FEWEST_JAMMED - detours["is_gathering"])
