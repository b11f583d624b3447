"""Joins the bones that carry flesh into one tree, however the rig has parented them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np

from ...engine.maths.arrays import lengths
from ..blender import matrices

_SAME_PLACE = 1e-3  # share of the skeleton's size


class Skeleton:
    """In the armature's space, at rest. Bones are known by name."""

    def __init__(self, armature: bpy.types.Object, names: Sequence[str]) -> None:
        bones = [armature.data.bones[name] for name in names]
        self.rests = dict(zip(names, matrices.stack(bone.matrix_local for bone in bones)))
        self._names = list(names)
        self._ends = np.array([(bone.head_local[:], bone.tail_local[:]) for bone in bones])
        self._near = _SAME_PLACE * np.ptp(self._ends.reshape(-1, 3), axis=0).max()
        self.tails = dict(zip(names, self._ends[:, 1]))
        self.pivots = dict(zip(names, self._ends[:, 0]))  # where each hangs from its parent
        self.parents: dict[str, str | None] = dict.fromkeys(names)
        for bone in bones:
            self.parents[bone.name] = self._parent_in_rig(bone)
        self._join_trees()
        self.order = self.below(self._root_of(names[0]))  # parents first

    def children(self, name: str) -> list[str]:
        return [child for child, parent in self.parents.items() if parent == name]

    def below(self, name: str) -> list[str]:
        """It, and all that hangs from it."""
        found = [name]
        for each in found:
            found.extend(self.children(each))
        return found

    def above(self, name: str) -> list[str]:
        """The nearest first."""
        parent, found = self.parents[name], []
        while parent is not None:
            found.append(parent)
            parent = self.parents[parent]
        return found

    def bodies(self, chosen: Collection[str]) -> tuple[list[str], dict[str, int], np.ndarray]:
        """Those bones with parents first, the body that each bone is in, and each one's parent."""
        names = [name for name in self.order if name in chosen]
        tops = [name for name in names if not any(each in chosen for each in self.above(name))]
        root = max(tops, key=lambda name: sum(each in chosen for each in self.below(name)))
        names.sort(key=lambda name: name != root)
        body_of: dict[Any, int] = {None: 0} | {name: body for body, name in enumerate(names)}
        for name in self.order:
            body_of.setdefault(name, body_of[self.parents[name]])
        parents = np.array([-1, *(body_of[self.parents[name]] for name in names[1:])])
        del body_of[None]
        return names, body_of, parents

    def _root_of(self, name: str) -> str:
        return [name, *self.above(name)][-1]

    def _parent_in_rig(self, bone: Any) -> str | None:
        """A control bone stands for the one that lies in the same place, as in Rigify."""
        for ancestor in bone.parent_recursive:
            name = ancestor.name
            if name not in self.parents:
                ends = (ancestor.head_local[:], ancestor.tail_local[:])
                misses = np.abs(self._ends - ends).max(axis=(1, 2))
                name = self._names[misses.argmin()]
                if misses.min() > self._near or name == bone.name:
                    continue
            other = bone.id_data.bones[name]
            # Controls that run the other way lead back down the bone's own chain.
            is_below = self._root_of(name) == bone.name or bone in other.parent_recursive
            return None if is_below else name
        return None

    def _join_trees(self) -> None:
        """To the largest, each where it comes nearest."""
        roots = [name for name, parent in self.parents.items() if parent is None]
        trees = sorted(map(self.below, roots), key=len)
        joined = trees.pop()
        while trees:
            links = [self._nearest_link(tree, joined) for tree in trees]
            place = min(range(len(trees)), key=lambda each: links[each][0])
            self._hang(*links[place][1:])
            joined += trees.pop(place)

    def _nearest_link(
        self, tree: list[str], joined: list[str]
    ) -> tuple[float, str, str, np.ndarray]:
        """The gap, the tree's bone, the bone to hang it from, and the pivot."""
        ends = self._ends[[self._names.index(name) for name in joined]]
        head = self.pivots[tree[0]]
        spans, offsets = ends[:, 1] - ends[:, 0], head - ends[:, 0]
        shares = (offsets * spans).sum(axis=1) / np.maximum((spans * spans).sum(axis=1), 1e-300)
        gaps = lengths(offsets - spans * shares.clip(0.0, 1.0)[:, None])
        gaps += self._near * (shares < 0.5)  # of two bones that meet there, the one that ends
        # A tail may be rigged from its tip inwards.
        for name in reversed(tree) if gaps.min() > 2.0 * self._near else ():
            misses = lengths(ends[:, 0] - self.tails[name])
            if misses.min() <= self._near:
                return 0.0, name, joined[misses.argmin()], self.tails[name]
        return float(gaps.min()), tree[0], joined[gaps.argmin()], head

    def _hang(self, name: str, parent: str, pivot: np.ndarray) -> None:
        """What was above it now hangs from it."""
        for each in [name, *self.above(name)]:
            self.parents[each], parent = parent, each
            self.pivots[each], pivot = pivot, self.pivots[each]
