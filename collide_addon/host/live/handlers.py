"""Connects the sessions to Blender's events.

The rest of the host, and NumPy with it, loads on the first of them, so that enabling is quick.
"""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

import bpy

from ..lifetimes import ADD_ON, OPEN_FILE
from . import activity, timer

_PATIENCE = 0.04  # s that playback waits for a frame before it goes on without


def _handlers_by_event() -> dict[str, Callable[..., None]]:
    return {
        "frame_change_pre": _before_frame,
        "frame_change_post": _after_frame,
        "depsgraph_update_pre": _before_update,
        "depsgraph_update_post": _after_update,
        "save_pre": _before_save,
        "save_post": _after_interruption,
        "save_post_fail": _after_interruption,
        "undo_pre": _before_undo,
        "redo_pre": _before_undo,
        "undo_post": _after_undo,
        "redo_post": _after_undo,
        "load_pre": _before_load,
        "load_post": _after_load,
        "load_post_fail": _after_load,
        "render_pre": _before_render,  # unlike render_init, always followed by one of these two
        "render_complete": _after_render,
        "render_cancel": _after_render,
    }


def register() -> None:
    for event, handler in _handlers_by_event().items():
        # First, so that other add-ons' handlers see the bodies where they belong.
        getattr(bpy.app.handlers, event).insert(0, bpy.app.handlers.persistent(handler))
    timer.install(_idle)


def unregister() -> None:
    timer.uninstall()
    for event, handler in _handlers_by_event().items():
        if handler in (installed := getattr(bpy.app.handlers, event)):
            installed.remove(handler)
    with ExitStack() as ending:
        ending.callback(ADD_ON.end)
        ending.callback(OPEN_FILE.end)
        if OPEN_FILE.has_begun:
            from . import sessions

            sessions.rest_everything()


def _before_frame(scene: bpy.types.Scene, *_: object) -> None:
    from ..reading import changes
    from . import idle_work, sessions

    if not activity.on_main_thread():
        activity.note_job_thread()
    if changes.is_writing():
        return
    activity.current().frames[scene.session_uid] = scene.frame_current_final
    # During a job, the only tags that wait in the viewport's depsgraph are the add-on's own.
    if activity.on_main_thread() and not activity.is_rendering():
        idle_work.catch_up()
        changes.collect(scene)
    must_wait = sys._getframe().f_back is not None or activity.needs_every_frame()
    with changes.evaluated_afterwards(), changes.own_writes(scene):
        _evaluate_if_new(changes.layer_of(scene))
        session = sessions.pose(scene, math.inf if must_wait else _PATIENCE, frame_changed=True)
    if session.previews and bpy.app.background and activity.is_rendering():
        _warn_unbaked(scene)
    if activity.on_main_thread():
        timer.wake()


def _warn_unbaked(scene: bpy.types.Scene) -> None:
    """A render with no window may be one of many on a farm."""
    if scene.session_uid not in (warned := activity.current().warned_unbaked):
        warned.add(scene.session_uid)
        print(
            f"Collide: warning: {scene.name} is rendered unbaked. Another machine may simulate it "
            "differently, and then their frames do not join. Bake it before sharing out a render.",
            file=sys.stderr,
            flush=True,
        )


def _evaluate_if_new(layer: bpy.types.ViewLayer) -> None:
    """Blender 4.2 and 4.3 crash if data-blocks are added before a new depsgraph's first use."""
    copy = layer.depsgraph and layer.depsgraph.scene_eval
    if copy is not None and not copy.name:
        layer.update()


def _after_frame(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    from ..reading import changes
    from . import sessions

    if changes.is_writing():
        return
    session = sessions.session_of(scene)
    is_elsewhere = session.showings > 0 and depsgraph != changes.layer_of(scene).depsgraph
    if session.shown is not None and sessions.peek(scene) is not None:
        session.poser.show_movers(session.result, session.shown, depsgraph)
        if is_elsewhere:
            session.poser.keep_animated(depsgraph)
    if is_elsewhere and activity.on_main_thread() and not activity.is_rendering():
        changes.settle(scene)


def _before_update(scene: bpy.types.Scene, *_: object) -> None:
    from ..reading import changes

    if not activity.on_main_thread():
        return
    timer.wake()
    state, frame = activity.current(), scene.frame_current_final
    with state.turn:
        if activity.hides_edits():
            state.missed_edits = True
        elif state.frames.setdefault(scene.session_uid, frame) != frame and sys._getframe().f_back:
            # A script has assigned `frame_current`, for which Blender calls no frame handlers.
            _before_frame(scene)
            state.frame_assigned = True
        else:
            changes.collect(scene)
            if not changes.is_writing():
                state.last_edit = time.monotonic()


def _after_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    state = activity.current()
    if state.frame_assigned:
        state.frame_assigned = False
        _after_frame(scene, depsgraph)


def _before_save(*_: object) -> None:
    from . import sessions

    sessions.rest_everything()


def _before_undo(*_: object) -> None:
    from . import sessions

    activity.current().frames.clear()
    sessions.forget_objects()


def _after_undo(*_: object) -> None:
    from ..repairs import guard

    guard.after_undo(bpy.context.scene)
    _after_interruption()


def _before_load(*_: object) -> None:
    OPEN_FILE.end()


def _after_load(*_: object) -> None:
    """An autosave may hold bodies in mid-flight. Opening a file never waits for a simulation."""
    from ..overrides import bake_upgrade, preview_record

    preview_record.release(bpy.data.objects)
    bake_upgrade.upgrade_all(bpy.data.objects)
    timer.wake()


def _after_interruption(*_: object) -> None:
    from . import sessions

    sessions.refresh(bpy.context.scene, math.inf if bpy.app.background else _PATIENCE)
    timer.wake()


def _before_render(scene: bpy.types.Scene, *_: object) -> None:
    from ..reading import changes

    if not activity.is_rendering():
        changes.collect(scene)
    activity.current().rendering = True


def _after_render(*_: object) -> None:
    activity.current().rendering = False


def _idle() -> float | None:
    from . import idle_work

    return idle_work.do_share()
