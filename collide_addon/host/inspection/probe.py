"""The collision model, written plainly: the two-stage sphere test and both reflections.

The compiled kernels do the same for the whole scene, and tests hold them against this.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree


class Sphere(NamedTuple):
    centre: Vector
    radius: float
    children: tuple[Sphere, ...] = ()  # it encloses them; a leaf has none

    def placed(self, pose: Matrix) -> Sphere:
        """In the world. The children are placed only if the test gets as far as them."""
        return Sphere(pose @ self.centre, self.radius * pose.median_scale, self.children)


class Box(NamedTuple):
    low: Vector
    high: Vector

    def holds(self, other: Box, slack: float = 0.0) -> bool:
        return max((self.low - other.low)[:] + (other.high - self.high)[:]) <= slack


class Contact(NamedTuple):
    point: Vector
    normal: Vector  # the first body's; the second's is its opposite
    gap: float  # negative in an overlap
    spheres: tuple[Sphere, ...] = ()


def reflect(velocity: Vector, normal: Vector) -> Vector:
    """Mirrors a velocity that points into the contact, and leaves any other as it is.

    A box's normal lies along x, y or z, so for it this changes the sign of one component.
    """
    return velocity - 2.0 * min(velocity.dot(normal), 0.0) * normal


def gap_between(first: Sphere, second: Sphere) -> float:
    return (first.centre - second.centre).length - first.radius - second.radius


def sphere_contact(first: Sphere, second: Sphere) -> Contact:
    normal = (first.centre - second.centre).normalized()
    gap = gap_between(first, second)
    return Contact(first.centre - normal * (first.radius + gap / 2.0), normal, gap, (first, second))


def sphere_contacts(
    first: Sphere,
    first_pose: Matrix,
    second: Sphere,
    second_pose: Matrix,
    slack: float = 0.0,
    most_tests: float = math.inf,
) -> Iterator[Contact]:
    """The pairs of leaves that are no further apart than `slack`, given two roots."""
    pending = [(first.placed(first_pose), second.placed(second_pose))]
    while pending and most_tests > 0:
        most_tests -= 1
        a, b = pending.pop()
        if gap_between(a, b) > slack:
            continue  # Stage one: nothing inside two spheres that are apart can touch.
        # Stage two: open the larger sphere, until both are leaves.
        if a.children and (a.radius >= b.radius or not b.children):
            pending += [(child.placed(first_pose), b) for child in a.children]
        elif b.children:
            pending += [(a, child.placed(second_pose)) for child in b.children]
        else:
            yield sphere_contact(a, b)


def surface_contacts(
    root: Sphere,
    pose: Matrix,
    surface: BVHTree,
    surface_pose: Matrix,
    thickness: float = 0.0,
    slack: float = 0.0,
    most_tests: float = math.inf,
) -> Iterator[Contact]:
    """The leaves that touch a two-sided surface, whose nearest point acts as the second sphere."""
    to_surface = surface_pose.inverted()
    pending = [root.placed(pose)]
    while pending and most_tests > 0:
        most_tests -= 1
        sphere = pending.pop()
        nearest = surface.find_nearest(to_surface @ sphere.centre)[0]
        if nearest is None:
            return
        spot = Sphere(surface_pose @ nearest, thickness)
        if gap_between(sphere, spot) > slack:
            continue
        if sphere.children:
            pending += [child.placed(pose) for child in sphere.children]
        else:
            yield sphere_contact(sphere, spot)._replace(spheres=(sphere,))


def corner_contacts(
    corners: Iterable[Vector], middle: Vector, surface: BVHTree, surface_pose: Matrix, slack: float
) -> Iterator[Contact]:
    """The corners of a mesh that lie on a two-sided surface. `middle` tells the mesh's side."""
    to_surface = surface_pose.inverted()
    for corner in corners:
        nearest, normal, *_ = surface.find_nearest(to_surface @ corner)
        if nearest is not None and (gap := (surface_pose @ nearest - corner).length) <= slack:
            normal = (surface_pose.to_3x3() @ normal).normalized()
            yield Contact(corner, normal if normal.dot(middle - corner) >= 0.0 else -normal, gap)


def box_contacts(first: Box, second: Box, slack: float = 0.0) -> Iterator[Contact]:
    """Boxes meet in the plane across which they overlap least."""
    gap, axis, side = max(
        face
        for i in range(3)
        for face in (
            (first.low[i] - second.high[i], i, 1.0),
            (second.low[i] - first.high[i], i, -1.0),
        )
    )
    if gap <= slack:
        low = Vector(list(map(max, first.low[:], second.low[:])))
        high = Vector(list(map(min, first.high[:], second.high[:])))
        yield Contact((low + high) / 2.0, _along(axis, side), gap)


def wall_contacts(box: Box, room: Box, slack: float = 0.0) -> Iterator[Contact]:
    """A box that started inside another meets its walls from within."""
    for axis in range(3):
        for wall, face, side in ((room.low, box.low, 1.0), (room.high, box.high, -1.0)):
            gap = (face[axis] - wall[axis]) * side
            if gap <= slack:
                point = (box.low + box.high) / 2.0
                point[axis] = wall[axis]
                yield Contact(point, _along(axis, side), gap)


def _along(axis: int, side: float) -> Vector:
    return Vector([side if i == axis else 0.0 for i in range(3)])
