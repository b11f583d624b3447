"""Typical values for a few materials."""

from __future__ import annotations

from typing import NamedTuple

import bpy


class Material(NamedTuple):
    density: float  # kg/m³
    bounce: float
    friction: float


# Bounce and friction depend on both surfaces. These are round figures for a hard, dry floor.
MATERIALS = {
    "RUBBER": Material(1100.0, 0.85, 1.0),
    "STEEL": Material(7850.0, 0.6, 0.35),
    "WOOD": Material(650.0, 0.4, 0.5),
    "GLASS": Material(2500.0, 0.7, 0.25),
    "STONE": Material(2600.0, 0.2, 0.7),
    "PLASTIC": Material(1050.0, 0.55, 0.35),
    "ICE": Material(917.0, 0.15, 0.02),
    "BRICK": Material(1900.0, 0.1, 0.7),
    "CONCRETE": Material(2400.0, 0.1, 0.7),
}
# m/s: round figures for the landing at which a glued thing starts to break.
BREAK_SPEEDS = {"GLASS": 1.5, "WOOD": 8.0, "BRICK": 3.0, "CONCRETE": 5.0}


def apply_material(obj: bpy.types.Object, material: Material, only_density: bool) -> None:
    settings = obj.collide
    settings.use_density, settings.density = True, material.density
    if not only_density:
        settings.bounce, settings.friction = material.bounce, material.friction
