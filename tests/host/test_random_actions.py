"""Random sequences of what a careless user does. The seed is fixed.

Set COLLIDE_RANDOM_SESSIONS for a longer hunt.
"""

import os
import tempfile
from pathlib import Path
from unittest import mock

import bpy
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from mathutils import Matrix

import collide_addon
from collide_addon.host.lifetimes import ADD_ON
from collide_addon.host.live import sessions
from tests.host.support import add, at, channels, dropped_ball, empty, key_linear, select_only

picks = st.integers(0, 20)
amounts = st.sampled_from([-1.5, -0.25, 0.5, 2.0])


class CarelessUser(RuleBasedStateMachine):
    """`self.own` is what each object's transform channels should be, kept without the add-on."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        bpy.ops.wm.read_homefile(use_empty=True)
        ball, floor = dropped_ball()
        bpy.context.scene.frame_end = 20
        key_linear(floor, "scale", {1: (1, 1, 1)})
        ball.delta_location.x = 0.5
        add("cube", "DYNAMIC", location=(0, 3, 2)).rotation_mode = "AXIS_ANGLE"
        add("cube", "DYNAMIC", location=(3, 0, 2)).parent = empty(rotation_euler=(0, 0, 1))
        self.own = {obj.name: channels(obj) for obj in bpy.data.objects}
        self.start_history()

    def start_history(self):
        self.history, self.step = [], -1
        self.push()

    def push(self):
        bpy.ops.ed.undo_push()
        self.step += 1
        self.history[self.step :] = [{name: dict(each) for name, each in self.own.items()}]

    def travel(self, steps):
        self.step += steps
        self.own = {name: dict(each) for name, each in self.history[self.step].items()}

    def pick(self, number):
        meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
        return meshes[number % len(meshes)]

    @rule(frame=st.sampled_from([-3, 1, 2, 7.5, 12, 20, 31]))
    def scrub(self, frame):
        at(frame, self.pick(0))

    @rule(number=picks, amount=amounts, channel=st.sampled_from(["location", "rotation_euler"]))
    def move(self, number, amount, channel):
        obj = self.pick(number)
        getattr(obj, channel)[0] += amount
        self.own[obj.name][channel] = list(getattr(obj, channel))
        self.push()

    @rule(number=picks, amount=amounts, setting=st.sampled_from(["velocity", "spin"]))
    def launch(self, number, amount, setting):
        setattr(self.pick(number).collide, setting, (amount, 1, 0))
        self.push()

    @rule(number=picks, amount=amounts)
    def edit_mesh(self, number, amount):
        self.pick(number).data.vertices[0].co.z += amount / 4
        self.push()

    @rule(number=picks, role=st.sampled_from(["NONE", "DYNAMIC", "COLLIDER"]))
    def recast(self, number, role):
        self.pick(number).collide.role = role
        self.push()

    @rule(number=picks, other=picks, kind=st.sampled_from(["HINGE", "DISTANCE", "GEAR"]))
    def join(self, number, other, kind):
        joint = self.pick(number).collide.joint
        joint.type, joint.first, joint.second = kind, self.pick(other), self.pick(number)
        self.push()

    @rule(number=picks)
    def rename(self, number):
        obj = self.pick(number)
        own, obj.name = self.own.pop(obj.name), "Тело 体"
        self.own[obj.name] = own
        self.push()

    @rule(number=picks)
    def duplicate(self, number):
        obj = self.pick(number)
        copy = obj.copy()
        copy.location.z += 3
        bpy.context.scene.collection.objects.link(copy)
        self.own[copy.name] = self.own[obj.name] | {"location": list(copy.location)}
        self.push()

    @precondition(lambda self: len(self.own) > 3)
    @rule(number=picks)
    def delete(self, number):
        del self.own[self.pick(number).name]
        bpy.data.objects.remove(self.pick(number))
        self.push()

    @rule(number=picks)
    def hide_or_reveal(self, number):
        self.pick(number).hide_viewport ^= True
        self.push()

    @rule(number=picks)
    def visit_edit_mode(self, number):
        if (obj := self.pick(number)).visible_get():
            select_only(obj)
            bpy.ops.object.mode_set(mode="EDIT")
            at(9, obj)
            bpy.ops.object.mode_set(mode="OBJECT")
            self.push()

    @rule(number=picks)
    def exclude_or_include(self, number):
        scene = bpy.context.scene
        if not scene.collection.children:
            scene.collection.children.link(bpy.data.collections.new("Set"))
            scene.collection.objects.unlink(self.pick(number))
            scene.collection.children[0].objects.link(self.pick(number))
        scene.view_layers[0].layer_collection.children[0].exclude ^= True
        self.push()

    @rule(number=picks, other=picks)
    def parent(self, number, other):
        child, parent = self.pick(number), self.pick(other)
        if parent != child and parent not in child.children_recursive:
            child.parent, child.matrix_parent_inverse = parent, Matrix.Translation((0, 0, 3))
            self.own[child.name]["matrix_parent_inverse"] = channels(child)["matrix_parent_inverse"]
            self.push()

    @rule()
    def disable_and_enable(self):
        with mock.patch.object(ADD_ON, "end"):  # the workers take a second to start
            collide_addon.unregister()
        assert {obj.name: channels(obj) for obj in bpy.data.objects} == self.own
        collide_addon.register()

    @rule(response=st.sampled_from(["SPHERE", "AABB"]), fps=st.sampled_from([24, 30]))
    def change_the_scene(self, response, fps):
        bpy.context.scene.collide.response, bpy.context.scene.render.fps = response, fps
        self.push()

    @precondition(lambda self: self.step > 0)
    @rule()
    def undo(self):
        bpy.ops.ed.undo()
        self.travel(-1)

    @precondition(lambda self: self.step + 1 < len(self.history))
    @rule()
    def redo(self):
        bpy.ops.ed.redo()
        self.travel(1)

    @rule()
    def save_and_open(self):
        path = str(Path(self.folder.name, "scene.blend"))
        bpy.ops.wm.save_as_mainfile(filepath=path)
        bpy.ops.wm.open_mainfile(filepath=path)
        self.start_history()

    @invariant()
    def the_preview_is_fresh_and_the_start_intact(self):
        scene = bpy.context.scene
        frame = scene.frame_current + scene.frame_subframe
        frame = 15 if frame == 1 else frame
        at(frame, self.pick(0))
        assert sessions.status(scene).state != "ERROR"
        shown = {obj.name: channels(obj) for obj in scene.objects}

        # A twin scene has a session of its own, which has seen none of the history.
        twin = scene.copy()
        twin.frame_set(scene.frame_current, subframe=scene.frame_subframe)
        assert {obj.name: channels(obj) for obj in scene.objects} == shown
        twin.frame_set(1)
        assert {obj.name: channels(obj) for obj in scene.objects} == self.own
        bpy.data.batch_remove([twin])
        at(frame, self.pick(0))

    def teardown(self):
        self.folder.cleanup()


TestCarelessUser = CarelessUser.TestCase
TestCarelessUser.settings = settings(
    max_examples=int(os.environ.get("COLLIDE_RANDOM_SESSIONS", "4")),
    stateful_step_count=15,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
