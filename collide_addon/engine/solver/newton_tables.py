"""What Newton's method works in, and the order in which it takes the bodies."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, routine
from ..maths.structs import INDEX, MATRIX, REAL, VECTOR, record
from ..maths.transforms import mat, put_mat, times_transposed
from ..maths.vector import ZERO, Mat, Vec, put, vec
from ..world.bodies import DYNAMIC, Bodies, Body, body_at
from .joint_tables import Linkage
from .skyline import BLOCK_ROW, MATRIX_BLOCK
from .tables import Solver

_MOST_BLOCKS = 1 << 15  # of the matrix, besides a few for each body
NO_RANK = -1

# A body that can move, by its solver slot.
UNKNOWN = record(
    rank=INDEX,  # its row of blocks, or NO_RANK
    mass=REAL,
    inertia=MATRIX,  # world axes
    free_movement=VECTOR,
    free_rotation=VECTOR,
    start_velocity=VECTOR,  # before this round's change
    start_spin=VECTOR,
    velocity_step=VECTOR,
    spin_step=VECTOR,
    last_end=INDEX,  # twice a term, plus 1 if this is its second body; each names the one before
    queued=INDEX,  # the slot that was found at this place in the search
)

# A row as Newton's method sees it.
TERM = record(
    velocity=VECTOR,  # relative
    step=VECTOR,  # of that velocity
    friction_limit=REAL,  # held for a round
    friction=VECTOR,  # at the last iteration
    regime=INDEX,
    earlier_end=(INDEX, 2),
    slots=(INDEX, 2),  # while bodies are ranked, when joints have terms too
)


class Newton(NamedTuple):
    unknowns: np.ndarray
    terms: np.ndarray
    block_rows: np.ndarray
    blocks: np.ndarray


def new_newton(bodies: int, contacts: int) -> Newton:
    return Newton(
        np.zeros(bodies + 1, UNKNOWN),
        np.zeros(contacts, TERM),
        np.zeros(bodies, BLOCK_ROW),
        np.zeros(min(bodies * bodies, _MOST_BLOCKS + 8 * bodies), MATRIX_BLOCK),
    )


@inline
def inertia_of(body: Body, mass: float) -> Mat:
    """In world axes."""
    basis = mat(body.state.basis)
    m = times_transposed(times_transposed(basis, mat(body.model.inertia)), basis)
    return Mat(m.x * mass, m.y * mass, m.z * mass)


@inline
def put_masses(block: Any, mass: float, inertia: Mat, free_rotation: Vec) -> None:
    for p in range(3):
        block[p, p] = mass
        for q in range(3):
            share = 1.0 if p == q else free_rotation[p] * free_rotation[q]
            block[3 + p, 3 + q] = inertia[p][q] * share


@routine
def load_unknowns(bodies: Bodies, members: Any, unknowns: Any) -> float:
    """Returns the mass of all that can move."""
    total = 0.0
    unknowns[0].rank = NO_RANK
    for i in range(len(members)):
        body, unknown = body_at(bodies, members[i]), unknowns[i + 1]
        mass = 1.0 / body.model.inverse_mass if body.state.motion == DYNAMIC else 0.0
        unknown.mass, unknown.rank, unknown.last_end = mass, NO_RANK, -1
        put_mat(unknown.inertia, inertia_of(body, mass))
        put(unknown.free_movement, vec(body.model.free_movement))
        put(unknown.free_rotation, vec(body.model.free_rotation))
        put(unknown.velocity_step, ZERO)
        put(unknown.spin_step, ZERO)
        total += mass
    return total


@inline
def _tie(newton: Newton, index: int, first: int, second: int) -> bool:
    term, a, b = newton.terms[index], newton.unknowns[first], newton.unknowns[second]
    if a.mass == 0.0 or b.mass == 0.0 or first == second:
        return False
    term.slots[0], term.slots[1] = first, second
    term.earlier_end[0], a.last_end = a.last_end, 2 * index
    term.earlier_end[1], b.last_end = b.last_end, 2 * index + 1
    return True


@routine
def rank_unknowns(solver: Solver, count: int, newton: Newton, linkage: Linkage, slots: int) -> int:
    """Orders them so that those in contact are close (reverse Cuthill-McKee). Returns how many."""
    unknowns, terms = newton.unknowns, newton.terms
    for index in range(count):
        row = solver.rows[solver.order[index]]
        if row.normal_impulse > 0.0:
            _tie(newton, index, row.first, row.second)
    for index in range(linkage.tally[0].links):
        link = linkage.links[index]
        if _tie(newton, count, link.slots[0], link.slots[1]):
            count += 1
    found = visited = 0
    for slot in range(1, slots + 1):
        if unknowns[slot].mass > 0.0 and unknowns[slot].rank == NO_RANK:
            unknowns[slot].rank, unknowns[found].queued = found, slot
            found += 1
        while visited < found:
            end = unknowns[unknowns[visited].queued].last_end
            while end >= 0:
                other = terms[end // 2].slots[1 - end % 2]
                if unknowns[other].rank == NO_RANK:
                    unknowns[other].rank, unknowns[found].queued = found, other
                    found += 1
                end = terms[end // 2].earlier_end[end % 2]
            visited += 1
    for place in range(found):
        unknowns[unknowns[place].queued].rank = found - 1 - place
    for index in range(linkage.tally[0].rows):
        joint_row = linkage.rows[index]
        for end in range(joint_row.ends):
            joint_row.ranks[end] = unknowns[joint_row.slots[end]].rank
    linkage.tally[0].is_stale = True
    return found
