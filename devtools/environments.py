"""Virtual environments with Blender in them, made on first use and kept outside the checkout."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from . import SetupError


class Blender(NamedTuple):
    python: str  # the only one that its wheel runs on
    numpy: str  # as in the official build


BLENDERS = {
    "4.2.0": Blender("3.11", "1.24"),  # the oldest that the manifest allows
    "4.2": Blender("3.11", "1.24"),
    "4.5": Blender("3.11", "1.26"),
    "5.2": Blender("3.13", "2.3"),
    "5.3": Blender("3.13", "2.3"),
}
DEFAULT_BLENDERS = {"3.11": "4.5", "3.13": "5.2"}

NUMBA = ("numba==0.68.1", "llvmlite==0.50.0")
NUMBA_FOR_INTEL_MACS = ("numba==0.62.1", "llvmlite==0.45.1")  # the last with wheels for them
TEST_TOOLS = ("pytest==9.2.0", "hypothesis==6.177.3", "pillow==13.0.0")
# The engines that benchmarks compare with. Jolt's wheels begin at Python 3.13.
PEERS = ("rapier3d==0.36.1", "culverin==0.15.0; python_version >= '3.13'")
LINT_TOOLS = ("ruff==0.17.8", "mypy==2.5.0", "fake-bpy-module==20261026", "numpy==2.3.5")

# Debian's names for what Blender loads, and what it needs to draw without a screen.
SYSTEM_PACKAGES = (
    "libegl-mesa0 libegl1 libgl1 libgl1-mesa-dri libice6 libopengl0 libsm6 libx11-6 libxext6 "
    "libxfixes3 libxi6 libxkbcommon0 libxrender1 libxt6 libxxf86vm1"
)

_THIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def cache_folder() -> Path:
    """Holds environments, wheels and compiled kernels. Safe to delete."""
    if chosen := os.environ.get("COLLIDE_DEV_CACHE"):
        return Path(chosen).resolve()
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(base or Path.home() / ".cache") / "collide-dev"


def kernel_variables() -> dict[str, str]:
    """This process's environment, with a folder for compiled kernels."""
    folder = Path(os.environ.get("COLLIDE_KERNEL_CACHE") or cache_folder() / "kernels")
    return os.environ | {"COLLIDE_KERNEL_CACHE": str(folder.resolve())}


def this_platform() -> str:
    """In the words of Blender's extension manifests, such as linux-x64."""
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def numba_for(platform_name: str) -> tuple[str, ...]:
    return NUMBA_FOR_INTEL_MACS if platform_name == "macos-x64" else NUMBA


def find_python(version: str) -> str | None:
    """The path of an installed Python of that version, such as 3.13."""
    if version == _THIS_PYTHON:
        return sys.executable
    report = "import sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
    for command in _python_commands(version):
        if shutil.which(command[0]):
            answer = subprocess.run([*command, "-c", report], capture_output=True, text=True)
            found, _, path = answer.stdout.strip().partition(" ")
            if found == version:
                return path
    return None


def _python_commands(version: str) -> Iterator[list[str]]:
    yield [f"python{version}"]
    yield ["py", f"-{version}"]
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for python in sorted(pyenv.glob(f"versions/{version}.*/bin/python")):
        yield [str(python)]


def default_blender() -> str:
    """The Blender for this Python, or else for another that is installed."""
    for python in sorted(DEFAULT_BLENDERS, key=lambda version: version != _THIS_PYTHON):
        if find_python(python):
            return DEFAULT_BLENDERS[python]
    raise SetupError(_install_python("Blender", " or ".join(DEFAULT_BLENDERS)))


def _install_python(needed_by: str, version: str) -> str:
    return (
        f"{needed_by} needs Python {version}, and this is Python {_THIS_PYTHON}. Install it with "
        "your package manager or from https://www.python.org/downloads/, then try again."
    )


def blender_python(version: str | None = None, *, bare: bool = False) -> Path:
    """A Python that imports bpy. A bare one has, like Blender itself, no Numba and no pytest."""
    version = version or default_blender()
    blender = BLENDERS[version]
    base = find_python(blender.python)
    if base is None:
        raise SetupError(_install_python(f"Blender {version}", blender.python))
    requirements = requirements_of(version, this_platform(), bare)
    python = _environment(f"blender-{version}{'-bare' * bare}", base, requirements)
    _check_blender_loads(python)
    return python


def requirements_of(version: str, platform_name: str, bare: bool) -> list[str]:
    own = [f"bpy=={version}.*", f"numpy=={BLENDERS[version].numpy}.*"]
    return own if bare else [*own, *numba_for(platform_name), *TEST_TOOLS]


def bench_python(version: str | None = None) -> Path:
    python = blender_python(version)
    pip(python, "install", *PEERS)
    return python


def lint_python() -> Path:
    return _environment("lint", sys.executable, LINT_TOOLS)


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _environment(name: str, base: str, requirements: Sequence[str]) -> Path:
    key = hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:8]
    folder = cache_folder() / "environments" / f"{name}-{key}"
    python, finished = python_in(folder), folder / "finished"
    if finished.exists() and python.exists():
        return python
    print(f"Installing {', '.join(requirements)}\ninto {folder} (once only)", flush=True)
    if subprocess.run([base, "-m", "venv", "--clear", folder]).returncode:
        raise SetupError(
            f"Could not make a virtual environment in {folder}. On Debian or Ubuntu, run "
            "`sudo apt-get install python3-venv`. COLLIDE_DEV_CACHE chooses another folder."
        )
    pip(python, "install", *requirements)
    finished.touch()
    return python


def pip(python: Path, action: str, *arguments: str | Path) -> None:
    options = ("--quiet", "--disable-pip-version-check", "--only-binary=:all:")
    if subprocess.run([python, "-m", "pip", action, *options, *arguments]).returncode:
        raise SetupError(
            f"pip could not {action} the packages; its reason is above. It needs the network, "
            "2 GB of disk space, and 64-bit Windows, macOS, or x86-64 Linux with glibc 2.28."
        )


def _check_blender_loads(python: Path) -> None:
    attempt = subprocess.run([python, "-c", "import bpy"], capture_output=True, text=True)
    if attempt.returncode:
        raise SetupError(explain_import_failure(attempt.stderr))


def explain_import_failure(error_output: str) -> str:
    library = re.search(r"(\S+): cannot open shared object file", error_output)
    if library is None:
        return f"Blender does not start:\n{error_output}"
    return (
        f"Blender needs the system library {library[1]}. On Debian or Ubuntu, this installs it and "
        f"the others that it needs:\n  sudo apt-get install {SYSTEM_PACKAGES}"
    )
