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

from . import ROOT, SetupError, wine
from .environments import (
    BLENDERS,
    DEFAULT_BLENDERS,
    bench_python,
    blender_python,
    find_python,
    kernel_variables,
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
    if options.wine:
        return _test_under_wine(options)
    selection = ["-m", "packaging", "tests/packaging"] if options.packaging else []
    return _run(blender_python(options.blender), "-m", "pytest", *selection, *options.rest)


def _test_under_wine(options: argparse.Namespace) -> int:
    version = options.blender or wine.DEFAULT_BLENDER
    if options.packaging:  # built and watched from outside
        selection = ("-m", "packaging", "tests/packaging/test_windows_zip.py", *options.rest)
        return _run(blender_python(), "-m", "pytest", *selection, COLLIDE_WINE_BLENDER=version)
    kernels = wine.windows_path(Path(kernel_variables()["COLLIDE_KERNEL_CACHE"]))
    selection = ("-o", "testpaths=tests/engine tests/host/workers", *options.rest)
    return _run(wine.wine_python(version), "-m", "pytest", *selection, COLLIDE_KERNEL_CACHE=kernels)


def bench(options: argparse.Namespace) -> int:
    """Run all benchmarks, or those named. Also takes --meshes FOLDER and --quick."""
    meshes = ["--meshes", options.meshes.resolve()] if options.meshes else []
    return _run(bench_python(options.blender), "-m", "benchmarks", *meshes, *options.rest)


def build(options: argparse.Namespace) -> int:
    """Write this platform's installable zip into dist/, with its kernels compiled."""
    python, own = (
        blender_python(options.blender),
        wine.PLATFORM if options.wine else this_platform(),
    )
    plans = [(platform, []) for platform in PLATFORMS] if options.all else []
    if not options.no_kernels:
        plans.append((own, _compilers(own, options.wine)))
    for platform, compilers in plans or [(own, [])]:
        if compilers:
            print("Compiling the kernels that are not at hand, for some minutes", flush=True)
        print(f"Built {build_zip(python, platform, ROOT / 'dist', compilers)}", flush=True)
    return 0


def _compilers(platform: str, under_wine: bool) -> list[Path]:
    """A Python with Numba for each that Blender has on the platform."""
    found = []
    for version in PLATFORMS[platform].pythons if platform in PLATFORMS else ():
        if under_wine:
            found.append(wine.wine_python(DEFAULT_BLENDERS[version]))
        elif find_python(version) or os.environ.get("CI"):
            found.append(blender_python(DEFAULT_BLENDERS[version]))
        else:
            print(f"There is no Python {version} here, so its Blenders will compile on first use.")
    return found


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


def _run(*command: str | Path, **variables: str) -> int:
    return abs(subprocess.run(command, cwd=ROOT, env=kernel_variables() | variables).returncode)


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
    testing = add(test)
    testing.add_argument("--packaging", action="store_true", help="test the installers instead")
    testing.add_argument("--wine", action="store_true", help="in Blender for Windows, under Wine")
    add(bench).add_argument("--meshes", type=Path, metavar="FOLDER", help="also fit these meshes")
    building = add(build)
    building.add_argument("--all", action="store_true", help="also every zip without kernels")
    building.add_argument("--no-kernels", action="store_true", help="for the extensions site")
    building.add_argument("--wine", action="store_true", help="for Windows, compiled under Wine")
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
