"""Shares an armature's meshes out among its bones, as they are in the rest pose."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.geometry.clean import MeshError
from ...engine.geometry.mass import mass_properties
from ..blender import geometry
from ..blender.matrices import still_world
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import timeline_of
from . import hulls
from .rigs import Wardrobe

_NO_POINTS = np.zeros((0, 3))
# They pose the mesh, keep a cache, or add detail that no sphere could follow.
_LEFT_OUT = frozenset(
    {"ARMATURE", "CORRECTIVE_SMOOTH", "CLOTH", "SOFT_BODY", "COLLISION", "PARTICLE_SYSTEM"}
)


class Part(NamedTuple):
    points: np.ndarray
    volume: float


@dataclass
class Flesh:
    """What one bone carries, in the armature's space. Only the outermost points are kept."""

    skin: np.ndarray = field(default_factory=lambda: _NO_POINTS)
    parts: list[Part] = field(default_factory=list)

    @property
    def points(self) -> np.ndarray:
        return np.concatenate([self.skin, *(part.points for part in self.parts)])


class Patches(NamedTuple):
    """Of one mesh, in its own space."""

    points: dict[str, np.ndarray]  # by bone; a rigid part has them under ""
    volume: float = 0.0  # of a rigid part


Known = dict[tuple[Any, ...], Patches]  # each key begins with the data-block that was read


def points_of(flesh: Collection[Flesh]) -> np.ndarray:
    """Of its skin, if it has any: a long weapon neither makes a giant nor turns a hand."""
    skin = np.concatenate([each.skin for each in flesh])
    return skin if len(skin) else np.concatenate([each.points for each in flesh])


def flesh_of(
    scene: bpy.types.Scene, armature: bpy.types.Object, wardrobe: Wardrobe, known: Known
) -> dict[str, Flesh]:
    """For each bone that moves any of it. Raises MeshError, which names the mesh."""
    found: dict[str, Flesh] = {}
    bones = armature.data.bones
    for obj in wardrobe.skins:
        names = [group.name for group in obj.vertex_groups]
        groups = tuple(name if name in bones and bones[name].use_deform else "" for name in names)
        matrix = _in_armature(obj, armature)
        for name, points in _patches(scene, obj, groups, known).points.items():
            flesh = found.setdefault(name, Flesh())
            flesh.skin = np.concatenate([flesh.skin, _placed(obj, points, matrix)])
    for obj, name in wardrobe.parts:
        patches, matrix = _patches(scene, obj, None, known), _in_armature(obj, armature)
        points = _placed(obj, patches.points[""], matrix)
        if hulls.extent_of(points) > 0.0:
            volume = patches.volume * abs(np.linalg.det(matrix))
            found.setdefault(name, Flesh()).parts.append(Part(points, volume))
    return {bone.name: found[bone.name] for bone in bones if bone.name in found}


def _placed(obj: bpy.types.Object, points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if not np.isfinite(matrix).all():
        raise MeshError(f"has a mesh, {obj.name}, whose transform is NaN or infinite")
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _in_armature(obj: bpy.types.Object, armature: bpy.types.Object) -> np.ndarray:
    """Avoids world matrices where it can, as their rounding would make a moved rig refit."""
    matrix, each = Matrix(), obj
    while each.parent is not None and each != armature:
        matrix = each.matrix_parent_inverse @ each.matrix_basis @ matrix
        if each.parent == armature and each.parent_type == "BONE":
            bone = armature.data.bones.get(each.parent_bone)
            if bone is not None and not bone.use_relative_parent:
                matrix = bone.matrix_local @ Matrix.Translation((0.0, bone.length, 0.0)) @ matrix
        each = each.parent
    if each != armature:
        matrix = still_world(armature).inverted_safe() @ still_world(obj)
    return np.array(matrix)


def _patches(
    scene: bpy.types.Scene, obj: bpy.types.Object, groups: tuple[str, ...] | None, known: Known
) -> Patches:
    is_plain = obj.type == "MESH" and not (obj.data.shape_keys or obj.data.is_editmode)
    is_plain = is_plain and all(each.type in _LEFT_OUT for each in obj.modifiers)
    key = (obj.data if is_plain else obj, groups)
    if key not in known:
        try:
            if is_plain:
                known[key] = _read(obj.data, groups)
            else:
                with _unposed(scene, obj) as mesh:
                    known[key] = _read(mesh, groups)
        except MeshError as error:
            raise MeshError(f"has a mesh, {obj.name}, that {error}") from error
    return known[key]


@contextmanager
def _unposed(scene: bpy.types.Scene, obj: bpy.types.Object) -> Iterator[Any]:
    """Its mesh at the first frame, with its shape keys and other modifiers."""
    twin = obj.copy()
    try:
        twin.parent, twin.hide_viewport = None, False
        twin.matrix_basis = obj.matrix_world
        for modifier in [each for each in twin.modifiers if each.type in _LEFT_OUT]:
            twin.modifiers.remove(modifier)
        with ScratchScene(scene, [twin]) as scratch:
            scratch.go(timeline_of(scene).start)
            evaluated = scratch.evaluated(twin)
            try:
                yield evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=scratch.depsgraph)
            finally:
                evaluated.to_mesh_clear()
    finally:
        bpy.data.objects.remove(twin)


def _read(mesh: Any, groups: Sequence[str] | None) -> Patches:
    surface = geometry.NOTHING if mesh is None else geometry.from_mesh(mesh)
    vertices = surface.vertices.astype(np.float64)
    if not np.isfinite(vertices).all():
        raise MeshError("has vertices that are NaN or infinite")
    if groups is not None:
        return Patches(
            _share_out(mesh, vertices, surface.triangles, groups) if len(vertices) else {}
        )
    if not hulls.extent_of(points := hulls.outermost(vertices[np.unique(surface.triangles)])):
        return Patches({"": _NO_POINTS})
    return Patches({"": points}, mass_properties(vertices, surface.triangles).volume)


def _share_out(
    mesh: Any, vertices: np.ndarray, triangles: np.ndarray, groups: Sequence[str]
) -> dict[str, np.ndarray]:
    """A vertex goes to the bone that moves it most. Edges between two are cut where they tie."""
    listed = [(v.index, each.group, each.weight) for v in mesh.vertices for each in v.groups]
    table = np.reshape(listed, (-1, 3))
    is_bone = np.append(np.array([*map(bool, groups)], bool), False)
    table = table[is_bone[np.minimum(table[:, 1].astype(int), len(groups))] & (table[:, 2] > 0.0)]
    if not len(table):
        return {}
    table = table[np.lexsort((table[:, 1], table[:, 0]))]
    rows, columns, weights = table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2]
    weights = weights / np.bincount(rows, weights)[rows]
    keys, owners = rows * len(groups) + columns, np.full(len(vertices), -1)
    rising = np.argsort(weights, kind="stable")
    owners[rows[rising]] = columns[rising]
    owners[np.bincount(triangles.ravel(), minlength=len(vertices)) == 0] = -1

    def weight(vertex: np.ndarray, group: np.ndarray) -> np.ndarray:
        wanted = vertex * len(groups) + group
        places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[places] == wanted, weights[places], 0.0)

    a, b = triangles.ravel().astype(int), np.roll(triangles, 1, axis=1).ravel().astype(int)
    is_cut = (owners[a] != owners[b]) & (owners[a] >= 0) & (owners[b] >= 0)
    a, b = a[is_cut], b[is_cut]
    lead, lag = (weight(u, owners[u]) - weight(u, owners[v]) for u, v in ((a, b), (b, a)))
    shares = (lead + 1e-9) / (lead + lag + 2e-9)
    cuts = vertices[a] + shares[:, None] * (vertices[b] - vertices[a])
    points = np.concatenate([vertices, cuts, cuts])
    owners = np.concatenate([owners, owners[a], owners[b]])
    return {groups[each]: hulls.outermost(points[owners == each]) for each in np.unique(columns)}
