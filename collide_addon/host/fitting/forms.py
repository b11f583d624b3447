"""A geometry with an object's proportions applied: what one fit, and one shape, is made for.

Its coordinates are "fit space". Objects that differ only in pose and uniform scale share a form.
"""

from __future__ import annotations

import hashlib
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
from mathutils.bvhtree import BVHTree

from ...engine.fitting.ball import fit_ball
from ...engine.fitting.hierarchy import Fit
from ...engine.fitting.suitability import suits_spheres
from ...engine.geometry.clean import MeshError, weld
from ...engine.geometry.mass import mass_properties
from ...engine.geometry.solid import plain_volume
from ...engine.geometry.turned import turned_shape
from ..blender.geometry import TriangleMesh
from ..lifetimes import ADD_ON
from .accuracy import Gauge

_MOST_BOX_POINTS = 1000  # a denser mesh's box is drawn from its outermost vertices
_MOST_SAMPLES = 20_000


class Form:
    """Get one from `form_of`, so that each property is worked out once."""

    def __init__(self, geometry: TriangleMesh, stretch: np.ndarray) -> None:
        self.geometry = geometry
        self.stretch = stretch  # (3, 3) from the object's coordinates to fit space
        content = geometry.digest.encode() + stretch.astype("<f4").tobytes()
        self.key = hashlib.sha1(content, usedforsecurity=False).hexdigest()[:24]

    @cached_property
    def _welded(self) -> tuple[np.ndarray, np.ndarray] | str:
        triangles = self.geometry.triangles
        if np.linalg.det(self.stretch) < 0:
            triangles = triangles[:, ::-1]
        try:
            with np.errstate(invalid="ignore"):
                welded = weld(self.geometry.vertices @ self.stretch.T, triangles)
        except MeshError as error:
            return str(error)
        return welded if len(welded[1]) else "has no faces with any area"

    @property
    def problem(self) -> str | None:
        """Why it can be neither fitted nor simulated. It reads on from the object's name."""
        return self._welded if isinstance(self._welded, str) else None

    @property
    def surface(self) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and triangles."""
        if isinstance(self._welded, str):
            raise MeshError(self._welded)
        return self._welded

    @cached_property
    def to_object(self) -> np.ndarray:
        matrix = np.eye(4)
        matrix[:3, :3] = np.linalg.inv(self.stretch)
        return matrix

    @cached_property
    def rolls(self) -> bool:
        """It is turned, and no ball or ring: those are quicker by their spheres."""
        turned = None if self.ball else turned_shape(*self.surface)
        return turned is not None and not turned.has_hole

    @cached_property
    def ball(self) -> Fit | None:
        return fit_ball(*self.surface)

    @cached_property
    def suits_spheres(self) -> bool:
        return suits_spheres(*self.surface)

    @cached_property
    def gauge(self) -> Gauge:
        return Gauge(*self.surface)

    @cached_property
    def surface_tree(self) -> BVHTree:
        return BVHTree.FromPolygons(*(array.tolist() for array in self.surface))

    @cached_property
    def box_points(self) -> tuple[np.ndarray, float]:
        """Points whose world-aligned box, padded by the radius, is the form's in any pose."""
        vertices = self.surface[0]
        if self.ball:
            return self.ball.leaves[:, :3], self.ball.leaves[0, 3]
        if len(vertices) <= _MOST_BOX_POINTS:
            return vertices, 0.0
        directions = np.random.default_rng(0).normal(size=(_MOST_BOX_POINTS, 3))
        sample = vertices[:: len(vertices) // _MOST_SAMPLES + 1]
        outermost = [(sample @ direction).argmax() for direction in directions]
        extremes = vertices[[*vertices.argmin(axis=0), *vertices.argmax(axis=0)]]
        return np.concatenate([sample[np.unique(outermost)], extremes]), 0.0

    @cached_property
    def volume(self) -> float:
        if self.ball is not None:
            return float(4 / 3 * np.pi * self.ball.leaves[0, 3] ** 3)
        return abs(plain_volume(*self.surface)) or float(mass_properties(*self.surface).volume)


class _Forms(WeakValueDictionary[tuple[str, bytes], Form]):
    """Those in use, by their mesh's digest and their stretch."""


def form_of(geometry: TriangleMesh, stretch: np.ndarray) -> Form:
    key = (geometry.digest, stretch.astype("<f4").tobytes())
    forms = ADD_ON.get(_Forms)
    form = forms.get(key)
    if form is None:
        form = forms[key] = Form(geometry, np.frombuffer(key[1], "<f4").reshape(3, 3).astype(float))
    return form
