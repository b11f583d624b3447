"""Turns a snapshot in the scene's frames into one in the engine's ticks. Plain NumPy.

A frame in which something is animated becomes one tick, however long it lasts, so that the
animation keeps to the scene's frames. All other time is cut on the clock's grid.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from . import changes
from .clock import EVEN, Clock, Pace, lay_ticks
from .model import BODIES, BODY, Snapshot

_SAMPLED = ("tracks", "stretches", "motor_targets")  # their second axis is time
_ANIMATED = (BODY.names or ()).index("animated")


def retimed(snapshot: Snapshot, pace: Pace, busy_for: int = 0) -> tuple[Snapshot, Clock]:
    """The snapshot's `frame_duration` is that at normal speed.

    In the first `busy_for` frames something is animated that the snapshot does not show.
    """
    events = np.union1d(snapshot.changes["frame"], snapshot.bodies["release"])
    if (pace.scales == 1.0).all() and not (events % 1.0).any():
        return snapshot, EVEN
    busy = np.union1d(_busy_frames(snapshot), np.arange(busy_for))
    # Marks at the whole frames around an event keep later ticks on whole frames.
    marks = np.unique(np.concatenate([[0], busy, busy + 1, events, events // 1, np.ceil(events)]))
    clock, lengths = lay_ticks(pace, marks, np.isin(marks[:-1] // 1, busy))

    pieces = snapshot.samples_per_frame
    frames = np.minimum(clock.frames_of(np.arange(len(lengths) * pieces + 1) / pieces), marks[-1])
    sampled: dict[str, Any] = {
        name: _resampled(getattr(snapshot, name), frames * pieces) for name in _SAMPLED
    }
    rows = np.minimum(frames[::pieces].round(), len(snapshot.fields) - 1).astype(int)
    bodies, due = snapshot.bodies.copy(), snapshot.changes.copy()
    bodies["release"], due["frame"] = clock.ticks(bodies["release"]), clock.ticks(due["frame"])
    return dataclasses.replace(
        snapshot,
        bodies=bodies,
        changes=due,
        fields=snapshot.fields[rows] if len(snapshot.fields) > 1 else snapshot.fields,
        frame_duration=snapshot.frame_duration * pace.tick_length,
        durations=snapshot.frame_duration * lengths,
        is_slowed=len(pace.scales) > 1 or bool(pace.scales[0] % pace.tick_length),
        **sampled,
    ), clock


def _busy_frames(snapshot: Snapshot) -> np.ndarray:
    """Those in which a pose, a size, a target or a field changes, or a caught body blends."""
    found = [_changing(snapshot.fields[None])]
    found += [_changing(getattr(snapshot, name)) // snapshot.samples_per_frame for name in _SAMPLED]
    own = snapshot.changes[snapshot.changes["table"] == BODIES]
    if len(catches := own[(own["field"] == _ANIMATED) & (own["value"] > 0.0)]):
        blends = changes.extremes(snapshot.bodies, own, np.maximum)["blend"][catches["row"]]
        spans = np.unique(np.column_stack([catches["frame"], blends])[blends > 0.0], axis=0)
        found += [np.arange(first // 1, first + count) for first, count in spans]
    return np.unique(np.concatenate(found)).astype(np.float64)


def _changing(samples: np.ndarray) -> np.ndarray:
    """The samples that differ from the next."""
    differs = np.moveaxis(samples[:, 1:] != samples[:, :-1], 1, 0)
    return np.flatnonzero(differs.any(axis=tuple(range(1, differs.ndim))))


def _resampled(samples: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    if not len(samples) or samples.shape[1] == 1:
        return samples
    numbers = np.minimum(numbers.round(6), samples.shape[1] - 1)
    result, between = samples[:, numbers.astype(int)], np.flatnonzero(numbers % 1.0)
    shares = (numbers[between] % 1.0).reshape(-1, *[1] * (samples.ndim - 2))
    result[:, between] += shares * (
        samples[:, numbers[between].astype(int) + 1] - result[:, between]
    )
    return result
