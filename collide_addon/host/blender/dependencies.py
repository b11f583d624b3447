"""What an object's transform and geometry depend on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import bpy

from . import geometry, nla
from .scratch_scene import original_of

Key = tuple[str, str]  # a data-block's type and name, which is all that its evaluated copy tells

_IRRELEVANT = frozenset({"MATERIAL", "WORLD", "LIBRARY"})


def key_of(block: bpy.types.ID) -> Key:
    return block.id_type, block.name


def has_animation(block: bpy.types.ID) -> bool:
    animation = getattr(block, "animation_data", None)
    return animation is not None and bool(
        animation.action or len(animation.drivers) or len(animation.nla_tracks)
    )


def is_animated(obj: bpy.types.Object) -> bool:
    """Whether keys, NLA strips, drivers, constraints or a parent may move the object."""
    return has_animation(obj) or bool(len(obj.constraints)) or _is_carried(obj)


def may_move(obj: bpy.types.Object) -> bool:
    """Like `is_animated`, but keys and drivers on Collide's own settings do not count."""
    if not has_animation(obj) or not all(map(nla.is_setting, nla.animated_paths(obj))):
        return is_animated(obj)
    return bool(len(obj.constraints)) or _is_carried(obj)


def may_resize(obj: bpy.types.Object) -> bool:
    """Whether keys or drivers set its scale, or a parent's."""
    owners = filter(has_animation, (obj, *ancestors(obj)))
    return any(nla.animated_paths(each) & {"scale", "delta_scale"} for each in owners)


def _is_carried(obj: bpy.types.Object) -> bool:
    parent = obj.parent
    if parent is None:
        return False
    follows_path = parent.type == "CURVE" and parent.data.use_path
    return obj.parent_type != "OBJECT" or follows_path or is_animated(parent)


def _driver_targets(scene: bpy.types.ID) -> list[bpy.types.ID]:
    drivers = scene.animation_data.drivers if scene.animation_data else ()
    variables = (variable for curve in drivers for variable in curve.driver.variables)
    return [target.id for each in variables for target in each.targets if target.id]


def ancestors(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The nearest first."""
    found = []
    while (obj := obj.parent) is not None:
        found.append(obj)
    return found


class Dependencies:
    """Answers for the file as it is now. It asks Blender only if an object is not plain."""

    def of_transform(self, obj: bpy.types.Object) -> set[bpy.types.ID]:
        return self.closure([obj]) if is_animated(obj) else {obj, *ancestors(obj)}

    def of_geometry(self, obj: bpy.types.Object) -> set[bpy.types.ID]:
        return {obj.data} if geometry.is_plain_mesh(obj) else self.closure([obj])

    def closure(self, blocks: Iterable[bpy.types.ID]) -> set[bpy.types.ID]:
        found, scenes, pending = set(), set(), list(blocks)
        while pending:
            block = pending.pop()
            if block.id_type == "SCENE":  # a driver's target; a scene uses nearly everything
                if block not in scenes:
                    scenes.add(block)
                    pending += [used for used in self._uses[block] if used.id_type == "ACTION"]
                    pending += _driver_targets(block)
            elif block not in found and block.id_type not in _IRRELEVANT:
                found.add(block)
                pending += self._uses[block]
        return found

    @cached_property
    def _uses(self) -> defaultdict[bpy.types.ID, list[bpy.types.ID]]:
        uses = defaultdict(list)
        for used, users in bpy.data.user_map().items():
            lasting = original_of(used) if isinstance(used, bpy.types.Scene) else used
            for user in users:
                uses[user].append(lasting)
        return uses
