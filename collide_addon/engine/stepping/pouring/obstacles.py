"""The true shapes of colliders and large bodies, as poured bodies meet them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

from ...collision.crossings import Surface
from ...collision.narrow import LookAhead, update_contacts
from ...collision.query import new_query_scratch
from ...maths import rotations
from ...maths.arrays import lengths
from ...maths.structs import raw
from ...model import NO_EMITTER, NO_TRACK, Snapshot
from ...world.bodies import Bodies
from ...world.pairs import CONTACT, PAIR, World
from ...world.tolerances import THICKNESSES_PER_RADIUS
from ..setup import Setup
from .nozzles import Nozzle

_CAPACITY = 6  # contacts of a pair: the faces of a room's box
_SCOUTS = 64  # points that tell which colliders an emitter is in
_TINY = 1e-9  # stands in for a scale of zero


class Surfaces:
    """Of the snapshot's bodies, in their own frames. Each is prepared when it is first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._known: dict[int, Surface] = {}

    def of(self, given: np.ndarray) -> Iterator[tuple[Surface, np.ndarray]]:
        """Each distinct one, and which of these bodies have it."""
        for index in np.unique(given["shape"]).tolist():
            if index not in self._known:
                shape = self._snapshot.shapes[index]
                self._known[index] = Surface(shape.vertices[shape.triangles])
            yield self._known[index], np.flatnonzero(given["shape"] == index)

    def enclose(self, given: np.ndarray, points: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(given), bool)
        for surface, own in self.of(given):
            inside[own] = surface.encloses(points[own])
        return inside

    def unscaled(self, given: np.ndarray, points: np.ndarray, frame: int) -> np.ndarray:
        """From each body's frame to its shape's."""
        points, stretches = points / given["scale"][:, None], self._snapshot.stretches
        if len(own := np.flatnonzero(given["stretch"] != NO_TRACK)):
            sample = min(frame * self._snapshot.samples_per_frame, stretches.shape[1] - 1)
            maps = inverted(stretches[given["stretch"][own], sample])
            points[own] = np.einsum("nij,nj->ni", maps, points[own])
        return points


def inverted(linears: np.ndarray) -> np.ndarray:
    """One that is flat is taken to be very thin."""
    normals = np.cross(np.roll(linears, -1, axis=2), np.roll(linears, -2, axis=2), axis=1)
    linears = np.where(linears.any(axis=1, keepdims=True), linears, _TINY * normals)
    is_gone = np.linalg.det(linears) == 0.0
    return np.linalg.inv(linears + _TINY * is_gone[:, None, None] * np.eye(3))


def at_home(snapshot: Snapshot, surfaces: Surfaces) -> tuple[Snapshot, list[np.ndarray]]:
    """Also gives, for each emitter, the closed colliders that most of it starts in.

    Its bodies wait at one point that is in just those, so that they are rooms for them.
    """
    bodies, homes = snapshot.bodies.copy(), []
    ids = np.flatnonzero(~bodies["dynamic"] & (bodies["emitter"] == NO_EMITTER))
    given = bodies[ids]
    firsts = snapshot.tracks[given["track"][tracked := given["track"] != NO_TRACK], 0]
    given["position"][tracked], given["rotation"][tracked] = firsts[:, :3], firsts[:, 3:]
    reaches = np.array([lengths(shape.vertices).max() for shape in snapshot.shapes])
    reaches = np.where(given["stretch"] == NO_TRACK, reaches[given["shape"]], np.inf)
    for number, emitter in enumerate(snapshot.emitters):
        if not len(own := np.flatnonzero(bodies["emitter"] == number)):
            homes.append(ids[:0])
            continue
        size = np.ptp(snapshot.shapes[bodies["shape"][own[0]]].vertices, axis=0).min() / 2.0
        times, radii = np.full((2, _SCOUTS), [[emitter["start"]], [size * bodies["scale"][own[0]]]])
        scouts = Nozzle(snapshot, number).starts(np.arange(_SCOUTS), 0, times, radii).positions
        offsets = scouts[:, None] - given["position"]
        scout, near = np.nonzero(lengths(offsets) <= reaches * given["scale"])
        points = rotations.rotate(rotations.inverse(given["rotation"][near]), offsets[scout, near])
        inside = np.zeros(offsets.shape[:2], bool)
        inside[scout, near] = surfaces.enclose(
            given[near], surfaces.unscaled(given[near], points, 0)
        )
        is_home = inside.mean(axis=0) > 0.5
        best = np.lexsort([lengths(scouts - scouts.mean(axis=0)), (inside != is_home).sum(axis=1)])
        bodies["position"][own] = scouts[best[0]]
        homes.append(ids[is_home])
    return dataclasses.replace(snapshot, bodies=bodies), homes


class Obstacles:
    """Each method takes pairs: one of the world's rows, and where something is beside it."""

    def __init__(self, snapshot: Snapshot, setup: Setup, surfaces: Surfaces) -> None:
        self._setup, self._surfaces, self._use_boxes = setup, surfaces, bool(snapshot.use_boxes)
        self._query = new_query_scratch()

    def enclose(self, rows: np.ndarray, points: np.ndarray, frame: int) -> np.ndarray:
        return self._surfaces.enclose(self._setup.given[rows], self._local(rows, points, frame))

    def first_crossings(
        self, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray, frame: int
    ) -> np.ndarray:
        """The share of each line at which it passes through that body's surface, or infinity."""
        starts, ends = (self._local(rows, points, frame) for points in (starts, ends))
        shares = np.empty(len(rows))
        for surface, own in self._surfaces.of(self._setup.given[rows]):
            shares[own] = surface.first_crossings(starts[own], ends[own])
        return shares

    def gaps(
        self, rows: np.ndarray, guests: np.ndarray, positions: np.ndarray, turns: np.ndarray
    ) -> np.ndarray:
        """To the `guests` rows in those poses, in their radii. Infinite if they are not close."""
        distinct, others = np.unique(rows, return_inverse=True)
        copied, count = np.concatenate([guests, distinct]), len(guests)
        bodies = Bodies(*(raw(table)[copied].view(table.dtype) for table in self._setup.bodies))
        probes, radii = bodies.states[:count], bodies.models["radius"][:count]
        probes["position"], probes["rotation"] = positions, turns
        probes["basis"] = rotations.to_matrices(turns).reshape(-1, 9)
        probes["box_low"], probes["box_high"] = (positions + s * radii[:, None] for s in (-1, 1))
        pairs = _pairs(bodies.models, np.arange(count), count + others)
        world = World(bodies, pairs, np.zeros(count * _CAPACITY, CONTACT))
        at_once = LookAhead(0.0, self._use_boxes, False)
        update_contacts(
            self._setup.shapes, world, self._query, np.arange(count, dtype=np.int32), at_once
        )
        gaps = world.contacts["gap"].reshape(count, _CAPACITY)
        gaps = np.where(np.arange(_CAPACITY) < pairs["contact_count"][:, None], gaps, np.inf)
        return np.where(pairs["tangled"], -1.0, gaps.min(axis=1) / radii)

    def _local(self, rows: np.ndarray, points: np.ndarray, frame: int) -> np.ndarray:
        setup, states = self._setup, self._setup.bodies.states
        back, offsets = (
            rotations.inverse(states["rotation"][rows]),
            points - states["position"][rows],
        )
        unscaled = self._surfaces.unscaled(
            setup.given[rows], rotations.rotate(back, offsets), frame
        )
        return unscaled + setup.centres[rows] / setup.given["scale"][rows, None]


def _pairs(models: np.ndarray, guests: np.ndarray, others: np.ndarray) -> np.ndarray:
    """As `pair_store.open_pair` would make them, for guests that are the smaller dynamic body."""
    pairs, radii = np.zeros(len(guests), PAIR), models["radius"][guests]
    in_order = models["kind"][guests] <= models["kind"][others]
    pairs["first"], pairs["second"] = np.where(in_order, (guests, others), (others, guests))
    pairs["first_contact"], pairs["capacity"] = _CAPACITY * np.arange(len(guests)), _CAPACITY
    pairs["scale_length"] = radii
    pairs["depth_scale"] = np.minimum(radii, THICKNESSES_PER_RADIUS * models["thickness"][guests])
    return pairs
