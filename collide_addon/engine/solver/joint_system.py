"""Solves all of an island's joints at once, by factoring, so that no load can stretch them.

The velocities that answer the rows' laws minimise a convex cost, whose Hessian is the bodies'
masses plus the stiffness of each row that holds. Rows that reach a bound, or leave one, change that
matrix, and the solve is repeated (a primal-dual active set method).
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.vector import vec
from ..world.bodies import Bodies, body_at
from . import tuning
from .joint_rows import (
    add_impulse,
    add_stiffnesses,
    impulse_at,
    is_limit,
    missing_impulse,
    rate_of,
    stiffness_in_play,
    widen_skyline,
)
from .joint_tables import AT_HIGH, AT_LOW, HOLDS, LOCK, Linkage
from .joint_travel import rows_of
from .newton_tables import NO_RANK, inertia_of, put_masses
from .skyline import factor, lay_out, substitute

_FEWEST_TRIES, _MOST_TRIES = 8, 48
_SINGLE_TRIES = 4  # in which only the most overloaded lock gives way, since it may relieve the rest
_MOST_RELIEFS = 64  # each leaves a share of the stress, where hinges are not quite parallel
_SAME_IMPULSE = 1e-2  # share of the largest
_ROUNDING = 1e-12  # share of a rate


@inline
def _rank_rows(rows: Any, count: int, nodes: Any) -> None:
    for index in range(count):
        row = rows[index]
        for end in range(row.ends):
            row.ranks[end] = nodes[row.slots[end]].rank_of_slot


@routine
def _refactor(linkage: Linkage, bodies: Bodies) -> None:
    tally, rows, nodes, block_rows = (
        linkage.tally[0],
        linkage.rows,
        linkage.nodes,
        linkage.block_rows,
    )
    count, ranked = as_int(tally.rows), as_int(tally.nodes)
    _rank_rows(rows, count, nodes)
    for rank in range(ranked):
        block_rows[rank].first = rank
    widen_skyline(rows, count, block_rows)
    lay_out(block_rows, ranked, linkage.blocks)
    for rank in range(ranked):
        body, block = (
            body_at(bodies, nodes[rank].body),
            linkage.blocks[block_rows[rank].start + rank],
        )
        mass = 1.0 / body.model.inverse_mass
        put_masses(block.at, mass, inertia_of(body, mass), vec(body.model.free_rotation))
    add_stiffnesses(rows, count, block_rows, linkage.blocks)
    tally.products += factor(block_rows, ranked, linkage.blocks)
    tally.is_stale = False


@routine
def _solve_for(linkage: Linkage, solver_bodies: Any, is_kept: bool) -> None:
    tally, block_rows = linkage.tally[0], linkage.block_rows
    for rank in range(tally.nodes):
        for k in range(6):
            block_rows[rank].values[k] = 0.0
    for index in range(tally.rows):
        row = linkage.rows[index]
        add_impulse(row, block_rows, row.kept if is_kept else missing_impulse(row, solver_bodies))
    substitute(block_rows, as_int(tally.nodes), linkage.blocks)


@inline
def _is_rigid(row: Any) -> bool:
    return bool(stiffness_in_play(row) == row.rigidity)


@routine
def _given_back(row: Any, block_rows: Any) -> float:
    """Its impulse at the velocities that were last solved for."""
    rate = 0.0
    for end in range(row.ends if _is_rigid(row) else 0):
        for k in range(6 if row.ranks[end] != NO_RANK else 0):
            rate += row.jacobian[end, k] * block_rows[row.ranks[end]].values[k]
    return float(row.rigidity * rate)


@inline
def _gives_torques_back(linkage: Linkage) -> bool:
    """Forces are not asked: the true pull of a taut bridge would fade like a stress."""
    change = largest = 0.0
    for index in range(linkage.tally[0].rows):
        row = linkage.rows[index]
        largest = max(largest, abs(row.kept) / row.lever)
        if row.is_turn:
            change = max(change, abs(_given_back(row, linkage.block_rows) - row.kept) / row.lever)
    return change <= _SAME_IMPULSE * largest


@routine
def _relieve(linkage: Linkage, solver_bodies: Any) -> None:
    """Takes the stress out of a loop whose rows disagree by no more than their aim can miss.

    Rigid rows would turn that error into huge impulses, which cancel but would break a joint. The
    impulses that move the bodies alike with no such stress are those that the system gives back.
    """
    tally, rows = linkage.tally[0], linkage.rows
    for index in range(tally.rows):
        row = rows[index]
        row.stress = impulse_at(row, rate_of(row, solver_bodies)) if _is_rigid(row) else 0.0
        row.kept = row.stress
    for done in range(_MOST_RELIEFS):
        _solve_for(linkage, solver_bodies, True)
        if done > 0 and _gives_torques_back(linkage):
            break
        for index in range(tally.rows):
            rows[index].kept = _given_back(rows[index], linkage.block_rows)
    for index in range(tally.links):
        link = linkage.links[index]
        slight = tuning.JOINT_MISS * linkage.models[link.joint].size / tally.seconds
        for at in rows_of(link):
            row = rows[at]
            row.stress -= row.kept
            if abs(row.stress) * row.lever > slight * row.rigidity:
                return
    for index in range(tally.rows):
        rows[index].push -= rows[index].stress


@inline
def _next_regime(row: Any, rate: float, may_hold: bool) -> int:
    """A row at one bound never leaps to the other: the answer usually lies between."""
    impulse = row.push - row.stiffness * (rate + row.bias)
    if row.regime == HOLDS:
        return AT_LOW if impulse < row.low else AT_HIGH if impulse > row.high else HOLDS
    inward = impulse - row.low if row.regime == AT_LOW else row.high - impulse
    doubt = row.stiffness * _ROUNDING * (abs(rate) + row.threshold)
    return HOLDS if may_hold and inward > doubt and row.low < row.high else as_int(row.regime)


@inline
def _free_tries(tally: Any) -> int:
    """Enough for a rope to go taut piece by piece.

    Then limits may only let go and other rows only hold, which ends with none driving its bodies.
    """
    return min(_FEWEST_TRIES + as_int(tally.links), _MOST_TRIES)


@inline
def _overload(row: Any) -> float:
    """Its impulse, as a share of what its bounds allow about their middle."""
    return float(abs(2.0 * row.impulse - row.low - row.high) / max(row.high - row.low, 1e-300))


@inline
def _change_regimes(linkage: Linkage, solver_bodies: Any, tries: int) -> None:
    """Gives the rows their impulses, and marks the factors as stale if any regime changes."""
    tally, worst = linkage.tally[0], 0.0
    for index in range(tally.rows):
        row = linkage.rows[index]
        rate = rate_of(row, solver_bodies) if row.stiffness > 0.0 else 0.0
        row.impulse = impulse_at(row, rate)
        is_late = tries >= _free_tries(tally)
        regime = _next_regime(row, rate, not is_late or not is_limit(row))
        if is_late and row.regime == HOLDS and not is_limit(row):
            regime = HOLDS
        if regime != row.regime:
            tally.is_stale = True
            if row.part == LOCK and row.regime == HOLDS and tries < _SINGLE_TRIES:
                worst = max(worst, _overload(row))
            else:
                row.regime = regime
    for index in range(tally.rows * (worst > 0.0)):
        row = linkage.rows[index]
        if (
            row.part == LOCK
            and row.regime == HOLDS
            and row.high < math.inf
            and _overload(row) >= worst
        ):
            row.regime = AT_LOW if row.impulse < row.low else AT_HIGH


@routine
def solve_joints(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> bool:
    """Changes the velocities until all rows follow their laws. True if a regime had to change."""
    tally, rows, block_rows = linkage.tally[0], linkage.rows, linkage.block_rows
    count, ranked = as_int(tally.rows), as_int(tally.nodes)
    for index in range(count):
        tally.is_stale = tally.is_stale or stiffness_in_play(rows[index]) != rows[index].factored
    for tries in range(2 * _free_tries(tally)):
        if tally.is_stale:
            _refactor(linkage, bodies)
        _solve_for(linkage, solver_bodies, False)
        for rank in range(ranked):
            body, values = solver_bodies[linkage.nodes[rank].slot], block_rows[rank].values
            for k in range(3):
                body.velocity[k] += values[k]
                body.spin[k] += values[3 + k]
        if tally.is_looped and tally.needs_relief:
            _relieve(linkage, solver_bodies)
        tally.needs_relief = False
        _change_regimes(linkage, solver_bodies, tries)
        if not tally.is_stale:
            return tries > 0
    return True
