"""Moves the bodies that are held to their own animation, catches them and lets them go."""

from __future__ import annotations

import numpy as np

from ...maths.arrival import arrival_motion
from ...maths.courses import Samples
from ...maths.rotations import inverse, multiply, rotate, to_matrices
from ...maths.structs import copy_of, raw
from ...model import BODIES, BODY, KNOT, NO_FIGURE, Snapshot
from ...world.bodies import DORMANT, DYNAMIC, KINEMATIC, STATIC
from ...world.pairs import PAIR, World
from ..arcs import ARC, fit_arcs
from ..setup import Setup
from ..targets import Targets, at_their_most
from ..waking import wake_within
from .catches import CATCH, blended, carried_along, new_catches

_PAIR_TERMS = ("first", "second", "first_contact", "capacity", "scale_length", "depth_scale")
_ANIMATED = (BODY.names or ()).index("animated")
_NO_KNOTS = np.zeros(0, KNOT)


class Kinematics:
    """All that it remembers from one frame to the next is in `catches`, and in the bodies."""

    def __init__(self, snapshot: Snapshot, setup: Setup) -> None:
        self._snapshot, self._setup, self._given = snapshot, setup, setup.given
        self._models, self._states, _ = (table[: len(setup.given)] for table in setup.bodies)
        self._targets = Targets(snapshot, setup.given, setup.centres)
        self._releases = np.where(self._given["dynamic"], self._given["release"], np.inf)
        is_directed = at_their_most(snapshot)["animated"][self._models["id"]]
        self._directed = np.flatnonzero(is_directed & self._given["dynamic"])
        keys = snapshot.changes
        keys = keys[(keys["table"] == BODIES) & (keys["field"] == _ANIMATED) & (keys["value"] == 0)]
        self._off_frames, self._off_ids = keys["frame"].copy(), keys["row"]
        self._animated = np.flatnonzero(self._models["arc"] >= 0)
        self.arcs = np.zeros(len(self._animated), ARC)
        self.arcs["pieces"] = snapshot.samples_per_frame
        self.catches = np.zeros(0, CATCH)  # in the order of their rows
        self._carriers: np.ndarray | None = None

    def start_carrying(self, carriers: np.ndarray) -> None:
        """For each body, the held one that glue makes it move with, or -1. Its owner updates it."""
        self._carriers, self._start = carriers, copy_of(self._states)

    def carried(
        self, rows: np.ndarray, centres: np.ndarray, rotations: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The poses of carried bodies, from one or more of each one's carrier."""
        assert self._carriers is not None
        places, turns = (self._start[name] for name in ("position", "rotation"))
        own = rows.reshape(-1, *[1] * (centres.ndim - 2))
        turn = multiply(rotations, inverse(turns[self._carriers[own]]))
        arms = rotate(turn, places[own] - places[self._carriers[own]])
        return centres + arms, multiply(turn, turns[own])

    def are_held(self) -> np.ndarray:
        """Which bodies keep to their own animation."""
        is_held = ~self._states["released"]
        is_held[self.catches["row"]] = True
        return is_held

    def restore(self, catches: np.ndarray) -> None:
        self.catches = copy_of(catches)

    def begin_frame(self, frame: int) -> None:
        """Fits the arcs of the bodies that their animation moves in this frame."""
        states, arcs = self._states, self.arcs
        if not len(arcs):
            return
        arcs["moves"], is_held = False, self.are_held()
        if self._carriers is not None:
            is_held |= self._carriers >= 0
        if not len(held := np.flatnonzero(is_held[self._animated])):
            return
        rows = self._animated[held]
        samples = self._samples(rows, frame)
        arcs["moves"][held] = moves = samples.moves() | arcs["sizing"]["is_changing"][held]
        states["velocity"][rows] = states["spin"][rows] = 0.0
        states["motion"][rows] = np.where(moves, KINEMATIC, STATIC)
        if moves.any():
            count = self._snapshot.samples_per_frame + 1
            arcs["centres"][held, :count], arcs["rotations"][held, :count] = samples
            fit_arcs(arcs)

    def arrive(self, frame: int, world: World) -> np.ndarray:
        """Ends the frame before, and hands bodies over. Returns the knots that this makes."""
        states, is_animated = self._states, self._given["animated"]
        if self.arcs["moves"].any():
            self._end_arcs(frame - 1, world)
        due = np.flatnonzero((self._releases <= frame) & ~states["released"])
        due = due[~is_animated[due]]
        if not len(directed := self._directed):
            self._release(due, frame)
            return _NO_KNOTS
        freed = self.catches["row"][~is_animated[self.catches["row"]]]
        caught = directed[is_animated[directed] & (states["motion"][directed] >= DORMANT)]
        handed = np.concatenate([np.intersect1d(due, directed), freed, caught])
        knots = knots_of(self._models, states, handed, frame)
        self._release(np.concatenate([due, freed]), frame)
        self._catch(caught, frame)
        if len(at_once := caught[self._given["blend"][caught] == 0.0]):
            poses = self._targets.at_frame(at_once, frame)
            riders, *carried = carried_along(self._setup, at_once, *poses)
            others = np.setdiff1d(riders, handed)
            knots = np.concatenate([knots, knots_of(self._models, states, others, frame)])
            handed = np.concatenate([handed, others])
            self._jump(at_once, *poses, world)
            self._jump(riders, carried[0], carried[1], world)
        knots["velocity"], knots["spin"] = states["velocity"][handed], states["spin"][handed]
        return knots

    def _end_arcs(self, frame: int, world: World) -> None:
        states, pieces = self._states, self._snapshot.samples_per_frame
        arcs, rows = self.arcs[self.arcs["moves"]], self._animated[self.arcs["moves"]]
        ends = arcs["centres"][:, pieces], arcs["rotations"][:, pieces]
        if (seconds := self._snapshot.duration_of(frame)) == 0.0:
            self._jump(rows, *ends, world)
            return
        self._put(rows, *ends)
        for name, values in (("velocity", arcs["centres"]), ("spin", arcs["turns"]["values"])):
            states[name][rows] = (values[:, pieces] - values[:, 0]) / seconds
        # Those that have been caught are shown from their states, also between frames.
        if len(shown := rows[states["released"][rows]]):
            states["velocity"][shown], states["spin"][shown] = self._motion_before(shown, frame + 1)

    def _put(self, rows: np.ndarray, centres: np.ndarray, rotations: np.ndarray) -> None:
        states = self._states
        states["position"][rows], states["rotation"][rows] = centres, rotations
        states["basis"][rows] = to_matrices(rotations).reshape(-1, 9)

    def _release(self, rows: np.ndarray, frame: int) -> None:
        """The start's velocity, spin and waiting for a hit are the first release's alone."""
        if not len(rows):
            return
        models, states, given = self._models, self._states, self._given[rows]
        is_first = ~states["released"][rows]
        velocity, spin = (np.where(is_first[:, None], given[n], 0.0) for n in ("velocity", "spin"))
        if (thrown := models["arc"][rows] >= 0).any():
            carried = self._motion_before(rows[thrown], frame)
            velocity[thrown] += carried[0]
            spin[thrown] += carried[1]
        waits = given["dormant"] & is_first & (given["figure"] == NO_FIGURE)
        states["velocity"][rows] = velocity * models["free_movement"][rows] * ~waits[:, None]
        states["spin"][rows] = spin * models["free_rotation"][rows] * ~waits[:, None]
        states["motion"][rows] = np.where(waits, DORMANT, DYNAMIC)
        states["rest_time"][rows], states["released"][rows] = 0.0, True
        self.catches = raw(self.catches)[~np.isin(self.catches["row"], rows)].view(CATCH)

    def _catch(self, rows: np.ndarray, frame: int) -> None:
        if not len(rows):
            return
        states, bounds, blends = self._states, self._setup.bounds, self._given["blend"][rows]
        seconds = self._snapshot.duration_of(frame - 1)
        new = new_catches(rows, frame, blends, states[rows], self._models["radius"][rows], seconds)
        both = np.concatenate([raw(self.catches), raw(new)])
        self.catches = both[np.argsort(both.view(CATCH)["row"])].view(CATCH)
        states["motion"][rows], states["horizon"][rows] = STATIC, np.inf
        for name in ("supported", "in_pile", "yank", "stiffening", "support", "unbalanced"):
            states[name][rows] = 0
        bounds["steps"][rows] = 0

    def _jump(
        self, rows: np.ndarray, centres: np.ndarray, rotations: np.ndarray, world: World
    ) -> None:
        """They meet their new neighbours as if the simulation began, and overlaps are eased out."""
        setup, states = self._setup, self._states
        reach = np.sqrt(3.0) * self._models["radius"][rows, None]
        for places in (states["position"][rows], centres):
            wake_within(setup, places - reach, places + reach)
        self._put(rows, centres, rotations)
        states["velocity"][rows] = states["spin"][rows] = 0.0
        setup.bounds["radius"][rows] = 0.0  # has their boxes fitted again
        ends = setup.joints.tables.models["bodies"][:, :2]
        setup.bodies.states["rest_time"][ends[np.isin(ends, rows).any(axis=1)]] = 0.0
        pairs = world.pairs
        own = np.flatnonzero(np.isin(pairs["first"], rows) | np.isin(pairs["second"], rows))
        for name in set(PAIR.names or ()) - set(_PAIR_TERMS):
            pairs[name][own] = 0

    def _motion_before(self, rows: np.ndarray, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Velocity and spin on reaching a frame."""
        timed = self._targets.last_timed_frame(frame)
        motions = arrival_motion(self._samples(rows, timed).steps())
        motions /= self._snapshot.duration_of(timed)
        return motions[:, 0], motions[:, 1]

    def _samples(self, rows: np.ndarray, frame: int) -> Samples:
        samples = self._own_samples(rows, frame)
        if self._carriers is not None and (rides := self._carriers[rows] >= 0).any():
            carriers, own = np.unique(self._carriers[rows[rides]], return_inverse=True)
            centres, rotations = self._own_samples(carriers, frame)
            way = self.carried(rows[rides], centres[own], rotations[own])
            samples.centres[rides], samples.rotations[rides] = way
        return samples

    def _own_samples(self, rows: np.ndarray, frame: int) -> Samples:
        """Of bodies that are held, some of them on the way to their animation."""
        samples, catches = self._targets.of_frame(rows, frame), self.catches
        first, last = self._off_frames.searchsorted([frame + 1, frame + 2])
        if first < last:  # Animated is off by the time of a constant key that comes with it
            leaves = np.isin(self._models["id"][rows], self._off_ids[first:last])
            leaves &= self._releases[rows] <= frame + 1
            own = Samples(samples.centres[leaves], samples.rotations[leaves])
            samples.centres[leaves], samples.rotations[leaves] = own.without_jumps()[0]
        elapsed = frame - catches["frame"]
        catches = catches[(elapsed >= 0) & (elapsed < catches["length"])]
        if len(catches):
            _, places, chosen = np.intersect1d(rows, catches["row"], return_indices=True)
            for start in np.unique(catches["frame"][chosen]).tolist():
                is_own = catches["frame"][chosen] == start
                at = places[is_own]
                own = Samples(samples.centres[at], samples.rotations[at])
                first = self._targets.of_frame(rows[at], start)
                way = blended(catches[chosen[is_own]], frame, own, first)
                samples.centres[at], samples.rotations[at] = way
        return samples


def knots_of(models: np.ndarray, states: np.ndarray, rows: np.ndarray, time: float) -> np.ndarray:
    """Corners at which those bodies arrive as they are. How they leave is yet to be filled in."""
    knots = np.zeros(len(rows), KNOT)
    knots["time"], knots["body"] = time, models["id"][rows]
    knots["position"], knots["rotation"] = states["position"][rows], states["rotation"][rows]
    knots["velocity_before"], knots["spin_before"] = states["velocity"][rows], states["spin"][rows]
    return knots
