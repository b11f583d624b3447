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
    """Whether it or a parent has keys, NLA strips, drivers or constraints."""
    return (
        has_animation(obj) or _is_led(obj) or (obj.parent is not None and is_animated(obj.parent))
    )


def may_move(obj: bpy.types.Object) -> bool:
    return Dependencies().may_move(obj)


def may_resize(obj: bpy.types.Object) -> bool:
    return Dependencies().may_resize(obj)


def _is_led(obj: bpy.types.Object) -> bool:
    """By a constraint, or by a bone, a vertex or the path of its parent."""
    if (parent := obj.parent) is None or len(obj.constraints):
        return bool(len(obj.constraints))
    return obj.parent_type != "OBJECT" or (parent.type == "CURVE" and parent.data.use_path)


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

    def __init__(self) -> None:
        self._paths: dict[bpy.types.Object, set[str]] = {}

    def may_move(self, obj: bpy.types.Object) -> bool:
        """Like `is_animated`, but Collide's settings do not count, nor a parent's other bones."""
        if self._own_paths(obj) or _is_led(obj):
            return True
        return any(_is_led(each) or self._own_paths(each) - {"pose"} for each in ancestors(obj))

    def may_resize(self, obj: bpy.types.Object) -> bool:
        """Whether keys or drivers set its scale, or a parent's."""
        return any(
            self._own_paths(each) & {"scale", "delta_scale"} for each in (obj, *ancestors(obj))
        )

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

    def _own_paths(self, obj: bpy.types.Object) -> set[str]:
        """Their first parts. An imported character has scores of clips, which are slow to read."""
        if obj.animation_data is None:
            return set()
        if obj not in self._paths:
            paths = (path for path in nla.animated_paths(obj) if not nla.is_setting(path))
            self._paths[obj] = {path.partition(".")[0] for path in paths}
        return self._paths[obj]

    @cached_property
    def _uses(self) -> defaultdict[bpy.types.ID, list[bpy.types.ID]]:
        uses = defaultdict(list)
        for used, users in bpy.data.user_map().items():
            lasting = original_of(used) if isinstance(used, bpy.types.Scene) else used
            for user in users:
                uses[user].append(lasting)
        return uses
