"""Looks at each edit that is made while bodies are shown away from their start, and repairs it."""

from __future__ import annotations

from collections import ChainMap, defaultdict, deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy

from ..blender.dependencies import Key, ancestors, key_of
from ..blender.timeline import current_frame
from ..errors import Note
from ..lifetimes import OPEN_FILE
from ..overrides import preview_record
from . import baked, diagnosis
from .diagnosis import Finding
from .marks import Mark, Marks, mark_of, outline_of
from .repair import Repair

_MOST_INCIDENTS = 256  # as many as Blender can have undo steps


class _Incident(NamedTuple):
    """Blender stores an operator's undo step before it is repaired, so undo can bring it back."""

    looks: dict[int, list[object]]  # by session_uid, as the operator left each object
    repairs: list[Repair]
    notes: list[Note]


class _Guard:
    def __init__(self) -> None:
        self.marks: dict[int, Mark] | None = None  # by session_uid
        self.affected_by: defaultdict[Key, set[int]] = defaultdict(set)
        self.has_bakes = False
        self.is_behind = False  # edits have gone by unreviewed
        self.incidents: deque[_Incident] = deque(maxlen=_MOST_INCIDENTS)
        self.notes: list[Note] = []

    def keep(self, marks: Marks) -> None:
        self.marks.update(marks)
        for uid, mark in marks.items():
            for block in filter(None, (mark.obj, mark.obj.data, mark.obj.parent)):
                self.affected_by[key_of(block)].add(uid)

    def start_over(self, marks: Marks) -> None:
        self.marks, self.is_behind = {}, False
        self.has_bakes = any(mark.is_baked for mark in marks.values())
        self.affected_by.clear()
        self.keep(marks)


class _Guards(defaultdict[int, _Guard]):
    """By the scene's session_uid."""

    def __init__(self) -> None:
        super().__init__(_Guard)


def watch(scene: bpy.types.Scene, afresh: bool) -> None:
    """Call before bodies are posed, and when a scene with bakes is read."""
    guard = _guard_of(scene)
    if afresh or guard.marks is None:
        guard.start_over(_mark(scene.objects))


def look_away(scene: bpy.types.Scene) -> None:
    """Until the next `watch`. For the add-on's own tools, which work on a scene at rest."""
    _guard_of(scene).marks = None


def notes_of(scene: bpy.types.Scene) -> list[Note]:
    return _guard_of(scene).notes


def review(scene: bpy.types.Scene, touched: set[Key] | None) -> bool:
    """Takes the data-blocks that were edited, if known. True if it has put the scene to rest."""
    guard = _guard_of(scene)
    if guard.marks is None or not (guard.has_bakes or preview_record.displaces(scene)):
        guard.marks = None
        return False
    if is_mid_drag(scene):
        guard.is_behind = True
        return False
    before = guard.marks
    named = [key for key in touched or () if key[0] == "OBJECT" or key in guard.affected_by]
    if touched is None or guard.is_behind or any(key not in guard.affected_by for key in named):
        fresh = _mark(scene.objects)
        gone = [uid for uid in before if uid not in fresh]
        findings = _after_joining(scene, gone, before, fresh)
        findings = findings or _after_editing(scene, fresh, gone, before, fresh)
        guard.start_over(fresh)
    else:
        uids = {uid for key in named for uid in guard.affected_by[key]}
        fresh = _mark(before[uid].obj for uid in uids)
        findings = _after_editing(scene, fresh, [], before, ChainMap(fresh, before))
        guard.keep(fresh)
    if not findings:
        return False
    objects = {uid: fresh[uid].obj for uid in findings}
    guard.incidents.append(_incident(scene, objects, findings))
    return _answer(scene, guard.incidents[-1], objects)


def is_mid_drag(scene: bpy.types.Scene) -> bool:
    """Dragging only origins or only parents works, to its end, from the poses shown as it began."""
    tools = scene.tool_settings
    return (tools.use_transform_data_origin or tools.use_transform_skip_children) and any(
        operator.bl_idname.startswith("TRANSFORM_OT")
        for window in bpy.data.window_managers[0].windows
        for operator in window.modal_operators
    )


def forget_objects() -> None:
    """Call before an undo or a redo."""
    for guard in OPEN_FILE.get(_Guards).values():
        guard.marks, guard.notes = None, []


def after_undo(scene: bpy.types.Scene) -> None:
    incidents = _guard_of(scene).incidents
    objects = {obj.session_uid: obj for obj in scene.objects} if incidents else {}
    for incident in reversed(incidents):
        looks = incident.looks.items()
        if all(uid in objects and _look(objects[uid]) == look for uid, look in looks):
            _answer(scene, incident, objects)
            return


def _guard_of(scene: bpy.types.Scene) -> _Guard:
    return OPEN_FILE.get(_Guards)[scene.session_uid]


def _mark(objects: Iterable[bpy.types.Object]) -> dict[int, Mark]:
    outlines: dict[Any, Any] = {}
    return {obj.session_uid: mark_of(obj, outlines) for obj in objects}


def _after_editing(
    scene: bpy.types.Scene, uids: Iterable[int], gone: list[int], before: Marks, after: Marks
) -> dict[int, Finding]:
    found = {
        uid: diagnosis.after_edit(uid, before, after)
        or baked.after_edit(scene, uid, gone, before, after)
        for uid in uids
        if uid in before
    }
    return {uid: finding for uid, finding in found.items() if finding}


def _after_joining(
    scene: bpy.types.Scene, gone: list[int], before: Marks, after: Marks
) -> dict[int, Finding]:
    """All users of the joined mesh grow, but it holds the parts as only one of them shows them."""
    kept = (uid for uid in after if uid in before) if gone else ()
    grown = [uid for uid in kept if after[uid].outline.size > before[uid].outline.size]
    active = [layer.objects.active for layer in scene.view_layers]
    for uid in [uid for uid in grown if after[uid].obj in active] or grown:
        if finding := diagnosis.after_join(uid, gone, before, after):
            return {uid: finding}
    return {}


def _incident(
    scene: bpy.types.Scene, objects: dict[int, bpy.types.Object], findings: dict[int, Finding]
) -> _Incident:
    repairs = [each for each in findings.values() if isinstance(each, Repair)]
    repairs.sort(key=lambda repair: len(ancestors(objects[repair.uid])))
    rest = (
        f"at frame {current_frame(scene):g}, from the poses shown, so the start has changed; "
        "undo, and do it at the first frame"
    )
    notes = [
        Note.on(objects[uid].name, f"{finding} {rest}")
        for uid, finding in findings.items()
        if isinstance(finding, str)
    ]
    notes += [finding for finding in findings.values() if isinstance(finding, Note)]
    return _Incident({uid: _look(obj) for uid, obj in objects.items()}, repairs, notes)


def _answer(
    scene: bpy.types.Scene, incident: _Incident, objects: dict[int, bpy.types.Object]
) -> bool:
    guard = _guard_of(scene)
    guard.notes = list(dict.fromkeys(guard.notes + incident.notes))
    if incident.repairs:
        guard.marks = None
        preview_record.release_scene(scene)
        for repair in incident.repairs:
            repair.apply(objects[repair.uid])
    return bool(incident.repairs)


def _look(obj: bpy.types.Object) -> list[object]:
    parent = obj.parent and obj.parent.session_uid
    return [parent, obj.matrix_parent_inverse.copy(), obj.matrix_basis.copy(), outline_of(obj)]
