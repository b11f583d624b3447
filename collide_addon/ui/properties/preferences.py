"""The add-on's preferences. `host.preferences` reads them."""

import bpy
from bpy.props import IntProperty, PointerProperty

from ...host.preferences import ADDON_NAME


class Limits:
    cache_memory: IntProperty(
        name="Cache Memory (MB)",
        description="For simulated frames, the rest of which stay on disk, and for checkpoints",
        default=512,
        min=1,
        soft_min=64,
        soft_max=16384,
    )
    threads: IntProperty(
        name="Threads",
        description="Threads for fitting and simulating, or 0 for one on each core. Results are "
        "the same with any number",
        min=0,
        max=1024,
        soft_max=64,
    )


class Preferences(Limits, bpy.types.AddonPreferences):
    bl_idname = ADDON_NAME

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "cache_memory")
        self.layout.prop(self, "threads")


class UnsavedPreferences(Limits, bpy.types.PropertyGroup):
    """Stands in when the package is registered without being enabled as an add-on."""


CLASSES = (Preferences, UnsavedPreferences)


def register() -> None:
    bpy.types.WindowManager.collide_preferences = PointerProperty(type=UnsavedPreferences)


def unregister() -> None:
    del bpy.types.WindowManager.collide_preferences
