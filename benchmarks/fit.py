"""How tight and how fast the sphere fit is, on built-in shapes and on a folder of meshes."""

from __future__ import annotations

import os
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np

from collide_addon.engine.fitting.fit import fit_spheres
from collide_addon.engine.geometry.clean import weld
from collide_addon.host import preferences
from collide_addon.host.fitting.accuracy import Gauge
from collide_addon.scenes import meshes

from .support import Options, print_table, start_blender

Mesh = tuple[np.ndarray, np.ndarray]

SKIN_SAMPLES = 400_000  # on all the spheres together; most lie inside other spheres
IMPORTERS = {
    ".obj": "wm.obj_import",
    ".stl": "wm.stl_import",
    ".ply": "wm.ply_import",
    ".glb": "import_scene.gltf",
    ".gltf": "import_scene.gltf",
    ".fbx": "import_scene.fbx",
}


def run(options: Options) -> None:
    start_blender()
    shapes = (meshes.suzanne(1.0), meshes.torus(1.0, 0.25), meshes.cube(1.0), meshes.chair())
    named = {shape.name: _triangulated(shape) for shape in shapes}
    for path in sorted(options.meshes.iterdir()) if options.meshes else ():
        if path.suffix.lower() in IMPORTERS:
            named[path.name] = _imported(path)
    fit_spheres(*named["Suzanne"], 4)  # compiles or loads the kernels

    header = ["Mesh", "Triangles", "Leaves", "Covered", "Worst", "Mean", "CPU time"]
    counts = (64,) if options.quick else (64, 512)
    rows = (_tightness(name, mesh, count) for name, mesh in named.items() for count in counts)
    print_table("Overshoot, as a share of the bounding-box diagonal", header, rows)

    header = ["Triangles", "CPU time", "Per triangle", "Peak memory"]
    sizes = (1_000, 10_000) if options.quick else (10_000, 100_000, 1_000_000)
    print_table("A bumpy ring with 64 leaves", header, map(_size, sizes))

    count = 10 if options.quick else 500
    header = ["Threads", "Wall time", "Per shard"]
    print_table(f"{count} different shards in one call of Fit Spheres", header, _shards(count))


def _tightness(name: str, mesh: Mesh, count: int) -> list[str]:
    """Measured with Blender's own search trees, not by the fitter."""
    began = time.thread_time()
    leaves = fit_spheres(*mesh, count, 0.0).leaves
    seconds = time.thread_time() - began
    gauge = Gauge(*weld(*mesh))
    worst, mean = gauge.overshoot(leaves, SKIN_SAMPLES)
    shares = (1.0 - gauge.coverage.uncovered(leaves), worst.max(), mean)
    sizes = (f"{len(mesh[1]):,}", str(len(leaves)))
    return [name, *sizes, *(f"{share:.2%}" for share in shares), f"{seconds:.2f} s"]


def _size(triangles: int) -> list[str]:
    sides = round((triangles / 8) ** 0.5)
    vertices, faces = _triangulated(meshes.torus(1.0, 0.3, 4 * sides, sides))
    mesh = vertices + 0.05 * np.sin(7 * vertices[:, [1, 2, 0]]), faces
    began = time.thread_time()
    fit_spheres(*mesh, 64, 0.0)
    seconds = time.thread_time() - began
    tracemalloc.start()  # sees NumPy's arrays, and the kernels make none of their own
    fit_spheres(*mesh, 64, 0.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    each = seconds / len(faces) * 1e6
    return [f"{len(faces):,}", f"{seconds:.2f} s", f"{each:.1f} µs", f"{peak / 1e6:.0f} MB"]


def _shards(count: int) -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    _fit_shards(random, 1, 1)  # starts the worker
    for threads in sorted({1, os.cpu_count() or 1}):
        seconds = _fit_shards(random, count, threads)
        yield [str(threads), f"{seconds:.1f} s", f"{seconds / count * 1e3:.0f} ms"]


def _fit_shards(random: np.random.Generator, count: int, threads: int) -> float:
    import bmesh  # exists only once bpy is imported

    bpy.ops.wm.read_homefile(use_empty=True)
    preferences.preferences().threads = threads  # a plain checkout's are reset with the file
    for _ in range(count):
        hull, mesh = bmesh.new(), bpy.data.meshes.new("Shard")
        points = random.normal(size=(20, 3)) * random.uniform(0.3, 1.0, 3)
        bmesh.ops.convex_hull(hull, input=[hull.verts.new(point) for point in points])
        hull.to_mesh(mesh)
        hull.free()
        shard = bpy.data.objects.new("Shard", mesh)
        bpy.context.scene.collection.objects.link(shard)
        shard.select_set(True)
    began = time.perf_counter()
    bpy.ops.collide.fit()
    return time.perf_counter() - began


def _triangulated(shape: meshes.Geometry) -> Mesh:
    fans = [(face[0], *face[i : i + 2]) for face in shape.faces for i in range(1, len(face) - 1)]
    return shape.vertices, np.array(fans)


def _imported(path: Path) -> Mesh:
    """All the file's objects as one mesh."""
    bpy.ops.wm.read_homefile(use_empty=True)
    group, operator = IMPORTERS[path.suffix.lower()].split(".")
    getattr(getattr(bpy.ops, group), operator)(filepath=str(path))
    vertices, triangles = [], []
    for obj in bpy.context.scene.objects:
        if obj.type == "MESH":
            triangles += [np.add(face.vertices, len(vertices)) for face in obj.data.loop_triangles]
            vertices += [obj.matrix_world @ vertex.co for vertex in obj.data.vertices]
    return np.array(vertices), np.array(triangles)
