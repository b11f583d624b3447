"""Impacts as a CSV or JSON file."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

import bpy

from ..errors import CollideError
from .hits import frame_rate, hard_hits, spaced, timeline_frame

FORMAT = 1
_COLUMNS = (
    "frame", "seconds", "object", "other", "speed", "impulse",
    "x", "y", "z", "normal_x", "normal_y", "normal_z",
)  # fmt: skip
# Names that begin with a letter, and that a spreadsheet still reads as a truth value or a date.
_NOT_TEXT = re.compile(
    r"(true|false)\s*|(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)[\W\d]+",
    re.IGNORECASE,
)


def write_table(scene: bpy.types.Scene, path: Path) -> int:
    """Writes JSON if the file's name ends in .json, and CSV otherwise. Returns the count."""
    hits = spaced(scene, hard_hits(scene))
    frames = [timeline_frame(scene, hit) for hit in hits]
    rows = [
        {
            "frame": round(frame, 5),
            "seconds": round((frame - scene.frame_start) / frame_rate(scene), 6),
            "objects": list(hit.names),
            "speed": _short(hit.speed),
            "impulse": _short(hit.impulse),
            "point": [_short(value) for value in hit.point],
            "normal": [_short(value) for value in hit.normal],
        }
        | ({"joint": hit.joint} if hit.joint else {})
        for frame, hit in zip(frames, hits)
    ]
    if path.suffix.lower() == ".json":
        document = {"format": FORMAT, "fps": frame_rate(scene), "impacts": rows}
        data = json.dumps(document, ensure_ascii=False, indent=1).encode()
    else:
        data = _as_csv(rows).encode("utf-8-sig")  # without the mark, Excel guesses the encoding
    try:
        path.write_bytes(data)
    except OSError as error:
        raise CollideError(f"Cannot write {path}: {error.strerror}") from error
    return len(hits)


def _short(value: float) -> float:
    """Leaves out the digits that single precision does not have."""
    return float(f"{value:.7g}")


def _as_csv(rows: Sequence[dict]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    has_breaks = any("joint" in row for row in rows)
    writer.writerow((*_COLUMNS, *["joint"] * has_breaks))
    for row in rows:
        when, names = (row["frame"], row["seconds"]), map(_as_text, row["objects"])
        numbers = row["speed"], row["impulse"], *row["point"], *row["normal"]
        writer.writerow((*when, *names, *numbers, *[_as_text(row.get("joint", ""))] * has_breaks))
    return text.getvalue()


def _as_text(name: str) -> str:
    """An apostrophe in front keeps a spreadsheet from reading a formula, a number or a date."""
    is_text = not name or (name[0].isalpha() and not _NOT_TEXT.fullmatch(name))
    return name if is_text else f"'{name}"
