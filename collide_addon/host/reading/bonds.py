"""Adds to a snapshot the bonds of its glues, their break speeds and its cutters."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...engine import changes
from ...engine.geometry.bonding import find_bonds
from ...engine.geometry.facets import near_colliders
from ...engine.model import BODIES, BOND, NO_EMITTER, NO_FIGURE, NO_TRACK, Snapshot
from ..blender import glues
from ..errors import CollideError, Note
from .bodies import Member, numbered
from .keyed import KeyedValues
from .roster import Roster

MAX_PIECES = 50_000  # of one glue
_POSE = ("dynamic", "scale", "position", "rotation")

Found = dict[bytes, np.ndarray]  # the bonds among some bodies, by a hash of those


class Glued(NamedTuple):
    glues: list[bpy.types.Object]
    glue_of_bond: np.ndarray  # indices into `glues`


class _Setting:
    """One of `obj.collide.glue` for several objects, keyed or not."""

    def __init__(self, name: str, objects: Sequence[bpy.types.Object], keyed: KeyedValues) -> None:
        self._values = np.array([getattr(obj.collide.glue, name) for obj in objects], "f8")
        parts = (keyed.columns.get(obj, {}).get(f"collide.glue.{name}") for obj in objects)
        columns = np.array([part.start if part else -1 for part in parts], int)
        self._rows = np.flatnonzero(columns >= 0)
        self._keyed = keyed.values[:, columns[self._rows]]
        self.turns = 1 + np.flatnonzero((self._keyed[1:] != self._keyed[:-1]).any(axis=1))

    def at(self, index: int) -> np.ndarray:
        self._values[self._rows] = self._keyed[index]
        return self._values


class GlueReader:
    """`found` holds the last reading's bonds, and afterwards this one's."""

    def __init__(
        self, roster: Roster, members: Sequence[Member], found: Found, notes: list[Note]
    ) -> None:
        self._glues, self._found, self._notes = roster.glues, found, notes
        self._rows = {
            member.obj: rows for member, rows in numbered(members) if glues.has_settings(member.obj)
        }
        self._used = {obj: glues.glues_of(obj) for obj in self._rows}
        self._users = glues.pieces_by_glue(self._rows)
        for glue, pieces in self._users.items():
            if glue not in self._glues and glue.users_collection:  # a deleted one is in none
                text = f"uses {glue.name}, which is excluded or in another scene, and holds nothing"
                notes.append(Note.on(pieces[0].name, text))

    def added_to(
        self, snapshot: Snapshot, form_keys: Sequence[str], keyed: KeyedValues
    ) -> Generator[float, None, tuple[Snapshot, Glued]]:
        """Yields the share that is done."""
        earlier, kept = self._found, {}
        bonds, owners = [np.zeros(0, BOND)], [np.zeros(0, int)]
        ages = np.full((len(self._glues), len(snapshot.bodies) if self._glues else 0), -1, np.int16)
        for index, glue in enumerate(self._glues):
            rows = self._rows_of(glue, snapshot, ages[index])
            if not len(rows):
                continue
            bodies, gap = snapshot.bodies[rows], glue.collide.glue.gap
            key = _hash_of(bodies, [form_keys[shape] for shape in bodies["shape"].tolist()], gap)
            if key not in earlier:
                earlier[key] = yield from find_bonds(snapshot.shapes, bodies, gap)
            kept[key], own = earlier[key], earlier[key].copy()
            own["first"], own["second"] = rows[own["first"]], rows[own["second"]]
            bonds.append(own)
            owners.append(np.full(len(own), index))
        earlier.clear()
        earlier |= kept
        table, glue_of_bond = _newest(np.concatenate(bonds), np.concatenate(owners), ages)
        snapshot = dataclasses.replace(self._with_settings(snapshot, keyed), bonds=table)
        self._note_loose(snapshot, ages)
        if len(table) and (snapshot.reflect_only or snapshot.use_boxes):
            mode = "Reflect motion" if snapshot.reflect_only else "the AABB response"
            self._notes.append(Note("", f"Glue does nothing under {mode}"))
        return snapshot, Glued(self._glues, glue_of_bond)

    def _rows_of(self, glue: bpy.types.Object, snapshot: Snapshot, ages: np.ndarray) -> np.ndarray:
        """Its pieces and anchors. `ages` gets its place among the glues of each that uses it."""
        for obj in self._users.get(glue, ()):
            ages[self._rows[obj].start : self._rows[obj].stop] = self._used[obj].index(glue)
        bodies, is_unfit = snapshot.bodies, np.zeros(len(ages), bool)
        for is_so, reason in (
            (bodies["emitter"] != NO_EMITTER, "pours its bodies"),
            (bodies["figure"] != NO_FIGURE, "is a ragdoll"),
            (bodies["deforms"], "changes shape"),
            (bodies["stretch"] != NO_TRACK, "changes size"),
        ):
            is_refused = is_so & (ages >= 0)
            for obj in self._users[glue] if is_refused.any() else ():
                if is_refused[self._rows[obj]].any():
                    self._notes.append(
                        Note.on(obj.name, f"{reason}, so {glue.name} cannot hold it")
                    )
            is_unfit |= is_so
        ages[is_unfit] = -1
        pieces = np.flatnonzero((ages >= 0) & bodies["dynamic"])
        if len(pieces) > MAX_PIECES:
            raise CollideError(
                f"{glue.name} has {len(pieces):,} pieces; the limit is {MAX_PIECES:,}"
            )
        anchors = ((ages >= 0) | glue.collide.glue.anchor) & ~(bodies["dynamic"] | is_unfit)
        if not len(pieces) or not anchors.any():
            return pieces
        rows = np.append(pieces, np.flatnonzero(anchors))
        return np.append(pieces, rows[near_colliders(snapshot.shapes, bodies[rows])])

    def _with_settings(self, snapshot: Snapshot, keyed: KeyedValues) -> Snapshot:
        if not self._rows:
            return snapshot
        objects, counts = list(self._rows), [len(rows) for rows in self._rows.values()]
        rows = np.array([row for own in self._rows.values() for row in own], int)
        places = {glue: index for index, glue in enumerate(self._glues)}
        newest = np.array(
            [[-1, *(places[g] for g in self._used[obj] if g in places)][-1] for obj in objects]
        )
        speed = _Setting("break_speed", self._glues, keyed)
        strength, cuts = (_Setting(name, objects, keyed) for name in ("strength", "cuts"))

        def at(index: int) -> np.ndarray:
            own, speeds = snapshot.bodies[rows], np.append(speed.at(index), 0.0)[newest]
            speeds = np.repeat(np.where(newest < 0, np.inf, speeds * strength.at(index)), counts)
            own["break_speed"] = np.where(own["dynamic"], speeds, np.inf)
            own["cuts_glue"] = np.repeat(cuts.at(index), counts)
            return own

        def differences() -> Iterator[np.ndarray]:
            before = bodies[rows]
            for index in np.unique(np.concatenate([speed.turns, strength.turns, cuts.turns])):
                after = at(index)
                yield changes.differences(keyed.times[index], BODIES, rows, before, after)
                before = after

        bodies = snapshot.bodies.copy()
        bodies[rows] = at(0)
        due = changes.joined([snapshot.changes, *differences()])
        return dataclasses.replace(snapshot, bodies=bodies, changes=due)

    def _note_loose(self, snapshot: Snapshot, ages: np.ndarray) -> None:
        if not self._glues:
            return
        is_loose = snapshot.bodies["dynamic"] & (ages >= 0).any(axis=0)
        is_loose[snapshot.bonds["first"]] = is_loose[snapshot.bonds["second"]] = False
        for obj, rows in self._rows.items() if is_loose.any() else ():
            if count := int(is_loose[rows].sum()):
                glue = self._glues[ages[:, rows[0]].argmax()]
                what = "touches" if len(rows) == 1 else f"has {count:,} instances that touch"
                text = f"{what} nothing else in {glue.name}; move it closer, or widen the Gap"
                self._notes.append(Note.on(obj.name, text))


def _hash_of(bodies: np.ndarray, form_keys: list[str], gap: float) -> bytes:
    digest = hashlib.sha256(repr((form_keys, gap)).encode())
    for name in _POSE:
        digest.update(bodies[name].tobytes())
    return digest.digest()


def _newest(
    bonds: np.ndarray, owners: np.ndarray, ages: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where several glues bond one pair, it keeps the bond of the newest."""
    pairs = np.sort(np.column_stack([bonds["first"], bonds["second"]]).astype(np.int64), axis=1)
    order = np.argsort(-ages[owners, bonds["first"]], kind="stable")
    kept = order[np.unique((pairs[:, 0] << 32 | pairs[:, 1])[order], return_index=True)[1]]
    return bonds[kept], owners[kept]
