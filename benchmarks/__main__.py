"""Runs benchmarks, each in a process of its own so that none inherits another's memory."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from . import BENCHMARKS
from .support import Options


def main() -> int:
    parser = argparse.ArgumentParser(prog="dev.py bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--meshes", type=Path, metavar="FOLDER", help="also fit these mesh files")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that all runs")
    parser.add_argument("--no-builtin", action="store_true", help="skip Blender's rigid bodies")
    arguments = parser.parse_args()
    names = arguments.names or BENCHMARKS
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if arguments.meshes and not arguments.meshes.is_dir():
        parser.error(f"{arguments.meshes} is not a folder")

    if len(names) == 1:
        _run_here(names[0], Options(arguments.meshes, arguments.quick, not arguments.no_builtin))
        return 0
    flags = ["--quick"] * arguments.quick + ["--no-builtin"] * arguments.no_builtin
    flags += ["--meshes", str(arguments.meshes)] if arguments.meshes else []
    command = [sys.executable, "-m", __package__, *flags]
    failed = [name for name in names if subprocess.run([*command, name]).returncode]
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


def _run_here(name: str, options: Options) -> None:
    packages = ", ".join(f"{package} {version(package)}" for package in ("bpy", "numba", "numpy"))
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"\n## {name}\n\n{machine}, {packages}", flush=True)
    importlib.import_module(f"{__package__}.{name}").run(options)


if __name__ == "__main__":
    sys.exit(main())
