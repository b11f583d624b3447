"""Decides which objects are converted, and runs the steps of a conversion."""

from __future__ import annotations

import bpy

from ...live import sessions
from ...reading.changes import layer_of, objects_in_play
from .bodies import convert_bodies
from .constraints import convert_constraints, convertible_constraints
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
            constraints = convertible_constraints(scene, set(objects), report)
            _bring_into_play(scene, list(dict.fromkeys(objects + constraints)), report)
            _report_others(scene, set(simulated), report)
            convert_world(scene, keep_world, report)
            convert_bodies(scene, objects, keep_origin, report)
            convert_constraints(scene, constraints, report)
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
    for obj in scene.objects:
        if obj in simulated:
            continue
        if obj.rigid_body:
            report.add("Not in the world's collection, so neither simulated nor converted", obj)
        if obj.collide.role != "NONE":
            report.add("Already in Collide, and now under the converted world's settings", obj)
