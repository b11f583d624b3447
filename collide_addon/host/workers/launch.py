"""How a worker's process is started, and what the way it ended means."""

from __future__ import annotations

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import IO

import bpy
import numpy as np

from ...engine.caching.files import CACHE_VARIABLE
from ...engine.service import isolated, messages
from . import folders

_LIBRARIES = ("numpy", "numba", "llvmlite")
_FOREIGN_VARIABLES = ("PYTHON", "NUMBA_", "LLVMLITE_", "NPY_")  # prefixes; for the user's own work
_FIRST_WINDOWS_CRASH = 0x80000000  # there a crash gives its NTSTATUS as the exit code
_WINDOWS_CRASHES = {
    0xC0000005: "access violation",
    0xC0000017: "out of memory",
    0xC000001D: "illegal instruction",
    0xC00000FD: "stack overflow",
    0xC000012D: "out of memory",
    0xC0000135: "a DLL is missing",
    0xC0000409: "aborted",
}


def launch(kind: str, folder: Path, commands: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Raises OSError if the system refuses."""
    cpp_runtime = Path(bpy.app.binary_path).parent / "blender.crt" if bpy.app.binary_path else ""
    setup = json.dumps({"packages": _package_folders(), "cpp_runtime": str(cpp_runtime)})
    command = [_python(), "-S", "-P", "-X", "utf8", isolated.__file__, setup, kind, str(folder)]
    environment = _environment()
    if not environment.get(CACHE_VARIABLE):
        environment[CACHE_VARIABLE] = str(folders.kernel_folder() or folder)
        command.append("prune")
    if kind == messages.ASSISTING:
        environment["COLLIDE_ONLY_KERNEL"] = messages.ASSISTED_KERNEL
    return subprocess.Popen(
        command,
        stdin=commands,
        stdout=log,
        stderr=log,
        env=environment,
        start_new_session=True,  # outlives a signal to Blender's group, to clean up
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def can_share_kernels() -> bool:
    return bool(os.environ.get(CACHE_VARIABLE) or folders.kernel_folder())


def is_crash(code: int) -> bool:
    """Whether the system ended the process, as against the process giving up."""
    return code < 0 or code >= _FIRST_WINDOWS_CRASH


def describe_exit(code: int) -> str:
    if code >= _FIRST_WINDOWS_CRASH:
        return f"{_WINDOWS_CRASHES.get(code, 'exception')}, 0x{code:08X}"
    return f"signal {-code}" if code < 0 else f"exit code {code}"


def _python() -> str:
    """Blender sets `sys.executable` to None if no Python is bundled with it or on the PATH."""
    if sys.executable:
        return sys.executable
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    for name in (f"bin/python{version}", "bin/python.exe", "python.exe"):
        if (path := Path(sys.base_prefix, name)).is_file():
            return str(path)
    raise FileNotFoundError(f"Blender has no Python program; put Python {version} on the PATH")


def _environment() -> dict[str, str]:
    # Where Blender's own Python was told where its standard library is, the worker's must be too.
    needed = () if sys.flags.ignore_environment else ("PYTHONHOME",)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in needed or not name.startswith(_FOREIGN_VARIABLES)
    }
    return inherited | {"OPENBLAS_NUM_THREADS": "1"} | _common_arithmetic()


def _common_arithmetic() -> dict[str, str]:
    """Holds NumPy and OpenBLAS to AVX2, like the kernels: their other code rounds differently."""
    name = "core" if np.__version__.startswith("1.") else "_core"
    core = importlib.import_module(f"numpy.{name}._multiarray_umath")
    has = core.__cpu_features__
    if not (has.get("AVX2") and has.get("FMA3")):
        return {}
    wider = [each for each in core.__cpu_dispatch__ if each.startswith(("AVX512", "X86_V4"))]
    return {"NPY_DISABLE_CPU_FEATURES": " ".join(wider), "OPENBLAS_CORETYPE": "Haswell"}


def _package_folders() -> dict[str, str]:
    """Where this package and its libraries are: Blender adds paths that its Python lacks."""
    found = {"collide_addon": str(Path(__file__).parents[3])}
    for name in _LIBRARIES:
        spec = importlib.util.find_spec(name)
        if spec is not None and spec.origin is not None:
            found[name] = str(Path(spec.origin).parents[1])
    return found
