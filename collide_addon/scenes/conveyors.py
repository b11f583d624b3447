"""Scenes whose surfaces move: belts, and things that grow."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from . import meshes
from .meshes import Geometry
from .stage import Numbers, Stage
from .studio import INK, PAPER, STEEL, paint, paint_rainbow, shoot


def path_through(stage: Stage, points: Numbers, closed: bool = False) -> bpy.types.Object:
    """A curve of straight pieces, for a belt to run along."""
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    places = np.column_stack([np.multiply(points, stage.length), np.ones(len(points))])
    spline.points.foreach_set("co", places.ravel())
    spline.use_cyclic_u = closed
    obj = bpy.data.objects.new("Path", curve)
    stage.scene.collection.objects.link(obj)
    stage.objects.append(obj)
    return obj


def swept(
    name: str, line: np.ndarray, profile: Sequence[tuple[float, float]], closed: bool = False
) -> Geometry:
    """The surface that a profile of (left, up) points leaves along a line."""
    padded = np.pad(line, ((1, 1), (0, 0)), "wrap" if closed else "edge")
    lefts = np.cross((0.0, 0.0, 1.0), padded[2:] - padded[:-2])
    lefts /= np.linalg.norm(lefts, axis=1, keepdims=True)
    across, up = np.transpose(profile)[..., None]
    vertices = line[:, None] + lefts[:, None] * across + up * np.array([0.0, 0.0, 1.0])
    grid = np.arange(len(line) * len(profile)).reshape(len(line), -1)
    grid = np.vstack([grid, grid[:1]]) if closed else grid
    faces = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1)
    return Geometry(name, vertices.reshape(-1, 3), faces.reshape(-1, 4).tolist())


def conveyor(stage: Stage) -> None:
    """A belt lifts parcels over a hump and drops them on a carousel, which follows a curve."""
    paint([stage.floor(200.0)], PAPER)
    angles = np.linspace(-np.pi / 2, np.pi / 2, 17)
    bend = np.column_stack([1.5 + 1.5 * np.cos(angles), 1.5 * np.sin(angles), np.full(17, 0.4)])
    loop = np.vstack([bend, (0.0, 1.5, 0.4), bend * (-1.0, -1.0, 1.0), (0.0, -1.5, 0.4)])
    carousel = stage.collider(swept("Carousel", loop, [(-0.55, 0), (0.55, 0)], True), friction=1.0)
    carousel.collide.surface_velocity = (1.3 * stage.length, 0.0, 0.0)
    carousel.collide.surface_path = path_through(stage, loop, closed=True)
    kerbs = [
        [(0.6 * side, -0.4), (0.6 * side, 0.1), (0.55 * side, 0.1), (0.55 * side, 0.0)]
        for side in (-1, 1)
    ]
    paint([stage.collider(swept("Kerb", loop, each, True), friction=0.0) for each in kerbs], STEEL)

    along = np.linspace(-11.0, -3.3, 40)
    shares = np.clip((along + 6.6) / 3.0, 0.0, 1.0)
    rise = np.column_stack([along, 0.0 * along, 0.15 + 0.5 * shares**2 * (3.0 - 2.0 * shares)])
    feed = stage.collider(swept("Feed", rise, [(-0.4, 0), (0.4, 0)]), friction=1.0)
    feed.collide.surface_velocity = (0.9 * stage.length, 0.0, 0.0)
    paint([carousel, feed], INK)

    sizes = np.random.default_rng(4).uniform((0.3, 0.3, 0.15), (0.45, 0.5, 0.3), (7, 3))
    parcels = [
        stage.body(meshes.box(*size), (-10.6 + 0.62 * place, 0.0, 0.152 + size[2] / 2), bounce=0.1)
        for place, size in enumerate(sizes)
    ]
    paint_rainbow(parcels)
    shoot(stage, (-3.0, 0.0, 0.0), (11.0, -10.5, 8.5))


def balloon(stage: Stage) -> None:
    """Blocks pop up from nothing, one layer after another, and a ball swells up between them."""
    paint([stage.floor(200.0)], PAPER)
    blocks, shape = [], meshes.cube(0.5)
    for level, x, y in np.ndindex(4, 5, 5):
        if (level, x, y) != (0, 2, 2):
            block = stage.body(shape, (0.51 * (x - 2), 0.51 * (y - 2), 0.251 + 0.501 * level))
            block.collide.bounce, since = 0.1, 0.3 * level + 0.03 * (x + y)
            block.collide.start_frame = round(stage.frame_at(1.6))
            stage.key(block, "scale", {since: (0, 0, 0), since + 0.3: (1, 1, 1)}, "BEZIER")
            blocks.append(block)
    ball = stage.body(meshes.ball(1.0), (0.0, 0.0, 0.2), mass=30.0, bounce=0.1)
    stage.key(ball, "scale", {2.0: (0.2, 0.2, 0.2), 3.5: (1.5, 1.5, 1.5)}, "BEZIER")
    paint_rainbow(blocks, 4)
    paint([ball], INK)
    shoot(stage, (0.0, 0.0, 1.5), (6.0, -13.0, 6.0))
