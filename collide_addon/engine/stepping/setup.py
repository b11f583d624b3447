"""Builds the kernels' tables from a snapshot."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.arrays import lengths
from ..maths.rotations import normalized, rotate, to_matrices
from ..model import Snapshot
from ..shapes.building import join
from ..shapes.prepared import PreparedShape, ShapeCache, Use
from ..shapes.tables import ShapeTables
from ..world.bodies import BALL, BOUNDS, Bodies, body_at, new_body_tables

_ISOTROPIC = 1e-6  # principal moments this alike make a body spin steadily


class Setup(NamedTuple):
    shapes: ShapeTables
    bodies: Bodies  # all static and still, until they are released
    bounds: np.ndarray
    centres: np.ndarray  # of mass, in each body's frame
    rooms: np.ndarray


def set_up(snapshot: Snapshot, cache: ShapeCache) -> Setup:
    given = snapshot.bodies
    cache.start_simulation()
    custom = given["has_centre"] & given["dynamic"]
    keys = np.column_stack(
        [given["shape"], given["dynamic"], custom, given["centre"] * custom[:, None]]
    )
    _, examples, prepared_of = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    prepared_of = prepared_of.ravel()
    prepared = [_prepare(cache, snapshot, given[example], hollow=False) for example in examples]
    bodies, centres = _bodies(snapshot, prepared, prepared_of)
    rooms = [] if snapshot.use_boxes else _rooms(bodies, prepared, prepared_of)
    if rooms:
        prepared_of[rooms] = len(prepared) + np.arange(len(rooms))
        prepared += [_prepare(cache, snapshot, given[room], hollow=True) for room in rooms]
        bodies, centres = _bodies(snapshot, prepared, prepared_of)

    shapes, starts = join([each.collision.shapes for each in prepared])
    models = bodies.models
    models["root"], models["first_outline"] = starts[prepared_of, 0], starts[prepared_of, 3]
    models["surface_root"] += models["root"]
    bounds = np.zeros(len(given), BOUNDS)
    bounds["groups"], bounds["simulated"] = given["groups"], given["dynamic"]
    bounds["roomy_low"], bounds["roomy_high"] = np.inf, -np.inf
    return Setup(shapes, bodies, bounds, centres, np.array(rooms, np.int32))


def _prepare(cache: ShapeCache, snapshot: Snapshot, body: np.void, hollow: bool) -> PreparedShape:
    centre = tuple(body["centre"].tolist()) if body["has_centre"] and body["dynamic"] else None
    use = Use(bool(body["dynamic"]), centre, hollow, snapshot.use_boxes)
    return cache.prepare(snapshot.shapes[body["shape"]], use)


def _bodies(
    snapshot: Snapshot, prepared: list[PreparedShape], prepared_of: np.ndarray
) -> tuple[Bodies, np.ndarray]:
    given = snapshot.bodies
    scale, physical = given["scale"], not snapshot.reflect_only
    bodies = models, states, _ = new_body_tables(len(given))
    for name in ("radius", "sweep_radius", "thickness", "margin"):
        models[name] = np.array([getattr(each, name) for each in prepared])[prepared_of] * scale
    models["kind"] = np.array([each.collision.kind for each in prepared])[prepared_of]
    models["surface_root"] = np.array([each.collision.surface_root for each in prepared])[
        prepared_of
    ]
    models["outline_count"] = np.array([len(each.collision.shapes.points) for each in prepared])[
        prepared_of
    ]
    models["scale"], models["simulated"] = scale, given["dynamic"]

    centres = (
        np.array([each.centre for each in prepared]).reshape(-1, 3)[prepared_of] * scale[:, None]
    )
    rotations = normalized(given["rotation"])
    states["position"] = given["position"] + rotate(rotations, centres)
    states["rotation"], states["basis"] = rotations, to_matrices(rotations).reshape(-1, 9)

    inertias = np.array([each.inertia for each in prepared]).reshape(-1, 3, 3)
    moments = np.linalg.eigvalsh(inertias)
    models["inertia"] = inertias.reshape(-1, 9)[prepared_of] * scale[:, None] ** 2
    models["inverse_inertia"] = (
        np.linalg.inv(inertias).reshape(-1, 9)[prepared_of] / scale[:, None] ** 2
    )
    models["inverse_mass"] = 1.0 / np.where(given["dynamic"], given["mass"], 1.0)
    models["free_movement"], models["free_rotation"] = (
        ~given["lock_movement"],
        ~given["lock_rotation"],
    )
    if physical:
        uneven = (np.ptp(moments, axis=1) > _ISOTROPIC * moments[:, 2])[prepared_of]
        models["tumbles"] = uneven & ~given["lock_rotation"].any(axis=1)
        for name in ("bounce", "friction", "rolling_resistance"):
            models[name] = given[name]
        for name in ("linear_damping", "angular_damping"):
            models[name] = given[name] * given["dynamic"]
    models["multiplies"] = snapshot.multiply_materials
    return bodies, centres


def _rooms(bodies: Bodies, prepared: list[PreparedShape], prepared_of: np.ndarray) -> list[int]:
    """The colliders that would be solid where a body starts well inside them."""
    models, states, _ = bodies
    places, thicknesses = (
        states["position"][models["simulated"]],
        models["thickness"][models["simulated"]],
    )
    rooms = []
    for index in np.flatnonzero(~models["simulated"]):
        room, collision = body_at(bodies, index), prepared[prepared_of[index]].collision
        if collision.kind != BALL and not collision.solids:
            continue
        offsets = places - room.state.position
        close = lengths(offsets) < room.model.radius
        if collision.kind == BALL:
            depths = [room.model.radius - lengths(offsets[close])]
        else:
            own = offsets[close] @ room.state.basis.reshape(3, 3) / room.model.scale
            depths = [solid.depth_of(own) * room.model.scale for solid in collision.solids]
        if any((depth > 0.5 * thicknesses[close]).any() for depth in depths):
            rooms.append(int(index))
    return rooms
