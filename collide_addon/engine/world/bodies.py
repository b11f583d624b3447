"""A body in three records: what it is made of, what the future depends on, and scratch."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..jit import expand, inline, routine
from ..maths.structs import FLAG, INDEX, MATRIX, QUATERNION, REAL, VECTOR, lined_record, record
from ..maths.transforms import basis_of, normalized, put_mat, put_quat
from ..maths.vector import Quat
from .tolerances import THICKNESSES_PER_RADIUS

# What a body's shape is made of. A pair's first body never has the larger kind.
# A plump body has leaf spheres, and touches by the true surface under them.
BALL, SPHERES, PLUMP, CONVEX, MESH = range(5)

# How a body moves: not at all, by its own animation, not until it is hit, or by the simulation.
STATIC, KINEMATIC, DORMANT, DYNAMIC = range(4)
ABSENT = -1  # a poured body that has not appeared yet, or has ended

# A body of no size touches nothing. One that was dynamic waits as a dormant one.
HAS_SIZE, VANISHED, WAITING = range(3)

MOST_WALLS = 4

MODEL = lined_record(
    radius=REAL,  # of the bounding sphere about the centre of mass; a ball's own radius
    sweep_radius=REAL,  # the farthest its surface moves per radian: nothing, for a ball
    inverse_mass=REAL,
    bounce=REAL,
    friction=REAL,
    rolling_resistance=REAL,
    linear_damping=REAL,
    kind=INDEX,
    simulated=FLAG,  # it is dynamic, now or later
    tumbles=FLAG,  # its spin changes in free flight
    multiplies=FLAG,  # its bounce and friction mix with a partner's as in Blender's own engine
    is_cuboid=FLAG,
    is_belt=FLAG,  # its surface runs over it
    is_growing=FLAG,  # or shrinking or deforming, in this frame
    is_skin=FLAG,  # its root and first piece are then those of the first thread's patch
    angular_damping=REAL,
    scale=REAL,
    margin=REAL,  # added around the true surface
    thickness=REAL,  # half its thinnest side, or about that of its walls
    growth_speed=REAL,  # m/s; no part of its surface grows faster until the next sample
    axis=VECTOR,  # about which its surface is round, in its own axes, or zero
    is_round=FLAG,
    id=INDEX,  # its row in the snapshot
    row=INDEX,  # its own row here, or that of the body that it stands in for
    arc=INDEX,  # its row among the animated bodies, if it is one
    last_joint_end=INDEX,  # 1 + twice a joint, plus 1 if this is its second body; 0 with no joints
    joint_rank=INDEX,  # its place among the jointed bodies, in an order that suits their solver
    root=INDEX,  # the tree of its leaf spheres, or of its solids and triangles
    surface_root=INDEX,  # the tree of its triangles alone, which is what spheres touch
    first_outline=INDEX,  # the points that give its box under the AABB response
    outline_count=INDEX,
    start_low=VECTOR,  # that box at the simulation's start
    start_high=VECTOR,
    free_movement=VECTOR,  # 1 for each world axis that isn't locked, else 0
    free_rotation=VECTOR,
    inertia=MATRIX,  # in its own axes, per kg
    inverse_inertia=MATRIX,
    cuboid_centre=VECTOR,  # in its own axes, if its surface is one plain box
    cuboid_half=VECTOR,
    cuboid_axes=MATRIX,  # rows
    centre=VECTOR,  # of mass, from its origin and before any stretch
    surface_velocity=VECTOR,  # in its own axes
    surface_spin=VECTOR,
    belt_speed=REAL,  # along its waypoints, or else up any slope
    first_waypoint=INDEX,  # among the shapes' points
    waypoints=INDEX,
    leg_radius=REAL,  # no waypoint is farther from the middle of its leg
    stretch=MATRIX,  # by its animated scale, in its own axes; its other measures include this
    growth=MATRIX,  # from a point to the velocity that this gives it
    coat=REAL,  # the user's part of the margin, which does not grow
    is_warped=FLAG,  # it has its own copy of its shape, which is stretched in place
    first_piece=INDEX,  # of that copy
    first_face=INDEX,
    focus=VECTOR,  # in the world; a stand-in's copy is right only near its island
    focus_radius=REAL,
    skin_root=INDEX,
    pieces=INDEX,  # between its skin's samples in this frame; none while it is still
    piece=INDEX,  # the present one
    moment=REAL,  # samples since the frame began
    window=REAL,  # samples from then on, over which velocities are averaged
    sample_rate=REAL,  # in 1 s
    largest_guest=REAL,  # the radius under which what starts inside its skin stays there
    most_strain=REAL,  # that counts towards precise steps among such bodies; 0 for no limit
    wall_count=INDEX,  # scratch: the colliders' normals that it touches, and their m/s along those
    walls=(REAL, (MOST_WALLS, 3)),
    wall_pushes=(REAL, MOST_WALLS),
    wall_gaps=(REAL, MOST_WALLS),
)

BODY_STATE = record(
    motion=INDEX,
    released=FLAG,  # its start time has come
    supported=FLAG,  # something holds it up against its acceleration
    in_pile=FLAG,  # its island was too dense for exact impacts in the last step
    presence="i1",
    horizon=REAL,  # s that a precise step needs to look ahead; infinite in any other step
    yank=REAL,  # m/s by which its joints may change its velocity in a step
    stiffening=REAL,  # the logarithm of the factor by which its pile's loads change its substeps
    position=VECTOR,  # of the centre of mass
    velocity=VECTOR,
    spin=VECTOR,
    support=VECTOR,  # the total force of its persistent contacts, N
    rotation=QUATERNION,
    basis=MATRIX,
    box_low=VECTOR,  # under the AABB response
    box_high=VECTOR,
    applied_acceleration=VECTOR,  # from gravity and force fields
    rest_time=REAL,  # s that it has stayed at the rest pose
    rest_position=VECTOR,
    rest_rotation=QUATERNION,
    rest_acceleration=VECTOR,
    unbalanced=VECTOR,  # N by which its contacts have changed while its part of a pile slept
    born=REAL,  # simulated s at which a poured body appeared; infinite while it waits
)

# Set afresh in every step or frame.
BODY_SCRATCH = record(
    acceleration=VECTOR,  # the applied one while it is dynamic, else zero
    slot=INDEX,  # its row among the solver's bodies
    struck=FLAG,  # an impact has just changed its velocity
    passing=INDEX,  # one more than the id of a body that it could not be kept out of, or 0
    travel=REAL,  # the farthest that any of its surface has got in this step
    turned=REAL,  # radians in this step
)

# Where a body may get to in this step.
BOUNDS = record(
    centre=VECTOR,  # a sphere and a box around it at the step's start
    radius=REAL,
    reach=REAL,  # how far outside them it may go
    motion=INDEX,
    steps=INDEX,  # that it takes in this frame; none unless it is simulated
    low=VECTOR,
    high=VECTOR,
    fat_centre=VECTOR,  # a larger sphere and box, which last for several steps
    fat_radius=REAL,
    fat_low=VECTOR,
    fat_high=VECTOR,
    groups="u4",
    simulated=FLAG,
    moved=FLAG,  # the larger ones have changed
    can_sleep=FLAG,  # it rests on something, so its pile may take the step without it
    pending=FLAG,  # the body has yet to take this step
)


class Bodies(NamedTuple):
    models: np.ndarray
    states: np.ndarray
    scratch: np.ndarray


class Body(NamedTuple):
    """One row of each table. Writing to a field writes to the table."""

    model: Any
    state: Any
    scratch: Any


def new_body_tables(count: int) -> Bodies:
    return Bodies(*(np.zeros(count, each) for each in (MODEL, BODY_STATE, BODY_SCRATCH)))


@expand
def body_at(bodies: Bodies, index: int) -> Body:
    return Body(bodies.models[index], bodies.states[index], bodies.scratch[index])


@inline
def depth_scale_of(model: Any) -> float:
    return float(min(model.radius, THICKNESSES_PER_RADIUS * model.thickness))


@routine
def turn_to(body: Body, rotation: Quat) -> None:
    rotation = normalized(rotation)
    put_quat(body.state.rotation, rotation)
    put_mat(body.state.basis, basis_of(rotation))
