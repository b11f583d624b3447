"""From the window, Fit makes bodies at once, and the preview waits for the same fit."""

import bpy
import pytest

from collide_addon.host.live import sessions
from collide_addon.host.reading import fits
from collide_addon.host.workers import processes
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


@pytest.fixture
def monkeys(scene):
    scene.frame_end, stage = 2, Stage()
    return [stage.prop(meshes.suzanne(2), (3 * x, 0, 0)) for x in range(2)]


def test_cancelling_takes_the_role_back_unless_another_was_chosen(monkeys):
    task = fits.fit_objects(monkeys, 23)
    task.enlist()
    assert {(obj.collide.role, obj.collide.max_spheres) for obj in monkeys} == {("DYNAMIC", 23)}
    monkeys[1].collide.role = "COLLIDER"
    task.cancel()
    assert [obj.collide.role for obj in monkeys] == ["NONE", "COLLIDER"]
    assert monkeys[0].collide.max_spheres == 64


def test_a_role_that_is_removed_meanwhile_stays_so(monkeys):
    task = fits.fit_objects(monkeys, 22)
    task.enlist()
    monkeys[1].collide.role = "NONE"
    task.wait()
    assert [obj.collide.role for obj in monkeys] == ["DYNAMIC", "NONE"]


def test_the_preview_does_not_fit_them_a_second_time(monkeys, monkeypatch):
    kinds, job = [], processes.Job
    monkeypatch.setattr(processes, "Job", lambda *a, **k: kinds.append(a[0]) or job(*a, **k))
    monkeys[0].collide.shape = "SPHERES"
    task = fits.fit_objects(monkeys[:1], 21)
    task.enlist()
    task.poll()
    result = sessions.wait(bpy.context.scene)
    task.wait()
    assert kinds.count(processes.messages.FITTING) == 1
    assert len(result.snapshot.shapes[0].leaves) == 21
