"""Finds a body that starts inside a plump one, where their surfaces need not meet at all."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.lanes import LANES, vector_in
from ..maths.transforms import Transform, point_at, transformed
from ..maths.vector import Vec, cross, dot, length, vec
from ..shapes.tables import FACET, GROUP, ShapeTables
from ..world.bodies import PLUMP, SPHERES, Body


@inline
def _solid_angle(points: Any, face: Any, eye: Vec) -> float:
    """Positive from behind the face (Van Oosterom and Strackee)."""
    a, angle = point_at(points, face.first_point) - eye, 0.0
    for index in range(face.first_point + 2, face.first_point + face.point_count):
        b, c = point_at(points, index - 1) - eye, point_at(points, index) - eye
        la, lb, lc = length(a), length(b), length(c)
        below = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
        angle += 2.0 * math.atan2(dot(a, cross(b, c)), below)
    return angle


@routine
def has_swallowed(shapes: ShapeTables, body: Body, other: Body, transform: Transform) -> bool:
    """Whether a plump body winds around a point of a smaller one, which is at `transform`."""
    if body.model.kind != PLUMP or other.model.radius >= body.model.radius:
        return False
    index = other.model.root
    while shapes.nodes[index].child >= 0:
        index = shapes.nodes[index].child
    leaf, root = shapes.nodes[index], shapes.nodes[body.model.root]
    own = vec(leaf.centre) if other.model.kind <= SPHERES else vec(shapes.pieces[leaf.piece].centre)
    point, angle = transformed(transform, own), 0.0
    if length(point - vec(root.centre)) > root.radius:
        return False
    index = shapes.clusters[root.cluster].end[0]  # the features' clusters come first
    while shapes.clusters[index].kind[0] != GROUP:
        cluster, index = shapes.clusters[index], index + 1
        for lane in range(LANES):
            if cluster.kind[lane] == FACET:
                face = shapes.faces[cluster.link[lane]]
                outward = dot(vec(face.normal), vector_in(cluster.axis, lane))
                angle += outward * _solid_angle(shapes.points, face, point)
    return angle > 2.0 * math.pi
