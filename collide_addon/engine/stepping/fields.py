"""Force fields like Blender's, in physical units. Plain NumPy, so Blender may import it."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from ..maths.arrays import directions, dots, lengths


class Kind(IntEnum):
    """What a field's `strength` does."""

    FORCE = 0  # N, away from the source
    GRAVITATION = 1  # N·m², away from the source with the inverse square of the distance
    WIND = 2  # N, along the axis
    VORTEX = 3  # N/m, around the axis
    TURBULENCE = 4  # N, times a smooth noise
    HARMONIC = 5  # N/m, a spring to the source
    DRAG = 6  # N·s²/m², against the velocity and with its square


class FieldShape(IntEnum):
    """What distances are measured from."""

    POINT = 0
    LINE = 1  # the axis
    PLANE = 2  # normal to the axis


class Falloff(IntEnum):
    """What `fade` and `side_fade` are functions of."""

    SPHERE = 0  # the distance from the source; there is no side fade
    TUBE = 1  # the distance along the axis, and the distance from it
    CONE = 2  # the distance along the axis, and the angle from it in degrees


# A fade (near, far, power) is 1 up to near, (1 + x − near)^−power beyond, and 0 past far.
NO_FADE = (0.0, np.inf, 0.0)

FIELD = np.dtype(
    [
        ("kind", "i4"),
        ("source", "i4"),
        ("position", "f8", 3),
        ("axis", "f8", 3),  # unit length
        ("strength", "f8"),
        ("inflow", "f8"),  # N/m, a vortex's pull towards its axis; fades twice as fast
        ("drag", "f8"),  # N·s/m, fading with the field
        ("damping", "f8"),  # N·s/m, in full wherever the field reaches at all
        ("size", "f8"),  # a spring's rest length, or the width of turbulent eddies
        ("noise_origin", "f8", 3),
        ("side", "i4"),  # +1 or −1 to act only on that side along the axis
        ("falloff", "i4"),
        ("fade", "f8", 3),
        ("side_fade", "f8", 3),
    ]
)
_BLENDED = ("position", "axis", "strength", "inflow", "drag", "damping", "size", "noise_origin")

_OCTAVES = 2.0 ** np.arange(3)
_CELL_CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T
_EDGE_DIRECTIONS = np.array(
    [np.roll((a, b, 0.0), shift) for a in (-1, 1) for b in (-1, 1) for shift in range(3)]
)
_NOISE_PERIOD = 32  # cells; the legacy generator's stream is the same in every NumPy
_GRADIENTS = _EDGE_DIRECTIONS[np.random.RandomState(0).randint(12, size=(_NOISE_PERIOD,) * 3)]


def field_accelerations(
    fields: np.ndarray,
    time_in_frames: float,
    positions: np.ndarray,
    velocities: np.ndarray,
    masses: np.ndarray,
    step_seconds: float,
    gravity: ArrayLike = (0.0, 0.0, 0.0),
) -> np.ndarray:
    """The mean acceleration by all fields over a step that begins with the given motion.

    Held for the step, it is stable however stiff a drag or spring is. `gravity` is not part of the
    result; knowing it makes terminal speeds and hanging lengths exact at any step length.
    """
    count = len(positions)
    if fields.shape[1] == 0:
        return np.zeros((count, 3))
    # Forces are taken half a step ahead, which keeps orbits and oscillations from gaining energy.
    midway = positions + 0.5 * step_seconds * velocities
    speeds = lengths(velocities)
    forces = np.zeros((count, 3))
    linear, quadratic, stiffness = np.zeros((3, count))
    for field in _fields_at(fields, time_in_frames):
        offsets = midway - field["position"]
        from_source = _from_source(field, offsets)
        share = _share(field, offsets, from_source)
        linear += field["drag"] * share + field["damping"] * (share > 0.0)
        if field["kind"] == Kind.DRAG:
            quadratic += field["strength"] * share * speeds
            continue
        forces += (field["strength"] * share)[:, None] * _pattern(field, offsets, from_source)
        if field["kind"] == Kind.HARMONIC:
            stiffness += field["strength"] * share
        elif field["kind"] == Kind.VORTEX:
            pull = field["inflow"] * share**2
            forces -= pull[:, None] * from_source
            stiffness += pull

    instant = (forces - (linear + quadratic)[:, None] * velocities) / masses[:, None] + gravity
    # Drag alone is solved exactly, springs by the implicit midpoint rule.
    per_mass = step_seconds / masses
    decay = np.maximum(linear * per_mass, 1e-12)
    mean = -np.expm1(-decay) / decay
    resistance = np.maximum(quadratic, 0.0) + 0.25 * step_seconds * np.maximum(stiffness, 0.0)
    return instant * (mean / (1.0 + mean * per_mass * resistance))[:, None] - gravity


def _fields_at(fields: np.ndarray, time: float) -> np.ndarray:
    index = max(int(time), 0)
    if index >= len(fields) - 1:
        return fields[-1]
    blend, following = fields[index].copy(), fields[index + 1]
    for name in _BLENDED:
        blend[name] += (time - index) * (following[name] - blend[name])
    blend["axis"] = directions(blend["axis"])
    return blend


def _divide(vectors: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    """Zero where the divisor is: a field has no direction on its own source."""
    return vectors / np.where(divisors > 0.0, divisors, np.inf)[:, None]


def _from_source(field: np.void, offsets: np.ndarray) -> np.ndarray:
    """The vectors from the nearest point of the field's source."""
    if field["source"] == FieldShape.POINT:
        return offsets
    along = np.outer(dots(offsets, field["axis"]), field["axis"])
    return along if field["source"] == FieldShape.PLANE else offsets - along


def _fade(values: np.ndarray, fade: np.ndarray) -> np.ndarray:
    near, far, power = fade
    return (values <= far) * (1.0 + np.maximum(values - near, 0.0)) ** -power


def _share(field: np.void, offsets: np.ndarray, from_source: np.ndarray) -> np.ndarray:
    """How much of the field's strength reaches each body, from 0 to 1."""
    along = dots(offsets, field["axis"])
    if field["falloff"] == Falloff.SPHERE:
        share = _fade(lengths(from_source), field["fade"])
    else:
        aside = lengths(offsets - np.outer(along, field["axis"]))
        if field["falloff"] == Falloff.CONE:
            aside = np.degrees(np.arctan2(aside, along))
        share = _fade(np.abs(along), field["fade"]) * _fade(aside, field["side_fade"])
    return share * (field["side"] * along >= 0.0)


def _pattern(field: np.void, offsets: np.ndarray, from_source: np.ndarray) -> np.ndarray:
    """The force on each body per unit of strength, before falloff."""
    kind = field["kind"]
    if kind == Kind.WIND:
        return field["axis"]
    if kind == Kind.TURBULENCE:
        points = offsets + field["position"] - field["noise_origin"]
        return _turbulence(points / (field["size"] or 1.0))
    distances = lengths(from_source)
    if kind == Kind.VORTEX:
        return directions(np.cross(field["axis"], offsets)) * distances[:, None]
    if kind == Kind.HARMONIC:
        return field["size"] * _divide(from_source, distances) - from_source
    return _divide(from_source, distances**3 if kind == Kind.GRAVITATION else distances)


def _turbulence(points: np.ndarray) -> np.ndarray:
    """Three octaves of noise for each component, each reading the coordinates in another order."""
    shuffled = points[:, [[0, 1, 2], [1, 2, 0], [2, 0, 1]]]
    noise = _gradient_noise(shuffled[:, :, None, :] * _OCTAVES[:, None])
    return (noise / _OCTAVES).sum(axis=-1) / (1.0 / _OCTAVES).sum()


def _gradient_noise(points: np.ndarray) -> np.ndarray:
    """Perlin's improved noise (2002) at (..., 3) points."""
    cells = np.floor(np.nan_to_num(points))[..., None, :]
    offsets = points[..., None, :] - cells - _CELL_CORNERS
    corners = ((cells + _CELL_CORNERS) % _NOISE_PERIOD).astype(np.intp)
    gradients = _GRADIENTS[corners[..., 0], corners[..., 1], corners[..., 2]]
    near = 1.0 - np.abs(offsets)
    weights = (near * near * near * (near * (6.0 * near - 15.0) + 10.0)).prod(axis=-1)
    return np.einsum("...c,...ci,...ci->...", weights, gradients, offsets)
