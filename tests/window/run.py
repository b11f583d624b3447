"""Clicks through the add-on in a real window. `python3 dev.py window` runs this inside Blender.

If Blender has no Numba, it borrows the wheels of a zip in `dist/`. Otherwise it runs uncompiled.
"""

import importlib.util
import io
import os
import sys
import traceback
import zipfile
from pathlib import Path

import bpy

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from devtools.environments import this_platform  # noqa: E402
from tests.window import (  # noqa: E402
    aiming,
    arrangement,
    characters,
    glue,
    joints,
    later_frames,
    main_job,
    other_panels,
    pours,
    ragdolls,
    sphere_editing,
    tutorial,
)
from tests.window.driver import Window  # noqa: E402
from tests.window.scenery import open_panels  # noqa: E402


def borrow_numba():
    tag = f"cp{sys.version_info.major}{sys.version_info.minor}"
    archives = sorted((ROOT / "dist").glob(f"*-{this_platform()}.zip"))
    if importlib.util.find_spec("numba") or not archives:
        return
    folder = ROOT / "build" / "wheels" / f"{archives[-1].stem}-{tag}"
    if not folder.exists():
        with zipfile.ZipFile(archives[-1]) as archive:
            for name in archive.namelist():
                if name.endswith(".whl") and tag in name:
                    zipfile.ZipFile(io.BytesIO(archive.read(name))).extractall(folder)
    sys.path.append(str(folder))


def steps(window, only):
    """Blender prints an error in a panel, overlay or handler and goes on. Here it fails."""
    errors = []
    sys.excepthook = lambda *error: (errors.append(error[1]), sys.__excepthook__(*error))
    if not hasattr(bpy.types.Scene, "collide"):  # an installed copy is tested as it is
        borrow_numba()
        importlib.import_module("collide_addon").register()
    parts = (
        main_job,
        tutorial,
        arrangement,
        sphere_editing,
        later_frames,
        aiming,
        joints,
        pours,
        characters,
        ragdolls,
        glue,
        other_panels,
    )
    chapters = {chapter.__name__: chapter for part in parts for chapter in part.CHAPTERS}
    failed = []
    for name in only or chapters:
        print(f"Window test: {name}", flush=True)
        errors.clear()
        try:
            open_panels()
            yield from chapters[name](window)
            assert not errors, errors[0]
        except Exception:  # the others still run, as a whole run takes minutes
            traceback.print_exc()
            window.screenshot(f"failed_{name}")
            failed.append(name)
    assert not failed, f"Failed: {', '.join(failed)}"


def main():
    os.environ.setdefault("COLLIDE_KERNEL_CACHE", str(ROOT / "build" / "kernels"))
    preferences = bpy.context.preferences
    preferences.use_preferences_save = False
    preferences.view.show_splash = preferences.view.show_tooltips = False
    preferences.view.use_save_prompt = False
    preferences.system.viewport_aa = "FXAA"  # one pass, as the window may be drawn in software
    output, *chapters = sys.argv[sys.argv.index("--") + 1 :]
    window = Window(output)
    window.run(steps(window, chapters))


main()
