"""The Add menu's ready examples."""

from collections.abc import Callable

import bpy
from bpy.props import EnumProperty

from ...host.errors import CollideError
from .waiting import Waiting

EXAMPLES = (
    ("RESPONSES", "AABB beside Sphere", "The same balls under the two responses", 0),
    ("BILLIARDS", "Billiards", "A break, with spin and rolling resistance", 1),
    ("CRADLE", "Newton's Cradle", "Two balls swing in, and two swing out", 2),
    ("DOMINOES", "Dominoes", "A spiral of dominoes, pushed by an animated collider", 3),
    ("CHAIN", "Chain", "Rings that hold together with no joints", 4),
    ("BOWL", "Bowl of Suzannes", "Concave bodies poured into a concave collider", 5),
    ("WRECKING_BALL", "Wrecking Ball", "Two tonnes on a light chain, and a brick wall", 6),
    ("CAR", "Car", "Wheels with springs and motors, over bumps and a ramp", 7),
    ("BRIDGE", "Rope Bridge", "Hinged planks that sag under a rolling ball", 8),
    ("BULLET_TIME", "Bullet Time", "Time nearly stops as a ball goes through a pyramid", 9),
    ("CONVEYOR", "Conveyor", "A belt lifts parcels onto a carousel that follows a curve", 10),
    ("BALLOON", "Growth", "Blocks pop up from nothing, and a ball swells up between them", 11),
    ("LOGO", "Logo", "Letters and tiles are knocked down, and Follow gathers them again", 12),
    ("POUR", "Jar of Sweets", "An emitter pours a thousand sweets into a jar", 13),
    ("WALL", "Wall", "An iron ball goes through a glued brick wall, and raises dust", 17),
    ("DICE", "Dice", "Ten dice hit a wall, and all show six", 19),
    ("TRICK_SHOT", "Trick Shot", "Off the floor, off the board and through the hoop", 20),
    ("FALLING_WORD", "Falling Word", "Letters tumble down, and spell a word", 21),
    ("VASE", "Vase", "A shattered vase falls whole, and breaks as it lands", 18),
    ("WADING", "Wading", "A skinned collider walks through boxes and balls", 16),
    ("RAGDOLLS", "Ragdolls", "Three skinned figures fall down a flight of stairs", 15),
)


class _LastStep:
    """Simulates the scene, which the first time includes compiling, then finishes the example."""

    done, total = 0, 1

    def __init__(self, step: Callable[[], None] | None) -> None:
        self._step, self._scene = step, bpy.context.scene.session_uid

    @property
    def compiling(self) -> bool:
        from ...host.live import sessions

        return sessions.status(bpy.context.scene).state == "COMPILING"

    def poll(self) -> bool:
        from ...host.live import sessions

        if bpy.context.scene.session_uid != self._scene:
            raise CollideError("The scene was switched, so the example is unfinished")
        if self._step is not None and sessions.poll(bpy.context.scene) is None:
            return False
        self.wait()
        return True

    def wait(self) -> None:
        if self._step is not None:
            self._step()

    def cancel(self) -> None:
        """The scene stays as far as it was built."""


class COLLIDE_OT_add_example(Waiting, bpy.types.Operator):
    """Build a ready example in a new scene, leaving the current one as it is"""

    bl_idname = "collide.add_example"
    bl_label = "Collide Example"
    activity = "Preparing example"

    example: EnumProperty(name="Example", items=EXAMPLES)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Switch to Object Mode first")
        return context.mode == "OBJECT" and context.window is not None

    def start(self, context: bpy.types.Context) -> _LastStep:
        from ...scenes import examples
        from ...scenes.stage import Stage

        example = examples.EXAMPLES[self.example]
        title = next(item[1] for item in EXAMPLES if item[0] == self.example)
        context.window.scene = bpy.data.scenes.new(title)
        stage = Stage()
        stage.scene.frame_end = round(stage.frame_at(example.seconds))
        last_step = example.build(stage)
        if context.region_data is not None:
            context.region_data.view_perspective = "CAMERA"
        return _LastStep(last_step)

    def conclude(self, task: _LastStep) -> set[str]:
        self.report({"INFO"}, f'Made the scene "{bpy.context.scene.name}". Press Play')
        return {"FINISHED"}


def _draw_in_add_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.separator()
    menu.layout.operator_context = "INVOKE_REGION_WIN"
    menu.layout.operator_menu_enum(COLLIDE_OT_add_example.bl_idname, "example", icon="PHYSICS")


CLASSES = (COLLIDE_OT_add_example,)


def register() -> None:
    bpy.types.VIEW3D_MT_add.append(_draw_in_add_menu)  # type: ignore[arg-type]


def unregister() -> None:
    bpy.types.VIEW3D_MT_add.remove(_draw_in_add_menu)  # type: ignore[arg-type]
