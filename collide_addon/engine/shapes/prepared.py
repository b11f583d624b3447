"""Turns a shape into what bodies need of it: geometry about its centre of mass, and inertia."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..fitting.ball import fit_ball
from ..geometry.clean import area_vectors, diagonal, weld
from ..geometry.mass import welded_mass_properties
from ..geometry.polygons import polygons_of, polygons_of_each
from ..geometry.solid import solid_of
from ..geometry.topology import sides_of
from ..geometry.turned import Turned, turned_shape
from ..maths.arrays import lengths
from ..model import Shape
from ..world.bodies import BALL, PLUMP
from ..world.tolerances import MARGIN_OF_PLUMP, SIMPLIFY, SIMPLIFY_OF_PLUMP, SIMPLIFY_OF_THICKNESS
from .building import (
    CollisionShape,
    Surface,
    outline_shape,
    round_shape,
    skin_shape,
    sphere_shape,
    surface_shapes,
    with_clusters,
)
from .skins import build_skin
from .tables import MOST_CORNERS

_MOST_EXACT_POLYGONS = 2048  # a dynamic true surface with more is simplified
_BATCH = 20_000  # triangles of small shapes that are prepared together
_SHEET = 0.02  # radii; the thickness that a surface with none is given in tolerances
_THINNEST = 1e-5  # radii; anything thinner is such a surface
_ON_AXIS = 1e-3  # radii by which a round shape's centre of mass may miss its axis
_WALL = 0.2  # share of its thickness by which a round shape can be sunk into from outside


class Use(NamedTuple):
    """How a body uses a shape."""

    dynamic: bool
    centre: tuple[float, ...] | None  # of mass, where the user has set it
    hollow: bool  # a collider that is a room
    use_boxes: bool
    is_warped: bool = False  # its proportions change, which only plain polygons can follow
    deforms: bool = False
    is_flesh: bool = False


class PreparedShape(NamedTuple):
    collision: CollisionShape
    centre: np.ndarray
    inertia: np.ndarray  # per kg
    radius: float
    sweep_radius: float
    thickness: float
    margin: float  # around its pieces
    axis: np.ndarray  # about which it is round, or zero


class ShapeCache:
    """Keeps the last simulation's shapes, since an edit seldom changes a mesh.

    A worker has one for all its simulations, which set themselves up in threads of their own.
    """

    def __init__(self) -> None:
        self._old: dict[tuple[bytes, Use], PreparedShape] = {}
        self._new: dict[tuple[bytes, Use], PreparedShape] = {}
        self._lock = threading.Lock()

    def start_simulation(self) -> None:
        with self._lock:
            self._old, self._new = self._new, {}

    def prepare(self, shape: Shape, use: Use) -> PreparedShape:
        return self.prepare_all([(shape, use)])[0]

    def prepare_all(self, wanted: Sequence[tuple[Shape, Use]]) -> list[PreparedShape]:
        keys = [(shape.digest, use) for shape, use in wanted]
        with self._lock:
            kept = ((key, self._new.get(key) or self._old.get(key)) for key in keys)
            known = {key: each for key, each in kept if each}
            self._new |= known
        missing = [each for key, each in dict(zip(keys, wanted)).items() if key not in known]
        for batch in _batches(missing):  # unlocked, so an abandoned job holds up no other
            built = dict(zip(((shape.digest, use) for shape, use in batch), _build_all(batch)))
            known |= built
            with self._lock:
                self._new |= built
        return [known[key] for key in keys]


class _Unfinished(NamedTuple):
    """A true surface that has yet to get its polygons and trees."""

    vertices: np.ndarray
    triangles: np.ndarray
    centre: np.ndarray
    wall: float
    use: Use
    may_cluster: bool  # if it is closed and has no convex parts
    inertia: np.ndarray
    margin: float


def _batches(wanted: Sequence[tuple[Shape, Use]]) -> Iterator[list[tuple[Shape, Use]]]:
    totals = np.cumsum([len(shape.triangles) for shape, _ in wanted]) // _BATCH
    for _, batch in itertools.groupby(zip(totals, wanted), key=lambda each: each[0]):
        yield [each for _, each in batch]


def _build_all(wanted: Sequence[tuple[Shape, Use]]) -> list[PreparedShape]:
    begun = [_build(*each) for each in wanted]
    surfaces = iter(_true_surfaces([each for each in begun if isinstance(each, _Unfinished)]))

    def finished(own: _Unfinished) -> PreparedShape:
        points = own.vertices - own.centre
        return _measured(next(surfaces), own.centre, own.inertia, points, own.margin, own.wall)

    return [finished(each) if isinstance(each, _Unfinished) else each for each in begun]


def _build(shape: Shape, use: Use) -> PreparedShape | _Unfinished:
    if use.deforms:
        skin, bulk = build_skin(shape.vertices, shape.triangles, use.is_flesh)
        sizes = 0.0, 0.0, bulk, max(shape.margin, 0.0)  # its radius comes with each frame
        return PreparedShape(skin_shape(skin), np.zeros(3), np.eye(3), *sizes, np.zeros(3))
    if use.is_warped:
        shape = Shape(shape.vertices, shape.triangles, margin=shape.margin)
    vertices, triangles = weld(shape.vertices, shape.triangles)
    is_plump = use.dynamic and not shape.leaves_touch
    leaves = np.array(
        shape.leaves[:0] if use.hollow or not shape.leaves_touch else shape.leaves, np.float64
    )
    leaves[:, 3] = np.maximum(leaves[:, 3], 1e-6 * diagonal(vertices))
    may_be_ball = (use.use_boxes or len(leaves) == 1) and not use.is_warped
    ball = fit_ball(vertices, triangles) if may_be_ball else None
    wall = np.inf
    if ball is not None:
        centre, inertia = ball.leaves[0, :3], 0.4 * ball.leaves[0, 3] ** 2 * np.eye(3)
    elif use.dynamic:
        volume, centre, inertia = welded_mass_properties(vertices, triangles)
        wall = 3 * volume / lengths(area_vectors(vertices, triangles)).sum()  # a ball's radius
    else:
        centre, inertia = np.zeros(3), np.eye(3)  # a collider turns about its origin
    if use.centre is not None:
        centre = np.array(use.centre)
    elif len(leaves) == 1 and lengths(leaves[0, :3] - centre) < 1e-4 * leaves[0, 3]:
        centre = leaves[0, :3].copy()  # rounding in a stored fit must not unbalance a ball

    margin = max(shape.margin, 0.0)
    if use.use_boxes:
        points = (vertices if ball is None else ball.leaves[:, :3]) - centre
        margin += 0.0 if ball is None else float(ball.leaves[0, 3])
        return _measured(outline_shape(points), centre, inertia, points, margin, wall)
    if is_plump:
        return _plump(vertices - centre, triangles, centre, inertia, margin, wall)
    if len(leaves):
        leaves[:, :3] -= centre
        collision = sphere_shape(leaves)
        if len(leaves) == 1 and not leaves[0, :3].any():
            collision = collision._replace(kind=BALL)
        prepared = _measured(collision, centre, inertia, leaves[:, :3], leaves[:, 3], wall)
        return prepared._replace(margin=0.0)
    if shape.may_be_round and not use.hollow and (turned := turned_shape(vertices, triangles)):
        height = (centre - turned.centre) @ turned.axis
        on_axis = turned.centre + height * turned.axis
        if not use.dynamic or lengths(on_axis - centre) < _ON_AXIS * turned.rings[:, 0].max():
            turned = turned._replace(centre=on_axis, rings=turned.rings - (0.0, height))
            return _round(vertices, triangles, turned, inertia, margin, wall, use)
    may_cluster = use.dynamic and not use.is_warped
    return _Unfinished(vertices, triangles, centre, wall, use, may_cluster, inertia, margin)


def _true_surfaces(begun: Sequence[_Unfinished]) -> list[CollisionShape]:
    if not begun:
        return []
    surfaces = []
    for own, polygons in zip(begun, polygons_of_each([each[:2] for each in begun], MOST_CORNERS)):
        vertices, triangles = own[:2]
        if own.use.dynamic and len(polygons.counts) > _MOST_EXACT_POLYGONS:
            vertices, triangles = _simplified(vertices, triangles, SIMPLIFY, own.wall)
            polygons = polygons_of(vertices, triangles, MOST_CORNERS)
        surfaces.append(Surface(vertices - own.centre, triangles, polygons, own.use.hollow))
    shapes, closed = surface_shapes(surfaces), {}
    for index, (own, (vertices, triangles, polygons, _)) in enumerate(zip(begun, surfaces)):
        if own.may_cluster and not shapes[index].solids:
            solid = solid_of(vertices, triangles)
            if solid.is_solid.all():
                closed[index] = vertices, polygons, solid
    clustered = dict(zip(closed, with_clusters([shapes[at] for at in closed], [*closed.values()])))
    return [clustered.get(index, shape) for index, shape in enumerate(shapes)]


def _simplified(
    vertices: np.ndarray, triangles: np.ndarray, share: float, wall: float
) -> tuple[np.ndarray, np.ndarray]:
    from ..geometry.simplify import simplify  # its kernels load only when needed

    error = min(share * diagonal(vertices), SIMPLIFY_OF_THICKNESS * wall)
    return weld(*simplify(vertices, triangles, error))


def _plump(
    vertices: np.ndarray,
    triangles: np.ndarray,
    centre: np.ndarray,
    inertia: np.ndarray,
    margin: float,
    wall: float,
) -> PreparedShape:
    """The vertices are about the centre."""
    if len(triangles) > _MOST_EXACT_POLYGONS:
        margin += MARGIN_OF_PLUMP * diagonal(vertices)
        vertices, triangles = _simplified(vertices, triangles, SIMPLIFY_OF_PLUMP, wall)
    polygons = polygons_of(vertices, triangles, MOST_CORNERS)
    shapes = surface_shapes([Surface(vertices, triangles, polygons, hollow=True)])
    (collision,) = with_clusters(shapes, [(vertices, polygons, solid_of(vertices, triangles))])
    return _measured(collision._replace(kind=PLUMP), centre, inertia, vertices, margin, wall)


def _round(
    vertices: np.ndarray,
    triangles: np.ndarray,
    turned: Turned,
    inertia: np.ndarray,
    margin: float,
    wall: float,
    use: Use,
) -> PreparedShape:
    centre, axis = turned.centre, turned.axis
    facets = None
    if not (turned.is_convex and use.dynamic):
        (facets,) = _true_surfaces(
            [_Unfinished(vertices, triangles, centre, wall, use, False, inertia, margin)]
        )
    is_closed = use.dynamic and (sides_of(triangles).sharing == 2).all()
    inner, depth = None if turned.is_convex else facets, _WALL * wall if is_closed else 0.0
    collision = round_shape(axis, turned.rings, turned.is_surface, inner, depth)
    collision = collision._replace(solids=facets.solids if facets else ())
    # Facets hold their mass a little nearer the axis than the round shape does.
    along = np.outer(axis, axis)
    polar = float(axis @ inertia @ axis)
    missing = polar * (3 / (2 + np.cos(2 * np.pi / turned.sides)) - 1)
    inertia = inertia + missing * (np.eye(3) + along) / 2
    return _measured(collision, centre, inertia, vertices - centre, margin, wall)._replace(
        axis=axis
    )


def _measured(
    collision: CollisionShape,
    centre: np.ndarray,
    inertia: np.ndarray,
    points: np.ndarray,
    padding: Any,
    wall: float,
) -> PreparedShape:
    """`padding` is around all the points, or around each."""
    distances, radii = lengths(points), np.broadcast_to(padding, len(points))
    radius = float((distances + radii).max())
    across = points @ np.linalg.eigh(inertia)[1]
    sides = (across + radii[:, None]).max(axis=0) - (across - radii[:, None]).min(axis=0)
    thickness = min(float(sides.min()) / 2, wall + float(radii.min()))
    if thickness < _THINNEST * radius:
        thickness = _SHEET * radius
    sizes = radius, float(distances.max()), thickness, float(radii[0])
    return PreparedShape(collision, centre, inertia, *sizes, np.zeros(3))
