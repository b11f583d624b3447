"""What a window's timer does: reads, simulates and shows the scenes on show, a share at a time."""

from __future__ import annotations

import time

import bpy

from ..blender import windows
from ..reading import changes
from ..repairs import guard
from . import activity, sessions, timer

_NOTICEABLE = 0.06  # s; a scene that takes longer to read is not read while the user drags
_LULL = 0.25  # s without an edit, after which the drag has paused


def do_share() -> float | None:
    """Gives the time until the next share, or None if nothing is left to do."""
    with activity.current().turn:
        return _LULL if activity.is_in_job() else _share(activity.current())


def catch_up() -> None:
    """After a job, during which edits went unwatched."""
    state = activity.current()
    if state.missed_edits:
        changes.forget()
    state.missed_edits = state.job_has_posed = False


def _share(state: activity.Activity) -> float | None:
    catch_up()
    if state.reading_time > _NOTICEABLE and time.monotonic() - state.last_edit < _LULL:
        return timer.INTERVAL
    busy = [_work_on(scene) for scene in _scenes_on_show()]
    return timer.INTERVAL if any(busy) else None


def _scenes_on_show() -> list[bpy.types.Scene]:
    """Of two that share a body only the first, as each would take the other's poses for edits."""

    scenes: list[bpy.types.Scene] = []
    for scene in dict.fromkeys(window.scene for window in bpy.data.window_managers[0].windows):
        shared = (obj for other in scenes for obj in set(scene.objects) & set(other.objects))
        if not any(changes.role_of(obj) == "DYNAMIC" for obj in shared):
            scenes.append(scene)
    return scenes


def _work_on(scene: bpy.types.Scene) -> bool:

    if guard.is_mid_drag(scene):
        return True
    began, was_edited = time.monotonic(), changes.watch_of(scene).stale
    before = _state(scene)
    busy = sessions.work(scene)
    if was_edited:
        activity.current().reading_time = time.monotonic() - began
    if _state(scene) != before:
        windows.redraw()
    return busy


def _state(scene: bpy.types.Scene) -> object:
    results = sessions.planned(scene), sessions.peek(scene)
    return sessions.status(scene), sessions.bakes(scene), results
