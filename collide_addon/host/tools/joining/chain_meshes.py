"""The mesh of a chain's link and of a piece of rope. Each lies along z, with its pivots on it."""

from __future__ import annotations

import bpy
import numpy as np

_WIRE_SIDES, _ROPE_SIDES = 8, 16
_BEND_STEPS = 6  # in half a turn
_BEND = 2.5  # radius of the middle of a link's bend, in radii of its wire


def link_mesh(pitch: float, thickness: float) -> bpy.types.Mesh:
    """Its pivots are on the inside of its bends, where the next links would touch it."""
    wire = thickness / 2.0
    half_straight = pitch / 2.0 - (_BEND - 1.0) * wire
    bend = np.linspace(0.0, np.pi, _BEND_STEPS + 1)
    along = np.concatenate([bend, bend + np.pi])[:, None]
    around = np.linspace(0.0, 2.0 * np.pi, _WIRE_SIDES, endpoint=False)
    reach = wire * (_BEND + np.cos(around))
    ends = np.repeat([[half_straight], [-half_straight]], len(bend), axis=0)
    points = reach * np.cos(along), -wire * np.sin(around), ends + reach * np.sin(along)
    return _mesh("Link", np.stack(np.broadcast_arrays(*points), axis=-1), is_ring=True)


def rope_mesh(pitch: float, thickness: float) -> bpy.types.Mesh:
    """Its round ends are centred on its pivots, so a rope looks whole however it bends."""
    radius = thickness / 2.0
    quarter = np.linspace(0.0, np.pi / 2.0, _BEND_STEPS // 2 + 2)[:-1]
    quarter = np.append(quarter, 0.47 * np.pi)  # short of the pole, which is capped
    latitudes = np.concatenate([-quarter[::-1], quarter])[:, None]
    ends = np.repeat([[-pitch / 2.0], [pitch / 2.0]], len(quarter), axis=0)
    around = np.linspace(0.0, 2.0 * np.pi, _ROPE_SIDES, endpoint=False)
    reach = radius * np.cos(latitudes)
    points = reach * np.cos(around), reach * np.sin(around), ends + radius * np.sin(latitudes)
    return _mesh("Rope", np.stack(np.broadcast_arrays(*points), axis=-1), is_ring=False)


def _mesh(name: str, sections: np.ndarray, is_ring: bool) -> bpy.types.Mesh:
    """Skins a row of loops. The last joins the first in a ring; otherwise both are capped."""
    loops = np.arange(sections[..., 0].size).reshape(sections.shape[:2])
    own, next_ = (loops, np.roll(loops, -1, axis=0)) if is_ring else (loops[:-1], loops[1:])
    corners = own, np.roll(own, -1, axis=1), np.roll(next_, -1, axis=1), next_
    faces = np.stack(corners, axis=-1).reshape(-1, 4).tolist()
    faces += [] if is_ring else [loops[0, ::-1].tolist(), loops[-1].tolist()]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(sections.reshape(-1, 3).tolist(), [], faces)
    mesh.shade_smooth()
    return mesh
