"""How long two snapshots run alike. Plain NumPy."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from ..model import BODY, NO_TRACK, Snapshot

_COMPARED_IN_TIME = ("shapes", "bodies", "tracks", "fields", "joints", "motor_targets")
# Until a body is released it is a collider, and these play no part.
_FROM_RELEASE = (
    *("release", "dormant", "velocity", "spin", "mass", "linear_damping", "angular_damping"),
    "lock_rotation",
)


def last_shared_frame(old: Snapshot, new: Snapshot) -> float:
    """Up to this frame both give the same states. Negative if they differ from the start."""
    settings = [each.name for each in dataclasses.fields(new) if each.name not in _COMPARED_IN_TIME]
    if len(old.bodies) != len(new.bodies) or any(
        getattr(old, n) != getattr(new, n) for n in settings
    ):
        return -1
    if not np.array_equal(_shapes_of(old), _shapes_of(new)):
        return -1
    if old.joints.tobytes() != new.joints.tobytes():
        return -1
    last = _last_shared_target(old, new)
    releases = np.minimum(old.bodies["release"], new.bodies["release"])
    for name in set(BODY.names or ()) - {"shape", "track"}:
        differs = (old.bodies[name] != new.bodies[name]).reshape(len(releases), -1).any(axis=1)
        if differs.any():
            last = min(last, releases[differs].min() - 1 if name in _FROM_RELEASE else -1)
    if old.fields.shape[1] != new.fields.shape[1]:
        return -1
    last = min(last, _first_difference(old.fields, new.fields) - 1)
    for body in np.flatnonzero(np.maximum(old.bodies["track"], new.bodies["track"]) != NO_TRACK):
        sample = _first_difference(_track_of(old, body), _track_of(new, body))
        is_followed = (
            not new.bodies["dynamic"][body] or sample <= releases[body] * new.samples_per_frame
        )
        if sample < math.inf and is_followed:
            last = min(last, (sample - 1) // new.samples_per_frame)
    return float(last)


def _last_shared_target(old: Snapshot, new: Snapshot) -> float:
    if len(old.motor_targets) != len(new.motor_targets):
        return -1
    sample = _first_difference(old.motor_targets.T, new.motor_targets.T)
    return (sample - 1) // new.samples_per_frame if sample < math.inf else sample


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
