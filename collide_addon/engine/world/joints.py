"""A joint in two records: its settings, and what the future depends on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.structs import FLAG, INDEX, REAL, VECTOR, record

SWING = 6  # an axis after the snapshot's six: the angle between the two z axes
AXIS_COUNT = 7
MOST_ENDS = 4  # the first body, the second, and for a gear those that carry their axes
MOST_TARGETS = 5  # samples of a keyed motor in one frame, with both its ends

JOINT_MODEL = record(
    kind=INDEX,
    id=INDEX,  # its row in the snapshot
    bodies=(INDEX, MOST_ENDS),  # rows of the body tables, whose last is the world
    anchors=(REAL, (MOST_ENDS, 3)),  # from each one's centre of mass, in its own axes
    frames=(REAL, (MOST_ENDS, 4)),  # the pivot's rotation, likewise
    is_pinned=FLAG,  # it cannot slide, so its slides may be taken along the world's axes
    minds_turns=FLAG,  # not all its turns are free
    is_looped=FLAG,  # the joints among its bodies, and those connected to them, form a loop
    is_keyed=FLAG,  # its settings change, so it may come to have any of its parts
    is_in_figure=FLAG,  # it holds the second body to its parent, with limits and friction alone
    keeps_apart=FLAG,  # its two bodies do not collide while it holds
    low=(REAL, AXIS_COUNT),
    high=(REAL, AXIS_COUNT),
    bounce=REAL,
    stiffness=(REAL, 6),
    damping=(REAL, 6),
    rest=(REAL, 6),
    motor_force=(REAL, 6),
    motor_speed=(REAL, 6),
    has_target=(INDEX, 6),  # 0 or 1: Numba has no arrays of flags in a record
    targets=(REAL, (6, MOST_TARGETS)),  # set for each frame
    pieces=INDEX,  # between those
    distance=REAL,  # between its anchors at the start
    ratio=REAL,
    gear_axes=(INDEX, 2),  # SLIDE_Z or TURN_Z, for the first body and the second
    bearings=(INDEX, 2),  # the joints that hold a gear's two bodies, or -1
    break_force=REAL,
    break_torque=REAL,
    size=REAL,  # the radius, or the longer arm, of its smaller dynamic body
    reach=REAL,  # across all the bodies that joints connect it with
    least_mass=REAL,  # kg that either body shows to a push at that size, from its easiest side
    own_inertia=(REAL, 2),  # kg·m² across each body's arm, shared out among its joints
    earlier_end=(INDEX, 2),  # of each body, as its `last_joint_end`
)

JOINT_STATE = record(
    twists=(REAL, 2),  # counting whole turns; a gear has one for each body
    gear_offset=REAL,  # the travel that a gear missed while neither body was free
    is_idle=FLAG,  # neither has been free since the joint was last solved
    pressed=(INDEX, AXIS_COUNT),  # 1 where a limit carries a load
    tension=REAL,  # N in the last span
    bracing=(REAL, 2),  # kg·m² added across each body's arm: see `solver.bracing`
    held=(REAL, AXIS_COUNT),  # in a heap's last substep: N along the world's axes, then N·m
    rubbing=VECTOR,  # N·m of its friction and damping, likewise
    sag=VECTOR,  # of its second body there, by all the joints that it hangs from
    force=REAL,  # that it feels, N
    torque=REAL,  # N·m
    broken=FLAG,
    reported=FLAG,  # its break is in a frame
    break_time=REAL,  # frames
    break_point=VECTOR,
    break_speed=REAL,
    is_off=FLAG,  # it is switched off, and counts as broken until it is on again
    # The model's, which are taken afresh when it is switched on.
    anchors=(REAL, (MOST_ENDS, 3)),
    frames=(REAL, (MOST_ENDS, 4)),
    distance=REAL,
)


class JointTables(NamedTuple):
    models: np.ndarray
    states: np.ndarray


class JointSetup(NamedTuple):
    """Joints are in an order of their own, and those that can do nothing are left out."""

    tables: JointTables
    given: np.ndarray  # the snapshot's row for each, with the axes that the tables use
    links: np.ndarray  # (n, 3) two simulated bodies, and a joint that ties them
    blocks: int  # of the largest linear system that they can give
    axes: np.ndarray  # (n, 6) the snapshot's axis for each of the tables'
