"""A body's path while it is held to its own animation, from the samples of that animation.

They follow it more closely between frames than the simulation's states do.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...engine.maths.courses import Course, Samples
from ...engine.model import NO_TRACK
from ..simulation.holds import Hold
from ..simulation.result import Result

_DIGITS = 9  # of a share of a frame


class OwnPath:
    def __init__(self, result: Result, body: int, holds: Sequence[Hold]) -> None:
        self._result, self._holds = result, np.array(holds)
        given, self._pieces = result.snapshot.bodies[body], result.snapshot.samples_per_frame
        self._track = np.concatenate([given["position"], given["rotation"]])[None]
        if given["track"] != NO_TRACK:
            self._track = result.snapshot.tracks[given["track"]]

    def is_held(self, frames: np.ndarray) -> np.ndarray:
        _, begins, ends = self._holds.T
        is_now = (begins <= frames[:, None]) & (frames[:, None] <= ends)
        return is_now.any(axis=1) & (frames >= self._result.frame_start)

    def poses(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The origin and rotation at each frame."""
        wholes, shares = np.divmod((frames - self._result.frame_start).round(_DIGITS), 1.0)
        shares = shares.round(_DIGITS)
        positions, turns = np.empty((len(frames), 3)), np.empty((len(frames), 4))
        for share in np.unique(shares).tolist():
            chosen = shares == share
            samples = self._samples(wholes[chosen]).without_jumps()[0]
            positions[chosen], turns[chosen] = Course(samples, 1.0).pose(share)
        return positions, turns

    def sampled_frames(self) -> np.ndarray:
        """Those of the samples that count, if the body has any."""
        frames = self._result.frame_start + np.arange(1, len(self._track)) / self._pieces
        return frames[self.is_held(frames)]

    def jumps(self) -> np.ndarray:
        """The frames at which its animation has it somewhere else than a moment before."""
        result, sampled = self._result, self.sampled_frames()
        wholes = sampled[sampled % 1.0 == 0.0]
        found = [wholes[self._samples(wholes - 1 - result.frame_start).without_jumps()[1]]]
        for caught, begins, ends in self._holds[1:].tolist():
            blending = np.arange(np.floor(caught), np.ceil(min(begins, ends, result.frame_end)))
            # While time stands still, a blend is shown a frame at a time.
            found.append(blending[result.seconds_per_frame(blending) == 0.0] + 1.0)
        return np.unique(np.concatenate(found))

    def _samples(self, wholes: np.ndarray) -> Samples:
        numbers = wholes.astype(int)[:, None] * self._pieces + np.arange(self._pieces + 1)
        poses = self._track.take(numbers, axis=0, mode="clip").astype(np.float64)
        return Samples(poses[..., :3], poses[..., 3:])
