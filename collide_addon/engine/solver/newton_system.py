"""The impulses with which rows answer velocities, and the linear system that they give."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import mat, times
from ..maths.vector import ZERO, Vec, cross, dot, length, put, unit, vec
from .joint_rows import add_missing_impulses, add_stiffnesses, widen_skyline
from .joint_tables import Linkage
from .newton_tables import NO_RANK, Newton, put_masses
from .skyline import lay_out
from .tables import Solver

_FREE, _PRESSED, STUCK, SLIDING = 0, 1, 2, 4  # bits of a regime


class _Answer(NamedTuple):
    """A row's impulses at some relative velocity."""

    normal: float
    friction: Vec
    excess: float  # the friction that sticking would take, in limits
    regime: int


@inline
def answer_of(row: Any, term: Any, velocity: Vec, penalty: float) -> _Answer:
    normal, speed = vec(row.normal), dot(velocity, vec(row.normal))
    pressure = row.normal_impulse - penalty * speed
    regime = _PRESSED if pressure > row.least_impulse else _FREE
    pressure = max(pressure, row.least_impulse)
    if term.friction_limit == 0.0:
        return _Answer(pressure, ZERO, 0.0, regime)
    friction = vec(row.friction_impulse) - (velocity - normal * speed) * penalty
    excess = length(friction) / term.friction_limit
    if excess <= 1.0:
        return _Answer(pressure, friction, excess, regime | STUCK)
    return _Answer(pressure, friction * (1.0 / excess), excess, regime | SLIDING)


@inline
def added_impulse(row: Any, answer: _Answer) -> Vec:
    change = vec(row.normal) * (answer.normal - row.normal_impulse)
    return change + answer.friction - vec(row.friction_impulse)


@inline
def stiffness_of(row: Any, answer: _Answer, sliding_share: float, change: Vec) -> Vec:
    """The impulse that answers a change of relative velocity, per unit of penalty."""
    along = vec(row.normal) * dot(change, vec(row.normal))
    response = along if answer.regime & _PRESSED else ZERO
    if answer.regime & STUCK:
        response += change - along
    elif answer.regime & SLIDING:
        way = unit(answer.friction)
        response += (change - along - way * (sliding_share * dot(way, change))) * (
            1.0 / answer.excess
        )
    return response


@inline
def _axis(index: int) -> Vec:
    return Vec(1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2))


@inline
def _add_six(values: Any, unknown: Any, linear: Vec, angular: Vec) -> None:
    for k in range(3):
        values[k] += linear[k] * unknown.free_movement[k]
        values[3 + k] += angular[k] * unknown.free_rotation[k]


@routine
def _add_stiffness(
    block: Any,
    row: Any,
    answer: _Answer,
    sliding_share: float,
    a: Any,
    a_arm: Vec,
    b: Any,
    b_arm: Vec,
    weight: float,
) -> None:
    """How the impulse on body `a` answers each of the six motions of body `b`."""
    for q in range(6):
        if q < 3:
            motion = _axis(q) * b.free_movement[q]
        else:
            motion = cross(_axis(q - 3), b_arm) * b.free_rotation[q - 3]
        impulse = stiffness_of(row, answer, sliding_share, motion) * weight
        moment = cross(a_arm, impulse)
        for k in range(3):
            block[k, q] += impulse[k] * a.free_movement[k]
            block[3 + k, q] += moment[k] * a.free_rotation[k]


@inline
def _add_masses(solver: Solver, newton: Newton, ranked: int) -> None:
    for place in range(ranked):
        slot = newton.unknowns[place].queued
        unknown, solver_body = newton.unknowns[slot], solver.bodies[slot]
        block_row = newton.block_rows[unknown.rank]
        block = newton.blocks[block_row.start + unknown.rank].at
        put_masses(block, unknown.mass, mat(unknown.inertia), vec(unknown.free_rotation))
        for p in range(6):
            block_row.values[p] = 0.0
        momentum = (vec(unknown.start_velocity) - vec(solver_body.velocity)) * unknown.mass
        angular = times(mat(unknown.inertia), vec(unknown.start_spin) - vec(solver_body.spin))
        _add_six(block_row.values, unknown, momentum, angular)


@routine
def assemble(
    solver: Solver, count: int, newton: Newton, linkage: Linkage, ranked: int, penalty: float
) -> bool:
    """The Hessian, and the impulses that are out of balance. False if it has no room."""
    unknowns, terms, block_rows, blocks = newton
    for rank in range(ranked):
        block_rows[rank].first = rank
    for index in range(count):
        row, term = solver.rows[solver.order[index]], terms[index]
        term.regime = answer_of(row, term, vec(term.velocity), penalty).regime
        one, other = unknowns[row.first].rank, unknowns[row.second].rank
        if term.regime != _FREE and min(one, other) != NO_RANK:
            later = block_rows[max(one, other)]
            later.first = min(later.first, min(one, other))
    joint_rows = as_int(linkage.tally[0].rows)
    widen_skyline(linkage.rows, joint_rows, block_rows)
    if not lay_out(block_rows, ranked, blocks):
        return False
    _add_masses(solver, newton, ranked)
    add_stiffnesses(linkage.rows, joint_rows, block_rows, blocks)
    add_missing_impulses(linkage.rows, joint_rows, solver.bodies, block_rows)
    for index in range(count):
        row, term = solver.rows[solver.order[index]], terms[index]
        answer = answer_of(row, term, vec(term.velocity), penalty)
        # Friction that has just turned round is likely to stick, so it stays stiff along the slip.
        share = dot(vec(term.friction), answer.friction) / max(term.friction_limit**2, 1e-300)
        share = min(max(share, 0.0), 1.0)
        put(term.friction, answer.friction)
        for side in range(2):
            a, b = (
                unknowns[row.second if side else row.first],
                unknowns[row.first if side else row.second],
            )
            if a.rank == NO_RANK:
                continue
            arm, other_arm = (
                vec(row.second_arm if side else row.first_arm),
                vec(row.first_arm if side else row.second_arm),
            )
            impulse, block_row = added_impulse(row, answer) * (1.0 - 2.0 * side), block_rows[a.rank]
            _add_six(block_row.values, a, impulse, cross(arm, impulse))
            if answer.regime != _FREE:
                block = blocks[block_row.start + a.rank].at
                _add_stiffness(block, row, answer, share, a, arm, a, arm, penalty)
            if answer.regime != _FREE and NO_RANK < b.rank < a.rank:
                block = blocks[block_row.start + b.rank].at
                _add_stiffness(block, row, answer, share, a, arm, b, other_arm, -penalty)
    return True
