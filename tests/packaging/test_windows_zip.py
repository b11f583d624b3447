"""Only `dev.py test --wine --packaging` runs this."""

import os
import sys
from pathlib import Path

import pytest

from devtools import wine
from devtools.extension import build_zip
from tests.packaging.installing import run_main_job

pytestmark = pytest.mark.packaging


def test_blender_for_windows_does_the_main_job_without_compiling(tmp_path):
    version = os.environ["COLLIDE_WINE_BLENDER"]
    archive = build_zip(Path(sys.executable), wine.PLATFORM, tmp_path, [wine.wine_python(version)])
    blender, profile = wine.wine_python(version, bare=True), tmp_path / "профиль 1"
    assert run_main_job(blender, archive, profile, "shipped", wine.windows_path) == []
