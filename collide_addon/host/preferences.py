"""The user's preferences, wherever the add-on was loaded from."""

from __future__ import annotations

import os
from typing import Any

import bpy

_PACKAGE = __name__.rsplit(".", 2)[0]
# An extension is the folder above this package; otherwise the package is the add-on.
ADDON_NAME = _PACKAGE.rpartition(".")[0] or _PACKAGE


def preferences() -> Any:
    """A plain checkout has no entry in Blender's preferences, so it gets unsaved ones."""
    addon: Any = bpy.context.preferences.addons.get(ADDON_NAME)
    if addon is None or addon.preferences is None:
        return bpy.data.window_managers[0].collide_preferences
    return addon.preferences


def cache_limit_bytes() -> int:
    return int(preferences().cache_memory) * 2**20


def thread_count() -> int:
    return int(preferences().threads) or os.cpu_count() or 1
