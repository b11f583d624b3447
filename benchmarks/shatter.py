"""How long it takes from pressing Shatter until the pieces play."""

from __future__ import annotations

import time
from collections.abc import Iterator
from unittest.mock import patch

import bpy

from collide_addon.engine.geometry.mass import mass_properties
from collide_addon.host.blender import geometry
from collide_addon.host.live import sessions
from collide_addon.host.tools.shattering import booleans
from collide_addon.scenes import meshes, vases

from .playing import new_stage, warm_up
from .support import Options, print_table


def run(options: Options) -> None:
    warm_up()
    _measure(meshes.cube(1.0), 8, booleans.solvers())  # loads the kernels for glue
    header = ["Mesh", "Triangles", "Solver", "Pieces", "Volume error", "Shatter", "Ready to play"]
    print_table("Shatter", header, _rows(options))


def _rows(options: Options) -> Iterator[list[str]]:
    count, detail = (30, 1) if options.quick else (500, 5)
    ring = meshes.torus(1.0, 0.3, 40 * detail, 10 * detail)
    for shape in (ring, vases.vase_mesh(10 * detail, 20 * detail)):
        yield _measure(shape, count, booleans.solvers())
    if len(booleans.solvers()) > 1:
        yield _measure(ring, count, ["EXACT"])  # all that Blender 4.2 has


def _measure(shape: meshes.Geometry, count: int, solvers: list[str]) -> list[str]:
    stage = new_stage(2)
    stage.floor()
    obj = stage.body(shape, (0.0, 0.0, 1.0))
    obj.data.shade_smooth()
    obj.select_set(True)
    began = time.perf_counter()
    with patch.object(booleans, "solvers", lambda: solvers):
        bpy.ops.collide.shatter(count=count)
    cut = time.perf_counter()
    sessions.wait(stage.scene, 2)
    times = [f"{moment - began:.1f} s" for moment in (cut, time.perf_counter())]
    pieces = bpy.context.selected_objects
    error = abs(sum(map(_volume, pieces)) / _volume(obj) - 1.0)
    triangles = f"{len(obj.data.loop_triangles):,}"
    return [shape.name, triangles, solvers[0].title(), f"{len(pieces):,}", f"{error:.0e}", *times]


def _volume(obj: bpy.types.Object) -> float:
    mesh = geometry.from_mesh(obj.data)
    return mass_properties(mesh.vertices, mesh.triangles).volume
