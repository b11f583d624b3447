"""Drops boxes or balls among fixed boxes in Jolt and in Rapier, at their default settings."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

STEPS_PER_SECOND = 60
GRAVITY = (0.0, 0.0, -9.81)


class Drop(NamedTuple):
    walls: np.ndarray  # (n, 2, 3) the centre and half sides of each
    positions: np.ndarray
    rotations: np.ndarray  # w, x, y, z
    is_ball: bool
    width: float
    bounce: float
    friction: float
    seconds: float


class Outcome(NamedTuple):
    seconds: float  # of wall time, stepping alone
    positions: np.ndarray
    rotations: np.ndarray


def _timed(drop: Drop, step: Callable[[], None]) -> float:
    start = time.perf_counter()
    for _ in range(round(drop.seconds * STEPS_PER_SECOND)):
        step()
    return time.perf_counter() - start


def in_rapier(drop: Drop) -> Outcome:
    import rapier3d as rapier

    world, half = rapier.PhysicsWorld(GRAVITY), drop.width / 2

    def of_material(shape: rapier.ColliderBuilder) -> rapier.ColliderBuilder:
        return shape.friction(drop.friction).restitution(drop.bounce)

    for centre, halves in drop.walls.tolist():
        world.add_collider(of_material(rapier.Collider.cuboid(*halves).translation(tuple(centre))))
    shape = rapier.Collider.ball(half) if drop.is_ball else rapier.Collider.cuboid(half, half, half)
    handles = []
    for position, rotation in zip(drop.positions.tolist(), drop.rotations.tolist()):
        turn = rapier.Rotation3.from_quaternion(*rotation).scaled_axis
        body = rapier.RigidBody.dynamic().translation(tuple(position)).rotation(turn)
        handles.append(world.add_body(body, [of_material(shape).mass(1.0)]))
    seconds = _timed(drop, world.step)
    bodies = [world.rigid_bodies[handle] for handle in handles]
    positions = np.array([tuple(body.translation) for body in bodies])
    rotations = np.array([body.rotation.quaternion for body in bodies])
    return Outcome(seconds, positions, np.roll(rotations, 1, axis=1))


def in_jolt(drop: Drop) -> Outcome:
    import culverin as jolt

    count, half = len(drop.positions), drop.width / 2
    settings = {
        "gravity": GRAVITY,
        "num_threads": max((os.cpu_count() or 1) - 1, 1),  # besides the one that steps
        "max_bodies": count + len(drop.walls),
        "max_pairs": 16 * count,
        "max_contact_constraints": 8 * count,
        "temp_allocator_size": 2**25 + 2**14 * count,
    }
    world, material = jolt.PhysicsWorld(settings), {"friction": drop.friction}
    material["restitution"] = drop.bounce
    for centre, halves in drop.walls.tolist():
        fixed = {"shape": jolt.SHAPE_BOX, "motion": jolt.MOTION_STATIC}
        world.create_body(pos=tuple(centre), size=tuple(halves), **fixed, **material)
    shape, size = (jolt.SHAPE_SPHERE, half) if drop.is_ball else (jolt.SHAPE_BOX, (half,) * 3)
    handles = [
        world.create_body(tuple(position), (x, y, z, w), size, shape, mass=1.0, **material)
        for position, (w, x, y, z) in zip(drop.positions.tolist(), drop.rotations.tolist())
    ]
    seconds = _timed(drop, lambda: world.step(1 / STEPS_PER_SECOND))
    positions = np.array([world.get_position(handle) for handle in handles])
    rotations = np.array([world.get_rotation(handle) for handle in handles])
    return Outcome(seconds, positions, np.roll(rotations, 1, axis=1))


class Peer(NamedTuple):
    package: str
    run: Callable[[Drop], Outcome]


PEERS = {"Rapier": Peer("rapier3d", in_rapier), "Jolt": Peer("culverin", in_jolt)}
