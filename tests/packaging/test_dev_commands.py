import subprocess
import sys

import bpy
import numpy as np
import pytest
from PIL import Image

from collide_addon.host.overrides.bake_record import is_baked
from devtools import ROOT, SetupError, environments

pytestmark = pytest.mark.packaging


def dev(*arguments):
    command = [sys.executable, ROOT / "dev.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=900)


def test_the_demo_writes_a_baked_file_and_a_picture(tmp_path):
    demo = dev("demo", "--output", tmp_path)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert len(demo.stdout.splitlines()) < 10, demo.stdout
    assert np.array(Image.open(tmp_path / "demo.png").convert("L")).std() > 10
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "demo.blend"))
    bodies = [obj for obj in bpy.data.objects if obj.collide.role == "DYNAMIC"]
    assert bodies
    assert all(map(is_baked, bodies))


def test_a_missing_library_gets_the_command_that_installs_it():
    error = "ImportError: libXi.so.6: cannot open shared object file: No such file or directory"
    message = environments.explain_import_failure(error)
    assert "libXi.so.6" in message
    assert "apt-get install" in message
    assert " libxi6 " in message


def test_a_missing_python_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    blender, python = ("5.2", "3.13") if sys.version_info[:2] == (3, 11) else ("4.5", "3.11")
    with pytest.raises(SetupError, match=f"needs Python {python}"):
        environments.blender_python(blender)


def test_the_window_test_is_skipped_with_a_reason_where_there_is_no_blender(tmp_path):
    window = dev("window", "--blender", tmp_path / "blender")
    assert window.returncode == 0
    assert "Skipped: there is no program" in window.stdout
