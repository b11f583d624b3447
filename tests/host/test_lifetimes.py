"""Nothing that the host remembers outlives the file or the add-on that it describes."""

import ast
import gc
import weakref
from pathlib import Path

import bpy

import collide_addon
from collide_addon.host.inspection.shown_bodies import shown_bodies_of
from collide_addon.host.lifetimes import ADD_ON, OPEN_FILE
from collide_addon.host.live import sessions
from collide_addon.host.tools import start_velocity
from tests.host.support import at, drifter


def use_everything(scene):
    cube = drifter()
    start_velocity.start_centre(scene, cube, at(10, cube))
    return sessions.session_of(scene), shown_bodies_of(scene, bpy.context.view_layer)


def test_loading_a_file_frees_what_was_known_of_the_last(scene):
    known = [weakref.ref(each) for each in (*use_everything(scene), sessions.peek(scene))]
    bpy.ops.wm.read_homefile(use_empty=True)
    gc.collect()
    assert [each() for each in known] == [None, None, None]


def test_disabling_leaves_no_state(scene):
    session, _ = use_everything(scene)
    assert session.lifetime.has_begun
    collide_addon.unregister()
    assert not any(each.has_begun for each in (ADD_ON, OPEN_FILE, session.lifetime))


def test_modules_hold_only_constants():
    for path in Path(collide_addon.__file__).with_name("host").rglob("*.py"):
        module = ast.parse(path.read_text(encoding="utf-8"))
        assert not any(isinstance(node, ast.Global) for node in ast.walk(module)), path
        targets = [node.target for node in module.body if isinstance(node, ast.AnnAssign)]
        targets += [node.targets[0] for node in module.body if isinstance(node, ast.Assign)]
        names = [each.id for each in targets if isinstance(each, ast.Name)]
        assert not [name for name in names if name.islower() and name != "__all__"], path
