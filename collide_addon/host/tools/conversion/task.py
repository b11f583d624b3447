"""Decides which objects are converted, and runs the steps of a conversion."""

from __future__ import annotations

import bpy

from ...live import sessions
from ...reading.changes import layer_of, objects_in_play
from . import table
from .bodies import convert_bodies
from .removal import remove_bodies
from .report import Report
from .world import convert_world


def simulated_objects(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Blender's own rigid bodies: those in the world's collection."""
    world = scene.rigidbody_world
    members = world.collection.all_objects if world and world.collection else ()
    return [obj for obj in members if obj.rigid_body]


def convert(context: bpy.types.Context, keep_origin: bool = True) -> tuple[int, list[str]]:
    """Gives the number of objects converted, and a line for each kind of difference."""
    scene, report = context.scene, Report()
    simulated = simulated_objects(scene)
    objects = _convertible(scene, simulated, report)
    if objects:
        keep_world = len(objects) < len(simulated)
        with sessions.suspended(scene):
            _bring_into_play(scene, objects, report)
            _report_others(scene, set(simulated), report)
            convert_world(scene, keep_world, report)
            convert_bodies(scene, objects, keep_origin, report)
            remove_bodies(context, objects, keep_world)
    return len(objects), report.lines()


def _convertible(
    scene: bpy.types.Scene, objects: list[bpy.types.Object], report: Report
) -> list[bpy.types.Object]:
    others = (each for each in bpy.data.scenes if each != scene)
    sharers = {obj: each for each in others for obj in simulated_objects(each)}
    found = []
    for obj in objects:
        if obj.library or obj.override_library:
            report.add("Linked from a library, so not converted", obj)
        elif obj in sharers:  # its Rigid Body would be freed under that scene's world
            reason = f"Also simulated in the scene {sharers[obj].name}, so not converted"
            report.add(f"{reason}; make it single user first", obj)
        else:
            found.append(obj)
    return found


def _bring_into_play(
    scene: bpy.types.Scene, objects: list[bpy.types.Object], report: Report
) -> None:
    """Blender also simulates objects that no view layer has."""
    in_scene, in_play = set(scene.objects), set(objects_in_play(scene))
    for obj in objects:
        if obj not in in_scene:
            scene.collection.objects.link(obj)
            obj.hide_set(True, view_layer=layer_of(scene))
            obj.hide_render = True
            report.add("Was only in the world's collection, and is now in the scene, hidden", obj)
        elif obj not in in_play:
            report.add("Takes no part while its collection is excluded", obj)


def _report_others(
    scene: bpy.types.Scene, simulated: set[bpy.types.Object], report: Report
) -> None:
    constraints = scene.rigidbody_world.constraints
    for obj in dict.fromkeys([*scene.objects, *(constraints.all_objects if constraints else ())]):
        if constraint := obj.rigid_body_constraint:
            kind = constraint.bl_rna.properties["type"].enum_items[constraint.type].name
            report.add("Collide has no joints, so these constraints do nothing", obj, kind)
            table.carry_over(table.CONSTRAINT, constraint, table.values_of(constraint), report)
        if obj in simulated:
            continue
        if obj.rigid_body:
            report.add("Not in the world's collection, so neither simulated nor converted", obj)
        if obj.collide.role != "NONE":
            report.add("Already in Collide, and now under the converted world's settings", obj)
