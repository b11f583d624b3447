"""Reads a scene into a snapshot, in steps between which the window may carry on."""

from __future__ import annotations

import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import bpy
import numpy as np

from ...engine.clock import EVEN, Clock, Pace
from ...engine.model import Snapshot
from ...engine.retiming import retimed
from ...engine.service import messages
from ..blender import dependencies
from ..blender.dependencies import Key
from ..blender.timeline import MAX_FRAMES, Timeline, timeline_of
from ..errors import CollideError
from ..fitting.fit_batch import FitBatch
from ..workers import processes
from . import bodies, changes, pivots, placements, readings, shapes
from .assembly import Findings, assemble, digest_of
from .bodies import Member
from .bonds import Found, Glued, GlueReader
from .crowd_motion import CrowdMotion
from .crowds import CrowdReading, read_crowds
from .keyed import KeyedValues, keyed_channels
from .placements import MeshSource, Placement
from .ragdoll_motion import RagdollMotion
from .ragdolls import Ragdolls
from .roster import Roster
from .skin_samples import SkinSamples, samples_for
from .tracks import Tracks, keyed_motors

MAX_BODIES = 1_000_000
MAX_TICKS = 10 * MAX_FRAMES
_SLICE = 0.05  # s of work at a time, when the window is waiting
T = TypeVar("T")


class Progress(NamedTuple):
    state: str  # READING, FITTING or COMPILING
    done: int = 0
    total: int = 0


@dataclass
class Plan:
    """A snapshot, and how its bodies map to the scene's objects."""

    snapshot: Snapshot  # in the scene's frames
    pace: Pace
    retimed: Snapshot  # as the engine takes it
    clock: Clock
    digest: bytes  # equal for snapshots that give the same result
    timeline: Timeline
    reach: float  # frames for which the animation has been sampled
    members: list[Member]
    ranges: dict[int, range]  # each object's bodies, by its session_uid
    names: list[str]  # of each body's object
    joints: list[bpy.types.Object]  # of each of the snapshot's joints
    glued: Glued
    skins: SkinSamples | None = None  # of the colliders that deform


@dataclass
class Memory:
    """What the last reading of a scene found, for the next to reuse if it is unedited."""

    sources: dict[object, MeshSource] = field(default_factory=dict)
    crowds: dict[int, CrowdReading] = field(default_factory=dict)
    ragdolls: Ragdolls = field(default_factory=Ragdolls)
    bonds: Found = field(default_factory=dict)
    tracks: Tracks | None = None
    keyed: KeyedValues | None = None
    skins: SkinSamples | None = None
    batch: FitBatch | None = None

    def drop_edited(self, watch: changes.Watch, scene: bpy.types.Scene) -> None:
        def is_unedited(keys: set[Key]) -> bool:
            return not watch.everything and keys.isdisjoint(watch.edited)

        self.sources = {key: each for key, each in self.sources.items() if is_unedited(each.keys)}
        self.crowds = {key: each for key, each in self.crowds.items() if is_unedited(each.keys)}
        self.ragdolls.drop_edited(is_unedited)
        if self.tracks is not None and not is_unedited(self.tracks.keys):
            self.tracks = None
        if self.keyed is not None and not is_unedited(
            {*self.keyed.keys, dependencies.key_of(scene)}
        ):
            self.keyed = None

    def close(self) -> None:
        if self.batch is not None:
            self.batch.close()
        self.batch = None


class Planner:
    """Drop it at any edit. Run each step as the add-on's own writes."""

    def __init__(self, scene: bpy.types.Scene, roster: Roster, memory: Memory, frames: int) -> None:
        self.hurried = True  # the window is waiting
        self._scene, self._roster, self._memory, self._frames = scene, roster, memory, frames
        self._timeline = timeline_of(scene)
        self.notes = list(roster.notes)

    def steps(self, hidden: set[bpy.types.Object]) -> Generator[Progress, None, Plan]:
        with placements.as_authored(self._roster.objects):
            members = self._read(hidden)
        _check_count(members)
        chooser = shapes.Chooser(self.notes)
        deadline = time.monotonic() + _SLICE
        for done, member in enumerate(members):
            for _ in chooser.choose(member):
                if self.hurried and time.monotonic() > deadline:
                    yield Progress("READING", done, len(members))
                    deadline = time.monotonic() + _SLICE
        yield from self._fit(chooser)
        yield from self._sample_settings()
        yield from self._sample()
        members = [member for member in members if member.obj in chooser.choices]
        crowds = CrowdMotion(members, self._timeline, self._pace, self._frames)
        yield from self._sample_members(crowds)
        self.notes += crowds.notes
        _check_count(members := crowds.members())
        figures = RagdollMotion(members, self._memory.keyed, self._timeline.start, self._frames)
        yield from self._sample_members(figures)
        return (yield from self._assemble(members, chooser, crowds, figures))

    def _read(self, hidden: set[bpy.types.Object]) -> list[Member]:
        roster, memory = self._roster, self._memory
        watch = changes.watch_of(self._scene)
        memory.drop_edited(watch, self._scene)
        reader = placements.Reader(self._scene, roster.parts, memory.sources)
        others = [obj for obj in roster.bodies if obj not in roster.ragdolls]
        found = reader.read([obj for obj in others if not obj.collide.use_instances])
        memory.crowds = read_crowds(self._scene, others, memory.crowds, reader.dependencies)
        memory.ragdolls.read(self._scene, roster.ragdolls, roster.objects, reader.dependencies)
        memory.sources = reader.sources
        readings.keep(found, roster.listed)
        self.notes += reader.notes
        self._plan_tracks(found, reader.dependencies)
        self._plan_settings(reader.dependencies)
        self._pivots = pivots.start_worlds(self._scene, pivots.markers_of(roster.joints))
        keys = memory.keyed.keys | reader.guide_keys
        hidden_keys: set[Key] = set()
        for obj in dict.fromkeys([*roster.listed, *self._pivots]):
            own = set(map(dependencies.key_of, reader.dependencies.of_transform(obj)))
            source = reader.source_of.get(obj)
            own |= source.keys if source else set()
            keys |= own
            if obj in hidden or not hidden.isdisjoint(roster.parts.get(obj, ())):
                hidden_keys |= own
        for reading in (*memory.crowds.values(), *memory.ragdolls.readings.values()):
            self.notes += reading.notes
            keys |= reading.keys
            hidden_keys |= set() if hidden.isdisjoint(reading.blocks) else reading.keys
        wholes = [each for root, parts in roster.parts.items() for each in (root, *parts)]
        watch.follow(keys, hidden_keys, [*wholes, *roster.ragdolls])
        memory.skins = samples_for(self._scene, found, roster.parts, memory.skins, self.notes)
        return [
            *map(_member, found),
            *(each.crowd for each in memory.crowds.values() if each.crowd),
            *(each.ragdoll for each in memory.ragdolls.readings.values() if each.ragdoll),
        ]

    def _plan_tracks(self, found: Sequence[Placement], known: dependencies.Dependencies) -> None:
        fields, motors = self._roster.fields, keyed_motors(self._roster.joints)
        moving, frames = [], self._frames if fields or motors else 0
        for each in found:
            if (needed := self._frames_to_sample(each.obj, known)) is not None:
                moving.append(each)
                frames = max(frames, needed)
        old, wanted = self._memory.tracks, ([each.obj for each in moving], fields, motors)
        if (
            old is None
            or (old.objects, old.field_objects, old.motors) != wanted
            or old.frames < frames
        ):
            self._memory.tracks = Tracks(moving, fields, motors, frames, known)
        needs_more = self._memory.tracks.is_timed and frames >= self._frames
        self._reach = self._memory.tracks.frames if needs_more else math.inf

    def _frames_to_sample(
        self, obj: bpy.types.Object, known: dependencies.Dependencies
    ) -> int | None:
        """For how long its own animation may play a part, if at all."""
        if not known.may_move(obj):
            return None
        if bodies.may_be_led(obj) or known.may_resize(obj):
            return self._frames
        release = bodies.release_of(obj, self._timeline.start)
        return None if release is None else min(release, self._frames)

    def _plan_settings(self, known: dependencies.Dependencies) -> None:
        roster, old = self._roster, self._memory.keyed
        owners = dict.fromkeys([*roster.bodies, *roster.joints, *roster.glues])
        channels = keyed_channels(self._scene, owners)
        if old is None or old.channels != channels or old.frames < self._frames:
            self._memory.keyed = KeyedValues(channels, self._timeline.start, self._frames, known)
        if channels:
            self._reach = min(self._reach, self._memory.keyed.frames)

    def _fit(self, chooser: shapes.Chooser) -> Iterator[Progress]:
        memory, missing = self._memory, chooser.missing()
        if memory.batch is None or not missing.keys() <= memory.batch.requests.keys():
            memory.close()
            memory.batch = FitBatch(missing)
        batch = memory.batch
        while missing and not batch.poll():
            processes.warm_up(messages.DYNAMICS)
            state = "COMPILING" if batch.compiling else "FITTING"
            yield Progress(state, len(batch.outcomes), len(batch.requests))
        memory.close()
        chooser.complete(batch.outcomes)

    def _sample_settings(self) -> Iterator[Progress]:
        keyed = self._memory.keyed
        while not keyed.is_complete:
            with placements.as_authored(self._roster.objects):
                keyed.advance(self._scene, _SLICE if self.hurried else 1.0)
            if not keyed.is_complete:
                yield Progress("READING", keyed.done, keyed.total)
        self.notes += keyed.faults.notes
        self._pace = keyed.pace(self._scene)
        if (ticks := self._pace.elapsed(self._frames) / self._pace.tick_length) > MAX_TICKS:
            raise CollideError(
                f"Time Scale fits {ticks:,.0f} frames into the range; the limit is {MAX_TICKS:,}"
            )

    def _sample(self) -> Iterator[Progress]:
        tracks = self._memory.tracks
        while tracks.done < tracks.total:
            with placements.as_authored(self._roster.objects):
                tracks.advance(self._scene, self._timeline.start, _SLICE if self.hurried else 1.0)
            if tracks.done < tracks.total:
                yield Progress("READING", tracks.done, tracks.total)

    def _sample_members(self, motion: CrowdMotion | RagdollMotion) -> Iterator[Progress]:
        while motion.done < motion.total:
            with placements.as_authored(self._roster.objects):
                motion.advance(self._scene, _SLICE if self.hurried else 1.0)
            if motion.done < motion.total:
                yield Progress("READING", motion.done, motion.total)
        self._reach = min(self._reach, motion.reach)

    def _assemble(
        self,
        members: list[Member],
        chooser: shapes.Chooser,
        crowds: CrowdMotion,
        figures: RagdollMotion,
    ) -> Generator[Progress, None, Plan]:
        memory, timeline = self._memory, self._timeline
        read = members, chooser.choices, memory.tracks, memory.keyed, self._pivots
        snapshot, keys, joints = assemble(self._scene, Findings(self._roster, *read), self.notes)
        snapshot, numbered = crowds.added_to(snapshot, members), bodies.numbered(members)
        snapshot = figures.added_to(snapshot, members)
        ranges = {member.obj.session_uid: own for member, own in numbered}
        names = [name for member, own in numbered for name in [member.obj.name] * len(own)]
        if skins := memory.skins:
            snapshot = skins.added_to(snapshot, members)
        reader = GlueReader(self._roster, members, memory.bonds, self.notes)
        snapshot, glued = yield from self._in_slices(reader.added_to(snapshot, keys, memory.keyed))
        for_engine, clock = retimed(snapshot, self._pace, self._frames + 1 if skins else 0)
        if skins and clock is not EVEN:
            self._reach = min(self._reach, self._frames)
        timing = self._pace, for_engine, clock, digest_of(for_engine, keys), timeline, self._reach
        return Plan(snapshot, *timing, members, ranges, names, joints, glued, skins)

    def _in_slices(self, work: Generator[float, None, T]) -> Generator[Progress, None, T]:
        """`work` yields the share of it that is done."""
        deadline = time.monotonic() + _SLICE
        try:
            while True:
                done = next(work)
                if self.hurried and time.monotonic() > deadline:
                    yield Progress("READING", round(100 * done), 100)
                    deadline = time.monotonic() + _SLICE
        except StopIteration as stop:
            return stop.value


def _check_count(members: Sequence[Member]) -> None:
    if (count := sum(len(member.scales) for member in members)) > MAX_BODIES:
        raise CollideError(f"There are {count:,} bodies; the limit is {MAX_BODIES:,}")


def _member(placed: Placement) -> Member:
    pose = (placed.position[None], placed.rotation[None], placed.linear[None])
    size = [placed.form], np.zeros(1, int), np.array([placed.scale])
    return Member(placed.obj, *size, *pose, waypoints=placed.waypoints)
