"""Properties, operators, panels and overlays: thin, with no maths.

Each listed module may define `CLASSES`, which are registered in order, and `register()` and
`unregister()` for anything else. To keep enabling quick, these modules import NumPy and the
host's working modules inside the functions that use them.
"""

from __future__ import annotations

from contextlib import ExitStack
from importlib import import_module

import bpy

MODULES = (
    "properties.spheres",
    "properties.joint",
    "properties.emitter",
    "properties.ragdoll",
    "properties.glue",
    "properties.goal",
    "properties.body",
    "properties.display",
    "properties.outputs",
    "properties.shatter",
    "properties.scene",
    "properties.preferences",
    "operators.waiting",
    "operators.fit",
    "operators.set_up",
    "operators.settle",
    "operators.split",
    "operators.shatter",
    "operators.joints",
    "operators.chains",
    "operators.ragdolls",
    "operators.aim",
    "operators.goals",
    "operators.drag_path",
    "operators.pick_face",
    "operators.variations",
    "operators.viewport_tool",  # after its operators, so that it stops one while that still exists
    "gizmo",
    "path_gizmo",
    "overlay.drawing",
    "overlay.timeline",
    "operators.bake",
    "operators.impacts",
    "operators.glue",
    "operators.conversion",
    "operators.crowds",
    "operators.emitters",
    "operators.examples",
    "operators.spheres",
    "sphere_gizmo",
    "panels.body",
    "panels.spheres",
    "panels.arrangement",
    "menus",
)

_teardown = ExitStack()


def register() -> None:
    """Register every module. After an error nothing stays registered."""
    with ExitStack() as undo:
        for name in MODULES:
            module = import_module(f".{name}", __package__)
            for cls in getattr(module, "CLASSES", ()):
                bpy.utils.register_class(cls)
                undo.callback(bpy.utils.unregister_class, cls)
            if hasattr(module, "register"):
                module.register()
                undo.callback(module.unregister)
        _teardown.push(undo.pop_all())


def unregister() -> None:
    _teardown.close()
