"""Random sequences of renaming, NLA, drivers, constraints, parenting and joining, around bakes.

The same actions are first done to a scene that is never previewed or baked, which is the reference.
Set COLLIDE_RANDOM_SESSIONS for a longer hunt.
"""

import os
import random

import bpy
import numpy as np
import pytest

from collide_addon.host.blender import actions, dependencies, nla
from collide_addon.host.overrides import bake_record
from collide_addon.host.overrides.drivers import drivers_of
from tests.host.support import (
    drifter,
    drive,
    empty,
    key_linear,
    notes,
    push_down,
    reopen,
    select_only,
)

SESSIONS = int(os.environ.get("COLLIDE_RANDOM_SESSIONS", "4")) * 5
STEPS = 25
FRAMES = (1, 3, 9, 12)
DRIVEN = ("location", "rotation_euler", "delta_location", "delta_rotation_euler")


def build():
    bpy.ops.wm.read_homefile(use_empty=True)
    for number in range(5):
        body = drifter(location=(4 * number, 0, 1), rotation=(0.2, 0.1, number / 3))
        body.collide.groups = [False] * len(body.collide.groups)
        body.collide.velocity.y += number
        if number % 2:
            body.collide.start_frame = 4
        body["number"] = number
    mover = empty(scale=(2, 2, 2))
    key_linear(mover, "location", {1: (0, 1, 0), 12: (3, 0, 0)})
    bpy.ops.object.armature_add(location=(0, 0, 1))
    bpy.context.object.pose.bones[0].location = (1, 0, 0)
    for number, obj in enumerate((empty(location=(0, 0, 2)), mover, bpy.context.object), start=5):
        obj["number"] = number
    bpy.context.scene.frame_end = FRAMES[-1]


def everything():
    return sorted(
        (obj for obj in bpy.data.objects if "number" in obj), key=lambda obj: obj["number"]
    )


def bodies():
    return [obj for obj in everything() if obj.type == "MESH"]


def props():
    return [obj for obj in everything() if obj.type != "MESH"]


def is_still(obj):
    return not dependencies.is_animated(obj)


# What may be done at any time. Each draws the same numbers whatever the state of the bake.


def rename(chance, body):
    things = [body, body.data, *body.constraints, *props(), props()[-1].data.bones[0]]
    chance.choice(things).name = f"Имя {chance.randrange(10**6)}"


def reorder_constraints(chance, body):
    if len(body.constraints) > 1:
        body.constraints.move(0, len(body.constraints) - 1)


def add_constraint(chance, body):
    added = body.constraints.new(chance.choice(["COPY_LOCATION", "COPY_ROTATION"]))
    added.target, added.influence = chance.choice(props()), chance.choice([0.5, 1.0])
    added.space_subtarget = str(chance.random())  # or two might differ in nothing but their names
    added.enabled = chance.random() < 0.7
    return added


def remove_constraint(chance, body):
    if len(body.constraints):
        removed = chance.choice(body.constraints[:])
        if not any(removed.name in path for path in nla.animated_paths(body)):
            body.constraints.remove(removed)


def add_driver(chance, body):
    drive(body, chance.choice(DRIVEN), f"frame / {chance.randrange(9, 30)}", chance.randrange(3))


def key_colour(chance, body):
    body.keyframe_insert("color", frame=chance.randrange(12))


# What is done only between bakes: to a baked body, these would mean something else.


def key_a_constraint(chance, body):
    if nla.solo_track(body):  # a silenced channel keeps whatever value it last had
        return
    added = add_constraint(chance, body)
    for path in chance.sample(["enabled", "influence"], chance.choice([1, 2])):
        added.keyframe_insert(path, frame=1)


def throw(chance, body):
    if not nla.solo_track(body):
        key_linear(body, "location", {1: (chance.random(), 0, 1), 9: (1, chance.random(), 2)})


def push_own_action_down(chance, body):
    solo = chance.random() < 0.5 and not nla.tracks_of(body)
    if actions.curves_of(body):
        track = push_down(body)
        if solo:
            track.is_solo = True


def parent(chance, body):
    target = chance.choice(everything())
    if target != body and body not in dependencies.ancestors(target):
        if target.type == "ARMATURE" and body.parent is None:
            bone = target.data.bones[0].name
            body.parent, body.parent_type, body.parent_bone = target, "BONE", bone
        elif is_still(target) and is_still(body):
            select_only(target, body)
            bpy.ops.object.parent_set(keep_transform=chance.random() < 0.5)
        elif body.parent is None and target.type == "EMPTY":
            body.parent = target


def clear_parent(chance, body):
    if body.parent and is_still(body):
        select_only(body)
        bpy.ops.object.parent_clear(type=chance.choice(["CLEAR", "CLEAR_KEEP_TRANSFORM"]))


def apply_transform(chance, body):
    if all(map(is_still, (body, *body.children))):
        select_only(body)
        bpy.ops.object.transform_apply(location=chance.random() < 0.5)


def join(chance, body):
    other = chance.choice(bodies())
    is_free = other != body and not other.children and len(bodies()) > 3
    if is_free and is_still(body) and is_still(other):
        select_only(body, other)
        bpy.ops.object.join()


ANY_TIME = (rename, rename, reorder_constraints, add_constraint, remove_constraint, add_driver)
BETWEEN_BAKES = (
    *(key_colour, key_a_constraint, throw, push_own_action_down),
    *(parent, parent, clear_parent, apply_transform, join, join),
)


def poses(frames=FRAMES):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        for body in bodies():
            found += [(body.matrix_world @ vertex.co)[:] for vertex in body.data.vertices]
    return np.array(found)


def rigging():
    bpy.context.scene.frame_set(1)
    return [
        [
            (obj.parent and obj.parent["number"], obj.parent_bone),
            [(each.name, each.enabled, each.influence) for each in obj.constraints],
            sorted(
                (d.data_path, d.array_index, d.driver.expression, d.mute) for d in drivers_of(obj)
            ),
            [(each.mute, each.is_solo, len(each.strips)) for each in nla.tracks_of(obj)],
            sorted({curve.data_path for curve in actions.curves_of(obj)}),
            sorted(set(obj.keys()) - {"collide"}),
        ]
        for obj in bodies()
    ]


def is_baked():
    return any(map(bake_record.is_baked, bodies()))


def interfere(chance, folder):
    """What the reference never sees."""
    choice = chance.choice(["scrub", "scrub", "bake", "bake", "push down", "reopen", "undo"])
    if choice == "bake":
        bpy.ops.collide.bake()
    elif choice == "push down" and is_baked():
        body = chance.choice(bodies())
        if body.animation_data.action is not None:
            push_down(body)
    elif choice == "reopen":
        reopen(folder)
    elif choice == "undo":
        bpy.ops.ed.undo_push()
        bpy.context.scene.frame_set(chance.choice(FRAMES))
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
    bpy.context.scene.frame_set(chance.choice(FRAMES))


def act(seed, meddle):
    build()
    chance, log = random.Random(seed), []
    for step in range(STEPS):
        action = chance.choice(ANY_TIME + BETWEEN_BAKES)
        meddle(action)
        log.append(action.__name__)
        action(random.Random(f"{seed} {step}"), chance.choice(bodies()))
    return log


@pytest.mark.parametrize("seed", range(SESSIONS))
def test_previews_and_bakes_leave_the_users_rigging_alone(seed, tmp_path):
    act(seed, lambda _: bpy.context.scene.frame_set(1))
    expected = poses(), rigging()
    chance = random.Random(f"meddling {seed}")

    def meddle(action):
        interfere(chance, tmp_path)
        if is_baked() and action in BETWEEN_BAKES:
            bpy.ops.collide.clear_bake()

    log = act(seed, meddle)
    assert "at frame" not in notes(), log
    bpy.ops.collide.bake()
    np.testing.assert_allclose(poses(), expected[0], atol=2e-3, err_msg=str(log))
    bpy.ops.collide.clear_bake()
    np.testing.assert_allclose(poses(), expected[0], atol=2e-3, err_msg=str(log))
    assert rigging() == expected[1], log
