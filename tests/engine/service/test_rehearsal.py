"""The zip's kernels are those that `devtools/rehearsal.py` calls."""

import os
import re
import subprocess
import sys

import pytest

from collide_addon.engine import jit
from collide_addon.engine.caching import files, keys, processor
from collide_addon.engine.service.worker import LARGEST_KERNELS
from devtools import ROOT


@pytest.mark.skipif(
    not (jit.RUNS_COMPILED and files.cache_folder() and processor.own_level()),
    reason="no kernels can be shipped from here",
)
def test_every_kernel_in_the_source_is_shipped_once(tmp_path):
    command = [sys.executable, "-m", "devtools.rehearsal", tmp_path]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    sources = "".join(path.read_text("utf-8") for path in keys.ENGINE.rglob("*.py"))
    declared = re.findall(r"^@(?:shared_)?kernel\ndef (\w+)", sources, re.MULTILINE)
    shipped = [path.name.rpartition("-")[0] for path in tmp_path.glob("*/*")]
    assert sorted(shipped) == sorted(declared)
    assert {name for names in LARGEST_KERNELS.values() for name in names} <= set(declared)
