"""Keeps the bodies in step with the bonds that hold.

Pieces that bonds join form a chunk. One that is glued to a collider, or to a piece that keeps to
its animation, is held: its pieces keep their rows and act as colliders. Any other is welded into
one body in its first piece's row, and the other rows are absent.
"""

from __future__ import annotations

import numpy as np

from ...geometry.topology import components
from ...glue.compounds import weld_model
from ...glue.pairs import close_pairs, keep_overlaps
from ...glue.poses import copy_own_states, weld_state
from ...glue.tables import GRIP, NO_CARRIER
from ...maths.arrays import lengths
from ...maths.rotations import to_matrices
from ...maths.structs import copy_of, raw
from ...world.bodies import ABSENT, BODY_STATE, DORMANT, DYNAMIC, STATIC
from ..directing.kinematics import Kinematics
from ..setup import Setup, put_settings
from ..stepper import Stepper
from .joined import JoinedPieces
from .layout import Layout

_CARRIED_ON = ("supported", "support", "unbalanced", "rest_time", "stiffening")


class Chunks:
    """All that it remembers from one frame to the next is in `grips`, and in the bonds' states."""

    def __init__(
        self,
        setup: Setup,
        layout: Layout,
        stepper: Stepper,
        kinematics: Kinematics,
        gravity: np.ndarray,
    ) -> None:
        """`gravity` is kept up to date by its owner."""
        self.setup, self.layout, self.stepper, self.gravity = setup, layout, stepper, gravity
        self.members, self._kinematics, count = layout.members, kinematics, len(setup.bounds)
        self.models, self.states, _ = setup.bodies
        self.grips = np.zeros(count, GRIP)
        self.grips["leader"], self.grips["carrier"] = np.arange(count), NO_CARRIER
        self.grips["is_holder"] = self.members["assembly"] < 0
        self.own = copy_of(self.models[:count])  # each body's model as it is by itself
        self._own_follow = setup.given["follow"].copy()
        bonds = layout.graph.bonds
        self.ends = np.stack([bonds["first"], bonds["second"]])
        self.is_broken = layout.graph.states["broken"]
        self._scratch = np.zeros(count, np.int64), np.zeros((count + 1, 3), np.int64)
        self._is_glued = (self.members["assembly"] >= 0) | self.members["is_anchor"]
        self._sizes = np.bincount(self.members["assembly"][layout.pieces])
        self._joined = JoinedPieces(stepper, self.members)
        kinematics.start_carrying(self.grips["carrier"])
        self._take_stock()

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Those of the broad phase's pairs that collide."""
        low, high = keys >> 32, keys & 0xFFFFFFFF
        passes = self.is_held[low] & self.is_held[high]
        if (is_crushed := self.grips["crushed_for"] > 0.0).any():
            assemblies = self.members["assembly"]
            passes |= (is_crushed[low] != is_crushed[high]) & (assemblies[low] == assemblies[high])
        return keys[~passes]

    def greet(self, pair_ids: np.ndarray) -> None:
        keep_overlaps(self.stepper.world.pairs, pair_ids, self._is_glued)

    def own_states(self, rows: np.ndarray) -> np.ndarray:
        copies = np.zeros(len(rows), BODY_STATE)
        copy_own_states(self.states, self.members, rows.astype(np.int64), copies)
        return copies

    def regroup(self) -> np.ndarray:
        """Once bonds have broken or holders have changed. Returns the pieces that it affects."""
        grips, members = self.grips, self.members
        leaders, carriers = self._find_chunks()
        sizes = np.bincount(leaders, minlength=len(leaders))
        fellows = np.where((sizes > 1) & (carriers == NO_CARRIER), sizes, 0)
        is_stale = (members["fellows"] != fellows) & (members["fellows"] > 0)
        parted = self.part(np.flatnonzero(is_stale[members["home"]]))
        is_held = carriers != NO_CARRIER
        freed, caught = (
            np.flatnonzero(a & ~b) for a, b in [(self.is_held, is_held), (is_held, self.is_held)]
        )
        grips["leader"], grips["carrier"] = leaders, carriers
        self._set_free(freed[~grips["is_holder"][freed]])
        self._hold(caught)
        welded = np.flatnonzero((members["fellows"] != fellows)[leaders])
        self._weld(welded, with_states=True)
        changed = np.unique(np.concatenate([parted, freed, caught, welded]))
        self.meet_anew(changed)
        self._take_stock()
        return changed

    def part(self, rows: np.ndarray) -> np.ndarray:
        """Gives all the pieces of those welded chunks their own rows again, until `regroup`."""
        if len(rows):
            bounds, homes = self.setup.bounds, self.members["home"][rows]
            raw(self.states)[rows] = raw(self.own_states(rows))
            bounds["steps"][rows] = bounds["steps"][homes]
            bounds["groups"][rows] = self.setup.given["groups"][rows] * (
                bounds["groups"][homes] > 0
            )
            self._joined.leave(rows)
            self._unweld_models(rows)
            self._start_afresh(rows)
        return rows

    def loosen(self, rows: np.ndarray) -> None:
        """Makes all of some chunks ordinary bodies until `regroup`, for keys to act on."""
        self.part(rows[self.members["fellows"][self.members["home"][rows]] > 0])
        held = rows[self.is_held[rows]]
        self.states["motion"][held], self.is_held[held] = DYNAMIC, False
        self._joined.settle()

    def note_settings(self, rows: np.ndarray) -> None:
        """Of bodies that have their rows to themselves."""
        raw(self.own)[rows] = raw(self.models)[rows]
        # Following may have taken friction and damping from the models.
        put_settings(self.own, rows, self.setup.given[rows], self.setup.snapshot)
        self._own_follow[rows] = self.setup.given["follow"][rows]

    def unweld_models(self) -> None:
        self._unweld_models(np.flatnonzero(self.members["fellows"][self.members["home"]]))

    def restore(self, grips: np.ndarray, bonds: np.ndarray) -> None:
        """After `unweld_models`, for bodies whose states are already those of that moment."""
        raw(self.grips)[:], raw(self.layout.graph.states)[:] = raw(grips), raw(bonds)
        self.note_settings(self.layout.pieces)
        leaders = self.grips["leader"]
        is_welded = (np.bincount(leaders)[leaders] > 1) & (self.grips["carrier"] == NO_CARRIER)
        self._weld(np.flatnonzero(is_welded), with_states=False)
        self._joined.settle(always=True)
        self._take_stock()

    def meet_anew(self, rows: np.ndarray) -> None:
        broad, is_changed = self.stepper.broad, np.zeros(len(self.grips), bool)
        is_changed[rows] = self.setup.bounds["moved"][rows] = True
        close_pairs(broad.world.pairs, broad.store, *broad.overlaps[:2], is_changed)

    def _take_stock(self) -> None:
        self.is_held = self.grips["carrier"] != NO_CARRIER
        self.held, self.welded = map(np.flatnonzero, (self.is_held, self.members["fellows"]))
        leaders, places = self.grips["leader"][self.held], self.members["position"]
        reaches = lengths(places[self.held] - places[leaders]) + self.own["radius"][self.held]
        self.reaches = np.zeros(len(self.grips))  # of each held chunk, from its leader
        np.maximum.at(self.reaches, leaders, reaches)
        self.is_bonded = np.zeros(len(self.grips), bool)
        self.is_bonded[self.ends[:, ~self.is_broken]] = True
        self.is_bonded &= ~self.grips["is_holder"]
        self._joined.settle()

    def _find_chunks(self) -> tuple[np.ndarray, np.ndarray]:
        """Each body's leader, and the holder with which its chunk shares most area."""
        count, ends = len(self.grips), self.ends[:, ~self.is_broken]
        holds = self.grips["is_holder"][ends]
        leaders = components(count, *ends[:, ~holds.any(axis=0)])
        anchors = np.flatnonzero(holds[0] != holds[1])
        side = holds[1, anchors].astype(int)
        keys = leaders[ends[1 - side, anchors]].astype(np.int64) << 32 | ends[side, anchors]
        keys, key_of = np.unique(keys, return_inverse=True)
        areas = np.bincount(key_of, self.layout.graph.bonds["area"][~self.is_broken][anchors])
        keys = keys[np.argsort(-areas, kind="stable")]
        chunks, largest = np.unique(keys >> 32, return_index=True)
        carriers = np.full(count, NO_CARRIER)
        carriers[chunks] = keys[largest] & 0xFFFFFFFF
        return leaders, carriers[leaders]

    def _set_free(self, rows: np.ndarray) -> None:
        self.states["motion"][rows] = DYNAMIC
        arcs = self.models["arc"][rows]
        self._kinematics.arcs["moves"][arcs[arcs >= 0]] = False
        self._start_afresh(rows)

    def _hold(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        states, carriers = self.states, self.states[self.grips["carrier"][rows]]
        poses = self._kinematics.carried(rows, carriers["position"], carriers["rotation"])
        states["position"][rows], states["rotation"][rows] = poses
        states["basis"][rows] = to_matrices(poses[1]).reshape(-1, 9)
        states["motion"][rows], states["horizon"][rows] = STATIC, np.inf
        rides = np.append(self._kinematics.arcs["moves"], False)[self.models["arc"][rows]]
        states["velocity"][rows[~rides]] = states["spin"][rows[~rides]] = 0.0
        states["in_pile"][rows] = False
        self._start_afresh(rows)

    def _start_afresh(self, rows: np.ndarray) -> None:
        states = self.states
        for name in _CARRIED_ON:
            states[name][rows] = 0
        pulls = self.gravity * self.models["free_movement"][rows]
        states["applied_acceleration"][rows] = states["rest_acceleration"][rows] = pulls

    def _weld(self, rows: np.ndarray, with_states: bool) -> None:
        """They are whole chunks, in which each piece has its own row."""
        if not len(rows):
            return
        setup, states, leaders = self.setup, self.states, self.grips["leader"]
        rows = rows[np.argsort(leaders[rows], kind="stable")]
        starts = np.flatnonzero(leaders[rows] == rows)
        firsts, tables = rows[starts], (self.models, self.own, self.members)
        for own in np.split(rows, starts[1:]):
            weld_model(setup.shapes, self.layout.templates, *tables, own, *self._scratch)
            if with_states:
                weld_state(states, *tables, own)
        setup.given["mass"][firsts] = 1.0 / self.models["inverse_mass"][firsts]
        setup.given["follow"][firsts] = 0.0
        is_whole = self.members["fellows"][firsts] == self._sizes[self.members["assembly"][firsts]]
        self.models["most_strain"][firsts[is_whole]] = 0.0  # it is no rubble yet
        if not with_states:
            return
        motions = np.minimum.reduceat(states["motion"][rows], starts)
        groups = np.bitwise_or.reduceat(setup.bounds["groups"][rows], starts)
        steps = setup.bounds["steps"][firsts]
        states["motion"][rows] = setup.bounds["motion"][rows] = ABSENT
        setup.bounds["groups"][rows] = setup.bounds["steps"][rows] = 0
        setup.bounds["fat_low"][rows], setup.bounds["fat_high"][rows] = np.inf, -np.inf
        states["motion"][firsts] = motions
        setup.bounds["groups"][firsts], setup.bounds["steps"][firsts] = groups, steps
        for name, free in (("velocity", "free_movement"), ("spin", "free_rotation")):
            states[name][firsts] *= self.models[free][firsts] * (motions > DORMANT)[:, None]
        self._start_afresh(firsts)
        self._joined.enter(rows)

    def _unweld_models(self, rows: np.ndarray) -> None:
        members, given = self.members, self.setup.given
        firsts = rows[members["fellows"][rows] > 0]
        raw(self.models)[firsts] = raw(self.own)[firsts]
        given["mass"][firsts] = 1.0 / self.own["inverse_mass"][firsts]
        given["follow"][firsts] = self._own_follow[firsts]
        members["home"][rows], members["fellows"][rows], members["arm"][rows] = rows, 0, 0.0
        for name in ("position", "rotation"):
            members[f"row_{name}"][firsts] = members[name][firsts]
        self._joined.note(rows)
