"""Faults in the folder of compiled kernels, met by one small kernel in a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from collide_addon.engine.service import kernel_cache

ENGINE = Path(kernel_cache.__file__).parents[1]
KERNEL = """
from ..jit import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def third(values):
    return values[2]
"""
WORKER = """
from engine.service import kernel_cache
kernel_cache.tolerate_faults(print)
with kernel_cache.exclusive("collision", lambda: None):
    from engine.collision.small import double
    print(double(21), "compiled" if double.stats.cache_misses else "loaded")
"""
HELD_AT_FIRST = """
import os
from engine.service import held_files
held_files.PAUSES, replace, seen = (0.0,), os.replace, set()
def replace_unless_held(source, target):
    if target not in seen:
        seen.add(target)
        raise PermissionError
    replace(source, target)
os.replace = replace_unless_held
"""
OUT_OF_RANGE = """
import numpy
from engine.collision.small import third
try:
    third(numpy.zeros(3)[:2])
except IndexError:
    print("caught")
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Starts such a process, on a copy of the engine that has no other kernels."""
    root = tmp_path_factory.mktemp("small")
    (root / "engine/collision").mkdir(parents=True)
    shutil.copytree(ENGINE / "service", root / "engine/service")
    for source in ENGINE.glob("*.py"):
        shutil.copy(source, root / "engine")
    (root / "engine/collision/small.py").write_text(KERNEL)
    # As in a worker. A test run with bounds checks has set one of these itself.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    return lambda cache, script=WORKER, **variables: subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=root,
        env=inherited | {"COLLIDE_KERNEL_CACHE": str(cache)} | variables,
        stdout=subprocess.PIPE,
        text=True,
    )


def outputs(*processes):
    return [process.communicate()[0].strip() for process in processes]


def test_two_at_once_compile_once_and_damage_is_repaired(start, tmp_path):
    assert sorted(outputs(start(tmp_path), start(tmp_path))) == ["42 compiled", "42 loaded"]
    for pattern in ("*.nbc", "*.nbi"):
        (path,) = tmp_path.rglob(pattern)
        content = bytearray(path.read_bytes())
        middle = content.find(b"ELF") + 100 if pattern == "*.nbc" else 5
        content[middle : middle + 50] = bytes(50)
        path.write_bytes(content)
        (output,) = outputs(start(tmp_path))
        assert "damaged" in output
        assert output.endswith("42 compiled")
    assert outputs(start(tmp_path)) == ["42 loaded"]


def test_a_folder_that_cannot_be_written(start, tmp_path):
    (tmp_path / "file").touch()  # unlike permissions, this stops an administrator too
    (output,) = outputs(start(tmp_path / "file" / "cache"))
    assert "cannot be kept in" in output
    assert output.endswith("42 compiled")


def test_kernels_are_kept_although_their_files_are_held_for_a_moment(start, tmp_path):
    assert outputs(start(tmp_path, HELD_AT_FIRST + WORKER)) == ["42 compiled"]
    assert outputs(start(tmp_path)) == ["42 loaded"]


def test_bounds_checks_are_on_request_and_have_kernels_of_their_own(start, tmp_path):
    for wanted, output in (("0", ""), ("1", "caught")):
        assert outputs(start(tmp_path, OUT_OF_RANGE, COLLIDE_BOUNDS_CHECK=wanted)) == [output]


def test_only_long_unused_kernels_of_other_versions_are_pruned(tmp_path):
    old, recent, current = (f"stepping-{digit * 16}" for digit in "012")
    for name in (old, recent, current, "notes"):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, None if name == recent else (0, 0))
    kernel_cache.prune([tmp_path / current])
    assert {path.name for path in tmp_path.iterdir()} == {recent, current, "notes"}
