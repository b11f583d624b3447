"""What goes into a simulation and what comes out. Plain NumPy, so Blender may import it.

Lengths are Blender units, quaternions are (w, x, y, z), and vectors are in world axes unless said
otherwise. Time is counted in the engine's frames from the simulation's start; these are the scene's
unless its time is scaled. A body's own frame has the object's origin and rotation; scale, shear and
mirroring are already applied to its shape.
"""

from __future__ import annotations

import functools
import hashlib
from dataclasses import dataclass, field

import numpy as np

ALL_GROUPS = 0xFFFFFFFF
NO_TRACK = NO_EMITTER = -1
NO_FIGURE = -1
WORLD = -1  # in the place of a joint's body


@dataclass(frozen=True)
class Shape:
    """The geometry that one or more bodies share, in the body's own frame."""

    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3) indices into vertices
    # (k, 4) x, y, z, r with radius scale and margin applied. With none, the true surface touches.
    leaves: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    margin: float = 0.0  # thickens the true surface; leaves already include it
    may_be_round: bool = False  # a true surface that is turned, with enough sides, has no facets
    leaves_touch: bool = True  # otherwise the true surface under them does

    @functools.cached_property
    def digest(self) -> bytes:
        """Equal for equal shapes."""
        surface = self.margin, self.may_be_round, self.leaves_touch
        sizes = *surface, len(self.vertices), len(self.leaves)
        digest = hashlib.sha256(repr(sizes).encode())
        for array in (self.vertices, self.triangles, self.leaves):
            digest.update(array.tobytes())
        return digest.digest()


BODY = np.dtype(
    [
        ("shape", "i4"),  # index into Snapshot.shapes
        ("scale", "f8"),  # uniform and positive, on top of the shape: lets instances share one
        ("dynamic", "?"),  # otherwise a collider
        ("position", "f8", 3),  # of the origin
        ("rotation", "f8", 4),
        ("velocity", "f8", 3),  # m/s; added to the track's when a tracked body is released
        ("spin", "f8", 3),  # rad/s; likewise
        ("mass", "f8"),  # kg
        ("has_centre", "?"),  # use `centre` instead of the mesh's centre of mass
        ("centre", "f8", 3),  # in the body's frame, before `scale`
        ("bounce", "f8"),
        ("friction", "f8"),
        ("rolling_resistance", "f8"),  # lever of the resisting torque, as a share of the radius
        ("linear_damping", "f8"),  # 1/s: speed decays as exp(-damping * t)
        ("angular_damping", "f8"),  # 1/s
        ("groups", "u4"),  # bit mask; two bodies meet if they share a bit
        ("lock_movement", "?", 3),
        ("lock_rotation", "?", 3),
        ("track", "i4"),  # row of Snapshot.tracks, or NO_TRACK to hold still until released
        ("release", "f8"),  # whole frames; until then a dynamic body acts as a collider
        ("dormant", "?"),  # once released, stays put until something hits it
        ("animated", "?"),  # it is held to its track, or its start, as if not yet released
        ("blend", "f8"),  # frames in which it gets there when it is caught
        ("follow", "f8"),  # 0 to 1: how firmly it is drawn there while it is free
        ("surface_velocity", "f8", 3),  # m/s in the body's frame
        ("surface_spin", "f8", 3),  # rad/s of its surface about its origin; likewise
        ("first_waypoint", "i4"),  # row of Snapshot.waypoints
        ("waypoints", "i4"),  # how many its surface runs along; with none it runs straight
        ("stretch", "i4"),  # row of Snapshot.stretches, or NO_TRACK if its size never changes
        ("deforms", "?"),  # a collider whose shape's vertices are given anew for each frame
        ("is_flesh", "?"),  # if so, it is a character, and a room only for far smaller bodies
        ("emitter", "i4"),  # row of Snapshot.emitters that pours it, or NO_EMITTER
        ("due", "f8"),  # simulated s from which a poured body looks for room
        # The bodies of a figure that are dormant keep to their tracks, until one of them is hit.
        ("figure", "i4"),  # the same number for all of one, or NO_FIGURE
        ("break_speed", "f8"),  # m/s of the impact at which its glue starts to break; 0 lets go
        ("cuts_glue", "?"),  # the glued bodies that it touches lose all their bonds
    ]
)


def new_bodies(count: int) -> np.ndarray:
    """Dynamic bodies of 1 kg at the origin, with the default material."""
    bodies = np.zeros(count, BODY)
    bodies["scale"] = bodies["mass"] = bodies["rotation"][:, 0] = 1.0
    bodies["dynamic"] = True
    bodies["bounce"] = bodies["friction"] = 0.5
    bodies["groups"] = ALL_GROUPS
    bodies["track"] = bodies["stretch"] = NO_TRACK
    bodies["emitter"], bodies["figure"] = NO_EMITTER, NO_FIGURE
    bodies["break_speed"] = np.inf
    return bodies


# Kinds of joint. Fixed, ball, hinge, slider and generic joints are all settings of the six AXES.
AXES, DISTANCE, GEAR = range(3)
# A joint's axes: along those of its pivot (m, N), then about them (radians, N·m).
SLIDE_X, SLIDE_Y, SLIDE_Z, TURN_X, TURN_Y, TURN_Z = range(6)
BLOW_TIME = 0.01  # s; a joint feels its load averaged over this time, so a blow as impulse / time

# The pivot is fixed in both bodies as they start. Travel is that of the second's pivot in the axes
# of the first's, and but for `start_turn` is zero at the start. A turn is a twist about z, which
# counts whole turns, then a swing of z, whose rotation vector gives TURN_X and TURN_Y. With no
# cone, x or y takes the place of z if it alone turns, or if it turns fully and farther than z.
# DISTANCE has SLIDE_Z alone: by how much its two anchors are farther apart than at the start.
# GEAR has no axes: it ties the travel of two bodies that other joints hold.
JOINT = np.dtype(
    [
        ("kind", "i4"),
        ("first", "i4"),  # index into Snapshot.bodies, or WORLD
        ("second", "i4"),
        ("enabled", "?"),
        ("collide_joined", "?"),  # otherwise the two pass through each other while it holds
        ("position", "f8", 3),  # of the pivot; for DISTANCE and GEAR, that of the first body only
        ("rotation", "f8", 4),
        ("second_position", "f8", 3),  # DISTANCE: the second's anchor. GEAR: a point on its axis
        ("second_rotation", "f8", 4),  # GEAR: its z is the second's axis
        # The least and the most travel. Equal ones lock an axis and infinite ones free it.
        ("low", "f8", 6),
        ("high", "f8", 6),
        ("swing", "f8"),  # the most radians between the two z axes; from π on there is no cone
        ("bounce", "f8"),  # of the limits and the cone
        ("stiffness", "f8", 6),  # N/m or N·m/rad, of a spring
        ("damping", "f8", 6),  # N·s/m or N·m·s/rad
        ("rest", "f8", 6),  # the travel at which the spring is slack
        ("motor_force", "f8", 6),  # the most that a motor uses; 0 for no motor, and may be infinite
        ("motor_speed", "f8", 6),  # m/s or rad/s; at 0 the motor is a brake
        ("motor_target", "i4", 6),  # row of Snapshot.motor_targets to follow instead, or NO_TRACK
        # GEAR: the second's travel is `ratio` times the first's, so meshing wheels with like axes
        # have a negative one. Each travels about its own z, or along it if it is a rack.
        ("ratio", "f8"),
        ("is_rack", "?", 2),  # the first and the second
        ("break_force", "f8"),  # N; infinite if it never breaks
        ("break_torque", "f8"),  # N·m about the pivot; likewise
        ("start_turn", "f8", 4),  # AXES: of the second's pivot in the first's axes, at the start
    ]
)


def new_joints(count: int) -> np.ndarray:
    """Unbreakable fixed joints at the origin, from the world to the world."""
    joints = np.zeros(count, JOINT)
    joints["first"] = joints["second"] = WORLD
    joints["enabled"] = True
    joints["rotation"][:, 0] = joints["second_rotation"][:, 0] = joints["ratio"] = 1.0
    joints["swing"], joints["start_turn"][:, 0] = np.pi, 1.0
    joints["motor_target"] = NO_TRACK
    joints["break_force"] = joints["break_torque"] = np.inf
    return joints


# Glue between two bodies as they start. It has the lesser break speed of its dynamic bodies.
BOND = np.dtype(
    [
        ("first", "i4"),  # index into Snapshot.bodies; always a dynamic body
        ("second", "i4"),  # a collider anchors the first
        ("point", "f8", 3),  # the middle of the area that they share
        ("normal", "f8", 3),  # of unit length, from the second body towards the first
        ("area", "f8"),  # m², above 0
    ]
)

# The tables whose settings can change. The scene's has one row.
BODIES, JOINTS, SCENE = range(3)
SCENE_SETTINGS = np.dtype([("gravity", "f8", 3)])

# From that frame on, one number of one table has a new value.
CHANGE = np.dtype(
    [
        ("frame", "f8"),  # above 0; whole, once the snapshot is retimed
        ("row", "i4"),
        ("table", "i1"),
        ("field", "i1"),  # its place among the table's names
        ("element", "i1"),  # of a field that has several
        ("value", "f8"),
    ]
)


@dataclass(frozen=True)
class Snapshot:
    """Everything that decides a simulation's result."""

    shapes: tuple[Shape, ...]
    bodies: np.ndarray  # BODY
    frame_duration: float  # simulated seconds in each frame after those of `durations`
    gravity: tuple[float, float, float] = (0.0, 0.0, -9.81)  # m/s²
    reflect_only: bool = False  # REFLECT motion rather than PHYSICS
    use_boxes: bool = False  # AABB response rather than SPHERE
    multiply_materials: bool = False  # a pair has the products of its bounces and frictions
    quality: float = 1.0  # multiplies the number of steps in a frame
    # (tracks, samples, 7) origin and rotation of animated bodies. Sample i is at frame
    # i / samples_per_frame; there may be four in a frame, and the last pose is held.
    tracks: np.ndarray = field(default_factory=lambda: np.zeros((0, 1, 7)))
    samples_per_frame: int = 2
    # (frames, fields) force fields at each whole frame; the last row is held.
    fields: np.ndarray = field(default_factory=lambda: np.zeros((1, 0)))
    joints: np.ndarray = field(default_factory=lambda: new_joints(0))  # JOINT
    # (n, 2) jointed bodies that never collide with each other
    apart: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), int))
    # (motors, samples) the travel that each keyed motor is to have, sampled like `tracks`.
    motor_targets: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    # (bodies that change size, samples, 3, 3) maps from the scaled shape to the body as it is then,
    # in the body's frame. They are sampled like `tracks`, and may be flat or zero.
    stretches: np.ndarray = field(default_factory=lambda: np.zeros((0, 1, 3, 3)))
    # (n, 3, 3) of all curved belts, each in its body's frame: see `geometry/waypoints.py`.
    waypoints: np.ndarray = field(default_factory=lambda: np.zeros((0, 3, 3)))
    changes: np.ndarray = field(default_factory=lambda: np.zeros(0, CHANGE))  # in time order
    durations: np.ndarray = field(default_factory=lambda: np.zeros(0))  # s, or 0: the first frames
    is_slowed: bool = False  # it is shown in slow motion, so paths need a knot at every step
    # See `emitters.py`. Their times are simulated seconds, which retiming leaves as they are.
    emitters: np.ndarray = field(default_factory=lambda: np.zeros(0))
    emitter_samples: np.ndarray = field(default_factory=lambda: np.zeros((1, 0)))
    emitter_triangles: np.ndarray = field(default_factory=lambda: np.zeros((0, 3, 3)))
    bonds: np.ndarray = field(default_factory=lambda: np.zeros(0, BOND))  # one for a pair at most

    def duration_of(self, frame: int) -> float:
        """Simulated seconds from that frame to the next."""
        is_listed = 0 <= frame < len(self.durations)
        return float(self.durations[frame]) if is_listed else self.frame_duration


# Velocities are per simulated second. Origin = position - rotation * Start.centres[body].
STATE = np.dtype(
    [
        ("position", "f4", 3),  # of the centre of mass
        ("rotation", "f4", 4),
        ("velocity", "f4", 3),
        ("spin", "f4", 3),
    ]
)

# A corner in one body's path. Between knots and whole frames the path is smooth.
KNOT = np.dtype(
    [
        ("time", "f8"),
        ("body", "i4"),
        ("position", "f4", 3),
        ("rotation", "f4", 4),
        ("velocity_before", "f4", 3),
        ("spin_before", "f4", 3),
        ("velocity", "f4", 3),
        ("spin", "f4", 3),
    ]
)

IMPACT = np.dtype(
    [
        ("time", "f8"),
        ("first", "i4"),  # always a dynamic body
        ("second", "i4"),
        ("point", "f4", 3),
        ("normal", "f4", 3),  # from the second body towards the first
        ("speed", "f4"),  # of approach along the normal, m/s
        ("impulse", "f4"),  # N·s
    ]
)


BREAK = np.dtype(
    [
        ("time", "f8"),
        ("joint", "i4"),  # index into Snapshot.joints
        ("point", "f4", 3),  # where its pivot was
        ("force", "f4"),  # N that it felt; times BLOW_TIME, that is the impulse of the blow
        ("torque", "f4"),  # N·m
        ("speed", "f4"),  # m/s that this impulse gives the two bodies, relative to each other
    ]
)

# Why a bond broke: by an impact, under its load, by a cutter, or since its glue let go.
STRUCK, OVERLOADED, CUT, LET_GO = range(4)
FRACTURE = np.dtype(
    [
        ("time", "f8"),
        ("bond", "i4"),  # index into Snapshot.bonds; each breaks once at most
        ("cause", "i4"),
        ("point", "f4", 3),  # where it was
        ("speed", "f4"),  # m/s of the impact that broke it, or else its break speed
    ]
)

# What a joint feels, and compares with its breaking force and torque.
JOINT_LOAD = np.dtype([("force", "f4"), ("torque", "f4"), ("broken", "?")])  # N, N·m

# A poured body appears or ends.
PASSAGE = np.dtype([("time", "f8"), ("body", "i4"), ("is_end", "?")])


@dataclass(frozen=True)
class Frame:
    """The world at one whole frame, and what happened since the frame before."""

    states: np.ndarray  # STATE, one per body
    knots: np.ndarray  # KNOT, ordered by body, then time
    impacts: np.ndarray  # IMPACT, in time order
    set_aside: np.ndarray  # bodies that went NaN or left the world; they keep their last good pose
    # (n, 2) a body, and one that it could not be kept out of; itself, if that is not known.
    unresolved: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int32))
    breaks: np.ndarray = field(default_factory=lambda: np.zeros(0, BREAK))  # in time order
    joint_loads: np.ndarray = field(default_factory=lambda: np.zeros(0, JOINT_LOAD))  # per joint
    passages: np.ndarray = field(default_factory=lambda: np.zeros(0, PASSAGE))
    # Per body, if any are poured: it has not been there since the frame before. Its state is zero.
    absent: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    fractures: np.ndarray = field(default_factory=lambda: np.zeros(0, FRACTURE))  # in time order


@dataclass(frozen=True)
class Start:
    """What is known before the first step."""

    frame: Frame
    centres: np.ndarray  # (bodies, 3) centre of mass in each body's frame, `scale` applied
    overlaps: np.ndarray  # (n, 2) bodies that start inside each other
    rooms: np.ndarray  # colliders that a body starts in, and that touch it by their true surface
    rounds: np.ndarray  # bodies whose turned surface has no facets
