"""Calls every kernel as a worker does, and copies their files: `-m devtools.rehearsal FOLDER`.

What is in COLLIDE_KERNEL_CACHE already is not compiled again.
"""

from __future__ import annotations

import importlib
import itertools
import pkgutil
import shutil
import sys
from pathlib import Path

import numpy as np

from collide_addon import engine
from collide_addon.engine import jit
from collide_addon.engine.caching import files, processor, store
from collide_addon.engine.geometry.partition import convex_parts
from collide_addon.engine.geometry.simplify import simplify
from collide_addon.engine.goals.box_sweeps import MEETING, MOMENT, SWEEP, find_meetings
from collide_addon.engine.model import BOND, Shape, Snapshot, new_bodies
from collide_addon.engine.service import jobs
from collide_addon.engine.stepping.simulation import Simulation

_FRAME = 1 / 24  # s
_TETRAHEDRON = Shape(
    np.array([[1.0, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / 4,
    np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]], np.int32),
)
_BALL = Shape(_TETRAHEDRON.vertices, _TETRAHEDRON.triangles, np.array([[0.0, 0, 0, 0.5]]))


def pile_and_bullet() -> None:
    """The bullet needs shorter steps than the pile, and so a region of its own."""
    bodies = new_bodies(126)
    bodies["position"][1:] = list(itertools.product(range(5), repeat=3))
    bodies["position"][0], bodies["velocity"][0] = (-50, 0, 0), (-100, 0, 0)
    Simulation(Snapshot((_BALL,), bodies, _FRAME)).advance()


def changing_colliders() -> None:
    bodies = new_bodies(3)
    bodies["position"][:, 0], bodies["dynamic"][1:] = (0, 2, 4), False
    bodies["stretch"][1], bodies["deforms"][2], bodies["shape"][2] = 0, True, 1
    growth = np.array([[size * np.eye(3) for size in (1.0, 1.1, 1.2)]])
    snapshot = Snapshot((_TETRAHEDRON, _TETRAHEDRON), bodies, _FRAME, stretches=growth)
    Simulation(snapshot).advance({2: _TETRAHEDRON.vertices[None]})


def glued_beams() -> None:
    """Anchored and free, struck by a ball, and on a collider that may cut."""
    bodies, bonds = new_bodies(7), np.zeros(4, BOND)
    bodies["position"][:5, 0], bodies["break_speed"] = range(5), 3.0
    bodies["position"][5], bodies["velocity"][5], bodies["mass"][5] = (4, 0, 1.2), (0, 0, -9), 9
    bodies["position"][6], bodies["dynamic"][6] = (3, 0, -1), False
    bonds["first"], bonds["second"], bonds["area"] = range(1, 5), range(4), 0.5
    bonds["point"][:, 0], bonds["normal"][:, 0] = np.arange(4) + 0.5, 1.0
    for is_free, cuts in itertools.product((False, True), repeat=2):
        bodies["dynamic"][0], bodies["cuts_glue"][6] = is_free, cuts
        simulation = Simulation(Snapshot((_BALL,), bodies.copy(), _FRAME, bonds=bonds))
        for _ in range(6):
            simulation.advance()


def odd_meshes() -> None:
    """One that is dense, and one with a notched face."""
    dart = np.array([[0.0, 0], [2, 1], [0, 2], [1, 1]])
    convex_parts(dart, np.array([1, 2, 3, 0]), 4)
    simplify(_TETRAHEDRON.vertices, _TETRAHEDRON.triangles, 0.01)


def throws_in_each_others_way() -> None:
    find_meetings(*(np.zeros(1, each) for each in (MOMENT, SWEEP, SWEEP, MEETING)))


ACTS = (
    jobs.warm_up_fitting,
    jobs.warm_up_dynamics,
    pile_and_bullet,
    changing_colliders,
    glued_beams,
    throws_in_each_others_way,
    odd_meshes,
)


def main(destination: Path) -> str | None:
    """Returns what is wrong, if anything."""
    cache = files.cache_folder()
    if not jit.RUNS_COMPILED or cache is None:
        return f"This needs Numba and {files.CACHE_VARIABLE}. {jit.IMPORT_FAILURE or ''}"
    if processor.own_level() is None:
        return "Kernels made here would fit this processor alone."
    store.refuse_second_signatures()
    for act in ACTS:
        act()
    for module in pkgutil.walk_packages(engine.__path__, f"{engine.__name__}."):
        importlib.import_module(module.name)
    if missed := [each.kernel.__name__ for each in store.stores if not each.used]:
        return f"No act in devtools/rehearsal.py calls {', '.join(missed)}. Add one."
    for name in (name for each in store.stores for name in each.used):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(cache / name, destination / name)
    return None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
