"""Scenes with emitters."""

from __future__ import annotations

import math

import bpy

from ..host.tools import pouring
from . import meshes
from .stage import Stage
from .studio import PAPER, paint, paint_rainbow, shoot

_WIDTH = 0.014  # m, of a sweet
_PACKING = 0.6  # share of a heap that is sweets


def sweet_jar(
    stage: Stage, count: int = 1000, seconds: float = 4.0, thickness: float = _WIDTH
) -> bpy.types.Object:
    """A jar that so many sweets fill to its shoulder. Thinner than wide, they are lentils."""
    volume = count * math.pi / 6.0 * _WIDTH**2 * thickness / _PACKING
    radius = (volume / (1.8 * math.pi)) ** (1.0 / 3.0)
    profile = [(0.0, 0.0), (0.9, 0.0), (1.0, 0.1), (1.0, 2.0), (0.8, 2.3), (0.8, 2.5)]
    jar = stage.collider(meshes.lathe("Jar", profile).scaled(radius))
    table = stage.collider(meshes.plane(200.0 * radius, 200.0 * radius), (0.0, 0.0, -0.01 * radius))
    sweet = meshes.ball(_WIDTH / 2.0).scaled((1.0, 1.0, thickness / _WIDTH))
    sweets = [stage.prop(sweet, (2.0 * _WIDTH * place, 0.0, -radius)) for place in range(6)]
    spout = stage.prop(
        meshes.lathe("Spout", [(0.0, 0.0), (0.5 * radius, 0.0)]), (0, 0, 3.2 * radius)
    )
    spout.display_type, spout.hide_render = "WIRE", True

    chosen = {"frame_end": round(stage.frame_at(seconds)), "rate": count / seconds}
    settings = pouring.suggest(stage.scene, spout, sweets, chosen)
    pour = pouring.add_pour(spout, sweets, settings | {"spin": 10.0, "size_variation": 0.1})
    pour.collide.use_density, pour.collide.friction = True, 0.3
    stage.scene.collection.objects.link(pour)
    stage.objects.append(pour)

    paint([table], PAPER)
    paint_rainbow(sweets)
    _glaze(jar)
    shoot(stage, (0.0, 0.0, 1.6 * radius), (0.0, -9.5 * radius, 3.0 * radius))
    return pour


def example(stage: Stage) -> None:
    sweet_jar(stage)
    stage.scene.render.use_motion_blur = True


def _glaze(obj: bpy.types.Object) -> None:
    tint, opacity = (0.75, 0.9, 0.95), 0.15
    paint([obj], tint)
    material = obj.active_material
    material.diffuse_color = (*tint, opacity)  # type: ignore[assignment]
    material.surface_render_method = "BLENDED"
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Alpha"].default_value, shader.inputs["Roughness"].default_value = opacity, 0.05
