"""Operators whose work takes a while: modal from the window, blocking from a script."""

from __future__ import annotations

from typing import Any, Protocol

import bpy

from ...host.errors import CollideError

_POLL_SECONDS = 0.05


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
    # The progress of the one that is running, for the panel: its text and the share done.
    progress: tuple[str, float] | None = None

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
        _show(context, (self.activity, 0.0))
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        if (event.type, event.value) == ("ESC", "PRESS"):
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
        if task.compiling:
            from ...host.workers import processes

            percent = processes.compiled_percent()
            _show(context, (f"Compiling, only once: {percent}%", percent / 100))
        else:
            count = f"{self.activity} {task.done:,} of {task.total:,}"
            _show(context, (count, task.done / max(task.total, 1)))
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


def _show(context: bpy.types.Context, progress: tuple[str, float] | None) -> None:
    if progress == Waiting.progress:
        return
    Waiting.progress = progress
    if context.workspace:
        context.workspace.status_text_set(f"{progress[0]}. Esc cancels" if progress else None)
    for area in context.screen.areas if context.screen else ():
        if area.type == "VIEW_3D":
            area.tag_redraw()


def unregister() -> None:
    """Blender drops a running operator without telling it when its class goes."""
    _show(bpy.context, None)


def register() -> None:
    Waiting.progress = None
