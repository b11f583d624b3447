"""What goes into a simulation and what comes out. Plain NumPy, so Blender may import it.

Lengths are Blender units, quaternions are (w, x, y, z), and vectors are in world axes unless said
otherwise. Time is counted in frames from the simulation's start. A body's own frame has the
object's origin and rotation; scale, shear and mirroring are already applied to its shape.
"""

from __future__ import annotations

import functools
import hashlib
from dataclasses import dataclass, field

import numpy as np

ALL_GROUPS = 0xFFFFFFFF
NO_TRACK = -1


@dataclass(frozen=True)
class Shape:
    """The geometry that one or more bodies share, in the body's own frame."""

    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3) indices into vertices
    # (k, 4) x, y, z, r with radius scale and margin applied. With none, the true surface touches.
    leaves: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    margin: float = 0.0  # thickens the true surface; leaves already include it
    may_be_round: bool = False  # a true surface that is turned, with enough sides, has no facets

    @functools.cached_property
    def digest(self) -> bytes:
        """Equal for equal shapes."""
        sizes = self.margin, self.may_be_round, len(self.vertices), len(self.leaves)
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
    ]
)


def new_bodies(count: int) -> np.ndarray:
    """Dynamic bodies of 1 kg at the origin, with the default material."""
    bodies = np.zeros(count, BODY)
    bodies["scale"] = bodies["mass"] = bodies["rotation"][:, 0] = 1.0
    bodies["dynamic"] = True
    bodies["bounce"] = bodies["friction"] = 0.5
    bodies["groups"] = ALL_GROUPS
    bodies["track"] = NO_TRACK
    return bodies


@dataclass(frozen=True)
class Snapshot:
    """Everything that decides a simulation's result."""

    shapes: tuple[Shape, ...]
    bodies: np.ndarray  # BODY
    frame_duration: float  # simulated seconds in one frame, time scale included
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


@dataclass(frozen=True)
class Frame:
    """The world at one whole frame, and what happened since the frame before."""

    states: np.ndarray  # STATE, one per body
    knots: np.ndarray  # KNOT, ordered by body, then time
    impacts: np.ndarray  # IMPACT, in time order
    set_aside: np.ndarray  # bodies that went NaN or left the world; they keep their last good pose
    # (n, 2) a body, and one that it could not be kept out of; itself, if that is not known.
    unresolved: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int32))


@dataclass(frozen=True)
class Start:
    """What is known before the first step."""

    frame: Frame
    centres: np.ndarray  # (bodies, 3) centre of mass in each body's frame, `scale` applied
    overlaps: np.ndarray  # (n, 2) bodies that start inside each other
    rooms: np.ndarray  # colliders that a body starts in, and that touch it by their true surface
    rounds: np.ndarray  # bodies whose turned surface has no facets
