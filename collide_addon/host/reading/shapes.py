"""Decides what touches, spheres or the true surface, and finds the fits that this needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...engine.fitting.hierarchy import Fit
from ...engine.model import Shape
from ..blender import glues
from ..errors import Note
from ..fitting import fit_store
from ..fitting.fit_batch import Request
from ..fitting.forms import Form
from ..ragdolls.spheres import snug
from . import fits
from .bodies import Member

_NO_LEAVES = np.zeros((0, 4))


@dataclass
class Choice:
    """What touches, for one form of one member."""

    form: Form
    fit: Fit | None = None  # with none, the true surface
    request: Request | None = None  # the automatic fit that it is, or waits for
    may_be_round: bool = False
    is_refined: bool = False  # the true surface under the fit's leaves touches
    is_snug: bool = False  # the leaves shrink, to stick out as far as the surface does


class Chooser:
    def __init__(self, notes: list[Note]) -> None:
        self.choices: dict[bpy.types.Object, list[Choice]] = {}
        self.notes = notes
        self._stored: dict[tuple[bpy.types.ID, str], Fit | fit_store.Unreadable | None] = {}

    def choose(self, member: Member) -> Iterator[None]:
        """Yields after each form, as judging a large one takes a while."""
        obj, choices = member.obj, []
        for index, form in enumerate(member.forms):
            if form.problem:
                self.notes.append(Note.on(obj.name, form.problem, is_error=True))
                return
            if member.coarseness is not None:  # a ragdoll, which always touches by spheres
                tolerance = float(f"{obj.collide.tolerance * member.coarseness[index]:.2g}")
                request = Request(form, obj.collide.max_spheres, tolerance)
                choices.append(
                    Choice(form, self._automatic(obj, request.key), request, is_snug=True)
                )
            else:
                edited = None if member.is_crowd else self._edit(obj, form)
                choices.append(self._choose(obj, form, edited))
            yield
        self.choices[obj] = choices

    def missing(self) -> dict[str, Request]:
        waiting = (each for choices in self.choices.values() for each in choices if not each.fit)
        return {each.request.key: each.request for each in waiting if each.request}

    def complete(self, outcomes: dict[str, Fit | str]) -> None:
        """Takes the fits that were missing, and stores them in the file."""
        fitted, changed = [], set()
        for obj, choices in list(self.choices.items()):
            for choice in choices:
                if choice.request is None:
                    continue
                key = choice.request.key
                outcome = choice.fit or outcomes[key]
                if isinstance(outcome, str):
                    self.notes.append(Note.on(obj.name, outcome, is_error=True))
                    del self.choices[obj]
                    break
                choice.fit = outcome
                fitted.append((obj, key, outcome))
                if self._stored[fit_store.owner_of(obj), key] is None:
                    changed.add(fit_store.owner_of(obj))
        # Storing replaces an owner's fits, so those that it has already go along.
        fits.store([each for each in fitted if fit_store.owner_of(each[0]) in changed])

    def _choose(self, obj: bpy.types.Object, form: Form, edited: Fit | None) -> Choice:
        settings = obj.collide
        request = Request(form, settings.max_spheres, settings.tolerance)
        automatic = self._automatic(obj, request.key)
        if settings.shape == "MESH":
            return Choice(form)
        if settings.shape == "AUTO" and settings.role == "COLLIDER":
            return Choice(form, form.ball, may_be_round=form.ball is None)
        if edited is not None:  # whoever places spheres by hand means them to touch
            return Choice(form, edited)
        if settings.shape == "AUTO" and settings.radius_scale == 1 and glues.glues_of(obj):
            return Choice(form, form.ball, may_be_round=form.ball is None)  # pieces fit exactly
        if settings.shape == "AUTO":
            if automatic is None and form.ball is not None:
                automatic = fit_store.remember(request.key, form.ball)
            if not (automatic or form).suits_spheres or form.rolls:
                return Choice(form, may_be_round=True)
        # Whoever scales the radii means the spheres to touch, and a ball's one sphere is exact.
        is_refined = settings.shape == "AUTO" and settings.radius_scale == 1 and form.ball is None
        return Choice(form, automatic, request, is_refined=is_refined)

    def _automatic(self, obj: bpy.types.Object, key: str) -> Fit | None:
        place = fit_store.owner_of(obj), key
        if place not in self._stored:
            try:
                self._stored[place] = fit_store.load(*place)
            except fit_store.Unreadable as error:
                self._stored[place] = error
        stored = self._stored[place]
        if isinstance(stored, fit_store.Unreadable):
            self._note_unreadable(obj, stored)
        return stored if isinstance(stored, Fit) else fit_store.recall(key)

    def _edit(self, obj: bpy.types.Object, form: Form) -> Fit | None:
        try:
            edited = fit_store.load_edited(obj, form)
        except fit_store.Unreadable as error:
            self._note_unreadable(obj, error)
            return None
        if edited is not None and edited.outdated:
            text = "has changed shape since its spheres were edited; they are kept until you Fit it"
            self.notes.append(Note.on(obj.name, text))
        return None if edited is None else edited.fit

    def _note_unreadable(self, obj: bpy.types.Object, error: Exception) -> None:
        self.notes.append(Note.on(obj.name, f"{error}; it is left as it is until you press Fit"))


def shape_table(
    members: Sequence[Member], choices: dict[bpy.types.Object, list[Choice]]
) -> tuple[tuple[Shape, ...], list[str], np.ndarray]:
    """The distinct shapes, the key of each one's form, and each body's index among them."""
    shapes: list[Shape] = []
    keys, indices = [], []
    known: dict[tuple[object, ...], int] = {}

    def index_of(choice: Choice, radius_scale: float, margin: float) -> int:
        fit = snug(choice.fit, choice.form) if choice.is_snug else choice.fit
        surface = margin, choice.may_be_round, not choice.is_refined
        identity = (choice.form, fit, radius_scale if fit else 1.0, *surface)
        if identity not in known:
            known[identity] = len(shapes)
            leaves = fit.spheres(-1, radius_scale, margin) if fit else _NO_LEAVES
            vertices, triangles = choice.form.surface
            shapes.append(Shape(vertices, triangles, leaves, *surface))
            keys.append(choice.form.key)
        return known[identity]

    for member in members:
        own, settings = choices[member.obj], member.obj.collide
        radius_scale, margin = settings.radius_scale, settings.margin
        for form, scale in zip(member.form_of_body.tolist(), member.scales.tolist()):
            # A margin is the same length at any scale. Rounding lets a crowd share a few shapes.
            share = float(f"{margin / scale:.2g}") if member.is_crowd and margin else margin / scale
            indices.append(index_of(own[form], radius_scale, share))
    return tuple(shapes), keys, np.array(indices, np.int32)
