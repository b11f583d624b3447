"""Imports point one way, with no circles, and Blender's process never loads Numba."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "collide_addon"
BLENDERS = {"bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf"}
# What each part may import, besides itself.
BELOW = {
    "engine": set(),
    "host": {"engine"},
    "api": {"engine", "host"},
    "cli": {"engine", "host", "api"},
    "scenes": {"engine", "host", "api"},
    "ui": {"engine", "host", "api", "scenes"},
}
# A folder may use those before it. Modules in the part itself count as its first folder.
FOLDERS = {
    "engine": (
        *("maths", "geometry", "fitting", "world", "shapes", "collision", "solver", "piles"),
        *("glue", "stepping", "animation", "goals", "service"),
    ),
    "host": (
        *("blender", "workers", "fitting", "ragdolls", "overrides", "repairs", "reading"),
        *("simulation", "live", "baking", "impacts", "tools", "goals", "inspection"),
    ),
}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


PATHS = {name_of(path): path for path in PACKAGE.rglob("*.py") if name_of(path) != "__init__"}


def imports_of(name):
    """The add-on's own modules, and the top-level names of all others."""
    own, outside = set(), set()
    for node in ast.walk(ast.parse(PATHS[name].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            outside |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            outside.add(node.module.split(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = [
                *PATHS[name].relative_to(PACKAGE).parts[: -node.level],
                *filter(None, [node.module]),
            ]
            candidates = {".".join(base), *(".".join([*base, alias.name]) for alias in node.names)}
            own |= candidates & PATHS.keys()
    return own, outside


IMPORTS = {name: imports_of(name) for name in PATHS}


@pytest.fixture(autouse=True)
def empty_file():
    """These tests need no Blender."""


@pytest.mark.parametrize("part", BELOW)
def test_imports_point_one_way(part):
    for name, (own, outside) in IMPORTS.items():
        if name.split(".")[0] == part:
            assert {other.split(".")[0] for other in own} <= {part, *BELOW[part]}, name
            assert "collide_addon" not in outside, f"{name} must use a relative import"
            assert part != "engine" or not outside & BLENDERS, name


def rank_of(name):
    part, *within = PATHS[name].relative_to(PACKAGE).parent.parts
    if within == ["caching"]:  # a part of `jit.py`, which the hash of the kernels leaves out
        return -1
    assert not within or within[0] in FOLDERS[part], f"{name} is in a folder that has no place"
    return FOLDERS[part].index(within[0]) if within else -1


@pytest.mark.parametrize("part", FOLDERS)
def test_folders_use_only_those_before_them(part):
    inside = {name for name in IMPORTS if name.split(".")[0] == part}
    ranks = {name: rank_of(name) for name in inside}
    backwards = [
        f"{name} -> {other}"
        for name in sorted(inside)
        for other in IMPORTS[name][0] & inside
        if ranks[other] > ranks[name]
    ]
    assert not backwards


def test_no_imports_form_a_circle():
    """Those inside functions and under TYPE_CHECKING count too."""
    graph = {name: own - {name} for name, (own, _) in IMPORTS.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(IMPORTS)


def test_nothing_that_blender_imports_reaches_numba():
    routes = {name: [name] for name in IMPORTS if not name.startswith("engine")}
    pending = list(routes)
    while pending:
        name = pending.pop()
        assert "numba" not in IMPORTS[name][1], " -> ".join(routes[name])
        for other in IMPORTS[name][0] - routes.keys():
            routes[other] = [*routes[name], other]
            pending.append(other)
