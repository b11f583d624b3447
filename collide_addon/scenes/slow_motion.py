"""Bullet time."""

from __future__ import annotations

import math

from . import meshes
from .stage import Stage
from .studio import INK, PAPER, paint, paint_rainbow, shoot


def shot_through_a_pyramid(stage: Stage, rows: int = 6) -> None:
    """Time nearly stops as the ball strikes, and the camera goes round meanwhile."""
    paint([stage.floor(200.0)], PAPER)
    side = 0.2
    places = [
        (row, place - (rows - 1 - row) / 2.0) for row in range(rows) for place in range(rows - row)
    ]
    blocks = [
        stage.body(meshes.cube(side), (0.0, 1.08 * side * across, side * (row + 0.5)), bounce=0.2)
        for row, across in places
    ]
    paint_rainbow(blocks)
    throw = {"velocity": (7.0, 0.0, 2.1), "mass": 10.0, "rolling_resistance": 0.05}
    paint([stage.body(meshes.ball(0.17), (-3.4, 0.03, 0.6), bounce=0.2, **throw)], INK)
    speeds = {0.35: 1.0, 0.55: 0.04, 3.4: 0.04, 3.9: 1.0}
    stage.key(stage.scene.collide, "time_scale", speeds, "BEZIER")

    shoot(stage, (0.2, 0.0, 0.5), (-1.6, -4.6, 1.4))
    stage.scene.camera.parent = pivot = stage.prop(None)
    pivot.name = "Camera Pivot"
    turns = {0.0: (0.0, 0.0, 0.0), 4.0: (0.0, 0.0, math.radians(75.0))}
    stage.key(pivot, "rotation_euler", turns, "BEZIER")
