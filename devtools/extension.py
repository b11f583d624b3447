"""Builds the zips that Blender installs: one per platform, with Numba for both Pythons."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from . import ROOT, SetupError
from .environments import cache_folder, numba_for, pip

# Blender's name for a platform: pip's tags for it, and the Pythons that Numba has wheels for.
PLATFORMS = {
    "linux-x64": (("manylinux2014_x86_64", "manylinux_2_28_x86_64"), ("3.11", "3.13")),
    "macos-arm64": (("macosx_14_0_arm64",), ("3.11", "3.13")),
    "macos-x64": (("macosx_14_0_x86_64",), ("3.11", "3.13")),
    "windows-arm64": (("win_arm64",), ("3.13",)),
    "windows-x64": (("win_amd64",), ("3.11", "3.13")),
}
_MANIFEST = "blender_manifest.toml"
_LOOSE_FILES = ("__init__.py", "LICENSE", "README.md")


def build_zip(python: Path, platform: str, destination: Path) -> Path:
    """Builds and validates one zip with the extension builder inside `python`'s Blender."""
    if platform not in PLATFORMS:
        raise SetupError(f"There is no zip for {platform}; --all builds {', '.join(PLATFORMS)}.")
    manifest = (ROOT / _MANIFEST).read_text(encoding="utf-8")
    details = tomllib.loads(manifest)
    archive = destination / f"{details['id']}-{details['version']}-{platform}.zip"
    destination.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        shutil.copytree(ROOT / "collide_addon", stage / "collide_addon")
        shutil.copytree(_wheels(python, platform), stage / "wheels")
        for name in _LOOSE_FILES:
            shutil.copy(ROOT / name, stage)
        wheels = sorted(f"./wheels/{wheel.name}" for wheel in (stage / "wheels").iterdir())
        additions = f'platforms = ["{platform}"]\nwheels = {json.dumps(wheels, indent=2)}\n'
        (stage / _MANIFEST).write_text(additions + manifest, encoding="utf-8")

        builder = [python, _builder_script(python)]
        for step in (
            ["build", "--source-dir", stage, "--output-filepath", archive],
            ["validate", archive],
        ):
            if subprocess.run([*builder, *step]).returncode:
                raise SetupError(f"Blender could not {step[0]} {archive.name}; see above.")
    return archive


def _builder_script(python: Path) -> Path:
    find = "import sysconfig; print(sysconfig.get_path('platlib'))"
    packages = Path(subprocess.check_output([python, "-c", find], text=True).strip())
    return next(packages.glob("bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))


def _wheels(python: Path, platform: str) -> Path:
    """A folder of Numba's and llvmlite's wheels. NumPy is Blender's own and is never bundled."""
    tags, versions = PLATFORMS[platform]
    requirements = numba_for(platform)
    folder = cache_folder() / "wheels" / "-".join((platform, *requirements)).replace("==", "-")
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
    return folder
