"""Reads objects' forms and world transforms at the simulation's first frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.geometry.clean import MeshError
from ...engine.geometry.waypoints import waypoints_along
from ...engine.maths import rotations
from ..blender import dependencies, geometry, matrices, nla
from ..blender.dependencies import Dependencies, Key
from ..blender.geometry import TriangleMesh
from ..blender.matrices import still_world
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import Timeline, timeline_of
from ..errors import Note
from ..fitting.forms import Form, form_of
from ..overrides import preview_record, unbaking
from . import belts, deformation, full_size

SPHERE_MARK = "collide_sphere"  # on objects made from spheres, which are no part of their parent
_DEFORMATION = 1e-4  # as a share of the object's size


@dataclass
class MeshSource:
    """A geometry that has been read, and what an edit must touch to change it."""

    geometry: TriangleMesh | str  # or why there is none
    blocks: set[bpy.types.ID]
    deforms: bool = False

    def __post_init__(self) -> None:
        self.keys: set[Key] = set(map(dependencies.key_of, self.blocks))
        self._unbaked = len(deformation.unbaked(self.blocks))

    def has_other_bakes(self) -> bool:
        """Blender does not tag an object whose cloth is baked, or whose bake is deleted."""
        return len(deformation.unbaked(self.blocks)) != self._unbaked


class Placement(NamedTuple):
    """One object at the start. Its matrix is translate(position) @ rotation @ linear.

    One that starts flat or with no size is given a size: see `full_size.py`.
    """

    obj: bpy.types.Object
    source: MeshSource
    form: Form
    scale: float  # from fit space to the world
    position: np.ndarray
    rotation: np.ndarray
    linear: np.ndarray
    waypoints: np.ndarray = belts.NO_WAYPOINTS  # if it is a curved belt


@contextmanager
def as_authored(objects: Sequence[bpy.types.Object]) -> Iterator[None]:
    """Takes both the preview and any bake off the objects for a moment."""
    with preview_record.lifted(objects), unbaking.as_before_bake(objects):
        yield


def parts_of(
    roots: Iterable[bpy.types.Object], candidates: Iterable[bpy.types.Object]
) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """For each root that includes its children, its descendants among the candidates."""
    parts: dict[bpy.types.Object, list[bpy.types.Object]] = {
        root: [] for root in roots if root.collide.include_children
    }
    for obj in candidates if parts else ():
        for ancestor in () if SPHERE_MARK in obj else dependencies.ancestors(obj):  # type: ignore[operator]
            if ancestor in parts:
                parts[ancestor].append(obj)
    return parts


class Reader:
    """Use it inside `as_authored`. `sources` are those of an earlier reading that still hold."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        parts: dict[bpy.types.Object, list[bpy.types.Object]],
        sources: dict[object, MeshSource] | None = None,
    ) -> None:
        self.sources: dict[object, MeshSource] = {}
        self.dependencies = Dependencies()
        self.notes: list[Note] = []
        self.guide_keys: set[Key] = set()  # what the paths of belts depend on
        self._scene, self._parts, self._earlier = scene, parts, sources or {}
        self._scratch: ScratchScene | None = None
        self._evaluated: dict[bpy.types.Object, None] = {}

    def read(self, objects: Sequence[bpy.types.Object]) -> list[Placement]:
        """Leaves out, with a note, each object that has no usable transform or geometry."""
        timeline = timeline_of(self._scene)
        keys = [self._source_key(obj) for obj in objects]
        unread = {key: obj for key, obj in zip(keys, objects) if key not in self._earlier}
        self._evaluated = dict.fromkeys(filter(dependencies.is_animated, objects))
        for obj in unread.values():
            if obj in self._parts or not geometry.is_plain_mesh(obj):
                self._evaluated |= dict.fromkeys([obj, *self._parts.get(obj, ())])
        guides = {obj: belts.guide_of(obj) for obj in filter(belts.may_run, objects)}
        curves = [guide.curve for guide in guides.values() if guide]
        self._evaluated |= dict.fromkeys(filter(dependencies.is_animated, curves))
        with ExitStack() as stack:
            if self._evaluated:
                self._scratch = stack.enter_context(ScratchScene(self._scene, self._evaluated))
                self._scratch.go(timeline.start)
            worlds = matrices.stack(map(self._world, objects))
            own_scales = np.array([full_size.own_scale(self._at_start(obj)) for obj in objects])
            paths = {obj: self._path(guide) for obj, guide in guides.items() if guide}
            fresh = {key: self._read_source(obj) for key, obj in unread.items()}
            self._find_deforming({unread[key]: source for key, source in fresh.items()}, timeline)
        self.sources = {key: fresh.get(key) or self._earlier[key] for key in keys}
        sources = [self.sources[key] for key in keys]
        self.source_of = dict(zip(objects, sources))
        own_scales = own_scales.reshape(-1, 3)
        self._give_size(objects, worlds, own_scales)
        placed = self._place(objects, sources, worlds, own_scales)
        return [
            self._on_path(each, paths[each.obj]) if each.obj in paths else each for each in placed
        ]

    def _give_size(
        self, objects: Sequence[bpy.types.Object], worlds: np.ndarray, own_scales: np.ndarray
    ) -> None:
        is_flat = ~matrices.split(worlds).usable & np.isfinite(worlds).all(axis=(1, 2))
        rows = [row for row in np.flatnonzero(is_flat) if dependencies.is_animated(objects[row])]
        if rows:
            worlds[rows], own_scales[rows] = full_size.as_they_appear(
                self._scene, [objects[row] for row in rows], worlds[rows]
            )

    def _path(self, guide: belts.Guide) -> list[np.ndarray]:
        """In the world."""
        blocks = self.dependencies.of_transform(guide.curve) | {guide.curve.data or guide.curve}
        self.guide_keys.update(map(dependencies.key_of, blocks))
        world = np.array(self._world(guide.curve))
        return [line @ world[:3, :3].T + world[:3, 3] for line in belts.centre_lines(guide)]

    def _on_path(self, placed: Placement, lines: list[np.ndarray]) -> Placement:
        back = rotations.inverse(placed.rotation)
        own = [rotations.rotate(back, line - placed.position) for line in lines]
        waypoints = waypoints_along([line for line in own if np.isfinite(line).all()])
        if not len(waypoints):
            text = "has a surface path that is no curve or has no length; its surface runs straight"
            self.notes.append(Note.on(placed.obj.name, text))
        return placed._replace(waypoints=waypoints)

    def _place(
        self,
        objects: Sequence[bpy.types.Object],
        sources: Sequence[MeshSource],
        worlds: np.ndarray,
        own_scales: np.ndarray,
    ) -> Iterator[Placement]:
        split = matrices.split(worlds, own_scales)
        scales, stretches = matrices.proportions(split.linears, own_scales)
        for row, (obj, source) in enumerate(zip(objects, sources)):
            if isinstance(source.geometry, str):
                problem = source.geometry
            elif split.usable[row]:
                form = form_of(source.geometry, stretches[row])
                pose = (split.positions[row], split.rotations[row], split.linears[row])
                yield Placement(obj, source, form, float(scales[row]), *pose)
                continue
            elif np.isfinite(worlds[row]).all():
                problem = "has a scale of zero, or a parent that has"
            else:
                problem = "has a transform that is NaN or infinite"
            self.notes.append(Note.on(obj.name, problem, is_error=True))

    def _source_key(self, obj: bpy.types.Object) -> object:
        if obj in self._parts:
            return tuple(part.session_uid for part in (obj, *self._parts[obj]))
        return obj.data.session_uid if geometry.is_plain_mesh(obj) else obj.session_uid

    def _at_start(self, obj: bpy.types.Object) -> bpy.types.Object:
        return self._scratch.evaluated(obj) if obj in self._evaluated else obj

    def _world(self, obj: bpy.types.Object) -> Matrix:
        return (
            self._scratch.evaluated(obj).matrix_world
            if obj in self._evaluated
            else still_world(obj)
        )

    def _read_source(self, obj: bpy.types.Object) -> MeshSource:
        blocks = self.dependencies.of_geometry(obj)
        for part in self._parts.get(obj, ()):
            blocks |= self.dependencies.closure([part])
        source = MeshSource(self._geometry(obj), blocks)
        if deformation.unbaked(blocks):
            felt = self.dependencies.closure(deformation.influences(self._scene))
            source.keys.update(map(dependencies.key_of, felt))
        return source

    def _geometry(self, obj: bpy.types.Object) -> TriangleMesh | str:
        try:
            if obj in self._parts:
                members = [self._scratch.evaluated(part) for part in (obj, *self._parts[obj])]
                return geometry.joined(
                    [(geometry.from_evaluated(part), within(part, members[0])) for part in members]
                )
            if geometry.is_plain_mesh(obj):
                return geometry.from_mesh(obj.data)  # type: ignore[arg-type]
            if obj.type in geometry.SURFACE_TYPES:
                return geometry.from_evaluated(self._scratch.evaluated(obj))
        except MeshError as error:
            return str(error)
        return (
            "is not a mesh, curve, surface or text; to use its children, turn on Include Children"
        )

    def _find_deforming(
        self, fresh: dict[bpy.types.Object, MeshSource], timeline: Timeline
    ) -> None:
        suspects = {}
        for obj, source in fresh.items():
            is_acted = obj.collide.role == "COLLIDER" and deformation.is_acted(source.blocks)
            if is_acted or deformation.simulations(source.blocks):
                source.deforms = True
            elif deformation.may_deform(source.blocks):
                suspects[obj] = source
        blocks = set().union(*(each.blocks - _mere_movers(obj) for obj, each in suspects.items()))
        for frame in deformation.frames_to_probe(
            blocks, timeline.start, timeline.frames_needed(None)
        ):
            if not (suspects := {obj: each for obj, each in suspects.items() if not each.deforms}):
                break
            self._scratch.go(frame)
            for obj, source in suspects.items():
                source.deforms = _differ(source.geometry, self._geometry(obj))


def _mere_movers(obj: bpy.types.Object) -> set[bpy.types.ID]:
    """Those whose keys are unlikely to bear on its mesh."""
    own = {obj, *dependencies.ancestors(obj)}
    return {
        each for each in own if not any(p.startswith("modifiers") for p in nla.animated_paths(each))
    }


def within(part: bpy.types.Object, root: bpy.types.Object) -> np.ndarray:
    """Avoids world matrices where it can, as their rounding would make a moved body refit."""
    if part == root:
        return np.eye(4)
    follows_simply = part.parent and part.parent_type == "OBJECT" and part.parent.type != "CURVE"
    if len(part.constraints) or not follows_simply:
        return np.array(root.matrix_world.inverted_safe() @ part.matrix_world)
    return within(part.parent, root) @ np.array(part.matrix_parent_inverse @ part.matrix_basis)


def _differ(first: TriangleMesh | str, second: TriangleMesh | str) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first != second
    if first.vertices.shape != second.vertices.shape or not len(first.vertices):
        return first.vertices.shape != second.vertices.shape
    size = np.ptp(first.vertices, axis=0).max()
    return bool(np.abs(first.vertices - second.vertices).max() > _DEFORMATION * size)
