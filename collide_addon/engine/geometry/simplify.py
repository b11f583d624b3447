"""Removes the vertices that a mesh can do without, within a distance.

A vertex is removed by sliding it onto a neighbour, so those that remain are original ones. Every
removed vertex stays behind as a witness, tied to a face that is within the tolerance of it, and a
slide that would leave a witness without such a face is refused. So errors never add up.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..jit import inline, kernel, routine
from ..maths.arrays import lengths
from ..maths.vector import Vec, cross, dot, length, unit, vec
from .clean import area_vectors, diagonal, drop_loose, weld
from .nearest import nearest_on_segment, nearest_on_triangle, squared_distance
from .topology import sides_of

_NONE = -1
_MOST_FACES = 48  # round one vertex; keeps each slide's cost bounded
_TRIES = 3  # neighbours tried for each vertex
# Sine of the steepest slide out of a face's plane. Keeps corners and thin walls of any size.
_STEEPEST = 0.5
_LEAST_ALIGNMENT = 0.7  # cosine between a face's normals before and after one slide
_LEAST_TOTAL_ALIGNMENT = 0.2  # and after all of them
_THINNEST = 1e-3  # height over length below which a face may not become thinner
_STAGES = (0.1, 0.4, 1.0)  # shares of the tolerance; small errors first gives evener faces


class _Mesh(NamedTuple):
    points: np.ndarray  # the vertices, then further witnesses on creases
    corners: np.ndarray  # the vertex at each corner, 3 * face + i
    normals: np.ndarray  # of the original faces
    alive: np.ndarray  # per face
    first_corner: np.ndarray  # per vertex: a linked list that may still hold dead faces
    next_corner: np.ndarray
    first_witness: np.ndarray  # per face: a linked list of points
    next_witness: np.ndarray
    new_face: np.ndarray  # per witness: where the slide being tried would put it
    pinned: np.ndarray  # per vertex
    rim_error: np.ndarray  # per vertex: how far the boundary beside it has moved at most
    visit: np.ndarray  # per vertex: the sweep in which to try it again
    marks: np.ndarray  # per vertex, zero between uses
    fan: np.ndarray  # (_MOST_FACES, 3) face, next and previous vertex round the vertex in hand
    other_fan: np.ndarray
    costs: np.ndarray  # of sliding to each neighbour in `fan`


def simplify(
    vertices: np.ndarray, triangles: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """A welded mesh with fewer faces that stays within the distance `tolerance` of this one.

    The bound is strict at vertices and mid-way along creases; between them a saddle can stray about
    half as far again. Boundaries, corners, thin walls and winding are kept.
    """
    vertices, triangles = weld(vertices, triangles)
    if len(triangles) == 0:
        return vertices, triangles
    size = diagonal(vertices)
    mesh = _prepare((vertices - vertices[0]) / size, triangles, tolerance / size)
    for share in _STAGES:
        mesh.visit[:] = 0
        _sweep(mesh, max(share * tolerance / size, 1e-12))
    return drop_loose(vertices, mesh.corners.reshape(-1, 3)[mesh.alive])


def _prepare(vertices: np.ndarray, triangles: np.ndarray, tolerance: float) -> _Mesh:
    count, sides = len(vertices), sides_of(triangles)
    normals = area_vectors(vertices, triangles)
    normals /= lengths(normals)[:, None]
    one, other = sides.pairs.T
    start, end = vertices[sides.start[one]], vertices[sides.end[one]]
    is_crease = lengths(end - start) * lengths(normals[one // 3] - normals[other // 3]) > tolerance
    points = np.concatenate([vertices, (start + end)[is_crease] / 2])
    first_witness, next_witness = _linked_lists(one[is_crease] // 3, len(triangles), count)
    pinned = np.zeros(count, bool)
    pinned[sides.start[sides.sharing > 2]] = pinned[sides.end[sides.sharing > 2]] = True
    return _Mesh(
        points,
        triangles.ravel().astype(np.int64),
        normals,
        np.ones(len(triangles), bool),
        *_linked_lists(triangles.ravel(), count, 0),
        first_witness,
        next_witness,
        np.zeros(len(points), np.int64),
        pinned,
        np.zeros(count),
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
        np.zeros((_MOST_FACES, 3), np.int64),
        np.zeros((_MOST_FACES, 3), np.int64),
        np.zeros(2 * _MOST_FACES),
    )


def _linked_lists(owners: np.ndarray, count: int, base: int) -> tuple[np.ndarray, np.ndarray]:
    """Each owner's first item and each item's next, with items numbered from `base`."""
    order = np.argsort(owners, kind="stable")
    first, following = np.full(count, _NONE, np.int64), np.full(base + len(owners), _NONE, np.int64)
    is_first = np.diff(owners[order], prepend=_NONE) != 0
    first[owners[order[is_first]]] = base + order[is_first]
    following[base + order[:-1]] = np.where(is_first[1:], _NONE, base + order[1:])
    return first, following


@kernel
def _sweep(mesh: _Mesh, tolerance: float) -> None:
    """A slide makes its neighbours wait a sweep, so that the mesh coarsens evenly."""
    sweep, changed = 0, True
    while changed:
        changed = False
        for vertex in range(len(mesh.visit)):
            if mesh.visit[vertex] == sweep and not mesh.pinned[vertex]:
                changed |= _remove(mesh, vertex, tolerance, sweep + 1)
        sweep += 1


@routine
def _remove(mesh: _Mesh, vertex: int, tolerance: float, next_sweep: int) -> bool:
    size = _gather(mesh, vertex, mesh.fan)
    if size <= 1:
        return False
    # Round an inner vertex every neighbour is in two faces; the two along a boundary are in one.
    for i in range(2 * size):
        mesh.marks[_neighbour(mesh, i)] += 1
    rim_ends = rim_sum = 0
    for i in range(2 * size):
        if mesh.marks[_neighbour(mesh, i)] == 1:
            rim_ends += 1
            rim_sum += _neighbour(mesh, i)
    for i in range(2 * size):
        target = _neighbour(mesh, i)
        allowed = mesh.marks[target] == (2 if rim_ends == 0 else 1) and rim_ends <= 2
        mesh.costs[i] = _cost(mesh, vertex, target, size) if allowed else math.inf
        mesh.marks[target] = 0

    for _ in range(_TRIES):
        best = 0
        for i in range(2 * size):
            if mesh.costs[i] < mesh.costs[best]:
                best = i
        if mesh.costs[best] == math.inf:
            break
        mesh.costs[best] = math.inf
        target, rim_error = _neighbour(mesh, best), 0.0
        if rim_ends:
            here, beyond = _at(mesh, vertex), _at(mesh, rim_sum - target)
            cut = length(here - nearest_on_segment(here, _at(mesh, target), beyond))
            rim_error = mesh.rim_error[vertex] + cut
        if (
            rim_error <= tolerance
            and _keeps_faces(mesh, vertex, target, size)
            and _keeps_topology(mesh, target, size)
            and _keeps_witnesses(mesh, vertex, target, size, tolerance)
        ):
            if rim_ends:
                for end in (target, rim_sum - target):
                    mesh.rim_error[end] = max(mesh.rim_error[end], rim_error)
            for i in range(2 * size):
                mesh.visit[_neighbour(mesh, i)] = next_sweep
            _slide(mesh, vertex, target, size)
            return True
    return False


@inline
def _at(mesh: _Mesh, point: int) -> Vec:
    return Vec(mesh.points[point, 0], mesh.points[point, 1], mesh.points[point, 2])


@inline
def _neighbour(mesh: _Mesh, index: int) -> int:
    return mesh.fan[index >> 1, 1 + (index & 1)]


@inline
def _survives(mesh: _Mesh, index: int, target: int) -> bool:
    return mesh.fan[index, 1] != target and mesh.fan[index, 2] != target


@routine
def _gather(mesh: _Mesh, vertex: int, fan: np.ndarray) -> int:
    """Lists the faces round a vertex and returns how many, or 0 for too many."""
    size, corner = 0, mesh.first_corner[vertex]
    while corner != _NONE:
        face = corner // 3
        if mesh.alive[face]:
            if size == _MOST_FACES:
                return 0
            fan[size, 0] = face
            fan[size, 1] = mesh.corners[3 * face + (corner + 1) % 3]
            fan[size, 2] = mesh.corners[3 * face + (corner + 2) % 3]
            size += 1
        following = mesh.next_corner[corner]
        while following != _NONE and not mesh.alive[following // 3]:
            following = mesh.next_corner[following]
        mesh.next_corner[corner] = following
        corner = following
    return size


@routine
def _cost(mesh: _Mesh, vertex: int, target: int, size: int) -> float:
    """The squared volume that the slide sweeps; on flat ground, shorter slides come first."""
    here = _at(mesh, vertex)
    slide = _at(mesh, target) - here
    squared = dot(slide, slide)
    cost = 1e-8 * squared * squared * squared
    for i in range(size):
        normal = cross(_at(mesh, mesh.fan[i, 1]) - here, _at(mesh, mesh.fan[i, 2]) - here)
        swept = dot(normal, slide) * dot(normal, slide)
        if swept > _STEEPEST * _STEEPEST * squared * dot(normal, normal):
            return math.inf
        cost += swept
    return cost


@routine
def _keeps_faces(mesh: _Mesh, vertex: int, target: int, size: int) -> bool:
    """No face turns over or becomes a sliver."""
    old, new = _at(mesh, vertex), _at(mesh, target)
    for i in range(size):
        if _survives(mesh, i, target):
            b, c = _at(mesh, mesh.fan[i, 1]), _at(mesh, mesh.fan[i, 2])
            before, after = cross(b - old, c - old), cross(b - new, c - new)
            was = length(before) / (squared_distance(old, b) + squared_distance(old, c))
            becomes = length(after) / (squared_distance(new, b) + squared_distance(new, c))
            if (
                becomes < min(_THINNEST, 0.9 * was)
                or dot(unit(after), unit(before)) < _LEAST_ALIGNMENT
                or dot(unit(after), vec(mesh.normals[mesh.fan[i, 0]])) < _LEAST_TOTAL_ALIGNMENT
            ):
                return False
    return True


@routine
def _keeps_topology(mesh: _Mesh, target: int, size: int) -> bool:
    """The two vertices share no neighbour but those of the faces between them."""
    others = _gather(mesh, target, mesh.other_fan)
    if others == 0 or (size > 4 and size + others - 4 > _MOST_FACES):
        return False
    for i in range(others):
        mesh.marks[mesh.other_fan[i, 1]] = mesh.marks[mesh.other_fan[i, 2]] = 1
    for i in range(size):
        if not _survives(mesh, i, target):
            mesh.marks[mesh.fan[i, 1]] = mesh.marks[mesh.fan[i, 2]] = 0
    shared = 0
    for i in range(2 * size):
        shared += mesh.marks[_neighbour(mesh, i)]
    for i in range(others):
        mesh.marks[mesh.other_fan[i, 1]] = mesh.marks[mesh.other_fan[i, 2]] = 0
    return shared == 0


@routine
def _keeps_witnesses(mesh: _Mesh, vertex: int, target: int, size: int, tolerance: float) -> bool:
    if not _place(mesh, vertex, target, size, size - 1, tolerance):
        return False
    for i in range(size):
        witness = mesh.first_witness[mesh.fan[i, 0]]
        while witness != _NONE:
            if not _place(mesh, witness, target, size, i, tolerance):
                return False
            witness = mesh.next_witness[witness]
    return True


@routine
def _place(mesh: _Mesh, witness: int, target: int, size: int, first: int, tolerance: float) -> bool:
    """Finds a face near the witness among those that the slide leaves, trying `first` first."""
    point, a = _at(mesh, witness), _at(mesh, target)
    for step in range(size):
        i = first + step if first + step < size else first + step - size
        if _survives(mesh, i, target):
            near = nearest_on_triangle(
                point, a, _at(mesh, mesh.fan[i, 1]), _at(mesh, mesh.fan[i, 2])
            )
            if squared_distance(point, near) <= tolerance * tolerance:
                mesh.new_face[witness] = mesh.fan[i, 0]
                return True
    return False


@routine
def _slide(mesh: _Mesh, vertex: int, target: int, size: int) -> None:
    loose = vertex  # a list of the witnesses to tie again, the removed vertex among them
    for i in range(size):
        face = mesh.fan[i, 0]
        mesh.alive[face] = _survives(mesh, i, target)
        while mesh.first_witness[face] != _NONE:
            witness = mesh.first_witness[face]
            mesh.first_witness[face] = mesh.next_witness[witness]
            mesh.next_witness[witness], loose = loose, witness
        for corner in range(3 * face, 3 * face + 3):
            if mesh.alive[face] and mesh.corners[corner] == vertex:
                mesh.corners[corner] = target
                mesh.next_corner[corner] = mesh.first_corner[target]
                mesh.first_corner[target] = corner
    mesh.first_corner[vertex] = _NONE
    while loose != _NONE:
        witness, face, loose = loose, mesh.new_face[loose], mesh.next_witness[loose]
        mesh.next_witness[witness], mesh.first_witness[face] = mesh.first_witness[face], witness
