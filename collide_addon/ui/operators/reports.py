"""Wording shared by the operators' reports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

_MOST_PROBLEMS = 20


def count_of(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def report_outcome(operator: Any, verb: str, count: int, problems: Sequence[str]) -> set[str]:
    """An error if no object was changed, a warning if only some were. Gives the result."""
    if not count:
        operator.report({"ERROR"}, summary_of(problems))
        return {"CANCELLED"}
    done = f"{verb} {count_of(count, 'object')}"
    operator.report({"WARNING" if problems else "INFO"}, summary_of([done, *problems]))
    return {"FINISHED"}


def summary_of(problems: Sequence[str]) -> str:
    shown = list(problems[:_MOST_PROBLEMS])
    if len(problems) > len(shown):
        shown.append(f"And {len(problems) - len(shown):,} more")
    return ". ".join(shown)
