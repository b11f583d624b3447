"""What a piece remembers of its original. The original itself is only hidden."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy

from ...reading.changes import role_of
from ..splitting import replacing

_KEY = "collide_shard"
_FORMAT = 1


class Family(NamedTuple):
    pieces: list[bpy.types.Object]
    seals: list[bpy.types.Object]  # that render in their place


def record_of(original: bpy.types.Object) -> dict[str, Any]:
    """Take it before the original is put away."""
    playing = [curve.data_path for curve in replacing.showing_curves(original) if not curve.mute]
    return {
        "format": _FORMAT,
        "original": original,
        "role": role_of(original),
        "hidden": [int(getattr(original, name)) for name in replacing.SHOWING],
        "playing": [int(name in playing) for name in replacing.SHOWING],
    }


def mark_as_piece(obj: bpy.types.Object, record: dict[str, Any]) -> None:
    obj[_KEY] = record


def mark_as_seal(obj: bpy.types.Object, piece: bpy.types.Object) -> None:
    obj[_KEY] = piece[_KEY].to_dict() | {"is_seal": True}


def is_shard(obj: bpy.types.Object) -> bool:
    return hasattr(obj.get(_KEY), "get")


def original_of(obj: bpy.types.Object) -> bpy.types.Object | None:
    """None if it is no piece, or if its original has been deleted."""
    found = obj[_KEY].get("original") if is_shard(obj) else None
    return found if isinstance(found, bpy.types.Object) else None


def family_of(original: bpy.types.Object) -> Family:
    family = Family([], [])
    for obj in bpy.data.objects:
        if original_of(obj) == original:
            (family.seals if obj[_KEY].get("is_seal") else family.pieces).append(obj)
    return family


def bring_back(original: bpy.types.Object, piece: bpy.types.Object) -> None:
    record = piece[_KEY]
    for name, hidden, playing in zip(replacing.SHOWING, record["hidden"], record["playing"]):
        setattr(original, name, bool(hidden))
        for curve in replacing.showing_curves(original):
            if playing and curve.data_path == name:
                curve.mute = False
    if record["role"] != "NONE":
        original.collide.role = record["role"]


def mark_as_made(collection: bpy.types.Collection) -> None:
    collection[_KEY] = _FORMAT


def is_made(collection: bpy.types.Collection) -> bool:
    """By Shatter, and not by the user."""
    return _KEY in collection.keys()  # noqa: SIM118
