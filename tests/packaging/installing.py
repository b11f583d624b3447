"""Runs `main_job.py` in a new Blender profile."""

import os
import subprocess
from pathlib import Path


def run_main_job(python, archive, profile, engine, spell=str):
    """Returns the names of the kernels that it had to compile. `spell` gives Blender a path."""
    profile.mkdir()
    job = subprocess.run(
        [python, spell(Path(__file__).with_name("main_job.py")), spell(archive), engine],
        env=os.environ | {"BLENDER_USER_RESOURCES": spell(profile), "COLLIDE_KERNEL_CACHE": ""},
        cwd=profile,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert job.returncode == 0, job.stdout + job.stderr
    assert "The main job is done." in job.stdout
    kept = profile / "extensions/.user/user_default/collide/kernels"
    return [path.name.rpartition("-")[0] for path in kept.rglob("*.kernel")]
