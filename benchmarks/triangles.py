"""The same pile of true surfaces, with 500 and with 50,000 triangles in each body."""

from __future__ import annotations

from collide_addon.scenes import meshes, piles

from .playing import ms, new_stage, play, warm_up
from .support import Options, print_table

FRAMES = 100
PAIRS = {
    "Rings": (meshes.torus(0.35, 0.15, 25, 10), meshes.torus(0.35, 0.15, 250, 100)),
    "Cylinders": (meshes.cylinder(0.4, 0.7, 125), meshes.cylinder(0.4, 0.7, 12_500)),
}


def run(options: Options) -> None:
    warm_up()
    count = 20 if options.quick else 250
    header = ["Bodies", "500 triangles", "50,000 triangles", "Ratio"]
    rows = (_row(name, count) for name in PAIRS)
    print_table(f"Time a frame for {count} bodies with the Mesh shape", header, rows)


def _row(name: str, count: int) -> list[str]:
    times = []
    for geometry in PAIRS[name]:
        stage = new_stage(FRAMES)
        piles.pit(stage, geometry, count, shape="MESH")
        times.append(play(range(1, FRAMES + 1)))  # the Mesh shape needs no fit
    coarse, fine = times
    return [name, ms(coarse), ms(fine), f"{fine / coarse:.2f}×"]
