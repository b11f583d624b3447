"""A Windows Python with Blender in it, which runs on Linux under Wine."""

from __future__ import annotations

import hashlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from . import SetupError
from .environments import BLENDERS, cache_folder, pip, requirements_of

PLATFORM, DEFAULT_BLENDER = "windows-x64", "4.5"
_NEEDS = {"wine": "`sudo apt-get install wine wine64`", "micromamba": "micromamba's installer"}


def wine_python(version: str, *, bare: bool = False) -> Path:
    """A script that stands for that Python. A bare one has no Numba and no pytest."""
    # pip judges markers by the system that it runs on, and so misses what pytest needs on Windows.
    requirements = [*requirements_of(version, PLATFORM, bare), "colorama"]
    key = hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:8]
    folder = cache_folder() / "environments" / f"wine-{version}{'-bare' * bare}-{key}"
    script = folder / "python"
    if not script.exists():
        print(f"Installing {', '.join(requirements)}\nfor Windows into {folder} (once only)")
        _install(folder, BLENDERS[version].python, requirements)
        _write_script(script)
    return script


def windows_path(path: Path) -> str:
    """Wine shows the whole file system as a drive."""
    return "Z:" + str(path.resolve()).replace("/", "\\")


def _install(folder: Path, python: str, requirements: list[str]) -> None:
    for program, source in _NEEDS.items():
        if not shutil.which(program):
            raise SetupError(f"--wine needs Linux with the program {program}, from {source}.")
    shutil.rmtree(folder, ignore_errors=True)
    options = ("--quiet", "--yes", "--platform=win-64", "--channel=conda-forge", "--prefix", folder)
    if subprocess.run(["micromamba", "create", *options, f"python={python}"]).returncode:
        raise SetupError("micromamba could not install Python for Windows; see above.")
    shutil.rmtree(folder / "lib", ignore_errors=True)  # laid out for Linux, and it hides `Lib`
    target = ("--platform=win_amd64", f"--python-version={python}", "--no-compile")
    packages = folder / "Lib" / "site-packages"
    pip(Path(sys.executable), "install", *target, "--upgrade", "--target", packages, *requirements)


def _write_script(script: Path) -> None:
    folder = script.parent
    variables = {
        "WINEPREFIX": cache_folder() / "wine",
        "WINEDEBUG": "-all",
        # Wine would offer to download the first two, and its C runtime lacks complex functions.
        "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
        "WINEPATH": windows_path(folder / "Library" / "bin"),
        "PYTHONUTF8": "1",
    }
    settings = " ".join(f"{name}={shlex.quote(str(value))}" for name, value in variables.items())
    python = shlex.quote(str(folder / "python.exe"))
    pipes = "> >(cat) 2> >(cat >&2)"  # under Wine, Python cannot start with its output in a file
    script.write_text(f'#!/usr/bin/env bash\n{settings} wine {python} "$@" {pipes}\n', "utf-8")
    script.chmod(0o755)
