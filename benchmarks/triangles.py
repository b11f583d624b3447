"""The same pile of true surfaces, with 500 and with 50,000 triangles in each body."""

from __future__ import annotations

from collide_addon.scenes import meshes, piles

from .overlap import clearances_of, touch_of
from .playing import ms, new_stage, play, warm_up
from .support import Options, print_table

FRAMES = 100
MEASURED = 25  # bodies, from the bottom of the pile to its top; a fine mesh takes long to measure
PAIRS = {
    "Rings": (meshes.torus(0.35, 0.15, 25, 10), meshes.torus(0.35, 0.15, 250, 100)),
    "Cylinders": (meshes.cylinder(0.4, 0.7, 125), meshes.cylinder(0.4, 0.7, 12_500)),
}


def run(options: Options) -> None:
    warm_up()
    count = 20 if options.quick else 250
    header = [
        "Bodies",
        "500 triangles",
        "Overlap / gap",
        "50,000 triangles",
        "Overlap / gap",
        "Ratio",
    ]
    rows = (_row(name, count) for name in PAIRS)
    print_table(f"Time a frame for {count} bodies with the Mesh shape", header, rows)


def _row(name: str, count: int) -> list[str]:
    times, cells = [], []
    for geometry in PAIRS[name]:
        stage = new_stage(FRAMES)
        bodies = piles.pit(stage, geometry, count, shape="MESH")
        times.append(play(range(1, FRAMES + 1)))  # the Mesh shape needs no fit
        found = clearances_of(bodies, stage.objects[:-count], most=MEASURED)
        cells += [ms(times[-1]), str(touch_of(found))]
    coarse, fine = times
    return [name, *cells, f"{fine / coarse:.2f}×"]
