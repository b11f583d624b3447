"""Reads and writes that several threads' kernels can rely on, in a contiguous array of int64.

Uncompiled kernels run on one thread, so there these are plain reads and writes.
"""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from .jit import COMPILED


def load(words: Any, index: int) -> int:
    """Also makes visible whatever the writer wrote before."""
    return int(words[index])


def store(words: Any, index: int, value: int) -> None:
    words[index] = value


def add(words: Any, index: int, value: int) -> None:
    words[index] += value


def replace(words: Any, index: int, expected: int, value: int) -> bool:
    """Stores the value only if the word is still as expected."""
    if words[index] != expected:
        return False
    words[index] = value
    return True


def pause() -> None:
    """Between two polls, leaves the core to a thread that shares it."""


def give_way() -> None:
    """Lets another thread have this core, if one is waiting for it."""


def _implement() -> None:
    import llvmlite.binding
    from llvmlite import ir
    from numba import types

    from .simd import address_of, call, implement_natively

    word, index = ir.IntType(64), types.Integer

    def define(target: Any, result: Any, values: int, emit: Any) -> None:
        def at_word(context: Any, builder: Any, kinds: Any, words: Any, at: Any, *rest: Any) -> Any:
            rest = tuple(context.cast(builder, *each, types.int64) for each in zip(rest, kinds[2:]))
            return emit(builder, address_of(context, builder, kinds[0], words, word, at), *rest)

        implement_natively(target, result, [(types.Array, index, *[index] * values)], at_word)

    def exchange(builder: Any, place: Any, expected: Any, value: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(place, expected, value, "seq_cst"), 1)

    define(load, types.int64, 0, lambda b, place: b.load_atomic(place, "acquire", 8))
    define(store, types.none, 1, lambda b, place, new: b.store_atomic(new, place, "release", 8))
    define(add, types.none, 1, lambda b, place, more: b.atomic_rmw("add", place, more, "seq_cst"))
    define(replace, types.boolean, 2, exchange)

    def emit_pause(_context: Any, builder: Any, _kinds: Any) -> None:
        if llvmlite.binding.get_process_triple().startswith("x86"):
            call(builder, "llvm.x86.sse2.pause", ir.VoidType())

    implement_natively(pause, types.none, [()], emit_pause)
    if sys.platform == "win32":
        yielding = ctypes.windll.kernel32.SwitchToThread
    else:
        yielding = ctypes.CDLL(None).sched_yield
    llvmlite.binding.add_symbol("collide_give_way", ctypes.cast(yielding, ctypes.c_void_p).value)
    implement_natively(
        give_way, types.none, [()], lambda _c, b, _k: call(b, "collide_give_way", ir.IntType(32))
    )


if COMPILED:
    _implement()
