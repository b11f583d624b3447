"""Work that needs a scene's finished simulation, done in steps that keep a window alive."""

from __future__ import annotations

import bpy

from ..errors import CollideError
from ..simulation.result import Result
from . import sessions


class SimulationTask:
    """Waits for the simulation to reach `frame`, or its end, and then calls `use`."""

    def __init__(self, scene: bpy.types.Scene, frame: int | None = None) -> None:
        self.activity, self.done, self.total, self.compiling = "Simulating", 0, 0, False
        self._scene_uid = scene.session_uid  # a reference would not survive an undo
        self._frame = frame

    def use(self, scene: bpy.types.Scene, result: Result) -> bool:
        """Does a short spell of the work. True when there is none left."""
        return True

    def poll(self) -> bool:
        scene = self.scene()
        result = sessions.poll(scene, self._frame)
        status = sessions.status(scene)
        self.activity, self.done, self.total = "Simulating", status.done, status.total
        self.compiling = result is None and status.state == "COMPILING"
        return result is not None and self.use(scene, result)

    def wait(self) -> None:
        scene = self.scene()
        while not self.use(scene, sessions.wait(scene, self._frame)):
            pass

    def cancel(self) -> None:
        """Nothing has been changed, and the preview has a use for the simulation so far."""

    def scene(self) -> bpy.types.Scene:
        for scene in bpy.data.scenes:
            if scene.session_uid == self._scene_uid:
                return scene
        raise CollideError("The scene is gone, so nothing has changed")
