"""Compiled lanes against NumPy."""

import numpy as np

from collide_addon.engine.jit import kernel
from collide_addon.engine.maths import lanes as wide
from collide_addon.engine.maths.lanes import LANES, ROW_WIDTH
from collide_addon.engine.maths.vector import cross

RANDOM = np.random.default_rng(0)


def test_arithmetic_is_lane_by_lane():
    @kernel
    def work(a, b, out, crossed):
        x, y = wide.lanes(a), wide.lanes_at(a, 1)
        wide.put_lanes_at(out, 0, (x + 2) * y - 1.0 / y)
        wide.put_lanes_at(out, 1, wide.root(abs(-x)))
        wide.put_lanes_at(out, 2, wide.where((x < y) & (x >= 0.0) | (y > 1.0), x, 7.0))
        wide.put_lanes_at(out, 3, wide.greater(x, 0.0) + wide.lesser(x, y) + wide.spread(3))
        wide.put_vectors(crossed, cross(wide.vectors(a), wide.vectors(b)) * 0.5)
        return wide.bits_of(x <= y), wide.lowest_bit(40)

    a, b = RANDOM.normal(size=(2, 3, LANES)).astype(np.float32)
    out, crossed, (x, y, _) = np.zeros((4, LANES), np.float32), np.zeros_like(a), a
    bits, lowest = work(a, b, out, crossed)
    chosen = np.where((x < y) & (x >= 0) | (y > 1), x, 7)
    bounded = np.maximum(x, 0) + np.minimum(x, y) + 3
    np.testing.assert_allclose(out, [(x + 2) * y - 1 / y, abs(x) ** 0.5, chosen, bounded], 1e-5)
    np.testing.assert_allclose(crossed, np.cross(a, b, axis=0) / 2, atol=1e-6)
    assert [bits >> lane & 1 for lane in range(LANES)] == (x <= y).tolist()
    assert lowest == 3


def test_rows_are_gathered_into_columns_and_scattered_back():
    @kernel
    def move(table, sources, targets, out):
        columns = wide.gather(table, sources)
        for index in range(ROW_WIDTH):
            wide.put_lanes_at(out, index, columns[index])
        wide.scatter(table, targets, columns)

    table = wide.aligned_zeros(40, ("f4", ROW_WIDTH))
    table[:] = RANDOM.normal(size=table.shape)
    sources, targets = RANDOM.permutation(40).astype(np.int32)[: 2 * LANES].reshape(2, LANES)
    expected, out = table.copy(), np.zeros((ROW_WIDTH, LANES), np.float32)
    expected[targets] = table[sources]
    move(table, sources, targets, out)
    assert table.ctypes.data % 64 == 0
    np.testing.assert_array_equal(out, expected[sources].T)
    np.testing.assert_array_equal(table, expected)
