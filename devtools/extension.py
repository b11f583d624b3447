"""Builds the zips that Blender installs: for each platform with Numba, and one without it."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from . import ROOT, SetupError
from .environments import cache_folder, kernel_variables, numba_for, pip


class Platform(NamedTuple):
    tags: tuple[str, ...]  # pip's
    pythons: tuple[str, ...]  # those that Blender has there, and Numba has wheels for


UNCOMPILED = "uncompiled"  # the zip with no wheels, which installs anywhere
# By Blender's names for them.
PLATFORMS = {
    "linux-x64": Platform(("manylinux2014_x86_64", "manylinux_2_28_x86_64"), ("3.11", "3.13")),
    "macos-arm64": Platform(("macosx_14_0_arm64",), ("3.11", "3.13")),
    "macos-x64": Platform(("macosx_14_0_x86_64",), ("3.11",)),
    "windows-arm64": Platform(("win_arm64",), ("3.13",)),
    "windows-x64": Platform(("win_amd64",), ("3.11", "3.13")),
    UNCOMPILED: Platform((), ()),
}
_FIRST_BLENDER_WITH_PYTHON_3_13 = "5.1.0"
_MANIFEST = "blender_manifest.toml"
_LOOSE_FILES = ("__init__.py", "LICENSE", "README.md")


def build_zip(
    python: Path, platform: str, destination: Path, compilers: Sequence[Path] = ()
) -> Path:
    """Builds and validates one zip with the extension builder inside `python`'s Blender.

    It holds the kernels of each of the `compilers`, which are Pythons of that platform.
    """
    if platform not in PLATFORMS:
        raise SetupError(f"There is no zip for {platform}; --all builds {', '.join(PLATFORMS)}.")
    details = tomllib.loads((ROOT / _MANIFEST).read_text(encoding="utf-8"))
    kind = platform if compilers or platform == UNCOMPILED else f"{platform}-no-kernels"
    archive = destination / f"{details['id']}-{details['version']}-{kind}.zip"
    destination.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        shutil.copytree(ROOT / "collide_addon", stage / "collide_addon")
        for name in _LOOSE_FILES:
            shutil.copy(ROOT / name, stage)
        for compiler in compilers:
            _add_kernels(compiler, stage / "collide_addon" / "kernels")
        wheels = {_bundled_name(wheel.name): wheel for wheel in _wheels(python, platform)}
        for name, wheel in wheels.items():
            (stage / "wheels").mkdir(exist_ok=True)
            shutil.copy(wheel, stage / "wheels" / name)
        (stage / _MANIFEST).write_text(manifest_for(platform, sorted(wheels)), encoding="utf-8")

        builder = [python, _builder_script(python)]
        for step in (
            ["build", "--source-dir", stage, "--output-filepath", archive],
            ["validate", archive],
        ):
            if subprocess.run([*builder, *step]).returncode:
                raise SetupError(f"Blender could not {step[0]} {archive.name}; see above.")
    return archive


def manifest_for(platform: str, wheels: list[str]) -> str:
    manifest = (ROOT / _MANIFEST).read_text(encoding="utf-8")
    if platform == UNCOMPILED:
        return manifest
    if PLATFORMS[platform].pythons == ("3.13",):  # an earlier Blender refuses such a zip
        minimum = f'blender_version_min = "{_FIRST_BLENDER_WITH_PYTHON_3_13}"'
        manifest = re.sub("blender_version_min = .*", minimum, manifest)
    paths = json.dumps([f"./wheels/{name}" for name in wheels], indent=2)
    return f'platforms = ["{platform}"]\nwheels = {paths}\n{manifest}'


def _add_kernels(python: Path, folder: Path) -> None:
    """Those that the tests have left in the cache are the same, and are not compiled again."""
    variables = kernel_variables() | {"COLLIDE_BOUNDS_CHECK": "0"}
    variables = {name: value for name, value in variables.items() if not name.startswith("NUMBA_")}
    command = [python, "-m", "devtools.rehearsal", folder]
    if subprocess.run(command, cwd=ROOT, env=variables).returncode:
        raise SetupError("The kernels could not be compiled; see above. --no-kernels does without.")


def _bundled_name(wheel: str) -> str:
    """Blender 4.2.0 ignores the Python tag, and takes the wheel whose name sorts last.

    A build tag sorts the wheels for Python 3.13 before those that it needs.
    """
    return wheel.replace("-cp313-", "-0-cp313-", 1)


def _builder_script(python: Path) -> Path:
    find = "import sysconfig; print(sysconfig.get_path('platlib'))"
    packages = Path(subprocess.check_output([python, "-c", find], text=True).strip())
    return next(packages.glob("bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))


def _wheels(python: Path, platform: str) -> list[Path]:
    """Numba's and llvmlite's wheels. NumPy is Blender's own and is never bundled."""
    tags, versions = PLATFORMS[platform]
    if not versions:
        return []
    requirements = numba_for(platform)
    name = "-".join((platform, *versions, *requirements)).replace("==", "-")
    folder = cache_folder() / "wheels" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Moved into place when whole, so that no build sees an interrupted or running download.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            download = Path(scratch, "wheels")
            for version in versions:
                target = [f"--python-version={version}", *(f"--platform={tag}" for tag in tags)]
                pip(python, "download", "--no-deps", "--dest", download, *target, *requirements)
            if not folder.exists():
                download.rename(folder)
    return list(folder.iterdir())
