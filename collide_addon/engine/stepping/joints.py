"""What joints mean to a step of the whole world: who stays together, awake or apart."""

from __future__ import annotations

import numpy as np

from .. import changes
from ..geometry.topology import components
from ..maths.structs import copy_of, raw
from ..model import BREAK, JOINT_LOAD, JOINTS, NO_TRACK, Snapshot
from ..world.bodies import DORMANT, DYNAMIC, KINEMATIC
from ..world.joints import SWING
from .joint_setup import PLACING, put_settings, reconnect, weigh
from .joint_switch import take_hold
from .setup import Setup


class Joints:
    """All that it remembers from one frame to the next is in `states`."""

    def __init__(self, snapshot: Snapshot, setup: Setup) -> None:
        self._snapshot, self._bounds, self._bodies = snapshot, setup.bounds, setup.bodies
        self.setup = setup.joints
        self._models, self.states = models, states = setup.joints.tables
        self._before, self._ends = copy_of(states), models["bodies"][:, :2]
        self._no_links = np.zeros((0, 2), np.int32)
        self._in_figures = np.flatnonzero(models["is_in_figure"])
        self._can_part = can_part = self._find_parting()
        self._apart, self.own_bodies = setup.row_of[snapshot.apart], models["bodies"].copy()
        self._start = copy_of(setup.bodies.states[: len(setup.bodies.states) * (len(models) > 0)])
        self._find_apart(self._apart)
        self._may_meet = models["keeps_apart"] & can_part
        self.layout = np.concatenate([models["id"], self.setup.axes[:, 0], can_part])
        self._sort_out()

    def change_settings(self, joints: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """Takes those rows of a table like the snapshot's. Returns the bodies that they hold."""
        rows, states = np.flatnonzero(np.isin(self._models["id"], ids)), self.states
        put_settings(self.setup, rows, joints)
        is_on, was_off = self.setup.given["enabled"][rows], states["is_off"][rows]
        off, on = rows[~is_on & ~states["broken"][rows]], rows[is_on & was_off]
        for name in ("is_off", "broken", "reported"):
            states[name][off], states[name][on] = True, False
        take_hold(self.setup.tables, on, self._bodies)
        self.restore_settings(joints)
        return self._ends[rows].ravel()

    def restore_settings(self, joints: np.ndarray) -> None:
        """Brings the models into line with the states, the bodies' masses and that table."""
        if len(self.states):
            self._place()
            put_settings(self.setup, np.arange(len(self.states)), joints)
            self._sort_out()

    def move_to(self, homes: np.ndarray) -> None:
        """Each body's joints now hold the body in that row, as their states have it.

        A joint within one row holds the world to itself, so no solver sees it.
        """
        world = len(self._bodies.models) - 1
        rows = np.append(homes, np.arange(len(homes), world + 1))[self.own_bodies]
        rows[rows[:, 0] == rows[:, 1]] = world
        self._models["bodies"] = rows
        self._place()
        self.setup = reconnect(self.setup, self._bodies._replace(states=self._start))
        self._find_apart(homes[self._apart])
        self._bounds["moved"][rows[rows < len(homes)]] = True

    def _place(self) -> None:
        for name in PLACING:
            self._models[name] = self.states[name]
        acts = self._ends[:, 0] != self._ends[:, 1]
        weigh(acting := raw(self._models)[acts].view(self._models.dtype), self._bodies)
        raw(self._models)[acts] = raw(acting)

    def _find_apart(self, others: np.ndarray) -> None:
        self._keys = self._keys_of(self._ends[:, 0], self._ends[:, 1])
        lasting = self._keys[self._models["keeps_apart"] & ~self._can_part]
        self._never_meet = np.union1d(lasting, self._keys_of(*others.T))

    def _find_parting(self) -> np.ndarray:
        """The joints that may break or be switched off, or lose a bearing that way."""
        snapshot, models = self._snapshot, self._models
        own = snapshot.changes[snapshot.changes["table"] == JOINTS]
        weakest = changes.extremes(snapshot.joints, own, np.minimum)[models["id"]]
        can_part = np.isfinite(np.minimum(weakest["break_force"], weakest["break_torque"]))
        can_part |= ~weakest["enabled"]
        return can_part | (can_part[models["bearings"]] & (models["bearings"] >= 0)).any(axis=1)

    def _sort_out(self) -> None:
        given, models = self.setup.given, self._models
        self._keyed = np.nonzero(given["motor_target"] != NO_TRACK)
        is_steady = (given["motor_force"] > 0) & (given["motor_target"] == NO_TRACK)
        self._always_runs = self._runs = (is_steady & (given["motor_speed"] != 0)).any(axis=1)
        is_fixed = ~(models["low"][:, :SWING].any(axis=1) | models["high"][:, :SWING].any(axis=1))
        self._is_weld = models["keeps_apart"] & is_fixed

    def links(self) -> np.ndarray:
        """(n, 2) simulated bodies that a joint ties together."""
        links = self.setup.links
        if not len(links):
            return self._no_links
        return np.ascontiguousarray(links[~self.states["broken"][links[:, 2]], :2])

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Those of the broad phase's pairs that no joint keeps apart for good."""
        if not len(self._never_meet):
            return keys
        own = self._keys_of(keys >> 32, keys & 0xFFFFFFFF)
        return keys[self._never_meet.take(self._never_meet.searchsorted(own), mode="clip") != own]

    def mark_joined(self, pairs: np.ndarray, pair_ids: np.ndarray) -> None:
        """Pairs that will collide once a joint breaks are kept, so that they can do so at once.

        Bodies of one welded whole cannot meet either, and contacts there would only strain it.
        """
        if not (self._may_meet.any() or self._is_weld.any()):
            return
        first, second, holds = (
            pairs["first"][pair_ids],
            pairs["second"][pair_ids],
            ~self.states["broken"],
        )
        wholes = components(len(self._bodies.models), *self._ends[self._is_weld & holds].T)
        joined = np.isin(self._keys_of(first, second), self._keys[self._may_meet & holds])
        pairs["joined"][pair_ids] = joined = joined | (wholes[first] == wholes[second])
        pairs["known"][pair_ids[joined]] = False

    def begin_frame(self, frame: int) -> None:
        """Gives keyed motors their targets."""
        joints, axes = self._keyed
        if len(joints):
            table, pieces = self._snapshot.motor_targets, self._snapshot.samples_per_frame
            samples = np.minimum(frame * pieces + np.arange(pieces + 1), table.shape[1] - 1)
            targets = table[self.setup.given["motor_target"][joints, axes][:, None], samples]
            self._models["targets"][joints, axes, : pieces + 1] = targets
            self._runs = self._always_runs.copy()
            self._runs[joints[np.ptp(targets, axis=1) > 0]] = True

    def begin_step(self, steps: int) -> np.ndarray:
        """Wakes what a motor or a moving collider drives. Returns the links for the whole step."""
        if len(self.states):
            motions, holds = self._bodies.states["motion"][self._ends], ~self.states["broken"]
            is_free = motions == DYNAMIC
            self.states["is_idle"] |= ~is_free.any(axis=1)
            is_dragged = (motions[:, ::-1] == KINEMATIC) & (motions >= DORMANT)
            driven = self._ends[(is_dragged | (is_free & self._runs[:, None])) & holds[:, None]]
            self._bounds["pending"][driven[self._bounds["steps"][driven] == steps]] = True
            raw(self._before)[:] = raw(self.states)
        return self.links()

    def undo_step(self, bodies: np.ndarray) -> None:
        if len(self.states):
            chosen = np.isin(self._ends, bodies).any(axis=1)
            raw(self.states)[chosen] = raw(self._before)[chosen]

    def close_gaps(self, states: np.ndarray) -> None:
        """In a frame's STATE table, those by which figures sag in a heap."""
        if len(self._in_figures):
            rows = self._ends[self._in_figures, 1]
            is_free = self._bodies.states["motion"][rows] == DYNAMIC
            sags = self.states["sag"][self._in_figures[is_free]]
            states["position"][self._bodies.models["id"][rows[is_free]]] -= sags

    def report(self) -> tuple[np.ndarray, np.ndarray]:
        """The breaks since the last report, and the load of each of the snapshot's joints."""
        loads, states = np.zeros(len(self._snapshot.joints), JOINT_LOAD), self.states
        if not len(states):
            return np.zeros(0, BREAK), loads
        ids, broken = self._models["id"], states["broken"]
        loads["broken"][ids] = broken
        new = np.flatnonzero(broken & ~states["reported"])
        new = new[np.lexsort((ids[new], states["break_time"][new]))]
        states["reported"][new] = True
        breaks = np.zeros(len(new), BREAK)
        breaks["joint"] = ids[new]
        for name in ("time", "point", "speed"):
            breaks[name] = states["break_" + name][new]
        for name in ("force", "torque"):
            loads[name][ids], breaks[name] = states[name] * ~broken, states[name][new]
        return breaks, loads

    def _keys_of(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """By the snapshot's rows, in which the two halves of a room are one body."""
        a, b = (self._bodies.models["id"][rows].astype(np.int64) + 1 for rows in (one, other))
        return np.minimum(a, b) << 32 | np.maximum(a, b)
