"""The timer by which a window carries on with work between events."""

from __future__ import annotations

from collections.abc import Callable

import bpy

from ..lifetimes import ADD_ON

INTERVAL = 0.03  # s between shares of work, while there is any

Work = Callable[[], float | None]  # gives the time until its next share, or None when it is done


class _Timer:
    work: Work | None = None


def install(work: Work) -> None:
    ADD_ON.get(_Timer).work = work
    wake()


def uninstall() -> None:
    timer = ADD_ON.get(_Timer)
    if timer.work is not None and bpy.app.timers.is_registered(timer.work):
        bpy.app.timers.unregister(timer.work)
    timer.work = None


def wake() -> None:
    """Has a window carry on with whatever there is to do."""
    work = ADD_ON.get(_Timer).work
    if work is not None and not bpy.app.background and not bpy.app.timers.is_registered(work):
        bpy.app.timers.register(work, first_interval=INTERVAL, persistent=True)
