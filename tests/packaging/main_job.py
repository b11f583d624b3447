"""Installs a zip into the current, empty profile, then fits, plays and bakes as a user would.

Run as `main_job.py ZIP shipped|damaged|uncompiled` by a Python with nothing but Blender in it.
"""

import importlib
import importlib.util
import itertools
import sys
from pathlib import Path

import bpy

archive, engine = sys.argv[1:]
expect_compiled = engine != "uncompiled"
assert importlib.util.find_spec("numba") is None
bpy.ops.extensions.package_install_files(
    filepath=archive, repo="user_default", enable_on_install=True
)
package = "bl_ext.user_default.collide"
if engine == "damaged":
    (kernel,) = Path(sys.modules[package].__file__).parent.rglob("copy_states-*.kernel")
    kernel.write_bytes(kernel.read_bytes()[:-9])
try:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 25
    scene.collide.motion = "REFLECT"
    bpy.ops.mesh.primitive_plane_add(size=20)
    bpy.context.object.collide.role = "COLLIDER"
    bpy.ops.mesh.primitive_monkey_add(location=(0, 5, 9))
    assert bpy.ops.collide.fit(max_spheres=64 if expect_compiled else 4) == {"FINISHED"}
    suzanne = bpy.context.object
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5, location=(0, 0, 1.5))
    assert bpy.ops.collide.fit() == {"FINISHED"}
    ball = bpy.context.object
    ball.collide.velocity = (1, 0, -3)

    def assert_bounced():
        """One metre down to the floor and two back up, in one second."""
        scene.frame_set(1)
        scene.frame_set(25)
        place = ball.matrix_world.translation
        assert max(abs(a - b) for a, b in zip(place, (1, 0, 2.5))) < 1e-3, place

    for response in ("AABB", "SPHERE"):
        scene.collide.response = response
        assert_bounced()
    api = importlib.import_module(f"{package}.collide_addon.api")
    assert 1 < len(api.spheres(suzanne)) <= 64
    status = importlib.import_module(f"{package}.collide_addon.host.live.sessions").status(scene)
    said = " ".join([status.text, *(note.text for note in status.notes)])
    assert ("Numba" in said) != expect_compiled, said
    assert ("damaged" in said) == (engine == "damaged"), said
    assert "numba" not in sys.modules
    if expect_compiled:  # a pile has a kernel of its own
        bpy.ops.mesh.primitive_cube_add(size=1)
        block = bpy.context.object.data
        for place in itertools.product(range(5, 9), range(-9, -5), range(5)):
            cube = bpy.data.objects.new("Cube", block)
            cube.location, cube.collide.role = (*place[:2], place[2] + 0.5), "DYNAMIC"
            scene.collection.objects.link(cube)
        scene.collide.motion = "PHYSICS"
        scene.frame_set(25)
        assert abs(cube.matrix_world.translation.z - 4.5) < 0.02, cube.matrix_world
        bpy.data.batch_remove([block])
        scene.collide.motion = "REFLECT"
    assert bpy.ops.collide.bake() == {"FINISHED"}
finally:
    bpy.ops.preferences.addon_disable(module=package)
assert_bounced()
print("The main job is done.")
