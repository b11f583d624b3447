"""What Blender and a worker say to each other, and in which files. Plain NumPy."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..maths.structs import raw
from ..model import STATE, Frame, Shape, Snapshot

FITTING, DYNAMICS = "fitting", "dynamics"  # the kinds of worker that take jobs
ASSISTING = "assisting"  # one that compiles the largest kernel while the dynamics compile the rest
ASSISTED_KERNEL = "step_islands"
FOLDER_PREFIX = "collide-worker-"
PULSE_FILE = "pulse"  # signs of life: {"ready", "compiling", "compiled", "notice"}
EXIT_CANNOT_WRITE = 74  # the worker's exit code when its folder is full or gone
KNOTS, IMPACTS, BREAKS = slice(1, 2), slice(2, 3), slice(4, 5)  # where a frame's record has them
PASSAGES, FRACTURES = slice(6, 7), slice(8, 9)
FRAME, START = slice(9), slice(9, None)  # all of the frame, and what the first record has besides

Message = tuple[dict[str, Any], list[np.ndarray]]


def request_file(folder: Path, job: int) -> Path:
    return folder / f"{job}.request"


def reply_file(folder: Path, job: int) -> Path:
    return folder / f"{job}.reply"


def feed_file(folder: Path, job: int, frame: int | str) -> Path:
    """It has the skins that take a simulation from that frame to the next."""
    return folder / f"{job}.{frame}.feed"


def pack_skins(skins: Mapping[int, np.ndarray]) -> Message:
    return {"bodies": list(skins)}, [np.ascontiguousarray(each) for each in skins.values()]


def pack_snapshot(snapshot: Snapshot) -> Message:
    values = {field.name: getattr(snapshot, field.name) for field in dataclasses.fields(snapshot)}
    shapes = values.pop("shapes")
    names = [name for name, value in values.items() if isinstance(value, np.ndarray)]
    arrays = [values.pop(name) for name in names]
    for shape in shapes:
        arrays += [shape.vertices, shape.triangles, shape.leaves]
    surfaces = [(shape.margin, shape.may_be_round, shape.leaves_touch) for shape in shapes]
    return {"scalars": values, "arrays": names, "surfaces": surfaces}, arrays


def unpack_snapshot(values: dict[str, Any], arrays: Sequence[np.ndarray]) -> Snapshot:
    remaining = iter(arrays)
    named: dict[str, Any] = {name: next(remaining) for name in values["arrays"]}
    shapes = tuple(
        Shape(next(remaining), next(remaining), next(remaining), *surface)
        for surface in values["surfaces"]
    )
    scalars = values["scalars"] | {"gravity": tuple(values["scalars"]["gravity"])}
    return Snapshot(shapes=shapes, **named, **scalars)


def pack_frame(frame: Frame) -> list[np.ndarray]:
    """Absent bodies take one bit each."""
    states = raw(frame.states)[~frame.absent].view(STATE) if len(frame.absent) else frame.states
    parts = [states, frame.knots, frame.impacts, frame.set_aside, frame.breaks, frame.joint_loads]
    return [*parts, frame.passages, np.packbits(frame.absent), frame.fractures]


def unpack_frame(arrays: Sequence[np.ndarray]) -> Frame:
    states, knots, impacts, set_aside, breaks, loads, passages, bits, fractures = arrays
    absent = np.unpackbits(bits).view(bool)
    if len(absent):
        absent = absent[: len(states) + np.count_nonzero(absent)]
        present, states = states, np.zeros(len(absent), STATE)
        raw(states)[~absent] = raw(present)
    rare = {"breaks": breaks, "joint_loads": loads, "passages": passages, "absent": absent}
    return Frame(states, knots, impacts, set_aside, **rare, fractures=fractures)
