"""Gives each kernel its machine code: the shipped one, or one kept earlier, or a new one.

No fault in those files costs more than a compilation.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba.core import event, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from . import files, keys

MAKING = "collide:making"  # the event that lasts while a kernel is compiled, here or elsewhere

stores: list[Store] = []  # one for each kernel that has been imported
notices: list[str] = []  # for the user
_refuses_second = False


def refuse_second_signatures() -> None:
    """For tests and builds: one signature of each kernel is shipped, and another would compile."""
    global _refuses_second
    _refuses_second = True


def attach(kernel: Any) -> None:
    """A kernel outside the engine, such as a test's, is compiled each time."""
    if keys.ENGINE in Path(kernel.py_func.__code__.co_filename).parents:
        kernel._cache = Store(kernel)
        stores.append(kernel._cache)


class Store(NullCache):
    """Stands in for Numba's cache, which has one folder, and imports the compiler only to load."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.folder = keys.folder_name(Path(kernel.py_func.__code__.co_filename))
        self.used: list[Path] = []  # the files of its signatures so far, within either folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        arguments, result_type = sigutils.normalize_signature(signature)
        name = Path(self.folder, keys.file_name(self.kernel.__name__, arguments))
        if self.used and _refuses_second:
            both = zip(self.kernel.signatures[0], arguments)
            changed = [(first, second) for first, second in both if first != second]
            raise TypeError(f"{self.kernel.__name__} has been given other types: {changed}")
        cache = files.cache_folder()
        damaged: list[Path] = []
        compiled = _load(files.SHIPPED / name, context, damaged)
        if compiled is None and cache:
            compiled = _load(cache / name, context, damaged)
            with contextlib.suppress(OSError):  # shows `prune` that it is in use
                os.utime(cache / self.folder)
        if compiled is None:
            lock = files.exclusive(cache / name) if cache else contextlib.nullcontext()
            with event.trigger_event(MAKING, self.kernel), lock:
                compiled = cache and _load(cache / name, context, damaged)
                compiled = compiled or self._compile(arguments, result_type, cache and cache / name)
            if damaged:
                notices.append("The kernels on disk were damaged, and have been compiled again")
        self.used.append(name)
        return compiled

    def _compile(self, arguments: Any, result_type: Any, path: Path | None) -> Any:
        with collection_paused():
            compiled = self.kernel._compiler.compile(arguments, result_type)
        if path and not compiled.library.has_dynamic_globals:  # addresses of this process
            try:
                files.write(path, serialize.dumps(compiled._replace(type_annotation="")._reduce()))
            except OSError as error:
                notices.append(
                    f"Compiled kernels cannot be kept in {path.parents[1]} ({error.strerror}), "
                    "so each Blender compiles them again"
                )
        return compiled


@contextlib.contextmanager
def collection_paused() -> Iterator[None]:
    """Compiling makes millions of objects that live until it ends."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _load(path: Path, context: Any, damaged: list[Path]) -> Any:
    try:
        parts = pickle.loads(files.read(path))
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *parts)
    except OSError:
        return None  # not there; if it is barred, saving will say so
    except Exception:  # unpickling can raise anything
        damaged.append(path)
        return None
