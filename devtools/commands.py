"""Sets up what Collide needs, then runs its demo, tests, benchmarks or build."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import ROOT, SetupError
from .environments import (
    BLENDERS,
    bench_python,
    blender_python,
    cache_folder,
    lint_python,
    this_platform,
)
from .extension import PLATFORMS, build_zip

Command = Callable[[argparse.Namespace], int]


def demo(options: argparse.Namespace) -> int:
    """Build a scene, fit, simulate and bake it, and write a .blend and a picture."""
    return _run(blender_python(options.blender), "-m", "devtools.demo", options.output.resolve())


def test(options: argparse.Namespace) -> int:
    """Run the tests in real Blender. Further arguments go to pytest."""
    selection = ["-m", "packaging", "tests/packaging"] if options.packaging else []
    return _run(blender_python(options.blender), "-m", "pytest", *selection, *options.rest)


def bench(options: argparse.Namespace) -> int:
    """Run all benchmarks, or those named. Also takes --meshes FOLDER and --quick."""
    meshes = ["--meshes", options.meshes.resolve()] if options.meshes else []
    return _run(bench_python(options.blender), "-m", "benchmarks", *meshes, *options.rest)


def build(options: argparse.Namespace) -> int:
    """Write this platform's installable zip into dist/."""
    python = blender_python(options.blender)
    for platform in PLATFORMS if options.all else [this_platform()]:
        print(f"Built {build_zip(python, platform, ROOT / 'dist')}", flush=True)
    return 0


def lint(_options: argparse.Namespace) -> int:
    """Check style with ruff and types with mypy."""
    python = lint_python()
    checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"])
    return max(_run(python, "-m", *check) for check in checks)


def window(options: argparse.Namespace) -> int:
    """Click through the add-on in a real Blender window, and keep screenshots."""
    command = [options.blender] if shutil.which(options.blender) else shlex.split(options.blender)
    if not shutil.which(command[0]):
        print(f"Skipped: there is no program `{command[0]}`. Name Blender's with --blender.")
        return 0
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not has_screen and Path(command[0]).name == "blender":
        print("Skipped: there is no screen. Try --blender 'xvfb-run -a blender'.")
        return 0
    output = ROOT / "build" / "window"
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    script = ("--python", "tests/window/run.py", "--", output)
    status = _run(*command, "--factory-startup", "--enable-event-simulate", *script)
    passed = status == 0 and (output / "passed").exists()
    print(f"The window test {'passed' if passed else 'failed'}. Screenshots are in {output}")
    return 0 if passed else 1


def _run(*command: str | Path) -> int:
    variables = {"COLLIDE_KERNEL_CACHE": str(cache_folder() / "kernels"), **os.environ}
    return abs(subprocess.run(command, cwd=ROOT, env=variables).returncode)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dev.py", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="command")

    def add(command: Command, in_wheel: bool = True) -> argparse.ArgumentParser:
        about = command.__doc__
        sub = commands.add_parser(
            command.__name__, help=about, description=about, allow_abbrev=False
        )
        sub.set_defaults(command=command)
        if in_wheel:
            sub.add_argument("--blender", choices=BLENDERS, help="default: this Python's")
        return sub

    add(demo).add_argument("--output", type=Path, default=ROOT / "build" / "demo", metavar="FOLDER")
    add(test).add_argument("--packaging", action="store_true", help="test the installers instead")
    add(bench).add_argument("--meshes", type=Path, metavar="FOLDER", help="also fit these meshes")
    add(build).add_argument("--all", action="store_true", help="build every zip")
    add(lint, in_wheel=False)
    add(window, in_wheel=False).add_argument("--blender", default="blender", metavar="COMMAND")
    return parser


def main() -> int:
    parser = _parser()
    options, options_left = parser.parse_known_args()
    options.rest = options_left
    if options.rest and options.command not in (test, bench):
        parser.error(f"unrecognized arguments: {' '.join(options.rest)}")
    try:
        return options.command(options)
    except SetupError as error:
        print(f"\n{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
