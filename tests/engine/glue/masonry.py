"""Worlds of glued bricks and cells, and measures of how they break."""

import dataclasses
import itertools

import bpy  # noqa: F401  (it brings bmesh)

# isort: split
import bmesh
import numpy as np

from collide_addon.engine.geometry.bonding import find_bonds
from collide_addon.engine.geometry.mass import mass_properties
from collide_addon.engine.geometry.topology import components
from collide_addon.engine.maths.rotations import to_matrices
from collide_addon.engine.model import Shape
from collide_addon.scenes import meshes
from tests.engine.stepping.directed import world
from tests.engine.worlds import body, collider, surface

BREAK_SPEED, DENSITY = 3.0, 2000.0
CLAY = {"bounce": 0.1, "friction": 0.6, "break_speed": BREAK_SPEED}


def floor(size=1.0, **settings):
    return collider(surface(meshes.plane(400 * size, 400 * size)), **settings)


def piece(shape, position, **settings):
    mass = DENSITY * mass_properties(shape.vertices, shape.triangles)[0]
    return body(shape, position, **{"mass": mass, **CLAY, **settings})


def iron_ball(radius, position, velocity, **settings):
    shape, mass = surface(meshes.ball(radius), [(0, 0, 0, radius)]), 33_000 * radius**3
    return body(shape, position, **{"mass": mass, "velocity": velocity, "bounce": 0.1, **settings})


def block(counts, side=0.25, at=(0, 0, 0), gap=0.0, **settings):
    """Cubes, with the middle of their base at that point."""
    cube = surface(meshes.cube(side * (1 - gap)))
    places = np.array(list(itertools.product(*map(range, counts)))) + 0.5
    places[:, :2] -= np.array(counts[:2]) / 2
    return [piece(cube, place * side + at, **settings) for place in places]


def wall(columns, rows, size=1.0, **settings):
    """Bricks of 0.4 by 0.2 by 0.2 in running bond, about the plane y = 0."""
    kinds = {n: surface(meshes.box(0.2 * n * size, 0.2 * size, 0.2 * size)) for n in (1, 2)}
    bricks = []
    for row in range(rows):
        for left, right in itertools.pairwise(
            sorted({0, *range(row % 2, 2 * columns, 2), 2 * columns})
        ):
            at = np.array([0.1 * (left + right - 2 * columns), 0, 0.2 * row + 0.1]) * size
            bricks.append(piece(kinds[right - left], at, **settings))
    return bricks


def tower(rows, side=3, size=1.0, **settings):
    """Hollow and square, with `side` bricks along each wall of a row."""
    kinds = [
        surface(meshes.box(*np.array(each) * size)) for each in ((0.4, 0.2, 0.2), (0.2, 0.4, 0.2))
    ]
    half, bricks = 0.2 * side + 0.1, []
    for row, quarter, place in itertools.product(range(rows), range(4), range(side)):
        at = complex((0.4 * place + 0.2 - half) * (-1) ** row, half - 0.1) * 1j**quarter
        position = np.array([at.real, at.imag, 0.2 * row + 0.1]) * size
        bricks.append(piece(kinds[quarter % 2], position, **settings))
    return bricks


def cells(geometry, count, at=(0, 0, 0), seeds=None, **settings):
    """The Voronoi cells of a closed mesh."""
    low, high = geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)
    if seeds is None:
        seeds = np.random.default_rng(0).uniform(low, high, (count, 3))
    pieces = []
    for own in seeds:
        mesh = bmesh.new()
        corners = [mesh.verts.new(vertex) for vertex in geometry.vertices]
        for face in geometry.faces:
            mesh.faces.new([corners[corner] for corner in face])
        for other in seeds[np.argsort(np.linalg.norm(seeds - own, axis=1))[1:25]]:
            cut = bmesh.ops.bisect_plane(
                mesh,
                geom=[*mesh.verts, *mesh.edges, *mesh.faces],
                plane_co=(own + other) / 2,
                plane_no=other - own,
                clear_outer=True,
            )["geom_cut"]
            if edges := [each for each in cut if isinstance(each, bmesh.types.BMEdge)]:
                bmesh.ops.triangle_fill(mesh, edges=edges, use_dissolve=True, normal=other - own)
        bmesh.ops.recalc_face_normals(mesh, faces=mesh.faces[:])
        mesh.verts.index_update()
        vertices = np.array([vertex.co for vertex in mesh.verts])
        triangles = np.array(
            [[loop.vert.index for loop in each] for each in mesh.calc_loop_triangles()]
        )
        middle = vertices.mean(axis=0)
        pieces.append(piece(Shape(vertices - middle, triangles), middle + at, **settings))
    return pieces


def glued(pieces, others=(), anchors=(), **settings):
    """The pieces come first, then the anchors."""
    made = world([*pieces, *anchors, *others], **settings)
    search = find_bonds(made.shapes, made.bodies[: len(pieces) + len(anchors)], 0.05)
    try:
        while True:
            next(search)
    except StopIteration as end:
        return dataclasses.replace(made, bonds=end.value)


def pieces_of(made):
    ends = np.union1d(made.bonds["first"], made.bonds["second"])
    return ends[made.bodies["dynamic"][ends]]


def fractures(frames):
    return np.concatenate([frame.fractures for frame in frames])


def chunk_sizes(made, frames):
    """How many pieces each chunk has at the end, the largest first."""
    bonds = np.delete(made.bonds, fractures(frames)["bond"])
    bonds = bonds[made.bodies["dynamic"][bonds["second"]]]
    chunks = components(len(made.bodies), bonds["first"], bonds["second"])
    return np.sort(np.bincount(chunks[pieces_of(made)]))[::-1]


def totals(made, frame):
    """Energy, momentum and angular momentum of all that is dynamic."""
    bodies, states = (each[made.bodies["dynamic"]] for each in (made.bodies, frame.states))
    own = [mass_properties(shape.vertices, shape.triangles)[2] for shape in made.shapes]
    bases = to_matrices(states["rotation"].astype(float))
    inertias = (
        bases
        @ (np.array(own)[bodies["shape"]] * bodies["scale"][:, None, None] ** 2)
        @ bases.transpose(0, 2, 1)
    )
    places, velocities, spins = (states[n].astype(float) for n in ("position", "velocity", "spin"))
    turning = np.einsum("nij,nj->ni", inertias, spins)
    energies = ((velocities**2).sum(1) + (spins * turning).sum(1)) / 2 - places @ made.gravity
    masses = bodies["mass"]
    return masses @ energies, masses @ velocities, masses @ (turning + np.cross(places, velocities))
