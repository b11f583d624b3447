"""What becomes of each property of Blender's rigid bodies, constraints and world.

To carry over one more, change its row here. If it is not a plain copy, add its rule to the module
for its owner.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import bpy

from .report import Report


class Copied(NamedTuple):
    target: str  # Collide's setting
    translate: Callable[[Any], Any] | None = None


class Derived(NamedTuple):
    """Together with other properties, it decides that setting or a line of the report."""

    target: str


class Dropped(NamedTuple):
    """It is reported unless it has the value that Blender gives it at first."""

    initial: Any
    difference: str


Table = Mapping[str, Copied | Derived | Dropped]

SLEEP = "Deactivation gives way to Collide's own rule for sleep"
_SOLVER = "Collide has Quality in place of the solver's settings"
_CACHE = "Collide has no cache to set up"
_WEIGHTS = "Force fields now act in full, without Field Weights"
_UNKNOWN = "Settings that Collide does not know"
_BAKE = "The baked cache is not used; Collide simulates afresh"


def _decay_rate(damping: float) -> float:
    """Blender's damping is the share of speed lost in a second. At 1 it is lost in each step."""
    return -math.log(1.0 - damping) if damping < 1.0 else 240.0  # its usual steps in a second


BODY: Table = {
    "type": Derived("role"),
    "enabled": Derived("role"),
    "kinematic": Derived("role"),
    "mass": Copied("mass"),
    "friction": Copied("friction"),
    "restitution": Copied("bounce"),
    "linear_damping": Copied("linear_damping", _decay_rate),
    "angular_damping": Copied("angular_damping", _decay_rate),
    "collision_collections": Copied("groups"),
    "collision_shape": Derived("include_children"),
    "mesh_source": Derived("shape"),
    "use_deform": Derived("shape"),
    "use_margin": Derived("margin"),
    "collision_margin": Derived("margin"),
    "use_deactivation": Derived("start_on_hit"),
    "use_start_deactivated": Derived("start_on_hit"),
    "deactivate_linear_velocity": Dropped(0.4, SLEEP),
    "deactivate_angular_velocity": Dropped(0.5, SLEEP),
}

WORLD: Table = {
    "collection": Derived("role"),
    "constraints": Derived("joint"),
    "enabled": Copied("preview"),
    "time_scale": Copied("time_scale"),
    "substeps_per_frame": Dropped(10, _SOLVER),
    "solver_iterations": Dropped(10, _SOLVER),
    "use_split_impulse": Dropped(False, _SOLVER),
}

CACHE: Table = {
    "frame_start": Derived("frame_start"),
    "frame_end": Derived("frame_end"),
    "is_baked": Dropped(False, _BAKE),
    "use_external": Dropped(False, _BAKE),
    "frame_step": Dropped(1, _CACHE),
    "index": Dropped(-1, _CACHE),
    "name": Dropped("", _CACHE),
    "filepath": Dropped("", _CACHE),
    "compression": Dropped("NO", _CACHE),  # before Blender 5.0
    "use_disk_cache": Dropped(False, _CACHE),
    "use_library_path": Dropped(True, _CACHE),
}

_FIELD_KINDS = (
    *("force", "vortex", "magnetic", "wind", "curve_guide", "texture", "harmonic", "charge"),
    *("lennardjones", "boid", "turbulence", "drag", "smokeflow"),
)
FIELD_WEIGHTS: Table = {
    "gravity": Derived("gravity"),
    "all": Dropped(1.0, _WEIGHTS),  # but its effect on gravity is kept
    "collection": Dropped(None, _WEIGHTS),
    "apply_to_hair_growing": Dropped(False, _WEIGHTS),
    **dict.fromkeys(_FIELD_KINDS, Dropped(1.0, _WEIGHTS)),
}

_OF_A_CONSTRAINT = (
    *("type", "object1", "object2", "enabled", "disable_collisions", "spring_type"),
    *("use_breaking", "breaking_threshold"),
    *("use_motor_{way}", "motor_{way}_target_velocity", "motor_{way}_max_impulse"),
    *("use_limit_{way}_{axis}", "limit_{way}_{axis}_lower", "limit_{way}_{axis}_upper"),
    *("use_spring_{axis}", "spring_stiffness_{axis}", "spring_damping_{axis}"),
    *("use_spring_ang_{axis}", "spring_stiffness_ang_{axis}", "spring_damping_ang_{axis}"),
)
CONSTRAINT: Table = {
    "use_override_solver_iterations": Dropped(False, _SOLVER),
    "solver_iterations": Dropped(10, _SOLVER),
    **{
        name.format(way=way, axis=axis): Derived("joint")
        for name in _OF_A_CONSTRAINT
        for way in ("lin", "ang")
        for axis in "xyz"
    },
}


def values_of(source: bpy.types.bpy_struct) -> dict[str, Any]:
    """A copy of its properties, which outlasts it."""
    return {prop.identifier: value_of(source, prop.identifier) for prop in source.bl_rna.properties}


def value_of(source: Any, name: str) -> Any:
    value = getattr(source, name)
    return value[:] if getattr(source.bl_rna.properties[name], "is_array", False) else value


def label_of(source: bpy.types.bpy_struct, name: str) -> str:
    properties = source.bl_rna.properties
    return properties[name].name if name in properties else name


def carry_over(
    table: Table, source: bpy.types.bpy_struct, values: Mapping[str, Any], report: Report
) -> None:
    """Deals with the rows that need no rule of their own. `values` stand in for the source's."""
    owner = source.id_data
    for prop in source.bl_rna.properties:
        row, value = table.get(prop.identifier), values[prop.identifier]
        if isinstance(row, Copied):
            value = row.translate(value) if row.translate else value
            setattr(owner.collide, row.target, value)
            if not _is_same(getattr(owner.collide, row.target), value):
                report.add("Out of Collide's range, so set to its limit", owner, prop.name)
        elif isinstance(row, Dropped) and not _is_same(value, row.initial):
            report.add(row.difference, owner, prop.name)
        elif row is None and not prop.is_readonly:  # of a later Blender
            report.add(_UNKNOWN, owner, prop.name)


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, float):
        return math.isclose(first, second, rel_tol=1e-6)
    return bool((first[:] if isinstance(second, tuple) else first) == second)
