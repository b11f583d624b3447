"""Solves all of an island's rows at once, whatever the ratio of its masses.

The unknowns are the bodies' velocities, and each row is a very stiff penalty around its impulse
so far. That cost is convex, so Newton's method with a line search finds its minimum (Castro,
Permenter and Han 2022, An Unconstrained Convex Formulation of Compliant Contact). Each round then
takes the penalties for the new impulses, which makes the contacts rigid: the method of multipliers.
Friction's limit follows the last round's normal impulse, so sliding lifts nothing off its support.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import mat, times
from ..maths.vector import Vec, cross, dot, length, put, vec
from ..world.bodies import Bodies
from . import tuning
from .joint_rows import impulse_at, rate_of, stiffness_in_play
from .joint_system import solve_joints
from .joint_tables import Linkage
from .newton_system import SLIDING, STUCK, added_impulse, answer_of, assemble, stiffness_of
from .newton_tables import Newton, load_unknowns, rank_unknowns
from .rows import relative_velocity, sweep
from .skyline import factor, substitute
from .tables import Convergence, Solver

# Times the island's mass. Soft rounds come first, since they find out cheaply which rows press.
_FIRST_PENALTY, _PENALTY_GROWTH, _LAST_PENALTY = 0.2, 8.0, 3000.0
_MOST_ROUNDS, _MOST_ITERATIONS, _MOST_TRIALS = 10, 30, 24
# Friction's limits are then held: in a wedge that locks itself, they would grow without end.
_FRICTION_ROUNDS = 4
_FRICTION_LAG = 1e-3  # share of its limit by which a friction impulse may be out of date
_SETTLED = 0.3  # share of the tolerance under which a step ends a round
_NEAR_ENOUGH = 10.0  # tolerances
_STRAIGHT = 0.3  # share of a slip by which a step may change it and still count as linear
# Sweeps are far cheaper, so they go on while each leaves less than a share of the squared error.
_FEWEST_SWEEPS, _FAST_SWEEP = 24, 0.85
_WORK_PER_ROW, _WORK_PER_TERM, WORK_PER_PRODUCT = 4, 30, 10
_MOST_REGIMES = 3  # that joints are tried in, each held for a whole solve


@inline
def _read_step(
    solver: Solver, count: int, newton: Newton, ranked: int
) -> tuple[float, float, float]:
    """The kinetic cost's slope and curvature along the step, and its largest change at a row."""
    unknowns, slope, curvature, largest_step = newton.unknowns, 0.0, 0.0, 0.0
    for place in range(ranked):
        slot = unknowns[place].queued
        unknown, solver_body = unknowns[slot], solver.bodies[slot]
        values = newton.block_rows[unknown.rank].values
        linear, angular = vec(values), Vec(values[3], values[4], values[5])
        put(unknown.velocity_step, linear)
        put(unknown.spin_step, angular)
        momentum, angular_momentum = linear * unknown.mass, times(mat(unknown.inertia), angular)
        slope += dot(momentum, vec(solver_body.velocity) - vec(unknown.start_velocity))
        slope += dot(angular_momentum, vec(solver_body.spin) - vec(unknown.start_spin))
        curvature += dot(momentum, linear) + dot(angular_momentum, angular)
    for index in range(count):
        row = solver.rows[solver.order[index]]
        a, b = unknowns[row.first], unknowns[row.second]
        step = vec(a.velocity_step) + cross(vec(a.spin_step), vec(row.first_arm))
        step -= vec(b.velocity_step) + cross(vec(b.spin_step), vec(row.second_arm))
        put(newton.terms[index].step, step)
        largest_step = max(largest_step, dot(step, step))
    return slope, curvature, math.sqrt(largest_step)


@inline
def _read_joints(linkage: Linkage, solver: Solver, unknowns: Any) -> tuple[float, float]:
    """What joints add to that slope and curvature. In one regime, they are as linear as masses."""
    slope = curvature = 0.0
    for index in range(linkage.tally[0].rows):
        row, step = linkage.rows[index], 0.0
        for end in range(row.ends):
            unknown = unknowns[row.slots[end]]
            for k in range(3):
                step += row.jacobian[end, k] * unknown.velocity_step[k]
                step += row.jacobian[end, 3 + k] * unknown.spin_step[k]
        slope -= step * (impulse_at(row, rate_of(row, solver.bodies)) - row.impulse)
        curvature += stiffness_in_play(row) * step * step
    return slope, curvature


@routine
def _search_line(
    solver: Solver,
    count: int,
    terms: Any,
    penalty: float,
    kinetic_slope: float,
    kinetic_curvature: float,
) -> float:
    """The share of the step at which the cost stops falling, or 1."""
    low, high, share, enough = 0.0, 1.0, 0.0, 0.0
    for trial in range(_MOST_TRIALS):
        slope, curvature = kinetic_slope + share * kinetic_curvature, kinetic_curvature
        for index in range(count):
            row, term = solver.rows[solver.order[index]], terms[index]
            step = vec(term.step)
            answer = answer_of(row, term, vec(term.velocity) + step * share, penalty)
            slope -= dot(step, added_impulse(row, answer))
            curvature += penalty * dot(step, stiffness_of(row, answer, 1.0, step))
        if trial == 0:
            share, enough = 1.0, 0.01 * abs(slope)
        elif slope <= enough and (share == 1.0 or slope >= -enough):
            return share
        else:
            low, high = (share, high) if slope < 0.0 else (low, share)
            share -= slope / curvature
            share = share if low < share < high else 0.5 * (low + high)
    return low


@inline
def _take_step(
    solver: Solver, count: int, newton: Newton, ranked: int, penalty: float, share: float
) -> bool:
    """True if the cost was as good as quadratic all the way, so that this is its minimum."""
    for place in range(ranked):
        slot = newton.unknowns[place].queued
        unknown, solver_body = newton.unknowns[slot], solver.bodies[slot]
        put(solver_body.velocity, vec(solver_body.velocity) + vec(unknown.velocity_step) * share)
        put(solver_body.spin, vec(solver_body.spin) + vec(unknown.spin_step) * share)
    is_minimum = share == 1.0
    for index in range(count):
        row, term = solver.rows[solver.order[index]], newton.terms[index]
        put(term.velocity, vec(term.velocity) + vec(term.step) * share)
        answer = answer_of(row, term, vec(term.velocity), penalty)
        slip = answer.excess * term.friction_limit / penalty
        is_bent = answer.regime & SLIDING != 0 and length(vec(term.step)) > _STRAIGHT * slip
        is_minimum = is_minimum and answer.regime == term.regime and not is_bent
    return is_minimum


@inline
def _end_round(solver: Solver, count: int, terms: Any, penalty: float) -> tuple[float, float]:
    """Takes the penalties for impulses. Returns the speeds by which they and friction are off."""
    error = lag = 0.0
    for index in range(count):
        row, term = solver.rows[solver.order[index]], terms[index]
        answer = answer_of(row, term, vec(term.velocity), penalty)
        error = max(error, length(added_impulse(row, answer)) / penalty)
        limit = row.friction * answer.normal
        missing = limit - length(answer.friction)
        missing = max(-missing, 0.0) if answer.regime & STUCK else abs(missing)
        lag = max(lag, (missing - _FRICTION_LAG * limit) / row.normal_mass)
        row.normal_impulse = answer.normal
        put(row.friction_impulse, answer.friction)
    return error, lag


@inline
def _undo_round(solver: Solver, unknowns: Any, slots: int) -> None:
    for slot in range(1, slots + 1):
        put(solver.bodies[slot].velocity, vec(unknowns[slot].start_velocity))
        put(solver.bodies[slot].spin, vec(unknowns[slot].start_spin))


@routine
def _solve_together(
    bodies: Bodies,
    members: Any,
    solver: Solver,
    count: int,
    newton: Newton,
    linkage: Linkage,
    tolerance: float,
) -> Convergence:
    unknowns, terms, block_rows, blocks = newton
    mass = load_unknowns(bodies, members, unknowns)
    ranked, work, error = rank_unknowns(solver, count, newton, linkage, len(members)), 0, math.inf
    for done in range(_MOST_ROUNDS):
        penalty = mass * min(_FIRST_PENALTY * _PENALTY_GROWTH**done, _LAST_PENALTY)
        for slot in range(1, len(members) + 1):
            put(unknowns[slot].start_velocity, vec(solver.bodies[slot].velocity))
            put(unknowns[slot].start_spin, vec(solver.bodies[slot].spin))
        for index in range(count):
            row, term = solver.rows[solver.order[index]], terms[index]
            velocity = relative_velocity(row, solver.bodies[row.first], solver.bodies[row.second])
            put(term.velocity, velocity)
            put(term.friction, vec(row.friction_impulse))
            if done < _FRICTION_ROUNDS:
                limit = row.friction * row.normal_impulse
                term.friction_limit = (
                    limit if limit > _SETTLED * tolerance * row.normal_mass else 0.0
                )
        for _ in range(_MOST_ITERATIONS):
            if not assemble(solver, count, newton, linkage, ranked, penalty):
                return Convergence(work, math.inf, True)
            work += _WORK_PER_TERM * count + WORK_PER_PRODUCT * factor(block_rows, ranked, blocks)
            substitute(block_rows, ranked, blocks)
            slope, curvature, largest_step = _read_step(solver, count, newton, ranked)
            more_slope, more_curvature = _read_joints(linkage, solver, unknowns)
            slope, curvature = slope + more_slope, curvature + more_curvature
            if not curvature < math.inf:  # rounding has spoilt the factors
                _undo_round(solver, unknowns, len(members))
                return Convergence(work, error, True)
            share = _search_line(solver, count, terms, penalty, slope, curvature)
            if (
                _take_step(solver, count, newton, ranked, penalty, share)
                or not share * largest_step > _SETTLED * tolerance
            ):
                break
        for index in range(linkage.tally[0].rows):
            joint_row = linkage.rows[index]
            joint_row.impulse = impulse_at(joint_row, rate_of(joint_row, solver.bodies))
        before = error
        error, lag = _end_round(solver, count, terms, penalty)
        if done >= _FRICTION_ROUNDS and 0.5 * before < error < _NEAR_ENOUGH * tolerance:
            break  # redundant rows disagree by this much, which no stiffer round can mend
        if error <= tolerance and (lag <= tolerance or done + 1 >= _FRICTION_ROUNDS):
            break
    return Convergence(work, error, True)


@routine
def converge(
    bodies: Bodies,
    members: Any,
    solver: Solver,
    count: int,
    newton: Newton,
    linkage: Linkage,
    tolerance: float,
    may_factor: bool,
) -> Convergence:
    """Solves the rows in `order` to within that speed: by sweeps for as long as those do well.

    The joints answer each sweep exactly.
    """
    joint_rows = linkage.tally[0].rows
    work_per_sweep = (count + joint_rows) * _WORK_PER_ROW
    sweeps, before, error = 0, math.inf, math.inf
    while True:
        if joint_rows > 0 and error > 0.0:
            solve_joints(linkage, bodies, solver.bodies)
        if not error > tolerance**2 or sweeps >= tuning.MOST_SWEEPS:
            return Convergence(sweeps * work_per_sweep, math.sqrt(error), sweeps > 1)
        if may_factor and sweeps >= _FEWEST_SWEEPS and error > _FAST_SWEEP * before:
            break
        sweeps, before, error = sweeps + 1, error, sweep(solver, count, 0.0)
    work = sweeps * work_per_sweep
    for _ in range(_MOST_REGIMES):
        outcome = _solve_together(bodies, members, solver, count, newton, linkage, tolerance)
        work, error = work + outcome.work, outcome.error
        if joint_rows == 0 or not solve_joints(linkage, bodies, solver.bodies):
            break
    return Convergence(work, error, True)
