import os
import subprocess
import sys
import sysconfig
import venv

import bpy
import pytest

from collide_addon.scenes import bounces
from collide_addon.scenes.stage import Stage
from devtools.environments import python_in

pytestmark = pytest.mark.packaging


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def python(tmp_path):
    """A new environment that borrows pip, Blender and Numba from this one."""
    venv.create(tmp_path / "venv", symlinks=os.name != "nt")
    packages = next((tmp_path / "venv").glob("**/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("platlib"))
    return python_in(tmp_path / "venv")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_a_command_that_bakes(source, checkout, python, tmp_path):
    requirement = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, checkout)
        (requirement,) = tmp_path.glob("*.whl")
    run(python, "-m", "pip", "install", requirement)
    installed = run(python, "-c", "import collide_addon as c; print(c.__file__)", cwd=tmp_path)
    assert "site-packages" in installed

    name = bounces.drop(Stage(), height=5.0).name
    bpy.context.scene.frame_end = 13
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    output = run(python.with_name("collide"), "bake", "in.blend", "-o", "out.blend", cwd=tmp_path)
    assert "Saved out.blend" in output

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    bpy.context.scene.collide.preview = False
    bpy.context.scene.frame_set(13)
    assert bpy.data.objects[name].location.z == pytest.approx(5.1 - 9.81 * 0.5**2 / 2, abs=1e-3)
