"""The probe's findings: touching spheres, the normal, and the incoming and reflected direction."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Vector

from ...host.blender.timeline import current_frame
from ...host.inspection.contacts import Reflection, probe_selection
from ...host.inspection.shown_bodies import shown_bodies_of
from . import colours
from .lines import Lines, arrow
from .view import View
from .volumes import Volumes

_RESTING = 0.02  # radii a second: a smaller change of velocity is no reflection
_ARROW_LENGTH = 1.6  # times the object's radius
_ARROW_PIXELS = (70.0, 140.0)  # but no shorter or longer than this


class ContactLayer:
    def __init__(self) -> None:
        self.reflections: list[Reflection] = []
        self._stamp: object = None
        self._drawn = False

    def frame_changed(self, scene: bpy.types.Scene, layer: bpy.types.ViewLayer) -> None:
        """Probes the new frame, unless no viewport showed the last."""
        if self._drawn:
            self._drawn, self._stamp = False, None
            self._probe(scene, layer)

    def draw(self, context: bpy.types.Context, view: View) -> None:
        if not context.scene.collide.display.show_contacts:
            return
        self._drawn = True
        self._probe(context.scene, context.view_layer)
        if self.reflections:
            self._draw_spheres(view)
            self._draw_arrows(view)

    def _probe(self, scene: bpy.types.Scene, layer: bpy.types.ViewLayer) -> None:
        shown = shown_bodies_of(scene, layer)
        stamp = (shown, shown.poses(layer).tobytes(), current_frame(scene))
        if stamp != self._stamp:
            self._stamp, self.reflections = stamp, probe_selection(scene, layer)

    def _draw_spheres(self, view: View) -> None:
        contacts = (contact for each in self.reflections for contact in each.contacts)
        rows = {(*s.centre[:], s.radius) for contact in contacts for s in contact.spheres}
        if rows:
            spheres = np.array(list(rows))
            volumes = Volumes(spheres[:, :3], spheres[:, 3:], np.array(colours.TOUCHING))
            volumes.draw(view.matrix, view.projection, 0.35, on_top=True)

    def _draw_arrows(self, view: View) -> None:
        normals, incoming, reflected = [], [], []
        towards_eye = Vector(view.matrix[2][:3])
        for each in self.reflections:
            point, normal = each.contacts[0].point, each.contacts[0].normal
            least, most = float(view.pixel_size(np.array(point))) * np.array(_ARROW_PIXELS)
            length = min(max(_ARROW_LENGTH * each.size, least), most)
            is_hit = (each.reflected - each.incoming).length > _RESTING * each.size
            length *= 1.0 if is_hit else 0.35  # or a pile would bristle with normals
            head = 0.15 * length
            normals += arrow(point, point + normal * length, towards_eye, head)
            if is_hit:
                before, after = (v.normalized() * length for v in (each.incoming, each.reflected))
                incoming += arrow(point - before, point, towards_eye, head)
                reflected += arrow(point, point + after, towards_eye, head)
        Lines(normals).draw(colours.NORMAL, 1.5)
        Lines(incoming).draw(colours.INCOMING, 2.5)
        Lines(reflected).draw(colours.REFLECTED, 2.5)
