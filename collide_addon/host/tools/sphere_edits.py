"""Changes an object's leaves by hand. Whatever cannot be done raises CollideError.

Centres are in the object's own coordinates, like its vertices. Radii are true lengths, before
radius scale and margin.
"""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.fitting import editing
from ...engine.fitting.hierarchy import Fit
from ...engine.geometry.clean import diagonal
from ..errors import CollideError
from ..fitting import accuracy
from ..reading import fits
from ..reading.fits import ObjectFit

_SMALLEST = 1e-5  # radius, as a share of the mesh's diagonal


def centre_of(found: ObjectFit, index: int) -> np.ndarray:
    return found.to_object[:3, :3] @ found.fit.leaves[index, :3]


def radius_of(found: ObjectFit, index: int) -> float:
    return float(found.fit.leaves[index, 3] * found.scale)


def uncovered(obj: bpy.types.Object, found: ObjectFit) -> float:
    """The share of the surface that edits have left bare. It is safe to call while drawing."""
    scale, margin = obj.collide.radius_scale, obj.collide.margin / found.scale
    if not found.edited and scale >= 1.0 and margin >= 0.0:
        return 0.0
    return accuracy.uncovered(found.form.gauge, found.fit, scale, margin)


def set_sphere(
    obj: bpy.types.Object,
    index: int,
    centre: Sequence[float] | None = None,
    radius: float | None = None,
) -> None:
    found = _fit_with(obj, index)
    leaves = found.fit.leaves.copy()
    if centre is not None:
        leaves[index, :3] = found.form.stretch @ np.array(centre, float)
    if radius is not None:
        leaves[index, 3] = max(radius / found.scale, _SMALLEST * diagonal(found.vertices))
    _store(obj, found, leaves)


def add_sphere(obj: bpy.types.Object, beside: int) -> int:
    """Covers a gap, if there is one. Returns the new sphere's index."""
    found = _fit_with(obj, beside)
    leaves = found.fit.leaves
    new = editing.next_sphere(leaves, beside, found.form.gauge.coverage)
    _store(obj, found, np.vstack([leaves, new]))
    return len(leaves)


def delete_sphere(obj: bpy.types.Object, index: int) -> None:
    found = _fit_with(obj, index)
    if len(found.fit.leaves) == 1:
        raise CollideError(f"{obj.name} has only one sphere, which cannot be deleted")
    _store(obj, found, np.delete(found.fit.leaves, index, axis=0))


def mirror_sphere(obj: bpy.types.Object, index: int, axis: int) -> int:
    """Adds the sphere's image along one of the object's axes. Returns its index."""
    found = _fit_with(obj, index)
    leaves = found.fit.leaves
    image = editing.images(leaves[index : index + 1], _normal(found, axis))
    if len(image) == 0:
        raise CollideError(f"Sphere {index} of {obj.name} lies on the mirror plane")
    _store(obj, found, np.vstack([leaves, image]))
    return len(leaves)


def symmetrise(obj: bpy.types.Object, axis: int, from_positive: bool) -> None:
    """Replaces the spheres on one side of the object's origin with images of the other side's."""
    found = fits.require_fit(obj)
    normal = _normal(found, axis) * (1.0 if from_positive else -1.0)
    leaves = editing.symmetrised(found.fit.leaves, normal, found.form.gauge.coverage)
    if len(leaves) == 0:
        raise CollideError(f"{obj.name} has no spheres on that side of its origin")
    _store(obj, found, leaves)


def _fit_with(obj: bpy.types.Object, index: int) -> ObjectFit:
    found = fits.require_fit(obj)
    if not 0 <= index < len(found.fit.leaves):
        raise CollideError(f"{obj.name} has no sphere {index}")
    return found


def _normal(found: ObjectFit, axis: int) -> np.ndarray:
    """Of the plane where the object's coordinate is 0, in fit space."""
    return found.to_object[axis, :3] / np.linalg.norm(found.to_object[axis, :3])


def _store(obj: bpy.types.Object, found: ObjectFit, leaves: np.ndarray) -> None:
    try:
        Fit(leaves, np.zeros(len(leaves)), 0.0, False, False)
    except ValueError as error:
        raise CollideError(f"{obj.name} cannot take that edit: {error}") from error
    worst, mean = found.form.gauge.overshoot(leaves)
    fits.write_fit(obj, Fit(leaves, worst, mean, False, found.fit.suits_spheres))
