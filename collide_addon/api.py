"""What scripts call. Each function waits for any fitting or simulating that it needs."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from .engine.model import CUT, LET_GO, OVERLOADED, STRUCK, WORLD
from .host.errors import CollideError
from .host.fitting.refitting import shown_vertices
from .host.live import sessions
from .host.reading import fits

__all__ = [
    "Break",
    "CollideError",
    "Fracture",
    "Impact",
    "breaks",
    "events",
    "fractures",
    "spheres",
]

_CAUSES = {STRUCK: "STRUCK", OVERLOADED: "OVERLOADED", CUT: "CUT", LET_GO: "LET_GO"}


class Impact(NamedTuple):
    frame: float  # fractional, on the timeline that keyframes use
    objects: tuple[bpy.types.Object, bpy.types.Object]  # the first is always a dynamic body
    point: Vector
    normal: Vector  # from the second object towards the first
    speed: float  # of approach along the normal, m/s
    impulse: float  # N·s


class Break(NamedTuple):
    frame: float  # as an impact's
    joint: bpy.types.Object
    objects: tuple[bpy.types.Object | None, bpy.types.Object | None]  # None is the world
    point: Vector
    force: float  # that the joint felt, N
    torque: float  # N·m


class Fracture(NamedTuple):
    frame: float  # as an impact's
    glue: bpy.types.Object
    objects: tuple[bpy.types.Object, bpy.types.Object]  # the second is a collider for an anchor
    point: Vector
    area: float  # of the bond, m²
    speed: float  # of the impact that broke it, or else its break speed, m/s
    cause: str  # STRUCK, OVERLOADED, CUT or LET_GO


def spheres(obj: bpy.types.Object, level: int = -1) -> np.ndarray:
    """The object's spheres where it now stands, as (n, 4) world x, y, z and radius.

    Level 0 is the root and -1 all the leaves. Raises CollideError if it cannot be fitted.
    """
    found = fits.require_fit(obj)
    vertices = shown_vertices(obj, found.form, bpy.context.evaluated_depsgraph_get())
    return fits.world_spheres(obj, found, level, vertices)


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


def breaks(scene: bpy.types.Scene | None = None) -> list[Break]:
    """The joints that break in the frame range, in time order. Raises CollideError on failure."""
    result = sessions.wait(scene or bpy.context.scene)
    objects = {WORLD: None, **dict(enumerate(result.objects()))}
    pairs = result.snapshot.joints[["first", "second"]].tolist()
    return [
        Break(
            float(row["time"]),
            result.joints[row["joint"]],
            (objects[pairs[row["joint"]][0]], objects[pairs[row["joint"]][1]]),
            Vector(row["point"]),
            float(row["force"]),
            float(row["torque"]),
        )
        for row in result.breaks()
        if row["time"] <= result.frame_end
    ]


def fractures(scene: bpy.types.Scene | None = None) -> list[Fracture]:
    """The bonds that break in the frame range, in time order. Raises CollideError on failure."""
    result = sessions.wait(scene or bpy.context.scene)
    objects, rows = result.objects(), result.fractures()
    rows = rows[rows["time"] <= result.frame_end]
    bonds, glues = result.snapshot.bonds[rows["bond"]], result.glue_of_bond[rows["bond"]]
    pairs = [(objects[one], objects[other]) for one, other in bonds[["first", "second"]].tolist()]
    columns = (rows["time"], glues, rows["point"], bonds["area"], rows["speed"], rows["cause"])
    return [
        Fracture(frame, result.glues[glue], pair, Vector(point), area, speed, _CAUSES[cause])
        for pair, frame, glue, point, area, speed, cause in zip(
            pairs, *(each.tolist() for each in columns)
        )
    ]
