"""The scene library that tests, examples and benchmarks share.

A builder takes a `stage.Stage` and adds real objects to it; `recording.record` plays the result.
"""

import bpy  # noqa: F401  (outside Blender, `bmesh` and `mathutils` exist only once this is loaded)
