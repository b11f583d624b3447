"""Connects the sessions to Blender's events. The rest of the host loads on the first of them."""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import bpy

from ..lifetimes import ADD_ON

_PATIENCE = 0.04  # s that playback waits for a frame before it goes on without
_TICK = 0.03  # s between shares of work, while there is any
_NOTICEABLE = 0.06  # s; a scene that takes longer to read is not read while the user drags
_LULL = 0.25  # s without an edit, after which the drag has paused

_installed: list[tuple[list[Any], Callable[..., None]]] = []


class _State:
    rendering = False
    missed_edits = False  # the user has edited during a render
    frames: dict[int, float] = {}  # the last seen, by the scene's session_uid
    frame_assigned = False  # the update under way stands in for a frame change
    last_edit = 0.0  # s, on the monotonic clock
    reading_time = 0.0  # s that it last took to take in an edit


def register() -> None:
    events = {
        "frame_change_pre": _before_frame,
        "frame_change_post": _after_frame,
        "depsgraph_update_pre": _before_update,
        "depsgraph_update_post": _after_update,
        "save_pre": _before_save,
        "save_post": _after_interruption,
        "save_post_fail": _after_interruption,
        "undo_pre": _before_undo,
        "redo_pre": _before_undo,
        "undo_post": _after_interruption,
        "redo_post": _after_interruption,
        "load_pre": _before_load,
        "load_post": _after_load,
        "load_post_fail": _after_load,
        "render_pre": _before_render,  # unlike render_init, always followed by one of these two
        "render_complete": _after_render,
        "render_cancel": _after_render,
    }
    for name, handler in events.items():
        handlers = getattr(bpy.app.handlers, name)
        # First, so that other add-ons' handlers see the bodies where they belong.
        handlers.insert(0, bpy.app.handlers.persistent(handler))
        _installed.append((handlers, handler))
    wake()


def unregister() -> None:
    _State.rendering = False
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    while _installed:
        handlers, handler = _installed.pop()
        if handler in handlers:
            handlers.remove(handler)
    if _is_loaded():
        from . import sessions

        try:
            sessions.rest_everything()
        finally:
            sessions.close_all()
            ADD_ON.end()


def wake() -> None:
    """Has a window carry on with whatever there is to do."""
    if not bpy.app.background and not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick, first_interval=_TICK, persistent=True)


def _is_loaded() -> bool:
    return f"{__package__.rpartition('.')[0]}.reading.changes" in sys.modules


def _before_frame(scene: bpy.types.Scene, *_: object) -> None:
    from ..reading import changes
    from . import sessions

    if changes.is_writing():
        return
    _State.frames[scene.session_uid] = scene.frame_current_final
    # During a render, the only tags that wait in the viewport's depsgraph are the add-on's own.
    if not _is_rendering():
        changes.collect(scene)
    caller = sys._getframe().f_back
    with changes.evaluated_afterwards(), changes.own_writes(scene):
        _evaluate_if_new(changes.layer_of(scene))
        sessions.pose(scene, math.inf if caller or _must_wait() else _PATIENCE, frame_changed=True)
    if _on_main_thread():
        wake()


def _evaluate_if_new(layer: bpy.types.ViewLayer) -> None:
    """Blender 4.2 and 4.3 crash if data-blocks are added before a new depsgraph's first use."""
    copy = layer.depsgraph and layer.depsgraph.scene_eval
    if copy is not None and not copy.name:
        layer.update()


def _is_rendering() -> bool:
    return _State.rendering or bpy.app.is_job_running("RENDER")


def _on_main_thread() -> bool:
    return threading.current_thread() == threading.main_thread()


def _must_wait() -> bool:
    """Only a user who plays or scrubs in the window is better off without the frame."""
    if bpy.app.background or _is_rendering() or not _on_main_thread():
        return True
    windows = bpy.data.window_managers[0].windows
    operators = (operator.bl_idname for window in windows for operator in window.modal_operators)
    return "RENDER_OT_opengl" in operators


def _after_frame(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    from ..reading import changes
    from . import sessions

    if changes.is_writing():
        return
    session = sessions.session_of(scene)
    if session.shown is None or sessions.peek(scene) is None:
        return
    session.plan.poser.show_followers(session.result, session.shown, depsgraph)
    if depsgraph != changes.layer_of(scene).depsgraph:
        session.plan.poser.keep_animated(depsgraph)
        if not _is_rendering() and _on_main_thread():
            changes.settle(scene)


def _before_update(scene: bpy.types.Scene, *_: object) -> None:
    if not _on_main_thread():
        return
    wake()
    frame = scene.frame_current_final
    if _is_rendering():
        _State.missed_edits = True
    elif _State.frames.setdefault(scene.session_uid, frame) != frame and sys._getframe().f_back:
        # A script has assigned `frame_current`, for which Blender calls no frame handlers.
        _before_frame(scene)
        _State.frame_assigned = True
    elif _is_loaded():
        from ..reading import changes

        changes.collect(scene)
        if not changes.is_writing():
            _State.last_edit = time.monotonic()


def _after_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if _State.frame_assigned:
        _State.frame_assigned = False
        _after_frame(scene, depsgraph)


def _before_save(*_: object) -> None:
    from . import sessions

    sessions.rest_everything()


def _before_undo(*_: object) -> None:
    _State.frames.clear()
    if _is_loaded():
        from . import sessions

        sessions.forget_objects()


def _before_load(*_: object) -> None:
    _State.frames.clear()
    if _is_loaded():
        from . import sessions

        sessions.close_all()


def _after_load(*_: object) -> None:
    """An autosave may hold bodies in mid-flight. Opening a file never waits for a simulation."""
    from ..overrides import preview_record

    preview_record.release(bpy.data.objects)
    wake()


def _after_interruption(*_: object) -> None:
    from . import sessions

    sessions.refresh(bpy.context.scene, math.inf if bpy.app.background else _PATIENCE)
    wake()


def _before_render(scene: bpy.types.Scene, *_: object) -> None:
    from ..reading import changes

    if not _is_rendering():
        changes.collect(scene)
    _State.rendering = True


def _after_render(*_: object) -> None:
    _State.rendering = False


def _tick() -> float | None:
    from ..reading import changes

    if _is_rendering():
        return _LULL
    if _State.missed_edits:
        changes.forget()
        _State.missed_edits = False
    if _State.reading_time > _NOTICEABLE and time.monotonic() - _State.last_edit < _LULL:
        return _TICK
    busy = [_work_on(scene) for scene in _scenes_on_show()]
    return _TICK if any(busy) else None


def _scenes_on_show() -> list[bpy.types.Scene]:
    """Of two that share a body only the first, as each would take the other's poses for edits."""
    from ..reading.changes import role_of

    scenes: list[bpy.types.Scene] = []
    for scene in dict.fromkeys(window.scene for window in bpy.data.window_managers[0].windows):
        shared = (obj for other in scenes for obj in set(scene.objects) & set(other.objects))
        if not any(role_of(obj) == "DYNAMIC" for obj in shared):
            scenes.append(scene)
    return scenes


def _work_on(scene: bpy.types.Scene) -> bool:
    from ..reading import changes
    from . import sessions

    began, was_edited = time.monotonic(), changes.watch_of(scene).stale
    before = sessions.status(scene), sessions.peek(scene)
    busy = sessions.work(scene)
    if was_edited:
        _State.reading_time = time.monotonic() - began
    if (sessions.status(scene), sessions.peek(scene)) != before:
        for window in bpy.data.window_managers[0].windows:
            for area in window.screen.areas:
                if area.type == "VIEW_3D":
                    area.tag_redraw()
    return busy
