"""Makes a stage fit to be seen: materials, light and a camera."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Iterable, Sequence

import bpy
from mathutils import Vector

from .stage import Stage

Colour = tuple[float, float, float]  # linear
PAPER: Colour = (0.8, 0.78, 0.74)
INK: Colour = (0.03, 0.035, 0.05)
STEEL: Colour = (0.6, 0.63, 0.68)
WOOD: Colour = (0.3, 0.13, 0.05)


def paint(objects: Iterable[bpy.types.Object], colour: Colour, metallic: bool = False) -> None:
    """Gives the objects one new material, leaving others that share their meshes alone."""
    material = bpy.data.materials.new("Metal" if metallic else "Paint")
    material.diffuse_color = (*colour, 1.0)  # type: ignore[assignment]
    material.metallic, material.roughness = float(metallic), 0.25 if metallic else 0.45
    if material.node_tree is None:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Metallic"].default_value = material.metallic
    shader.inputs["Roughness"].default_value = material.roughness
    for obj in objects:
        if not obj.data.materials:
            obj.data.materials.append(None)
            obj.data.shade_smooth()
            obj.data.set_sharp_from_angle(angle=math.radians(50.0))
        obj.material_slots[0].link = "OBJECT"
        obj.material_slots[0].material = material


def paint_rainbow(objects: Sequence[bpy.types.Object], shades: int = 12) -> None:
    shades = min(shades, len(objects))
    for shade in range(shades):
        first, end = (len(objects) * place // shades for place in (shade, shade + 1))
        paint(objects[first:end], colorsys.hsv_to_rgb(0.85 * shade / shades, 0.9, 0.85))


def shoot(stage: Stage, target: Sequence[float], offset: Sequence[float]) -> None:
    """Adds a sky, a sun, and a camera that looks at `target` from `offset` away."""
    scene = stage.scene
    reach = Vector(offset) * stage.length
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location = Vector(target) * stage.length + reach
    scene.camera.rotation_euler = reach.to_track_quat("Z", "Y").to_euler()
    lens = scene.camera.data
    lens.clip_start, lens.clip_end = reach.length / 20.0, reach.length * 20.0

    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.location = scene.camera.location + Vector((0.0, 0.0, reach.length))
    sun.rotation_euler = (0.6, 0.0, -0.7)
    sun.data.energy, sun.data.angle = 2.2, 0.2
    for obj in (scene.camera, sun):
        scene.collection.objects.link(obj)

    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = PAPER
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.4, 0.43, 0.5, 1.0)
    scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
