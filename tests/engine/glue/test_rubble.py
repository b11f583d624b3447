"""What pieces do once they have parted."""

import numpy as np
import pytest

from collide_addon.engine.model import Shape
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.glue.masonry import (
    BREAK_SPEED,
    block,
    cells,
    floor,
    fractures,
    glued,
    piece,
    totals,
)
from tests.engine.worlds import run


def flake(sides=7):
    """A thin dish with a sharp rim, 1 cm across."""
    angles = np.arange(sides) * 2 * np.pi / sides
    rim = np.column_stack([5 * np.cos(angles), 3 * np.sin(angles), np.zeros(sides)])
    vertices = np.vstack([rim, (0, 0, 0.2), (0, 0, 0.9)]) / 1000
    ring = [(n, (n + 1) % sides) for n in range(sides)]
    faces = [(b, a, sides) for a, b in ring] + [(a, b, sides + 1) for a, b in ring]
    return Shape(vertices, np.array(faces, np.int32))


def test_sharp_flakes_skitter_over_a_floor_and_stay_on_it():
    """An edge that lifted off the floor seemed to have sunk into its underside."""
    random, shape, flakes = np.random.default_rng(0), flake(), []
    for place in np.ndindex(10, 6):
        motion = {"velocity": random.normal(0, 0.4, 3), "spin": random.normal(0, 60, 3)}
        for height in (0.006, 0.0067):  # each pair is glued, and let go at once
            at = (3 * place[0], 3 * place[1], height)
            flakes.append(piece(shape, at, break_speed=0, bounce=0.5, **motion))
    frames = run(glued(flakes, [floor()]), 8)[1]
    assert len(fractures(frames)) == 60
    assert frames[-1].states["position"][:-1, 2].min() > 0


@pytest.mark.parametrize("times", [2, 6])
def test_a_slab_that_smashes_rebounds_no_faster_than_from_its_break_speed(times):
    """It bounced whole before it broke, and threw pieces far higher than it had fallen from."""
    slab = cells(meshes.box(0.4, 0.4, 0.4), 12, (0, 0, 0.21), bounce=0.9)
    made = glued(
        [(s, {**own, "velocity": (0, 0, -times * BREAK_SPEED)}) for s, own in slab], [floor()]
    )
    frames = run(made, 1)[1]
    assert len(fractures(frames)) > len(made.bonds) / 2
    assert totals(made, frames[-1])[1][2] < 0.9 * BREAK_SPEED * made.bodies["mass"][:12].sum()


def test_the_frame_of_a_smash_has_the_steps_that_loose_pieces_get(monkeypatch):
    steps, context = [], Simulation._context
    monkeypatch.setattr(Simulation, "_context", lambda *a: steps.append(a[2]) or context(*a))

    def steps_in_each_frame(break_speed):
        cubes = block((4, 4, 3), 0.05, (0, 0, 0.5), velocity=(0, 0, -9), break_speed=break_speed)
        simulation = Simulation(glued(cubes, [floor()]))
        return [simulation.advance() and steps[-1] for _ in range(2)]

    loose, smashed, whole = map(steps_in_each_frame, (0, BREAK_SPEED, 20))
    assert whole[0] == whole[1] == smashed[0] < smashed[1] == loose[1]
