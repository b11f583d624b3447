"""The `collide` command, which is also `blender --command collide`."""

from __future__ import annotations

import argparse
import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .host.errors import CollideError

SUCCESS, FAILURE, BAD_USAGE, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 130

_EXIT_CODES = """exit codes:
  0    everything was baked
  1    nothing was written
  2    the command line is wrong
  3    the file was written, but some objects were left out
  130  interrupted; nothing was written"""
_PROGRESS_INTERVAL = 1.0  # seconds

_commands: list[Any] = []


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs in a Python that has the `bpy` wheel."""
    from . import register as enable
    from . import unregister as disable

    options = _parser("collide").parse_args(arguments)
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        return _fail(f"Blender does not load: {error}. Install that library, then try again.")
    enable()
    try:
        return _run(options)
    finally:
        disable()


def register() -> None:
    import bpy

    _commands.append(bpy.utils.register_cli_command("collide", run_in_blender))


def unregister() -> None:
    import bpy

    bpy.utils.unregister_cli_command(_commands.pop())


def run_in_blender(arguments: Sequence[str]) -> int:
    """Runs in a Blender that has the add-on enabled."""
    try:
        options = _parser("blender --command collide").parse_args(arguments)
    except SystemExit as stop:
        return BAD_USAGE if stop.code else SUCCESS
    return _run(options)


def _parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description="Collide, without a window.")
    bake = parser.add_subparsers(required=True, metavar="command").add_parser(
        "bake",
        help="simulate a .blend file and save it with keyframes",
        description="Simulates a .blend file and saves it with keyframes.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = bake.add_argument
    add("file", type=Path, help="the .blend file to read")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the .blend file to write")
    add("--scene", metavar="NAME", help="default: the file's active scene")
    add("--frames", type=int, nargs=2, metavar=("FIRST", "LAST"), help="default: all simulated")
    add("--tolerance", type=_length, default=0.0, metavar="LENGTH", help="reduce keys within this")
    add("--no-subframes", action="store_true", help="put keys on whole frames only")
    add("-q", "--quiet", action="store_true", help="print no progress")
    return parser


def _length(text: str) -> float:
    try:
        length = float(text)
    except ValueError:
        length = math.nan
    if not 0.0 <= length < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a length such as 0.001")
    return length


def _fail(message: object) -> int:
    print(f"collide: error: {message}", file=sys.stderr)
    return FAILURE


def _run(options: argparse.Namespace) -> int:
    try:
        return _bake(options)
    except CollideError as error:
        return _fail(error)
    except KeyboardInterrupt:
        return INTERRUPTED


def _bake(options: argparse.Namespace) -> int:
    import bpy

    from .host.baking.task import BakeOptions, BakeTask
    from .host.workers.processes import compiled_percent

    source, output = options.file.resolve(), options.output.resolve()
    if not source.is_file():
        raise CollideError(f"There is no file {options.file}")
    if output.is_dir() or not output.parent.is_dir():
        raise CollideError(f"Cannot write {options.output}: name a file in an existing folder")
    _call(bpy.ops.wm.open_mainfile, filepath=str(source), load_ui=True)
    scene = bpy.context.scene if options.scene is None else bpy.data.scenes.get(options.scene)
    if scene is None:
        names = ", ".join(bpy.data.scenes.keys())
        raise CollideError(f"{options.file} has no scene {options.scene}; it has {names}")

    first, last = options.frames or (None, None)
    task = BakeTask(scene, BakeOptions(first, last, not options.no_subframes, options.tolerance))
    shown_at, shown = -math.inf, ""
    while not task.poll():
        count = f"{task.activity} {task.done} of {task.total}"
        text = f"Compiling {compiled_percent()}%" if task.compiling else count
        if not options.quiet and text != shown and time.monotonic() > shown_at + _PROGRESS_INTERVAL:
            shown_at, shown = time.monotonic(), text
            print(text, flush=True)
        time.sleep(0.005)
    for note in task.notes:
        print(f"collide: warning: {note.text}", file=sys.stderr)

    _call(bpy.ops.wm.save_as_mainfile, filepath=str(output))
    if not options.quiet:
        print(f"Saved {options.output}. Objects baked: {len(task.baked)}", flush=True)
    return INCOMPLETE if any(note.is_error for note in task.notes) else SUCCESS


def _call(operator: Any, **arguments: Any) -> None:
    try:
        operator(**arguments)
    except RuntimeError as error:
        raise CollideError(str(error).removeprefix("Error: ").strip()) from error
