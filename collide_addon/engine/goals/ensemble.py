"""Puts several trials into one snapshot, in which they pass through each other.

A body's motion depends only on what comes near it, so each trial runs to the bit as it would alone,
and they share what a frame costs in Python. Each has one of the 32 collision groups, and those that
share a group are kept apart pair by pair.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import changes
from ..model import BODIES, BODY, JOINTS, NO_EMITTER, NO_FIGURE, SCENE, WORLD, Snapshot
from ..solver.tuning import FEW_BODIES
from .problem import OF_THE_BODY, joined

_GROUP_COUNT = 32
_MOST_IN_GROUP = 8  # trials; more would cost more in the broad phase than they save
_GROUPS = (BODY.names or ()).index("groups")
_LEFT_OUT = -2


def can_leave_out(snapshot: Snapshot, bodies: np.ndarray) -> bool:
    """Whether those dynamic bodies can be simulated without the others. A pour is all or none."""
    return bool((snapshot.bodies["emitter"][bodies] == NO_EMITTER).all())


def can_share(snapshot: Snapshot, bodies: np.ndarray) -> bool:
    """Whether one group can stand for theirs: all meet each other, and the same colliders."""
    keys, groups = snapshot.changes, snapshot.bodies["groups"]
    rows = keys["row"][(keys["table"] == BODIES) & (keys["field"] == _GROUPS)]
    if np.isin(rows, bodies).any() or not snapshot.bodies["dynamic"][rows].all():
        return False
    own, others = np.unique(groups[bodies]), np.unique(groups[~snapshot.bodies["dynamic"]])
    meets = (own[:, None] & others) != 0
    return bool((own[:, None] & own).all() and (meets == meets[0]).all())


def room(snapshot: Snapshot, largest: int) -> int:
    """How many trials of up to that many bodies fit into a world.

    A group is one region, which takes other steps if it has many bodies. Glue heeds only groups.
    """
    if len(snapshot.bonds):
        return _GROUP_COUNT
    return _GROUP_COUNT * int(np.clip(FEW_BODIES // largest, 1, _MOST_IN_GROUP))


def side_by_side(
    snapshot: Snapshot, trials: Sequence[tuple[np.ndarray, np.ndarray]]
) -> tuple[Snapshot, np.ndarray]:
    """Each trial is its dynamic bodies and its starts. All have all the colliders.

    Gives also (trials, bodies) the new rows, which are negative for those that are left out.
    """
    given = snapshot.bodies
    colliders = np.flatnonzero(~given["dynamic"])
    sources = np.concatenate([colliders, *(bodies for bodies, _ in trials)])
    table, count, numbers = given.take(sources), len(colliders), np.arange(len(trials))
    trial_of = np.repeat(numbers, [len(bodies) for bodies, _ in trials])
    rows = np.full((len(trials), len(given) + 1), _LEFT_OUT)
    rows[:, colliders], rows[:, WORLD] = np.arange(count), WORLD
    rows[trial_of, sources[count:]] = np.arange(count, len(sources))
    starts = joined([starts for _, starts in trials])
    thrown = rows[np.repeat(numbers, [len(starts) for _, starts in trials]), starts["body"]]
    for name in OF_THE_BODY:
        table[name][thrown[thrown >= 0]] = starts[name][thrown >= 0]
    figures = table["figure"][count:]
    figures += (figures != NO_FIGURE) * trial_of * (given["figure"].max() + 1)
    strangers = np.zeros((0, 2), int)
    if len(trials) > 1:
        groups, bits = table["groups"], np.left_shift(1, trial_of % _GROUP_COUNT).astype(np.uint32)
        meets = (groups[:count, None] & groups[count:]) != 0
        groups[:count], groups[count:] = np.bitwise_or.reduce(meets * bits, axis=1), bits
    if len(trials) > _GROUP_COUNT:
        strangers = count + np.argwhere((bits[:, None] == bits) & (trial_of[:, None] < trial_of))
    joints, joint_sources = _copied(snapshot.joints, rows, table)
    apart = rows[:, snapshot.apart].reshape(-1, 2)
    keys = [snapshot.changes[snapshot.changes["table"] == SCENE]]
    keys += [_keys(snapshot, BODIES, sources), _keys(snapshot, JOINTS, joint_sources)]
    return replace(
        snapshot,
        bodies=table,
        joints=joints,
        bonds=_copied(snapshot.bonds, rows, table)[0],
        apart=np.concatenate([apart[(apart != _LEFT_OUT).all(axis=1)], strangers]),
        changes=changes.joined(keys),
        emitters=snapshot.emitters[:0],
    ), rows[:, :WORLD]


def _copied(
    links: np.ndarray, rows: np.ndarray, bodies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The joints or bonds of each trial's bodies, and the rows that they are copies of."""
    first, second = rows[:, links["first"]], rows[:, links["second"]]
    dynamic = np.append(bodies["dynamic"], [False, False])
    is_kept = (np.minimum(first, second) != _LEFT_OUT) & (dynamic[first] | dynamic[second])
    sources = np.nonzero(is_kept)[1]
    copies = links[sources]
    copies["first"], copies["second"] = first[is_kept], second[is_kept]
    return copies, sources


def _keys(snapshot: Snapshot, table: int, sources: np.ndarray) -> np.ndarray:
    """The changes to a table, for each copy of each row."""
    own = snapshot.changes[snapshot.changes["table"] == table]
    order = np.argsort(sources, kind="stable")
    firsts, lasts = (sources[order].searchsorted(own["row"], side) for side in ("left", "right"))
    counts = lasts - firsts
    copies = np.repeat(own, counts)
    copies["row"] = order[np.arange(len(copies)) + np.repeat(lasts - np.cumsum(counts), counts)]
    return copies
