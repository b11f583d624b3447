"""Every builder of the scene library, for checks that must hold on all of them."""

from __future__ import annotations

import inspect
from collections.abc import Callable

from . import (
    bounces,
    contacts,
    conveyors,
    examples,
    glued,
    joints,
    logos,
    machines,
    piles,
    pours,
    ragdolls,
    reflections,
    rigs,
    slow_motion,
)

_MODULES = (
    *(bounces, contacts, conveyors, examples, joints, machines, piles, reflections, rigs),
    *(glued, logos, pours, ragdolls, slow_motion),
)
_PARTS_OF_SCENES = (
    conveyors.path_through,
    *(glued.beam, glued.breached_wall, glued.glue, glued.shot, glued.tower, glued.wall),
    joints.hang,
    pours.example,
    ragdolls.stairs,
    piles.pit_walls,
    reflections.reflect,
)
_TOO_LARGE = (glued.undermined_tower, glued.wrecked_wall)
BUILDERS: dict[str, Callable[..., object]] = {
    f"{module.__name__.rpartition('.')[2]}.{name}": function
    for module in _MODULES
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__
    and not name.startswith("_")
    and next(iter(inspect.signature(function).parameters), None) == "stage"
    and function not in (*_PARTS_OF_SCENES, *_TOO_LARGE)
}
