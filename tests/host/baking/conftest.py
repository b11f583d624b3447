import bpy
import numpy as np
import pytest

from collide_addon.host.overrides.bake_record import is_baked
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage
from tests.host.support import assert_same, at, drifter


@pytest.fixture
def stage(scene):
    """A floor, and 30 frames."""
    scene.frame_end = 30
    stage = Stage()
    stage.floor()
    return stage


@pytest.fixture
def brick(stage):
    """Tumbles onto the floor."""
    return stage.body(
        meshes.box(0.6, 0.4, 0.2), (0, 0, 1.5), (0.3, 0.2, 0.1), velocity=(1, 0, 0), spin=(2, 9, 1)
    )


@pytest.fixture
def ball(stage):
    """Falls one metre, and lands at frame 11.84."""
    return stage.body(meshes.ball(0.25), (-3, 0, 1.25), bounce=0.8, velocity=(0, 1, 0))


@pytest.fixture
def play():
    """Gives (frames, objects, 3, 4) world matrices."""

    def play(objects, frames=range(1, 31)):
        matrices = []
        for frame in frames:
            bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
            matrices.append([np.array(obj.matrix_world)[:3] for obj in objects])
        return np.array(matrices)

    return play


@pytest.fixture
def cube():
    return drifter(location=(1, 2, 3), rotation=(0.3, 0.2, 0.1))


@pytest.fixture(params=["clear", "bake again and clear"])
def clear(request):
    def clear(obj):
        """Baking again must give what clearing and previewing gives."""
        if request.param != "clear":
            bpy.ops.collide.bake()
            baked = [at(frame, obj) for frame in (1, 5, 25)]
        assert bpy.ops.collide.clear_bake() == {"FINISHED"}
        assert not is_baked(obj)
        if request.param != "clear":
            assert_same([at(frame, obj) for frame in (1, 5, 25)], baked, 2e-4)

    return clear
