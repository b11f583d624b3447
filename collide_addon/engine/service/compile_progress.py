"""How far compiling has come. Its time goes with the bytecode that a kernel reaches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from numba.core import event

from ..caching import store

_TRANSLATING = 0.7  # share of a kernel's time; in the rest, LLVM optimises it as a whole
_ENGINE = __name__.rsplit(".", 2)[0]


class CompileProgress:
    """Follows this process's compiler. Any thread may read `share` and `size`."""

    def __init__(self) -> None:
        self.share: float | None = None  # done of the present spell of compiling, if there is one
        self.size = 1  # bytes of bytecode in that spell
        self._expected: set[str] = set()
        self._reaches: dict[Any, set[FunctionType]] = {}  # of the spell's kernels
        self._translated: set[FunctionType] = set()
        self._under_way: list[Any] = []
        event.register(store.MAKING, _Listener(self._begin, self._finish))
        event.register("numba:compile", _Listener(lambda _: None, self._note_routine))

    def expect(self, names: Iterable[str]) -> None:
        """Those kernels and any before them are one spell, until others or none are expected."""
        self._expected = set(names)
        self._update()

    def _begin(self, kernel: Any) -> None:
        expected = (each.kernel for each in store.stores if each.kernel.__name__ in self._expected)
        for each in {kernel, *expected} - self._reaches.keys():
            self._reaches[each] = _reach_of(each.py_func)
        self._under_way.append(kernel)
        self._update()

    def _finish(self, kernel: Any) -> None:
        self._under_way.remove(kernel)
        self._update(finished=kernel)

    def _note_routine(self, details: dict[str, Any]) -> None:
        self._translated.add(details["dispatcher"].py_func)
        self._update()

    def _update(self, finished: Any = None) -> None:
        if not self._under_way and not self._expected:
            self.share, self._reaches = None, {}
        if self._reaches:
            done = sum(
                _size(reach)
                if kernel.overloads or kernel is finished
                else _TRANSLATING * _size(reach & self._translated)
                for kernel, reach in self._reaches.items()
            )
            self.size = sum(map(_size, self._reaches.values()))
            self.share = max(self.share or 0.0, done / self.size)


class _Listener(event.Listener):
    def __init__(self, on_start: Any, on_end: Any) -> None:
        self._on_start, self._on_end = on_start, on_end

    def on_start(self, happening: Any) -> None:
        self._on_start(happening.data)

    def on_end(self, happening: Any) -> None:
        self._on_end(happening.data)


def _size(functions: set[FunctionType]) -> int:
    return sum(len(function.__code__.co_code) for function in functions)


def _reach_of(kernel: FunctionType) -> set[FunctionType]:
    pending, reach = [kernel], set()
    while pending:
        if (function := pending.pop()) not in reach:
            reach.add(function)
            pending += _routines_named_in(function)
    return reach


def _routines_named_in(function: FunctionType) -> Iterator[FunctionType]:
    """A shared kernel, which wraps its source, is compiled apart."""
    names = function.__code__.co_names
    values = [function.__globals__.get(name) for name in names]
    modules = [value for value in values if isinstance(value, ModuleType)]
    for value in (*values, *(vars(module).get(name) for module in modules for name in names)):
        is_own = isinstance(value, FunctionType) and value.__module__.startswith(_ENGINE)
        if is_own and not hasattr(value, "__wrapped__"):
            yield value  # type: ignore[misc]
