"""Puts the settings that change with time into effect, and wakes what they bear on."""

from __future__ import annotations

import numpy as np

from .. import changes
from ..model import BODIES, JOINTS, SCENE, SCENE_SETTINGS, Snapshot
from ..world.bodies import DORMANT
from ..world.pairs import World
from .joints import Joints
from .setup import Setup, put_settings
from .waking import wake_within


class KeyedSettings:
    """It keeps `setup.given` and `gravity` up to date. All follows from the frame."""

    def __init__(self, snapshot: Snapshot, setup: Setup, joints: Joints) -> None:
        self._snapshot, self._setup, self._joints = snapshot, setup, joints
        self._frames = np.ascontiguousarray(snapshot.changes["frame"])
        self._ids = setup.bodies.models["id"]  # stand-ins have their bodies'
        self._tables: dict[int, np.ndarray] = {}
        self.gravity = np.zeros(3)
        self._rewind()
        self._weigh(np.arange(len(setup.bounds)))

    def restore(self, frame: int) -> None:
        """For bodies whose states are already those of that frame."""
        if len(self._frames):
            self._rewind()
            self._take(self._snapshot.changes[: self._frames.searchsorted(frame, "right")])
            self._refresh_bodies(np.unique(_of(BODIES, self._snapshot.changes)["row"]))
            self._joints.restore_settings(self._tables[JOINTS])

    def arrive(self, frame: int, world: World) -> None:
        first, last = self._frames.searchsorted([frame, frame + 1])
        if first == last:
            return
        due = self._snapshot.changes[first:last]
        self._take(due)
        if len(ids := np.unique(_of(BODIES, due)["row"])):
            self._change_bodies(ids, world)
        if len(ids) or len(_of(JOINTS, due)):  # joints go by their bodies' masses too
            self._wake(self._joints.change_settings(self._tables[JOINTS], _of(JOINTS, due)["row"]))
        if len(_of(SCENE, due)):
            self._weigh(rows := np.arange(len(self._setup.bounds)))
            self._wake(rows)

    def _rewind(self) -> None:
        snapshot = self._snapshot
        self._tables[SCENE] = np.array([(snapshot.gravity,)], SCENE_SETTINGS)
        if len(self._frames):
            self._tables |= {BODIES: snapshot.bodies.copy(), JOINTS: snapshot.joints.copy()}
        self._take(snapshot.changes[:0])

    def _take(self, due: np.ndarray) -> None:
        for number, table in self._tables.items():
            changes.apply(table, _of(number, due))
        self.gravity[:] = self._tables[SCENE]["gravity"][0] * (not self._snapshot.reflect_only)

    def _refresh_bodies(self, ids: np.ndarray) -> np.ndarray:
        """Returns their rows."""
        given, models, current = self._setup.given, self._setup.bodies.models, self._tables[BODIES]
        with_spares = np.flatnonzero(np.isin(self._ids, ids))
        rows = with_spares[with_spares < len(given)]
        for name in set(given.dtype.names or ()) - {"position", "rotation"}:  # those are a track's
            given[name][rows] = current[name][self._ids[rows]]
        put_settings(models, with_spares, current[self._ids[with_spares]], self._snapshot)
        return rows

    def _change_bodies(self, ids: np.ndarray, world: World) -> None:
        (models, states, _), given, bounds = world.bodies, self._setup.given, self._setup.bounds
        inverse_masses, groups = models["inverse_mass"].copy(), given["groups"].copy()
        rows = self._refresh_bodies(ids)
        _lighten_contacts(world, inverse_masses / models["inverse_mass"])
        free = rows[states["motion"][rows] >= DORMANT]
        states["velocity"][free] *= models["free_movement"][free]
        states["spin"][free] *= models["free_rotation"][free]
        self._weigh(rows)
        self._wake(rows)
        # What is in no group although it should be in one has been set aside.
        regrouped = rows[(given["groups"] != groups)[rows] & (bounds["groups"] == groups)[rows]]
        bounds["groups"][regrouped], bounds["moved"][regrouped] = given["groups"][regrouped], True
        # A free body wakes its island by itself, but only for as long as they share a group.
        others = np.union1d(regrouped, np.setdiff1d(rows, free))
        wake_within(self._setup, bounds["fat_low"][others], bounds["fat_high"][others])

    def _weigh(self, rows: np.ndarray) -> None:
        models, states, _ = self._setup.bodies
        pulls = self.gravity * models["free_movement"][rows]
        states["applied_acceleration"][rows] = states["rest_acceleration"][rows] = pulls

    def _wake(self, rows: np.ndarray) -> None:
        self._setup.bodies.states["rest_time"][rows] = 0.0


def _of(table: int, due: np.ndarray) -> np.ndarray:
    return due[due["table"] == table]


def _lighten_contacts(world: World, mass_ratios: np.ndarray) -> None:
    """The forces that held a body up, and with which the next step begins, would now throw it."""
    if (mass_ratios >= 1.0).all():
        return
    pairs, contacts = world.pairs, world.contacts
    ratios = np.minimum(mass_ratios[pairs["first"]], mass_ratios[pairs["second"]])
    for rank in range(pairs["contact_count"].max(initial=0)):
        chosen = (ratios < 1.0) & (pairs["contact_count"] > rank)
        rows = pairs["first_contact"][chosen] + rank
        contacts["normal_force"][rows] *= ratios[chosen]
        for name in ("friction_force", "rolling_torque"):
            contacts[name][rows] *= ratios[chosen, None]
