"""Alembic and USD step through the frames. From the File menu they do so in their own thread."""

import threading
import time
from pathlib import Path

import bpy
import pytest

from collide_addon.host.live import idle_work, sessions
from collide_addon.host.reading import roster
from tests.host.support import (
    assert_same,
    at,
    channels,
    description,
    drifted,
    drifter,
    drive,
    empty,
    key_linear,
    now,
    push_down,
)

LAST = 20


@pytest.fixture
def bodies(scene):
    """Each kind of posing, with the start that it drifts from."""
    names = ("plain", "child", "keyed", "strip", "driven", "held")
    found = {name: drifter(location=(0, 9 * place, 0)) for place, name in enumerate(names)}
    for name, obj in found.items():
        obj.name = obj.data.name = name
    found["child"].parent = empty(location=(0, 0, 1))
    key_linear(found["keyed"], "location", {1: (0, 18, 0), 30: (5, 18, 0)})
    key_linear(found["strip"], "delta_location", {1: (0, 0, 1), 30: (5, 0, 0)})
    push_down(found["strip"])
    drive(found["driven"], "delta_location", "frame / 10", 2)
    grip = found["held"].constraints.new("COPY_LOCATION")
    grip.target = empty(location=(0, 45, 0))
    for path in ("enabled", "influence"):
        grip.keyframe_insert(path, frame=1)
    scene.frame_end = LAST
    starts = {name: at(1, obj) for name, obj in found.items()}
    sessions.wait(scene)
    return starts


@pytest.fixture
def readings(bodies, monkeypatch):
    calls, original = [], roster.Roster.__init__
    monkeypatch.setattr(roster.Roster, "__init__", lambda *given: calls.append(original(*given)))
    return calls


def is_closed(path):
    """An Alembic file's sixth byte says so."""
    return Path(path).exists() and Path(path).read_bytes()[5:6] == b"\xff"


def export_as_job(path):
    """Without a window nothing ends the job, so the interface stays locked until a file loads."""
    threads, deadline = [], time.monotonic() + 300

    def note(*_):
        threads.append(threading.current_thread())

    bpy.app.handlers.frame_change_post.append(note)
    try:
        bpy.ops.wm.alembic_export(filepath=path, as_background_job=True)
        while not is_closed(path):
            assert time.monotonic() < deadline
            time.sleep(0.01)
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert len(threads) > LAST and threading.main_thread() not in threads


def assert_file_drifts(load, path, starts):
    bpy.ops.wm.read_homefile(use_empty=True)
    load(filepath=path)
    for name, start in starts.items():
        (obj,) = (each for each in bpy.data.objects if each.data and name in each.name)
        for frame in (1, 7, LAST):
            assert_same(at(frame, obj), drifted(start, (frame - 1) / 24), 1e-3)


@pytest.mark.parametrize("baked", [False, True])
@pytest.mark.parametrize("way", ["Alembic job", "Alembic", "USD"])
def test_an_export_reads_nothing_again_and_holds_a_bake(bodies, readings, way, baked, tmp_path):
    path, wm = str(tmp_path / ("scene.usdc" if way == "USD" else "scene.abc")), bpy.ops.wm
    if baked:
        bpy.ops.collide.bake()
        at(1, bpy.data.objects["plain"])
        readings.clear()
    before = description()
    if way == "Alembic job":
        export_as_job(path)
    elif way == "Alembic":
        wm.alembic_export(filepath=path)
    else:
        wm.usd_export(filepath=path, export_animation=True)
    assert not readings
    assert description() == before
    if baked:
        assert_file_drifts(wm.usd_import if way == "USD" else wm.alembic_import, path, bodies)


def test_the_timer_changes_nothing_while_the_interface_is_locked(scene, tmp_path):
    cube = drifter()
    scene.frame_end = LAST
    at(5, cube)
    seen = []

    def tick(*_):
        cube.collide.velocity.z += 1
        before = channels(cube), sessions.status(scene)
        seen.append(idle_work.do_share() and (channels(cube), sessions.status(scene)) == before)

    bpy.app.handlers.frame_change_post.append(tick)
    try:
        bpy.ops.wm.alembic_export(filepath=str(tmp_path / "locked.abc"), end=2)
    finally:
        bpy.app.handlers.frame_change_post.remove(tick)
    assert seen and all(seen)


def test_an_edit_after_a_background_export_is_seen(bodies, tmp_path):
    export_as_job(str(tmp_path / "job.abc"))
    cube = bpy.data.objects["plain"]
    cube.collide.velocity = (0, 0, 1)
    now(cube)
    assert_same(at(13, cube), drifted(bodies["plain"], 0.5, (0, 0, 1)))
