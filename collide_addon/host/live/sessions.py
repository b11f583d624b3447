"""Each scene's simulation, for panels, operators and scripts.

Frames are on the timeline that keyframes use, and may be fractional. The functions from
`status` to `start_matrix` are safe to call while drawing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from mathutils import Matrix

from ..blender import matrices
from ..blender.timeline import current_frame, timeline_of
from ..errors import CollideError, Note
from ..lifetimes import OPEN_FILE
from ..overrides import crowd_modifier, preview_record
from ..reading import changes
from ..repairs import guard
from ..simulation.result import Result
from ..workers import processes
from . import timer
from .bake_check import Standing
from .session import Session
from .status import Status, object_notes, status_of


class _Sessions:
    def __init__(self) -> None:
        self.by_scene: dict[int, Session] = {}  # by the scene's session_uid
        self.last_shown: Session | None = None

    def close(self) -> None:
        while self.by_scene:
            self.by_scene.popitem()[1].close()


def status(scene: bpy.types.Scene) -> Status:
    found = status_of(_existing(scene))
    return found._replace(notes=guard.notes_of(scene) + found.notes)


def bakes(scene: bpy.types.Scene) -> Standing:
    """As last read."""
    session = _existing(scene)
    return session.bakes.standing if session else Standing()


def notes_for(scene: bpy.types.Scene, obj: bpy.types.Object) -> list[Note]:
    session = _existing(scene)
    notes = guard.notes_of(scene) + (object_notes(session) if session else [])
    return [note for note in notes if note.object_name == obj.name]


def planned(scene: bpy.types.Scene) -> Result | None:
    """The current result, which may have no frames yet."""
    session = _existing(scene)
    return None if session is None or changes.watch_of(scene).stale else session.result


def previews(scene: bpy.types.Scene) -> bool:
    """Whether it has bodies to simulate and show, as last read."""
    session = _existing(scene)
    return bool(session and session.previews)


def has_joints(scene: bpy.types.Scene) -> bool:
    """As last read."""
    session = _existing(scene)
    return bool(session and session.roster and session.roster.joints)


def has_glue(scene: bpy.types.Scene) -> bool:
    """As last read."""
    session = _existing(scene)
    return bool(session and session.roster and session.roster.glues)


def is_being_read(scene: bpy.types.Scene) -> bool:
    """Whether a result is on its way, after an edit."""
    session = _existing(scene)
    if session is None or session.roster is None or session.failure is not None:
        return False
    return bool(session.roster.bodies) and planned(scene) is None


def peek(scene: bpy.types.Scene) -> Result | None:
    """The current result, as far as it has come."""
    result = planned(scene)
    return result if result is not None and result.run.last >= 0 else None


def resolved_shape(scene: bpy.types.Scene, obj: bpy.types.Object) -> str | None:
    """SPHERES or MESH, or None if the object is not in the simulation."""
    result = planned(scene)
    if result is None or not (bodies := result.bodies_of(obj)):
        return None
    shape = result.snapshot.shapes[result.snapshot.bodies["shape"][bodies[0]]]
    is_room = len(shape.leaves) == 1 and bodies[0] in result.run.rooms
    return "SPHERES" if len(shape.leaves) and not is_room else "MESH"


def is_refined(scene: bpy.types.Scene, obj: bpy.types.Object) -> bool:
    """Whether the object has spheres, but touches by the true surface under them."""
    result = planned(scene)
    if result is None or not (bodies := result.bodies_of(obj)):
        return False
    return not result.snapshot.shapes[result.snapshot.bodies["shape"][bodies[0]]].leaves_touch


def is_round(scene: bpy.types.Scene, obj: bpy.types.Object) -> bool:
    """Whether its true surface touches without facets. False until the simulation has begun."""
    result = peek(scene)
    return result is not None and any(
        body in result.run.rounds for body in result.bodies_of(obj)[:1]
    )


def start_matrix(scene: bpy.types.Scene, obj: bpy.types.Object) -> Matrix:
    """The object's world matrix when the simulation starts, as last read."""
    session = _existing(scene)
    result = session.result if session else None
    if result is None or len(bodies := result.bodies_of(obj)) != 1 or obj.collide.use_instances:
        return obj.matrix_world.copy()
    body = result.snapshot.bodies[bodies[0]]
    return Matrix(matrices.compose(body["position"], body["rotation"], result.linears[bodies[0]]))  # type: ignore[arg-type]


def poll(scene: bpy.types.Scene, frame: float | None = None) -> Result | None:
    """The result once it reaches the frame, by default the last. Raises CollideError."""
    return _obtain(scene, frame, 0.0)


def wait(scene: bpy.types.Scene, frame: float | None = None) -> Result:
    """Like `poll`, but it waits."""
    retry(scene)
    return _obtain(scene, frame, math.inf)


def retry(scene: bpy.types.Scene) -> None:
    """Forgets a failure, so that the work starts again."""
    session_of(scene).retry()
    timer.wake()


@contextmanager
def suspended(scene: bpy.types.Scene) -> Iterator[None]:
    """Bodies stand at the user's own transforms, whatever the frame."""
    session = session_of(scene)
    session.suspensions += 1
    try:
        with changes.own_writes(scene):
            session.rest(scene)
        guard.look_away(scene)
        yield
    finally:
        session.suspensions -= 1
        # The scene may have been undone, deleted or closed meanwhile.
        for each in bpy.data.scenes:
            if _existing(each) is session:
                refresh(each, math.inf if bpy.app.background else 0.0)


def session_of(scene: bpy.types.Scene) -> Session:
    by_scene = OPEN_FILE.get(_Sessions).by_scene
    if scene.session_uid not in by_scene:
        for deleted in by_scene.keys() - {each.session_uid for each in bpy.data.scenes}:
            by_scene.pop(deleted).close()
        by_scene[scene.session_uid] = Session()
    return by_scene[scene.session_uid]


def pose(scene: bpy.types.Scene, seconds: float, frame_changed: bool) -> Session:
    """Poses the bodies for the current frame, waiting that long for it. Movers come after."""
    known = OPEN_FILE.get(_Sessions)
    session, frame = session_of(scene), current_frame(scene)
    if frame_changed and not scene.collide.preview and session is known.last_shown:
        session.rest(scene)
        return session
    session.notice_edits(scene)
    if known.last_shown not in (None, session) and _share_objects(session, known.last_shown):
        session.lose_objects()
    known.last_shown = session
    if frame_changed and isinstance(session.failure, processes.NoWorker):
        session.retry()
    timeline = timeline_of(scene)
    session.refusal = timeline.refusal(frame) if session.previews else None
    if not session.previews or frame <= timeline.start or session.refusal:
        session.rest(scene)
        return session
    arrived = session.advance(scene, frame, seconds)
    if peek(scene) is None:
        if session.failure is not None:
            session.rest(scene)
    elif arrived or frame_changed:  # after an edit, the old poses are better than earlier ones
        frame = min(frame, session.result.last_frame)
        if frame != session.shown or frame_changed:
            session.show(scene, frame)
    return session


def refresh(scene: bpy.types.Scene, seconds: float) -> None:
    """Brings the preview up to date, outside a frame change."""
    with changes.own_writes(scene):
        before = session_of(scene).showings
        session = pose(scene, seconds, frame_changed=False)
        if session.showings != before and session.poser.has_movers:
            layer = changes.layer_of(scene)
            layer.update()
            session.poser.show_movers(session.result, session.shown, layer.depsgraph)


def work(scene: bpy.types.Scene) -> bool:
    """A window's share of the work, between events. True if there is more to do."""
    refresh(scene, 0.0)
    session = session_of(scene)
    if not session.roster.bodies:
        return False
    with changes.own_writes(scene):
        if not session.previews:
            return not session.plan_only(scene)
        complete = session.advance(scene, None, 0.0)
    frame = current_frame(scene)
    if session.failure or session.refusal or frame <= timeline_of(scene).start:
        return not complete
    return not complete or session.shown is None or session.shown < _reachable(session, frame)


def rest_everything() -> None:
    """Gives every object in the file its own transform back."""
    for scene in bpy.data.scenes:
        if (session := _existing(scene)) and session.showings:
            with changes.own_writes(scene):
                session.rest(scene)
                crowd_modifier.detach_previews()
    preview_record.release(bpy.data.objects)


def forget_objects() -> None:
    """Call when Blender replaces its data-blocks, as undo does."""
    for session in OPEN_FILE.get(_Sessions).by_scene.values():
        session.forget_objects()
    changes.forget()
    guard.forget_objects()
    preview_record.forget()


def _existing(scene: bpy.types.Scene) -> Session | None:
    return OPEN_FILE.get(_Sessions).by_scene.get(scene.session_uid)


def _share_objects(first: Session, second: Session) -> bool:
    return second.roster is None or not set(first.roster.objects).isdisjoint(second.roster.objects)


def _reachable(session: Session, frame: float) -> float:
    timeline = session.plan.timeline
    return min(frame, timeline.end) if timeline.holds_at_end else frame


def _obtain(scene: bpy.types.Scene, frame: float | None, seconds: float) -> Result | None:
    if refusal := timeline_of(scene).refusal(frame):
        raise CollideError(refusal)
    session = session_of(scene)
    with changes.own_writes(scene):
        session.notice_edits(scene)
        arrived = session.advance(scene, frame, seconds)
    if session.failure is not None:
        raise session.failure.with_traceback(None)
    return session.result if arrived else None
