"""Builds the kernels' joint tables from a snapshot."""

from __future__ import annotations

import itertools

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from .. import changes
from ..maths.arrays import directions, lengths
from ..maths.rotations import from_matrices, inverse, multiply, normalized, rotate, to_matrices
from ..model import (
    AXES,
    DISTANCE,
    GEAR,
    JOINTS,
    NO_FIGURE,
    NO_TRACK,
    SLIDE_Z,
    TURN_X,
    TURN_Z,
    WORLD,
    Snapshot,
)
from ..world.bodies import Bodies
from ..world.joints import JOINT_MODEL, JOINT_STATE, MOST_ENDS, SWING, JointSetup, JointTables
from .joint_order import order_bodies

PLACING = ("anchors", "frames", "distance")  # what a joint's state repeats of its model
_PER_AXIS = (
    *("low", "high", "stiffness", "damping", "rest"),
    *("motor_force", "motor_speed", "motor_target"),
)
_ALONG = 0.99  # cosine between a gear's axis and that of the joint that holds it
_NO_LENGTH = 1e-6  # share of a joint's size
_LEAST_STRENGTH = 1e-9  # for each kg
_Z = np.array([0.0, 0.0, 1.0])


def joints_in_play(snapshot: Snapshot) -> np.ndarray:
    joints, dynamic = _extremes(snapshot, np.maximum), np.append(snapshot.bodies["dynamic"], False)
    moves = dynamic[joints["first"]] | dynamic[joints["second"]]
    acts = joints["enabled"] & moves & (joints["first"] != joints["second"])
    return np.flatnonzero(acts & (not snapshot.reflect_only))


def set_up_joints(snapshot: Snapshot, bodies: Bodies, row_of: np.ndarray) -> JointSetup:
    """Also tells the bodies of their joints. If there are any, the last body is the world."""
    ids, world = joints_in_play(snapshot), len(bodies.models) - 1
    tables = JointTables(np.zeros(len(ids), JOINT_MODEL), np.zeros(len(ids), JOINT_STATE))
    given, models = snapshot.joints[ids], tables.models
    if not len(ids):
        links, axes = np.zeros((0, 3), np.int32), np.zeros((0, 6), int)
        return JointSetup(tables, given, links, 0, axes)
    for name in ("first", "second"):
        given[name] = np.where(given[name] == WORLD, world, row_of[given[name]])
    order = np.lexsort(structured_to_unstructured(given, np.float64).T[::-1])
    given, ids = given[order], ids[order]
    models["id"], models["bodies"], models["bearings"] = ids, world, -1
    models["bodies"][:, 0], models["bodies"][:, 1] = given["first"], given["second"]
    figures = np.append(snapshot.bodies["figure"], NO_FIGURE)
    first, second = (figures[snapshot.joints[side][ids]] for side in ("first", "second"))
    models["is_in_figure"] = (first == second) & (first != NO_FIGURE)
    models["is_keyed"] = np.isin(ids, snapshot.changes["row"][snapshot.changes["table"] == JOINTS])
    # Whatever keys do, a joint keeps the axes and bearings that suit it at its widest.
    least, most = (_extremes(snapshot, pick)[ids] for pick in (np.minimum, np.maximum))
    given["low"], given["swing"] = least["low"], least["swing"]
    given["high"], given["motor_force"] = most["high"], most["motor_force"]
    axes = _choose_twist_axes(given)
    _find_bearings(models, given, bodies)
    _place(models, given, bodies)
    weigh(models, bodies)
    models["pieces"] = snapshot.samples_per_frame
    links = _links(models, bodies)
    setup = JointSetup(tables, given, links, _connect(models, bodies, links), axes)
    put_settings(setup, np.arange(len(ids)), snapshot.joints)
    states = tables.states
    states["is_idle"] = True
    states["is_off"] = states["broken"] = states["reported"] = ~given["enabled"]
    for name in PLACING:
        states[name] = models[name]
    return setup


def reconnect(setup: JointSetup, bodies: Bodies) -> JointSetup:
    """Once the joints' models name other bodies."""
    bodies.models["last_joint_end"] = 0
    links = _links(setup.tables.models, bodies)
    return setup._replace(links=links, blocks=_connect(setup.tables.models, bodies, links))


def put_settings(setup: JointSetup, rows: np.ndarray, joints: np.ndarray) -> None:
    """All that keys can change, from a table like the snapshot's."""
    models, given = setup.tables.models[rows], setup.given[rows]
    current = joints[models["id"]]
    for name in ("kind", "enabled", "swing", "bounce", "break_force", "break_torque"):
        given[name] = current[name]
    for name in _PER_AXIS:
        given[name] = np.take_along_axis(current[name], setup.axes[rows], axis=1)
    _copy_settings(models, given)
    setup.tables.models[rows], setup.given[rows] = models, given


def _extremes(snapshot: Snapshot, pick: np.ufunc) -> np.ndarray:
    own = snapshot.changes[snapshot.changes["table"] == JOINTS]
    return changes.extremes(snapshot.joints, own, pick)


def _choose_twist_axes(given: np.ndarray) -> np.ndarray:
    """Renames the axes so that z has the widest turn, since only a twist can go all the way."""
    widths = np.minimum(given["high"] - given["low"], 1e9)[:, TURN_X:]
    widths = widths * (1 + (given["motor_force"][:, TURN_X:] > 0))
    twist = 2 - widths[:, ::-1].argmax(axis=1)
    is_wide = widths.max(axis=1) >= 2 * np.pi
    is_alone = (widths > 0).sum(axis=1) == 1
    chosen = (given["kind"] == AXES) & (given["swing"] >= np.pi) & (is_wide | is_alone)
    axes = np.tile(np.arange(6), (len(given), 1))
    for axis in (0, 1):
        rows, order = chosen & (twist == axis), (np.arange(3) + axis + 1) % 3
        turned = to_matrices(normalized(given["rotation"][rows]))[:, :, order]
        given["start_turn"][rows] = given["start_turn"][rows][:, [0, *(order + 1)]]
        given["rotation"][rows], axes[rows] = from_matrices(turned), [*order, *(order + TURN_X)]
    for name in _PER_AXIS:
        given[name] = np.take_along_axis(given[name], axes, axis=1)
    return axes


def _find_bearings(models: np.ndarray, given: np.ndarray, bodies: Bodies) -> None:
    """A gear's travel counts from the heaviest body on which it can turn, or slide, that way."""
    masses = np.where(bodies.models["simulated"], 1 / bodies.models["inverse_mass"], np.inf)
    ends, axes = models["bodies"][:, :2], to_matrices(normalized(given["rotation"]))
    is_open = (given["low"] < given["high"]) & (given["kind"] == AXES)[:, None]
    for gear, side in itertools.product(np.flatnonzero(given["kind"] == GEAR), (0, 1)):
        axis = rotate(normalized(given["second_rotation" if side else "rotation"][gear]), _Z)
        ways = is_open[:, :TURN_X] if given["is_rack"][gear, side] else is_open[:, TURN_X:]
        is_along = (ways & (np.abs(axis @ axes) > _ALONG)).any(axis=1)
        joints, places = np.nonzero((ends == ends[gear, side]) & is_along[:, None])
        if len(joints) and bodies.models["simulated"][ends[gear, side]]:
            carriers = ends[joints, 1 - places]
            best = masses[carriers].argmax()
            models["bodies"][gear, 2 + side] = carriers[best]
            models["bearings"][gear, side] = joints[best]


def _place(models: np.ndarray, given: np.ndarray, bodies: Bodies) -> None:
    has_two = (given["kind"] != AXES)[:, None]
    positions = given["position"], np.where(has_two, given["second_position"], given["position"])
    turned = multiply(given["rotation"], given["start_turn"])
    rotations = given["rotation"], np.where(has_two, given["second_rotation"], turned)
    for end in range(MOST_ENDS):
        rows = models["bodies"][:, end]
        back = inverse(bodies.states["rotation"][rows])
        offsets = positions[end % 2] - bodies.states["position"][rows]
        models["anchors"][:, end] = rotate(back, offsets)
        models["frames"][:, end] = multiply(back, normalized(rotations[end % 2]))
    models["distance"] = lengths(positions[1] - positions[0])


def weigh(models: np.ndarray, bodies: Bodies) -> None:
    ends, arms = models["bodies"][:, :2], models["anchors"][:, :2]
    own = bodies.models[ends]
    sizes = np.where(own["simulated"], np.maximum(own["radius"], lengths(arms)), np.inf)
    models["size"] = sizes.min(axis=1)
    gives = own["inverse_inertia"].reshape(-1, 2, 3, 3) * own["inverse_mass"][..., None, None]
    traces, ways = np.trace(gives, axis1=2, axis2=3), directions(arms)
    eases = own["inverse_mass"] + traces * np.where(own["simulated"], sizes, 0.0) ** 2
    models["least_mass"] = 1 / (eases * own["simulated"]).max(axis=1)
    across = traces - np.einsum("...i,...ij,...j", ways, gives, ways)
    degrees = np.bincount(ends.ravel())[ends]
    # A body that hangs from one fixed point alone has no wobble but its swing.
    wobbles = own["simulated"] & ((degrees > 1) | own["simulated"][:, ::-1])
    models["own_inertia"] = np.where(wobbles, 1 / np.where(wobbles, across * degrees, 1.0), np.inf)


def _copy_settings(models: np.ndarray, given: np.ndarray) -> None:
    is_distance, is_gear = given["kind"] == DISTANCE, given["kind"] == GEAR
    is_unused = is_gear[:, None] | (is_distance[:, None] & (np.arange(6) != SLIDE_Z))
    given["low"][is_unused], given["high"][is_unused] = -np.inf, np.inf
    given["swing"][is_distance | is_gear] = np.pi
    given["low"][is_gear, SLIDE_Z] = given["high"][is_gear, SLIDE_Z] = 0.0
    # A rod with no length has no direction either, and is a ball joint.
    longest = models["distance"] + given["high"][:, SLIDE_Z]
    is_point = is_distance & (longest <= _NO_LENGTH * models["size"])
    given["kind"][is_point] = AXES
    given["low"][is_point, :TURN_X] = given["high"][is_point, :TURN_X] = 0.0
    is_shut = given["swing"] <= 0.0
    given["low"][is_shut, TURN_X:TURN_Z] = given["high"][is_shut, TURN_X:TURN_Z] = 0.0
    is_unused |= given["low"] >= given["high"]
    for name in ("stiffness", "damping", "motor_force"):
        given[name][is_unused] = 0.0
    given["motor_target"][given["motor_force"] <= 0.0] = NO_TRACK

    copied = ("kind", "bounce", "stiffness", "damping", "rest", "motor_force", "motor_speed")
    for name in (*copied, "ratio"):
        models[name] = given[name]
    for name in ("break_force", "break_torque"):  # with no strength it could feel no load
        models[name] = np.maximum(given[name], _LEAST_STRENGTH * models["least_mass"])
    low, high = models["low"], models["high"]
    low[:, :SWING], high[:, :SWING] = given["low"], np.maximum(given["low"], given["high"])
    low[:, SWING] = -np.inf
    high[:, SWING] = np.where(is_shut | (given["swing"] >= np.pi), np.inf, given["swing"])
    models["has_target"] = given["motor_target"] != NO_TRACK
    models["gear_axes"] = np.where(given["is_rack"], SLIDE_Z, TURN_Z)
    models["keeps_apart"] = ~given["collide_joined"]
    is_held = np.isfinite(low) | np.isfinite(high)
    is_held[:, :SWING] |= given["stiffness"] + given["damping"] + given["motor_force"] > 0
    models["minds_turns"] = is_held[:, TURN_X:].any(axis=1) | is_gear
    models["is_pinned"] = ~(low[:, :TURN_X].any(axis=1) | high[:, :TURN_X].any(axis=1))


def _links(models: np.ndarray, bodies: Bodies) -> np.ndarray:
    ends = np.array(list(itertools.combinations(range(MOST_ENDS), 2)))
    pairs = models["bodies"][:, ends].reshape(-1, 2)
    links = np.column_stack([pairs, np.repeat(np.arange(len(models)), len(ends))])
    is_link = bodies.models["simulated"][pairs].all(axis=1) & (pairs[:, 0] != pairs[:, 1])
    return links[is_link].astype(np.int32)


def _connect(models: np.ndarray, bodies: Bodies, links: np.ndarray) -> int:
    """Gives bodies their joints and ranks, and joints their reach. Returns the blocks needed."""
    last, simulated = bodies.models["last_joint_end"], bodies.models["simulated"]
    for place, body in enumerate(models["bodies"][:, :2].ravel().tolist()):
        if simulated[body]:
            models["earlier_end"][place // 2, place % 2], last[body] = last[body], place + 1
    assemblies, blocks = order_bodies(np.flatnonzero(last), links[:, :2])
    bodies.models["joint_rank"][[row for rows in assemblies for row in rows]] = np.arange(
        np.count_nonzero(last)
    )
    reaches, looped = np.zeros(len(last)), np.zeros(len(last), bool)
    ties = np.bincount(links[:, 0], minlength=len(last))
    for rows in assemblies:
        looped[rows] = ties[rows].sum() >= len(rows)
        reaches[rows] = lengths(np.ptp(bodies.states["position"][rows], axis=0))
    spans = np.where(models["kind"] == DISTANCE, models["distance"], 0.0)
    models["reach"] = reaches[models["bodies"][:, :2]].max(axis=1) + models["size"] + spans
    models["is_looped"] = looped[models["bodies"][:, :2]].any(axis=1)
    return blocks
