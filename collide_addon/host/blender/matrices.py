"""Splits world matrices into the rigid pose that a simulation changes, and the rest."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.maths import rotations

_NOISE = 1e-5  # relative differences below this come from Blender's single precision
_DIGITS = 5


class Split(NamedTuple):
    """For each usable matrix, matrix = translate(position) @ rotation @ linear."""

    positions: np.ndarray  # (n, 3)
    rotations: np.ndarray  # (n, 4)
    linears: np.ndarray  # (n, 3, 3) scale, mirroring and shear
    usable: np.ndarray  # (n,) the matrix is finite, and flattens nothing


def stack(matrices: Iterable[Matrix]) -> np.ndarray:
    """(n, 4, 4). Going by columns is several times quicker than `np.array` on each."""
    columns = [column[:] for matrix in matrices for column in matrix.col]
    return np.array(columns, np.float64).reshape(-1, 4, 4).swapaxes(1, 2)


def still_world(obj: bpy.types.Object) -> Matrix:
    """Of an object that nothing animates. Unlike `matrix_world`, it is never out of date."""
    if obj.parent is None:
        return obj.matrix_basis
    return still_world(obj.parent) @ obj.matrix_parent_inverse @ obj.matrix_basis


def split(matrices: np.ndarray, own_scales: np.ndarray | float = 1.0) -> Split:
    """`own_scales` are the objects' scale settings, whose signs stay out of the rotation."""
    with np.errstate(all="ignore"):
        sizes = np.linalg.norm(matrices[:, :3, :3], axis=1)
        volumes = np.linalg.det(np.nan_to_num(matrices[:, :3, :3]))
        usable = np.isfinite(matrices).all(axis=(1, 2)) & (
            np.abs(volumes) > _NOISE**2 * sizes.prod(axis=1)
        )
    matrices = np.where(usable[:, None, None], matrices, np.eye(4))
    signs = np.where(np.broadcast_to(own_scales, sizes.shape) < 0, -1.0, 1.0)
    signs[usable & (volumes * signs.prod(axis=1) < 0)] *= -1.0  # mirrored by a parent
    x, y, _ = np.moveaxis(matrices[:, :3, :3] * signs[:, None], 2, 0)
    x, z = _unit(x), _unit(np.cross(x, y))
    axes = np.stack([x, np.cross(z, x), z], axis=2)
    linears = axes.swapaxes(1, 2) @ matrices[:, :3, :3]
    return Split(matrices[:, :3, 3], rotations.from_matrices(axes), linears, usable)


def proportions(
    linears: np.ndarray, own_scales: np.ndarray | float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each linear part as a uniform scale times a stretch of size 1.

    Equal stretches must be equal to the bit, however the objects are turned, to share one fit. So a
    stretch that is the object's own scale setting is taken from there, and any other is rounded.
    """
    sizes = np.linalg.norm(linears, axis=1)
    scales = sizes.max(axis=1)
    shares = (sizes / scales[:, None])[:, None]
    stretches = linears / scales[:, None, None]
    step = 10.0 ** (np.ceil(np.log10(shares) - _NOISE) - _DIGITS)
    own = np.abs(np.broadcast_to(own_scales, sizes.shape))
    largest = own.max(axis=1)
    with np.errstate(invalid="ignore"):
        exact = np.copysign(np.eye(3) * (own / largest[:, None])[:, None], stretches)
        is_own = (np.abs(stretches - exact) < _NOISE * shares).all(axis=(1, 2))
    stretches = np.where(is_own[:, None, None], exact, np.rint(stretches / step) * step)
    scales = np.where(np.abs(scales - largest) < _NOISE * scales, largest, scales)
    return scales, stretches + 0.0  # turns -0.0 into 0.0


def compose(positions: np.ndarray, turns: np.ndarray, linears: np.ndarray) -> np.ndarray:
    matrices = np.zeros((*positions.shape[:-1], 4, 4))
    matrices[..., :3, :3] = rotations.to_matrices(turns) @ linears
    matrices[..., :3, 3], matrices[..., 3, 3] = positions, 1.0
    return matrices


def invert(matrices: np.ndarray) -> np.ndarray:
    """Inverts affine transforms. The identity stands in for any that has no inverse.

    By cofactors: LAPACK wakes its threads for each matrix, which takes seconds for a few hundred
    while the worker has the other cores.
    """
    x, y, z = np.moveaxis(matrices[:, :3, :3], 2, 0)
    inverses = np.tile(np.eye(4), (len(matrices), 1, 1))
    with np.errstate(all="ignore"):
        rows = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)
        inverses[:, :3, :3] = rows / (rows[:, 0] * x).sum(axis=1)[:, None, None]
        inverses[:, :3, 3] = -np.einsum("nij,nj->ni", inverses[:, :3, :3], matrices[:, :3, 3])
    inverses[~np.isfinite(inverses).all(axis=(1, 2))] = np.eye(4)
    return inverses


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
