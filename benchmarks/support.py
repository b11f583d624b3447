"""What all benchmarks share: their options, their output and a clean Blender."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    meshes: Path | None = None  # a folder of mesh files to fit, besides the built-in shapes
    quick: bool = False  # small sizes: shows that a benchmark runs, not how fast Collide is
    builtin: bool = True  # also time Blender's own rigid bodies, which takes far longer


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def start_blender() -> None:
    """An empty scene with the add-on enabled."""
    import bpy

    import collide_addon

    bpy.ops.wm.read_homefile(use_empty=True)
    collide_addon.register()
