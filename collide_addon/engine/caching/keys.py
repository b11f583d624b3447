"""Names a kernel's file by all that can change its machine code, and by nothing else.

So a file fits wherever its name is asked for, whatever the paths, dates and patch versions.
"""

from __future__ import annotations

import functools
import hashlib
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import types
from numba.core.registry import cpu_target

ENGINE = Path(__file__).parents[1]
_FORMAT = 1  # of the files
_RELATIVE_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@functools.cache
def folder_name(source: Path) -> str:
    """For the kernels of one module. Its hash covers all that the module imports."""
    pending, sources = [source], set()
    while pending:
        if (path := pending.pop()) not in sources:
            sources.add(path)
            pending += _imports_of(path)
    digest = hashlib.sha256(repr(_build()).encode())
    for path in sorted(sources, key=Path.as_posix):
        digest.update(_text_of(path).encode())
    module = ".".join(source.relative_to(ENGINE).with_suffix("").parts)
    return f"{module}-{digest.hexdigest()[:16]}"


def is_current(folder: str) -> bool:
    source = ENGINE / f"{folder.rpartition('-')[0].replace('.', '/')}.py"
    return source.is_file() and folder_name(source) == folder


def file_name(kernel: str, arguments: Sequence[Any]) -> str:
    digest = hashlib.sha256(repr([_describe(kind) for kind in arguments]).encode())
    return f"{kernel}-{digest.hexdigest()[:12]}.kernel"


def _build() -> tuple[object, ...]:
    _, processor, features = cpu_target.target_context.codegen().magic_tuple()
    python = sys.version_info[:2], getattr(sys, "abiflags", "")
    # NumPy's binary interface, and the names in its pickles, last for a major version.
    libraries = numba.__version__, llvmlite.__version__, np.__version__.partition(".")[0]
    machine = sys.platform, platform.machine(), processor, features
    return _FORMAT, __name__, python, libraries, machine, bool(numba.config.BOUNDSCHECK)


def _describe(kind: Any) -> object:
    """Numba's name for a named tuple leaves out its fields."""
    if isinstance(kind, types.BaseTuple):
        owner = getattr(kind, "instance_class", tuple)
        members = [_describe(member) for member in kind.types]
        return owner.__module__, owner.__name__, getattr(kind, "fields", ()), members
    return kind.name


@functools.cache
def _text_of(source: Path) -> str:
    return source.read_text("utf-8")


@functools.cache
def _imports_of(source: Path) -> list[Path]:
    """The engine's own modules that one of them imports, but for this folder's."""
    found = []
    for dots, module, names in _RELATIVE_IMPORT.findall(_text_of(source)):
        place = source.parents[len(dots) - 1].joinpath(*module.split("."))
        found += [place, *(place / name for name in re.findall(r"\w+", names) if place.is_dir())]
    paths = (each.with_suffix(".py") for each in found)
    return [path for path in paths if path.is_file() and path.parent != Path(__file__).parent]
