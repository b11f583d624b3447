"""The Shatter button. The work is done in short steps, and nothing changes until all is cut."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....engine.geometry.clean import MeshError, diagonal
from ....engine.service import messages
from ...blender import geometry, matrices
from ...blender.timeline import timeline_of
from ...errors import CollideError
from ...live import sessions
from ...ragdolls.rigs import is_ragdoll
from ...reading.changes import role_of
from ...workers import processes
from ..splitting import replacing
from ..splitting.pieces import MAX_PIECES
from . import (
    crumbs,
    cutting,
    materials,
    overlaps,
    patterns,
    placing,
    records,
    sealing,
    settings,
    solids,
)
from .placing import Frame

MAX_TRIANGLES = 1_000_000
_SLICE_SECONDS = 0.2
_LAID_OUT = 0.3  # share of the work that is done once the cells are there
_HARD = 0.5  # share of the fastest impact's speed; the first that is as hard breaks the object


@dataclass(frozen=True)
class Options:
    """As the operator's properties."""

    count: int
    seed: int
    break_speed: float
    anchor: bool
    pattern: str
    spread: float
    grain: str
    stretch: float


class _Order(NamedTuple):
    """No data-block is held between steps, since the user may undo meanwhile."""

    uid: int
    name: str
    mesh: geometry.TriangleMesh
    frame: Frame
    up: int  # the object's axis that is nearest to upright
    cursor: np.ndarray  # in its own space


class ShatterTask:
    compiling = False

    def __init__(
        self, scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], options: Options
    ) -> None:
        if not 1 <= options.count <= MAX_PIECES:
            raise CollideError(f"Shatter makes 1 to {MAX_PIECES:,} pieces, not {options.count:,}")
        objects = sorted(filter(can_shatter, objects), key=lambda obj: obj.name)
        if not objects:
            raise CollideError("Select one or more meshes or texts to shatter")
        self.problems: list[str] = []
        self.pieces: list[bpy.types.Object] = []
        self._scene, self._options, self._orders = scene.session_uid, options, []
        bpy.context.view_layer.update()
        shown = [
            np.array(obj.matrix_world.inverted_safe() @ scene.cursor.location) for obj in objects
        ]
        with sessions.suspended(scene):
            for obj, cursor in zip(objects, shown):
                with self._noting(obj.name):
                    self._orders.append(_order_for(scene, obj, cursor, options))
        self.done, self.total = 0, options.count * len(self._orders)
        self._is_waiting = options.pattern == "IMPACT" and bool(self._orders)
        self._steps = self._work()
        if self._orders:
            processes.warm_up(messages.DYNAMICS)  # playing comes next

    def poll(self) -> bool:
        if self._is_waiting and sessions.poll(self._own_scene()) is None:
            return False
        self._is_waiting, began = False, time.monotonic()
        return all(time.monotonic() - began < _SLICE_SECONDS for _ in self._steps)

    def wait(self) -> None:
        for _ in self._steps:
            pass

    def cancel(self) -> None:
        self._steps.close()

    def _work(self) -> Generator[None, None, None]:
        laid = []
        for order in self._orders:
            with self._noting(order.name):
                laid.append((order, self._pattern(order)))
        results = []
        for number, (order, pattern) in enumerate(laid):
            with self._noting(order.name):
                results.append((order, (yield from self._cut(order, pattern, number))))
        self.done = self.total
        yield
        scene = self._own_scene()
        with sessions.suspended(scene):
            for order, shards in results:
                with self._noting(order.name):
                    self._commit(scene, order, shards)

    def _pattern(self, order: _Order) -> patterns.Pattern:
        options, pattern = self._options, patterns.Pattern(self._options.count)
        if options.pattern in ("CURSOR", "IMPACT"):
            point = order.cursor if options.pattern == "CURSOR" else self._impact_on(order)
            return replace(pattern, focus=order.frame.entered(point), spread=options.spread)
        if options.pattern == "SPLINTERS":
            longest = int(np.ptp(order.frame.entered(order.mesh.vertices), axis=0).argmax())
            grain = longest if options.grain == "LONGEST" else "XYZ".index(options.grain)
            return replace(pattern, grain=grain, stretch=options.stretch)
        return replace(pattern, up=order.up) if options.pattern == "BRICKS" else pattern

    def _impact_on(self, order: _Order) -> np.ndarray:
        """In its own space."""
        result = sessions.wait(self._own_scene())
        bodies, hits = list(result.bodies_of(self._object(order))), result.impacts()
        hits = hits[np.isin(hits["first"], bodies) | np.isin(hits["second"], bodies)]
        hits = hits[hits["time"] <= result.frame_end]
        if not len(hits):
            raise MeshError(
                "is never hit in the frame range, so there is no impact to gather round"
            )
        hit = hits[np.argmax(hits["speed"] >= _HARD * hits["speed"].max())]
        world = result.matrices(float(hit["time"]), np.array(bodies[:1]))[0]
        return np.linalg.solve(world, [*hit["point"], 1.0])[:3]

    def _cut(
        self, order: _Order, pattern: patterns.Pattern, number: int
    ) -> Generator[None, None, cutting.Shards]:
        shells = solids.shells_of(order.frame.entered(order.mesh.vertices), order.mesh.triangles)
        solid = yield from overlaps.merged(shells)
        random = np.random.default_rng([self._options.seed % 2**32, number])
        cells = yield from patterns.cells_for(solid, pattern, random)

        def show(share: float) -> None:
            self.done = int(pattern.count * (number + _LAID_OUT + (1.0 - _LAID_OUT) * share))

        shards = yield from cutting.cut(solid, shells, cells, show)
        if len(shards.volumes) > 2 * MAX_PIECES:
            raise MeshError(f"falls into more than {2 * MAX_PIECES:,} pieces")
        return crumbs.absorbed(shards)

    def _commit(self, scene: bpy.types.Scene, order: _Order, shards: cutting.Shards) -> None:
        obj, options = self._object(order), self._options
        replacing.check_replaceable(obj)
        with placing.mesh_of(scene, obj) as whole:
            if geometry.from_mesh(whole).digest != order.mesh.digest or obj.mode != "OBJECT":
                raise MeshError("was edited while it was being shattered")
            glue = options.break_speed, options.anchor
            is_clear = materials.shows_inside(whole.materials)
            if (earlier := records.original_of(obj)) and records.family_of(earlier).seals:
                sealing.unseal(earlier)
                self.problems.append(f"{earlier.name} now shows its cracks in renders")
            self.pieces += placing.place(scene, obj, whole, shards, order.frame, glue)
        if is_clear:
            sealing.seal(obj)

    def _own_scene(self) -> bpy.types.Scene:
        if bpy.context.scene.session_uid != self._scene:
            raise CollideError("The scene was switched, so nothing was shattered")
        return bpy.context.scene

    def _object(self, order: _Order) -> Any:
        for obj in self._own_scene().objects:
            if obj.session_uid == order.uid:
                return obj
        raise MeshError("was deleted while it was being shattered")

    @contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        """One object's failure leaves the others to be shattered."""
        try:
            yield
        except MeshError as error:
            self.problems.append(f"{name} {error}")
        except CollideError as error:
            self.problems.append(str(error))


def can_shatter(obj: bpy.types.Object) -> bool:
    return obj.type in geometry.SURFACE_TYPES


def _order_for(
    scene: bpy.types.Scene, obj: bpy.types.Object, cursor: np.ndarray, options: Options
) -> _Order:
    replacing.check_replaceable(obj)
    if obj.collide.use_instances or is_ragdoll(obj):
        raise MeshError("is a crowd; make its instances real to shatter them")
    if options.pattern == "IMPACT" and role_of(obj) == "NONE":
        raise MeshError("needs a role, to be hit before it is shattered")
    world = settings.world_at(scene, obj, timeline_of(scene).start)
    if not matrices.split(world[None]).usable[0]:
        raise MeshError("has a scale of zero, or a transform that is not a number")
    with placing.mesh_of(scene, obj) as whole:
        if (count := len(whole.loops) - 2 * len(whole.polygons)) > MAX_TRIANGLES:
            raise MeshError(f"has {count:,} triangles; Shatter's limit is {MAX_TRIANGLES:,}")
        mesh = geometry.from_mesh(whole)
    used = mesh.vertices[np.unique(mesh.triangles)].astype(np.float64)
    if not np.isfinite(mesh.vertices).all():
        raise MeshError("has vertices that are NaN or infinite")
    if not len(used) or not diagonal(used):
        raise MeshError("has no faces with any area")
    # Scale and shear, with neither the turn nor the mirroring.
    stretch = np.linalg.cholesky(world[:3, :3].T @ world[:3, :3]).T
    frame = Frame((used.min(axis=0) + used.max(axis=0)) / 2.0, stretch / diagonal(used @ stretch.T))
    up = int((np.abs(world[2, :3]) / np.linalg.norm(world[:3, :3], axis=0)).argmax())
    return _Order(obj.session_uid, obj.name, mesh, frame, up, cursor)
