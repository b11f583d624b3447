"""The solver's working records."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.structs import FLAG, INDEX, MATRIX, REAL, VECTOR, record
from ..model import IMPACT, KNOT

# A body as the solver sees it. Row 0 stands for everything that is fixed.
SOLVER_BODY = record(
    velocity=VECTOR,
    spin=VECTOR,
    inverse_mass=VECTOR,  # 1/kg along each world axis
    inverse_inertia=MATRIX,  # world axes
    shift=VECTOR,  # since contacts were measured
    turn=VECTOR,
    warm_velocity=VECTOR,  # what contacts added in the last substep
    warm_spin=VECTOR,
    fall=VECTOR,  # what gravity and fields add in a substep
    linear_decay=REAL,
    angular_decay=REAL,
    touched=FLAG,
)

# A contact as the solver sees it.
ROW = record(
    first=INDEX,  # solver bodies
    second=INDEX,
    is_open=FLAG,  # the last sweep found nothing for it to do
    latest_gap=REAL,  # as that sweep found it
    normal=VECTOR,
    first_arm=VECTOR,
    second_arm=VECTOR,
    drift=VECTOR,  # added to the relative velocity: that of the surfaces, and what arcs will add
    surface_turn=REAL,
    response=VECTOR,  # change of relative velocity per unit of normal impulse
    gap=REAL,
    easing=FLAG,  # its overlap is removed by moving the bodies, not by a spring
    normal_mass=REAL,
    tangent_mass=REAL,
    friction=REAL,
    normal_impulse=REAL,
    least_impulse=REAL,
    friction_impulse=VECTOR,
    lever=REAL,  # of rolling resistance
    total=REAL,  # normal impulse over the whole step or impact
    rolling_impulse=VECTOR,
    rolling_mass=REAL,
    pair=INDEX,
    contact=INDEX,
    carrier=INDEX,  # the solver body whose spin carries both bodies round, if any
    arrival=VECTOR,  # relative velocity before a round of an impact, or of being carried round
    fastest=REAL,  # approach speed in any round
)

# What an island has put in the log so far, and where its share ends.
TALLY = record(knots=INDEX, impacts=INDEX, last_knot=INDEX, last_impact=INDEX)

# Each island may log this many knots and impacts in a step, and so many more per body.
LOG_SHARE, LOG_SHARE_PER_BODY = 8192, 8


class StepContext(NamedTuple):
    """What holds for one step."""

    start: float  # frames
    duration: float  # s
    frames_per_second: float  # of simulated time
    quality: float
    steps: int  # in this frame; only the bodies that take as many move
    reflect_only: bool
    use_boxes: bool
    has_moving_surfaces: bool = False  # anywhere; it only saves looking for them


class Solver(NamedTuple):
    bodies: np.ndarray
    rows: np.ndarray
    order: np.ndarray  # the rows to sweep


class Convergence(NamedTuple):
    work: int
    error: float  # m/s by which some contact still misses its rule
    changed: bool  # the impulses that it began with were not right already


class Log(NamedTuple):
    tally: np.ndarray  # one TALLY
    knots: np.ndarray
    impacts: np.ndarray


class Island(NamedTuple):
    """Bodies that could meet in this step, and all their pairs."""

    members: np.ndarray
    pair_ids: np.ndarray


def new_solver(bodies: int, contacts: int) -> Solver:
    return Solver(
        np.zeros(bodies + 1, SOLVER_BODY), np.zeros(contacts, ROW), np.zeros(contacts, np.int32)
    )


def new_log(bodies: int) -> Log:
    room = 2 * (LOG_SHARE + LOG_SHARE_PER_BODY * bodies)
    return Log(
        np.zeros(1, TALLY), np.zeros(room, (np.record, KNOT)), np.zeros(room, (np.record, IMPACT))
    )
