"""Starts a worker that can import the standard library, the packages named, and nothing else.

Run as `python -S -P isolated.py SETUP KIND FOLDER [prune]`, where SETUP is JSON. Numba imports
SciPy, coverage and plug-ins wherever it finds them, and stops if they are broken. The folder that
holds it is shared with other extensions, or is the user's own, so it stays off the search path.
"""

from __future__ import annotations

import ctypes
import json
import os
import runpy
import sys
from importlib.machinery import ModuleSpec, PathFinder


class PackageFinder:
    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders  # the one that holds each top-level package

    def find_spec(self, name: str, _path: object, _target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


def _provide_cpp_runtime(folder: str) -> None:
    """Numba needs it. Blender's copy can be older than the system's, so it is the last resort."""
    if sys.platform == "win32" and os.path.isdir(folder):
        try:
            ctypes.WinDLL("msvcp140.dll")
        except OSError:
            os.add_dll_directory(folder)


if __name__ == "__main__":
    setup = json.loads(sys.argv.pop(1))
    sys.meta_path.insert(0, PackageFinder(setup["packages"]))
    _provide_cpp_runtime(setup["cpp_runtime"])
    runpy.run_module("collide_addon.engine.service.worker", run_name="__main__")
