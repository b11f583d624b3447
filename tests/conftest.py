"""Gives every test outside `tests/engine` an empty Blender file with the add-on enabled."""

import atexit
import os
import sys
import zlib
from pathlib import Path

import pytest

import collide_addon

ENGINE_TESTS = Path(__file__).parent / "engine"
# A worker that gives a kernel a second set of types fails, since that one would not be shipped.
os.environ.setdefault("COLLIDE_ONE_SIGNATURE", "1")


def pytest_addoption(parser):
    parser.addoption("--half", type=int, choices=(1, 2), help="run only that half of the tests")


def pytest_collection_modifyitems(config, items):
    """By a test's name, so that it stays in its half when others are added."""
    if half := config.getoption("half"):
        others = {item for item in items if zlib.adler32(item.nodeid.encode()) % 2 + 1 != half}
        config.hook.pytest_deselected(items=list(others))
        items[:] = [item for item in items if item not in others]


def pytest_sessionstart(session):
    """Blender 4.5 waits for ever at exit if anything still refers to `bpy`, so skip its exit."""

    @atexit.register  # before the add-on's and the tests' own, and so run after them
    def leave():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(session.exitstatus)


@pytest.fixture(scope="session")
def addon():
    """Keeps the workers alive from test to test. Blender can't exit with handlers in place."""
    yield collide_addon
    collide_addon.unregister()


@pytest.fixture(autouse=True)
def empty_file(request):
    if ENGINE_TESTS in request.path.parents:
        return
    import bpy

    request.getfixturevalue("addon").register()
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture
def scene():
    import bpy

    return bpy.context.scene
