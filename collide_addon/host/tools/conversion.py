"""Turns a scene's built-in rigid bodies into Collide's."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

import bpy

from ..blender import actions

_SWITCHES = {"rigid_body.kinematic": False, "rigid_body.enabled": True}  # value when simulated
_NAMES_SHOWN = 5


def convert(context: bpy.types.Context) -> tuple[int, list[str]]:
    """Gives the number of objects converted, and a message for each thing with no counterpart."""
    scene = context.scene
    world = scene.rigidbody_world
    names_by_loss: dict[str, list[str]] = defaultdict(list)
    converted = []
    for obj in scene.objects:
        if obj.rigid_body_constraint:
            names_by_loss["Collide has no joints, so these constraints do nothing"].append(obj.name)
        if obj.rigid_body and (obj.library or obj.override_library):
            names_by_loss["Linked from a library, so not converted"].append(obj.name)
        elif obj.rigid_body:
            converted.append(obj)
            for loss in _convert_body(obj, scene):
                names_by_loss[loss].append(obj.name)
    for obj in _calm_colliders(converted):
        loss = "Bounce lowered, because a pair now uses its larger bounce and not their product"
        names_by_loss[loss].append(obj.name)
    messages = [f"{loss}: {_listed(names)}" for loss, names in names_by_loss.items()]
    if world:
        messages += _convert_world(world, scene)

    for obj in converted:
        with context.temp_override(object=obj, active_object=obj):
            bpy.ops.rigidbody.object_remove()
    if world and not any(obj.rigid_body or obj.rigid_body_constraint for obj in scene.objects):
        bpy.ops.rigidbody.world_remove()
    return len(converted), messages


def _convert_body(obj: bpy.types.Object, scene: bpy.types.Scene) -> Iterator[str]:
    """Copies the settings, and yields what it could not."""
    body, settings = obj.rigid_body, obj.collide
    if _is_compound(obj.parent):
        settings.role = "NONE"
        return
    settings.include_children = _is_compound(obj)
    settings.mass, settings.friction = body.mass, body.friction
    settings.use_density = False
    settings.bounce = min(body.restitution, 1.0)
    settings.linear_damping = _rate(body.linear_damping)
    settings.angular_damping = _rate(body.angular_damping)
    settings.margin = body.collision_margin if body.use_margin else 0.0
    settings.groups = body.collision_collections
    settings.lock_location, settings.lock_rotation = obj.lock_location, obj.lock_rotation
    settings.start_on_hit = body.use_deactivation and body.use_start_deactivated

    curves = {
        c.data_path: c for c in actions.curves_of(obj) if c.data_path.startswith("rigid_body.")
    }
    frames = range(scene.frame_start, scene.frame_end + 1)
    is_free = [body.type == "ACTIVE" and _is_simulated(obj, curves, frame) for frame in frames]
    settings.role = "DYNAMIC" if any(is_free) else "COLLIDER"
    if any(is_free):
        release = is_free.index(True)
        if release:
            settings.start_frame = frames[release - 1]  # the last frame that is still animated
        if not all(is_free[release:]):
            yield "Once released, a body can't go back to its animation"
    if curves.keys() - _SWITCHES.keys():
        yield "Keys on rigid body settings have no effect now"
    if body.collision_shape not in ("MESH", "COMPOUND") and not _is_own_shape(obj):
        yield "Touches with its own surface now, not with a simpler shape"
    if body.collision_shape == "MESH" and body.use_deform:
        yield "Only the start shape of a deforming mesh is used"


def _is_compound(obj: bpy.types.Object | None) -> bool:
    return bool(obj and obj.rigid_body and obj.rigid_body.collision_shape == "COMPOUND")


def _is_simulated(obj: bpy.types.Object, curves: dict[str, bpy.types.FCurve], frame: int) -> bool:
    return all(
        (curves[path].evaluate(frame) > 0.5 if path in curves else obj.path_resolve(path)) == value
        for path, value in _SWITCHES.items()
    )


def _is_own_shape(obj: bpy.types.Object) -> bool:
    """Whether the simpler shape was plainly the mesh itself: a plain box or plane."""
    corners = {tuple(corner) for corner in obj.bound_box}
    is_box = all(tuple(vertex.co) in corners for vertex in obj.data.vertices)  # type: ignore[arg-type]
    return is_box and obj.rigid_body.collision_shape in ("BOX", "CONVEX_HULL")


def _rate(damping: float) -> float:
    """Blender's damping is the share of speed lost in a second; ours is the rate of decay."""
    return -math.log(max(1.0 - damping, 1e-9))


def _calm_colliders(objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """Floors are often given bounce 1 to leave it to the bodies, which here would overrule them."""
    lowest = min((o.collide.bounce for o in objects if o.collide.role == "DYNAMIC"), default=1.0)
    livelier = [o for o in objects if o.collide.role == "COLLIDER" and o.collide.bounce > lowest]
    for obj in livelier:
        obj.collide.bounce = lowest
    return livelier


def _convert_world(world: bpy.types.RigidBodyWorld, scene: bpy.types.Scene) -> Iterator[str]:
    settings = scene.collide
    settings.motion, settings.response = "PHYSICS", "SPHERE"
    settings.time_scale = world.time_scale
    if world.point_cache.frame_start not in (1, scene.frame_start):  # 1 is its untouched default
        settings.use_custom_range = True
        settings.frame_start, settings.frame_end = world.point_cache.frame_start, scene.frame_end
    weights = world.effector_weights
    shares = [
        getattr(weights, p.identifier) for p in weights.bl_rna.properties if p.type == "FLOAT"
    ]
    if weights.collection or any(share != 1.0 for share in shares):
        yield "Field Weights have no counterpart: gravity and force fields act in full"


def _listed(names: list[str]) -> str:
    shown, more = ", ".join(names[:_NAMES_SHOWN]), len(names) - _NAMES_SHOWN
    return f"{shown} and {more:,} more" if more > 0 else shown
