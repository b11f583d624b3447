"""Gives every test outside `tests/engine` an empty Blender file with the add-on enabled."""

from pathlib import Path

import pytest

import collide_addon

ENGINE_TESTS = Path(__file__).parent / "engine"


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
