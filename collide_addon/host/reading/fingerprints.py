"""A number for all that decides a simulation's first frames, fit to be kept in a file.

Unlike a plan's digest, it does not depend on the order of the scene's objects or on how far
their animation happens to have been sampled. So each row is hashed with what its indices point
to in their place, and rows are summed.
"""

from __future__ import annotations

import functools
import zlib
from collections.abc import Iterator

import bpy
import numpy as np

from ...engine.emitters import NO_BODY
from ...engine.model import BODIES, JOINTS, NO_EMITTER, NO_FIGURE, Snapshot
from ..blender import actions, likeness, nla
from .plan import Plan
from .skins import Skin

_STRIP_SETTINGS = (
    *("frame_start", "frame_end", "action_frame_start", "action_frame_end", "scale", "repeat"),
    *("blend_type", "blend_in", "blend_out", "extrapolation", "use_reverse", "mute"),
)
_NOISE = 1e-12  # what rounding leaves of a zero


def fingerprint(plan: Plan, frames: int) -> str:
    """Of that many frames after the start, for which the plan must have been read."""
    snapshot, pace = plan.snapshot, plan.pace
    samples = frames * snapshot.samples_per_frame + 1
    bodies = _bodies(plan, samples)
    is_due = snapshot.bodies["due"] < pace.elapsed(frames) * snapshot.frame_duration
    joints = _rows(
        snapshot.joints,
        first=_looked_up(bodies, snapshot.joints["first"]),
        second=_looked_up(bodies, snapshot.joints["second"]),
        motor_target=_looked_up(
            _rows(snapshot.motor_targets[:, :samples]), snapshot.joints["motor_target"]
        ),
    )
    changes = snapshot.changes[snapshot.changes["frame"] < frames]
    changed = np.zeros(len(changes), np.uint64)
    for table, rows in ((BODIES, bodies), (JOINTS, joints)):
        changed[changes["table"] == table] = rows[changes["row"][changes["table"] == table]]
    parts = (
        bodies[is_due | (snapshot.bodies["emitter"] == NO_EMITTER)],
        joints,
        _rows(changes, row=changed),
        _mixed(bodies[snapshot.bonds["first"]] + bodies[snapshot.bonds["second"]]),
        _rows(snapshot.fields[: frames + 1].T),
        _rows(snapshot.waypoints),
        _rows(snapshot.emitter_triangles),
        _rows(np.column_stack(pace)[pace.frames <= frames]),
        _rows(np.array([[plan.timeline.start, *_scene_settings(snapshot)]])),
        _mixed(np.array([*map(_acting, plan.skins.skins if plan.skins else ())], np.uint64)),
    )
    return f"{_rows(np.array([[part.sum() for part in parts]]))[0]:016x}"


def _scene_settings(snapshot: Snapshot) -> tuple[float, ...]:
    switches = snapshot.reflect_only, snapshot.use_boxes, snapshot.multiply_materials
    return snapshot.frame_duration, snapshot.quality, *snapshot.gravity, *switches


def _bodies(plan: Plan, samples: int) -> np.ndarray:
    snapshot, table = plan.snapshot, plan.snapshot.bodies
    forms = [
        np.array([int(form.key[:15], 16) for form in member.forms], np.uint64)[member.form_of_body]
        for member in plan.members
    ]
    surfaces = [(each.margin, each.may_be_round, each.leaves_touch) for each in snapshot.shapes]
    shapes = _rows(np.reshape(surfaces, (-1, 3)))
    leaves = (each.leaves.astype("f4").tobytes() for each in snapshot.shapes)
    shapes += np.fromiter(map(zlib.crc32, leaves), np.uint64)
    return _rows(
        table,
        shape=np.concatenate([np.zeros(0, np.uint64), *forms]) + shapes[table["shape"]],
        track=_looked_up(_motions(snapshot.tracks[:, :samples]), table["track"]),
        stretch=_looked_up(_motions(snapshot.stretches[:, :samples]), table["stretch"]),
        emitter=_looked_up(_emitters(snapshot, samples), table["emitter"]),
        figure=table["figure"] != NO_FIGURE,
        first_waypoint=table["waypoints"],
    )


def _emitters(snapshot: Snapshot, samples: int) -> np.ndarray:
    if not len(table := snapshot.emitters):
        return np.zeros(0, np.uint64)
    ranges = {name: np.ptp(table[name], axis=1) for name in ("patches", "zone")}
    bodies = {name: table[name] != NO_BODY for name in ("body", "zone_body")}
    return _rows(table, **ranges, **bodies) + _rows(snapshot.emitter_samples[:samples].T)


def _motions(sampled: np.ndarray) -> np.ndarray:
    """Zero for what has not moved yet, as for what never does."""
    moves = (sampled != sampled[:, :1]).any(axis=tuple(range(1, sampled.ndim)))
    return _rows(sampled) * moves


@functools.lru_cache(maxsize=16)  # a skin is replaced when what it depends on is edited
def _acting(skin: Skin) -> int:
    """The keys that deform it, as its samples are not in the snapshot."""
    animated = (block for block in skin.source.blocks if getattr(block, "animation_data", None))
    return sum(number for block in animated for number in _animation(block))


def _animation(block: bpy.types.ID) -> Iterator[int]:
    for curve in nla.keyed_curves(block):
        yield zlib.crc32(b"".join(actions.curve_contents(curve)[0]), curve.mute)
    for track in nla.tracks_of(block):
        for strip in nla.clips_in(track.strips):
            settings = [getattr(strip, name) for name in _STRIP_SETTINGS]
            yield likeness.digest_of((track.mute, track.is_solo, settings))


def _looked_up(hashes: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """An index of -1 points to nothing."""
    return np.append(hashes, np.uint64(0))[indices]


def _rows(array: np.ndarray, **replaced: np.ndarray) -> np.ndarray:
    """A hash of each row, with those fields in the place of its own."""
    if array.dtype.names:
        fields = (
            _mixed(_rows(replaced.get(name, array[name])) + np.uint64(zlib.crc32(name.encode())))
            for name in array.dtype.names
        )
        return functools.reduce(np.add, fields)
    values = array.reshape(len(array), int(np.prod(array.shape[1:])))
    if values.dtype.kind == "f":  # to the precision of Blender's own numbers
        with np.errstate(over="ignore"):
            values = np.where(np.abs(values) < _NOISE, 0.0, values).astype("f4").view("u4")
    places = _mixed(np.arange(1, values.shape[1] + 1, dtype=np.uint64))
    return _mixed(values.astype(np.uint64) + places).sum(axis=1)


def _mixed(numbers: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser: each bit of a number changes half of the result's."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers
