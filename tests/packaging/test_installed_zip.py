import functools
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from devtools import ROOT
from devtools.environments import BLENDERS, DEFAULT_BLENDERS, blender_python, this_platform
from devtools.extension import PLATFORMS, UNCOMPILED, build_zip, manifest_for
from tests.packaging.installing import run_main_job

pytestmark = pytest.mark.packaging


@pytest.fixture(scope="module")
def archive_for(tmp_path_factory):
    """Gives a zip with the kernels for one Python, which the other tests on it have compiled."""

    @functools.cache
    def build(python):
        compiler, folder = blender_python(DEFAULT_BLENDERS[python]), tmp_path_factory.mktemp("dist")
        return build_zip(Path(sys.executable), this_platform(), folder, [compiler])

    return build


def test_the_zip_holds_the_add_on_and_numba_and_nothing_else(archive_for):
    archive = archive_for(f"{sys.version_info.major}.{sys.version_info.minor}")
    with zipfile.ZipFile(archive) as contents:
        names = contents.namelist()
        manifest = tomllib.loads(contents.read("blender_manifest.toml").decode())
    loose = {"__init__.py", "blender_manifest.toml", "LICENSE", "README.md"}
    assert {name.split("/")[0] for name in names} == {"collide_addon", "wheels", *loose}
    assert not [name for name in names if "__pycache__" in name]
    assert manifest["platforms"] == [this_platform()]
    pythons = [f"cp{version.replace('.', '')}" for version in PLATFORMS[this_platform()].pythons]
    wheels = {(Path(w).name.split("-")[0], w.split("-")[-3]) for w in manifest["wheels"]}
    assert wheels == {(name, python) for name in ("numba", "llvmlite") for python in pythons}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert manifest["version"] == project["version"]


def test_blender_4_2_does_the_main_job_on_kernels_made_with_4_5s_numpy(
    archive_for, bare_blender, tmp_path
):
    blender, profile = bare_blender("4.2.0"), tmp_path / "профиль 1"
    assert run_main_job(blender, archive_for("3.11"), profile, "shipped") == []


def test_blender_4_2_compiles_a_damaged_kernel_into_the_profile(
    archive_for, bare_blender, tmp_path
):
    """Releases after 4.2.0 also choose among the wheels by another rule."""
    blender, profile = bare_blender("4.2"), tmp_path / "профиль 2"
    assert run_main_job(blender, archive_for("3.11"), profile, "damaged") == ["copy_states"]


@pytest.mark.parametrize("platform", sorted(PLATFORMS.keys() - {UNCOMPILED}))
def test_a_zip_has_wheels_for_the_oldest_blender_that_it_allows(platform):
    """Blender refuses a zip whose wheels are all for another Python."""
    oldest = tomllib.loads(manifest_for(platform, []))["blender_version_min"]
    python = next(each.python for version, each in BLENDERS.items() if version >= oldest)
    assert python == PLATFORMS[platform].pythons[0]


def test_the_zip_for_the_extensions_site_has_only_source_and_wheels(tmp_path):
    archive = build_zip(Path(sys.executable), this_platform(), tmp_path)
    assert archive.name.endswith("-no-kernels.zip")
    with zipfile.ZipFile(archive) as contents:
        kinds = {Path(name).suffix for name in contents.namelist()}
    assert kinds == {"", ".py", ".whl", ".toml", ".md"}


def test_blender_4_2_does_the_main_job_from_the_zip_without_wheels(bare_blender, tmp_path):
    archive = build_zip(Path(sys.executable), UNCOMPILED, tmp_path)
    run_main_job(bare_blender("4.2"), archive, tmp_path / "profile", "uncompiled")


def test_blender_5_3_does_the_main_job_without_compiling(archive_for, bare_blender, tmp_path):
    blender = bare_blender("5.3")
    assert run_main_job(blender, archive_for("3.13"), tmp_path / "profile", "shipped") == []


def test_blender_5_3_does_the_main_job_from_a_zip_of_the_checkout(checkout, bare_blender, tmp_path):
    download = tmp_path / "collide-main.zip"
    command = ["git", "archive", "--prefix=collide-main/", "--output", download, "HEAD"]
    subprocess.run(command, cwd=checkout, check=True)
    run_main_job(bare_blender("5.3"), download, tmp_path / "profile", "uncompiled")
