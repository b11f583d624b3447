"""What the tests of Shatter share. BMesh is the reference for volumes and closedness."""

import bmesh
import bpy
import numpy as np

from tests.host.support import select_only


def shatter(*objects, **options):
    select_only(*objects)
    assert bpy.ops.collide.shatter(**options) == {"FINISHED"}
    return sorted(bpy.context.selected_objects, key=lambda obj: obj.session_uid)


def world_mesh(obj):
    mesh = bmesh.new()
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh.from_mesh(shown.to_mesh())
    mesh.transform(obj.matrix_world)
    return mesh


def volume(obj):
    mesh = world_mesh(obj)
    bmesh.ops.triangulate(mesh, faces=mesh.faces, quad_method="FIXED", ngon_method="EAR_CLIP")
    return mesh.calc_volume(signed=True) * np.sign(obj.matrix_world.determinant())


def points(*objects):
    meshes = [world_mesh(obj) for obj in objects]
    return np.array([vertex.co[:] for mesh in meshes for vertex in mesh.verts])


def is_one_closed_part(obj):
    mesh = world_mesh(obj)
    mesh.faces.ensure_lookup_table()
    reached, pending = set(), [mesh.faces[0]]
    while pending:
        if (face := pending.pop()) not in reached:
            reached.add(face)
            pending += [other for edge in face.edges for other in edge.link_faces]
    return len(reached) == len(mesh.faces) and all(edge.is_contiguous for edge in mesh.edges)


def contents():
    kinds = ("objects", "meshes", "collections", "node_groups", "scenes", "actions")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}
