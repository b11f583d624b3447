"""Samples a scene's deforming colliders as the simulation comes to need them.

Evaluating a character is what costs, so Blender is asked between whole frames only where a curve
through those would not do.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np

from ...engine.model import NO_TRACK, Snapshot
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import timeline_of
from ..errors import Note
from . import deformation
from .bodies import Member, numbered
from .placements import Placement, as_authored
from .scatter_tracks import has_simulation_zone
from .skins import Skin, mapped
from .tracks import SAMPLES_PER_FRAME

KEPT_BYTES = 160 * 2**20  # samples beyond are evaluated again if an edit needs them
_MOST_PIECES = 32
_LIGHT, _VERTICES_PER_BONE = 2500, 100  # so few vertices are always sampled between frames
_MANY_BONES = 16
# A curve through whole frames is doubted if its third difference passes both a share of the first,
# as at a third of a radian in a frame, and a share of the mesh's size, or of a whole character's.
# It is off by about 1/16 of that.
_ROUGH, _ROUGH_OF_MESH, _ROUGH_OF_CHARACTER = 0.125, 0.02, 0.25
# Pieces are halved likewise by their fourth difference, as at 0.3 radians in one.
_ROUGH_PIECES, _SHARE_FOR_PIECES = 0.3**3, 0.2
_MOST_JUDGED = 4096  # vertices
_AROUND = range(-2, 4)  # the whole frames that shape the curve through one


def _curve_weights() -> np.ndarray:
    """Of those frames, for the inner samples of a cubic whose slopes are five-point differences."""
    ends, slope = np.eye(6)[2:4], np.array([1.0, -8.0, 0.0, 8.0, -1.0]) / 12.0
    share = (np.arange(1, SAMPLES_PER_FRAME) / SAMPLES_PER_FRAME)[:, None]
    rest, ease = 1.0 - share, share**2 * (3.0 - 2.0 * share)
    bend = share * rest * (rest * np.append(slope, 0.0) - share * np.append(0.0, slope))
    return ((1.0 - ease) * ends[0] + ease * ends[1] + bend).astype(np.float32)


_CURVE = _curve_weights()


class SkinSamples:
    """It lasts for as long as nothing that they depend on is edited."""

    def __init__(self, scene: bpy.types.Scene, skins: list[Skin]) -> None:
        self.skins, self.gravity = skins, _gravity(scene)
        self._start = timeline_of(scene).start
        self._bodies: dict[int, Skin] = {}
        self._stretches: dict[Skin, np.ndarray] = {}
        self._sampled = [each for each in skins if not each.is_replayed]
        work = sum(each.vertex_count for each in self._sampled)
        work += _VERTICES_PER_BONE * max((each.bones for each in self._sampled), default=0)
        self._is_light = work <= _LIGHT
        self._leeway = {each: _leeway(each, skins) for each in skins}
        self._kept: dict[float, dict[Skin, np.ndarray | str]] = {}
        self._recent: dict[float, dict[Skin, np.ndarray | str]] = {}
        self._kept_bytes = 0
        self._scratch: ScratchScene | None = None

    @property
    def notes(self) -> list[Note]:
        return [Note.on(each.obj.name, each.problem) for each in self.skins if each.problem]

    def added_to(self, snapshot: Snapshot, members: Sequence[Member]) -> Snapshot:
        """Their shapes are the raw meshes, and their vertices take over any change of scale."""
        bodies, shapes = snapshot.bodies.copy(), list(snapshot.shapes)
        body_of = {member.obj: rows.start for member, rows in numbered(members)}
        self._bodies = {body_of[each.obj]: each for each in self.skins if each.obj in body_of}
        for index, skin in self._bodies.items():
            body = bodies[index]
            if body["stretch"] != NO_TRACK:
                self._stretches[skin] = snapshot.stretches[body["stretch"]]
            shapes.append(skin.shape(shapes[body["shape"]].margin))
            body["shape"], body["stretch"] = len(shapes) - 1, NO_TRACK
            body["deforms"], body["is_flesh"] = True, skin.bones > 0
        return dataclasses.replace(snapshot, bodies=bodies, shapes=tuple(shapes))

    @contextmanager
    def sitting(self, scene: bpy.types.Scene) -> Iterator[None]:
        """In which `through` may be called. Blender is left alone unless a sample is missing."""
        self._scene, self._is_lifted = scene, False
        with ExitStack() as self._stack:
            try:
                yield
            finally:
                self._scratch = None

    def through(self, frame: int) -> dict[int, np.ndarray]:
        """Each body's (pieces + 1, vertices, 3) from that frame to the next; one, if still."""
        self._recent = {t: row for t, row in self._recent.items() if t - frame >= _AROUND.start}
        found = {}
        for body, skin in self._bodies.items():
            samples = skin.in_fit_space(self._through(skin, frame))
            found[body] = self._stretched(skin, frame, samples)
        return found

    def _through(self, skin: Skin, frame: int) -> np.ndarray:
        wholes = [self._at(skin, frame + step) for step in _AROUND if frame + step >= 0]
        while len(wholes) < len(_AROUND):  # before the start, it is taken to go on alike
            wholes.insert(0, 2.0 * wholes[0] - wholes[1])
        around = np.array(wholes)
        first, last = around[2:4]
        if not skin.is_simulated and (self._is_light or self._is_rough(skin, around)):
            samples = self._finely(skin, frame)
            if np.count_nonzero(_moves(samples)) > 1:  # a single jump, as in a cache, has no speed
                return samples
            last = samples[-1]
        if np.array_equal(first, last):
            return first[None]
        # As offsets, so that a vertex that stands still does so to the bit.
        inner = first + np.einsum("sf,fvi->svi", _CURVE, around - first)
        return np.concatenate([first[None], inner, last[None]])

    def _is_rough(self, skin: Skin, around: np.ndarray) -> bool:
        steps, jerks = _differences(around, (1, 3))
        return jerks > max(_ROUGH * steps, self._leeway[skin])

    def _finely(self, skin: Skin, frame: int) -> np.ndarray:
        pieces = SAMPLES_PER_FRAME
        while True:
            samples = np.stack([self._at(skin, frame + i / pieces) for i in range(pieces + 1)])
            if frame >= skin.last_frame:
                return skin.last_shape[None]
            steps, bends = _differences(samples, (1, 4))
            is_smooth = bends <= max(_ROUGH_PIECES * steps, _SHARE_FOR_PIECES * self._leeway[skin])
            if is_smooth or pieces == _MOST_PIECES or np.count_nonzero(_moves(samples)) == 1:
                return samples
            pieces *= 2

    def _stretched(self, skin: Skin, frame: int, samples: np.ndarray) -> np.ndarray:
        if skin not in self._stretches:
            return samples
        numbers = frame * SAMPLES_PER_FRAME + np.arange(SAMPLES_PER_FRAME + 1)
        maps = self._stretches[skin].take(numbers, axis=0, mode="clip")
        maps = maps[:1] if (maps == maps[0]).all() else maps
        shares = np.linspace(0.0, 1.0, max(len(maps), len(samples)))
        return mapped(resampled(samples, shares), resampled(maps, shares))

    def _at(self, skin: Skin, time: float) -> np.ndarray:
        if time > skin.last_frame:
            return skin.last_shape
        if skin.is_replayed:
            self._lift()
            expected = timeline_of(self._scene).frames_needed(None) + _AROUND.stop
            return skin.replayed(self._scene, self._start, int(time), expected)
        vertices = (self._kept.get(time) or self._recent.get(time) or self._evaluate(time))[skin]
        if isinstance(vertices, str):
            before = max(math.ceil(time) - 1, 0)
            shape = self._at(skin, before) if time else skin.last_shape
            if before < skin.last_frame:
                skin.hold(before, shape, vertices, self._start)
            return skin.last_shape
        return vertices

    def _lift(self) -> None:
        if not self._is_lifted:
            blocks = set().union(*(each.source.blocks for each in self.skins))
            objects = [each for each in blocks if isinstance(each, bpy.types.Object)]
            self._stack.enter_context(as_authored(objects))
            self._is_lifted = True

    def _evaluate(self, time: float) -> dict[Skin, np.ndarray | str]:
        if self._scratch is None:
            self._lift()
            objects = [member for skin in self._sampled for member in skin.members]
            self._scratch = self._stack.enter_context(ScratchScene(self._scene, objects))
        self._scratch.go(self._start + time)
        row = {
            skin: skin.read([self._scratch.evaluated(each) for each in skin.members])
            for skin in self._sampled
            if time <= skin.last_frame
        }
        size = sum(each.nbytes for each in row.values() if not isinstance(each, str))
        is_kept = self._kept_bytes + size <= KEPT_BYTES
        (self._kept if is_kept else self._recent)[time] = row
        self._kept_bytes += size * is_kept
        return row


def samples_for(
    scene: bpy.types.Scene,
    found: Sequence[Placement],
    parts: Mapping[bpy.types.Object, Sequence[bpy.types.Object]],
    earlier: SkinSamples | None,
    notes: list[Note],
) -> SkinSamples | None:
    """Of those that the simulation can follow. The others that deform get a note."""
    chosen = []
    for each in found:
        if each.source.deforms and not each.form.problem:
            if (reason := _why_not(scene, each, each.obj in parts)) is not None:
                notes.append(
                    Note.on(each.obj.name, f"deforms; only its start shape is used{reason}")
                )
            else:
                chosen.append(each)
        if each.obj.collide.role == "COLLIDER" and has_simulation_zone(each.source.blocks):
            text = "follows a simulation zone only as far as Blender has baked that"
            notes.append(Note.on(each.obj.name, text))
    if earlier and earlier.gravity == _gravity(scene) and len(earlier.skins) == len(chosen):
        pairs = zip(earlier.skins, chosen)
        if all(
            (old.obj == new.obj and old.source is new.source)
            and np.array_equal(old.to_fit_space, new.form.stretch)
            for old, new in pairs
        ):
            return earlier
    skins = [Skin(each, parts.get(each.obj, ())) for each in chosen]
    return SkinSamples(scene, skins) if skins else None


def resampled(samples: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Along straight lines, at those shares of the way from the first to the last."""
    numbers = shares * (len(samples) - 1)
    before, after = (samples[rounded(numbers).astype(int)] for rounded in (np.floor, np.ceil))
    return before + (numbers % 1.0).astype(samples.dtype)[:, None, None] * (after - before)


def _why_not(scene: bpy.types.Scene, placed: Placement, has_parts: bool) -> str | None:
    """The end of a sentence."""
    blocks = placed.source.blocks
    if placed.obj.collide.role != "COLLIDER":
        return ""
    if scene.collide.response == "AABB":
        return " under the AABB response"
    if deformation.unbaked(blocks) and (
        has_parts or not deformation.can_replay(placed.obj, blocks)
    ):
        cause = deformation.unbaked(blocks)[0]
        if kind := deformation.BAKEABLE.get(cause.type):
            return f" until you bake the {kind} of {cause.id_data.name}"
        return f", as {cause.name} on {cause.id_data.name} cannot be read ahead"
    return None


def _gravity(scene: bpy.types.Scene) -> tuple[float, ...]:
    return (*scene.gravity[:], scene.use_gravity)


def _moves(samples: np.ndarray) -> np.ndarray:
    """For each piece, whether any vertex does."""
    return (samples[1:] != samples[:-1]).any(axis=(1, 2))


def _leeway(skin: Skin, skins: Sequence[Skin]) -> float:
    """In the mesh's own units."""
    if skin.bones <= _MANY_BONES:
        return _ROUGH_OF_MESH * float(np.ptp(skin.box, axis=0).max())
    corners = np.concatenate([each.box for each in skins if each.rigs == skin.rigs])
    return _ROUGH_OF_CHARACTER * float(np.ptp(corners, axis=0).max())


def _differences(samples: np.ndarray, orders: Sequence[int]) -> list[float]:
    """The largest of each order."""
    judged = samples[:, :: samples.shape[1] // _MOST_JUDGED + 1]
    return [float(np.abs(np.diff(judged, order, axis=0)).max()) for order in orders]
