"""Builds the tables of glue from a snapshot."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...geometry.topology import components
from ...glue.tables import BOND_MODEL, BOND_STATE, MEMBER, NODES_PER_MEMBER, Graph, Templates
from ...maths.arrays import directions
from ...model import Shape, Snapshot
from ...shapes.building import join
from ...shapes.prepared import PreparedShape, ShapeCache
from ...shapes.tables import NO_CLUSTER, NODE, ShapeTables
from ...world.bodies import CONVEX, PLUMP
from ..setup import Setup, prepare_shapes
from .bonds import bonds_in_play

# Polygons that lie exactly in each other's planes tell no side from the other, and would cling. A
# cell's piece that is shrunk about its centre is clear of all its neighbours.
_SHRUNK = 0.996
# Rubble is so unequal in mass, and so wedged, that precise steps would take seconds for a frame.
_MOST_STRAIN = 1e-3


class Layout(NamedTuple):
    graph: Graph
    members: np.ndarray  # MEMBER, for each body
    pieces: np.ndarray  # the rows of the dynamic bodies that have bonds
    templates: Templates
    axes: np.ndarray  # (bodies, 3, 3) half sides, as rows, of the box that has each one's inertia


def lay_out(setup: Setup, cache: ShapeCache) -> tuple[Setup, Layout]:
    """The set-up gains a second shape for each piece."""
    count, (models, states, _) = len(setup.bounds), setup.bodies
    graph = _graph(setup)
    ends = np.column_stack([graph.bonds["first"], graph.bonds["second"]])
    is_piece = models["simulated"][ends]
    pieces, members = np.unique(ends[is_piece]).astype(np.int64), np.zeros(count, MEMBER)
    members["assembly"], members["home"], members["next_fellow"] = -1, np.arange(count), -1
    members["assembly"][pieces] = components(count, *ends[is_piece.all(axis=1)].T)[pieces]
    members["is_anchor"][ends[~is_piece]] = True
    for name in ("position", "rotation"):
        members[name] = members[f"row_{name}"] = states[name][:count]
    bases = states["basis"][:count].reshape(-1, 3, 3)
    inertias = bases @ models["inertia"][:count].reshape(-1, 3, 3) @ bases.transpose(0, 2, 1)
    members["inertia"] = inertias.reshape(-1, 9)
    is_concave = (models["kind"][pieces] >= PLUMP) & (models["kind"][pieces] != CONVEX)
    models["scale"][np.isin(models["row"], pieces[is_concave])] *= _SHRUNK
    models["most_strain"][pieces] = _MOST_STRAIN
    shapes, templates = _with_second_shapes(setup, cache, members, pieces)
    layout = Layout(graph, members, pieces, templates, _boxes(inertias))
    return setup._replace(shapes=shapes), layout


def _graph(setup: Setup) -> Graph:
    ids = bonds_in_play(setup.snapshot)
    given, bonds = setup.snapshot.bonds[ids], np.zeros(len(ids), BOND_MODEL)
    first, second = setup.row_of[given["first"]], setup.row_of[given["second"]]
    is_turned = setup.bodies.models["simulated"][second] & (second < first)
    bonds["first"], bonds["second"] = np.where(is_turned, (second, first), (first, second))
    bonds["normal"] = directions(given["normal"]) * np.where(is_turned, -1.0, 1.0)[:, None]
    bonds["id"], bonds["point"], bonds["area"] = ids, given["point"], given["area"]
    bonds = bonds[np.lexsort((bonds["second"], bonds["first"]))]
    ends = np.concatenate([bonds["first"], bonds["second"]])
    order = np.argsort(ends, kind="stable")
    starts = ends[order].searchsorted(np.arange(len(setup.bounds) + 1))
    return Graph(bonds, np.zeros(len(bonds), BOND_STATE), starts, order % len(bonds))


def _boxes(inertias: np.ndarray) -> np.ndarray:
    moments, axes = np.linalg.eigh(inertias)
    spreads = moments.sum(axis=1, keepdims=True) / 2 - moments
    halves = np.sqrt(3 * np.maximum(spreads, 1e-6 * spreads.max(axis=1, keepdims=True)))
    return axes.transpose(0, 2, 1) * halves[:, :, None]


def _true_surfaces(
    snapshot: Snapshot, cache: ShapeCache, given: np.ndarray
) -> tuple[list[PreparedShape], np.ndarray]:
    """Of those bodies. In a chunk, spheres and round shapes touch by their polygons."""
    is_hollow, given = np.zeros(len(given), bool), given.copy()
    prepared, prepared_of = prepare_shapes(cache, snapshot, given, is_hollow)
    is_smooth = np.array([each.collision.kind < PLUMP or each.axis.any() for each in prepared])
    smooth = np.flatnonzero(is_smooth[prepared_of])
    if not len(smooth):
        return prepared, prepared_of
    given["has_centre"][smooth] = True
    given["centre"][smooth] = [prepared[at].centre for at in prepared_of[smooth]]
    given["shape"][smooth] += len(snapshot.shapes)
    plain = (Shape(each.vertices, each.triangles, margin=each.margin) for each in snapshot.shapes)
    both = replace(snapshot, shapes=(*snapshot.shapes, *plain))
    return prepare_shapes(cache, both, given, is_hollow)


def _with_second_shapes(
    setup: Setup, cache: ShapeCache, members: np.ndarray, pieces: np.ndarray
) -> tuple[ShapeTables, Templates]:
    prepared, prepared_of = _true_surfaces(setup.snapshot, cache, setup.given[pieces])
    parts = [each.collision.shapes for each in prepared]
    parts = [part._replace(clusters=part.clusters[:0]) for part in parts]
    spares = join([])[0]._replace(nodes=np.zeros(NODES_PER_MEMBER * len(pieces), NODE))
    shapes, starts = join([setup.shapes, *(parts[at] for at in prepared_of), spares])
    starts, scales = starts[1:], setup.bodies.models["scale"][pieces]
    for name, column in (("nodes", 0), ("pieces", 1), ("points", 3)):
        members[name][pieces] = np.column_stack([starts[:-1, column], starts[1:, column]])
    surface_roots = np.array([each.collision.surface_root for each in prepared])[prepared_of]
    members["root"][pieces] = starts[:-1, 0]
    members["surface_root"][pieces] = starts[:-1, 0] + surface_roots
    members["margin"][pieces] = np.array([each.margin for each in prepared])[prepared_of] * scales
    members["spare_nodes"][pieces] = starts[-1, 0] + NODES_PER_MEMBER * np.arange(len(pieces))
    bases = setup.bodies.states["basis"][pieces].reshape(-1, 3, 3)
    templates = _turn(shapes, starts, bases, scales)
    return shapes._replace(skins=setup.shapes.skins), templates


def _turn(
    shapes: ShapeTables, starts: np.ndarray, bases: np.ndarray, scales: np.ndarray
) -> Templates:
    """Turns and scales the shapes that begin at `starts`, each by its own."""
    spans = [slice(first, last) for first, last in zip(starts[0], starts[-1])]
    nodes, pieces, faces, points = (shapes[table][spans[table]] for table in range(4))
    owners = [np.repeat(np.arange(len(bases)), np.diff(starts[:, table])) for table in range(4)]

    def turned(table: int, vectors: np.ndarray, maps: np.ndarray = bases) -> np.ndarray:
        columns = (maps[owners[table], :, axis] * vectors[:, axis, None] for axis in range(3))
        return sum(columns, np.zeros(vectors.shape))

    maps = bases * scales[:, None, None]
    templates = Templates(
        *(np.zeros((len(shapes[table]), width)) for table, width in ((0, 3), (1, 3), (3, 4)))
    )
    templates.nodes[spans[0]] = turned(0, nodes["centre"], maps)
    templates.pieces[spans[1]] = turned(1, pieces["centre"], maps)
    templates.points[spans[3], :3] = turned(3, points["at"], maps)
    nodes["half"], nodes["axis"] = turned(0, nodes["half"], np.abs(maps)), turned(0, nodes["axis"])
    nodes["radius"], nodes["cluster"] = nodes["radius"] * scales[owners[0]], NO_CLUSTER
    faces["normal"], points["at"] = turned(2, faces["normal"]), turned(3, points["at"])
    polygons = pieces[pieces["face_count"] == 1]
    counts = polygons["point_count"]
    firsts = polygons["first_point"] + counts - (np.cumsum(counts) - counts)
    templates.points[spans[3], 3] = 1.0
    templates.points[np.repeat(firsts, counts) + np.arange(counts.sum()), 3] = 0.0  # the wings
    return templates
