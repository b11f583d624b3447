"""Decides which bones are bodies, from their flesh and their names."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from . import hulls, names
from .names import Kind
from .skeleton import Skeleton
from .skin import Flesh, points_of

MOST_CHOSEN = 48  # bodies; the user may switch on more
# Shares of the figure's size.
_SMALLEST_BODY = 0.07
_LONGEST_DETAIL = 0.2  # a rabbit's ear, a bat's finger or a ponytail swings
_CAPSULE_RADII = (0.02, 0.05)
_CAPSULE_RADIUS = 0.18  # share of a bone's length, within those
_LIMBS = (Kind.UPPER_ARM, Kind.FOREARM, Kind.THIGH, Kind.SHIN, Kind.FOOT)
_ENDS = (Kind.HAND, Kind.FOOT, Kind.HEAD)


class Anatomy:
    """An armature at rest, in its own space."""

    def __init__(
        self, armature: bpy.types.Object, flesh: dict[str, Flesh], bodies: Collection[str] = ()
    ) -> None:
        """Any of `bodies` that has no flesh gets a capsule, and so does a whole bare rig."""
        bones = armature.data.bones
        self.is_bare = not any(len(each.points) for each in flesh.values())
        self.flesh = _capsules(_bare_bones(bones), None) if self.is_bare else dict(flesh)
        self.points = points_of(self.flesh.values())
        self.size = float(np.ptp(self.points, axis=0).max())
        self.flesh |= {name: Flesh() for name in bodies if name not in self.flesh}
        self.skeleton = Skeleton(armature, [each.name for each in bones if each.name in self.flesh])
        if bodies:
            chosen, body_of, _ = self.skeleton.bodies(bodies)
            filled = {body_of[n] for n, each in self.flesh.items() if hulls.extent_of(each.points)}
            empty = [bones[name] for body, name in enumerate(chosen) if body not in filled]
            self.flesh |= _capsules(empty, self.size)

    def kinds(self) -> dict[str, Kind]:
        """By their names, and where those say too little, by their neighbours'."""
        skeleton = self.skeleton
        kinds = {name: names.kind_of(name) for name in skeleton.order}
        for name in skeleton.order:
            parent, kind = skeleton.parents[name], kinds[name]
            children = {kinds[child] for child in skeleton.children(name)}
            above = {kinds[each] for each in skeleton.above(name)}
            if kind == Kind.COLLAR and Kind.FOREARM in children:
                kind = Kind.UPPER_ARM
            elif kind == Kind.THIGH and Kind.THIGH in children and "hip" in name.lower():
                kind = Kind.FILLER
            elif kind == Kind.LEG:
                kind = Kind.SHIN if Kind.THIGH in above else Kind.THIGH
            elif kind == Kind.HAND and Kind.HAND in above:
                kind = Kind.FILLER
            elif kind in (Kind.UNKNOWN, Kind.CONTROL) and not above.isdisjoint(_ENDS):
                is_held = Kind.HAND in above and not len(self.flesh[name].skin)
                kind = Kind.FILLER if is_held else Kind.DETAIL
            if parent is not None and kind in _LIMBS and names.is_segment_of(name, parent):
                kind = Kind.FILLER if self._is_in_line(name, parent) else kind
            kinds[name] = kind
        return kinds

    def choose_bodies(self) -> list[str]:
        kinds, smallest = self.kinds(), _SMALLEST_BODY * self.size
        while len(chosen := self._bodies(kinds, smallest)) > MOST_CHOSEN and smallest < self.size:
            smallest *= 1.25
        return chosen or self.skeleton.order[:1]

    def _bodies(self, kinds: dict[str, Kind], smallest: float) -> list[str]:
        """From the tips inwards, each bone takes along those that were too small."""
        carried, chosen = {name: each.points for name, each in self.flesh.items()}, []
        for name in reversed(self.skeleton.order):
            kind, extent = kinds[name], hulls.extent_of(carried[name])
            if kind in (Kind.FILLER, Kind.COLLAR):
                least = np.inf
            elif kind == Kind.DETAIL:
                least = max(smallest, _LONGEST_DETAIL * self.size)
            else:
                least = smallest / 4.0 if kind in (*_LIMBS, *_ENDS) else smallest
            if extent > least:
                chosen.append(name)
            elif (parent := self.skeleton.parents[name]) is not None:
                carried[parent] = hulls.outermost(np.concatenate([carried[parent], carried[name]]))
        return chosen

    def _is_in_line(self, name: str, parent: str) -> bool:
        one, other = (self.skeleton.rests[each][:3, 1] for each in (name, parent))
        return bool(one @ other > 0.999)


def _bare_bones(bones: Any) -> list[Any]:
    deforming = [bone for bone in bones if bone.use_deform] or list(bones)
    return [bone for bone in deforming if names.kind_of(bone.name) != Kind.CONTROL] or deforming


def _capsules(bones: list[Any], size: float | None) -> dict[str, Flesh]:
    ends = np.reshape([(bone.head_local[:], bone.tail_local[:]) for bone in bones], (-1, 2, 3))
    size = size or float(np.ptp(ends.reshape(-1, 3), axis=0).max())
    thinnest, thickest = (share * size for share in _CAPSULE_RADII)
    found = {}
    for bone, (head, tail) in zip(bones, ends):
        radius = np.clip(_CAPSULE_RADIUS * bone.length, min(thinnest, bone.length / 2), thickest)
        is_stout = names.kind_of(bone.name) in (Kind.TRUNK, Kind.HEAD)
        radius = min(thickest, bone.length) if is_stout else radius
        inset = (tail - head) * min(radius / bone.length / 2.0, 0.5)
        found[bone.name] = Flesh(hulls.capsule(head + inset, tail - inset, radius))
    return found
