"""The joints of figures, solved by sweeps along with their contacts. Such an island is a heap.

Factoring hundreds of joints in every substep would take most of the time, and a figure needs none
of its exactness: its joints are a tree, bear no great loads and lose energy anyway. Like contacts,
they keep their arms and directions for a span, and start from the last substep's impulses. They
sag under a load, and that is closed only in the poses that are reported: to move the limbs
themselves would push them through the floor, and keep the heap from resting.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import (
    basis_of,
    each_times,
    inverse_of,
    mat,
    put_mat,
    put_row,
    rotation_by,
    row_of,
    times,
)
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, put, vec
from ..model import TURN_X, TURN_Z
from ..world.bodies import DYNAMIC, KINEMATIC, Bodies
from ..world.joints import AXIS_COUNT
from . import tuning
from .effort import Effort
from .joint_tables import LOWER, Linkage
from .joint_travel import rows_of
from .rows import apply_impulse, relative_velocity, within
from .tables import Solver, StepContext

_FEWEST_BODIES = 32  # a smaller island with a loose body in it times its impacts exactly
_SUBSTEP, _MOST_SUBSTEPS = 0.0045, 64.0  # natural times, and in a step
_TRAVEL, _MOST_SPANS = 0.3, 6.0  # radii that a restless body goes in a span, and spans in a step
_FULL_HEAP, _MOST_SPARE = 256.0, 2.5  # fewer bodies can afford up to that many times the work
_DEEPEST = 0.05  # share of a contact's arm by which a body sinks into a collider
# Joints are the springs that contacts are: made rigid, sweeps would let a figure sway for ever.
_DRAG = 2.0 * tuning.DAMPING_RATIO + tuning.SPRING_TURN
_CLOSING = tuning.SPRING_TURN / _DRAG  # share of an error that a substep takes out
_FIRMNESS = 1.0 - 1.0 / (1.0 + tuning.SPRING_TURN * _DRAG)


@routine
def is_heap(linkage: Linkage, bodies: Bodies, members: Any, context: StepContext) -> bool:
    """Free bodies whose only joints are those of figures."""
    tally = linkage.tally[0]
    if tally.links == 0 or tally.dormant > 0 or context.use_boxes:
        return False
    for member in members[: len(members) * (len(members) < _FEWEST_BODIES)]:
        if bodies.states[member].motion == DYNAMIC and bodies.models[member].last_joint_end == 0:
            return False
    for index in range(tally.links):
        link = linkage.links[index]
        if not linkage.models[link.joint].is_in_figure:
            return False
        if (
            min(bodies.states[link.bodies[0]].motion, bodies.states[link.bodies[1]].motion)
            < DYNAMIC
        ):
            return False
    return True


@routine
def forget_ties(linkage: Linkage) -> None:
    """For an island that is no heap now, as its forces would be stale by the time that it is."""
    for link in linkage.links[: linkage.tally[0].links]:
        state = linkage.states[link.joint]
        put(state.rubbing, ZERO)
        put(state.sag, ZERO)
        for axis in range(AXIS_COUNT):
            state.held[axis] = 0.0


@routine
def heap_effort(usual: Effort, bodies: Bodies, members: Any, context: StepContext) -> Effort:
    """By the typical body, where other islands go by the smallest and the fastest."""
    count = radius = pull = squares = 0.0
    mean = ZERO
    for member in members:
        model, state = bodies.models[member], bodies.states[member]
        if state.motion != KINEMATIC:
            count, radius, mean = count + 1.0, radius + model.radius, mean + vec(state.velocity)
            pull += length(vec(state.applied_acceleration))
            squares += dot(vec(state.velocity), vec(state.velocity))
            squares += dot(vec(state.spin), vec(state.spin)) * model.sweep_radius**2
    radius, effort = radius / count, context.duration * context.quality
    spare = min(max(math.sqrt(_FULL_HEAP / count), 1.0), _MOST_SPARE)
    travel = effort * math.sqrt(squares / count) / (_TRAVEL * radius)
    spans = max(math.ceil(spare * min(spare * travel, _MOST_SPANS)), 1)
    substeps = spare * min(effort * math.sqrt(pull / count / radius) / _SUBSTEP, _MOST_SUBSTEPS)
    substeps = spans * max(math.ceil(substeps / spans), tuning.FEWEST_SUBSTEPS)
    return Effort(
        False,
        usual.is_driven,
        usual.moves_surface,
        False,
        usual.impact_work,
        usual.stretch,
        usual.precise_span,
        usual.tolerance,
        usual.worst_error,
        context.duration / substeps,
        context.duration / spans,
        usual.ease_apart,
    )


@inline
def _turn(a: Any, b: Any, moment: Vec) -> None:
    put(a.spin, vec(a.spin) - times(mat(a.inverse_inertia), moment))
    put(b.spin, vec(b.spin) + times(mat(b.inverse_inertia), moment))


@inline
def _shove(body: Any, arm: Vec, impulse: Vec) -> None:
    put(body.velocity, vec(body.velocity) + each_times(vec(body.inverse_mass), impulse))
    put(body.spin, vec(body.spin) + times(mat(body.inverse_inertia), cross(arm, impulse)))


@inline
def _give(tie: Any, a: Any, b: Any, impulse: Vec) -> Vec:
    """How the speed at which its two pivots part answers an impulse."""
    one, other = row_of(tie.arms, 0), row_of(tie.arms, 1)
    speed = each_times(vec(a.inverse_mass) + vec(b.inverse_mass), impulse)
    speed += cross(times(mat(a.inverse_inertia), cross(one, impulse)), one)
    return speed + cross(times(mat(b.inverse_inertia), cross(other, impulse)), other)


@inline
def _mass_of(give: Mat) -> Mat:
    """Locked axes leave it with no give along them."""
    least = 1e-9 * (give.x.x + give.y.y + give.z.z)
    if least == 0.0:
        return give
    x, y, z = Vec(least, 0.0, 0.0), Vec(0.0, least, 0.0), Vec(0.0, 0.0, least)
    return inverse_of(Mat(give.x + x, give.y + y, give.z + z))


@inline
def _load_stops(tie: Any, link: Any, linkage: Linkage, give: Mat, substep: float) -> None:
    model, state, tie.stops = linkage.models[link.joint], linkage.states[link.joint], 0
    for at in rows_of(link):
        row = linkage.rows[at]
        is_first = row.part <= LOWER or (row.axis > TURN_Z and model.low[row.axis] == -math.inf)
        way, stop = vec(row.direction), tie.stops
        if row.is_turn and is_first and dot(way, times(give, way)) > 0.0:
            put_row(tie.ways, stop, way)
            tie.axes[stop], tie.masses[stop] = row.axis, 1.0 / dot(way, times(give, way))
            tie.below[stop] = model.low[row.axis] - link.travel[row.axis]
            tie.above[stop] = model.high[row.axis] - link.travel[row.axis]
            tie.moments[stop], tie.stops = state.held[row.axis] * substep, stop + 1


@routine
def load_ties(linkage: Linkage, solver_bodies: Any, substep: float) -> None:
    """The rows must have their directions."""
    for index in range(linkage.tally[0].links):
        link, tie = linkage.links[index], linkage.ties[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        tie.first, tie.second = link.slots[0], link.slots[1]
        a, b = solver_bodies[tie.first], solver_bodies[tie.second]
        put_row(tie.arms, 0, row_of(link.arms, 0))
        put_row(tie.arms, 1, row_of(link.arms, 1))
        put(tie.offset, vec(link.offset))
        x, y, z = Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)
        gives = Mat(_give(tie, a, b, x), _give(tie, a, b, y), _give(tie, a, b, z))
        one, other = mat(a.inverse_inertia), mat(b.inverse_inertia)
        turning = Mat(one.x + other.x, one.y + other.y, one.z + other.z)
        put_mat(tie.mass, _mass_of(gives))
        put_mat(tie.inertia, _mass_of(turning))
        tie.friction = max(model.motor_force[TURN_X], model.motor_force[TURN_Z]) * substep
        tie.damping = max(model.damping[TURN_X], model.damping[TURN_Z]) * substep
        put(tie.impulse, vec(state.held) * substep)
        put(tie.rubbing, vec(state.rubbing) * substep)
        _load_stops(tie, link, linkage, turning, substep)
        a.touched = b.touched = True


@routine
def warm_ties(linkage: Linkage, solver_bodies: Any) -> None:
    for tie in linkage.ties[: linkage.tally[0].links]:
        a, b, moment = solver_bodies[tie.first], solver_bodies[tie.second], vec(tie.rubbing)
        for stop in range(tie.stops):
            moment += row_of(tie.ways, stop) * tie.moments[stop]
        _turn(a, b, moment)
        _shove(a, row_of(tie.arms, 0), -vec(tie.impulse))
        _shove(b, row_of(tie.arms, 1), vec(tie.impulse))


@routine
def sweep_ties(linkage: Linkage, solver_bodies: Any, closes: bool) -> None:
    """If it `closes` errors, the next sweep that does not takes that speed back."""
    rate = 1.0 / linkage.tally[0].seconds
    closing, firmness = _CLOSING * rate * closes, _FIRMNESS if closes else 1.0
    for tie in linkage.ties[: linkage.tally[0].links]:
        a, b = solver_bodies[tie.first], solver_bodies[tie.second]
        if closes:
            spin, old = vec(b.spin) - vec(a.spin), vec(tie.rubbing)
            most = tie.friction + tie.damping * length(spin)
            put(tie.rubbing, within(old - times(mat(tie.inertia), spin), most))
            _turn(a, b, vec(tie.rubbing) - old)
        turned = vec(b.turn) - vec(a.turn)
        for stop in range(tie.stops):
            way, mass, before = row_of(tie.ways, stop), tie.masses[stop], tie.moments[stop]
            below, above = tie.below[stop] - dot(turned, way), tie.above[stop] - dot(turned, way)
            slowest = below * (closing if below > 0.0 else rate)
            fastest = above * (closing if above < 0.0 else rate)
            if tie.below[stop] == tie.above[stop]:
                slowest = fastest = below * closing
            free = dot(vec(b.spin) - vec(a.spin), way) - before / mass
            moment = (min(max(free, slowest), fastest) - free) * mass
            tie.moments[stop] = moment = moment * (firmness if below > 0.0 or above < 0.0 else 1.0)
            if moment != before:
                _turn(a, b, way * (moment - before))
        one, other = row_of(tie.arms, 0), row_of(tie.arms, 1)
        speed = vec(b.velocity) + cross(vec(b.spin), other) - vec(a.velocity)
        speed -= cross(vec(a.spin), one)
        if closes:
            gap = vec(tie.offset) + vec(b.shift) + cross(vec(b.turn), other) - vec(a.shift)
            speed += (gap - cross(vec(a.turn), one)) * closing
        impulse = times(mat(tie.mass), speed) * firmness + vec(tie.impulse) * (1.0 - firmness)
        put(tie.impulse, vec(tie.impulse) - impulse)
        _shove(a, one, impulse)
        _shove(b, other, -impulse)


@routine
def hold_off_colliders(solver: Solver, count: int, substep: float) -> None:
    """Past some depth they get the last word, or a heap would press a hand through the floor."""
    for row in solver.rows[:count]:
        if min(row.first, row.second) == 0:
            a, b, normal = solver.bodies[row.first], solver.bodies[row.second], vec(row.normal)
            arm = vec(row.first_arm) if row.first > 0 else vec(row.second_arm)
            room = max(row.latest_gap + _DEEPEST * length(arm), 0.0)
            impulse = (
                -(dot(relative_velocity(row, a, b), normal) + room / substep) * row.normal_mass
            )
            if impulse > 0.0:
                apply_impulse(row, a, b, normal * impulse)
                row.normal_impulse, row.is_open = row.normal_impulse + impulse, False


@inline
def _moved_pivot(body: Any, arm: Vec) -> Vec:
    return vec(body.shift) + times(basis_of(rotation_by(vec(body.turn))), arm) - arm


@routine
def unload_ties(linkage: Linkage, solver_bodies: Any) -> None:
    """Keeps their forces for the next span, and notes how far each limb has sagged."""
    tally, nodes, ties = linkage.tally[0], linkage.nodes, linkage.ties
    for index in range(tally.links):
        nodes[ties[index].first].tie_of_slot = -1
    for index in range(tally.links):
        tie, joint, rate = ties[index], linkage.links[index].joint, 1.0 / tally.seconds
        state, nodes[tie.second].tie_of_slot = linkage.states[joint], index
        for axis in range(TURN_X, AXIS_COUNT):
            state.held[axis] = 0.0
        moment = vec(tie.rubbing)
        for stop in range(tie.stops):
            state.held[tie.axes[stop]] = tie.moments[stop] * rate
            moment += row_of(tie.ways, stop) * tie.moments[stop]
        put(state.held, vec(tie.impulse) * rate)
        put(state.rubbing, vec(tie.rubbing) * rate)
        state.force, state.torque = length(vec(state.held)), length(moment) * rate
        state.tension = state.bracing[0] = state.bracing[1] = 0.0
        gap = vec(tie.offset) + _moved_pivot(solver_bodies[tie.second], row_of(tie.arms, 1))
        gap -= _moved_pivot(solver_bodies[tie.first], row_of(tie.arms, 0))
        put(tie.offset, gap)
    for index in range(tally.links):
        above, sag = as_int(index), ZERO
        while above >= 0:
            sag += vec(ties[above].offset)
            above = as_int(nodes[ties[above].first].tie_of_slot)
        put(linkage.states[linkage.links[index].joint].sag, sag)
