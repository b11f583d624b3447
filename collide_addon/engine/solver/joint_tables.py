"""An island's joints as the solver sees them.

A joint is a list of rows, each one part acting on one axis: a lock, a limit, a spring or a motor.
All follow one law. At the rate `u` of its axis, a row gives the impulse

    push - stiffness (u + bias), clamped between `low` and `high`.

A rigid part is so stiff that its stretch is lost among the other tolerances. It is not infinitely
so, which leaves loops, and joints that contradict each other, with one finite answer.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.structs import FLAG, INDEX, MATRIX, REAL, VECTOR, record
from ..world.joints import AXIS_COUNT, MOST_ENDS, JointTables
from .skyline import BLOCK_ROW, MATRIX_BLOCK

# Parts. A taut rod has a STAY to each side: see `bracing`. Those of a broken joint are GONE.
LOCK, LOWER, UPPER, SPRING, MOTOR, STAY, GONE = range(7)
# Regimes of a row.
HOLDS, AT_LOW, AT_HIGH = range(3)

LINK = record(
    joint=INDEX,
    ends=INDEX,  # two, or four for a gear
    bodies=(INDEX, MOST_ENDS),  # with stand-ins for those that their animation moves
    slots=(INDEX, MOST_ENDS),
    first_row=INDEX,
    row_count=INDEX,
    is_struck=FLAG,  # a limit closes now, or the bodies jerk at it
    travel=(REAL, AXIS_COUNT),
    ahead=(REAL, AXIS_COUNT),  # at the span's end
    points=(REAL, (MOST_ENDS, 3)),  # each body's pivot, when it was last measured
    arms=(REAL, (MOST_ENDS, 3)),
    frames=(REAL, (MOST_ENDS, 4)),
    directed=(REAL, (MOST_ENDS, 4)),  # the frames when its rows were last given directions
    offset=VECTOR,  # from the first pivot to the second, then
    axis=VECTOR,
    bracing=(REAL, 2),
)

JOINT_ROW = record(
    part=INDEX,
    regime=INDEX,
    ends=INDEX,  # those of the joint's bodies that can move
    slots=(INDEX, MOST_ENDS),
    ranks=(INDEX, MOST_ENDS),  # in the system that was last assembled
    push=REAL,
    stiffness=REAL,
    bias=REAL,
    low=REAL,
    high=REAL,
    impulse=REAL,  # that the bodies have had
    factored=REAL,  # the stiffness that it has in the factors
    jacobian=(REAL, (MOST_ENDS, 6)),  # its rate for each body's velocity and spin
    axis=INDEX,
    last_regime=INDEX,  # at the end of a span's first half
    earlier=REAL,  # its impulse in that half
    drift=REAL,  # what turning and falling add to the rate, on the mean
    arrival=REAL,  # the rate before an impact
    threshold=REAL,  # slower ones are no impact
    is_impact=FLAG,
    is_eased=FLAG,  # it began the span beyond its limit
    stress=REAL,  # the part of its impulse that other rows cancel
    kept=REAL,  # the rest
    is_turn=FLAG,
    direction=VECTOR,  # of the force or the torque on the second body
    lever=REAL,  # m in each unit of its travel
    rigidity=REAL,  # the stiffness of a rigid part
    give=REAL,  # the rate for each unit of impulse, were the bodies otherwise free
)

# A link of a heap. Its stops are its turns that are locked or limited.
TIE = record(
    first=INDEX,  # solver bodies
    second=INDEX,
    stops=INDEX,
    arms=(REAL, (2, 3)),
    offset=VECTOR,  # from the first pivot to the second
    mass=MATRIX,
    inertia=MATRIX,
    impulse=VECTOR,
    rubbing=VECTOR,
    friction=REAL,  # N·m·s in a substep
    damping=REAL,  # the same for each rad/s
    axes=(INDEX, 4),
    ways=(REAL, (4, 3)),
    masses=(REAL, 4),
    below=(REAL, 4),  # radians to its limits
    above=(REAL, 4),
    moments=(REAL, 4),
)

# A body that joints hold, by its rank. The last three fields are look-ups, by other numbers.
NODE = record(
    body=INDEX,
    slot=INDEX,
    is_dormant=FLAG,  # when last seen
    is_braced=FLAG,
    own_inertia=MATRIX,
    own_inverse=MATRIX,
    added_inertia=MATRIX,
    start_velocity=VECTOR,
    rank_of_slot=INDEX,
    tie_of_slot=INDEX,  # that it hangs from, in a heap
    slot_of_place=INDEX,  # by `joint_rank`, while nodes are gathered
)

JOINT_TALLY = record(
    links=INDEX,
    rows=INDEX,
    nodes=INDEX,
    dormant=INDEX,  # nodes
    has_moved=FLAG,  # the rows need new directions, whatever the bodies' poses
    is_measured=FLAG,  # a precise span has left the links up to date
    is_stale=FLAG,  # the factors are
    breaks=INDEX,  # since the pairs were told
    can_break=FLAG,
    is_heap=FLAG,  # see `heaps`
    is_looped=FLAG,  # some rows may be redundant
    needs_relief=FLAG,  # from stress, since the laws have changed
    mass=REAL,  # of the island
    products="i8",  # of blocks, so far
    pull=REAL,  # m/s²
    usual=REAL,  # s; the longest span, or substep, that the joints allow
    # The span that is being taken.
    start=REAL,  # frames
    frames=REAL,
    seconds=REAL,
    first_share=REAL,  # of its forces, that act before the bodies move
    absorbs=FLAG,
    rebounds=FLAG,
    work_done=REAL,  # J; a bound on what springs and motors have given
)


class Linkage(NamedTuple):
    models: np.ndarray  # of the whole world, like the states
    states: np.ndarray
    tally: np.ndarray  # one JOINT_TALLY
    links: np.ndarray
    rows: np.ndarray
    nodes: np.ndarray
    block_rows: np.ndarray
    blocks: np.ndarray
    ties: np.ndarray


def new_linkage(joints: JointTables, bodies: int, blocks: int) -> Linkage:
    models, count = joints.models, len(joints.models)
    parts = (models[name] for name in ("stiffness", "damping", "motor_force"))
    limits = np.isfinite(models["low"]).sum() + (models["low"] < models["high"]).sum()
    rows, nodes = limits + sum(map(np.count_nonzero, parts)), (bodies + 1) * (count > 0)
    rows += np.count_nonzero(models["is_keyed"]) * AXIS_COUNT * (STAY + 1)
    sizes = (1, count, rows, nodes, nodes, blocks, count)
    kinds = (JOINT_TALLY, LINK, JOINT_ROW, NODE, BLOCK_ROW, MATRIX_BLOCK, TIE)
    return Linkage(*joints, *map(np.zeros, sizes, kinds))
