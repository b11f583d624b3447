"""Foresees the meetings that a step would miss: of cutters, and of colliders with held pieces."""

from __future__ import annotations

import numpy as np

from ...collision import pair_store
from ...collision.narrow import LookAhead, update_contacts
from ...collision.query import new_query_scratch
from ...glue.pairs import APPROACH, close_in, open_pairs
from ...maths.arrays import lengths
from ...maths.rotations import rotate
from ...maths.structs import raw
from ...solver.tables import StepContext
from ...world.bodies import BODY_SCRATCH, DORMANT, KINEMATIC, MODEL, STATIC, Bodies
from ...world.pairs import CONTACT, MOST_CONTACTS, PAIR, World
from ...world.tolerances import OVERLAP
from .blows import BLOW, NO_BLOWS
from .chunks import Chunks

_MOST_ADVANCES = 8  # of two bodies towards each other; what has not parted by then has met
_CLOSING = 1e-3  # share of their speeds, under which two bodies only slide along each other


class Touches:
    """The colliders must be posed for the start of the step."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._query = chunks, new_query_scratch(0)

    def of_cutters(self, cutters: np.ndarray, context: StepContext) -> np.ndarray:
        """As blows. Cutters need share no group with what they cut."""
        chunks = self._chunks
        steps = chunks.setup.bounds["steps"][chunks.members["home"]]
        pieces = np.flatnonzero(chunks.is_bonded & (steps == context.steps))
        cutters = cutters[chunks.states["motion"][chunks.members["home"][cutters]] >= STATIC]
        pieces, others = self._near(pieces, cutters, context.duration)
        is_other = chunks.grips["leader"][pieces] != chunks.grips["leader"][others]
        return self._meet(pieces[is_other], others[is_other], context)[0]

    def of_colliders(self, context: StepContext) -> np.ndarray:
        """The blows of those that would otherwise sink into held pieces."""
        chunks, bounds = self._chunks, self._chunks.setup.bounds
        motions = chunks.states["motion"][: chunks.stepper.in_play]
        pieces = chunks.held[bounds["steps"][chunks.held] == context.steps]
        if not len(pieces):
            return NO_BLOWS
        is_carried = (motions[pieces] == KINEMATIC).any()
        is_collider = (motions == KINEMATIC) | (is_carried & (motions == STATIC))
        colliders = np.flatnonzero(is_collider & (chunks.members["assembly"][: len(motions)] < 0))
        pieces, others = self._near(pieces, colliders, context.duration)
        may_meet = np.maximum(motions[pieces], motions[others]) == KINEMATIC
        may_meet &= bounds["groups"][pieces] & bounds["groups"][others] != 0
        may_meet &= chunks.grips["carrier"][pieces] != others
        keys = np.minimum(pieces, others) << 32 | np.maximum(pieces, others)
        may_meet &= np.isin(keys, chunks.setup.rooms.admit(keys))
        blows, presses = self._meet(pieces[may_meet], others[may_meet], context)
        return blows[presses]

    def _near(
        self, pieces: np.ndarray, others: np.ndarray, seconds: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pairs whose boxes could meet in that time."""
        found = [np.zeros((2, 0), np.int64)]
        if len(pieces) and len(others):
            (low, high), (lows, highs) = (self._boxes(rows, seconds) for rows in (pieces, others))
            is_close = ((lows <= high.max(axis=0)) & (highs >= low.min(axis=0))).all(axis=1)
            for index in np.flatnonzero(is_close):
                near = pieces[((low <= highs[index]) & (high >= lows[index])).all(axis=1)]
                found.append(np.stack([near, np.full(len(near), others[index])]))
        both = np.concatenate(found, axis=1)
        return both[0], both[1]

    def _boxes(self, rows: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        chunks, bounds = self._chunks, self._chunks.setup.bounds
        reach = bounds["reach"][rows, None] * (chunks.states["motion"][rows, None] == KINEMATIC)
        low, high = bounds["low"][rows] - reach, bounds["high"][rows] + reach
        is_free = chunks.states["motion"][chunks.members["home"][rows]] >= DORMANT
        if is_free.any():
            states, radii = chunks.own_states(rows[is_free]), chunks.own["radius"][rows[is_free]]
            reach = (radii + lengths(states["velocity"]) * seconds)[:, None]
            low[is_free], high[is_free] = states["position"] - reach, states["position"] + reach
        return low, high

    def _meet(
        self, pieces: np.ndarray, others: np.ndarray, context: StepContext
    ) -> tuple[np.ndarray, np.ndarray]:
        """The blows of those pairs that meet in the step, and which of them press on."""
        if not len(pieces):
            return NO_BLOWS, np.zeros(0, bool)
        chunks, rows = self._chunks, np.column_stack([pieces, others]).ravel()
        models, states = raw(chunks.own)[rows].view(MODEL), chunks.own_states(rows)
        raw(models)[1::2] = np.where(
            chunks.members["assembly"][others] < 0, raw(chunks.models)[others], raw(models)[1::2]
        )
        states["horizon"], states["in_pile"], states["supported"] = np.inf, False, False
        bodies = Bodies(models, states, np.zeros(len(rows), BODY_SCRATCH))
        approaches = self._approach(bodies, context.duration)
        met = np.flatnonzero(approaches["time"] < np.inf)
        pieces, approaches, blows = pieces[met], approaches[met], np.zeros(len(met), BLOW)
        blows["time"] = context.start + approaches["time"] * context.frames_per_second
        blows["piece"], blows["striker"], own = pieces, others[met], chunks.members[pieces]
        blows["point"] = own["position"] + rotate(own["rotation"], approaches["point"])
        blows["normal"] = rotate(own["rotation"], approaches["normal"])
        blows["speed"], blows["mass"] = np.maximum(approaches["speed"], 0.0), np.inf
        speeds = lengths(states["velocity"]).reshape(-1, 2).sum(axis=1)[met]
        is_deep = approaches["depth"] > OVERLAP * chunks.own["thickness"][pieces]
        return blows, is_deep & (blows["speed"] > _CLOSING * speeds)

    def _approach(self, bodies: Bodies, seconds: float) -> np.ndarray:
        """Conservative advancement of bodies 2i and 2i + 1."""
        approaches = np.zeros(len(bodies.models) // 2, APPROACH)
        chosen = np.arange(len(approaches), dtype=np.int64)
        look_ahead = LookAhead(seconds, False, True)
        empty = World(bodies, np.zeros(0, PAIR), np.zeros(0, CONTACT))
        for _ in range(_MOST_ADVANCES):
            world, store = pair_store.with_room(
                *pair_store.unpacked(empty, empty.pairs, empty.contacts, False),
                len(chosen),
                MOST_CONTACTS * len(chosen),
            )
            open_pairs(world, store, chosen)
            pair_ids = np.arange(len(chosen), dtype=np.int32)
            update_contacts(self._chunks.setup.shapes, world, self._query, pair_ids, look_ahead)
            close_in(world, chosen, approaches, seconds)
            chosen = np.flatnonzero(~approaches["has_met"] & (approaches["time"] < np.inf))
            if not len(chosen):
                break
        return approaches
