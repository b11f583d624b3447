"""Operators whose work takes a while: modal from the window, blocking from a script."""

from __future__ import annotations

import time
from typing import Any, NamedTuple, Protocol

import bpy

from ...host.blender import windows
from ...host.errors import CollideError

_POLL_SECONDS = 0.05
_RING_STEPS = 4  # in a second


class Progress(NamedTuple):
    text: str
    share: float
    is_counted: bool = True  # otherwise the share goes round and round, as a sign of life


class Task(Protocol):
    """Work in a worker process, which changes the scene only as it finishes."""

    @property
    def done(self) -> int: ...
    @property
    def total(self) -> int: ...
    @property
    def compiling(self) -> bool: ...
    def poll(self) -> bool: ...
    def wait(self) -> None: ...
    def cancel(self) -> None: ...


class Waiting:
    """Mix-in. The operator gives `activity`, `start` and `conclude`."""

    bl_options: Any = {"UNDO"}
    activity: str
    # Of the one that is running, for the panel.
    progress: Progress | None = None
    is_cancelled = False

    def start(self, context: bpy.types.Context) -> Task:
        raise NotImplementedError

    def conclude(self, task: Any) -> set[str]:
        """Reports on the finished task, and gives the operator's result."""
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> Any:
        try:
            task = self.start(context)
            task.wait()
        except CollideError as error:
            return self._fail(error)
        return self.conclude(task)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> Any:
        if bpy.app.background:
            return self.execute(context)
        if Waiting.progress:
            return self._fail("Collide is busy. Wait, or press Esc to cancel")
        try:
            self._task = self.start(context)
        except CollideError as error:
            return self._fail(error)
        manager = context.window_manager
        self._timer = manager.event_timer_add(_POLL_SECONDS, window=context.window)
        manager.modal_handler_add(self)  # type: ignore[arg-type]
        Waiting.is_cancelled = False
        _show(context, _uncounted(self.activity))
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        if Waiting.is_cancelled or _cancels(context, event):
            self.cancel(context)
            self.report({"INFO"}, "Cancelled. Nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        task, running = self._task, False
        try:
            running = not task.poll()
        except CollideError as error:
            return self._fail(error)
        finally:
            if not running:
                self._stop(context)
        if not running:
            return self.conclude(task)
        _show(context, _progress_of(task, self.activity))
        return {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._task.cancel()
        self._stop(context)

    def _stop(self, context: bpy.types.Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        _show(context, None)

    def _fail(self, reason: object) -> set[str]:
        self.report({"ERROR"}, str(reason))
        return {"CANCELLED"}


class COLLIDE_OT_cancel(bpy.types.Operator):
    """Stop this work, and change nothing"""

    bl_idname = "collide.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, _context: bpy.types.Context) -> Any:
        Waiting.is_cancelled = True
        return {"FINISHED"}


def _cancels(context: bpy.types.Context, event: bpy.types.Event) -> bool:
    """During playback Esc means stop playing, and so it does for as long as it is held."""
    is_playing = context.screen is not None and context.screen.is_animation_playing
    return (event.type, event.value) == ("ESC", "PRESS") and not (is_playing or event.is_repeat)


def _progress_of(task: Task, activity: str) -> Progress:
    from ...host.workers import processes

    if task.compiling:
        text, percent = processes.compiling_text(), processes.compiled_percent()
        return Progress(text, percent / 100) if percent else _uncounted(text)
    if not task.done:
        return _uncounted(activity)
    return Progress(f"{activity} {task.done:,} of {task.total:,}", task.done / max(task.total, 1))


def _uncounted(text: str) -> Progress:
    step = int(time.monotonic() * _RING_STEPS) % _RING_STEPS + 1
    return Progress(text, step / _RING_STEPS, is_counted=False)


def _show(context: bpy.types.Context, progress: Progress | None) -> None:
    if progress == Waiting.progress:
        return
    Waiting.progress = progress
    if context.workspace:
        context.workspace.status_text_set(f"{progress.text}. Esc cancels" if progress else None)
    windows.redraw(viewports=progress is None)


CLASSES = (COLLIDE_OT_cancel,)


def unregister() -> None:
    """Blender drops a running operator without telling it when its class goes."""
    _show(bpy.context, None)


def register() -> None:
    Waiting.progress = None
