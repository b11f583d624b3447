"""Gives crumbs to their neighbours. A cell that just grazes the surface cuts one off.

Nobody would see it as a piece, and its size would set the step for all that it touches.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from mathutils.kdtree import KDTree

from .cutting import Shards

_CRUMB = 0.03  # share of the median piece's volume, and of its neighbour's
_SAME_PLACE = 1e-6  # share of the whole's diagonal, which is 1


def absorbed(shards: Shards) -> Shards:
    """The two sides of the crack between them are taken out, and their rims sewn together."""
    polygons, volumes = shards.polygons, shards.volumes
    crumbs = np.flatnonzero(volumes < _CRUMB * np.median(volumes))
    if not len(crumbs):
        return shards
    sides = _Sides(shards)
    host_of, sewn_to = np.arange(len(volumes)), np.arange(len(polygons.positions))
    is_kept, taken = np.ones(len(polygons.sizes), bool), set[int]()
    for crumb in crumbs[np.argsort(-volumes[crumbs])].tolist():
        for own, facing, twins in sides.matches(crumb):
            host = host_of[shards.owners[facing[0]]]
            # Two crumbs that touch would leave a double wall inside their host.
            if volumes[crumb] < _CRUMB * volumes[host] and taken.isdisjoint(twins.values()):
                host_of[crumb], is_kept[own + facing] = host, False
                sewn_to[list(twins)] = list(twins.values())
                taken.update(twins, twins.values())
                break
    owners = np.unique(host_of, return_inverse=True)[1]
    totals, kept = np.bincount(owners, volumes), np.flatnonzero(is_kept)
    moments = np.column_stack([np.bincount(owners, volumes * each) for each in shards.centres.T])
    sewn = polygons._replace(corner_vertices=sewn_to[polygons.corner_vertices]).only(kept)
    return Shards(
        sewn, owners[shards.owners[kept]], totals, moments / totals[:, None], shards.cracks[kept]
    )


class _Sides:
    """The inner faces, by the side of a crack that they are on."""

    def __init__(self, shards: Shards) -> None:
        self._polygons, self._starts = shards.polygons, np.cumsum([0, *shards.polygons.sizes])
        self._by_side: dict[int, list[int]] = defaultdict(list)
        self._by_shard: dict[int, dict[int, list[int]]] = defaultdict(dict)
        self._owners, inner = shards.owners, np.flatnonzero(shards.cracks)
        for face, side, owner in np.column_stack(
            [inner, shards.cracks[inner], shards.owners[inner]]
        ).tolist():
            self._by_side[side].append(face)
            self._by_shard[owner].setdefault(side, []).append(face)

    def matches(self, shard: int) -> Iterable[tuple[list[int], list[int], dict[int, int]]]:
        """Widest first: its faces on a crack, one neighbour's that fit them, and twin vertices."""
        positions = self._polygons.positions
        found = []
        for side, own in self._by_shard[shard].items():
            vertices = sorted({start for start, _ in self._edges(own)})
            tree = KDTree(len(vertices))
            for vertex in vertices:
                tree.insert(positions[vertex], vertex)
            tree.balance()
            facing, twins = [], {}
            for face in self._by_side[-side]:
                near = {start: tree.find(positions[start]) for start, _ in self._edges([face])}
                if all(each[2] < _SAME_PLACE for each in near.values()):
                    facing.append(face)
                    twins.update({each[1]: start for start, each in near.items()})
            turned = {(twins.get(end), twins.get(start)) for start, end in self._rim(own)}
            if len(set(self._owners[facing])) == 1 and turned == self._rim(facing):
                found.append((np.ptp(positions[vertices], axis=0).max(), own, facing, twins))
        return [match[1:] for match in sorted(found, key=lambda match: -match[0])]

    def _edges(self, faces: list[int]) -> list[tuple[int, int]]:
        corners, starts = self._polygons.corner_vertices, self._starts
        loops = (corners[starts[face] : starts[face + 1]].tolist() for face in faces)
        return [edge for loop in loops for edge in zip(loop, loop[1:] + loop[:1])]

    def _rim(self, faces: list[int]) -> set[tuple[int, int]]:
        edges = set(self._edges(faces))
        return {edge for edge in edges if edge[::-1] not in edges}
