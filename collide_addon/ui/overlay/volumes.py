"""Any number of spheres or boxes in one instanced draw.

A float texture places the instances. A sphere is a polyhedron around it, which the fragment shader
trims and shades by tracing the view ray, so it looks exactly round at any zoom.
"""

from __future__ import annotations

from functools import cache
from itertools import product

import bmesh
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

_ROW = 1024  # instances in a row of the texture, three texels each

_PLACE = f"""
void main() {{
  int index = gl_InstanceID % count;
  ivec2 texel = ivec2(3 * (index % {_ROW}), index / {_ROW});
  centre = texelFetch(instances, texel, 0).xyz;
  half_size = texelFetch(instances, texel + ivec2(1, 0), 0).xyz;
  tint = texelFetch(instances, texel + ivec2(2, 0), 0);
  tint = vec4(pow(tint.rgb, vec3(2.2)), tint.a * opacity);  // the overlay blends in linear light
  tint.rgb *= 1.0 - 0.4 * fract(0.618 * float(index % 1024));  // tells neighbours apart
  lap = float(gl_InstanceID / count);
  local = corner;
  gl_Position = view_projection * vec4(centre + corner * half_size, 1.0);
  gl_Position.z -= 2e-6 * gl_Position.w;  // a cube's box lies in its faces
}}
"""

# The spheres are drawn twice over. The first lap only writes depth, so that the second shows the
# outer skin of their union, whatever their order.
_TRACE_SPHERE = """
void main() {
  vec3 ray = normalize((centre + local * half_size) * eye.w - eye.xyz);
  vec3 nearest = local - dot(local, ray) * ray;
  float facing_squared = 1.0 - dot(nearest, nearest);
  float pixel = fwidth(length(nearest));
  if (facing_squared < 0.0) {
    discard;
  }
  float facing = sqrt(facing_squared);
  vec3 normal = nearest - facing * ray;
  float outline = 1.0 - smoothstep(0.5 * pixel, 1.8 * pixel, 1.0 - length(nearest));
  float light = 0.2 + 0.6 * facing_squared + 0.2 * normal.z;
  float alpha = mix(tint.a, min(2.0 * tint.a, 1.0), outline);
  colour = vec4(tint.rgb * mix(light, 1.3, outline), alpha * lap);
}
"""

_OUTLINE_BOX = """
void main() {
  vec3 pixels = (1.0 - abs(local)) / max(fwidth(local), vec3(1e-4));
  // The least of the three is the face's own plane, and the middle one the nearest edge.
  float edge = max(min(pixels.x, pixels.y), min(max(pixels.x, pixels.y), pixels.z));
  float outline = 1.0 - smoothstep(1.0, 2.0, edge);
  colour = vec4(tint.rgb, mix(0.08 * tint.a, min(2.0 * tint.a, 1.0), outline));
}
"""


class Volumes:
    """Spheres or boxes, held on the graphics card."""

    def __init__(
        self, centres: np.ndarray, half_sizes: np.ndarray, colours: np.ndarray, boxes: bool = False
    ) -> None:
        """`half_sizes` is (n, 1) for spheres and (n, 3) for boxes. `colours` is RGBA."""
        self.count, self._boxes = len(centres), boxes
        rows = self.count // _ROW + 1
        texels = np.zeros((rows * _ROW, 3, 4), np.float32)
        texels[: self.count, 0, :3] = centres
        texels[: self.count, 1, :3] = half_sizes
        texels[: self.count, 2] = colours
        data = gpu.types.Buffer("FLOAT", texels.size, texels.ravel())  # type: ignore[arg-type]
        self._texture = gpu.types.GPUTexture((3 * _ROW, rows), format="RGBA32F", data=data)

    def draw(self, view: Matrix, projection: Matrix, opacity: float, on_top: bool = False) -> None:
        if not self.count:
            return
        shader = _shader(self._boxes)
        mesh = (
            _cube() if self._boxes else _polyhedron(2 + (self.count < 20_000) + (self.count < 2000))
        )
        shader.bind()
        shader.uniform_float("view_projection", projection @ view)  # type: ignore[arg-type]
        if not self._boxes:
            shader.uniform_float("eye", _eye(view, projection))  # type: ignore[arg-type]
        shader.uniform_float("opacity", opacity)
        shader.uniform_int("count", self.count)
        shader.uniform_sampler("instances", self._texture)
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("NONE" if on_top else "LESS_EQUAL")
        gpu.state.depth_mask_set(not self._boxes and not on_top)
        gpu.state.face_culling_set("NONE" if self._boxes else "BACK")
        mesh.draw_instanced(shader, instance_count=self.count * (1 if self._boxes else 2))
        gpu.state.face_culling_set("NONE")
        gpu.state.depth_mask_set(False)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")


def _eye(view: Matrix, projection: Matrix) -> Vector:
    """Homogeneous, so that an orthographic view's eye is a direction."""
    is_perspective = projection[3][3] == 0.0
    return view.inverted().transposed()[3 if is_perspective else 2]


@cache
def _shader(boxes: bool) -> gpu.types.GPUShader:
    varying = gpu.types.GPUStageInterfaceInfo("collide_volume")
    varying.smooth("VEC3", "local")
    varying.flat("VEC3", "centre")
    varying.flat("VEC3", "half_size")
    varying.flat("VEC4", "tint")
    varying.flat("FLOAT", "lap")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "view_projection")
    info.push_constant("FLOAT", "opacity")
    info.push_constant("INT", "count")
    info.sampler(0, "FLOAT_2D", "instances")
    info.vertex_in(0, "VEC3", "corner")
    info.vertex_out(varying)
    info.fragment_out(0, "VEC4", "colour")
    if not boxes:
        info.push_constant("VEC4", "eye")
    info.vertex_source(_PLACE)
    info.fragment_source(_OUTLINE_BOX if boxes else _TRACE_SPHERE)
    return gpu.shader.create_from_info(info)


@cache
def _polyhedron(subdivisions: int) -> gpu.types.GPUBatch:
    """Its faces just clear the unit sphere."""
    mesh = bmesh.new()
    bmesh.ops.create_icosphere(mesh, subdivisions=subdivisions, radius=1.0)
    mesh.verts.index_update()
    mesh.normal_update()
    inner = min(face.normal.dot(face.verts[0].co) for face in mesh.faces)
    corners = [(vertex.co / inner)[:] for vertex in mesh.verts]
    triangles = [[vertex.index for vertex in face.verts] for face in mesh.faces]
    mesh.free()
    return batch_for_shader(_shader(False), "TRIS", {"corner": corners}, indices=triangles)


@cache
def _cube() -> gpu.types.GPUBatch:
    corners = list(product((-1.0, 1.0), repeat=3))
    faces = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
    triangles = [triangle for a, b, c, d in faces for triangle in ((a, b, c), (a, c, d))]
    return batch_for_shader(_shader(True), "TRIS", {"corner": corners}, indices=triangles)


def release() -> None:
    """Frees the shaders, which must not outlive Blender's graphics context."""
    for kept in (_cube, _polyhedron, _shader):
        kept.cache_clear()
