"""Compiles kernels with Numba where it can be loaded, and leaves them as plain Python elsewhere.

Importing this module loads Numba, so Blender's own process must never import it, nor any module
that holds kernels.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# A worker never sees the user's NUMBA_* variables, so bounds checks have one of our own.
if os.environ.get("COLLIDE_BOUNDS_CHECK") == "1":
    os.environ["NUMBA_BOUNDSCHECK"] = "1"

IMPORT_FAILURE: Exception | None = None  # why the kernels run uncompiled, if they do
try:
    from .caching import processor

    processor.choose()

    import numba

    from .caching import store
    from .linking import KernelCompiler, call_by_address, overload
except Exception as error:  # a library that is damaged, or made for another Python, raises anything
    IMPORT_FAILURE = error
COMPILED = IMPORT_FAILURE is None
RUNS_COMPILED = COMPILED and not numba.config.DISABLE_JIT

_ONLY_KERNEL = os.environ.get("COLLIDE_ONLY_KERNEL")  # in a worker that only compiles that one
_OPTIONS = {
    "fastmath": {"contract"},  # fused multiply-add only: the other licences would hide NaN
    "error_model": "numpy",
    "nogil": True,
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """An entry point. It works in the arrays it is given, and so needs no reference counting.

    Workers must always give it the same types, and `devtools/rehearsal.py` must reach it.
    """
    if not RUNS_COMPILED or _ONLY_KERNEL not in (None, function.__name__):
        return function
    dispatcher = numba.njit(**_OPTIONS, pipeline_class=KernelCompiler)(function)
    store.attach(dispatcher)
    return cast(Function, dispatcher)


def shared_kernel(function: Function) -> Function:
    """A kernel that others call too, once Python has. It has one signature, and no result."""
    if not RUNS_COMPILED:
        return function
    return cast(Function, call_by_address(kernel(function), {**_OPTIONS, "forceinline": True}))


def routine(function: Function) -> Function:
    """A step of a kernel. It cannot create arrays; called from Python, it runs uncompiled."""
    return _register(function)


def inline(function: Function) -> Function:
    """A routine that is always merged into its callers."""
    return _register(function, forceinline=True)


def expand(function: Function) -> Function:
    """A routine that is pasted into its callers, since a compiled one cannot return records.

    Numba may then drop a caller's write to one element of a record's array, so use `put` there.
    """
    return _register(function, inline="always")


def _register(function: Function, **options: Any) -> Function:
    if COMPILED:
        implement(function, function, **options)
    return function


def implement(
    target: Callable[..., Any],
    function: Callable[..., Any],
    accepts: Callable[..., bool] = lambda *types: True,
    inline: str = "never",
    **options: Any,
) -> None:
    """Makes kernels run `function` for calls of `target` whose argument types it accepts."""

    @functools.wraps(function)
    def choose(*types: Any) -> Callable[..., Any] | None:
        return function if accepts(*types) else None

    overload(target, choose, {**_OPTIONS, "forceinline": False, **options}, inline)
