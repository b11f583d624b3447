"""Meshes for the library's scenes, in metres. Equal arguments give one object, hence one mesh."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

import bmesh
import numpy as np

Triple = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Geometry:
    name: str
    vertices: np.ndarray  # (n, 3)
    faces: Sequence[Sequence[int]]

    def moved(self, offset: Triple) -> Geometry:
        return replace(self, vertices=self.vertices + offset)

    def scaled(self, factors: float | Triple) -> Geometry:
        return replace(self, vertices=self.vertices * factors)


def join(name: str, parts: Sequence[Geometry]) -> Geometry:
    """One mesh of several parts, which may intersect."""
    firsts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]]).tolist()
    faces = [
        [first + corner for corner in face]
        for first, part in zip(firsts, parts, strict=True)
        for face in part.faces
    ]
    return Geometry(name, np.concatenate([part.vertices for part in parts]), faces)


def _primitive(name: str, create: Callable[..., Any], **options: Any) -> Geometry:
    mesh = bmesh.new()
    create(mesh, **options)
    return taken_from(name, mesh)


def taken_from(name: str, mesh: bmesh.types.BMesh) -> Geometry:
    mesh.verts.index_update()
    vertices = np.array([vertex.co for vertex in mesh.verts])
    faces = [[vertex.index for vertex in face.verts] for face in mesh.faces]
    mesh.free()
    return Geometry(name, vertices, faces)


def lathe(name: str, profile: Sequence[tuple[float, float]], segments: int = 32) -> Geometry:
    """Turns (radius, z) points about z. Going anticlockwise makes the normals point out."""
    angles = np.linspace(0.0, 2.0 * np.pi, segments, endpoint=False)
    vertices: list[Triple] = []
    rows: dict[tuple[float, float], list[int]] = {}
    for radius, z in dict.fromkeys(profile):
        first = len(vertices)
        around = angles if radius else angles[:1]
        vertices += [(radius * np.cos(angle), radius * np.sin(angle), z) for angle in around]
        rows[radius, z] = [first + step % len(around) for step in range(segments + 1)]
    faces = []
    for start, end in pairwise(profile):
        low, high = rows[start], rows[end]
        for step in range(segments):
            corners = (low[step], low[step + 1], high[step + 1], high[step])
            faces.append(list(dict.fromkeys(corners)))  # a quad on the axis is a triangle
    return Geometry(name, np.array(vertices), faces)


@cache
def ball(radius: float) -> Geometry:
    """The same surface as Blender's UV sphere, whose faces come in no fixed order."""
    latitudes = np.linspace(-np.pi / 2.0, np.pi / 2.0, 17)[1:-1]
    rings = [(radius * np.cos(angle), radius * np.sin(angle)) for angle in latitudes]
    return lathe("Ball", [(0.0, -radius), *rings, (0.0, radius)])


@cache
def box(x: float, y: float, z: float) -> Geometry:
    return _primitive("Box", bmesh.ops.create_cube, size=1.0).scaled((x, y, z))


def cube(side: float) -> Geometry:
    return box(side, side, side)


@cache
def plane(x: float, y: float, cuts: int = 1) -> Geometry:
    create = bmesh.ops.create_grid
    grid = _primitive("Plane", create, x_segments=cuts, y_segments=cuts, size=0.5)
    return grid.scaled((x, y, 1.0))


@cache
def suzanne(width: float) -> Geometry:
    """Blender's monkey, `width` from ear to ear."""
    monkey = _primitive("Suzanne", bmesh.ops.create_monkey)
    return monkey.scaled(width / float(np.ptp(monkey.vertices[:, 0])))


@cache
def torus(radius: float, tube_radius: float, segments: int = 32, sides: int = 12) -> Geometry:
    angles = np.linspace(0.0, 2.0 * np.pi, sides, endpoint=False)
    circle = [(radius + tube_radius * np.cos(a), tube_radius * np.sin(a)) for a in angles]
    return lathe("Ring", [*circle, circle[0]], segments)


@cache
def cylinder(radius: float, depth: float, segments: int = 32) -> Geometry:
    half = depth / 2.0
    profile = [(0.0, -half), (radius, -half), (radius, half), (0.0, half)]
    return lathe("Cylinder", profile, segments)


@cache
def cup(base_radius: float, rim_radius: float, height: float, wall: float = 0.0) -> Geometry:
    """Open at the top, with its origin under its base. With no wall it is a single surface."""
    outside = [(0.0, 0.0), (base_radius, 0.0), (rim_radius, height)]
    inside = [(rim_radius - wall, height), (base_radius - wall, wall), (0.0, wall)]
    return lathe("Cup", outside + inside if wall else outside)


@cache
def bowl(radius: float, wall: float) -> Geometry:
    """Most of a half sphere, with its origin under its base."""
    angles = np.linspace(0.0, 0.45 * np.pi, 13)
    outside, inside = (
        [(reach * np.sin(angle), radius - reach * np.cos(angle)) for angle in angles]
        for reach in (radius, radius - wall)
    )
    return lathe("Bowl", outside + inside[::-1], 48)


@cache
def chair() -> Geometry:
    """A kitchen chair with its origin on the floor and its feet at (±0.19, ±0.19)."""
    corners = [(x, y) for x in (-0.19, 0.19) for y in (-0.19, 0.19)]
    legs = [box(0.04, 0.04, 0.44).moved((x, y, 0.22)) for x, y in corners]
    seat = box(0.44, 0.44, 0.03).moved((0.0, 0.0, 0.445))
    back = box(0.42, 0.03, 0.45).moved((0.0, 0.19, 0.675))
    return join("Chair", [*legs, seat, back])


@cache
def top() -> Geometry:
    """A spinning top, 1 m across, with its tip at the origin."""
    return lathe("Top", [(0.0, 0.0), (0.5, 0.3), (0.5, 0.4), (0.04, 0.42), (0.04, 0.7), (0.0, 0.7)])


def _loft(name: str, sections: np.ndarray) -> Geometry:
    """Joins a loop of cross-sections, each a loop of as many points."""
    numbers = np.arange(sections[..., 0].size).reshape(sections.shape[:2])
    corners = [np.roll(numbers, shift, (0, 1)) for shift in ((0, 0), (-1, 0), (-1, -1), (0, -1))]
    return Geometry(name, sections.reshape(-1, 3), np.stack(corners, -1).reshape(-1, 4).tolist())


@cache
def link() -> Geometry:
    """A chain's link along x, 0.3 m long and 0.18 m wide, of wire 0.05 m thick."""
    bend = np.radians(np.arange(-90, 91, 30))
    along, around = np.concatenate([bend, bend + np.pi])[:, None], np.arange(8) * np.pi / 4
    reach, ends = 0.065 + 0.025 * np.cos(around), np.repeat([[0.06], [-0.06]], len(bend), axis=0)
    x, y, z = ends + reach * np.cos(along), reach * np.sin(along), 0.025 * np.sin(around)
    return _loft("Link", np.stack(np.broadcast_arrays(x, y, z), axis=-1))


@cache
def gear(teeth: int, module: float = 0.1, play: float = 0.08) -> Geometry:
    """Involute teeth with a pressure angle of 20°, one of them along x, around a hole."""
    pitch = teeth * module / 2.0
    base = pitch * np.cos(np.radians(20.0))
    radii = pitch + module * np.array([-1.25, -0.9, -0.2, 0.4, 1.0, 0.0])
    pressures = np.arccos(np.minimum(base / radii, 1.0))
    unrolled = np.tan(pressures) - pressures
    flank = np.pi / teeth * (1.0 - play) / 2.0 + unrolled[-1] - unrolled[:-1]
    outer = (
        np.concatenate([-flank, flank[::-1]]) + np.arange(teeth)[:, None] * 2 * np.pi / teeth
    ).ravel()
    rim = np.tile(np.concatenate([radii[:-1], radii[-2::-1]]), teeth)
    inner = (np.arange(len(outer)) - 4.5) * 2 * np.pi / len(outer)
    loops = ((rim, outer, -1), (rim, outer, 1), (0.2 * pitch, inner, 1), (0.2 * pitch, inner, -1))
    sections = [
        np.broadcast_arrays(r * np.cos(a), r * np.sin(a), side * module) for r, a, side in loops
    ]
    return _loft("Gear", np.transpose(sections, (2, 0, 1)))


def subdivided(geometry: Geometry, cuts: int) -> Geometry:
    """The same surface, with each quad cut into `cuts` × `cuts`."""
    mesh = bmesh.new()
    corners = [mesh.verts.new(vertex) for vertex in geometry.vertices]
    for face in geometry.faces:
        mesh.faces.new([corners[corner] for corner in face])
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=cuts - 1, use_grid_fill=True)
    return taken_from(geometry.name, mesh)
