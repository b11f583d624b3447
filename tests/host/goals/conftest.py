"""The stage for goals."""

import pytest

from collide_addon.scenes.stage import Stage


@pytest.fixture
def stage():
    stage = Stage(fps=24)
    stage.scene.frame_end = 72
    return stage
