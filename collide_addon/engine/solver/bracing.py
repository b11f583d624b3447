"""Keeps light links steady under a heavy load, without short steps.

Tension straightens a kinked link like a spring of force × arm for each radian (the geometric
stiffness of Tournier et al. 2015). Where that wobble is too quick for a span, the link is given
inertia across its arm until it is not. The motion of the whole chain changes by as little as the
span's own error, and unlike damping, inertia takes no energy from it. Only the kinks between braced
links are damped, since their slowed wobble is not the true one. A rod's tension acts on its bodies'
places and not on their turns, so it has short steps, and dampers where those end.

An island's bodies carry the added inertia in their models, for as long as its step lasts.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import each_times, mat, put_mat, row_of, times, transposed_times
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, put, unit, vec
from ..model import SLIDE_Z
from ..world.bodies import Bodies, Body, body_at
from . import tuning
from .joint_tables import STAY, Linkage
from .joint_travel import rows_of
from .newton_tables import NO_RANK
from .rows import apply_moment, load_masses

_KINK_DAMPING = 1.0  # times the bracing, in each span
_HIDDEN = 1e-4  # share of the energy in play that kinks may keep
_SPARE, _TOO_MUCH = 1.5, 3.0  # times what is needed. Each change costs a little energy.


@inline
def _inverted(m: Mat) -> Mat:
    """Of a symmetric matrix."""
    x, y, z = cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)
    share = 1.0 / dot(m.x, x)
    return Mat(x * share, y * share, z * share)


@inline
def _with_same_momentum(body: Body, old: Mat, spin: Vec) -> Vec:
    basis = mat(body.state.basis)
    own = times(mat(body.model.inverse_inertia), times(old, transposed_times(basis, spin)))
    return each_times(times(basis, own), vec(body.model.free_rotation))


@inline
def _sum_bracings(linkage: Linkage) -> None:
    tally, nodes = linkage.tally[0], linkage.nodes
    for rank in range(tally.nodes):
        put_mat(nodes[rank].added_inertia, Mat(ZERO, ZERO, ZERO))
    for index in range(2 * tally.links):
        link, end = linkage.links[index // 2], index % 2
        rank = nodes[link.slots[end]].rank_of_slot
        if link.bracing[end] > 0.0 and rank != NO_RANK:
            way = unit(row_of(linkage.models[link.joint].anchors, end))
            for k in range(9):
                across = (k % 4 == 0) - way[k // 3] * way[k % 3]
                nodes[rank].added_inertia[k] += link.bracing[end] * across


@routine
def add_inertias(linkage: Linkage, bodies: Bodies, solver_bodies: Any, is_solving: bool) -> None:
    """Gives the bodies their links' bracing. In a solve, they keep their momentum."""
    tally, nodes = linkage.tally[0], linkage.nodes
    _sum_bracings(linkage)
    for rank in range(tally.nodes):
        node = nodes[rank]
        body, added, was_braced = body_at(bodies, node.body), node.added_inertia, node.is_braced
        node.is_braced = added[0] + added[4] + added[8] > 0.0
        if not (node.is_braced or was_braced):
            continue
        old, model = mat(body.model.inertia), body.model
        own, more, share = mat(node.own_inertia), mat(added), model.inverse_mass
        put_mat(
            model.inertia,
            Mat(own.x + more.x * share, own.y + more.y * share, own.z + more.z * share),
        )
        inverse = _inverted(mat(model.inertia)) if node.is_braced else mat(node.own_inverse)
        put_mat(model.inverse_inertia, inverse)
        tally.is_stale = True
        if is_solving:
            solver_body = solver_bodies[node.slot]
            put(solver_body.spin, _with_same_momentum(body, old, vec(solver_body.spin)))
            put(solver_body.warm_spin, _with_same_momentum(body, old, vec(solver_body.warm_spin)))
            load_masses(body, solver_body, True)


@inline
def _needed(model: Any, end: int, tension: float, span: float) -> float:
    """The inertia, its own share included, at which a body wobbles slowly enough."""
    return tension * length(row_of(model.anchors, end)) * (span / tuning.LINK_WOBBLE) ** 2


@inline
def stay_needed(model: Any, link: Any, row: Any, tension: float, span: float) -> float:
    mass = tension / rod_length(model, link) * (span / tuning.LINK_WOBBLE) ** 2
    return float(min(max(mass - 1.0 / max(row.give, 1e-300), 0.0), row.rigidity))


@inline
def rod_length(model: Any, link: Any) -> float:
    return float(max(model.distance + link.travel[SLIDE_Z], 0.1 * model.size))


@routine
def resume_bracing(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> None:
    """As the last span left it, less what is no longer needed."""
    tally, has_changed = linkage.tally[0], False
    for index in range(2 * tally.links):
        link, end = linkage.links[index // 2], index % 2
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        bracing = 0.0 if state.broken else state.bracing[end]
        if bracing > 0.0:
            needed = _needed(model, end, state.tension, tally.usual)
            if bracing + model.own_inertia[end] > _TOO_MUCH * needed:
                bracing = max(_SPARE * needed - model.own_inertia[end], 0.0)
        has_changed, link.bracing[end] = has_changed or bracing != link.bracing[end], bracing
    if has_changed:
        add_inertias(linkage, bodies, solver_bodies, False)


@routine
def spill_snap(linkage: Linkage, bodies: Bodies) -> None:
    """Takes away the energy that a chain puts into its bracing as it snaps taut.

    So the snap is dead, like a real chain's, and what was hidden there never comes back.
    """
    tally, states, hidden, energy, reach = linkage.tally[0], bodies.states, 0.0, 0.0, 0.0
    for rank in range(tally.nodes):
        row = linkage.nodes[rank].body
        velocity = vec(states[row].velocity)
        energy += 0.5 * dot(velocity, velocity) / bodies.models[row].inverse_mass
    for index in range(tally.links):
        link = linkage.links[index]
        if link.bracing[0] + link.bracing[1] > 0.0:
            own = linkage.models[link.joint].reach
            # A straight chain turns no faster, squared, with all that energy.
            swing, reach = 24.0 * energy / (tally.mass * own**2), max(reach, own)
            spins = vec(states[link.bodies[0]].spin), vec(states[link.bodies[1]].spin)
            for end in range(2):
                turn = cross(spins[end], unit(row_of(link.arms, end)))
                hidden += 0.5 * link.bracing[end] * max(dot(turn, turn) - swing, 0.0)
            kink = cross(spins[1] - spins[0], unit(row_of(link.arms, 1)))
            hidden += 0.25 * min(link.bracing[0], link.bracing[1]) * dot(kink, kink)
    energy += tally.mass * tally.pull * reach
    for rank in range(tally.nodes * (hidden > _HIDDEN * energy)):
        node, share = linkage.nodes[rank], math.sqrt(_HIDDEN * energy / hidden)
        if node.is_braced:
            body = body_at(bodies, node.body)
            spin = vec(body.state.spin)
            own = _with_same_momentum(body, mat(node.own_inertia), spin)
            put(body.state.spin, own + (spin - own) * share)


@routine
def brace(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> bool:
    """Adds what the rows' impulses call for. If it adds any, they must be solved again."""
    tally, rows, is_raised, is_stayed = linkage.tally[0], linkage.rows, False, False
    for index in range(tally.links):
        link = linkage.links[index]
        model, impulse = linkage.models[link.joint], ZERO
        for at in rows_of(link):
            if not rows[at].is_turn and rows[at].part != STAY:
                impulse += vec(rows[at].direction) * rows[at].impulse
        tension = length(impulse) / (tally.seconds * tally.first_share)
        for end in range(2):
            needed = _needed(model, end, tension, tally.seconds)
            if needed > link.bracing[end] + model.own_inertia[end]:
                link.bracing[end], is_raised = _SPARE * needed - model.own_inertia[end], True
        for at in rows_of(link):
            row = rows[at]
            if (
                row.part == STAY
                and stay_needed(model, link, row, tension, tally.seconds) > row.stiffness
            ):
                row.stiffness = stay_needed(model, link, row, _SPARE * tension, tally.seconds)
                is_stayed = True
    if is_raised:
        add_inertias(linkage, bodies, solver_bodies, True)
    return is_raised or is_stayed


@routine
def damp_kinks(linkage: Linkage, solver_bodies: Any) -> None:
    """A swing turns neighbours alike, and loses nothing."""
    for index in range(linkage.tally[0].links):
        link = linkage.links[index]
        damping = _KINK_DAMPING * min(link.bracing[0], link.bracing[1])
        if damping == 0.0:
            continue
        a, b = solver_bodies[link.slots[0]], solver_bodies[link.slots[1]]
        kink, along = vec(b.spin) - vec(a.spin), unit(row_of(link.arms, 1))
        kink -= along * dot(kink, along)
        way = unit(kink)
        give = dot(way, times(mat(a.inverse_inertia), way) + times(mat(b.inverse_inertia), way))
        apply_moment(a, b, kink * (damping / (1.0 + damping * give)))
