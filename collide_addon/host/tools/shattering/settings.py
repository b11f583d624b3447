"""Makes the pieces together behave as their original did: its mass, its motion and its joints."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

import bpy
import numpy as np

from ....engine.maths import rotations
from ....engine.maths.arrays import lengths
from ...blender import actions, matrices
from ...blender.scratch_scene import ScratchScene
from ...overrides import drivers
from ...reading import changes

_MASS, _DENSITY = "collide.mass", "collide.density"


def world_at(scene: bpy.types.Scene, obj: bpy.types.Object, frame: int) -> np.ndarray:
    """Its own matrix; call it while the preview is suspended."""
    with ScratchScene(scene, [obj], geometry=False) as scratch:
        scratch.go(frame)
        return np.array(scratch.evaluated(obj).matrix_world)


def share_mass(
    original: bpy.types.Object, pieces: Sequence[bpy.types.Object], volumes: np.ndarray
) -> None:
    """The volumes are in the world's units."""
    whole = float(volumes.sum())
    if changes.role_of(original) != "DYNAMIC" and not original.collide.is_property_set("mass"):
        for piece in pieces:  # it never had a weight, and a wall of 1 kg would stop nothing
            piece.collide.use_density = True
        return
    for piece, volume in zip(pieces, volumes.tolist()):
        piece.collide.mass = original.collide.mass * volume / whole
    if original.collide.use_density:
        return
    # The pieces share their keys, so keys on the mass become keys on the density.
    keys = [curve for curve in actions.curves_of(pieces[0]) if curve.data_path == _MASS]
    driven = [each for piece in pieces for each in drivers.drivers_of(piece)]
    driven = [curve for curve in driven if curve.data_path == _MASS]
    for curve in (*keys, *driven):
        curve.data_path = _DENSITY
        _scale(curve, 1.0 / whole)
    for piece in pieces if keys or driven else ():
        piece.collide.use_density, piece.collide.density = True, original.collide.mass / whole


def _scale(curve: bpy.types.FCurve, factor: float) -> None:
    """An envelope maps whatever the curve gives, be that by keys, a driver or other modifiers."""
    envelope = curve.modifiers.new("ENVELOPE")
    envelope.reference_value, envelope.default_min, envelope.default_max = 0.0, 0.0, 1.0
    point = envelope.control_points.add(0.0)
    point.min, point.max = 0.0, factor


def share_launch(
    original: bpy.types.Object,
    pieces: Sequence[bpy.types.Object],
    arms: np.ndarray,
    world: np.ndarray,
) -> None:
    """Each piece gets the velocity of its place in the whole, in the world's axes.

    `arms` lead from its centre to theirs, in its own space; `world` is its matrix on release.
    """
    own = original.collide
    velocity, spin = np.array(own.velocity), np.array(own.spin)
    if own.use_local_axes:
        turn = matrices.split(world[None], np.array(original.scale)).rotations[0]
        velocity, spin = rotations.rotate(turn, velocity), rotations.rotate(turn, spin)
    if not (velocity.any() or spin.any()):
        return
    for piece, each in zip(pieces, velocity + np.cross(spin, arms @ world[:3, :3].T)):
        piece.collide.velocity, piece.collide.spin = each.tolist(), spin.tolist()
        piece.collide.use_local_axes = False


def joint_ends(bodies: Container[bpy.types.Object]) -> Iterator[tuple[bpy.types.Object, str]]:
    for obj in bpy.data.objects:
        if obj.library is None and changes.is_joint(obj):
            for end in ("first", "second"):
                if getattr(obj.collide.joint, end) in bodies:
                    yield obj, end


def hand_over_joints(
    scene: bpy.types.Scene,
    original: bpy.types.Object,
    pieces: Sequence[bpy.types.Object],
    centres: np.ndarray,
    frame: int,
) -> None:
    """Each goes to the piece nearest to its pivot. The centres are in the world, at that frame."""
    for joint, end in joint_ends({original}):
        nearest = lengths(centres - world_at(scene, joint, frame)[:3, 3]).argmin()
        setattr(joint.collide.joint, end, pieces[int(nearest)])
