"""Where a skin's vertices are at any moment of a frame, and the boxes that they sweep in it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..jit import inline, kernel, routine
from ..maths.curves import GROUP, is_smooth, quartic
from ..maths.transforms import absolute, highest, lowest
from ..maths.vector import ZERO, Vec, dot, length, put, vec
from .tables import Skins

_BULGE = 0.25  # share of the second difference by which a quartic may stray from its samples' box


@inline
def _sample(samples: Any, number: int, vertex: int) -> Vec:
    x, y, z = samples[number, vertex, 0], samples[number, vertex, 1], samples[number, vertex, 2]
    return Vec(np.float64(x), np.float64(y), np.float64(z))


@routine
def path_of(samples: Any, model: Any, vertex: int, moment: float) -> tuple[Vec, Vec]:
    """At that many samples into the frame, within the model's piece; and its change in a sample."""
    piece = model.piece
    if model.pieces == 0:
        return _sample(samples, 0, vertex), ZERO
    if model.pieces % GROUP == 0:
        first = piece - piece % GROUP
        a, b = _sample(samples, first, vertex), _sample(samples, first + 1, vertex)
        c, d = _sample(samples, first + 2, vertex), _sample(samples, first + 3, vertex)
        e = _sample(samples, first + 4, vertex)
        bends = a + c - b * 2.0, b + d - c * 2.0, c + e - d * 2.0
        if is_smooth(bends):
            change, rate = quartic(d - b, bends, moment - first - 2.0)
            return c + change, rate
    start = _sample(samples, piece, vertex)
    step = _sample(samples, piece + 1, vertex) - start
    return start + step * (moment - piece), step


@inline
def vertex_of(samples: Any, model: Any, vertex: int) -> Vec:
    return path_of(samples, model, vertex, model.moment)[0]


@inline
def corners_of(skins: Skins, model: Any, triangle: int) -> tuple[Vec, Vec, Vec]:
    samples, own = skins.samples, skins.triangles[triangle].corners
    a, b = vertex_of(samples, model, own[0]), vertex_of(samples, model, own[1])
    return a, b, vertex_of(samples, model, own[2])


@routine
def velocity_on(skins: Skins, model: Any, triangle: int, weights: Vec) -> Vec:
    """Of a point of a triangle, in m/s in its body's axes: the mean over the model's window."""
    velocity = ZERO
    for corner in range(3):
        vertex = skins.triangles[triangle].corners[corner]
        now, rate = path_of(skins.samples, model, vertex, model.moment)
        if model.window > 0.0:
            later = path_of(skins.samples, model, vertex, model.moment + model.window)[0]
            rate = (later - now) * (1.0 / model.window)
        velocity += rate * weights[corner]
    return velocity * (model.sample_rate * model.scale)


@inline
def _sweep_vertex(samples: Any, pieces: int, vertex: int, box: Any) -> None:
    low = high = last = _sample(samples, 0, vertex)
    step, bulge, fastest = ZERO, ZERO, 0.0
    for number in range(1, pieces + 1):
        place = _sample(samples, number, vertex)
        if number > 1:
            bulge = highest(bulge, absolute(place - last - step))
        step, last = place - last, place
        low, high, fastest = lowest(low, place), highest(high, place), max(fastest, dot(step, step))
    put(box.low, low - bulge * _BULGE)
    put(box.high, high + bulge * _BULGE)
    box.speed = math.sqrt(fastest) + length(bulge)


@kernel
def refit(skins: Skins, pieces: int, starts: Any, ends: Any, boxes: Any) -> None:
    """Of the skin with those first and last vertex and node. `boxes` has room for the vertices'."""
    for vertex in range(starts[0], ends[0]):
        _sweep_vertex(skins.samples, pieces, vertex, boxes[vertex - starts[0]])
    for index in range(ends[1] - 1, starts[1] - 1, -1):  # children follow their parents
        node = skins.nodes[index]
        is_leaf = node.child < 0
        low, speed = Vec(math.inf, math.inf, math.inf), 0.0
        high = -low
        for triangle in skins.triangles[node.first : node.first + node.triangles * is_leaf]:
            for corner in range(3):
                box = boxes[triangle.corners[corner] - starts[0]]
                low, high = lowest(low, vec(box.low)), highest(high, vec(box.high))
                speed = max(speed, box.speed)
        for child in range(node.child, node.child + 2 * (not is_leaf)):
            box = skins.nodes[child]
            low, high = lowest(low, vec(box.low)), highest(high, vec(box.high))
            speed = max(speed, box.speed)
        put(node.low, low)
        put(node.high, high)
        node.speed = speed
