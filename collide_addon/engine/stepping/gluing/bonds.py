"""Which of a snapshot's bonds count, and what that means for the rest of the set-up."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.topology import components
from ...model import BODIES, BODY, NO_EMITTER, NO_FIGURE, NO_TRACK, Snapshot

_OWN_FIELDS = [(BODY.names or ()).index(name) for name in ("break_speed", "cuts_glue")]


def bonds_in_play(snapshot: Snapshot) -> np.ndarray:
    """Poured bodies, figures and bodies that deform take no glue, nor do pieces that grow."""
    bonds, bodies = snapshot.bonds, snapshot.bodies
    if not len(bonds) or snapshot.reflect_only or snapshot.use_boxes:
        return np.zeros(0, int)
    suits = (bodies["emitter"] == NO_EMITTER) & (bodies["figure"] == NO_FIGURE) & ~bodies["deforms"]
    suits &= (bodies["stretch"] == NO_TRACK) | ~bodies["dynamic"]
    first, second = bonds["first"], bonds["second"]
    counts = bodies["dynamic"][first] & (first != second) & (bonds["area"] > 0.0)
    return np.flatnonzero(counts & suits[first] & suits[second])


def with_riders(snapshot: Snapshot, is_animated: np.ndarray) -> np.ndarray:
    """Those of the snapshot's bodies, and the pieces that bonds may make them carry."""
    bonds = snapshot.bonds[bonds_in_play(snapshot)]
    if not len(bonds):
        return is_animated
    first, second = bonds["first"], bonds["second"]
    is_inner = snapshot.bodies["dynamic"][second]
    assemblies = components(len(is_animated), first[is_inner], second[is_inner])
    carried = assemblies[first[is_animated[first] | is_animated[second]]]
    return is_animated | np.isin(assemblies, carried)


def without_glue_changes(snapshot: Snapshot) -> tuple[Snapshot, np.ndarray]:
    """Also returns the changes that are left out. They bear on nothing else, and wake nothing."""
    changes = snapshot.changes
    is_own = (changes["table"] == BODIES) & np.isin(changes["field"], _OWN_FIELDS)
    if not is_own.any():
        return snapshot, changes[:0]
    return replace(snapshot, changes=changes[~is_own]), changes[is_own]
