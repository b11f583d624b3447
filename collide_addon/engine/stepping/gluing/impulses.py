"""What breaking does to velocities. Each impulse has its opposite, and no energy is added."""

from __future__ import annotations

import math

import numpy as np

from ...maths.arrays import directions, dots, lengths
from ...maths.rotations import inverse, rotate, to_matrices
from ...world.bodies import DORMANT, DYNAMIC, body_at
from ...world.materials import mixed_bounce
from .chunks import Chunks
from .paths import Path, drive_of
from .placing import gives, in_world, turn_of, velocity_at

_SCATTER, _FASTEST_SCATTER = 0.25, 0.5  # shares of a blow's speed: the mean, and the most
_FAN = 0.25  # sideways speed for each of forward speed, at the rim of a plug
_RIM = 0.6  # share of the middle's speed that all of a plug gets
_SLOWEST = 0.1  # and below which a piece is left where it is
_WAY_OUT = 1.25  # depths of its hole that a piece goes before it meets the others again


def stop(
    chunks: Chunks, blow: np.void, work: float, break_speed: float, is_past: bool
) -> tuple[float, float]:
    """Resolves a blow on a chunk that is still whole, or takes back what it has bounced too much.

    It stores no more strain than at its break speed, and its bounce pays for that work of fracture.
    Returns the impulse, and the energy that the blow loses.
    """
    rows = chunks.members["home"][[blow["piece"], blow["striker"]]]
    states, point = chunks.states, in_world(chunks, blow["piece"], blow["point"])
    normals = rotate(turn_of(chunks, blow["piece"]), blow["normal"]) * np.array([[1.0], [-1.0]])
    speed = -sum(velocity_at(chunks, row, point) @ way for row, way in zip(rows, normals))
    back = inverse(states["rotation"][rows])
    arms, own_normals = rotate(back, point - states["position"][rows]), rotate(back, normals)
    give = gives(chunks, rows, arms, own_normals).sum()
    if give == 0.0 or not (is_past or speed > 0.0):
        return 0.0, 0.0
    came = blow["speed"] if is_past else speed
    bounce = min(mixed_bounce(*(body_at(chunks.setup.bodies, row) for row in rows)), 1.0)
    leaves = math.sqrt(max((bounce * came) ** 2 - 2.0 * work * give, 0.0))
    leaves = min(leaves, bounce * break_speed)
    impulse = min((speed + leaves) / give, 0.0 if is_past else np.inf)
    for row, normal, lever in zip(rows, normals, np.cross(arms, own_normals)):
        turn = chunks.models["inverse_inertia"][row].reshape(3, 3) @ lever
        _push(chunks, row, normal * impulse, rotate(states["rotation"][row], turn) * impulse)
    return float(impulse), float(0.5 * (came**2 - leaves**2) / give)


def scatter(
    chunks: Chunks, blow: np.void, rows: np.ndarray, reach: float, mass: float, energy: float
) -> None:
    """Sends the bodies that a blow has made sideways from it, with at most that energy.

    Its damage has that reach and mass. Without this, pieces that fit exactly would stay as they
    lie, since nothing in a rigid body pushes across a blow as strain does.
    """
    if len(rows) < 2:
        return
    point = in_world(chunks, blow["piece"], blow["point"])
    normal = rotate(turn_of(chunks, blow["piece"]), blow["normal"])
    offsets = chunks.states["position"][rows] - point
    shifts = offsets - np.outer(dots(offsets, normal), normal)
    shifts /= (1.0 + dots(offsets, offsets) / reach**2)[:, None]
    shifts, spin, inertia = _balanced(chunks, rows, shifts, np.zeros(3), point)
    if inertia > 0.0 and shifts.any():
        energy = min(energy, 0.5 * mass * (_SCATTER * blow["speed"]) ** 2)
        most = _FASTEST_SCATTER * blow["speed"] / lengths(shifts).max()
        _throw(chunks, rows, shifts, spin, min(math.sqrt(2.0 * energy / inertia), most))


def spall(chunks: Chunks, blow: np.void, loose: np.ndarray, reach: float, energy: float) -> bool:
    """Throws chips back out of an anchored chunk, as many as that energy gets clear of it."""
    normal = rotate(turn_of(chunks, blow["piece"]), blow["normal"])
    offsets = chunks.states["position"][loose] - in_world(chunks, blow["piece"], blow["point"])
    order = np.argsort(lengths(offsets), kind="stable")
    loose, offsets, depths = loose[order], offsets[order], dots(offsets[order], normal)
    shifts = _FAN * (offsets - np.outer(depths, normal)) / reach - normal
    ways_out = np.maximum.accumulate(np.maximum(2.0 * depths, chunks.own["thickness"][loose]))
    inertias = np.cumsum(dots(shifts, shifts) / chunks.own["inverse_mass"][loose])
    speeds = np.minimum(np.sqrt(2.0 * energy / inertias), _SCATTER * blow["speed"])
    # On its way out, none falls by more than a quarter of that way.
    count = np.count_nonzero(speeds**2 > 2.0 * lengths(chunks.gravity) * ways_out)
    if count:
        _throw(chunks, loose[:count], shifts[:count], np.zeros(3), speeds[count - 1])
        chunks.grips["crushed_for"][loose[:count]] = ways_out[:count] / speeds[count - 1]
        chunks.meet_anew(loose[:count])
    return bool(count)


def punch(chunks: Chunks, blow: np.void, path: Path, loose: np.ndarray) -> float:
    """Drives the loose pieces around a striker's path ahead of it. Returns the impulse.

    Pieces that fit exactly are wedged in their hole, where real ones would be crushed at their
    edges. So they pass through the rest until they are clear of it, if they would not fall first.
    """
    striker = chunks.members["home"][blow["striker"]]
    point, velocity = drive_of(chunks, blow)
    way, speed = directions(velocity), float(lengths(velocity))
    offsets, reaches = path.sideways(chunks.members["position"][loose])
    offsets = rotate(turn_of(chunks, blow["piece"]), offsets)
    offsets /= (reaches + 0.5 * chunks.own["radius"][loose])[:, None]
    weights = np.maximum(0.5 ** dots(offsets, offsets), _RIM * np.isin(loose, path.plug))
    way_out = _WAY_OUT * path.depth
    slowest = math.sqrt(0.5 * way_out * lengths(np.cross(chunks.gravity, way)))
    give = chunks.models["inverse_mass"][striker] * (chunks.states["motion"][striker] >= DORMANT)
    for least in (_SLOWEST, 0.5 * _RIM, _RIM):
        is_thrown = weights >= least
        rows, own = loose[is_thrown], weights[is_thrown]
        if not len(rows) or speed == 0.0:
            break
        shifts = own[:, None] * (way + _FAN * offsets[is_thrown])
        shifts, spin, inertia = _balanced(chunks, rows, shifts, way, point)
        # As in an impact with no bounce, whose normal is this whole pattern of velocities.
        momentum = float((dots(shifts, way) / chunks.models["inverse_mass"][rows]).sum())
        size = momentum * speed / (momentum**2 * give + inertia)
        if size * own.min() >= slowest:
            _throw(chunks, rows, shifts, spin, size)
            _push(chunks, striker, -way * size * momentum, np.zeros(3))
            chunks.grips["crushed_for"][rows] = way_out / (size * own)
            chunks.meet_anew(rows)
            return size * momentum
    return 0.0


def _balanced(
    chunks: Chunks, rows: np.ndarray, shifts: np.ndarray, way: np.ndarray, point: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Adds a rigid motion to velocities, so that their momentum lies that way through the point.

    Returns them with the bodies' spin, and twice the kinetic energy of both.
    """
    masses = 1.0 / chunks.models["inverse_mass"][rows]
    mean = masses @ shifts / masses.sum()
    shifts = shifts - (mean - way * (mean @ way))
    places = chunks.states["position"][rows] - point
    arms = places - masses @ places / masses.sum()
    bases = to_matrices(chunks.states["rotation"][rows])
    own = bases @ chunks.models["inertia"][rows].reshape(-1, 3, 3) @ bases.transpose(0, 2, 1)
    own = np.tensordot(masses, own, 1)
    whole = own + np.eye(3) * (masses @ dots(arms, arms)) - arms.T @ (arms * masses[:, None])
    spin = np.linalg.solve(whole, -masses @ np.cross(places, shifts))
    shifts = shifts + np.cross(spin, arms)
    return shifts, spin, float(masses @ dots(shifts, shifts) + spin @ own @ spin)


def _throw(
    chunks: Chunks, rows: np.ndarray, shifts: np.ndarray, spin: np.ndarray, size: float
) -> None:
    chunks.states["velocity"][rows] += size * shifts * chunks.models["free_movement"][rows]
    chunks.states["spin"][rows] += size * spin * chunks.models["free_rotation"][rows]
    chunks.states["motion"][rows] = DYNAMIC


def _push(chunks: Chunks, row: int, impulse: np.ndarray, turn: np.ndarray) -> None:
    """`turn` is the change of spin that a body of 1 kg would get."""
    state, model = chunks.states[row], chunks.models[row]
    if state["motion"] >= DORMANT:
        state["motion"], state["rest_time"], state["supported"] = DYNAMIC, 0.0, False
        state["velocity"] += impulse * model["inverse_mass"] * model["free_movement"]
        state["spin"] += turn * model["inverse_mass"] * model["free_rotation"]
