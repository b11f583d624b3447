"""How long a user waits to enable the add-on, for the first fit and for the first playback."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from .support import Options, print_table

# Seconds, with the compiled kernels not yet on disk, and with them there.
BUDGETS = {
    "Enable the add-on": (0.1, 0.1),
    "First fit": (20.0, 3.0),
    "First playback": (60.0, None),
}


def run(options: Options) -> None:
    with tempfile.TemporaryDirectory() as empty:
        # A quick run has no time to compile, so both its columns use the kernels at hand.
        cache = {} if options.quick else {"COLLIDE_KERNEL_CACHE": empty}
        cold, warm = (_in_new_blender(cache) for _ in range(2))
    header = ("Step", "Cold cache", "Budget", "Warm cache", "Budget")
    print_table("Start-up, on Suzanne above a plane", header, _rows(cold, warm))
    print(f"\nProcesses started by enabling the add-on: {cold['processes']}")


def _rows(cold: dict[str, float], warm: dict[str, float]) -> Iterator[list[str]]:
    for step, budgets in BUDGETS.items():
        row = [step]
        for seconds, budget in zip((cold[step], warm[step]), budgets):
            verdict = "" if budget is None else f"{budget:g} s" + " (missed)" * (seconds > budget)
            row += [f"{seconds:.3g} s", verdict]
        yield row


def _in_new_blender(variables: dict[str, str]) -> dict[str, float]:
    command = [sys.executable, "-m", __name__]
    output = subprocess.check_output(command, env=os.environ | variables, text=True)
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))


def _measure() -> dict[str, float]:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    launches: list[str] = []
    sys.addaudithook(lambda event, _: event == "subprocess.Popen" and launches.append(event))

    began = time.perf_counter()
    import collide_addon

    collide_addon.register()
    results = {"Enable the add-on": time.perf_counter() - began, "processes": len(launches)}

    bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 2))
    began = time.perf_counter()
    bpy.ops.collide.fit()
    results["First fit"] = time.perf_counter() - began

    bpy.ops.mesh.primitive_plane_add(size=10)
    began = time.perf_counter()
    bpy.context.object.collide.role = "COLLIDER"
    for frame in range(1, 25):
        bpy.context.scene.frame_set(frame)
    results["First playback"] = time.perf_counter() - began
    collide_addon.unregister()
    return results


if __name__ == "__main__":
    print(json.dumps(_measure()), flush=True)
