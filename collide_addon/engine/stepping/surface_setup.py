"""Sets up the bodies whose surfaces move: belts, skins, and those whose scale is animated."""

from __future__ import annotations

import dataclasses

import numpy as np

from .. import stretches
from ..geometry.waypoints import LEG
from ..maths.arrays import lengths
from ..maths.rotations import normalized, rotate
from ..model import BODIES, BODY, NO_TRACK, Snapshot
from ..shapes.prepared import PreparedShape
from ..shapes.skins import join_skins
from ..shapes.tables import ShapeTables
from ..world.bodies import Bodies
from .arcs import FULL_SIZE

_GUEST_OF_FLESH = 0.12  # share of its bulk; a larger body does not belong in a character
_THINNEST = 1e-3  # radii, that a sheet has under its margin


def with_tracks_for_stretches(snapshot: Snapshot) -> Snapshot:
    """Gives each body that changes size a track of its own, as long as the stretches."""
    rows = np.flatnonzero(snapshot.bodies["stretch"] != NO_TRACK)
    if not len(rows):
        return snapshot
    bodies, samples = snapshot.bodies.copy(), snapshot.tracks.shape[1]
    missing = max(snapshot.stretches.shape[1] - samples, 0)
    tracks = np.pad(snapshot.tracks, ((0, 0), (0, missing), (0, 0)), "edge")
    own = np.empty((len(rows), samples + missing, 7))
    own[:] = np.hstack([bodies["position"][rows], bodies["rotation"][rows]])[:, None]
    given = bodies["track"][rows]
    own[given != NO_TRACK] = tracks[given[given != NO_TRACK]]
    bodies["track"][rows] = len(tracks) + np.arange(len(rows))
    return dataclasses.replace(snapshot, bodies=bodies, tracks=np.concatenate([tracks, own]))


def follow_centres(snapshot: Snapshot, given: np.ndarray, centres: np.ndarray) -> None:
    """Shifts those tracks, so that each unstretched centre of mass goes where the true one does."""
    rows, held = np.flatnonzero(given["stretch"] != NO_TRACK), np.arange(snapshot.tracks.shape[1])
    held = np.minimum(held, snapshot.stretches.shape[1] - 1)
    for row in rows[np.unique(given["track"][rows], return_index=True)[1]]:  # a room has two rows
        track = snapshot.tracks[given["track"][row]]
        shifts = snapshot.stretches[given["stretch"][row], held] @ centres[row] - centres[row]
        track[:, :3] += rotate(normalized(track[:, 3:]), shifts)


def put_stretches(
    models: np.ndarray, given: np.ndarray, centres: np.ndarray, snapshot: Snapshot
) -> np.ndarray:
    """Those at the start, which no other measure includes yet. Returns the centres with them."""
    rows, offsets = np.flatnonzero(given["stretch"] != NO_TRACK), centres.copy()
    models["centre"], models["is_warped"] = centres, are_warped(snapshot, given)
    margins = np.array([shape.margin for shape in snapshot.shapes])[given["shape"][rows]]
    models["coat"][rows] = np.maximum(margins, 0.0) * given["scale"][rows]
    firsts = snapshot.stretches[given["stretch"][rows], :1].astype(np.float64)
    models["stretch"] = np.eye(3).ravel()
    models["stretch"][rows] = stretches.solid(firsts, ~models["is_warped"][rows])[0].reshape(-1, 9)
    offsets[rows] = (firsts[:, 0] @ centres[rows, :, None])[..., 0]
    return offsets


def are_warped(snapshot: Snapshot, given: np.ndarray) -> np.ndarray:
    """The bodies that change size in a way that their usual shape cannot follow."""
    rows, is_warped = np.flatnonzero(given["stretch"] != NO_TRACK), np.zeros(len(given), bool)
    if len(rows):
        # A margin keeps its thickness, but leaves have theirs built in.
        shapes = (snapshot.shapes[index] for index in given["shape"][rows])
        is_padded = [len(each.leaves) * each.leaves_touch * each.margin > 0 for each in shapes]
        is_warped[rows] = (
            ~stretches.are_even(snapshot.stretches)[given["stretch"][rows]] | is_padded
        )
    return is_warped


def full_sizes(
    bodies: Bodies, rows: np.ndarray, prepared: list[PreparedShape], starts: np.ndarray
) -> np.ndarray:
    """FULL_SIZE of those bodies, each of which has a prepared shape that starts there."""
    sizes, models = np.zeros(len(rows), FULL_SIZE), bodies.models[rows]
    for name in ("scale", "sweep_radius", "inertia"):
        sizes[name] = models[name]
    for name in ("radius", "thickness", "margin"):
        sizes[name] = models[name] - models["coat"]
    sizes["thickness"] = np.maximum(sizes["thickness"], _THINNEST * sizes["radius"])
    sizes["source"]["starts"] = starts[:, :4]
    for row, shape in enumerate(prepared):
        tables = shape.collision.shapes
        boxes = np.abs(tables.nodes["centre"][:1]) + tables.nodes["half"][:1]
        extent = boxes[0] if len(boxes) else np.abs(tables.points["at"]).max(axis=0)
        sizes["extent"][row] = extent * sizes["scale"][row] + sizes["margin"][row]
    return sizes


def have_skins(snapshot: Snapshot, given: np.ndarray) -> np.ndarray:
    """Under the AABB response, what deforms keeps its start shape."""
    return given["deforms"] & ~given["dynamic"] & (not snapshot.use_boxes)


def with_skins(
    shapes: ShapeTables,
    models: np.ndarray,
    given: np.ndarray,
    prepared: list[PreparedShape],
    prepared_of: np.ndarray,
) -> tuple[ShapeTables, np.ndarray]:
    """Each has its own, since two of one shape may deform differently. Also gives their starts."""
    rows = np.flatnonzero(models["is_skin"][: len(given)])
    skins, starts = join_skins([prepared[at].collision.shapes.skins for at in prepared_of[rows]])
    for row, root in zip(rows, starts[:, 1]):
        copies, share = models["row"] == row, _GUEST_OF_FLESH if given["is_flesh"][row] else 1.0
        models["skin_root"][copies] = root
        models["largest_guest"][copies] = share * models["thickness"][row]
    return shapes._replace(skins=skins), starts


def may_have_belts(snapshot: Snapshot) -> bool:
    """At any time."""
    bodies, changes = snapshot.bodies, snapshot.changes[snapshot.changes["table"] == BODIES]
    names = "surface_velocity", "surface_spin"
    is_keyed = np.isin(changes["field"], [(BODY.names or ()).index(name) for name in names]).any()
    return bool(is_keyed or any(bodies[name].any() for name in names))


def put_belts(models: np.ndarray, rows: np.ndarray, given: np.ndarray) -> None:
    velocities, spins = given["surface_velocity"], given["surface_spin"]
    models["surface_velocity"][rows], models["surface_spin"][rows] = velocities, spins
    models["is_belt"][rows] = velocities.any(axis=1) | spins.any(axis=1)
    # The part along z counts as lifting off a level belt, unless there is no other.
    level = lengths(velocities[:, :2])
    plain = np.where(level > 0.0, level, np.abs(velocities[:, 2]))
    largest = np.take_along_axis(velocities, np.abs(velocities).argmax(axis=1)[:, None], axis=1)
    signed = np.copysign(lengths(velocities), largest[:, 0])
    models["belt_speed"][rows] = np.where(given["waypoints"] > 0, signed, plain)


def put_paths(models: np.ndarray, given: np.ndarray, waypoints: np.ndarray, start: int) -> None:
    """The waypoints lie among the shapes' points from `start` on, three rows for each."""
    models["first_waypoint"] = start + 3 * given["first_waypoint"]
    models["waypoints"] = given["waypoints"]
    for row in np.flatnonzero(given["waypoints"]):
        legs = waypoints[given["first_waypoint"][row] :, 0][: given["waypoints"][row]]
        legs = legs.reshape(-1, LEG, 3)
        models["leg_radius"][row] = lengths(legs - legs[:, LEG // 2, None]).max()
