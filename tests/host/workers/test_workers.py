"""Whatever befalls a worker or its files, Blender lives on, says so, and recovers."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import pytest

import collide_addon
from collide_addon import api
from collide_addon.engine.caching import files, keys, processor
from collide_addon.engine.service import messages, records
from collide_addon.host import preferences
from collide_addon.host.errors import CollideError
from collide_addon.host.lifetimes import ADD_ON
from collide_addon.host.live import sessions
from collide_addon.host.reading import fits
from collide_addon.host.simulation import run
from collide_addon.host.workers import folders, processes
from tests.host.support import VELOCITY, add, assert_same, at, drifter, notes

ROOT = Path(collide_addon.__file__).parents[1]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and devices")


def eventually(condition, seconds=20.0):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def assert_flies(cube, frame=25):
    assert_same(at(frame, cube).translation, VELOCITY * (frame - 1) / 24, 1e-3)


@pytest.fixture
def fake_worker(monkeypatch):
    """Has the next workers run a line of Python instead. The real ones wait meanwhile."""
    popen = subprocess.Popen
    monkeypatch.setattr(ADD_ON.get(processes._Pool), "by_name", {})

    def run_instead(code):
        monkeypatch.setattr(
            subprocess, "Popen", lambda _, **options: popen([sys.executable, "-c", code], **options)
        )

    return run_instead


def test_a_killed_worker_is_replaced_and_its_files_go(scene):
    cube = drifter()
    worker = sessions.wait(scene).run.worker
    worker.process.kill()
    worker.process.wait()
    assert_flies(cube, 25)
    assert_flies(cube, 97)
    assert "killed or crashed" in notes()
    assert not worker.folder.exists()


def test_an_assistant_shares_the_first_compiling_and_then_goes(scene, tmp_path, monkeypatch):
    """Here all is compiled already, but for a small kernel whose lock keeps the worker waiting."""
    cube = drifter()
    assert_flies(cube)
    processor.choose()
    for folder in filter(keys.is_current, os.listdir(files.cache_folder())):
        shutil.copytree(files.cache_folder() / folder, tmp_path / folder)
    monkeypatch.setenv(files.CACHE_VARIABLE, str(tmp_path))
    monkeypatch.setattr(ADD_ON.get(processes._Pool), "by_name", {})
    monkeypatch.setattr(processes, "thread_count", lambda: 2)
    (small,) = tmp_path.rglob("copy_states-*.kernel")
    kernels = set(tmp_path.rglob("*.kernel"))
    small.unlink()
    with files.exclusive(small):
        worker = processes.start(messages.DYNAMICS)
        assert eventually(lambda: processes.warm_up(messages.DYNAMICS) or worker._assistant, 60)
        assert eventually(lambda: worker.check() or worker._assistant.ready, 60)
        assistant = worker._assistant
    assert eventually(lambda: worker.check() or worker.ready, 60)
    assert assistant.process.poll() is not None and not assistant.folder.exists()
    assert set(tmp_path.rglob("*.kernel")) == kernels
    processes.stop_all()


def test_an_assistant_asks_for_the_same_kernel_and_no_other():
    assert_flies(drifter())
    code = (
        "from collide_addon.engine.service import jobs; jobs.warm_up_stepping();"
        "from collide_addon.engine.caching import store;"
        "(only,) = store.stores; (made,) = only.kernel.overloads.values(); print(made.metadata)"
    )
    variables = os.environ | {"COLLIDE_ONLY_KERNEL": messages.ASSISTED_KERNEL}
    said = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=variables, text=True)
    assert said.strip() == "None"  # as for what is loaded, and not compiled


@posix_only
def test_a_hung_worker_is_replaced(monkeypatch):
    api.spheres(add("cube"))
    worker = processes.start(messages.FITTING)
    os.kill(worker.process.pid, signal.SIGSTOP)
    monkeypatch.setattr(processes, "SILENCE_LIMIT", 0.2)
    task = fits.fit_objects([add("cone")], 3, 0.0123)
    assert eventually(lambda: task.poll() or worker.failure)
    monkeypatch.undo()
    task.wait()
    assert task.fitted == ["Cone"]
    assert worker.process.poll() == -signal.SIGKILL


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import no_such_library", "cannot start: ModuleNotFoundError"),
        ("import os; os.abort()" if os.name == "posix" else "exit(3)", "worker"),
        ("input(); input(); input()", "stopped responding"),
        (f"exit({messages.EXIT_CANNOT_WRITE})", "the disk is full"),
    ],
)
def test_a_worker_that_always_fails(scene, fake_worker, monkeypatch, code, message):
    cube = drifter()
    fake_worker(code)
    monkeypatch.setattr(processes, "SILENCE_LIMIT", 0.1 if "input" in code else 20.0)
    assert at(25, cube).translation.length == 0
    assert sessions.status(scene).state == "ERROR"
    assert message in sessions.status(scene).text
    with pytest.raises(CollideError, match=message):
        fits.fit_objects([cube], 3, 0.0234).wait()
    processes.stop_all()
    monkeypatch.undo()
    cube.collide.bounce = 0.1
    assert_flies(cube)


def test_an_engine_that_never_finishes_a_frame(scene, fake_worker, monkeypatch):
    cube = drifter()
    fake_worker("input(); input(); input()")
    monkeypatch.setattr(run, "STALL_LIMIT", 0.1)
    at(25, cube)
    assert "hung" in sessions.status(scene).text
    assert not processes.running()


@posix_only
def test_commands_to_a_dead_worker_neither_kill_nor_block_blender(fake_worker):
    """The Blender program, unlike Python, does not ignore SIGPIPE."""
    fake_worker("pass")
    worker, signals = processes.start(messages.FITTING), []
    worker.process.wait()
    previous = signal.signal(signal.SIGPIPE, lambda *given: signals.append(given))
    for number in range(20_000):  # more than any pipe holds
        worker.send("cancel", number)
    signal.signal(signal.SIGPIPE, previous)
    assert not signals
    assert isinstance(worker.failure, processes.WorkerLost)


def test_no_python_to_start(scene, monkeypatch):
    cube = drifter()
    monkeypatch.setattr(ADD_ON.get(processes._Pool), "by_name", {})
    monkeypatch.setattr(sys, "executable", str(ROOT / "missing"))
    at(25, cube)
    assert "cannot start" in sessions.status(scene).text
    monkeypatch.undo()
    assert_flies(cube)


def test_no_temporary_folder(scene, monkeypatch):
    cube = drifter()
    monkeypatch.setattr(ADD_ON.get(processes._Pool), "by_name", {})
    monkeypatch.setattr(tempfile, "tempdir", str(ROOT / "missing"))
    at(25, cube)
    assert "missing" in sessions.status(scene).text
    monkeypatch.undo()
    assert_flies(cube)


@posix_only
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk(scene):
    cube = drifter()
    folder = sessions.wait(scene).run.worker.folder
    (reply,) = folder.glob("*.reply")
    reply.unlink()
    reply.symlink_to("/dev/full")
    at(100, cube)
    assert "the disk is full" in sessions.status(scene).text
    assert_flies(cube, 100)


def test_the_worker_runs_ahead_while_blender_is_busy(scene):
    cube = drifter()
    scene.frame_end = 1000  # far more than a pipe holds
    at(2, cube)
    (reply,) = processes.start(messages.DYNAMICS).folder.glob("*.reply")
    reader, frames = records.Reader(reply), []
    assert eventually(lambda: frames.extend(reader.arrivals()) or len(frames) == 1000)
    reader.close()


def test_frames_beyond_the_memory_limit_are_read_from_disk(scene, monkeypatch):
    cube = drifter()
    monkeypatch.setattr(preferences, "cache_limit_bytes", lambda: 5000)
    for frame in (*range(2, 50), 3, 40.5):
        assert_flies(cube, frame)
    assert len(sessions.wait(scene).run._cache) <= 4


def test_memory_and_files_stay_flat_over_edits(scene):
    cube = drifter()
    scene.frame_end = 4

    def cycle(count):
        for _ in range(count):
            cube.data.vertices[0].co.x += 0.001
            at(3, cube)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    before, after = cycle(10), cycle(30)
    tracemalloc.stop()
    assert after - before < 30 * 1000  # a snapshot that leaked would take 10,000 bytes
    folder = processes.start(messages.DYNAMICS).folder
    assert eventually(lambda: len(list(folder.glob("*.re*"))) == 1)


def test_abandoned_folders_are_swept(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    old, live = folders.new_worker_folder(), folders.new_worker_folder()
    (live / messages.PULSE_FILE).touch()
    for folder in (old, live):
        os.utime(folder, (0, 0))
    folders.new_worker_folder()
    assert (old.exists(), live.exists()) == (False, True)


BLENDER = """
import sys, bpy, collide_addon
bpy.ops.wm.read_homefile(use_empty=True)
collide_addon.register()
from collide_addon.host.live import sessions
from collide_addon.host.workers import processes
assert not processes.running()
bpy.ops.mesh.primitive_ico_sphere_add()
bpy.context.object.collide.role = "DYNAMIC"
bpy.context.scene.frame_set(25)
assert "numba" not in sys.modules
print("fell", bpy.context.object.matrix_world.translation.z, flush=True)
input()
"""


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_nothing_outlives_blender(tmp_path, end):
    folder = tmp_path / "временная 临时"
    folder.mkdir()
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(folder))
    blender = subprocess.Popen(
        [sys.executable, "-c", BLENDER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=ROOT,
        env=environment,
        text=True,
    )
    with blender:
        line = next(line for line in blender.stdout if line.startswith("fell"))
        assert float(line.split()[1]) == pytest.approx(-9.81 / 2, rel=1e-4)
        assert list(folder.glob(messages.FOLDER_PREFIX + "*"))
        if end == "kill":
            blender.kill()
        else:
            blender.communicate("\n", timeout=60)
            assert blender.returncode == 0
    # Only a worker can have deleted it after the kill, which it does as it exits.
    assert eventually(lambda: not list(folder.glob(messages.FOLDER_PREFIX + "*")))


def test_disabling_ends_the_workers(fake_worker):
    fake_worker("input()")
    worker = processes.start(messages.FITTING)
    collide_addon.unregister()
    assert worker.process.poll() is not None
    assert not worker.folder.exists()
