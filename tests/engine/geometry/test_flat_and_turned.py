"""Flat faces whatever their cuts, and shapes that are meant as round."""

import dataclasses

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.geometry.clean import area_vectors
from collide_addon.engine.geometry.polygons import polygons_of
from collide_addon.engine.geometry.turned import turned_shape
from collide_addon.engine.maths.rotations import rotate
from collide_addon.scenes import meshes
from tests.engine.worlds import random_rotation, surface

GRID = meshes.plane(4, 4, 4)
FLATS = {
    "square": GRID,
    "cube": meshes.cube(1.0),
    "notched": dataclasses.replace(GRID, faces=GRID.faces[1:]),
    "holed": dataclasses.replace(GRID, faces=GRID.faces[:5] + GRID.faces[6:]),
    "washer": meshes.lathe("Washer", [(1, 0), (2, 0), (2, 0.5), (1, 0.5), (1, 0)], 9),
}


def askew(geometry, seed=0):
    """Turned and moved in its own mesh, in 32 bits."""
    shape = surface(geometry)
    vertices = rotate(random_rotation(np.random.default_rng(seed)), shape.vertices) + 0.3
    return vertices.astype(np.float32).astype(float), shape.triangles


@pytest.mark.parametrize("name", FLATS)
def test_polygons_cover_the_surface_and_ignore_its_cuts(name):
    found = []
    for geometry in (FLATS[name], meshes.subdivided(FLATS[name], 3)):
        vertices, triangles = askew(geometry)
        polygons = polygons_of(vertices, triangles, 64)
        fans, owner = polygons.fans()
        areas = (area_vectors(vertices, fans) * polygons.normals[owner]).sum(axis=1)
        assert areas.min() > -1e-7
        assert areas.sum() == approx(
            np.linalg.norm(area_vectors(vertices, triangles), axis=1).sum()
        )
        found.append(vertices[polygons.corners])
    assert found[1] == approx(found[0], abs=1e-6)


def test_a_finely_curved_surface_is_not_taken_for_flat():
    shape = surface(meshes.plane(1, 1, 60))
    vertices = shape.vertices + np.outer(1e-4 * shape.vertices[:, 0] ** 2, (0, 0, 1))
    polygons = polygons_of(vertices, shape.triangles, 64)
    offsets = vertices[polygons.corners] - np.repeat(polygons.centres, polygons.counts, axis=0)
    assert len(polygons.counts) >= 60
    assert (
        np.abs((offsets * np.repeat(polygons.normals, polygons.counts, axis=0)).sum(1)).max() < 1e-6
    )


@pytest.mark.parametrize(
    ("geometry", "radius", "is_convex"),
    [
        (meshes.cylinder(1.0, 3**0.5, 16), 1.0, True),
        (meshes.subdivided(meshes.cylinder(0.3, 5.0), 2), 0.3, True),
        (meshes.cylinder(0.012, 0.0005, 64), 0.012, True),
        (meshes.top(), 0.5, False),
        (meshes.cup(0.3, 0.4, 1.0, 0.02), 0.4, False),
    ],
)
def test_a_turned_shape_is_found_about_any_axis(geometry, radius, is_convex):
    turned = turned_shape(*askew(geometry, 3))
    axis = rotate(random_rotation(np.random.default_rng(3)), np.array([0.0, 0.0, 1.0]))
    assert abs(turned.axis @ axis) == approx(1, abs=1e-8)
    assert turned.rings[:, 0].max() == approx(radius, rel=1e-4)
    assert turned.is_convex == is_convex


@pytest.mark.parametrize(
    "geometry",
    [
        meshes.cylinder(1, 1, 12),
        meshes.cylinder(1, 1).scaled((1, 0.97, 1)),
        meshes.gear(40),
        meshes.suzanne(1),
        GRID,
    ],
    ids=["twelve sides", "oval", "gear", "monkey", "grid"],
)
def test_other_shapes_are_not(geometry):
    assert turned_shape(*askew(geometry)) is None
