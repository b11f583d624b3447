"""A vase that is shattered, and stays whole until it lands."""

from __future__ import annotations

import bpy
import numpy as np

from . import meshes
from .stage import Stage
from .studio import PAPER, WOOD, paint, shoot

_HEIGHT, _WALL = 0.45, 0.012
_OUTLINE = {0.0: 0.07, 0.2: 0.115, 0.5: 0.145, 0.7: 0.1, 0.85: 0.05, 1.0: 0.075}  # radii by height
_STAND = 0.9  # its height


def vase_mesh(rings: int = 14, segments: int = 24) -> meshes.Geometry:
    shares = np.linspace(0.0, 1.0, rings)
    radii = np.polynomial.Polynomial.fit(list(_OUTLINE), list(_OUTLINE.values()), 5)(shares)
    outside = zip(radii, shares * _HEIGHT)
    inside = [*zip(radii - _WALL, _WALL + shares * (_HEIGHT - _WALL))]
    return meshes.lathe("Vase", [(0.0, 0.0), *outside, *inside[::-1], (0.0, _WALL)], segments)


def vase(stage: Stage, count: int = 40) -> None:
    """It stands too near the edge."""
    paint([stage.floor(200.0)], PAPER)
    paint([stage.collider(meshes.box(0.3, 0.3, _STAND), (-0.16, 0.0, _STAND / 2.0))], WOOD)
    whole = stage.body(vase_mesh(), (0.0, 0.0, _STAND), mass=6.0, bounce=0.2, friction=0.7)
    paint([whole], (0.02, 0.12, 0.55))
    for obj in stage.objects:
        obj.select_set(obj == whole)
    bpy.ops.collide.shatter(count=count, break_speed=1.6 * stage.length)
    stage.objects += bpy.context.selected_objects
    for piece in bpy.context.selected_objects:
        piece.select_set(False)
    shoot(stage, (0.4, -0.3, 0.3), (0.8, -5.5, 3.4))
