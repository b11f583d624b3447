"""Turns a ragdoll's bones into bodies."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...engine.geometry.clean import MeshError, diagonal
from ...engine.maths import rotations
from ..blender import dependencies, geometry, matrices
from ..blender.dependencies import Dependencies, Key
from ..blender.geometry import TriangleMesh
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import timeline_of
from ..errors import Note
from ..fitting.forms import Form, form_of
from ..ragdolls import hulls, rigs, skin, spheres
from ..ragdolls.anatomy import Anatomy
from .bodies import Member, Settings

MAX_BONES = 256  # bodies in one ragdoll
_DIGITS = 3  # of a bone's proportions and of a rider's place, so that rounding causes no refit
_LEAST_HEIGHT = 1 / 3  # share of its length that counts as the height of a snake or a fish


@dataclass
class Ragdoll(Member):
    """Its bodies come parents first. Each has its bone's own frame: `matrices` gives the bone's."""

    bones: list[str] = field(kw_only=True)
    parents: np.ndarray = field(kw_only=True)  # (n,) bodies; -1 for the first
    riders: dict[str, int] = field(kw_only=True)  # other bones with flesh, and the body of each
    starts: dict[str, np.ndarray] = field(kw_only=True)  # world matrices of both, at the start
    rests: np.ndarray = field(kw_only=True)  # (n, 4) rotations in the rest pose
    pivots: np.ndarray = field(kw_only=True)  # (n, 3) where each hangs from its parent at the start
    centres: np.ndarray = field(kw_only=True)  # (n, 3) about the middle of each, at the start
    samples: Any = None  # its `BoneSamples`, once a plan has taken them


class RagdollReading(NamedTuple):
    ragdoll: Ragdoll | None
    notes: list[Note]
    wardrobe: rigs.Wardrobe
    blocks: set[bpy.types.ID]  # what an edit must touch to change it
    keys: set[Key]


class Ragdolls:
    """A scene's, as last read. Meshes are remembered apart, as reading weights is slow."""

    def __init__(self) -> None:
        self.readings: dict[bpy.types.Object, RagdollReading] = {}
        self._patches: skin.Known = {}
        self._patch_keys: dict[tuple[object, ...], set[Key]] = {}

    def drop_edited(self, is_unedited: Callable[[set[Key]], bool]) -> None:
        self.readings = {obj: each for obj, each in self.readings.items() if is_unedited(each.keys)}
        self._patch_keys = {key: own for key, own in self._patch_keys.items() if is_unedited(own)}
        self._patches = {key: self._patches[key] for key in self._patch_keys}

    def read(
        self,
        scene: bpy.types.Scene,
        armatures: Sequence[bpy.types.Object],
        objects: Iterable[bpy.types.Object],
        known: Dependencies,
    ) -> None:
        """Use it inside `as_authored`."""
        wardrobes, old = rigs.wardrobes_of(armatures, objects), self.readings
        unread = [obj for obj in armatures if obj not in old or old[obj].wardrobe != wardrobes[obj]]
        for obj, start in _starts(scene, unread).items():
            wardrobe = wardrobes[obj]
            blocks = known.closure([obj, *wardrobe.skins, *(part for part, _ in wardrobe.parts)])
            try:
                flesh = skin.flesh_of(scene, obj, wardrobe, self._patches)
                ragdoll, notes = _ragdoll_of(obj, flesh, *start), []
            except MeshError as problem:
                ragdoll, notes = None, [Note.on(obj.name, problem, is_error=True)]
            keys = set(map(dependencies.key_of, blocks))
            old[obj] = RagdollReading(ragdoll, notes, wardrobe, blocks, keys)
            for key in self._patches.keys() - self._patch_keys.keys():
                own = known.closure(key[:1]) - known.closure([obj]) | {key[0]}
                self._patch_keys[key] = set(map(dependencies.key_of, own))
        self.readings = {obj: old[obj] for obj in armatures}


def _starts(
    scene: bpy.types.Scene, armatures: Sequence[bpy.types.Object]
) -> dict[bpy.types.Object, tuple[np.ndarray, dict[str, np.ndarray]]]:
    """Each one's world matrix at the first frame, and its bones' in its own space."""
    found = {}
    if armatures:
        with ScratchScene(scene, armatures) as scratch:
            scratch.go(timeline_of(scene).start)
            for obj in armatures:
                evaluated = scratch.evaluated(obj)
                bones = evaluated.pose.bones
                poses = dict(zip(bones.keys(), matrices.stack(bone.matrix for bone in bones)))
                found[obj] = np.array(evaluated.matrix_world), poses
    return found


def _ragdoll_of(
    obj: bpy.types.Object,
    flesh: dict[str, skin.Flesh],
    world: np.ndarray,
    poses: dict[str, np.ndarray],
) -> Ragdoll:
    if not (chosen := rigs.body_names(obj)):
        raise MeshError("has no bone that is a body; press Reset Bones")
    if len(chosen) > MAX_BONES:
        raise MeshError(f"has {len(chosen):,} bones that are bodies; the limit is {MAX_BONES}")
    anatomy = Anatomy(obj, flesh, chosen)
    skeleton = anatomy.skeleton
    bones, body_of, parents = skeleton.bodies(chosen)
    starts = {name: world @ poses[name] for name in body_of}
    placed = np.array([starts[name] for name in bones])
    split = matrices.split(placed)
    if not split.usable.all():
        name = bones[split.usable.argmin()]
        raise MeshError(f"has a bone, {name}, with a scale of zero or a transform that is NaN")
    scales = np.linalg.norm(split.linears, axis=1).max(axis=1)
    stretches = (split.linears / scales[:, None, None]).round(_DIGITS - 1) + 0.0
    forms, volumes = [], []
    for body, (name, stretch) in enumerate(zip(bones, stretches)):
        own = [each for each in body_of if body_of[each] == body]
        mesh, volume = _solid(anatomy, own, name, poses)
        forms.append(form_of(mesh, stretch))
        volumes.append(volume * abs(np.linalg.det(split.linears[body])))
    rests = np.array([skeleton.rests[name] for name in bones])
    pivots = _moved(matrices.invert(rests), np.array([skeleton.pivots[name] for name in bones]))
    centres = _moved(placed, np.array([form.geometry.vertices.mean(axis=0) for form in forms]))
    return Ragdoll(
        obj,
        forms,
        np.arange(len(bones)),
        scales,
        split.positions,
        split.rotations,
        split.linears,
        values=_launch(obj, world, centres, np.array(volumes)),
        volumes=np.array(volumes),
        coarseness=_coarseness(anatomy, forms),
        bones=bones,
        parents=parents,
        riders={name: body for name, body in body_of.items() if name not in bones},
        starts=starts,
        rests=matrices.split(world @ rests).rotations,
        pivots=_moved(placed, pivots),
        centres=centres,
    )


def _moved(transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", transforms[..., :3, :3], points) + transforms[..., :3, 3]


def _solid(
    anatomy: Anatomy, names: Sequence[str], body: str, poses: dict[str, np.ndarray]
) -> tuple[TriangleMesh, float]:
    """One hull around those bones' skin and one around each part, in the body's bone's space."""
    rests, skins, parts = anatomy.skeleton.rests, [], []
    to_body, unposed = matrices.invert(np.array([rests[body], poses[body]]))
    units = np.ones((4, 4))
    units[:3, 3] = anatomy.size
    for name, back in zip(names, matrices.invert(np.array([rests[each] for each in names]))):
        shift = np.nan_to_num(unposed @ poses[name] @ back - to_body)
        matrix = to_body + (shift / units).round(_DIGITS) * units
        skins.append(_moved(matrix, anatomy.flesh[name].skin))
        for part in anatomy.flesh[name].parts:
            parts.append(skin.Part(_moved(matrix, part.points), part.volume))
    solids: list[TriangleMesh] = []
    volume = 0.0
    for points, most in [(np.concatenate(skins), np.inf), *parts]:
        if hulls.extent_of(points):
            hull = hulls.hull_of(points)
            volume += min(hulls.volume_of(hull), most) * hulls.share_outside(hull, solids)
            solids.append(hull)
    if not solids:
        raise MeshError(f"has a bone, {body}, whose skin is scaled to nothing")
    return geometry.joined([(each, np.eye(4)) for each in solids]), volume


def _coarseness(anatomy: Anatomy, forms: Sequence[Form]) -> np.ndarray:
    """The tolerance is a share of the whole figure's height, so a hand needs few spheres."""
    height = max(np.median(np.ptp(anatomy.points, axis=0)), _LEAST_HEIGHT * anatomy.size)
    return np.array([spheres.SLACK * height / diagonal(form.geometry.vertices) for form in forms])


def _launch(
    obj: bpy.types.Object, world: np.ndarray, centres: np.ndarray, volumes: np.ndarray
) -> Settings:
    """It sets off as one rigid whole."""
    settings, count = obj.collide, len(centres)
    velocity, spin = np.array([settings.velocity[:], settings.spin[:]])
    if settings.use_local_axes:
        turn = matrices.split(world[None], np.array(obj.scale)).rotations[0]
        velocity, spin = rotations.rotate(turn, velocity), rotations.rotate(turn, spin)
    arms = centres - np.average(centres, axis=0, weights=volumes)
    unused = {name: np.zeros(count, bool) for name in ("use_local_axes", "use_custom_centre")}
    return {"velocity": velocity + np.cross(spin, arms), "spin": np.tile(spin, (count, 1))} | unused
