"""An object's spheres: fitting them, finding them and editing them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...engine.fitting.hierarchy import Fit
from ...engine.service import messages
from ..blender import dependencies
from ..errors import CollideError
from ..fitting import fit_store
from ..fitting.fit_batch import FitBatch, Request
from ..fitting.forms import Form
from ..fitting.refitting import refitted
from ..ragdolls.rigs import is_ragdoll
from ..workers import processes
from . import changes, readings
from .placements import Placement


class ObjectFit(NamedTuple):
    fit: Fit  # in fit space, without radius scale and margin
    form: Form
    scale: float  # from fit space to the world, at the start
    edited: bool = False
    outdated: bool = False  # the mesh has changed shape since the hand edit

    @property
    def to_object(self) -> np.ndarray:
        """`matrix_world @ to_object` takes fit space to the world."""
        return self.form.to_object

    @property
    def vertices(self) -> np.ndarray:
        return self.form.surface[0]

    @property
    def triangles(self) -> np.ndarray:
        return self.form.surface[1]


class FitTask:
    """The Fit button. But for `enlist`, nothing in the file changes until every fit is done."""

    def __init__(
        self, objects: Iterable[bpy.types.Object], max_spheres: int | None, tolerance: float | None
    ) -> None:
        objects = list(objects)
        wholes = {obj for obj in objects if obj.collide.include_children}
        roots = [obj for obj in objects if wholes.isdisjoint(dependencies.ancestors(obj))]
        # The many shapes of a crowd or a ragdoll are fitted when it is simulated.
        self._crowds = {
            obj.session_uid for obj in roots if obj.collide.use_instances or is_ragdoll(obj)
        }
        self._settings = {"max_spheres": max_spheres, "tolerance": tolerance}
        roots = [obj for obj in roots if obj.session_uid not in self._crowds]
        found, notes = readings.read(roots, bpy.context.scene)
        self.problems = [note.text for note in notes]
        self.fitted: list[str] = []
        self._wanted = {}
        for each in found:
            own = request_for(each)
            count = own.max_spheres if max_spheres is None else max_spheres
            limit = own.tolerance if tolerance is None else float(np.float32(tolerance))
            self._wanted[each.obj.session_uid] = Request(each.form, count, limit)
        self._batch = FitBatch({request.key: request for request in self._wanted.values()})
        self._finished = False
        self._enlisted: dict[int, dict[str, Any]] = {}  # the settings that each had

    @property
    def done(self) -> int:
        return len(self._batch.outcomes)

    @property
    def total(self) -> int:
        return len(self._batch.requests)

    @property
    def compiling(self) -> bool:
        return self._batch.compiling

    def enlist(self) -> None:
        """Makes bodies at once of those that will be, so that they can be set up meanwhile."""
        for obj in bpy.data.objects:
            request = self._wanted.get(obj.session_uid)
            if request and obj.library is None and obj.collide.role == "NONE":
                settings = obj.collide
                self._enlisted[obj.session_uid] = {n: getattr(settings, n) for n in self._settings}
                settings.max_spheres, settings.tolerance, settings.role = *request[1:], "DYNAMIC"

    def poll(self) -> bool:
        """True once it is finished. Raises CollideError if the worker fails."""
        if not self._finished:
            try:
                self._finished = self._batch.poll()
            except CollideError:
                self.cancel()
                raise
            if self._wanted:
                processes.warm_up(messages.DYNAMICS)  # playing comes next
            if self._finished:
                self._commit()
        return self._finished

    def wait(self) -> None:
        try:
            processes.wait_until(self.poll)
        finally:
            self._batch.close()

    def cancel(self) -> None:
        self._finished = True
        self._batch.close()
        for obj in bpy.data.objects:
            self._dismiss(obj)

    def _dismiss(self, obj: bpy.types.Object) -> None:
        """Takes `enlist` back, unless the user has chosen another role since."""
        earlier = self._enlisted.pop(obj.session_uid, None)
        if earlier is not None and obj.collide.role == "DYNAMIC":
            for name, value in (earlier | {"role": "NONE"}).items():
                setattr(obj.collide, name, value)

    def _commit(self) -> None:
        """Finds the objects anew, since the user may have undone or deleted meanwhile."""
        fitted = []
        crowds = [obj for obj in bpy.data.objects if obj.session_uid in self._crowds]
        for obj in crowds:
            self._adopt_crowd(obj)
        for obj in bpy.data.objects:
            if (request := self._wanted.get(obj.session_uid)) is None:
                continue
            outcome = self._batch.outcomes[request.key]
            if isinstance(outcome, str):
                self.problems.append(f"{obj.name} {outcome}")
                self._dismiss(obj)
            elif obj.library is not None and obj.collide.role == "NONE":
                self.problems.append(
                    f"{obj.name} is linked from a library, so its settings would not be saved; "
                    "make a library override first"
                )
            else:
                self._adopt(obj, request)
                fitted.append((obj, request.key, outcome))
        for obj, error in store(fitted, replace_unreadable=True):
            self.problems.append(f"{obj.name} {error}; it has been replaced")
        self.fitted = [obj.name for obj, _, _ in fitted] + [obj.name for obj in crowds]

    def _adopt_crowd(self, obj: bpy.types.Object) -> None:
        for name, value in self._settings.items():
            if value is not None:
                setattr(obj.collide, name, value)
        if obj.collide.role == "NONE":
            obj.collide.role = "DYNAMIC"

    def _adopt(self, obj: bpy.types.Object, request: Request) -> None:
        try:
            fit_store.load_edited(obj, request.form)
        except fit_store.Unreadable as error:
            self.problems.append(f"{obj.name} {error}; it has been replaced")
        obj.pop(fit_store.EDITED, None)
        settings = obj.collide
        if (settings.max_spheres, settings.tolerance) != request[1:]:
            settings.max_spheres, settings.tolerance = request[1:]
        if settings.role == "NONE" and obj.session_uid not in self._enlisted:
            settings.role = "DYNAMIC"
        changes.report_edit(obj)


def fit_objects(
    objects: Iterable[bpy.types.Object],
    max_spheres: int | None = None,
    tolerance: float | None = None,
) -> FitTask:
    """Starts fitting. A setting that is None is taken from each object."""
    return FitTask(objects, max_spheres, tolerance)


def request_for(placement: Placement) -> Request:
    settings = placement.obj.collide
    return Request(placement.form, settings.max_spheres, settings.tolerance)


def current_fit(obj: bpy.types.Object) -> ObjectFit | None:
    """The fit that the object has now, if any. It is safe to call while drawing."""
    reading = readings.current(obj)
    return None if reading is None else _find(obj, reading)


def last_fit(obj: bpy.types.Object) -> ObjectFit | None:
    """The fit that the object had when it was last read. This never reads it again."""
    reading = readings.last(obj)
    return None if reading is None else _find(obj, reading)


def current_form(obj: bpy.types.Object) -> Form | None:
    """The object's surface, fitted or not. It is safe to call while drawing."""
    reading = readings.current(obj)
    return None if reading is None or reading.form.problem else reading.form


def require_fit(obj: bpy.types.Object) -> ObjectFit:
    """Fits the object if need be, and waits. Raises CollideError if it cannot be fitted."""
    reading, problem = readings.fresh(obj)
    if reading is None:
        raise CollideError(problem)
    if (found := _find(obj, reading)) is not None:
        return found
    request = Request(reading.form, obj.collide.max_spheres, obj.collide.tolerance)
    with contextlib.closing(FitBatch({request.key: request})) as batch:
        processes.wait_until(batch.poll)
    outcome = batch.outcomes[request.key]
    if isinstance(outcome, str):
        raise CollideError(f"{obj.name} {outcome}")
    store([(obj, request.key, outcome)])
    return ObjectFit(outcome, reading.form, reading.scale)


def write_fit(obj: bpy.types.Object, fit: Fit) -> None:
    """Stores a hand-edited fit, for the object and for those that share its present fit."""
    if obj.library is not None:
        raise CollideError(f"{obj.name} is linked from a library, so edits would not be saved")
    before = require_fit(obj)
    if fit_store.EDITED in obj and not before.edited:  # type: ignore[operator]
        raise CollideError(f"{obj.name} has a stored fit that cannot be read; Fit replaces it")
    sharers = [obj]
    for other in bpy.data.objects if obj.data is not None and obj.data.users > 1 else ():
        if other.data == obj.data and other != obj and other.library is None:
            reading = readings.last(other) or readings.fresh(other)[0]
            theirs = reading and _find(other, reading)
            if theirs and theirs.fit is before.fit and theirs.edited == (fit_store.EDITED in other):  # type: ignore[operator]
                sharers.append(other)
    for each in sharers:
        fit_store.save_edited(each, before.form, fit)
        changes.report_edit(each)


def world_spheres(
    obj: bpy.types.Object, found: ObjectFit, level: int = -1, vertices: np.ndarray | None = None
) -> np.ndarray:
    """(n, 4) x, y, z, r where the object is shown, with its radius scale and margin.

    With `vertices`, they are carried to that shape of its mesh.
    """
    matrix = np.array(obj.matrix_world) @ found.to_object
    scale = float(np.linalg.norm(matrix[:3, :3], axis=0).max()) or found.scale
    spheres = found.fit.spheres(level, obj.collide.radius_scale, obj.collide.margin / scale)
    if vertices is not None:
        spheres = refitted(spheres, found.form, vertices)
    centres = spheres[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
    return np.column_stack([centres, spheres[:, 3] * scale])


def store(
    fitted: Sequence[tuple[bpy.types.Object, str, Fit]], replace_unreadable: bool = False
) -> list[tuple[bpy.types.Object, fit_store.Unreadable]]:
    """Saves those that the file lacks. Gives the objects whose stored fits are unreadable."""
    by_owner: dict[bpy.types.ID, dict[str, tuple[bpy.types.Object, Fit]]] = {}
    for obj, key, fit in fitted:
        by_owner.setdefault(fit_store.owner_of(obj), {})[key] = obj, fit
    unreadable, in_use = [], None
    for owner, entries in by_owner.items():
        fits = {key: fit for key, (_, fit) in entries.items()}
        try:
            missing = [key for key in fits if fit_store.load(owner, key) is not fits[key]]
        except fit_store.Unreadable as error:
            unreadable.append((next(iter(entries.values()))[0], error))
            if replace_unreadable:
                fit_store.save(owner, fits)
            continue
        if missing:
            in_use = _keys_in_use() if in_use is None else in_use
            fit_store.save(owner, fits, keep=in_use)
    return unreadable


def _keys_in_use() -> set[str]:
    return {
        fit_store.key_for(reading.form, obj.collide.max_spheres, obj.collide.tolerance)
        for obj in bpy.data.objects
        if (reading := readings.last(obj))
    }


def _find(obj: bpy.types.Object, reading: readings.FormReading) -> ObjectFit | None:
    form, scale, _ = reading
    if form.problem:
        return None
    # The scene's notes report what is unreadable.
    with contextlib.suppress(fit_store.Unreadable):
        if edited := fit_store.load_edited(obj, form):
            return ObjectFit(edited.fit, form, scale, True, edited.outdated)
    key = fit_store.key_for(form, obj.collide.max_spheres, obj.collide.tolerance)
    fit = fit_store.recall(key)
    with contextlib.suppress(fit_store.Unreadable):
        fit = fit or fit_store.load(fit_store.owner_of(obj), key)
    return None if fit is None else ObjectFit(fit, form, scale)
