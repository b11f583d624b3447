"""Acceptance tests of motion. They use only what a script can: operators, frame_set and the API."""

import itertools

import pytest

from collide_addon.scenes.stage import Stage


@pytest.fixture
def stage():
    return Stage(fps=24)


@pytest.fixture(
    params=itertools.product((24, 60), (0.01, 1.0, 100.0)),
    ids=lambda param: f"{param[0]}fps-x{param[1]:g}",
)
def any_stage(request):
    """Runs the test at two frame rates and three length scales."""
    fps, length = request.param
    return Stage(length, fps)
