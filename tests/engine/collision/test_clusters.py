"""The search by clusters against brute force, on random poses."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.maths.arrays import directions, lengths
from collide_addon.engine.maths.lanes import LANES
from collide_addon.engine.model import Shape
from collide_addon.engine.shapes.prepared import ShapeCache, Use
from collide_addon.engine.shapes.tables import CORNER, FACET, GROUP
from collide_addon.engine.world.tolerances import SKIN
from collide_addon.scenes import meshes
from tests.engine.collision.test_detection import first_touch
from tests.engine.worlds import FPS, SHAPES, body, gap, random_rotation, run, snapshot, surface

PEAR = [(0, -0.4), (0.3, -0.3), (0.35, -0.1), (0.15, 0.15), (0.12, 0.4), (0, 0.45)]
CUP = [(0, -0.3), (0.25, -0.3), (0.4, 0.3), (0.36, 0.3), (0, -0.2)]
WHOLE_PEAR = meshes.lathe("Pear", PEAR, 7)
OPEN_PEAR = replace(WHOLE_PEAR, faces=WHOLE_PEAR.faces[:-1])
CURVED = {
    "ring": SHAPES["ring"],
    "cup": surface(meshes.lathe("Cup", CUP, 7)),
    "open pear": replace(surface(OPEN_PEAR), leaves_touch=False),
}


@pytest.mark.parametrize("first", CURVED)
@pytest.mark.parametrize("second", [*CURVED, "cube", "open cup"])
def test_two_dynamic_bodies_first_touch_where_brute_force_finds_it(first, second):
    random = np.random.default_rng(len(first) + 10 * len(second))
    mover, target = CURVED[first], {**SHAPES, **CURVED}[second]
    for speed in (4.0, 400.0):
        start = (random_rotation(random), np.array([-1.7, *random.uniform(-0.2, 0.2, 2)]), 0.0)
        velocity, pose = np.array([speed, 0, 0]), (random_rotation(random), np.zeros(3), 0.0)
        items = [
            body(mover, start[1], rotation=start[0], velocity=velocity),
            body(target, rotation=pose[0]),
        ]
        _, frames = run(snapshot(items, gravity=(0, 0, 0)), int(2.0 / speed * FPS) + 1)
        time = np.concatenate([frame.impacts["time"] for frame in frames])[0] / FPS
        expected = first_touch(mover, start, velocity, target, pose)
        assert time * speed == approx(expected * speed, abs=0.02)  # a glancing touch is long
        assert abs(gap(mover, (start[0], start[1] + velocity * time, 0.0), target, pose)) < SKIN


def test_each_disc_holds_the_faces_below_it_and_their_normals():
    shape = replace(surface(meshes.suzanne(1.0)), leaves_touch=False)
    tables = ShapeCache().prepare(shape, Use(True, None, False, False)).collision.shapes

    def faces_below(cluster, lane):
        if cluster.kind[lane] != GROUP:
            return [(cluster.link[lane], cluster.axis[:, lane])] * int(cluster.kind[lane] == FACET)
        below = tables.clusters[cluster.link[lane]]
        used = [i for i in range(LANES) if below.meets[GROUP] >> i & 1]
        found = [face for i in used for face in faces_below(below, i)]
        for index, normal in found:
            face, axis = tables.faces[index], cluster.axis[:, lane]
            corners = tables.points["at"][face.first_point :][: face.point_count]
            offsets = corners - cluster.centre[:, lane]
            assert np.linalg.norm(offsets, axis=1).max() < cluster.radius[lane] + 1e-6
            assert np.abs(offsets @ axis).max() < cluster.rise[lane] + 1e-6
            assert np.linalg.norm(normal - axis) < cluster.spread[lane] + 1e-6
        return found

    found = faces_below(tables.clusters[-1], 0)
    assert {index for index, _ in found} == set(range(len(tables.faces)))


def test_no_corner_beside_a_sliver_faces_into_the_matter():
    """Such a corner met a floor's underside as well as its top, and dragged its body through."""
    ring, random = surface(meshes.torus(1, 0.3, 16, 12)), np.random.default_rng(0)
    vertices, triangles = [*ring.vertices], ring.triangles.tolist()
    for a, b, c in triangles[::7]:
        triangles.remove([a, b, c])
        triangles += [[a, len(vertices), c], [len(vertices), b, c], [a, b, len(vertices)]]
        vertices.append((vertices[a] + vertices[b]) / 2 + random.normal(0, 1e-4, 3))
    shape, use = Shape(np.array(vertices), np.array(triangles)), Use(True, None, False, False)
    clusters = ShapeCache().prepare(shape, use).collision.shapes.clusters
    is_corner = (clusters["kind"] == CORNER) & (
        clusters["meets"][:, [GROUP]] >> np.arange(LANES) & 1 > 0
    )
    places, axes = (clusters[name].swapaxes(1, 2)[is_corner] for name in ("centre", "axis"))
    inward = directions(directions(places * (1, 1, 0)) - places)
    assert (lengths(inward - axes) > clusters["spread"][is_corner]).all()
