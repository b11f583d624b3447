"""How soon the throw follows when a spot of a ball's path is dragged."""

from __future__ import annotations

import math
import statistics
import time

import bpy
import numpy as np

from collide_addon.engine.goals.sketches import Pointer
from collide_addon.host.goals.dragging import PathDrag, spots_of
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes

from .playing import ms, new_stage, worker_seconds
from .support import Options, print_table

_MOVE, _CIRCLE = 0.05, 0.5  # m: of the pointer each time, and the radius that it goes round
_CASES = (("Bounce 1", 1, 250), ("Bounce 2", 2, 250), ("Bounce 4", 4, 250))
_ENDS = (("The end", 0, 48), ("The end", 0, 250))


def run(options: Options) -> None:
    header = (
        "Dragged",
        "At frame",
        "First guess",
        "Estimate",
        "Its error",
        "Simulated",
        "Its error",
    )
    _measure(*_CASES[0], moves=1)
    rows = (_measure(*case, moves=4 if options.quick else 30) for case in (*_CASES, *_ENDS))
    print_table("Dragging a ball's path: CPU time (wall time)", header, rows)


def _measure(name: str, bounce: int, frames: int, moves: int) -> tuple[str, ...]:
    stage = new_stage(frames)
    stage.floor(200.0)
    ball = stage.body(meshes.ball(0.12), (-2.0, -1.0, 1.8), velocity=(4.0, 1.0, 2.0), bounce=0.7)
    result = sessions.wait(stage.scene)
    frame = result.impacts()["time"][bounce - 1] if bounce else frames
    spot = spots_of(stage.scene, ball)[bounce]

    began, drag = time.process_time(), PathDrag(stage.scene, ball, bounce)
    drag.poll()
    drag.aim(Pointer(spot))
    assert drag.sketch() is not None
    grab, estimates = time.process_time() - began, []
    _settle(drag)
    began = _clocks()
    for number in range(1, moves + 1):
        angle = number * _MOVE / _CIRCLE
        target = spot + _CIRCLE * np.array([math.sin(angle), 1.0 - math.cos(angle), 0.0])
        asked = time.process_time()
        drag.aim(Pointer(target))
        velocity = drag.sketch().velocity
        estimates.append(time.process_time() - asked)
        _settle(drag)
    simulated = (_clocks() - began) / moves
    drag.accept()
    error = _error(ball, bounce, target)
    ball.collide.velocity = velocity
    estimate = ms(statistics.mean(estimates)), _error(ball, bounce, target)
    return name, f"{frame:.0f}", ms(grab), *estimate, _both(simulated), error


def _settle(drag: PathDrag) -> None:
    """At an even pace, as a window does."""
    while not drag.poll():
        time.sleep(0.005)


def _error(ball: bpy.types.Object, bounce: int, target: np.ndarray) -> str:
    """In a plain simulation of its throw."""
    sessions.wait(bpy.context.scene)
    return f"{1000.0 * math.dist(spots_of(bpy.context.scene, ball)[bounce], target):.2f} mm"


def _clocks() -> np.ndarray:
    """The CPU seconds of Blender and its workers; and the wall's."""
    return np.array([time.process_time() + worker_seconds(), time.perf_counter()])


def _both(seconds: np.ndarray) -> str:
    return f"{ms(seconds[0])} ({ms(seconds[1])})"
