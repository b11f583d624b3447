"""Compiles kernels with Numba where it can be loaded, and leaves them as plain Python elsewhere.

Importing this module loads Numba, so Blender's own process must never import it, nor any module
that holds kernels.
"""

from __future__ import annotations

import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_VARIABLE = "COLLIDE_KERNEL_CACHE"  # the folder for compiled kernels; unset, none are kept

# A worker never sees the user's NUMBA_* variables, so bounds checks have one of our own.
if os.environ.get("COLLIDE_BOUNDS_CHECK") == "1":
    os.environ["NUMBA_BOUNDSCHECK"] = "1"

IMPORT_FAILURE: Exception | None = None  # why the kernels run uncompiled, if they do
try:
    import numba
    from numba.core.caching import CacheImpl

    from .linking import KernelCompiler, call_by_address, overload
except Exception as error:  # a library that is damaged, or made for another Python, raises anything
    IMPORT_FAILURE = error
COMPILED = IMPORT_FAILURE is None
RUNS_COMPILED = COMPILED and not numba.config.DISABLE_JIT

_THIS = Path(__file__)
_ENGINE = _THIS.parent
_RELATIVE_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)

_OPTIONS = {
    "fastmath": {"contract"},  # fused multiply-add only: the other licences would hide NaN
    "error_model": "numpy",
    "nogil": True,
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


@functools.cache
def source_key(folder: str) -> str:
    """Hash of all that can change a folder's machine code: Numba misses edits to callees."""
    import numpy

    pending = [path for path in _ENGINE.glob(f"{folder}/*.py") if _THIS in _imports_of(path)]
    sources = set()
    while pending:
        if (source := pending.pop()) not in sources:
            sources.add(source)
            pending += _imports_of(source)
    build = (__name__, sys.version, numba.__version__, numpy.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr(build).encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return f"{folder}-{digest.hexdigest()[:16]}"


@functools.cache
def _imports_of(source: Path) -> list[Path]:
    """The engine's own modules that one of them imports."""
    found = []
    for dots, module, names in _RELATIVE_IMPORT.findall(source.read_text("utf-8")):
        place = source.parents[len(dots) - 1].joinpath(*module.split("."))
        found += [place, *(place / name for name in re.findall(r"\w+", names) if place.is_dir())]
    return [path for path in (each.with_suffix(".py") for each in found) if path.is_file()]


class _CacheLocator:
    """Tells Numba to file kernels by source hash, so that paths and file dates don't matter."""

    def __init__(self, source: str) -> None:
        self._py_file = source
        self._key = source_key(Path(source).parent.name)

    @classmethod
    def from_function(cls, _function: object, source: str) -> _CacheLocator | None:
        return cls(source) if Path(source).parent.parent == _ENGINE else None

    def get_cache_path(self) -> str:
        return os.path.join(os.environ[CACHE_VARIABLE], self._key)

    def ensure_cache_path(self) -> None:
        os.makedirs(self.get_cache_path(), exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._key

    def get_disambiguator(self) -> str:
        return "0"


if COMPILED:
    CacheImpl._locator_classes.insert(0, _CacheLocator)


def kernel(function: Function) -> Function:
    """An entry point. It works in the arrays it is given, and so needs no reference counting."""
    if not COMPILED:
        return function
    flags = {**_OPTIONS, "cache": CACHE_VARIABLE in os.environ, "pipeline_class": KernelCompiler}
    return cast(Function, numba.njit(**flags)(function))


def shared_kernel(function: Function) -> Function:
    """A kernel that others call too, once Python has. It is always given the same types."""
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
