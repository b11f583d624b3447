"""Energy, momentum and repeatability."""

import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.engine.geometry.mass import mass_properties
from collide_addon.scenes import bounces, meshes, piles
from collide_addon.scenes.recording import record, sample
from collide_addon.scenes.stage import GRAVITY

GLIMPSE = 1 / 1000  # seconds over which a velocity is measured


def mass_of(body, path):
    body.data.calc_loop_triangles()
    triangles = np.array([triangle.vertices for triangle in body.data.loop_triangles])
    return mass_properties(path.vertices, triangles)


def energies(stage, seconds):
    """Total energy at the start, and in every other frame that begins with no impact."""
    starts = np.arange(0, seconds, 2 / stage.fps)
    paths = sample(stage, np.stack([starts, starts + GLIMPSE], axis=1).ravel())
    total = np.zeros(len(starts))
    for body, path in paths.items():
        shape = mass_of(body, path)
        centres = path.positions + path.axes @ shape.centre
        velocities = (centres[1::2] - centres[::2]) / GLIMPSE
        turns = np.swapaxes(path.axes[::2], 1, 2) @ path.axes[1::2]
        skew = (turns - np.swapaxes(turns, 1, 2)) / (2 * GLIMPSE)
        spins = skew[:, (2, 0, 1), (1, 2, 0)]
        kinetic = np.sum(velocities**2 + spins * (spins @ shape.inertia), axis=1) / 2
        potential = stage.scene.use_gravity * GRAVITY * (centres[::2, 2] + centres[1::2, 2]) / 2
        total += body.collide.mass * (kinetic + potential)
    impacts = np.array([event.frame - 1 for event in api.events(stage.scene)]) / stage.fps
    assert len(impacts) > 3
    delays = impacts - starts[:, None]
    return total[~((delays >= 0) & (delays <= GLIMPSE)).any(axis=1)]


@pytest.mark.parametrize("seed", range(10))
def test_energy_never_grows_in_a_passive_scene(stage, seed):
    stage.scene.use_gravity = seed % 3 > 0
    stage.collider(meshes.cube(6.0), (0.0, 0.0, 3.0))
    piles.jumble(stage, seed)
    energy = energies(stage, 3.0)
    growth = energy - np.minimum.accumulate(energy)
    assert growth.max() < 0.005 * energy[0]  # the error of velocities taken from float32 poses


@pytest.mark.parametrize("seed", range(10, 18))
def test_momentum_is_kept_in_free_space(stage, seed):
    stage.weightless()
    bodies = piles.jumble(stage, seed, count=12)
    paths = record(stage, 1.5)
    masses = [body.collide.mass for body in bodies]
    centres = [paths[b].positions + paths[b].axes @ mass_of(b, paths[b]).centre for b in bodies]
    common = np.average(centres, axis=0, weights=masses)
    velocity = np.average([body.collide.velocity for body in bodies], axis=0, weights=masses)
    assert len(api.events(stage.scene)) > 3
    assert common - common[0] == approx(np.outer(paths[bodies[0]].times, velocity), abs=1e-3)


def test_a_body_tumbling_about_its_middle_axis_flips_and_keeps_its_momentum(any_stage):
    slab = bounces.tumbler(any_stage)
    path = record(any_stage, 10.0)[slab]
    inertia = np.array([0.6**2 + 0.2**2, 1.0**2 + 0.2**2, 1.0**2 + 0.6**2]) / 12
    start = np.array(slab.collide.spin)
    axes, spins = path.axes[2:-2], path.spins()
    momenta = np.einsum("nij,j,nkj,nk->ni", axes, inertia, axes, spins)
    assert axes[:, 1, 1].min() < -0.99
    drift = np.linalg.norm(momenta - inertia * start, axis=1)
    assert drift.max() < 0.005 * np.linalg.norm(inertia * start)
    assert np.sum(momenta * spins, axis=1) == approx(inertia @ start**2, rel=0.005)


@pytest.mark.parametrize("shape", ["AUTO", "MESH"])
def test_the_same_scene_gives_the_same_bits(stage, shape):
    def run():
        stage.clear()
        stage.floor()
        for body in piles.jumble(stage, seed=3):
            body.collide.shape = shape
        return [path.points(-1) for path in sample(stage, [2.0]).values()]

    first = run()
    stage.scene.gravity.z *= 2  # so that the next run is no replay of the last
    run()
    stage.scene.gravity.z /= 2
    assert all(map(np.array_equal, first, run()))
