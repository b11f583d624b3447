"""The worker starts whatever else is installed, and says why if it must run uncompiled."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

from collide_addon import api
from collide_addon.host.lifetimes import ADD_ON
from collide_addon.host.live import sessions
from collide_addon.host.workers import launch, processes
from tests.host.support import add, notes


@pytest.fixture(autouse=True)
def new_workers(empty_file, monkeypatch):
    """The other tests' workers wait meanwhile."""
    monkeypatch.setattr(ADD_ON.get(processes._Pool), "by_name", {})
    yield
    processes.stop_all()


@pytest.fixture
def libraries(tmp_path, monkeypatch):
    """A folder in which Blender looks for Numba first, like the one that extensions share."""
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def install(folder, name, source):
    (folder / name).mkdir()
    (folder / name / "__init__.py").write_text(source)
    importlib.invalidate_caches()


def drop_a_ball(scene):
    scene.frame_end = 16
    add("plane", "COLLIDER", size=9)
    add("ico_sphere", "DYNAMIC", location=(0, 0, 2))


def assert_a_ball_lands(scene):
    drop_a_ball(scene)
    assert api.events(scene)[0].frame == pytest.approx(1 + 24 * (2 / 9.81) ** 0.5, abs=0.01)


def test_without_numba_a_small_scene_runs_and_the_panel_says_so(scene, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    assert_a_ball_lands(scene)
    assert "Numba is missing, so Collide runs uncompiled" in notes()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("try: import _typeconv\nexcept ImportError: raise ImportError('Rebuild it')", "_typeconv"),
        ("raise OSError('llvmlite.dll is damaged')", "OSError: llvmlite.dll is damaged"),
    ],
)
def test_a_broken_numba_gives_the_fallback_and_the_cause(scene, libraries, source, cause):
    install(libraries, "numba", source)
    assert_a_ball_lands(scene)
    assert "runs uncompiled" in notes()
    assert cause in notes()


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_the_users_libraries_and_variables_do_not_reach_the_worker(scene, libraries, monkeypatch):
    (libraries / "numba").symlink_to(Path(importlib.util.find_spec("numba").origin).parent)
    for name in ("scipy", "coverage", "sitecustomize", "json"):
        install(libraries, name, "raise SystemError('broken')")
    monkeypatch.setenv("PYTHONPATH", str(libraries))
    monkeypatch.setenv("NUMBA_NUM_THREADS", "0")  # Numba refuses this at import
    assert_a_ball_lands(scene)
    assert all(worker.compiled for worker in processes.running())
    assert notes() == ""


def test_python_is_found_when_blender_names_none(scene, monkeypatch):
    monkeypatch.setattr(sys, "executable", None)
    assert_a_ball_lands(scene)


def test_no_python_at_all_is_named(scene, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", None)
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    drop_a_ball(scene)
    scene.frame_set(5)
    assert "cannot start: Blender has no Python program" in sessions.status(scene).text


@pytest.mark.parametrize(
    ("code", "is_crash", "text"),
    [
        (1, False, "exit code 1"),
        (-11, True, "signal 11"),
        (3221225477, True, "access violation, 0xC0000005"),
        (0xC0000374, True, "exception, 0xC0000374"),
    ],
)
def test_exit_codes_of_every_system_are_read(code, is_crash, text):
    assert (launch.is_crash(code), launch.describe_exit(code)) == (is_crash, text)
