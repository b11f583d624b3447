"""How long a user who has installed the zip waits for the first bounce, and for a later one."""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from devtools.environments import this_platform
from devtools.extension import build_zip

from .support import Options, print_table

_PACKAGE = "bl_ext.user_default.collide"
_STEPS = ("Enable the add-on", "First fit", "First playback", "Both", "Both, processor time")


def run(options: Options) -> None:
    first, later = _uses(2, [Path(sys.executable)])
    columns = {"First use": first, "Later": later}
    if not options.quick:
        (columns["First use, zip without kernels"],) = _uses(1, [])
    rows = ([step, *(f"{each[step]:.3g} s" for each in columns.values())] for step in _STEPS)
    print_table("Start-up, on Suzanne above a plane", ("Step", *columns), rows)
    waited, worked = (first[step] / later[step] for step in _STEPS[-2:])
    print(f"\nFirst use over later: {waited:.1f}×, and {worked:.1f}× in processor time")
    print(f"Processes started by enabling the add-on: {first['processes']}")


def _uses(count: int, compilers: Sequence[Path]) -> list[dict[str, float]]:
    """Installs a zip into an empty profile, and starts that many Blenders in turn."""
    with tempfile.TemporaryDirectory() as profile:
        archive = build_zip(Path(sys.executable), this_platform(), Path(profile), compilers)
        variables = os.environ | {"BLENDER_USER_RESOURCES": profile, "COLLIDE_KERNEL_CACHE": ""}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [sys.executable, "-m", __name__]
        subprocess.check_output([*command, archive], env=variables)
        outputs = [subprocess.check_output(command, env=variables, text=True) for _ in range(count)]
    lines = (line for output in outputs for line in output.splitlines())
    return [json.loads(line) for line in lines if line.startswith("{")]


def _install(archive: str) -> None:
    import bpy

    bpy.ops.extensions.package_install_files(
        filepath=archive, repo="user_default", enable_on_install=True
    )


def _measure() -> dict[str, float]:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    launches: list[str] = []
    sys.addaudithook(lambda event, _: event == "subprocess.Popen" and launches.append(event))

    began = time.perf_counter()
    importlib.import_module("addon_utils").enable(_PACKAGE, default_set=True)
    results = {"Enable the add-on": time.perf_counter() - began, "processes": len(launches)}

    bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 2))
    began, worked = time.perf_counter(), sum(os.times()[:4])
    bpy.ops.collide.fit()
    results["First fit"] = time.perf_counter() - began

    bpy.ops.mesh.primitive_plane_add(size=10)
    began = time.perf_counter()
    bpy.context.object.collide.role = "COLLIDER"
    for frame in range(1, 25):
        bpy.context.scene.frame_set(frame)
    results["First playback"] = time.perf_counter() - began
    results["Both"] = results["First fit"] + results["First playback"]
    sys.modules[_PACKAGE].unregister()  # the workers' time counts once they end, but not on Windows
    return results | {"Both, processor time": sum(os.times()[:4]) - worked}


if __name__ == "__main__":
    if sys.argv[1:]:
        _install(sys.argv[1])
    else:
        print(json.dumps(_measure()), flush=True)
