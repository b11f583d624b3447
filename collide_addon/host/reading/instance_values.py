"""The attributes by which a crowd's instances have settings of their own."""

from __future__ import annotations

import re
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.geometry.clean import MeshError
from ...engine.maths import rotations

# The names that stand for each setting, whose range they have. The first that is there counts.
_NAMES = {
    "velocity": ("velocity", "initial_velocity", "linear_velocity", "vel"),
    "spin": ("spin", "angular_velocity"),
    "mass": ("mass",),
    "bounce": ("bounce", "bounciness", "restitution"),
    "friction": ("friction",),
    "start_frame": ("start_frame", "frame_start", "release_frame"),
    "follow": ("follow", "follow_strength"),
}
_PREFIX = "collide_"  # sets a name apart from one that the nodes use for something else
_OF_COLLIDERS = ("bounce", "friction")
# For each type: where Blender keeps its values, their number type, and how many there are.
_LAYOUTS = {
    "FLOAT": ("value", "f4", 1),
    "INT": ("value", "i4", 1),
    "INT8": ("value", "i4", 1),
    "BOOLEAN": ("value", "?", 1),
    "FLOAT2": ("vector", "f4", 2),
    "INT32_2D": ("value", "i4", 2),
    "FLOAT_VECTOR": ("vector", "f4", 3),
    "FLOAT_COLOR": ("color", "f4", 4),
    "BYTE_COLOR": ("color", "f4", 4),
    "QUATERNION": ("value", "f4", 4),
}
_ROUNDING = 1e-6  # share of a limit by which node maths may pass it


class Attribute(NamedTuple):
    name: str  # as the user has spelt it
    kind: str  # Blender's name for its type
    rows: np.ndarray | None  # (instances, numbers), if the type holds any that make sense


Attributes = dict[str, Attribute]  # by the setting's name


def attributes_of(points: bpy.types.Mesh) -> Attributes:
    """Of a mesh with a vertex for each instance."""
    found = {}
    present = {re.sub(r"[ .-]", "_", each.name.lower()): each for each in points.attributes}
    for setting, names in _NAMES.items():
        spellings = (prefix + name for prefix in (_PREFIX, "") for name in names)
        if (attribute := next(filter(None, map(present.get, spellings)), None)) is not None:
            rows = None
            if attribute.data_type in _LAYOUTS:
                field, number, width = _LAYOUTS[attribute.data_type]
                rows = np.empty((len(attribute.data), width), number)
                attribute.data.foreach_get(field, rows.ravel())
            found[setting] = Attribute(attribute.name, attribute.data_type, rows)
    return found


def values_of(
    obj: bpy.types.Object, attributes: Attributes, is_body: np.ndarray, turn: np.ndarray
) -> dict[str, np.ndarray]:
    """One for each body. `turn` is the object's rotation. Raises MeshError for a bad value."""
    settings, values = obj.collide, {}
    for name, attribute in attributes.items():
        if settings.role == "DYNAMIC" or name in _OF_COLLIDERS:
            setting = settings.bl_rna.properties[name]
            rows = _converted(name, attribute, setting.is_array)[is_body]
            values[name] = _checked(attribute.name, rows, np.flatnonzero(is_body), setting)
            if setting.is_array and not settings.use_local_axes:  # nodes work in the object's axes
                values[name] = rotations.rotate(turn, values[name])
    if "start_frame" in values:
        values["start_frame"] = np.rint(values["start_frame"])
    return values


def _converted(name: str, attribute: Attribute, is_vector: bool) -> np.ndarray:
    """As a link between sockets would: a number fills a vector, and a vector gives its mean."""
    spelt, kind, rows = attribute
    if rows is None or (kind == "QUATERNION" and name != "spin"):
        word = {"FLOAT4X4": "matrix"}.get(kind, kind.lower())
        wanted = "vector" if is_vector else "number"
        raise MeshError(f'has a {word} for the attribute "{spelt}", which must be a {wanted}')
    rows = rows.astype(np.float64)
    with np.errstate(invalid="ignore"):
        if kind == "QUATERNION":
            return rotations.to_vectors(rows)
        if not is_vector:
            return rows[:, :3].mean(axis=1)
    if rows.shape[1] == 1:
        return np.repeat(rows, 3, axis=1)
    return np.pad(rows, ((0, 0), (0, 1)))[:, :3]


def _checked(
    name: str, rows: np.ndarray, instances: np.ndarray, setting: bpy.types.Property
) -> np.ndarray:
    low, high = setting.hard_min, setting.hard_max
    numbers = rows.reshape(len(rows), -1)
    is_fine = (numbers >= low - _ROUNDING * abs(low)) & (numbers <= high + _ROUNDING * abs(high))
    if is_fine.all():
        return rows.clip(low, high)
    bad = np.flatnonzero(~is_fine.all(axis=1))
    value = numbers[bad[0]][~is_fine[bad[0]]][0]
    others = f" and {len(bad) - 1:,} more" * (len(bad) > 1)
    rule = f"from {low:g} to {high:g}" if np.isfinite(value) else "a finite number"
    raise MeshError(
        f'has {"NaN" if np.isnan(value) else f"{value:g}"} for the attribute "{name}" on instance '
        f"{instances[bad[0]]:,}{others} (it must be {rule})"
    )
