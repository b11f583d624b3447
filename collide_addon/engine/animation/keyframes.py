"""Fits keyframe curves to a body's path. Plain NumPy, so Blender may import it.

Keys carry the path's true slope on each side. A cubic through two of them is exact for free
flight, and a key at an impact makes the corner as sharp as the bounce.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .rotation_channels import angle_bound, rotation_channels

# Gives (n, 3) locations and (n, 4) quaternions at n frames.
Path = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_CLOSEST_KEYS = 0.011  # frames; Blender's editors merge keys that are within 0.01
_JUMP = 1 / 64  # frames that the keys take for one
_SLOPE_STEP = 1e-3  # frames
_LARGEST_TURN = 1.0  # rad between keys; over more, a cubic strays from a steady spin
_LARGEST_BEND = 0.25  # rad; Euler angles bend this sharply near gimbal lock
_REFINEMENTS = 4  # halvings of a frame
_NO_FRAMES = np.zeros(0)


class Keys(NamedTuple):
    """Keys shared by all channels: three of location, then those of the rotation."""

    frames: np.ndarray  # (n,)
    values: np.ndarray  # (n, channels)
    slopes_in: np.ndarray  # per frame
    slopes_out: np.ndarray

    def pick(self, which: np.ndarray) -> Keys:
        return Keys(*(array[which] for array in self))

    def at(self, frames: np.ndarray) -> np.ndarray:
        """The curves' values, as Blender evaluates them."""
        left = np.searchsorted(self.frames[1:-1], frames, side="right")
        span = (self.frames[left + 1] - self.frames[left])[:, None]
        t = (frames - self.frames[left])[:, None] / span
        rise = self.values[left + 1] - self.values[left]
        bend = (1.0 - t) * (span * self.slopes_out[left] - rise)
        bend -= t * (span * self.slopes_in[left + 1] - rise)
        return self.values[left] + t * rise + t * (1.0 - t) * bend

    def bezier_points(self) -> np.ndarray:
        """(3, channels, n, 2): frame and value of each key, its left handle and its right."""
        reach = np.concatenate([[1.0], np.diff(self.frames), [1.0]]) / 3.0
        before, after = reach[:-1], reach[1:]
        points = np.empty((3, *self.values.T.shape, 2), np.float32)
        points[..., 0] = np.array([self.frames, self.frames - before, self.frames + after])[:, None]
        points[0, ..., 1] = self.values.T
        points[1, ..., 1] = self.values.T - before * self.slopes_in.T
        points[2, ..., 1] = self.values.T + after * self.slopes_out.T
        return points


def trace(
    path: Path,
    frames: np.ndarray,
    corners: np.ndarray | None,
    mode: str,
    start: np.ndarray,
    jumps: np.ndarray = _NO_FRAMES,
) -> Keys:
    """Keys at `frames`, at the ascending `corners`, and where the body turns fast.

    With None for corners there are no keys between frames at all. `mode` and `start` are the
    object's rotation mode and the values of those channels. At `jumps` the path is broken, and a
    straight line leads there from the key before.
    """
    refinements = 0 if corners is None else _REFINEMENTS
    if corners is None:
        corners = _NO_FRAMES
    elif len(jumps):
        frames = _with_corners(frames, np.union1d(jumps, jumps - _JUMP))
    frames = _with_corners(frames, corners)
    poses = _sample(path, frames, corners)
    keys = _keys_through(frames, poses, mode, start)
    for _ in range(refinements):
        coarse = np.flatnonzero(_too_coarse(keys, poses, mode))
        coarse = coarse[frames[coarse + 1] - frames[coarse] >= 2.0 * _CLOSEST_KEYS]
        if not len(coarse):
            break
        middles = 0.5 * (frames[coarse] + frames[coarse + 1])
        frames = np.insert(frames, coarse + 1, middles)
        poses = np.insert(poses, coarse + 1, _sample(path, middles, corners), axis=0)
        keys = _keys_through(frames, poses, mode, start)
    _tame_rotation_slopes(keys)
    after = np.searchsorted(frames, jumps[(jumps > frames[0]) & (jumps <= frames[-1])])
    secants = (keys.values[after] - keys.values[after - 1]) / np.diff(frames)[after - 1, None]
    keys.slopes_out[after - 1] = keys.slopes_in[after] = secants
    return keys


def _with_corners(frames: np.ndarray, corners: np.ndarray) -> np.ndarray:
    corners = corners[(corners > frames[0]) & (corners < frames[-1])]
    following = np.searchsorted(frames, corners)
    room = np.minimum(corners - frames[following - 1], frames[following] - corners)
    added = [-np.inf]
    for corner in corners[room >= _CLOSEST_KEYS].tolist():
        if corner - added[-1] >= _CLOSEST_KEYS:
            added.append(corner)
    return np.sort(np.concatenate([frames, added[1:]]))


def _sample(path: Path, frames: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(n, 3, 7): location and quaternion just before, at and just after each frame."""

    def poses_around(frames: np.ndarray) -> np.ndarray:
        steps = (frames[:, None] + (-_SLOPE_STEP, 0.0, _SLOPE_STEP)).ravel()
        return np.hstack(path(steps)).reshape(-1, 3, 7)

    poses = poses_around(frames)
    # A corner too close to a key to have its own lends that key the slope of its far side.
    padded = np.concatenate([[-np.inf], corners, [np.inf]])
    earliest = padded[np.searchsorted(padded, frames - _CLOSEST_KEYS, side="right")]
    latest = padded[np.searchsorted(padded, frames + _CLOSEST_KEYS) - 1]
    for side, corner, hidden in ((0, earliest, earliest < frames), (2, latest, latest > frames)):
        if hidden.any():
            far = poses_around(corner[hidden])
            poses[hidden, side] = poses[hidden, 1] + far[:, side] - far[:, 1]
    return poses


def _keys_through(frames: np.ndarray, poses: np.ndarray, mode: str, start: np.ndarray) -> Keys:
    turned = rotation_channels(poses[..., 3:].reshape(-1, 4), mode, start)
    channels = np.concatenate([poses[..., :3], turned.reshape(len(frames), 3, -1)], axis=2)
    before, values, after = channels.transpose(1, 0, 2)
    return Keys(frames, values, (values - before) / _SLOPE_STEP, (after - values) / _SLOPE_STEP)


def _too_coarse(keys: Keys, poses: np.ndarray, mode: str) -> np.ndarray:
    """Whether the rotation needs another key between each key and the next."""
    # The spin shows whole turns, which the channels cannot; the channels show gimbal lock.
    spins = 2.0 * np.linalg.norm(poses[:-1, 2, 3:] - poses[:-1, 1, 3:], axis=1) / _SLOPE_STEP
    steps = np.diff(keys.values[:, 3:], axis=0)
    turns = np.maximum(spins * np.diff(keys.frames), 0.5 * angle_bound(steps, mode))
    return (turns > _LARGEST_TURN) | (_rotation_bends(keys)[1] > _LARGEST_BEND)


def _rotation_bends(keys: Keys) -> tuple[np.ndarray, np.ndarray]:
    """The slopes of straight lines between rotation keys, and how far the true slopes lead off."""
    spans = np.diff(keys.frames)[:, None]
    secants = np.diff(keys.values[:, 3:], axis=0) / spans
    leaving, arriving = keys.slopes_out[:-1, 3:], keys.slopes_in[1:, 3:]
    excess = np.maximum(np.abs(leaving - secants), np.abs(arriving - secants)) * spans
    return secants, excess.max(axis=1)


def _tame_rotation_slopes(keys: Keys) -> None:
    """Near gimbal lock slopes grow without bound. A straight line is then the better curve."""
    secants, bends = _rotation_bends(keys)
    wild = bends > _LARGEST_TURN
    keys.slopes_out[:-1][wild, 3:] = keys.slopes_in[1:][wild, 3:] = secants[wild]


def reduce(keys: Keys, mode: str, radius: float, tolerance: float) -> Keys:
    """Fewer keys, which move no point within `radius` of the origin by more than `tolerance`."""
    if len(keys.frames) < 3:
        return keys
    # Each key is checked, and two places on the way to the next, where a cubic strays the most.
    probes = keys.frames[:-1, None] + np.diff(keys.frames)[:, None] * np.array([0.0, 1 / 3, 2 / 3])
    truth = keys.at(probes.ravel())
    kept = np.arange(len(keys.frames))
    # Drops every other key at once, since those don't affect each other, until none can go.
    parity, fruitless = 0, 0
    while fruitless < 2:
        survives = np.ones(len(kept), bool)
        survives[1 + parity : -1 : 2] = False
        trial = kept[survives]
        offsets = keys.pick(trial).at(probes.ravel()) - truth
        errors = np.linalg.norm(offsets[:, :3], axis=1) + radius * angle_bound(offsets[:, 3:], mode)
        worst = np.maximum.reduceat(errors, probes.shape[1] * trial[:-1])
        survives[~survives] = worst[np.searchsorted(trial, kept[~survives]) - 1] > tolerance
        kept = kept[survives]
        parity, fruitless = 1 - parity, fruitless + 1 if survives.all() else 0
    return keys.pick(kept)
