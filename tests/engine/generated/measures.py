"""What a simulation did, measured from its frames and meshes with none of the engine's tests."""

import itertools

import numpy as np
from mathutils.bvhtree import BVHTree

from collide_addon.engine.geometry.mass import mass_properties
from collide_addon.engine.maths.rotations import inverse, multiply, rotate
from tests.engine.worlds import run

_CORE = 0.25  # share of a body's thickness by which each side of its core lies under its skin


class Motion:
    """Poses are indexed by frame, then body."""

    def __init__(self, world, frames):
        self.world = world
        start, self.frames = run(world, frames)
        assert not any(len(frame.set_aside) for frame in self.frames), "a body was set aside"
        self.states = np.stack([frame.states for frame in self.frames])
        self.rotations = self.states["rotation"].astype(float)
        self.centres = self.states["position"].astype(float)
        self.origins = self.centres - rotate(self.rotations, start.centres)

    def shape(self, body):
        return self.world.shapes[self.world.bodies["shape"][body]]

    def points(self, frame, body, local):
        scaled = local * self.world.bodies["scale"][body]
        return rotate(self.rotations[frame, body], scaled) + self.origins[frame, body]

    def seen_from(self, host, body, local):
        """(frames, points, 3) in the host's axes, unscaled."""
        scaled = local * self.world.bodies["scale"][body]
        back = inverse(self.rotations[:, host])
        offsets = rotate(back, self.origins[:, body] - self.origins[:, host])
        return rotate(multiply(back, self.rotations[:, body])[:, None], scaled) + offsets[:, None]

    def energies(self, floor):
        """With heights counted from `floor`. A round body has the inertia of a fine mesh."""
        total = np.zeros(len(self.frames))
        for body in np.flatnonzero(self.world.bodies["dynamic"]):
            given, shape, path = self.world.bodies[body], self.shape(body), self.states[:, body]
            inertia = mass_properties(_unfaceted(shape), shape.triangles).inertia
            if len(shape.leaves) == 1:
                inertia = 0.4 * shape.leaves[0, 3] ** 2 * np.eye(3)
            spin = rotate(inverse(self.rotations[:, body]), path["spin"] * given["scale"])
            kinetic = (path["velocity"].astype(float) ** 2 + spin * (spin @ inertia)).sum(
                axis=1
            ) / 2
            total += given["mass"] * (
                kinetic - (self.centres[:, body, 2] - floor) * self.world.gravity[2]
            )
        return total

    def crossing(self, thicknesses):
        """The first frame and bodies at which two cores cut each other, or None."""
        bodies, scales = range(len(self.world.bodies)), self.world.bodies["scale"]
        cores = [_core(self.shape(body), thicknesses[body]) for body in bodies]
        faces = [self.shape(body).triangles.tolist() for body in bodies]
        radii = scales * [np.linalg.norm(core, axis=1).max() for core in cores]
        zoom = 100 / scales.min()  # Blender's trees have a tolerance in metres
        for one, other in itertools.combinations(bodies, 2):
            tree = BVHTree.FromPolygons(
                (cores[other] * scales[other] * zoom).tolist(), faces[other]
            )
            seen = self.seen_from(other, one, cores[one]) * zoom
            is_near = (
                np.linalg.norm(self.origins[:, one] - self.origins[:, other], axis=1)
                < radii[one] + radii[other]
            )
            for frame in 1 + np.flatnonzero(is_near[1:] & np.diff(seen, axis=0).any(axis=(1, 2))):
                if tree.overlap(BVHTree.FromPolygons(seen[frame].tolist(), faces[one])):
                    return int(frame), one, other
        return None

    def escape(self, container):
        """The first frame and body whose centre is outside a closed collider, or None."""
        shape = self.shape(container)
        corners = shape.vertices[shape.triangles] * self.world.bodies["scale"][container]
        for body in np.flatnonzero(self.world.bodies["dynamic"]):
            a, b, c = np.moveaxis(
                corners - self.seen_from(container, body, np.zeros((1, 3)))[:, None], 2, 0
            )
            la, lb, lc = (np.linalg.norm(each, axis=-1) for each in (a, b, c))
            below = (
                la * lb * lc + (a * b).sum(-1) * lc + (b * c).sum(-1) * la + (c * a).sum(-1) * lb
            )
            windings = np.arctan2((a * np.cross(b, c)).sum(-1), below).sum(axis=1) / (2 * np.pi)
            if len(outside := np.flatnonzero(np.abs(windings) < 0.5)):
                return int(outside[0]), int(body)
        return None


def _unfaceted(shape):
    """A 32-sided shape, widened until its moment about its axis is the circle's."""
    angles = np.arctan2(shape.vertices[:, 1], shape.vertices[:, 0]) * 32 / (2 * np.pi)
    is_turned = len(shape.vertices) > 32 and np.abs(angles - angles.round()).max() < 1e-3
    widening = (
        np.sqrt(3 / (2 + np.cos(2 * np.pi / 32))) if is_turned and shape.may_be_round else 1.0
    )
    return shape.vertices * (widening, widening, 1.0)


def _core(shape, thickness):
    """Vertices moved inwards, so that each face around them moves by about the same."""
    corners = shape.vertices[shape.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    squares, sums = np.zeros((len(shape.vertices), 3, 3)), np.zeros((len(shape.vertices), 3))
    for corner in shape.triangles.T:
        np.add.at(squares, corner, normals[:, :, None] * normals[:, None])
        np.add.at(sums, corner, normals)
    outward = np.linalg.solve(squares + 1e-3 * np.eye(3), sums[..., None])[..., 0]
    return shape.vertices - _CORE * thickness * outward
