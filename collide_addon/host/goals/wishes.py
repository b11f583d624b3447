"""Goals as the user states them, and as a search takes them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.goals.problem import ANY, FACE, GOAL, IMPACT, POINT, POSE, zenith_of
from ...engine.maths.arrays import directions
from ...engine.model import NO_EMITTER
from ..blender import dependencies, matrices
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import timeline_of
from ..errors import CollideError
from ..overrides import bake_record
from ..ragdolls import rigs
from ..reading import changes
from ..simulation.result import Result

KINDS = {"POINT": POINT, "FACE": FACE, "POSE": POSE, "IMPACT": IMPACT}
_REST, _REST_SHARE = 0.25, 0.1  # s for which a body must be seen to rest, or share of the range
Numbers = Sequence[float] | np.ndarray


class Wish(NamedTuple):
    """One goal. IMPACT asks that the impact after `bounces` others be at the position."""

    obj: bpy.types.Object
    kind: str  # of KINDS
    position: Numbers = (0.0, 0.0, 0.0)
    rotation: Numbers = (1.0, 0.0, 0.0, 0.0)
    up: Numbers = (0.0, 0.0, 1.0)  # in the object's coordinates
    frame: float | None = None
    bounces: int | None = None
    thrown: bpy.types.Object | None = None  # whose start is to change, if not its own


def has_goal(obj: bpy.types.Object) -> bool:
    """This adds no settings to an object that has none."""
    has_settings = changes.role_of(obj) != "NONE" and obj.collide.is_property_set("goal")
    return has_settings and obj.collide.goal.type != "NONE"


def with_goals(
    scene: bpy.types.Scene, selected: Sequence[bpy.types.Object]
) -> list[bpy.types.Object]:
    """Those whose goals the selected bodies' starts are to reach."""
    chosen = set(selected)
    owners = (obj for obj in scene.objects if has_goal(obj))
    return [obj for obj in owners if obj in chosen or obj.collide.goal.thrown in chosen]


def wish_of(
    scene: bpy.types.Scene, obj: bpy.types.Object, may_evaluate: bool = True
) -> Wish | None:
    """From its settings. Drawing may not evaluate, and gets None if it takes that."""
    goal = obj.collide.goal
    wish = Wish(obj, goal.type, up=goal.up[:], thrown=goal.thrown)
    if goal.type == "FACE":
        return wish
    if goal.type == "POINT":
        frame, bounces = (goal.frame if goal.use_frame else None), goal.bounces
        wish = wish._replace(frame=frame, bounces=bounces if goal.use_bounces else None)
    if (target := goal.target) is None:
        raise CollideError(f"{obj.name} has a goal with no target")
    if any(
        changes.role_of(each) == "DYNAMIC" for each in (target, *dependencies.ancestors(target))
    ):
        raise CollideError(f"{obj.name} has a target that the simulation moves: {target.name}")
    world = matrices.still_world(target)
    if dependencies.is_animated(target):
        if goal.type == "POINT" and wish.frame is None and dependencies.may_move(target):
            raise CollideError(f"{obj.name} has a target that moves, so its goal needs a frame")
        if not may_evaluate:
            return None
        with changes.own_writes(scene), ScratchScene(scene, [target], geometry=False) as scratch:
            scratch.go(timeline_of(scene).end if wish.frame is None else wish.frame)
            world = scratch.evaluated(target).matrix_world.copy()
    split = matrices.split(stacked := matrices.stack([world]), np.array(target.scale))
    if not np.isfinite(stacked).all() or (goal.type == "POSE" and not split.usable[0]):
        raise CollideError(f"{obj.name} has a target whose transform is flat, NaN or infinite")
    return wish._replace(position=stacked[0, :3, 3], rotation=split.rotations[0])


def check_body(obj: bpy.types.Object, is_thrown: bool, may_be_baked: bool = False) -> None:
    """Raises CollideError unless it is one body, whose start can be changed if it `is_thrown`."""
    settings = obj.collide
    reasons = {
        "is not a dynamic body": settings.role != "DYNAMIC",
        "is a crowd or a pour, which cannot have a goal": settings.use_instances,
        "is a ragdoll, which cannot have a goal": rigs.is_ragdoll(obj),
        "is baked; clear the bake first": bake_record.is_baked(obj) and not may_be_baked,
        "is linked from another file; make a library override": is_thrown and obj.library,
        "starts on a hit, so choose a Thrown body for its goal": is_thrown
        and settings.start_on_hit,
    }
    if reason := next((text for text, applies in reasons.items() if applies), None):
        raise CollideError(f"{obj.name} {reason}")


def body_of(result: Result, obj: bpy.types.Object) -> int:
    bodies = result.bodies_of(obj)
    if len(bodies) != 1 or result.snapshot.bodies["emitter"][bodies[0]] != NO_EMITTER:
        raise CollideError(f"{obj.name} is not one body of the simulation")
    return bodies[0]


def last_tick(result: Result) -> int:
    return math.ceil(result.clock.ticks(result.frame_end - result.frame_start))


def goal_table(result: Result, wishes: Sequence[Wish]) -> np.ndarray:
    """With every field but `start`."""
    goals, last = np.zeros(len(wishes), GOAL), last_tick(result)
    goals["rests_by"] = last - min(_REST / result.run.snapshot.frame_duration, _REST_SHARE * last)
    for goal, wish in zip(goals, wishes):
        name, settings = wish.obj.name, wish.obj.collide.goal
        goal["kind"], goal["body"] = KINDS[wish.kind], body_of(result, wish.obj)
        goal["position"], goal["rotation"] = wish.position, wish.rotation
        # It is the normal of a side, which uneven scale turns the other way than a point.
        goal["up"] = directions(np.linalg.solve(result.linears[goal["body"]].T, wish.up))
        goal["tick"], goal["bounces"] = ANY, ANY if wish.bounces is None else wish.bounces
        is_pose = wish.kind == "POSE"
        goal["distance"] = settings.pose_tolerance if is_pose else settings.point_tolerance
        goal["angle"] = settings.angle_tolerance if is_pose else settings.face_tolerance
        if wish.frame is not None:
            if not result.frame_start <= wish.frame <= result.frame_end:
                raise CollideError(
                    f"{name} has a goal at frame {wish.frame:g}, outside the simulation's "
                    f"{result.frame_start} to {result.frame_end}"
                )
            goal["tick"] = result.clock.ticks(wish.frame - result.frame_start)
        if wish.kind == "FACE" and not abs(np.linalg.norm(goal["up"]) - 1.0) < 0.5:
            raise CollideError(f"{name} has a goal whose Up is no direction")
        is_weightless = result.snapshot.reflect_only or not zenith_of(result.snapshot).any()
        if wish.kind in ("FACE", "POSE") and is_weightless:
            raise CollideError(f"{name} cannot come to rest: that needs gravity and Physics motion")
    return goals
