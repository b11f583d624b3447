"""Builds the kernels' tables from a snapshot."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..collision.shapes import join
from ..collision.tables import BALL, BODY, BOUNDS, Geometry
from ..geometry.clean import lengths
from ..maths.rotations import normalized, rotate, to_matrices
from ..model import Snapshot
from .forms import Form, FormCache, Use

_FORMS = FormCache()
_ISOTROPIC = 1e-6  # principal moments this alike make a body spin steadily


class Setup(NamedTuple):
    geometry: Geometry
    bodies: np.ndarray  # all fixed and still, until they are released
    bounds: np.ndarray
    centres: np.ndarray  # of mass, in each body's frame


def set_up(snapshot: Snapshot) -> Setup:
    given = snapshot.bodies
    _FORMS.start_simulation()
    custom = given["has_centre"] & given["dynamic"]
    keys = np.column_stack(
        [given["shape"], given["dynamic"], custom, given["centre"] * custom[:, None]]
    )
    _, examples, form_of = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    form_of = form_of.ravel()
    forms = [_form(snapshot, given[example], hollow=False) for example in examples]
    bodies, centres = _bodies(snapshot, forms, form_of)
    rooms = [] if snapshot.use_boxes else _rooms(bodies, forms, form_of)
    if rooms:
        form_of[rooms] = len(forms) + np.arange(len(rooms))
        forms += [_form(snapshot, given[room], hollow=True) for room in rooms]
        bodies, centres = _bodies(snapshot, forms, form_of)

    geometry, starts = join([form.hull.geometry for form in forms])
    bodies["root"], bodies["first_outline"] = starts[form_of, 0], starts[form_of, 3]
    bodies["surface_root"] += bodies["root"]
    bounds = np.zeros(len(given), BOUNDS)
    bounds["groups"], bounds["dynamic"] = given["groups"], given["dynamic"]
    bounds["roomy_low"], bounds["roomy_high"] = np.inf, -np.inf
    return Setup(geometry, bodies, bounds, centres)


def _form(snapshot: Snapshot, body: np.void, hollow: bool) -> Form:
    centre = tuple(body["centre"].tolist()) if body["has_centre"] and body["dynamic"] else None
    use = Use(bool(body["dynamic"]), centre, hollow, snapshot.use_boxes)
    return _FORMS.form_of(snapshot.shapes[body["shape"]], use)


def _bodies(
    snapshot: Snapshot, forms: list[Form], form_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    given = snapshot.bodies
    scale, physical = given["scale"], not snapshot.reflect_only
    bodies = np.zeros(len(given), BODY)
    for name in ("radius", "swing", "thickness", "margin"):
        bodies[name] = np.array([getattr(form, name) for form in forms])[form_of] * scale
    bodies["kind"] = np.array([form.hull.kind for form in forms])[form_of]
    bodies["surface_root"] = np.array([form.hull.surface_root for form in forms])[form_of]
    bodies["outline_count"] = np.array([len(form.hull.geometry.points) for form in forms])[form_of]
    bodies["scale"], bodies["dynamic"] = scale, given["dynamic"]

    centres = np.array([form.centre for form in forms]).reshape(-1, 3)[form_of] * scale[:, None]
    rotations = normalized(given["rotation"])
    bodies["position"] = given["position"] + rotate(rotations, centres)
    bodies["rotation"], bodies["basis"] = rotations, to_matrices(rotations).reshape(-1, 9)

    inertias = np.array([form.inertia for form in forms]).reshape(-1, 3, 3)
    moments = np.linalg.eigvalsh(inertias)
    bodies["inertia"] = inertias.reshape(-1, 9)[form_of] * scale[:, None] ** 2
    bodies["inverse_inertia"] = (
        np.linalg.inv(inertias).reshape(-1, 9)[form_of] / scale[:, None] ** 2
    )
    bodies["lightness"] = 1.0 / np.where(given["dynamic"], given["mass"], 1.0)
    bodies["free_movement"], bodies["free_rotation"] = (
        ~given["lock_movement"],
        ~given["lock_rotation"],
    )
    if physical:
        uneven = (np.ptp(moments, axis=1) > _ISOTROPIC * moments[:, 2])[form_of]
        bodies["tumbles"] = uneven & ~given["lock_rotation"].any(axis=1)
        for name in ("bounce", "friction", "rolling_resistance"):
            bodies[name] = given[name]
    return bodies, centres


def _rooms(bodies: np.ndarray, forms: list[Form], form_of: np.ndarray) -> list[int]:
    """The colliders that would be solid where a body starts well inside them."""
    guests = bodies[["position", "thickness"]][bodies["dynamic"]]
    rooms = []
    for index in np.flatnonzero(~bodies["dynamic"]):
        room, hull = bodies[index], forms[form_of[index]].hull
        if hull.kind != BALL and not hull.solids:
            continue
        offsets = guests["position"] - room["position"]
        close = lengths(offsets) < room["radius"]
        if hull.kind == BALL:
            depths = [room["radius"] - lengths(offsets[close])]
        else:
            own = offsets[close] @ room["basis"].reshape(3, 3) / room["scale"]
            depths = [solid.depth_of(own) * room["scale"] for solid in hull.solids]
        if any((depth > 0.5 * guests["thickness"][close]).any() for depth in depths):
            rooms.append(int(index))
    return rooms
