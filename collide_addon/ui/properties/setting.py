"""What all settings that decide a simulation have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy


def edited(_settings: bpy.types.PropertyGroup, _context: bpy.types.Context) -> None:
    """Blender tells the depsgraph of a value set by a script only if it has an update function."""


def setting(kind: Callable[..., Any], name: str, description: str, **arguments: Any) -> Any:
    """A property that overrides may change and keys may not: a simulation reads it only once."""
    defaults = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}, "update": edited}
    return kind(name=name, description=description, **(defaults | arguments))


def keyable(kind: Callable[..., Any], name: str, description: str, **arguments: Any) -> Any:
    """A setting that keys, drivers and NLA strips may change as the simulation goes on."""
    return setting(kind, name, description, options={"ANIMATABLE"}, **arguments)


def view_setting(kind: Callable[..., Any], name: str, description: str, **arguments: Any) -> Any:
    """A property that leaves the simulation as it is."""
    return kind(
        name=name,
        description=description,
        options=set(),
        override={"LIBRARY_OVERRIDABLE"},
        **arguments,
    )
