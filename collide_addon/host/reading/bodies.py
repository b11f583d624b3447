"""Turns an object's settings into rows of the engine's body table."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...engine.maths import rotations
from ...engine.model import NO_TRACK, new_bodies
from ..fitting.forms import Form
from .tracks import SAMPLES_PER_FRAME

_COPIED = (
    *("mass", "bounce", "friction", "rolling_resistance", "linear_damping", "angular_damping"),
    *("start_on_hit", "use_custom_centre", "use_density", "density", "use_local_axes"),
)
_VECTORS = ("velocity", "spin", "centre_of_mass", "lock_location", "lock_rotation", "groups")


@dataclass
class Member:
    """An object in the simulation. A crowd has many bodies, and any other object one."""

    obj: bpy.types.Object
    forms: Sequence[Form]
    form_of_body: np.ndarray  # (n,) indices into forms
    scales: np.ndarray  # (n,) from fit space to the world
    positions: np.ndarray  # (n, 3)
    rotations: np.ndarray  # (n, 4)
    linears: np.ndarray  # (n, 3, 3)
    is_crowd: bool = False


def numbered(members: Sequence[Member]) -> list[tuple[Member, range]]:
    """Each member with its rows of the body table."""
    ends = itertools.accumulate(len(member.scales) for member in members)
    return [(member, range(end - len(member.scales), end)) for member, end in zip(members, ends)]


def release_of(obj: bpy.types.Object, start: int) -> int | None:
    """Frames after the start at which a dynamic body leaves its own animation, if it has any."""
    settings = obj.collide
    return max(settings.start_frame - start, 0) if settings.use_start_frame else None


def body_table(
    members: Sequence[Member], start: int, tracks: np.ndarray, track_of: dict[Any, int]
) -> np.ndarray:
    """Every field but `shape`."""
    counts = [len(member.scales) for member in members]
    bodies = new_bodies(sum(counts))
    if not members:
        return bodies
    settings = [member.obj.collide for member in members]

    def spread(values: Sequence[Any]) -> np.ndarray:
        return np.repeat(np.array(values), counts, axis=0)

    read = {name: spread([getattr(each, name) for each in settings]) for name in _COPIED}
    read |= {name: spread([getattr(each, name)[:] for each in settings]) for name in _VECTORS}
    for name in set(read).intersection(bodies.dtype.names or ()) - {"groups"}:
        bodies[name] = read[name]
    for name, source in (("scale", "scales"), ("position", "positions"), ("rotation", "rotations")):
        bodies[name] = np.concatenate([getattr(member, source) for member in members])
    dynamic = bodies["dynamic"] = spread([each.role == "DYNAMIC" for each in settings])
    bodies["groups"] = read["groups"] @ (1 << np.arange(read["groups"].shape[1]))
    bodies["lock_movement"] = read["lock_location"]
    bodies["dormant"] = read["start_on_hit"] & dynamic
    bodies["release"] = spread([release_of(each.obj, start) or 0 for each in members]) * dynamic
    bodies["track"] = spread([track_of.get(member.obj, NO_TRACK) for member in members])
    bodies["velocity"][~dynamic] = bodies["spin"][~dynamic] = 0.0

    centred = bodies["has_centre"] = read["use_custom_centre"] & dynamic
    linears = np.concatenate([member.linears for member in members])[centred]
    centres = np.einsum("nij,nj->ni", linears, read["centre_of_mass"][centred])
    bodies["centre"][centred] = centres / bodies["scale"][centred, None]

    _turn_to_world(bodies, np.flatnonzero(read["use_local_axes"]), tracks)
    for member, own in numbered(members):
        if read["use_density"][own.start] and dynamic[own.start]:
            volumes = np.array([form.volume for form in member.forms])[member.form_of_body]
            bodies["mass"][own] = read["density"][own] * volumes * member.scales**3
    return bodies


def _turn_to_world(bodies: np.ndarray, rows: np.ndarray, tracks: np.ndarray) -> None:
    """Local axes are those that the body has when it is let go."""
    chosen = bodies[rows]
    turns, tracked = chosen["rotation"], chosen["track"] != NO_TRACK
    samples = np.minimum(chosen["release"] * SAMPLES_PER_FRAME, tracks.shape[1] - 1).astype(int)
    turns[tracked] = tracks[chosen["track"][tracked], samples[tracked], 3:]
    for name in ("velocity", "spin"):
        bodies[name][rows] = rotations.rotate(turns, chosen[name])
