"""Collide: sphere-tree collisions with exact bounces, for any mesh.

The worker process imports this package too, so nothing here imports `bpy` until it is called.
"""

import atexit
from contextlib import ExitStack

_teardown: list[ExitStack] = []


def register() -> None:
    """Enables the add-on, unless it is enabled. After an error nothing stays registered."""
    import bpy

    from . import cli, ui
    from .host.live import handlers

    if _teardown:
        return
    with ExitStack() as undo:
        for part in (ui, handlers, cli):
            part.register()
            undo.callback(part.unregister)
        # The bpy module hangs or crashes at exit while anything is registered. Blender's own
        # program has freed everything by then, and would crash if it were unregistered.
        if not bpy.app.binary_path:
            atexit.register(unregister)
            undo.callback(atexit.unregister, unregister)
        _teardown.append(undo.pop_all())


def unregister() -> None:
    """Puts every body back at its start, ends the workers and disables the add-on."""
    if _teardown:
        _teardown.pop().close()
