"""The law by which a body is drawn to a moving target: a spring with a limit to its strength.

Motions are (bodies, 2, 3): that of the centre of mass, and the turn times the body's radius.
"""

from __future__ import annotations

import numpy as np

from ...maths.arrays import directions, dots, lengths

# s. The firmest spring removes a small error in two steps of this length, with no overshoot.
RESPONSE = 1 / 48
_DAMPING_RATIO = 0.5

# The most acceleration, beyond the target's own, is the sum of these.
_WEIGHTS = 10.0  # times that of gravity and fields
_PER_RADIUS, _PER_ERROR = 50.0, 25.0  # 1/s²
_PER_SPEED = 10.0  # 1/s, of the speed relative to the target
_BRAKING = 0.1  # share of it with which a body can stop at the target, from its speed of return
_RETURN = 4.0  # 1/s: that speed is at least this many times its distance


def acceleration(
    firmness: np.ndarray,
    errors: np.ndarray,
    speeds: np.ndarray,
    target_speeds: np.ndarray,
    target_gains: np.ndarray,
    radii: np.ndarray,
    weights: np.ndarray,
    seconds: float,
) -> np.ndarray:
    """For a step that long, in which a force is steady and a torque is one push at its start.

    `firmness` is from 0 to 1, and `errors` lead from the targets to the bodies.
    """
    response = max(seconds, RESPONSE)
    rate = firmness[:, None] / response  # of the spring's swing, rad/s
    drag = 2.0 * _DAMPING_RATIO + np.array([0.5, 0.0]) * rate * response
    distances, outward = lengths(errors), directions(errors)
    strength = (_WEIGHTS * weights + _PER_RADIUS * radii)[:, None] + _PER_ERROR * distances
    # A body that is held back waits for a target that comes towards it.
    fastest = np.maximum(
        np.sqrt(2.0 * _BRAKING * strength * distances), dots(target_speeds, outward)
    )
    fastest = np.maximum(fastest, _RETURN * distances)
    approach = np.minimum(distances * rate / drag, fastest)
    wanted = target_speeds - outward * approach[..., None]
    pulls = target_gains + (drag * rate)[..., None] * (wanted - speeds)
    strength += _PER_SPEED * lengths(speeds - target_speeds) + lengths(target_gains)
    return pulls * (strength / np.maximum(lengths(pulls), strength))[..., None]
