import os
import shutil
import subprocess

import pytest

from devtools import ROOT
from devtools.environments import BLENDERS, blender_python, find_python

collect_ignore = [] if "COLLIDE_WINE_BLENDER" in os.environ else ["test_windows_zip.py"]


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("checkout") / "collide-main"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--no-gpg-sign", "-m", "All"]):
        subprocess.run([*git, *step], cwd=folder, check=True)
    return folder


@pytest.fixture
def bare_blender():
    """Gives a Python with the bpy of a version, its official NumPy, and no Numba."""

    def find(version):
        needed = BLENDERS[version].python
        if not find_python(needed) and not os.environ.get("CI"):
            pytest.skip(f"Blender {version} needs Python {needed}")
        return blender_python(version, bare=True)

    return find
