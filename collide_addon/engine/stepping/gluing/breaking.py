"""Breaks bonds, and writes down what that does."""

from __future__ import annotations

import numpy as np

from ...glue.poses import show_pieces
from ...maths.rotations import rotate
from ...model import FRACTURE, IMPACT, KNOT, STATE, STRUCK
from ..stepper import Events
from . import impulses
from .chunks import Chunks
from .damage import bonds_of, damage_of, in_world, turn_of
from .strengths import Strengths


class Breaking:
    """The bodies concerned must all be as they are at one moment, `now`."""

    def __init__(self, chunks: Chunks, strengths: Strengths) -> None:
        self._chunks, self._strengths = chunks, strengths
        self.fractures: list[np.ndarray] = []  # since their owner last took them
        self.events: list[Events] = []  # likewise

    def snap(self, bonds: np.ndarray, cause: int, now: float) -> None:
        """With no blow."""
        if len(bonds):
            self._note(bonds, cause, now, self._strengths.speeds[bonds])
            self._regroup(now, None)

    def free(self, blows: np.ndarray, cause: int, now: float) -> None:
        """Takes the pieces that are about to be touched out of their chunks, at any speed."""
        if len(blows):
            for blow in blows[np.argsort(blows["time"], kind="stable")]:
                bonds = bonds_of(self._chunks, blow["piece"])
                self._note(bonds, cause, blow["time"], self._strengths.speeds[bonds])
            self._regroup(now, None)

    def strike(self, blows: np.ndarray, now: float, are_ahead: bool) -> None:
        """Blows that are ahead have yet to change any velocity."""
        if not len(blows):
            return
        chunks, punches, homes = self._chunks, [], self._chunks.members["home"]
        before, struck = self._motions(np.arange(len(homes))), set()
        for blow in blows[np.lexsort((-blows["mass"] * blows["speed"], blows["time"]))]:
            meeting = chunks.grips["leader"][blow["piece"]], homes[blow["striker"]]
            if meeting in struck or not blow["speed"] > self._strengths.weakest[blow["piece"]]:
                continue
            struck.add(meeting)
            damage = damage_of(chunks, self._strengths, blow, are_ahead)
            self._note(damage.bonds, STRUCK, blow["time"], blow["speed"])
            if damage.path:
                punches.append((blow, damage.bonds, damage.path))
            elif are_ahead:
                impulses.spend(chunks, blow, damage.energy)
        freed = chunks.regroup()
        for blow, bonds, path in punches:
            loose = np.intersect1d(chunks.ends[:, bonds], freed)
            loose = loose[~chunks.is_bonded[loose]]
            if impulse := impulses.punch(chunks, blow, path, loose):
                self._note_impact(blow, impulse)
        self._note_corners(freed, now, before)

    def _regroup(self, now: float, before: np.ndarray | None) -> None:
        was_held = self._chunks.is_held
        changed = self._chunks.regroup()
        self._note_corners(changed[was_held[changed]], now, before)

    def _note(self, bonds: np.ndarray, cause: int, time: float, speeds: np.ndarray) -> None:
        chunks, table = self._chunks, self._chunks.layout.graph.bonds
        chunks.is_broken[bonds] = chunks.grips["is_changed"][chunks.ends[:, bonds]] = True
        self.fractures.append(fractures := np.zeros(len(bonds), FRACTURE))
        fractures["time"], fractures["cause"], fractures["bond"] = time, cause, table["id"][bonds]
        fractures["point"] = in_world(chunks, chunks.ends[0, bonds], table["point"][bonds])
        fractures["speed"] = np.where(np.isfinite(speeds), speeds, 0.0)

    def _note_impact(self, blow: np.void, impulse: float) -> None:
        chunks, piece, impacts = self._chunks, blow["piece"], np.zeros(1, IMPACT)
        impacts["first"], impacts["second"] = chunks.models["id"][[piece, blow["striker"]]]
        impacts["time"], impacts["speed"], impacts["impulse"] = blow["time"], blow["speed"], impulse
        impacts["point"] = in_world(chunks, piece, blow["point"])
        impacts["normal"] = rotate(turn_of(chunks, piece), blow["normal"])
        self.events.append((np.zeros(0, KNOT), impacts))

    def _motions(self, rows: np.ndarray) -> np.ndarray:
        motions = np.zeros(len(rows), STATE)
        show_pieces(self._chunks.states, self._chunks.members, rows, motions, np.arange(len(rows)))
        return motions

    def _note_corners(self, freed: np.ndarray, now: float, before: np.ndarray | None) -> None:
        """In the paths of those pieces, and of whatever moves otherwise than `before`."""
        self._strengths.note_breaks()
        rows = freed.astype(np.int64)
        after = self._motions(rows if before is None else np.arange(len(before)))
        if before is not None:
            is_turned = (
                (after["velocity"] != before["velocity"]) | (after["spin"] != before["spin"])
            ).any(axis=1)
            is_turned[freed] = True
            rows = np.flatnonzero(is_turned)
            before, after = before[rows], after[rows]
        knots = np.zeros(len(rows), KNOT)
        knots["time"], knots["body"] = now, self._chunks.models["id"][rows]
        knots["position"], knots["rotation"] = after["position"], after["rotation"]
        for name in ("velocity", "spin"):
            knots[name], knots[f"{name}_before"] = (
                after[name],
                (after if before is None else before)[name],
            )
        self.events.append((knots, np.zeros(0, IMPACT)))
