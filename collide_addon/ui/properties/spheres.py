"""`obj.collide.spheres`: a window on one leaf of the object's fit, for editing by hand."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
)

from .setting import view_setting


def active_leaf(obj: bpy.types.Object) -> tuple[Any, int]:
    """The object's current fit or None, and an index that is within it."""
    from ...host.reading import fits

    # While saving, Blender calls the getters to compare an override with its linked original.
    # Reading an object again writes to it for a moment, which would crash that.
    is_local = obj.library is None and obj.override_library is None
    found = fits.current_fit(obj) if is_local else fits.last_fit(obj)
    return found, min(obj.collide.spheres.index, len(found.fit.leaves) - 1) if found else 0


def _get_centre(self: "SphereSettings") -> Any:
    from ...host.tools import sphere_edits

    found, index = active_leaf(self.id_data)  # type: ignore[arg-type]
    return sphere_edits.centre_of(found, index).tolist() if found else (0.0, 0.0, 0.0)


def _get_radius(self: "SphereSettings") -> float:
    from ...host.tools import sphere_edits

    found, index = active_leaf(self.id_data)  # type: ignore[arg-type]
    return sphere_edits.radius_of(found, index) if found else 0.0


def _set(settings: "SphereSettings", **values: Any) -> None:
    from ...host.tools import sphere_edits

    found, index = active_leaf(settings.id_data)  # type: ignore[arg-type]
    sphere_edits.set_sphere(settings.id_data, index if found else settings.index, **values)  # type: ignore[arg-type]


class SphereSettings(bpy.types.PropertyGroup):
    index: view_setting(IntProperty, "Active Sphere", "The leaf that is being edited", min=0)
    use_viewport: view_setting(
        BoolProperty,
        "Edit in Viewport",
        "Click a sphere to pick it. Drag it or an arrow to move it, and its outline to resize it",
    )
    centre: FloatVectorProperty(
        name="Centre",
        description="Of the active sphere, in the object's own coordinates",
        subtype="TRANSLATION",
        precision=4,
        step=1,
        get=_get_centre,
        set=lambda self, value: _set(self, centre=value),
        options=set(),
    )
    radius: FloatProperty(
        name="Radius",
        description="Of the active sphere, before radius scale and margin",
        subtype="DISTANCE",
        min=0.0,
        precision=4,
        step=1,
        get=_get_radius,
        set=lambda self, value: _set(self, radius=value),
        options=set(),
    )


class SphereRow(bpy.types.PropertyGroup):
    """Blender's lists need a collection. This one is never saved, and only its length counts."""


CLASSES = (SphereSettings, SphereRow)


def register() -> None:
    bpy.types.WindowManager.collide_sphere_rows = CollectionProperty(
        type=SphereRow, options={"HIDDEN", "SKIP_SAVE"}
    )


def unregister() -> None:
    del bpy.types.WindowManager.collide_sphere_rows
