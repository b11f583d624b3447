"""Turns an object's settings into rows of the engine's body table, and their keys into changes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...engine import changes
from ...engine.maths import rotations
from ...engine.model import BODIES, NO_TRACK, new_bodies
from ..blender import nla
from ..fitting.forms import Form
from .belts import NO_WAYPOINTS
from .keyed import KeyedValues
from .tracks import SAMPLES_PER_FRAME

_COPIED = ("bounce", "friction", "rolling_resistance", "linear_damping", "angular_damping")
_NUMBERS = (
    *(*_COPIED, "mass", "use_density", "density", "animated", "blend_frames", "follow"),
    *("start_on_hit", "use_custom_centre", "use_local_axes", "use_start_frame", "start_frame"),
)
_VECTORS = (
    *("velocity", "spin", "centre_of_mass", "surface_velocity", "surface_spin"),
    *("lock_location", "lock_rotation", "groups"),
)

Settings = dict[str, np.ndarray]  # by their names in `obj.collide`, with a row for each body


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
    values: Settings = field(default_factory=dict)  # in place of the object's own
    waypoints: np.ndarray = field(default_factory=lambda: NO_WAYPOINTS)  # of a curved belt
    # (n,) of bodies that are the parts of one whole, and share its mass out by these.
    volumes: np.ndarray | None = None
    # For each form of such a whole, what the tolerance of its fit is multiplied by.
    coarseness: np.ndarray | None = None


def numbered(members: Sequence[Member]) -> list[tuple[Member, range]]:
    """Each member with its rows of the body table."""
    ends = itertools.accumulate(len(member.scales) for member in members)
    return [(member, range(end - len(member.scales), end)) for member, end in zip(members, ends)]


def release_of(obj: bpy.types.Object, start: int) -> int | None:
    """Frames after the start at which a dynamic body leaves its own animation, if it has any."""
    settings = obj.collide
    return max(settings.start_frame - start, 0) if settings.use_start_frame else None


def may_be_led(obj: bpy.types.Object) -> bool:
    """By its own animation, at any time."""
    settings = obj.collide
    if settings.role == "COLLIDER" or settings.animated or settings.follow:
        return True
    return not nla.animated_paths(obj).isdisjoint(("collide.animated", "collide.follow"))


def may_be_held(obj: bpy.types.Object) -> bool:
    return obj.collide.use_start_frame or may_be_led(obj)


class BodyReader:
    def __init__(
        self, members: Sequence[Member], keyed: KeyedValues, stretches: Mapping[Any, np.ndarray]
    ) -> None:
        self._members, self._keyed = members, keyed
        self._counts = [len(member.scales) for member in members]
        own = [member.obj.collide for member in members]
        read = {name: self._spread([getattr(each, name) for each in own]) for name in _NUMBERS}
        read |= {name: self._spread(_vectors(own, name)) for name in _VECTORS}
        read["dynamic"] = self._spread([each.role == "DYNAMIC" for each in own])
        read["volume"], read["share"] = np.zeros(sum(self._counts)), np.ones(sum(self._counts))
        self._settings: Settings = read
        # For each keyed setting, its bodies and their first columns among the keyed values.
        self._links: dict[str, list[tuple[range, int]]] = {}
        for member, rows in numbered(members):
            if member.values or member.obj in keyed.columns or member.obj.collide.use_density:
                self._adjust(member, rows)
            if member.obj in stretches:  # it weighs what it would at its largest
                read["volume"][rows] *= np.abs(np.linalg.det(stretches[member.obj])).max()

    def table(
        self,
        start: int,
        tracks: np.ndarray,
        track_of: Mapping[Any, int],
        stretch_of: Mapping[Any, int],
    ) -> np.ndarray:
        """At the start, with every field but `shape`."""
        members, read, bodies = self._members, self._settings, new_bodies(sum(self._counts))
        if not members:
            return bodies
        _take(read, self._linked(np.arange(len(bodies))), self._keyed.values[0])
        _put_keyable(bodies, read)
        for name, source in (
            ("scale", "scales"),
            ("position", "positions"),
            ("rotation", "rotations"),
        ):
            bodies[name] = np.concatenate([getattr(member, source) for member in members])
        dynamic = bodies["dynamic"] = read["dynamic"]
        bodies["dormant"] = read["start_on_hit"] & dynamic
        waits = read["use_start_frame"] & dynamic
        bodies["release"] = np.maximum(read["start_frame"] - start, 0) * waits
        for name, row_of in (("track", track_of), ("stretch", stretch_of)):
            bodies[name] = self._spread([row_of.get(member.obj, NO_TRACK) for member in members])
        counts = np.array([len(member.waypoints) for member in members])
        bodies["waypoints"] = self._spread(counts.tolist())
        bodies["first_waypoint"] = self._spread((np.cumsum(counts) - counts).tolist())
        for name in ("velocity", "spin"):
            bodies[name][dynamic] = read[name][dynamic]

        centred = bodies["has_centre"] = read["use_custom_centre"] & dynamic
        linears = np.concatenate([member.linears for member in members])[centred]
        centres = np.einsum("nij,nj->ni", linears, read["centre_of_mass"][centred])
        bodies["centre"][centred] = centres / bodies["scale"][centred, None]
        _turn_to_world(bodies, np.flatnonzero(read["use_local_axes"]), tracks)
        return bodies

    def changes(self, bodies: np.ndarray) -> Iterator[np.ndarray]:
        """What keys do to that table later."""
        if not self._links:
            return
        keyed = self._keyed
        rows = np.unique(np.concatenate([own for each in self._links.values() for own, _ in each]))
        read = {name: values[rows] for name, values in self._settings.items()}
        links, before = self._linked(rows), bodies[rows]
        for index in keyed.turns(member.obj for member in self._members).tolist():
            after = before.copy()
            _take(read, links, keyed.values[index])
            _put_keyable(after, read)
            yield changes.differences(keyed.times[index], BODIES, rows, before, after)
            before = after

    def _spread(self, values: Sequence[Any] | np.ndarray) -> np.ndarray:
        return np.repeat(np.array(values), self._counts, axis=0)

    def _adjust(self, member: Member, rows: range) -> None:
        read = self._settings
        for name, values in member.values.items():
            read[name][rows] = values
        read["use_start_frame"][rows] |= "start_frame" in member.values
        read["use_density"][rows] &= "mass" not in member.values
        if member.volumes is not None:
            read["volume"][rows] = member.volumes
            read["share"][rows] = member.volumes / member.volumes.sum()
        elif (read["use_density"][rows] & read["dynamic"][rows]).any():
            volumes = np.array([form.volume for form in member.forms])[member.form_of_body]
            read["volume"][rows] = volumes * member.scales**3
        for path, columns in self._keyed.columns.get(member.obj, {}).items():
            name = path.removeprefix("collide.")
            if name in read and name not in member.values and rows:
                self._links.setdefault(name, []).append((rows, columns.start))

    def _linked(self, among: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each keyed setting, its places among those bodies, and the columns that they take."""
        linked = {}
        for name, links in self._links.items():
            rows, firsts = zip(*links)
            shape = self._settings[name].shape[1:]
            columns = np.add.outer(
                np.repeat(firsts, [*map(len, rows)]), np.indices(shape).sum(axis=0)
            )
            linked[name] = np.searchsorted(among, np.concatenate(rows)), columns.astype(int)
        return linked


def _vectors(settings: Sequence[Any], name: str) -> np.ndarray:
    """They are slow to read, and most are never set."""
    if not settings:
        return np.zeros(0)
    vectors = np.tile(settings[0].bl_rna.properties[name].default_array, (len(settings), 1))
    for row, each in enumerate(settings):
        if each.is_property_set(name):
            vectors[row] = getattr(each, name)[:]
    return vectors


def _take(
    read: Settings, links: Mapping[str, tuple[np.ndarray, np.ndarray]], values: np.ndarray
) -> None:
    for name, (rows, columns) in links.items():
        read[name][rows] = values[columns]


def _put_keyable(bodies: np.ndarray, read: Settings) -> None:
    dynamic = read["dynamic"]
    for name in (*_COPIED, "surface_velocity", "surface_spin", "lock_rotation"):
        bodies[name] = read[name]
    bodies["lock_movement"] = read["lock_location"]
    bodies["groups"] = read["groups"] @ (1 << np.arange(read["groups"].shape[1]))
    by_density = read["use_density"] & dynamic
    masses = read["density"] * read["volume"], read["mass"] * read["share"]
    bodies["mass"] = np.where(by_density, *masses)
    for name, source in (("animated", "animated"), ("blend", "blend_frames"), ("follow", "follow")):
        bodies[name] = read[source] * dynamic


def _turn_to_world(bodies: np.ndarray, rows: np.ndarray, tracks: np.ndarray) -> None:
    """Local axes are those that the body has when it is let go."""
    chosen = bodies[rows]
    turns, tracked = chosen["rotation"], chosen["track"] != NO_TRACK
    samples = np.minimum(chosen["release"] * SAMPLES_PER_FRAME, tracks.shape[1] - 1).astype(int)
    turns[tracked] = tracks[chosen["track"][tracked], samples[tracked], 3:]
    for name in ("velocity", "spin"):
        bodies[name][rows] = rotations.rotate(turns, chosen[name])
