"""Which letter of a text object each face belongs to.

Blender does not say, and geometry cannot: letters may touch, and one may have several parts. But
each character can have a material, which its faces keep. So a copy of the text is given materials
that spell each character's number, a digit at a time.
"""

from __future__ import annotations

import unicodedata
from contextlib import ExitStack

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from ....engine.geometry.topology import components
from . import parts
from .faces import Faces, applied_mesh, faces_of, twin_of, values_of

_BASE = 32  # of the digits; Blender fills a text once for each material
_UNKNOWN = -1
_APART = 0.25  # share of a letter's size


def letters_of(
    scene: bpy.types.Scene, obj: bpy.types.Object, frame: int, faces: Faces
) -> tuple[np.ndarray, list[str]]:
    """Each face's piece, and each piece's characters. `faces` are those that the object shows."""
    text = obj.data.body
    is_base = np.array([not unicodedata.category(each).startswith("M") for each in text], bool)
    letter_of = np.maximum.accumulate(np.arange(len(text)) * is_base)  # an accent's is its letter's
    marked, letters = _marked(scene, obj, frame, letter_of, modified=True)
    letters = _carried_over(letters, marked, faces)
    copies = np.zeros_like(letters)
    if len(obj.modifiers) or (letters == _UNKNOWN).any():
        bare, bare_letters = _marked(scene, obj, frame, letter_of, modified=False)
        if not len(bare_letters):  # the modifiers make all that shows
            found = parts.loose_parts(faces)
            return found, [""] * (found.max() + 1)
        welded = parts.welded_parts(faces)
        letters = _completed(letters, faces, welded, bare, bare_letters)
        copies = _copies(letters, faces, welded, bare_letters, parts.welded_parts(bare))
    keys, pieces = np.unique(copies * len(text) + letters, return_inverse=True)
    return pieces, [text[key % len(text)] for key in keys.tolist()]


def _marked(
    scene: bpy.types.Scene, obj: bpy.types.Object, frame: int, numbers: np.ndarray, modified: bool
) -> tuple[Faces, np.ndarray]:
    """The text's faces, with their characters' numbers wherever those have survived."""
    with ExitStack() as stack:
        # The first is no digit: it is what a modifier gives the faces that it makes anew.
        marks = [bpy.data.materials.new("Collide Mark") for _ in range(_BASE + 1)]
        text = obj.data.copy()
        stack.callback(bpy.data.batch_remove, [text, *marks])
        twin = stack.enter_context(twin_of(obj))
        twin.data = text
        _wear(twin, marks, modified)
        found, place, earlier = np.zeros(1, int), 1, None
        while place == 1 or place <= numbers.max():
            for character, number in zip(text.body_format, numbers.tolist()):
                character.material_index = 1 + number // place % _BASE
            mesh = applied_mesh(scene, twin, frame)
            digit_of = [marks.index(each) - 1 if each in marks else -1 for each in mesh.materials]
            slots = np.minimum(values_of(mesh.polygons, "material_index"), len(digit_of))
            digits, faces = np.array([*digit_of, -1])[slots], faces_of(mesh)
            bpy.data.meshes.remove(mesh)
            if earlier is not None:
                found = _carried_over(found, earlier, faces)
            found = np.where((digits < 0) | (found < 0), _UNKNOWN, found + digits * place)
            place, earlier = place * _BASE, faces
    return faces, found


def _wear(twin: bpy.types.Object, marks: list[bpy.types.Material], modified: bool) -> None:
    twin.data.materials.clear()
    for mark in marks:
        twin.data.materials.append(mark)
    for slot in twin.material_slots:
        slot.link = "DATA"
    if not modified:
        twin.modifiers.clear()
    for modifier in twin.modifiers:
        for name in ("material_offset", "material_offset_rim", "material"):
            if hasattr(modifier, name):
                setattr(modifier, name, modifier.bl_rna.properties[name].default)


def _carried_over(numbers: np.ndarray, source: Faces, faces: Faces) -> np.ndarray:
    """To the faces that are in the same places. Blender orders a text's faces by material."""
    both = np.concatenate([source.centres, faces.centres]) + 0.0
    places = np.unique(both, axis=0, return_inverse=True)[1].ravel()
    by_place = np.full(len(both), _UNKNOWN)
    by_place[places[: len(numbers)]] = numbers
    return by_place[places[len(numbers) :]]


def _completed(
    letters: np.ndarray, faces: Faces, welded: np.ndarray, bare: Faces, bare_letters: np.ndarray
) -> np.ndarray:
    """A part whose marks a modifier has lost goes with the letter that most of it is nearest to."""
    lost = np.unique(welded[letters == _UNKNOWN])
    if not len(lost):
        return letters
    points = np.concatenate([bare.centres, bare.positions[bare.corner_vertices]])
    owners = np.concatenate([bare_letters, bare_letters[bare.corner_faces]])
    tree, centres, letters = KDTree(len(points)), faces.centres, letters.copy()
    for index, point in enumerate(points.tolist()):
        tree.insert(point, index)
    tree.balance()
    for part in lost:
        own = np.flatnonzero(welded == part)
        voters = centres[own[:: 1 + len(own) // 64]].tolist()
        letters[own] = np.bincount(owners[[tree.find(each)[1] for each in voters]]).argmax()
    return letters


def _copies(
    letters: np.ndarray,
    faces: Faces,
    welded: np.ndarray,
    bare_letters: np.ndarray,
    bare_welded: np.ndarray,
) -> np.ndarray:
    """Which copy of its letter each face is in. Array and Mirror put them one after another."""
    copies, centres = np.zeros_like(letters), faces.centres
    for letter in np.unique(letters):
        is_own = letters == letter
        found, ranks = np.unique(welded[is_own], return_inverse=True)
        usual = len(np.unique(bare_welded[bare_letters == letter]))
        if usual and len(found) % usual == 0:
            copies[is_own] = _merged(ranks // usual, centres[is_own])
    return copies


def _merged(groups: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Groups that nearly touch are no copies, but shells such as Solidify makes."""
    lows, highs = parts.boxes_of(groups, points, groups.max() + 1)
    room = _APART * (highs - lows).max()
    near: np.ndarray = (lows[:, None] <= highs + room).all(axis=2)
    return components(len(lows), *np.nonzero(near & near.T))[groups]
