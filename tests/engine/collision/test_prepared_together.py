"""Shapes are prepared in batches, which must not show in any of them."""

import numpy as np

from collide_addon.engine.shapes.prepared import ShapeCache, Use
from collide_addon.scenes import meshes
from tests.engine.worlds import SHAPES, surface


def numbers(value):
    if isinstance(value, tuple):
        return [*map(numbers, value)]
    value = np.asarray(value)
    return [numbers(value[name]) for name in value.dtype.names or ()] or value.tobytes()


def test_a_shape_is_the_same_to_the_bit_alone_and_among_others():
    shapes = [*SHAPES.values(), surface(meshes.gear(9)), surface(meshes.gear(7).scaled(1000.0))]
    wanted = [
        (shape, Use(moves, None, False, False)) for shape in shapes for moves in (True, False)
    ]
    together = ShapeCache().prepare_all(wanted)
    assert [*map(numbers, together)] == [numbers(ShapeCache().prepare(*each)) for each in wanted]
