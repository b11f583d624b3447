"""Builds the kernels' tables from a snapshot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from ..collision.rooms import Rooms
from ..maths.arrays import lengths
from ..maths.rotations import normalized, rotate, to_matrices
from ..maths.structs import raw
from ..model import NO_EMITTER, NO_TRACK, WORLD, Shape, Snapshot
from ..shapes.building import blank_patch, join, outline_shape
from ..shapes.prepared import PreparedShape, ShapeCache, Use
from ..shapes.tables import ShapeTables
from ..world.bodies import BALL, BOUNDS, Bodies, body_at, new_body_tables
from ..world.joints import JointSetup
from . import surface_setup
from .gluing.bonds import with_riders
from .joint_setup import joints_in_play, set_up_joints
from .targets import can_blend

_ISOTROPIC = 1e-6  # principal moments this alike make a body spin steadily


class Setup(NamedTuple):
    """Bodies are in an order of their own, so the scene's order cannot change their motion."""

    shapes: ShapeTables
    given: np.ndarray  # the snapshot's row for each body
    bodies: Bodies  # all static until released; then each thread's stand-ins, and joints' world
    bounds: np.ndarray
    centres: np.ndarray  # of mass, in each body's frame
    rooms: Rooms
    row_of: np.ndarray  # each of the snapshot's bodies
    joints: JointSetup
    snapshot: Snapshot  # in which each body that changes size has a track
    sizes: np.ndarray  # FULL_SIZE of each of those
    skin_starts: np.ndarray  # the first vertex and node of each skin, and the ends of the last


def set_up(snapshot: Snapshot, cache: ShapeCache, threads: int) -> Setup:
    cache.start_simulation()
    snapshot = surface_setup.with_tracks_for_stretches(snapshot)
    given = snapshot.bodies.copy()
    tracked = given["track"] != NO_TRACK
    firsts = snapshot.tracks[given["track"][tracked], 0]
    given["position"][tracked], given["rotation"][tracked] = firsts[:, :3], firsts[:, 3:]
    ids = _in_own_order(given, snapshot.shapes)
    prepared, prepared_of = prepare_shapes(cache, snapshot, given[ids], np.zeros(len(ids), bool))
    bodies, centres = _bodies(snapshot, given[ids], prepared, prepared_of)

    visits = np.zeros((0, 2), int) if snapshot.use_boxes else _visits(bodies, prepared, prepared_of)
    copies = 1 + np.isin(np.arange(len(ids)), visits[:, 0])
    rows = np.cumsum(copies, dtype=np.int64) - copies
    row_of, solid_row = rows[np.argsort(ids)], np.repeat(np.where(copies > 1, rows, -1), copies)
    rooms, ids = (
        Rooms(solid_row, rows[visits[:, 0]] << 32 | rows[visits[:, 1]]),
        np.repeat(ids, copies),
    )
    given = given[ids]
    if len(visits):
        is_hollow = (solid_row >= 0) & (solid_row != np.arange(len(ids)))
        prepared, prepared_of = prepare_shapes(cache, snapshot, given, is_hollow)
        bodies, centres = _bodies(snapshot, given, prepared, prepared_of)

    models = bodies.models
    animated = np.flatnonzero(
        with_riders(snapshot, tracked | can_blend(snapshot))[ids] | models["is_skin"]
    )
    models["id"], models["row"], models["arc"] = ids, np.arange(len(ids)), -1
    models["arc"][animated] = np.arange(len(animated))
    with_spares = np.concatenate([models["row"], np.tile(animated, threads)])
    bodies = Bodies(*(raw(table)[with_spares].view(table.dtype) for table in bodies))
    shapes, starts = _join_shapes(
        snapshot, bodies.models, prepared, prepared_of[with_spares], threads
    )
    shapes, skin_starts = surface_setup.with_skins(
        shapes, bodies.models, given, prepared, prepared_of
    )
    surface_setup.put_paths(bodies.models, given[with_spares], snapshot.waypoints, starts[-1, 3])
    surface_setup.follow_centres(snapshot, given, centres)
    resized = np.flatnonzero(given["stretch"] != NO_TRACK)
    own = prepared_of[resized]
    sizes = surface_setup.full_sizes(bodies, resized, [prepared[at] for at in own], starts[own])
    if len(joints_in_play(snapshot)):
        bodies = _with_world(bodies)
    bounds = np.zeros(len(ids), BOUNDS)
    bounds["groups"], bounds["simulated"] = given["groups"], given["dynamic"]
    bounds["fat_low"], bounds["fat_high"] = np.inf, -np.inf
    joints = set_up_joints(snapshot, bodies, row_of)
    return Setup(
        shapes, given, bodies, bounds, centres, rooms, row_of, joints, snapshot, sizes, skin_starts
    )


def _join_shapes(
    snapshot: Snapshot,
    models: np.ndarray,
    prepared: list[PreparedShape],
    prepared_of: np.ndarray,
    threads: int,
) -> tuple[ShapeTables, np.ndarray]:
    """The prepared shapes, a copy for each warped row, the threads' patches, and the waypoints."""
    warped, part_of = np.flatnonzero(models["is_warped"]), prepared_of.copy()
    parts = [prepared[at].collision.shapes for at in (*range(len(prepared)), *part_of[warped])]
    if models["is_skin"].any():
        part_of[models["is_skin"]] = len(parts)
        parts += [blank_patch()] * threads
    shapes, starts = join([*parts, outline_shape(snapshot.waypoints.reshape(-1, 3)).shapes])
    part_of[warped] = len(prepared) + np.arange(len(warped))
    for column, name in enumerate(("root", "first_piece", "first_face", "first_outline")):
        models[name] = starts[part_of, column]
    models["surface_root"] += models["root"]
    return shapes, starts


def _with_world(bodies: Bodies) -> Bodies:
    """Adds a static body at the origin, which touches nothing."""
    world = models, states, _ = new_body_tables(1)
    models["id"], models["row"], models["arc"] = WORLD, len(bodies.models), -1
    models["inverse_mass"] = states["rotation"][:, 0] = 1.0
    states["basis"], states["horizon"] = np.eye(3).ravel(), np.inf
    joined = (np.concatenate([raw(a), raw(b)]).view(a.dtype) for a, b in zip(bodies, world))
    return Bodies(*joined)


def _in_own_order(given: np.ndarray, shapes: Sequence[Shape]) -> np.ndarray:
    """From the lowest up, which also suits sweeps. Any two keep their order whatever is added."""
    shape_ranks = np.unique([shape.digest.hex() for shape in shapes], return_inverse=True)[1]
    apart = "shape", "figure", "track", "stretch", "first_waypoint", "position"
    names = [name for name in given.dtype.names or () if name not in apart]
    ties = structured_to_unstructured(given[names], np.float64)
    due = np.where(given["emitter"] == NO_EMITTER, -np.inf, given["due"])  # poured ones come last
    return np.lexsort([*ties.T, shape_ranks[given["shape"]], *given["position"].T, due])


def prepare_shapes(
    cache: ShapeCache, snapshot: Snapshot, given: np.ndarray, is_hollow: np.ndarray
) -> tuple[list[PreparedShape], np.ndarray]:
    """The distinct shapes as these bodies use them, and each body's among them."""
    custom = given["has_centre"] & given["dynamic"]
    skins = surface_setup.have_skins(snapshot, given)
    changing = surface_setup.are_warped(snapshot, given), skins, skins & given["is_flesh"]
    centres = given["centre"] * custom[:, None]
    uses = given["shape"], given["dynamic"], is_hollow, custom, centres, *changing
    keys, prepared_of = np.unique(np.column_stack(uses), axis=0, return_inverse=True)
    wanted = []
    for shape, dynamic, hollow, has_centre, x, y, z, *changes in keys.tolist():
        centre = (x, y, z) if has_centre else None
        use = Use(bool(dynamic), centre, bool(hollow), snapshot.use_boxes, *map(bool, changes))
        wanted.append((snapshot.shapes[int(shape)], use))
    return cache.prepare_all(wanted), prepared_of.ravel()


def _bodies(
    snapshot: Snapshot, given: np.ndarray, prepared: list[PreparedShape], prepared_of: np.ndarray
) -> tuple[Bodies, np.ndarray]:
    scale = given["scale"]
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
    models["is_skin"] = surface_setup.have_skins(snapshot, given)

    centres = (
        np.array([each.centre for each in prepared]).reshape(-1, 3)[prepared_of] * scale[:, None]
    )
    models["axis"] = np.array([each.axis for each in prepared]).reshape(-1, 3)[prepared_of]
    models["is_round"], states["horizon"] = models["axis"].any(axis=1), np.inf
    rotations = normalized(given["rotation"])
    offsets = surface_setup.put_stretches(models, given, centres, snapshot)
    states["position"] = given["position"] + rotate(rotations, offsets)
    states["rotation"], states["basis"] = rotations, to_matrices(rotations).reshape(-1, 9)
    states["rest_rotation"] = rotations

    inertias = np.array([each.inertia for each in prepared]).reshape(-1, 3, 3)
    models["inertia"] = inertias.reshape(-1, 9)[prepared_of] * scale[:, None] ** 2
    models["inverse_inertia"] = (
        np.linalg.inv(inertias).reshape(-1, 9)[prepared_of] / scale[:, None] ** 2
    )
    models["multiplies"] = snapshot.multiply_materials
    put_settings(models, np.arange(len(given)), given, snapshot)
    return bodies, centres


def put_settings(
    models: np.ndarray, rows: np.ndarray, given: np.ndarray, snapshot: Snapshot
) -> None:
    """All that keys can change, from one of the snapshot's bodies for each of the rows."""
    models["inverse_mass"][rows] = 1.0 / np.where(given["dynamic"], given["mass"], 1.0)
    models["free_movement"][rows] = ~given["lock_movement"]
    models["free_rotation"][rows] = ~given["lock_rotation"]
    if snapshot.reflect_only:
        return
    is_uneven = _is_uneven(models["inertia"][rows].reshape(-1, 3, 3))
    models["tumbles"][rows] = (is_uneven | models["is_warped"][rows]) & ~given["lock_rotation"].any(
        axis=1
    )
    for name in ("bounce", "friction", "rolling_resistance"):
        models[name][rows] = given[name]
    for name in ("linear_damping", "angular_damping"):
        models[name][rows] = given[name] * given["dynamic"]
    surface_setup.put_belts(models, rows, given)


def _is_uneven(inertias: np.ndarray) -> np.ndarray:
    means = np.trace(inertias, axis1=1, axis2=2) / 3.0
    deviations = inertias - means[:, None, None] * np.eye(3)
    return np.abs(deviations).max(axis=(1, 2)) > _ISOTROPIC * means


def _visits(bodies: Bodies, prepared: list[PreparedShape], prepared_of: np.ndarray) -> np.ndarray:
    """(n, 2) each collider that would be solid, and a body that starts well inside it."""
    models, states, _ = bodies
    guests, visits = np.flatnonzero(models["simulated"]), [np.zeros((0, 2), int)]
    places = states["position"][guests]
    for index in np.flatnonzero(~models["simulated"]):
        room, collision = body_at(bodies, index), prepared[prepared_of[index]].collision
        if collision.kind != BALL and not collision.solids:
            continue
        offsets = places - room.state.position
        if (stretch := room.model.stretch.reshape(3, 3)).tolist() != np.eye(3).tolist():
            basis = room.state.basis.reshape(3, 3)
            offsets = offsets @ (basis @ np.linalg.inv(stretch) @ basis.T).T
        close = lengths(offsets) < room.model.radius
        if collision.kind == BALL:
            depths = room.model.radius - lengths(offsets[close])
        else:
            own = offsets[close] @ room.state.basis.reshape(3, 3) / room.model.scale
            depths = (
                np.max([solid.depth_of(own) for solid in collision.solids], axis=0)
                * room.model.scale
            )
        inside = guests[close][depths > 0.5 * models["thickness"][guests[close]]]
        visits.append(np.column_stack([np.full(len(inside), index), inside]))
    return np.concatenate(visits)
