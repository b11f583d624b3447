"""Reads a pour: a crowd whose bodies an emitter lets out, one after another."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy
import numpy as np

from ...engine import emitters
from ...engine.geometry.clean import MeshError
from ...engine.maths import rotations
from ...engine.maths.arrays import directions
from ...engine.model import Snapshot
from ..blender import dependencies, matrices, nla
from ..blender.scratch_scene import ScratchScene
from ..errors import CollideError
from . import changes, outlets
from .bodies import Member, numbered
from .instances import NO_MESH, Instances, read_as_instances
from .tracks import SAMPLES_PER_FRAME

MAX_POURED = 1_000_000
_KEYABLE = ("rate", "speed", "speed_variation", "spread", "spin", "inherit")
_NEVER_HELD = ("animated", "follow", "use_start_frame", "start_on_hit")
_ROUNDING = 1e-7  # share by which a rate in single precision may be off

Seconds = Callable[[np.ndarray], np.ndarray]  # simulated, at frames that count from the start


def is_pour(obj: bpy.types.Object) -> bool:
    settings = obj.collide
    return (
        settings.use_instances and settings.is_property_set("emitter") and settings.emitter.enabled
    )


def sources_of(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """In an order that renaming leaves alone."""
    copies = obj.collide.emitter.copies
    return list(copies.all_objects) if copies else []


class EmitterSamples:
    """The emitter, its zone and the keyable settings over time. It fills a slice at a time."""

    def __init__(self, obj: bpy.types.Object, start: int) -> None:
        self._obj, self._start, settings = obj, start, obj.collide.emitter
        is_keyed = any(path.startswith("collide.emitter.") for path in nla.animated_paths(obj))
        self._changes_for: float = 0  # frames
        if _zone_of(obj) and dependencies.may_move(_zone_of(obj)):
            self._changes_for = math.inf
        elif is_keyed or dependencies.may_move(settings.object):
            self._changes_for = max(settings.frame_end - start, 0)
        self._rows: list[np.ndarray] = []
        self.total, self.problem = 1, ""

    @property
    def done(self) -> int:
        return len(self._rows)

    def reach(self, frames: int) -> float:
        """Asks for that many, and says for how many the pour is then known."""
        self.total = int(min(self._changes_for, frames + 1)) * SAMPLES_PER_FRAME + 1
        lasts_for = max(self._changes_for, self._obj.collide.emitter.frame_end - self._start)
        return math.inf if lasts_for <= frames else frames

    def advance(self, scene: bpy.types.Scene, is_late: Callable[[], bool]) -> None:
        obj, first = self._obj, self.done
        emitter, zone = obj.collide.emitter.object, _zone_of(obj)
        with ScratchScene(scene, filter(None, (obj, emitter, zone)), geometry=False) as scratch:
            while self.done < self.total and (self.done == first or not is_late()):
                scratch.go(self._start + self.done / SAMPLES_PER_FRAME)
                row, settings = (
                    np.zeros((), emitters.SAMPLE),
                    scratch.evaluated(obj).collide.emitter,
                )
                for name in _KEYABLE:
                    row[name] = getattr(settings, name)
                row["matrix"] = np.array(scratch.evaluated(emitter).matrix_world)[:3]
                row["zone_matrix"] = (
                    np.array(scratch.evaluated(zone).matrix_world)[:3] if zone else 0
                )
                self._keep(row)

    def table(self) -> np.ndarray:
        table = np.stack(self._rows[: self.total])
        is_down = self._obj.collide.emitter.direction == "DOWN"
        table["direction"] = (0.0, 0.0, -1.0) if is_down else _z_axes(table["matrix"][..., :3])
        return table

    def _keep(self, row: np.ndarray) -> None:
        if not np.isfinite(row.reshape(1).view(np.float64)).all():
            frame = self._start + self.done // SAMPLES_PER_FRAME
            self.problem = self.problem or (
                f"has an emitter, a zone or a setting that is not finite at frame {frame}; nothing "
                "is poured while that lasts"
            )
            row = self._rows[-1].copy() if self._rows else np.zeros((), emitters.SAMPLE)
            row["rate"] = 0.0
        self._rows.append(row)


@dataclass
class Pour(Member):
    """As read, it has one body for each source. `poured` gives it those of the simulation."""

    sources: list[bpy.types.Object] = field(kw_only=True)
    outlet: outlets.Outlet = field(kw_only=True)
    zone: np.ndarray = field(kw_only=True)  # (n, 3, 3) triangles
    animation: EmitterSamples = field(kw_only=True)
    picks: np.ndarray = field(default_factory=lambda: np.zeros(0, int), kw_only=True)  # of sources
    due: np.ndarray = field(default_factory=lambda: np.zeros(0), kw_only=True)  # simulated s


def read_copies(obj: bpy.types.Object, scratch: ScratchScene) -> Instances:
    """One instance of each source, turned and scaled as that is. Raises MeshError."""
    sources = sources_of(obj)
    instances = read_as_instances(sources, scratch)
    split = matrices.split(matrices.stack(scratch.evaluated(each).matrix_world for each in sources))
    for source, mesh, is_usable in zip(sources, instances.sources, split.usable):
        if mesh == NO_MESH or not is_usable:
            lack = "has no faces" if is_usable else "is scaled flat at the first frame"
            raise MeshError(f"pours copies of {source.name}, which {lack}")
    unsheared = split.linears * np.eye(3)
    instances.places.matrices[:] = matrices.compose(
        0.0 * split.positions, split.rotations, unsheared
    )
    return instances


def check(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """Gives the objects that its reading needs. Raises MeshError."""
    settings = obj.collide.emitter
    if obj.collide.role != "DYNAMIC":
        raise MeshError("is a pour, so its role must be Dynamic")
    if obj.type != "MESH":
        raise MeshError("is a pour, so it must be a mesh object")
    if settings.object is None:
        raise MeshError("has no Emitter to pour from")
    if not (sources := sources_of(obj)):
        raise MeshError("has no Copies to pour")
    if settings.frame_end <= settings.frame_start:
        raise MeshError("pours nothing, as its End is not after its Start")
    used = [*sources, settings.object, *filter(None, [settings.kill_zone])]
    for each in used:
        if changes.role_of(each) != "NONE" and each.collide.use_instances:
            raise MeshError(f"cannot use {each.name}, which is a crowd")
    return used


def pour_of(copies: Member, scratch: ScratchScene, start: int) -> Pour:
    """It moves the scratch scene on to the pour's first frame. Raises MeshError."""
    obj, settings = copies.obj, copies.obj.collide.emitter
    scratch.go(max(settings.frame_start, start))
    with _about("pours from", settings.object):
        read = outlets.volume_of if settings.mode == "VOLUME" else outlets.surface_of
        outlet = read(scratch.evaluated(settings.object))
    zone = np.zeros((0, 3, 3))
    if marker := _zone_of(obj):
        with _about("has the kill zone", marker):
            if not len(zone := outlets.zone_of(scratch.evaluated(marker))):
                raise MeshError("has no faces")
    shared = {each.name: getattr(copies, each.name) for each in dataclasses.fields(Member)}
    shared["values"] = dict.fromkeys(_NEVER_HELD, np.zeros(1, bool))
    own = {"outlet": outlet, "zone": zone, "animation": EmitterSamples(obj, start)}
    return Pour(**shared, sources=sources_of(obj), **own)  # type: ignore[arg-type]


def remarks_on(obj: bpy.types.Object) -> list[str]:
    emitter = obj.collide.emitter.object
    for each in (emitter, *dependencies.ancestors(emitter)):
        if changes.role_of(each) == "DYNAMIC":
            return [f"pours from where {each.name} is placed or keyed, not from where it falls"]
    return []


def poured(pour: Pour, seconds: Seconds, start: int, horizon: float) -> Pour:
    """With the bodies that are due by `horizon` seconds. More would leave these as they are."""
    settings = pour.obj.collide.emitter
    first, last = _span(pour.obj, seconds, start)
    rates = pour.animation.table()["rate"]
    turns = np.flatnonzero(np.append(True, rates[1:] != rates[:-1]))
    times = np.append(seconds(turns / SAMPLES_PER_FRAME), np.inf)
    times = times.clip(first, max(first, min(last, horizon)))
    totals = np.append(0.0, np.cumsum(np.diff(times) * rates[turns]))
    if (count := math.ceil(totals[-1] - min(_ROUNDING * totals[-1], 0.5))) > MAX_POURED:
        raise CollideError(
            f"{pour.obj.name} would pour {count:,} bodies; the limit is {MAX_POURED:,}. Lower its "
            "Rate, or end it sooner"
        )
    run = totals.searchsorted(np.arange(count) / (1.0 - _ROUNDING / 2.0), "right") - 1
    due = times[run] + np.maximum(np.arange(count) - totals[run], 0.0) / rates[turns][run]

    draws = np.random.default_rng([settings.seed, 0]).random((count, 2))
    picks = (draws[:, 0] * len(pour.sources)).astype(int)
    sizes = settings.size * (1.0 - settings.size_variation * draws[:, 1])
    random_turns = np.random.default_rng([settings.seed, 1]).normal(size=(count, 4))
    return dataclasses.replace(
        pour,
        form_of_body=pour.form_of_body[picks],
        scales=pour.scales[picks] * sizes,
        positions=pour.positions[picks],
        rotations=rotations.normalized(
            random_turns if settings.use_random_rotation else pour.rotations[picks]
        ),
        linears=pour.linears[picks] * sizes[:, None, None],
        picks=picks,
        due=due,
    )


def with_emitters(
    snapshot: Snapshot, members: Sequence[Member], seconds: Seconds, start: int
) -> Snapshot:
    """The members' pours must have been `poured`."""
    pours = [(each, rows) for each, rows in numbered(members) if isinstance(each, Pour)]
    if not pours:
        return snapshot
    body_of = {member.obj: rows.start for member, rows in numbered(members)}
    table, bodies = np.zeros(len(pours), emitters.EMITTER), snapshot.bodies.copy()
    triangles = [part for pour, _ in pours for part in (pour.outlet.patches, pour.zone)]
    ends = np.cumsum([0, *map(len, triangles)])
    table["patches"], table["zone"] = (
        np.stack([ends[:-1], ends[1:]], 1).reshape(-1, 2, 2).swapaxes(0, 1)
    )
    for number, (pour, rows) in enumerate(pours):
        row, settings = table[number], pour.obj.collide.emitter
        bodies["emitter"][rows], bodies["due"][rows] = number, pour.due
        row["start"], row["end"] = _span(pour.obj, seconds, start)
        row["seed"], row["kind"] = settings.seed, pour.outlet.kind
        row["along_normals"] = settings.direction == "NORMAL"
        row["body"] = body_of.get(settings.object, emitters.NO_BODY)
        row["lifetime"] = settings.lifetime or math.inf
        row["zone_body"] = body_of.get(settings.kill_zone, emitters.NO_BODY)
    own = [pour.animation.table() for pour, _ in pours]
    numbers = np.arange(max(map(len, own)))
    samples = np.stack([each.take(numbers, mode="clip") for each in own], axis=1)
    samples["time"] = seconds(numbers / SAMPLES_PER_FRAME)[:, None]
    return dataclasses.replace(
        snapshot,
        bodies=bodies,
        emitters=table,
        emitter_samples=samples,
        emitter_triangles=np.concatenate(triangles),
    )


def _span(obj: bpy.types.Object, seconds: Seconds, start: int) -> np.ndarray:
    settings = obj.collide.emitter
    return seconds(np.maximum(np.array([settings.frame_start, settings.frame_end]) - start, 0))


def _zone_of(obj: bpy.types.Object) -> bpy.types.Object | None:
    """One that has a role is a body, which the engine knows already."""
    zone = obj.collide.emitter.kill_zone
    return zone if zone and changes.role_of(zone) == "NONE" else None


def _z_axes(linears: np.ndarray) -> np.ndarray:
    """A plane's is its normal, even if it has been scaled to nothing that way."""
    across = np.cross(linears[..., 0], linears[..., 1])
    return directions(np.where(linears[..., 2].any(axis=1, keepdims=True), linears[..., 2], across))


@contextmanager
def _about(relation: str, other: bpy.types.Object) -> Iterator[None]:
    try:
        yield
    except MeshError as problem:
        raise MeshError(f"{relation} {other.name}, which {problem}") from problem
