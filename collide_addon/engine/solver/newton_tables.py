"""What Newton's method works in, and the order in which it takes the bodies."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..jit import routine
from ..maths.structs import INDEX, MATRIX, REAL, VECTOR, record
from ..maths.transforms import mat, put_mat, times_transposed
from ..maths.vector import ZERO, Mat, put, vec
from ..world.bodies import DYNAMIC, Bodies, body_at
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


@routine
def load_unknowns(bodies: Bodies, members: Any, unknowns: Any) -> float:
    """Returns the mass of all that can move."""
    total = 0.0
    unknowns[0].rank = NO_RANK
    for i in range(len(members)):
        body, unknown = body_at(bodies, members[i]), unknowns[i + 1]
        mass = 1.0 / body.model.inverse_mass if body.state.motion == DYNAMIC else 0.0
        unknown.mass, unknown.rank, unknown.last_end = mass, NO_RANK, -1
        basis = mat(body.state.basis)
        m = times_transposed(times_transposed(basis, mat(body.model.inertia)), basis)
        put_mat(unknown.inertia, Mat(m.x * mass, m.y * mass, m.z * mass))
        put(unknown.free_movement, vec(body.model.free_movement))
        put(unknown.free_rotation, vec(body.model.free_rotation))
        put(unknown.velocity_step, ZERO)
        put(unknown.spin_step, ZERO)
        total += mass
    return total


@routine
def rank_unknowns(solver: Solver, count: int, newton: Newton, slots: int) -> int:
    """Orders them so that those in contact are close (reverse Cuthill-McKee). Returns how many."""
    unknowns, terms = newton.unknowns, newton.terms
    for index in range(count):
        row = solver.rows[solver.order[index]]
        a, b = unknowns[row.first], unknowns[row.second]
        if a.mass > 0.0 and b.mass > 0.0 and row.normal_impulse > 0.0:
            terms[index].earlier_end[0], a.last_end = a.last_end, 2 * index
            terms[index].earlier_end[1], b.last_end = b.last_end, 2 * index + 1
    found = visited = 0
    for slot in range(1, slots + 1):
        if unknowns[slot].mass > 0.0 and unknowns[slot].rank == NO_RANK:
            unknowns[slot].rank, unknowns[found].queued = found, slot
            found += 1
        while visited < found:
            end = unknowns[unknowns[visited].queued].last_end
            while end >= 0:
                row = solver.rows[solver.order[end // 2]]
                other = row.first if end % 2 else row.second
                if unknowns[other].rank == NO_RANK:
                    unknowns[other].rank, unknowns[found].queued = found, other
                    found += 1
                end = terms[end // 2].earlier_end[end % 2]
            visited += 1
    for place in range(found):
        unknowns[unknowns[place].queued].rank = found - 1 - place
    return found
