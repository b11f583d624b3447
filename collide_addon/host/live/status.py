"""What the panel says about a scene's simulation."""

from __future__ import annotations

from typing import NamedTuple

from ...engine.model import NO_FIGURE
from ..errors import Note
from ..simulation.result import Result
from ..workers import processes
from .session import Session

OUT_OF_DATE = "Bake is out of date"
_NAMED_PARTNERS = 3


class Status(NamedTuple):
    state: str  # IDLE, FITTING, COMPILING, SIMULATING, READY or ERROR
    text: str
    done: int
    total: int
    notes: list[Note]


def status_of(session: Session | None) -> Status:
    if session is None or session.roster is None:
        return Status("IDLE", "", 0, 0, [])
    notes = _scene_notes(session) + object_notes(session)
    status = Status(*_activity(session), notes)
    if status.state not in ("IDLE", "READY") or not session.bakes.standing.spans:
        return status
    if session.bakes.standing.is_outdated:
        return status._replace(text=OUT_OF_DATE)
    return status if session.roster.moves else status._replace(text="Baked")


def object_notes(session: Session) -> list[Note]:
    result = session.result
    if result is None:
        return session.notes
    state = (result.run.last >= 0, len(result.run.set_aside), len(result.run.unresolved))
    if session.described[:2] != (result, state):
        session.described = (result, state, session.notes + _engine_notes(result))
    return session.described[2] + (session.plan.skins.notes if session.plan.skins else [])


def _activity(session: Session) -> tuple[str, str, int, int]:
    if problem := session.failure or session.refusal:
        return "ERROR", str(problem), 0, 0
    if (progress := session.progress) is not None:
        state, done, total = progress
        if state == "COMPILING":
            return _compiling()
        if state == "FITTING":
            return state, f"Fitting {done + 1:,} of {total:,}", done, total
        return "SIMULATING", f"Reading the scene, {done / total:.0%}", done, total
    if not session.roster.bodies:
        return "IDLE", "No bodies", 0, 0
    result = session.result
    if result is None or result.run.worker is None:
        if result is not None and result.run.is_still:
            return "IDLE", "No dynamic bodies", 0, 0
        if session.previews:
            return "SIMULATING", "Reading the scene", 0, 0
        return "IDLE", "Preview is off" if session.roster.moves else "Baked", 0, 0
    total = session.plan.timeline.frames_needed(None) + 1
    done = min(result.last_frame - result.frame_start + 1, total)
    if done == total:
        count = int(result.dynamic.sum())
        return (
            "READY",
            f"{count:,} {'body' if count == 1 else 'bodies'}, {total:,} frames",
            done,
            total,
        )
    if result.run.worker.compiling:
        return _compiling()
    return "SIMULATING", f"Simulating {done:,} of {total:,}", done, total


def _compiling() -> tuple[str, str, int, int]:
    return "COMPILING", processes.compiling_text(), processes.compiled_percent(), 100


def _scene_notes(session: Session) -> list[Note]:
    if not session.roster.bodies:
        return []
    texts = [worker.notice for worker in processes.running()]
    if session.result is not None and session.result.run.restart_cause:
        texts.append(f"{session.result.run.restart_cause}, and was started again")
    return [Note("", text) for text in dict.fromkeys(texts) if text]


def _engine_notes(result: Result) -> list[Note]:
    partners: dict[str, dict[str, None]] = {}
    figures = result.snapshot.bodies["figure"]
    for pair in result.run.overlaps.tolist():
        for body, other in (pair, pair[::-1]):
            # A ragdoll's spheres stick out a little, so one that stands on a floor is in it.
            is_standing = figures[body] != NO_FIGURE and not result.dynamic[other]
            if result.dynamic[body] and not is_standing:
                partners.setdefault(result.names[body], {})[result.names[other]] = None
    notes = []
    for name, others in partners.items():
        named = ["its own instances" if other == name else other for other in others]
        listed, more = ", ".join(named[:_NAMED_PARTNERS]), len(named) - _NAMED_PARTNERS
        notes.append(
            Note.on(name, f"starts overlapping {listed}" + f" and {more} more" * (more > 0))
        )
    frames: dict[str, int] = {}
    for body, frame in result.run.set_aside.items():
        frames.setdefault(result.names[body], result.frame_after(frame))
    for name, frame in frames.items():
        text = f"went NaN or left the world at frame {frame}, and has been set aside"
        notes.append(Note.on(name, text))
    return notes + _unresolved_notes(result)


def _unresolved_notes(result: Result) -> list[Note]:
    """One for each object, about the first time that the engine gave up on it."""
    notes: dict[str, Note] = {}
    for (body, other), frame in result.run.unresolved.items():
        name, partner = result.names[body], result.names[other]
        partner = "another of its instances" if partner == name else partner
        cause = "was flung too far to follow" if body == other else f"was pressed into {partner}"
        text = f"{cause} at frame {result.frame_after(frame)}, and may have passed through"
        notes.setdefault(name, Note.on(name, text))
    return list(notes.values())
