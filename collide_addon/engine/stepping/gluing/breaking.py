"""Breaks bonds, and writes down what that does."""

from __future__ import annotations

import numpy as np

from ...glue.poses import show_pieces
from ...maths.arrays import dots
from ...maths.rotations import rotate
from ...model import FRACTURE, IMPACT, KNOT, STATE, STRUCK
from ...world.bodies import DORMANT
from ..stepper import Events
from . import impulses
from .chunks import Chunks
from .damage import Damage, bonds_of, damage_of
from .placing import in_world, turn_of
from .strengths import Strengths

_SCATTERING = 0.25  # share of the energy that a blow loses, with which each side's pieces may part
_REACH = 1.5  # times the mean distance of the bonds that it breaks, to which it scatters them


class Breaking:
    """The bodies concerned must all be as they are at one moment, `now`."""

    def __init__(self, chunks: Chunks, strengths: Strengths) -> None:
        self._chunks, self._strengths = chunks, strengths
        self.fractures: list[np.ndarray] = []  # since their owner last took them
        self.events: list[Events] = []  # likewise

    def note(self, bonds: np.ndarray, cause: int, time: float, speed: float | None = None) -> None:
        """They are broken, but their chunks stay as they are until `settle`."""
        chunks, table = self._chunks, self._chunks.layout.graph.bonds
        chunks.is_broken[bonds] = chunks.grips["is_changed"][chunks.ends[:, bonds]] = True
        self.fractures.append(fractures := np.zeros(len(bonds), FRACTURE))
        fractures["time"], fractures["cause"], fractures["bond"] = time, cause, table["id"][bonds]
        fractures["point"] = in_world(chunks, chunks.ends[0, bonds], table["point"][bonds])
        speeds = np.nan_to_num(self._strengths.speeds[bonds], posinf=0.0)
        fractures["speed"] = speeds if speed is None else speed

    def settle(self, now: float) -> None:
        was_held = self._chunks.is_held
        changed = self._regroup()
        rows = changed[was_held[changed]].astype(np.int64)
        motions = self._motions(rows)
        self._note_corners(rows, now, motions, motions)

    def snap(self, bonds: np.ndarray, cause: int, now: float) -> None:
        if len(bonds):
            self.note(bonds, cause, now)
            self.settle(now)

    def free(self, blows: np.ndarray, cause: int, now: float) -> None:
        """Takes the pieces that are about to be touched out of their chunks, at any speed."""
        if len(blows):
            for blow in blows[np.argsort(blows["time"], kind="stable")]:
                self.note(bonds_of(self._chunks, blow["piece"]), cause, blow["time"])
            self.settle(now)

    def strike(self, blows: np.ndarray, now: float, due_by: float) -> None:
        """Those before `now` are past. Those after `due_by` count only if they make a hole."""
        if not len(blows):
            return
        chunks, everything = self._chunks, np.arange(len(self._chunks.grips))
        before, was_held, smashes = self._motions(everything), chunks.is_held, []
        for blow in self._first_of_each(blows):
            if blow["speed"] > self._strengths.weakest[blow["piece"]]:
                damage = damage_of(chunks, self._strengths, blow, is_ahead=due_by >= now)
                is_due = blow["time"] <= max(due_by, now)
                blow["time"] = blow["time"] if is_due else now
                if damage.path:
                    self._punch(blow, damage)
                elif is_due or blow["mass"] == np.inf:
                    self.note(damage.bonds, STRUCK, blow["time"], blow["speed"])
                    smashes.append((blow, damage.bonds))
        self._smash([each for each in smashes if len(each[1])], is_ahead=due_by >= now)
        after = self._motions(everything)
        is_turned = (after["velocity"] != before["velocity"]) | (after["spin"] != before["spin"])
        rows = np.flatnonzero(is_turned.any(axis=1) | (was_held & ~chunks.is_held))
        self._note_corners(rows, now, before[rows], after[rows])

    def _first_of_each(self, blows: np.ndarray) -> np.ndarray:
        """For each chunk and striker. The later ones would not have come as they did."""
        blows = blows[np.lexsort((-blows["speed"], blows["time"]))]
        leaders = self._chunks.grips["leader"].astype(np.int64)
        meetings = leaders[blows["piece"]] << 32 | leaders[blows["striker"]]
        return blows[np.sort(np.unique(meetings, return_index=True)[1])]

    def _punch(self, blow: np.void, damage: Damage) -> None:
        chunks = self._chunks
        assert damage.path
        self.note(damage.bonds, STRUCK, blow["time"], blow["speed"])
        loose = np.intersect1d(chunks.ends[:, damage.bonds], self._regroup())
        impulse = impulses.punch(chunks, blow, damage.path, loose[~chunks.is_bonded[loose]])
        self._note_impact(blow, impulse)

    def _smash(self, smashes: list[tuple[np.void, np.ndarray]], is_ahead: bool) -> None:
        """Blows that their chunks stop, each with the bonds that it has broken."""
        if not smashes:
            return
        chunks, strengths, losses = self._chunks, self._strengths, dict[frozenset[int], float]()
        for blow, bonds in smashes:
            if (sides := frozenset((blow["piece"], blow["striker"]))) in losses:
                continue
            if blow["mass"] == np.inf:  # an animation pays
                losses[sides] = np.inf
                continue
            work = 0.5 * (strengths.masses[bonds] * strengths.speeds[bonds] ** 2).sum()
            limit = strengths.weakest[blow["piece"]]
            impulse, losses[sides] = impulses.stop(chunks, blow, work, limit, not is_ahead)
            self._note_impact(blow, impulse)
        self._regroup()
        for blow, bonds in smashes:
            lost = losses[frozenset((blow["piece"], blow["striker"]))]
            self._part(blow, bonds, _SCATTERING * lost)

    def _part(self, blow: np.void, bonds: np.ndarray, energy: float) -> None:
        """Moves apart what a blow has broken, with that energy at most."""
        chunks, piece, striker = self._chunks, blow["piece"], blow["striker"]
        pieces, assemblies = chunks.ends[:, bonds].ravel(), chunks.members["assembly"]
        rows = np.unique(chunks.members["home"][pieces[~chunks.grips["is_holder"][pieces]]])
        is_free = chunks.states["motion"][rows] >= DORMANT
        offsets = chunks.layout.graph.bonds["point"][bonds] - blow["point"]
        reach = max(_REACH * np.sqrt(dots(offsets, offsets).mean()), chunks.own["radius"][piece])
        is_crater = not is_free.all() and assemblies[striker] != assemblies[piece]
        chips = rows[is_free & ~chunks.is_bonded[rows]]
        if is_crater and energy < np.inf and impulses.spall(chunks, blow, chips, reach, energy):
            return
        mass = self._strengths.masses[bonds].sum()
        impulses.scatter(chunks, blow, rows[is_free], reach, mass, energy)

    def _regroup(self) -> np.ndarray:
        changed = self._chunks.regroup()
        self._strengths.note_breaks()
        return changed

    def _note_impact(self, blow: np.void, impulse: float) -> None:
        if impulse <= 0.0:
            return
        chunks, piece, impacts = self._chunks, blow["piece"], np.zeros(1, IMPACT)
        impacts["first"], impacts["second"] = chunks.models["id"][[piece, blow["striker"]]]
        impacts["time"], impacts["speed"], impacts["impulse"] = blow["time"], blow["speed"], impulse
        impacts["point"] = in_world(chunks, piece, blow["point"])
        impacts["normal"] = rotate(turn_of(chunks, piece), blow["normal"])
        self.events.append((np.zeros(0, KNOT), impacts))

    def _motions(self, rows: np.ndarray) -> np.ndarray:
        chunks, motions = self._chunks, np.zeros(len(rows), STATE)
        places = np.arange(len(rows), dtype=np.int64)
        show_pieces(chunks.states, chunks.members, rows.astype(np.int64), motions, places)
        return motions

    def _note_corners(
        self, rows: np.ndarray, now: float, before: np.ndarray, after: np.ndarray
    ) -> None:
        knots = np.zeros(len(rows), KNOT)
        knots["time"], knots["body"] = now, self._chunks.models["id"][rows]
        for name in STATE.names or ():
            knots[name] = after[name]
        knots["velocity_before"], knots["spin_before"] = before["velocity"], before["spin"]
        self.events.append((knots, np.zeros(0, IMPACT)))
