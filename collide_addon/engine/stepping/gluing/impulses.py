"""What breaking does to velocities. Each impulse has its opposite, and each takes energy away."""

from __future__ import annotations

import math

import numpy as np

from ...maths.arrays import directions, dots, lengths
from ...maths.rotations import inverse, rotate, to_matrices
from ...world.bodies import DORMANT, DYNAMIC
from .blows import gives
from .chunks import Chunks
from .damage import Path, in_world, pushed_at, turn_of, velocity_at

_MOST_WORK = 0.25  # share of a blow's energy
_FAN = 0.25  # sideways speed for each of forward speed, at the rim of a plug
_RIM = 0.5  # share of the middle's speed that all of a plug gets
_CLEARING = 1.5  # times the speed at which a piece would fall half as far as its hole is deep


def spend(chunks: Chunks, blow: np.void, energy: float) -> None:
    """Slows a blow's approach by the work of fracture. Its chunk is still whole."""
    rows = chunks.members["home"][[blow["piece"], blow["striker"]]]
    states, point = chunks.states, in_world(chunks, blow["piece"], blow["point"])
    normals = rotate(turn_of(chunks, blow["piece"]), blow["normal"]) * np.array([[1.0], [-1.0]])
    speed = -sum(velocity_at(chunks, row, point) @ way for row, way in zip(rows, normals))
    back = inverse(states["rotation"][rows])
    arms, own_normals = rotate(back, point - states["position"][rows]), rotate(back, normals)
    give = gives(chunks, rows, arms, own_normals).sum()
    if speed <= 0.0 or give == 0.0:
        return
    share = min(2.0 * energy * give / speed**2, _MOST_WORK)
    impulse = speed * (1.0 - math.sqrt(1.0 - share)) / give
    for row, normal, lever in zip(rows, normals, np.cross(arms, own_normals)):
        turn = chunks.models["inverse_inertia"][row].reshape(3, 3) @ lever
        _push(chunks, row, normal * impulse, rotate(states["rotation"][row], turn) * impulse)


def punch(chunks: Chunks, blow: np.void, path: Path, loose: np.ndarray) -> float:
    """Drives the loose pieces around a striker's path ahead of it. Returns the impulse.

    Pieces that fit exactly are wedged in their hole, where real ones would be crushed at their
    edges. So those that are fast enough pass through the rest until they are clear of it.
    """
    states, piece, striker = chunks.states, blow["piece"], blow["striker"]
    point, turn = pushed_at(chunks, blow), turn_of(chunks, piece)
    velocity = velocity_at(chunks, striker, point) - velocity_at(chunks, piece, point)
    if chunks.models["is_skin"][striker]:
        velocity = rotate(turn, blow["normal"]) * blow["speed"]
    way, speed = directions(velocity), float(lengths(velocity))
    offsets, reaches = path.sideways(chunks.members["position"][loose])
    radii = chunks.own["radius"][loose]
    offsets = rotate(turn, offsets) / (reaches + 0.5 * radii)[:, None]
    weights = np.maximum(0.5 ** dots(offsets, offsets), _RIM * np.isin(loose, path.plug))
    lengths_out = path.depth + 2.0 * radii
    slowest = _CLEARING * np.sqrt(lengths(chunks.gravity) * lengths_out)
    give = chunks.models["inverse_mass"][striker] * (states["motion"][striker] >= DORMANT)
    is_thrown = weights > 0.01
    while is_thrown.any() and speed > 0.0:
        rows, masses = loose[is_thrown], 1.0 / chunks.own["inverse_mass"][loose[is_thrown]]
        shares = weights[is_thrown, None] * (way + _FAN * offsets[is_thrown])
        shifts, spin, inertia = _balanced(chunks, rows, masses, shares, way, point)
        # As in an impact with no bounce, whose "normal" is this whole pattern of velocities.
        momentum = float(masses @ dots(shifts, way))
        size = momentum * speed / (momentum**2 * give + inertia)
        is_slow = size * weights[is_thrown] < slowest[is_thrown]
        if is_slow.any():
            is_thrown[
                np.flatnonzero(is_thrown)[
                    is_slow & (weights[is_thrown] <= np.median(weights[is_thrown][is_slow]))
                ]
            ] = False
            continue
        states["velocity"][rows] += size * shifts * chunks.models["free_movement"][rows]
        states["spin"][rows] += size * spin * chunks.models["free_rotation"][rows]
        _push(chunks, striker, -way * size * momentum, np.zeros(3))
        chunks.grips["crushed_for"][rows] = lengths_out[is_thrown] / (size * weights[is_thrown])
        states["motion"][rows] = DYNAMIC
        chunks.meet_anew(rows)
        return size * momentum
    return 0.0


def _balanced(
    chunks: Chunks,
    rows: np.ndarray,
    masses: np.ndarray,
    shifts: np.ndarray,
    way: np.ndarray,
    point: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Adds to velocities a rigid motion, so that their momentum lies on a line through the point.

    Returns them with the pieces' spin, and twice the kinetic energy of both.
    """
    mean = masses @ shifts / masses.sum()
    shifts = shifts - (mean - way * (mean @ way))
    places = chunks.states["position"][rows] - point
    arms = places - masses @ places / masses.sum()
    bases = to_matrices(chunks.states["rotation"][rows])
    own = bases @ chunks.own["inertia"][rows].reshape(-1, 3, 3) @ bases.transpose(0, 2, 1)
    own = np.tensordot(masses, own, 1)
    whole = own + np.eye(3) * (masses @ dots(arms, arms)) - arms.T @ (arms * masses[:, None])
    spin = np.linalg.solve(whole, -masses @ np.cross(places, shifts))
    shifts = shifts + np.cross(spin, arms)
    return shifts, spin, float(masses @ dots(shifts, shifts) + spin @ own @ spin)


def _push(chunks: Chunks, row: int, impulse: np.ndarray, turn: np.ndarray) -> None:
    """`turn` is the change of spin that a body of 1 kg would get."""
    state, model = chunks.states[row], chunks.models[row]
    if state["motion"] >= DORMANT:
        state["motion"], state["rest_time"] = DYNAMIC, 0.0
        state["velocity"] += impulse * model["inverse_mass"] * model["free_movement"]
        state["spin"] += turn * model["inverse_mass"] * model["free_rotation"]
