"""Pieces that Follow draws back to where they started."""

from __future__ import annotations

import bpy
import numpy as np

from ..host.tools.splitting import replacing
from . import meshes
from .stage import FACING_Y, Stage
from .studio import INK, PAPER, STEEL, paint, paint_rainbow, shoot

_FOLLOW = {0.5: 1.0, 0.55: 0.0, 2.5: 0.0, 4.5: 1.0}  # by seconds


def logo(stage: Stage, word: str = "Collide") -> None:
    """Two balls knock it down, and it gathers again. A third goes through, and it mends."""
    paint([stage.floor(200.0)], PAPER)
    text = bpy.data.objects.new("Logo", bpy.data.curves.new("Logo", "FONT"))
    stage.scene.collection.objects.link(text)
    text.data.body, text.data.align_x, text.data.resolution_u = word, "CENTER", 4
    text.data.extrude, text.data.space_character = 0.07, 1.1
    text.location, text.rotation_euler = (0.0, 0.0, 1.6 * stage.length), FACING_Y
    text.scale = (2.0 * stage.length,) * 3
    text.collide.role, text.collide.mass, text.collide.bounce = "DYNAMIC", 6.0, 0.2
    # Keys made before the split end up in one action, which all the letters share.
    stage.key(text.collide, "follow", _FOLLOW, "LINEAR")
    letters = replacing.split(stage.scene, text)
    stage.objects += [text, *letters]
    paint(letters, INK)

    tile = meshes.cube(0.2)
    tiles = [
        stage.body(tile, (x, 0.0, z), mass=0.2, bounce=0.2)
        for x in np.linspace(-2.75, 2.75, 26)
        for z in (1.0, 1.22)
    ]
    for each in tiles:
        stage.key(each.collide, "follow", _FOLLOW, "LINEAR")
    paint_rainbow(tiles, 13)

    ball, balls = meshes.ball(0.55), []
    for seconds, x, speed, mass in ((0, -1.6, 5, 14), (0, 1.4, 5, 14), (5, 0.4, 7, 150)):
        launch = {"velocity": (0.0, -speed, 5.0), "start_frame": round(stage.frame_at(seconds))}
        balls.append(stage.body(ball, (x, 0.6 * speed, 0.55), mass=mass, **launch))
    paint(balls, STEEL, metallic=True)
    shoot(stage, (0.0, -1.0, 1.2), (2.5, -13.0, 4.0))
