"""What scripts call. Each function waits for any fitting or simulating that it needs."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from .host.errors import CollideError
from .host.live import sessions
from .host.reading import fits

__all__ = ["CollideError", "Impact", "events", "spheres"]


class Impact(NamedTuple):
    frame: float  # fractional, on the timeline that keyframes use
    objects: tuple[bpy.types.Object, bpy.types.Object]  # the first is always a dynamic body
    point: Vector
    normal: Vector  # from the second object towards the first
    speed: float  # of approach along the normal, m/s
    impulse: float  # N·s


def spheres(obj: bpy.types.Object, level: int = -1) -> np.ndarray:
    """The object's spheres where it now stands, as (n, 4) world x, y, z and radius.

    Level 0 is the root and -1 all the leaves. Raises CollideError if it cannot be fitted.
    """
    return fits.world_spheres(obj, fits.require_fit(obj), level)


def events(scene: bpy.types.Scene | None = None) -> list[Impact]:
    """The impacts in the scene's frame range, in time order. Raises CollideError on failure."""
    result = sessions.wait(scene or bpy.context.scene)
    objects, impacts = result.objects(), result.impacts()
    impacts = impacts[impacts["time"] <= result.frame_end]
    names = ("time", "first", "second", "point", "normal", "speed", "impulse")
    return [
        Impact(frame, (objects[first], objects[second]), Vector(point), Vector(normal), *strength)
        for frame, first, second, point, normal, *strength in zip(
            *(impacts[name].tolist() for name in names)
        )
    ]
