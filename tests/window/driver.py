"""Drives a real Blender window with simulated input. Each step is a generator of pauses."""

import shutil
import subprocess
import time
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

PAUSE = 0.02
_DIGITS = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
_KEYS = {" ": "SPACE", "-": "MINUS", "\n": "RET", **dict(zip("0123456789", _DIGITS))}


class Window:
    def __init__(self, output):
        self.output = Path(output)
        self.longest_stall = 0.0
        self.pointer = (0, 0)
        self._heights = {}  # where each was last found

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    @property
    def space(self):
        return self.area.spaces.active

    def region(self, kind="WINDOW"):
        return next(region for region in self.area.regions if region.type == kind)

    def context(self, kind="WINDOW"):
        return bpy.context.temp_override(
            window=self.window, area=self.area, region=self.region(kind)
        )

    def run(self, steps):
        """Plays `steps` between the window's events, then quits Blender."""
        paused = time.perf_counter()

        def tick():
            nonlocal paused
            self.longest_stall = max(self.longest_stall, time.perf_counter() - paused)
            try:
                next(steps)
                paused = time.perf_counter()
                return PAUSE
            except StopIteration:
                (self.output / "passed").touch()
            except Exception:
                traceback.print_exc()
                self.screenshot("test_failed")
            with self.context():
                bpy.ops.wm.quit_blender()
            return None

        bpy.app.timers.register(tick, first_interval=1.0, persistent=True)

    def redraw(self):
        self.area.tag_redraw()
        yield
        yield

    def until(self, condition, seconds=600):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited too long"
            yield

    def event(self, kind, value, **modifiers):
        x, y = self.pointer
        self.window.event_simulate(kind, value, x=x, y=y, **modifiers)

    def move(self, x, y):
        self.pointer = (round(x), round(y))
        self.event("MOUSEMOVE", "NOTHING")
        yield

    def press(self, key, **modifiers):
        self.event(key, "PRESS", **modifiers)
        yield
        self.event(key, "RELEASE", **modifiers)
        yield

    def type(self, text):
        for character in text:
            key = _KEYS.get(character, character.upper())
            self.event(key, "PRESS", **({} if key == "RET" else {"unicode": character}))
            self.event(key, "RELEASE")
        yield
        yield

    def command(self, keys):
        """Types in the viewport, as in "gz4"."""
        region = self.region()
        yield from self.move(region.x + 200, region.y + 200)
        yield from self.type(keys + "\n")

    def run_from_search(self, name):
        region = self.region()
        yield from self.move(region.x + 200, region.y + 200)
        yield from self.press("F3")
        yield from self.type(name)
        yield from self.press("RET")

    def scroll(self, key):
        """Pages the sidebar. True if it moved."""
        region = self.region("UI")
        before = region.view2d.region_to_view(0, 0)[1]
        yield from self.move(region.x + 4, region.y + region.height / 2)
        yield from self.press(key)
        yield from self.redraw()
        return region.view2d.region_to_view(0, 0)[1] != before

    def assert_all_in_view(self):
        assert not (yield from self.scroll("PAGE_DOWN")), "the sidebar is higher than the window"

    def hold(self, x, y):
        yield from self.move(x - 1, y)
        yield from self.move(x, y)
        self.event("LEFTMOUSE", "PRESS")
        yield

    def release(self):
        self.event("LEFTMOUSE", "RELEASE")
        yield
        yield

    def click(self, x, y):
        yield from self.hold(x, y)
        yield from self.release()

    def hovered(self):
        """The Python name of the sidebar's button or setting under the pointer, or ""."""
        with self.context("UI"):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                return bpy.context.window_manager.clipboard
            if bpy.ops.ui.copy_data_path_button.poll():
                bpy.ops.ui.copy_data_path_button()
                return bpy.context.window_manager.clipboard
            return ""

    def search(self, name, across):
        """Runs the pointer down the sidebar, at a share of its width, until it is on `name`."""
        region, step = self.region("UI"), round(18 * bpy.context.preferences.system.ui_scale)
        heights = range(region.y + region.height - step, region.y, -step)
        known = self._heights.get(name, heights[0])
        for y in sorted(heights, key=lambda y: abs(y - known)):
            self.pointer = (round(region.x + across * region.width), y)
            self.event("MOUSEMOVE", "NOTHING")
            yield from self.move(self.pointer[0] + 1, y)
            for _ in range(2):  # the button that was pressed last stays active for a moment
                if name in self.hovered():
                    yield from self.move(self.pointer[0] + 1, y)
            if name in self.hovered():
                self._heights[name] = y
                return True
        return False

    def find(self, name, across):
        assert (yield from self.search(name, across)), f"{name} is not in the sidebar"

    def push(self, name, across=0.5):
        yield from self.find(name, across)
        yield from self.click(*self.pointer)

    def open_tab(self):
        self.space.show_region_ui = True
        yield from self.redraw()
        self.region("UI").active_panel_category = "Collide"
        yield from self.redraw()

    def look(self, at, distance, turn):
        view = self.space.region_3d
        view.view_location, view.view_distance = at, distance
        view.view_rotation = Euler(turn).to_quaternion()
        yield from self.redraw()

    def pixel_of(self, point):
        region = self.region()
        x, y = location_3d_to_region_2d(region, self.space.region_3d, point)
        return region.x + x, region.y + y

    def screenshot(self, name):
        """Blender's own screenshots are black on a virtual screen, so scrot comes first."""
        path = str(self.output / f"{name}.png")
        if shutil.which("scrot"):
            subprocess.run(["scrot", "--overwrite", path], check=True)
        else:
            with self.context():
                bpy.ops.screen.screenshot(filepath=path)

    def picture(self, name):
        yield from self.redraw()
        self.screenshot(name)
