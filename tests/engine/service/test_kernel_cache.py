"""Shipped and kept kernels, and faults in them, met by small kernels in processes of their own."""

import json
import os
import shutil
import subprocess
import sys

import llvmlite.binding
import pytest

from collide_addon.engine.caching import files, keys, processor

STEPS = """
from ..jit import routine

@routine
def twice(x):
    return 2 * x

@routine
def long_way(x):
    for step in range(3):
        x = twice(x) - x + step * (x - x) + min(step, 0) * max(x, step) + abs(x) - abs(-x)
    return x
"""
KERNELS = """
from ..jit import kernel
from . import steps

@kernel
def double(x):
    return steps.twice(x)

@kernel
def same(x):
    return steps.long_way(x)

@kernel
def third(values):
    return values[2]
"""
WORKER = """
from engine.caching import store
from engine.collision.small import double
answer = double(21)
compiled = double.overloads[double.signatures[0]].metadata is not None
print(*store.notices, answer, "compiled" if compiled else "loaded")
"""
HELD_AT_FIRST = """
import os
from engine import held_files
held_files.PAUSES, replace, seen = (0.0,), os.replace, set()
def replace_unless_held(source, target):
    if target not in seen:
        seen.add(target)
        raise PermissionError
    replace(source, target)
os.replace = replace_unless_held
"""
WITHOUT_AVX2 = """
import llvmlite.binding as llvm
features = llvm.get_host_cpu_features()
features["avx2"] = False
llvm.get_host_cpu_features = lambda: features
"""
OTHER_PATCH_VERSIONS = """
import numpy, sys
import engine.jit
sys.version, numpy.__version__ = "other", numpy.__version__[0] + ".99.0"
"""
OUT_OF_RANGE = """
import numpy
from engine.collision.small import third
try:
    third(numpy.zeros(3)[:2])
except IndexError:
    print("caught")
"""
SECOND_SIGNATURE = """
store.refuse_second_signatures()
try:
    double(0.5)
except TypeError as error:
    print(error)
"""
PROGRESS = """
import json
from engine.collision.small import double, same
from engine.service.compile_progress import CompileProgress
progress = CompileProgress()
progress.expect(["double", "same"])
shares = [progress.share]
for action in (lambda: double(1), lambda: same(1), lambda: progress.expect([])):
    action()
    shares.append(progress.share)
print(json.dumps(shares))
"""
IS_COMMON_X86 = processor.own_level() == "x86-64-v3"


@pytest.fixture
def add_on(tmp_path):
    """A copy of the engine that has no other kernels."""
    engine = tmp_path / "add-on" / "engine"
    for folder in ("service", "caching"):
        shutil.copytree(keys.ENGINE / folder, engine / folder)
    for source in keys.ENGINE.glob("*.py"):
        shutil.copy(source, engine)
    (engine / "collision").mkdir()
    (engine / "collision/steps.py").write_text(STEPS)
    (engine / "collision/small.py").write_text(KERNELS)
    return engine.parent


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def start(add_on, cache, script=WORKER, **variables):
    # As in a worker. A test run with bounds checks has set one of these itself.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    return subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=add_on,
        env=inherited | {"COLLIDE_KERNEL_CACHE": str(cache)} | variables,
        stdout=subprocess.PIPE,
        text=True,
    )


def output(*arguments, **variables):
    return start(*arguments, **variables).communicate()[0].strip()


def damage(folder):
    (path,) = folder.rglob("*.kernel")
    content = bytearray(path.read_bytes())
    content[300] ^= 1  # in the machine code
    path.write_bytes(content)


def test_two_at_once_compile_once_and_damage_is_repaired(add_on, cache):
    both = start(add_on, cache), start(add_on, cache)
    assert sorted(each.communicate()[0].strip() for each in both) == ["42 compiled", "42 loaded"]
    damage(cache)
    said = output(add_on, cache)
    assert "damaged" in said
    assert said.endswith("42 compiled")
    assert output(add_on, cache) == "42 loaded"


def test_shipped_kernels_load_anywhere_until_they_do_not_fit(add_on, cache, tmp_path):
    output(add_on, add_on / "kernels")
    moved = add_on.rename(tmp_path / "другое место")
    assert output(moved, cache, OTHER_PATCH_VERSIONS + WORKER) == "42 loaded"
    assert not cache.exists()
    if IS_COMMON_X86:
        assert output(moved, tmp_path / "older", WITHOUT_AVX2 + WORKER) == "42 compiled"

    damage(moved / "kernels")
    shipped = {path: path.stat().st_mtime_ns for path in (moved / "kernels").rglob("*")}
    assert "damaged" in output(moved, cache)
    assert output(moved, cache) == "42 loaded"
    assert shipped == {path: path.stat().st_mtime_ns for path in (moved / "kernels").rglob("*")}


def test_an_edit_to_a_routine_compiles_its_callers_again(add_on, cache):
    output(add_on, cache)
    (add_on / "engine/collision/steps.py").write_text(STEPS.replace("2 * x", "10 * x"))
    assert output(add_on, cache) == "210 compiled"


def test_a_folder_that_cannot_be_written(add_on, cache):
    cache.touch()  # unlike permissions, this stops an administrator too
    said = output(add_on, cache / "within")
    assert "cannot be kept in" in said
    assert said.endswith("42 compiled")


def test_kernels_are_kept_although_their_files_are_held_for_a_moment(add_on, cache):
    assert output(add_on, cache, HELD_AT_FIRST + WORKER) == "42 compiled"
    loaded, refusal = output(add_on, cache, WORKER + SECOND_SIGNATURE).splitlines()
    assert loaded == "42 loaded"
    assert refusal == "double has been given other types: [(int64, float64)]"


def test_bounds_checks_are_on_request_and_have_kernels_of_their_own(add_on, cache):
    for wanted, said in (("0", ""), ("1", "caught")):
        assert output(add_on, cache, OUT_OF_RANGE, COLLIDE_BOUNDS_CHECK=wanted) == said


def test_progress_goes_by_the_size_of_the_kernels(add_on, cache):
    before, after_small, after_large, afterwards = json.loads(output(add_on, cache, PROGRESS))
    assert (before, after_large, afterwards) == (None, 1.0, None)
    assert 0.05 < after_small < 0.35


@pytest.mark.skipif(not IS_COMMON_X86, reason="needs such a processor")
@pytest.mark.parametrize("lacking", ["avx", "avx2", "bmi2", "fma", "movbe"])
def test_the_common_level_needs_all_its_instructions(lacking):
    features = dict(llvmlite.binding.get_host_cpu_features())
    assert processor.common_level("x86_64", "linux", features | {lacking: False}) is None


def test_only_long_unused_kernels_of_other_versions_are_pruned(tmp_path):
    old, recent = (f"stepping.reach-{digit * 16}" for digit in "01")
    current, released = keys.folder_name(keys.ENGINE / "stepping/reach.py"), f"stepping-{'a' * 16}"
    for name in (old, recent, current, released, "notes"):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, None if name == recent else (0, 0))
    files.prune(tmp_path, keys.is_current)
    assert {path.name for path in tmp_path.iterdir()} == {recent, current, "notes"}
