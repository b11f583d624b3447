"""How long two snapshots run alike. Plain NumPy."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from .. import changes, emitters
from ..model import BODIES, BODY, NO_FIGURE, NO_TRACK, Snapshot
from ..stretches import are_even

_COMPARED_IN_TIME = (
    *("shapes", "bodies", "tracks", "stretches", "fields", "joints", "motor_targets"),
    *("changes", "durations", "emitter_samples"),
)
# Until a body is released it is a collider, and these play no part.
_FROM_RELEASE = (
    *("release", "dormant", "velocity", "spin", "mass", "linear_damping", "angular_damping"),
    "lock_rotation",
)


def last_shared_frame(old: Snapshot, new: Snapshot) -> float:
    """Up to this frame both give the same states. Negative if they differ from the start."""
    settings = [each.name for each in dataclasses.fields(new) if each.name not in _COMPARED_IN_TIME]
    if (
        len(old.bodies) != len(new.bodies)
        or any(not np.array_equal(getattr(old, name), getattr(new, name)) for name in settings)
        or not np.array_equal(_shapes_of(old), _shapes_of(new))
        or old.joints.tobytes() != new.joints.tobytes()
        or old.fields.shape[1] != new.fields.shape[1]
        or len(old.motor_targets) != len(new.motor_targets)
    ):
        return -1
    durations = (np.append(each.durations, each.frame_duration)[:, None] for each in (old, new))
    return min(
        _last_shared_setting(old, new),
        _last_shared_change(old.changes, new.changes),
        _first_difference(*durations),
        emitters.last_shared_frame(old, new),
        _first_difference(old.fields, new.fields) - 1,
        _frame_before(_first_difference(old.motor_targets.T, new.motor_targets.T), new),
        _frame_before(_first_different_sample(old, new), new),
    )


def _last_shared_setting(old: Snapshot, new: Snapshot) -> float:
    last, releases = math.inf, np.minimum(old.bodies["release"], new.bodies["release"])
    for name in set(BODY.names or ()) - {"shape", "track", "stretch"}:
        differs = (old.bodies[name] != new.bodies[name]).reshape(len(releases), -1).any(axis=1)
        if differs.any():
            last = min(last, releases[differs].min() - 1 if name in _FROM_RELEASE else -1)
    return float(last)


def _last_shared_change(old: np.ndarray, new: np.ndarray) -> float:
    count = min(len(old), len(new))
    first = int(np.append(old[:count] != new[:count], True).argmax())
    frames = (each["frame"][first] for each in (old, new) if first < len(each))
    return float(min(frames, default=math.inf)) - 1


def _first_different_sample(old: Snapshot, new: Snapshot) -> float:
    """Of the tracks and stretches, where they count."""
    first, old_rows, new_rows = math.inf, old.bodies, new.bodies
    ever = changes.extremes(new_rows, new.changes[new.changes["table"] == BODIES], np.maximum)
    is_led = ~ever["dynamic"] | ever["animated"] | (ever["follow"] > 0.0)
    is_led |= ever["figure"] != NO_FIGURE
    releases = np.minimum(old_rows["release"], new_rows["release"])
    for body in np.flatnonzero(np.maximum(old_rows["track"], new_rows["track"]) != NO_TRACK):
        sample = _first_difference(_track_of(old, body), _track_of(new, body))
        if is_led[body] or sample <= releases[body] * new.samples_per_frame:
            first = min(first, sample)
    for body in np.flatnonzero(np.maximum(old_rows["stretch"], new_rows["stretch"]) != NO_TRACK):
        if min(old_rows["stretch"][body], new_rows["stretch"][body]) == NO_TRACK:
            return 0  # its shape is prepared differently
        pair = [each.stretches[each.bodies["stretch"][body]] for each in (old, new)]
        if are_even(pair[0][None]) != are_even(pair[1][None]):
            return 0  # likewise
        first = min(first, _first_difference(*(each.reshape(-1, 9) for each in pair)))
    return first


def _frame_before(sample: float, snapshot: Snapshot) -> float:
    return (sample - 1) // snapshot.samples_per_frame if sample < math.inf else sample


def _shapes_of(snapshot: Snapshot) -> np.ndarray:
    return np.array([shape.digest.hex() for shape in snapshot.shapes])[snapshot.bodies["shape"]]


def _track_of(snapshot: Snapshot, index: int) -> np.ndarray:
    body = snapshot.bodies[index]
    if body["track"] == NO_TRACK:
        return np.concatenate([body["position"], body["rotation"]])[None]
    return snapshot.tracks[body["track"]]


def _first_difference(old: np.ndarray, new: np.ndarray) -> float:
    """The first row in which two tables differ, each holding its last; or infinity."""
    rows = np.arange(max(len(old), len(new)))
    if old.size == 0:
        return math.inf
    differs = (old.take(rows, axis=0, mode="clip") != new.take(rows, axis=0, mode="clip")).any(
        axis=1
    )
    return int(differs.argmax()) if differs.any() else math.inf
