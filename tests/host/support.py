"""Small scenes whose motion is known without a simulation."""

import math

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from collide_addon.host.blender import actions, nla
from collide_addon.host.live import sessions
from collide_addon.host.overrides.drivers import drivers_of

VELOCITY, SPIN = Vector((1.0, 2.0, -0.5)), Vector((0.5, -1.0, 2.0))
CHANNELS = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
    "matrix_parent_inverse",
)


def add(primitive, role=None, **arguments):
    getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(**arguments)
    obj = bpy.context.object
    if role:
        obj.collide.role = role
    return obj


def empty(**settings):
    obj = bpy.data.objects.new("Empty", None)
    bpy.context.scene.collection.objects.link(obj)
    for name, value in settings.items():
        setattr(obj, name, value)
    return obj


def drifter(**arguments):
    """A cube in a scene of straight paths and constant spin."""
    bpy.context.scene.collide.motion = "REFLECT"
    bpy.context.scene.frame_end = 50
    obj = add("cube", "DYNAMIC", **arguments)
    obj.collide.velocity, obj.collide.spin = VELOCITY, SPIN
    return obj


def dropped_ball(height=2.0):
    """A ball of radius 1, and the floor."""
    bpy.context.scene.frame_end = 50
    floor = add("plane", "COLLIDER", size=20)
    return add("ico_sphere", "DYNAMIC", location=(0, 0, height)), floor


def drifted(start, seconds, velocity=VELOCITY, spin=SPIN):
    """Where a drifter is, whose centre of mass is its origin."""
    turn = Quaternion(Vector(spin) * seconds).to_matrix()
    place = Matrix.Translation(start.translation + Vector(velocity) * seconds)
    return place @ (turn @ start.to_3x3()).to_4x4()


def at(frame, obj):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1.0)
    return obj.matrix_world.copy()


def now(obj):
    bpy.context.view_layer.update()
    return obj.matrix_world.copy()


def assert_same(first, second, tolerance=1e-4):
    np.testing.assert_allclose(np.array(first), np.array(second), rtol=0, atol=tolerance)


def channels(obj):
    return {name: np.array(getattr(obj, name)).tolist() for name in CHANNELS}


def description():
    """All that a bake could leave behind, at the first frame."""
    bpy.context.scene.frame_set(1)
    objects = {
        obj.name: [
            [getattr(obj, name)[:] for name in ("location", "rotation_euler", "scale")],
            [obj.delta_location[:], obj.delta_rotation_euler[:], obj.delta_scale[:]],
            [obj.rotation_quaternion[:], obj.rotation_axis_angle[:], obj.rotation_mode],
            [
                obj.parent,
                obj.parent_type,
                obj.parent_bone,
                obj.matrix_parent_inverse.copy(),
                obj.matrix_world.copy(),
            ],
            [(each.enabled, each.influence) for each in obj.constraints],
            [(each.data_path, each.mute, len(each.modifiers)) for each in drivers_of(obj)],
            [(each.mute, each.is_solo, len(each.strips)) for each in nla.tracks_of(obj)],
            obj.animation_data and obj.animation_data.action_blend_type,
            actions.assigned_action(obj),
            [actions.curve_contents(curve) for curve in actions.curves_of(obj)],
            sorted(set(obj.keys()) - {"collide", "collide_fit"}),
        ]
        for obj in bpy.data.objects
    }
    return objects, {action.name: action.users for action in bpy.data.actions}


def push_down(obj):
    """As the NLA editor's button does. Gives the new track."""
    animation = obj.animation_data
    action, slot = actions.assigned_action(obj)
    track = animation.nla_tracks.new()
    strip = track.strips.new("Strip", int(action.frame_range[0]), action)
    if slot != actions.BEFORE_SLOTS:
        strip.action_slot = animation.action_slot
    animation.action = None
    return track


def drive(owner, path, expression, index=-1):
    curve = owner.driver_add(path, index)
    curve.driver.expression = expression
    return curve


def key_linear(obj, path, keys):
    for frame in sorted(keys, reverse=True):
        owner, _, name = path.rpartition(".")
        setattr(obj.path_resolve(owner) if owner else obj, name, keys[frame])
        obj.keyframe_insert(path, frame=frame)
    for curve in actions.curves_of(obj):
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def select_only(*objects):
    bpy.context.view_layer.objects.active = objects[0]  # which also brings the list up to date
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)


def notes():
    """All that the panel says, once the scene has been simulated."""
    sessions.wait(bpy.context.scene)
    return "\n".join(note.text for note in sessions.status(bpy.context.scene).notes)


def reopen(folder, name="scene.blend"):
    path = str(folder / name)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    return bpy.context.scene
