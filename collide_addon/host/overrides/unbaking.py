"""Takes a bake off an object, for good or for a moment.

Both ways are one, so that baking again gives what clearing and baking gives. Only what the bake
changed is put back: whatever the user has set since stays.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ..blender import actions, nla
from ..errors import Note
from . import (
    bake_curves,
    bake_parents,
    bake_record,
    bake_tracks,
    bone_bakes,
    constraints,
    crowd_modifier,
    drivers,
)
from .bake_record import KEYED_CHANNELS, POSE_DELTAS, PROPERTY, Record
from .bake_upgrade import upgraded_record


@contextmanager
def as_before_bake(objects: Iterable[bpy.types.Object]) -> Iterator[None]:
    """Shows baked objects as Clear Bake would leave them."""
    with ExitStack() as undo:
        for obj in objects:
            if bake_record.is_baked(obj) and not bake_record.record_problem(obj):
                _take_off(obj, upgraded_record(obj), undo)
        yield


def erase_bakes(objects: Sequence[bpy.types.Object]) -> list[Note]:
    """What the bake made is deleted, unless something else uses it, such as a duplicate."""
    slots, carriers, notes = [], set(), []
    for obj in objects:
        obj[PROPERTY] = upgraded_record(obj).to_dict()  # a library override may have only a spare
        record = obj[PROPERTY]
        slots += bake_curves.bake_slots(obj, record)
        if (carrier := bake_parents.carrier_of(obj)) is not None:
            carriers.add(carrier)
            slots += bake_curves.bake_slots(carrier, record)
        bake_record.delete_spares(obj)
        notes += _erase(obj, record)
    if carriers:
        bpy.data.batch_remove(carriers - {obj.parent for obj in bpy.data.objects})
    actions.remove_unused(slots)
    return notes


def _erase(obj: bpy.types.Object, record: Any) -> list[Note]:
    _take_off(obj, record, ExitStack(), for_good=True)
    drivers.remove_replaced(obj, record["drivers"])
    earlier = record.get("action") if record["mark"] else None
    del obj[PROPERTY]
    crowd_modifier.detach(obj)
    if actions.assigned_action(obj)[0] is None:
        actions.drop_empty_animation(obj)
    obj.update_tag(refresh={"OBJECT", "TIME"})
    if earlier is None or earlier.users:
        return []
    earlier.use_fake_user = True
    return [Note.on(obj.name, f"keeps its new action; its old one, {earlier.name}, is in the file")]


def _take_off(obj: bpy.types.Object, record: Any, undo: ExitStack, for_good: bool = False) -> None:
    if not record["mark"]:
        return
    undo.callback(_write_state, obj, bake_record.read_state(obj))
    undo.callback(setattr, obj, "scale", obj.scale[:])
    _put_back_action(obj, record, for_good)
    if for_good:
        bake_tracks.remove_strips(obj, record)
    else:
        bake_tracks.silence_strips(obj, record, undo)
    bake_tracks.resume_solo(obj, record["tracks"], undo)
    if "bones" in record:
        bone_bakes.put_back(obj, record["bones"], undo)
        return
    for driver in drivers.unpark(obj, record["drivers"]):
        undo.callback(drivers.park, driver)
    undo.callback(constraints.switch_off, constraints.switch_on(obj, record["constraints"]))
    _put_back_channels(obj, record)
    bake_parents.put_back(obj, record)


def _put_back_action(obj: bpy.types.Object, record: Any, for_good: bool) -> None:
    """Later keys move at once, as the simulation may depend on them. They play on from the bake."""
    own = bake_curves.own_slot(obj, record)
    changed, deleted = bake_curves.later_keys(obj, record)
    is_local = obj.library is None and obj.override_library is None
    carries_over = (changed or deleted) and (for_good or is_local)
    if carries_over:
        record["copied"] = bake_curves.digests_of(bake_curves.playing_curves(obj, record))
    actions.assign_action(obj, *own)
    _write_blending(obj, record)
    if carries_over:
        is_recorded = own[0] == record.get("action")
        if is_recorded:
            record.pop("action", None)  # or it would count as shared, and be copied
        bake_curves.carry_over(obj, changed, deleted)
        if is_recorded:
            record["action"], record["slot"] = actions.assigned_action(obj)


def _put_back_channels(obj: bpy.types.Object, record: Record) -> None:
    baked, mode = record["baked"], obj.rotation_mode
    obj.rotation_mode = record["rotation_mode"]
    for name in KEYED_CHANNELS:
        setattr(obj, name, tuple(record[name]))
    for name in POSE_DELTAS:
        if getattr(obj, name)[:] == tuple(baked[name]):
            setattr(obj, name, tuple(record[name]))
    if tuple(baked["delta_scale"]) != tuple(record["delta_scale"]):
        since = np.divide(obj.delta_scale[:], baked["delta_scale"])
        obj.delta_scale = since * record["delta_scale"]
    obj.rotation_mode = mode


def _write_blending(obj: bpy.types.Object, state: Record) -> None:
    for name, value in state.get("blending", {}).items():
        setattr(obj.animation_data, name, value)


def _write_state(obj: bpy.types.Object, state: Record) -> None:
    actions.assign_action(obj, state.get("action"), state["slot"])
    _write_blending(obj, state)
    bake_parents.write_parent(obj, state)
    for name in bake_record.VECTORS:
        setattr(obj, name, state[name])


def lasting_settings(obj: bpy.types.Object) -> list[object]:
    """Of a baked object, what outlasts its bake. Dragging it, or its keys, changes none of this."""
    record = bake_record.record_of(obj)
    has_keys = hasattr(record, "get") and record.get("mark", 1) and "bones" not in record
    names = (*POSE_DELTAS, "scale", "delta_scale", *(() if has_keys else KEYED_CHANNELS))
    return [
        [getattr(obj, name)[:] for name in names],
        (obj.parent, obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse.copy()),
        (obj.rotation_mode, actions.assigned_action(obj), constraints.describe(obj)),
        list(constraints.acting(obj)),
        [(each.data_path, each.driver.expression) for each in drivers.drivers_of(obj)],
        [(track.mute, track.is_solo, len(track.strips)) for track in nla.tracks_of(obj)],
    ]


def rival_note(obj: bpy.types.Object) -> Note | None:
    """Names what overrides the keys of a baked object whose record has no problem."""
    record = upgraded_record(obj)
    if not record["mark"]:
        return None
    solo = nla.solo_track(obj)
    strips = bake_tracks.pushed_down(obj, record)
    keyed = bake_record.keyed_paths(obj, record)
    if "bones" in record and (found := bone_bakes.rival_of(obj, record["bones"])):
        rival = found
    elif "bones" not in record and (acting := constraints.acting(obj)):
        rival = f"constraint {next(iter(acting)).name}"
    elif driven := [d.data_path for d in drivers.drivers_of(obj) if d.data_path in keyed]:
        rival = f"driver on {driven[0]}"
    elif solo is not None and not any(clip in strips for clip in nla.clips_in(solo.strips)):
        rival = f"solo NLA track {solo.name}"
    else:
        return None
    return Note.on(obj.name, f"is baked, but its {rival} overrides the keys; bake again")
