"""Pairs of bodies that could meet, and their contacts."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..jit import inline
from ..maths.structs import FLAG, INDEX, QUATERNION, REAL, VECTOR, lined_record
from ..maths.vector import Vec, cross
from .bodies import Bodies

MOST_CONTACTS = 12  # of one pair

PAIR = lined_record(
    first=INDEX,
    second=INDEX,
    first_contact=INDEX,
    capacity=INDEX,
    contact_count=INDEX,
    met=FLAG,  # its contacts have been found at least once
    known=FLAG,  # and have been followed since
    cleared=FLAG,  # it has been seen with no surfaces meeting
    settled=FLAG,  # any overlap that the bodies met with is gone
    stale=FLAG,  # they must be found again
    tangled=FLAG,  # the bodies started through each other, and are being drawn apart
    joined=FLAG,  # it has no contacts until a joint breaks
    surface_moves=FLAG,  # its contacts have surface velocities
    grows=FLAG,  # a body changes size, so its anchors are on the shapes before any stretch
    is_guest=FLAG,  # the first body belongs inside the second's skin
    scale_length=REAL,
    depth_scale=REAL,
    valid_for=REAL,  # s for which its contacts hold
    load=VECTOR,  # the total force of its persistent contacts, N
    last_load=VECTOR,  # the same, remembered through small hops
    clearance=REAL,  # all that is not a contact was at least this far apart
    least_gap=REAL,
    growth_speed=REAL,  # m/s; the surfaces near each other no faster than this by changing shape
    room=REAL,  # how far the bodies can move any way and meet at their contacts only
    economy=REAL,  # how many times nearer than usual a precise step looks, since looking is dear
    allowed_overlap=REAL,  # how deep the proud leaves of a mesh set down on the other may stay
    # The first body in the second's frame when contacts were found, and when nothing had crossed.
    found_position=VECTOR,
    found_rotation=QUATERNION,
    clear_position=VECTOR,
    clear_rotation=QUATERNION,
    wall=VECTOR,  # the normal of what a skin presses the body against, or zero
    wall_push=REAL,  # m/s of that along it
    wall_depth=REAL,  # how far the body has sunk into any collider that the skin is against
)

CONTACT = lined_record(
    normal=VECTOR,  # from the second body towards the first
    first_arm=VECTOR,  # from the centre of mass to the surface
    second_arm=VECTOR,
    gap=REAL,
    normal_force=REAL,  # N along the normal, carried from step to step
    friction_force=VECTOR,  # N
    rolling_torque=VECTOR,  # rolling resistance, N·m
    speed=REAL,  # of approach, on arrival
    impact_threshold=REAL,  # approach speeds up to this don't count as an impact
    time_to_contact=REAL,  # s until it closes
    is_impact=FLAG,  # it will close as an impact
    curved=FLAG,  # sphere on sphere: the normal follows the anchors
    on_first=FLAG,  # the normal turns with the first body, not with the second
    triangle=INDEX,  # of a skin
    first_anchor=VECTOR,  # in each body's axes: a sphere's centre, or a point of the surface
    second_anchor=VECTOR,
    own_normal=VECTOR,  # in the axes of the body that it turns with
    first_radius=REAL,
    second_radius=REAL,
    surface_velocity=VECTOR,  # of the first surface past the second, besides their bodies' motions
    surface_turn=REAL,  # rad/s by which that turns about the normal, where a belt bends
    surface_push=REAL,  # m/s at which the surfaces would close, if they never gave way
)


class World(NamedTuple):
    bodies: Bodies
    pairs: np.ndarray
    contacts: np.ndarray


@inline
def contacts_of(pair: Any) -> range:
    return range(pair.first_contact, pair.first_contact + pair.contact_count)


@inline
def turned_on(velocity: Vec, normal: Vec, angle: float) -> Vec:
    """By a small angle about the normal."""
    change = cross(normal, velocity) * angle
    return velocity + change + cross(normal, change) * (0.5 * angle)


@inline
def is_thin(pair: Any) -> bool:
    return bool(2.0 * pair.depth_scale < pair.scale_length)
