"""Whether a scene's bakes are still what its simulation would give."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy

from ..overrides import bake_record
from ..reading.fingerprints import fingerprint
from ..reading.plan import Plan


class Origin(NamedTuple):
    """What a bake was made from. Its record keeps it."""

    first: int  # frames that were baked
    last: int
    is_open_ended: bool  # it was to reach the scene's end
    of_start: str  # fingerprints
    of_all: str


class Standing(NamedTuple):
    spans: tuple[tuple[int, int], ...] = ()  # the first and last baked frames
    is_outdated: bool = False


def stamp(objects: Iterable[bpy.types.Object], origin: Origin) -> None:
    for obj in objects:
        bake_record.amend(obj, origin=origin._asdict())


def origin_of(plan: Plan, first: int, last: int, is_open_ended: bool) -> Origin:
    prints = (fingerprint(plan, frames) for frames in (0, last - plan.timeline.start))
    return Origin(first, last, is_open_ended, next(prints), next(prints))


class BakeCheck:
    def __init__(self) -> None:
        self.standing = Standing()  # as last read, so that it holds still while an edit is read
        self._assumed: Origin | None = None

    def review(self, plan: Plan, baked: Iterable[bpy.types.Object]) -> None:
        dynamic = (obj for obj in baked if obj.collide.role == "DYNAMIC")
        origins = {_stored_origin(obj) or self._assume(plan) for obj in dynamic}
        print_of = functools.cache(functools.partial(fingerprint, plan))
        start, end = plan.timeline[:2]

        def holds(origin: Origin) -> bool:
            if end < origin.last:  # animation has not been read that far
                return print_of(0) == origin.of_start
            if origin.last < start or (origin.is_open_ended and end > origin.last):
                return False
            return print_of(origin.last - start) == origin.of_all

        spans = tuple(sorted({(each.first, each.last) for each in origins}))
        self.standing = Standing(spans, not all(map(holds, origins)))

    def _assume(self, plan: Plan) -> Origin:
        """An earlier version's bake is taken to suit the scene as it was first read."""
        if self._assumed is None:
            self._assumed = origin_of(plan, *plan.timeline[:2], is_open_ended=True)
        return self._assumed


def _stored_origin(obj: bpy.types.Object) -> Origin | None:
    stored: Any = bake_record.record_of(obj).get("origin")
    values = [stored.get(name) for name in Origin._fields] if hasattr(stored, "get") else [None]
    is_whole = all(map(isinstance, values, (int, int, int, str, str)))
    return Origin(*values) if is_whole else None
