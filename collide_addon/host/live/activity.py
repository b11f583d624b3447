"""What Blender and its user are busy with, which decides what a handler may do."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

import bpy

from ..lifetimes import OPEN_FILE


@dataclass
class Activity:
    rendering: bool = False
    turn: threading.RLock = field(default_factory=threading.RLock)  # held while reading edits
    job_has_posed: bool = False  # from a thread of its own
    missed_edits: bool = False  # the user has edited during a job
    frames: dict[int, float] = field(default_factory=dict)  # last seen, by the scene's session_uid
    warned_unbaked: set[int] = field(default_factory=set)  # likewise
    frame_assigned: bool = False  # the update under way stands in for a frame change
    last_edit: float = 0.0  # s, on the monotonic clock
    reading_time: float = 0.0  # s that it last took to take in an edit


def current() -> Activity:
    return OPEN_FILE.get(Activity)


def is_rendering() -> bool:
    return current().rendering or bpy.app.is_job_running("RENDER")


def is_in_job() -> bool:
    """A render, or an exporter such as Alembic's or USD's, is stepping through the frames."""
    is_locked = bpy.data.window_managers[0].is_interface_locked
    return is_locked or is_rendering() or not on_main_thread()


def note_job_thread() -> None:
    """Call from a job's thread, which may start while the main thread is in the middle of work."""
    with current().turn:
        current().job_has_posed = True


def hides_edits() -> bool:
    """A job's thread leaves its own writes waiting in the viewport's depsgraph, among any edits."""
    is_locked = bpy.data.window_managers[0].is_interface_locked
    return is_rendering() or (is_locked and current().job_has_posed)


def on_main_thread() -> bool:
    return threading.current_thread() == threading.main_thread()


def needs_every_frame() -> bool:
    """Only a user who plays or scrubs in the window is better off without the frame."""
    if bpy.app.background or is_in_job():
        return True
    windows = bpy.data.window_managers[0].windows
    operators = (operator.bl_idname for window in windows for operator in window.modal_operators)
    return "RENDER_OT_opengl" in operators
