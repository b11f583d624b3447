"""Solves all of an island's joints at once, by factoring, so that no load can stretch them.

The velocities that answer the rows' laws minimise a convex cost, whose Hessian is the bodies'
masses plus the stiffness of each row that holds. Rows that reach a bound, or leave one, change that
matrix, and the solve is repeated (a primal-dual active set method).
"""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import each_times, mat, row_of, times
from ..maths.vector import Vec, dot, put, vec
from ..world.bodies import Bodies, body_at
from . import tuning
from .joint_tables import AT_HIGH, AT_LOW, HOLDS, Linkage
from .joint_travel import rows_of
from .newton_tables import NO_RANK, inertia_of, put_masses
from .skyline import Six, factor, lay_out, substitute

_MOST_TRIES = 24
_FREE_TRIES = 8  # after these rows may only let go, so that they cannot go round in circles
_ROUNDING = 1e-12  # share of a rate


@inline
def _linear(row: Any, end: int) -> Vec:
    return row_of(row.jacobian, end)


@inline
def _angular(row: Any, end: int) -> Vec:
    return Vec(row.jacobian[end, 3], row.jacobian[end, 4], row.jacobian[end, 5])


@inline
def _six(row: Any, end: int) -> Six:
    (a, b, c), (d, e, f) = _linear(row, end), _angular(row, end)
    return a, b, c, d, e, f


@inline
def rate_of(row: Any, solver_bodies: Any) -> float:
    rate = 0.0
    for end in range(row.ends):
        body = solver_bodies[row.slots[end]]
        rate += dot(_linear(row, end), vec(body.velocity)) + dot(_angular(row, end), vec(body.spin))
    return rate


@inline
def stiffness_in_play(row: Any) -> float:
    return float(row.stiffness if row.regime == HOLDS else 0.0)


@inline
def impulse_at(row: Any, rate: float) -> float:
    """In its present regime."""
    if row.regime == HOLDS:
        return float(row.push - row.stiffness * (rate + row.bias))
    return float(row.low if row.regime == AT_LOW else row.high)


@routine
def apply_row(row: Any, solver_bodies: Any, impulse: float) -> None:
    for end in range(row.ends):
        body = solver_bodies[row.slots[end]]
        linear, angular = _linear(row, end), _angular(row, end)
        put(
            body.velocity, vec(body.velocity) + each_times(vec(body.inverse_mass), linear) * impulse
        )
        put(body.spin, vec(body.spin) + times(mat(body.inverse_inertia), angular) * impulse)
    row.impulse += impulse


@routine
def widen_skyline(rows: Any, count: int, block_rows: Any) -> None:
    for index in range(count):
        row = rows[index]
        for one in range(row.ends if stiffness_in_play(row) > 0.0 else 0):
            for other in range(row.ends):
                if NO_RANK < row.ranks[other] < row.ranks[one]:
                    later = block_rows[row.ranks[one]]
                    later.first = min(later.first, row.ranks[other])


@routine
def add_stiffnesses(rows: Any, count: int, block_rows: Any, blocks: Any) -> None:
    for index in range(count):
        row = rows[index]
        row.factored = stiffness = stiffness_in_play(row)
        for one in range(row.ends if stiffness > 0.0 else 0):
            for other in range(row.ends):
                if NO_RANK < row.ranks[other] <= row.ranks[one]:
                    block = blocks[block_rows[row.ranks[one]].start + row.ranks[other]].at
                    left, right = _six(row, one), _six(row, other)
                    for p in range(6):
                        for q in range(6):
                            block[p, q] += (stiffness * left[p]) * right[q]


@inline
def _missing(row: Any, solver_bodies: Any) -> float:
    """The impulse that a row would give at the present velocities, and has not yet."""
    rate = rate_of(row, solver_bodies) if row.regime == HOLDS else 0.0
    return float(impulse_at(row, rate) - row.impulse)


@inline
def _add_impulse(row: Any, block_rows: Any, impulse: float) -> None:
    for end in range(row.ends if impulse != 0.0 else 0):
        if row.ranks[end] != NO_RANK:
            values, own = block_rows[row.ranks[end]].values, _six(row, end)
            for k in range(6):
                values[k] += own[k] * impulse


@routine
def add_missing_impulses(rows: Any, count: int, solver_bodies: Any, block_rows: Any) -> None:
    for index in range(count):
        _add_impulse(rows[index], block_rows, _missing(rows[index], solver_bodies))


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
def _solve_for(linkage: Linkage, solver_bodies: Any, is_stress: bool) -> None:
    tally, block_rows = linkage.tally[0], linkage.block_rows
    for rank in range(tally.nodes):
        for k in range(6):
            block_rows[rank].values[k] = 0.0
    for index in range(tally.rows):
        row = linkage.rows[index]
        _add_impulse(row, block_rows, row.stress if is_stress else _missing(row, solver_bodies))
    substitute(block_rows, as_int(tally.nodes), linkage.blocks)


@routine
def _relieve(linkage: Linkage, solver_bodies: Any) -> None:
    """Takes the stress out of a loop whose rows disagree by no more than their aim can miss.

    Rigid rows would turn that error into huge impulses, which cancel but would break a joint. The
    impulses that move the bodies alike with no such stress are those that the system gives back.
    """
    tally, rows = linkage.tally[0], linkage.rows
    for index in range(tally.rows):
        row = rows[index]
        is_rigid = stiffness_in_play(row) == row.rigidity
        row.stress = impulse_at(row, rate_of(row, solver_bodies)) if is_rigid else 0.0
    _solve_for(linkage, solver_bodies, True)
    for index in range(tally.links):
        link = linkage.links[index]
        slight = tuning.JOINT_MISS * linkage.models[link.joint].size / tally.seconds
        for at in rows_of(link):
            row = rows[at]
            for end in range(row.ends if stiffness_in_play(row) == row.rigidity else 0):
                for k in range(6 if row.ranks[end] != NO_RANK else 0):
                    answer = linkage.block_rows[row.ranks[end]].values[k]
                    row.stress -= row.rigidity * row.jacobian[end, k] * answer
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


@routine
def solve_joints(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> bool:
    """Changes the velocities until all rows follow their laws. True if a regime had to change."""
    tally, rows, block_rows = linkage.tally[0], linkage.rows, linkage.block_rows
    count, ranked = as_int(tally.rows), as_int(tally.nodes)
    for index in range(count):
        tally.is_stale = tally.is_stale or stiffness_in_play(rows[index]) != rows[index].factored
    for tries in range(_MOST_TRIES):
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
        for index in range(count):
            row = rows[index]
            rate = rate_of(row, solver_bodies) if row.low < row.high else 0.0
            row.impulse = impulse_at(row, rate)
            regime = _next_regime(row, rate, tries < _FREE_TRIES)
            tally.is_stale, row.regime = tally.is_stale or regime != row.regime, regime
        if not tally.is_stale:
            return tries > 0
    return True
