"""Takes drivers off the channels that a preview or a bake sets, and puts them back.

Muting is not enough: on a channel that also has keys, a muted driver races with them, and Blender
now and then shows the previous frame's value. So a driver is parked on a path that leads nowhere.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

import bpy

PARKED = "collide_parked."

WereMuted = Mapping[str, bool]  # by channel


def drivers_of(obj: bpy.types.Object) -> list[bpy.types.FCurve]:
    return list(obj.animation_data.drivers) if obj.animation_data else []


def channel_of(driver: bpy.types.FCurve) -> str:
    return f"{driver.data_path.removeprefix(PARKED)}[{driver.array_index}]"


def park_all(obj: bpy.types.Object, paths: Container[str]) -> dict[str, bool]:
    chosen = [driver for driver in drivers_of(obj) if driver.data_path in paths]
    were_muted = {channel_of(driver): driver.mute for driver in chosen}
    for driver in chosen:
        park(driver)
    return were_muted


def park(driver: bpy.types.FCurve) -> None:
    driver.mute = True  # or Blender would report its path as an error
    driver.data_path = PARKED + driver.data_path


def park_muted(obj: bpy.types.Object, were_muted: WereMuted) -> None:
    """For those that are only muted: by the first release, or by a library override's reload."""
    parked = set(map(channel_of, _parked(obj, were_muted)))
    for driver in drivers_of(obj):
        if driver.mute and channel_of(driver) in were_muted and channel_of(driver) not in parked:
            park(driver)


def unpark(obj: bpy.types.Object, were_muted: WereMuted) -> list[bpy.types.FCurve]:
    """Gives those that are back. One whose channel has since got another driver stays parked."""
    taken = {channel_of(each) for each in drivers_of(obj) if not each.data_path.startswith(PARKED)}
    back = [driver for driver in _parked(obj, were_muted) if channel_of(driver) not in taken]
    for driver in back:
        driver.data_path = driver.data_path.removeprefix(PARKED)
        driver.mute = were_muted[channel_of(driver)]
    return back


def remove_replaced(obj: bpy.types.Object, were_muted: WereMuted) -> None:
    """Call after `unpark`. The user's newer driver replaces the old, as it does in Blender."""
    for driver in _parked(obj, were_muted):
        obj.animation_data.drivers.remove(driver)


def _parked(obj: bpy.types.Object, were_muted: WereMuted) -> list[bpy.types.FCurve]:
    parked = (driver for driver in drivers_of(obj) if driver.data_path.startswith(PARKED))
    return [driver for driver in parked if channel_of(driver) in were_muted]
