import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from devtools import ROOT
from devtools.environments import BLENDERS, this_platform
from devtools.extension import PLATFORMS, UNCOMPILED, build_zip, manifest_for

pytestmark = pytest.mark.packaging


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build_zip(Path(sys.executable), this_platform(), tmp_path_factory.mktemp("dist"))


def run_main_job(python, archive, profile, engine, kernels=None):
    profile.mkdir()
    variables = os.environ | ({} if kernels is None else {"COLLIDE_KERNEL_CACHE": str(kernels)})
    job = subprocess.run(
        [python, Path(__file__).with_name("main_job.py"), archive, engine],
        env=variables | {"BLENDER_USER_RESOURCES": str(profile)},
        cwd=profile,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert job.returncode == 0, job.stdout + job.stderr
    assert "The main job is done." in job.stdout


def test_the_zip_holds_the_add_on_and_numba_and_nothing_else(archive):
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


def test_blender_4_2_compiles_into_the_profile_and_does_the_main_job(
    archive, bare_blender, tmp_path
):
    profile = tmp_path / "профиль 1"
    run_main_job(bare_blender("4.2.0"), archive, profile, "compiled", kernels="")
    kernels = profile / "extensions/.user/user_default/collide/kernels"
    assert list(kernels.rglob("*.nbc"))
    # Later releases choose among the wheels by another rule.
    run_main_job(bare_blender("4.2"), archive, tmp_path / "later", "compiled", kernels)


@pytest.mark.parametrize("platform", sorted(PLATFORMS.keys() - {UNCOMPILED}))
def test_a_zip_has_wheels_for_the_oldest_blender_that_it_allows(platform):
    """Blender refuses a zip whose wheels are all for another Python."""
    oldest = tomllib.loads(manifest_for(platform, []))["blender_version_min"]
    python = next(each.python for version, each in BLENDERS.items() if version >= oldest)
    assert python == PLATFORMS[platform].pythons[0]


def test_blender_4_2_does_the_main_job_from_the_zip_without_wheels(bare_blender, tmp_path):
    archive = build_zip(Path(sys.executable), UNCOMPILED, tmp_path)
    run_main_job(bare_blender("4.2"), archive, tmp_path / "profile", "uncompiled")


def test_blender_5_3_does_the_main_job_compiled(archive, bare_blender, tmp_path):
    run_main_job(bare_blender("5.3"), archive, tmp_path / "profile", "compiled")


def test_blender_5_3_does_the_main_job_from_a_zip_of_the_checkout(checkout, bare_blender, tmp_path):
    download = tmp_path / "collide-main.zip"
    command = ["git", "archive", "--prefix=collide-main/", "--output", download, "HEAD"]
    subprocess.run(command, cwd=checkout, check=True)
    run_main_job(bare_blender("5.3"), download, tmp_path / "profile", "uncompiled")
