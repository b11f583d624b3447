"""Wording shared by the operators' reports."""

from __future__ import annotations

from collections.abc import Sequence

_MOST_PROBLEMS = 20


def count_of(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def summary_of(problems: Sequence[str]) -> str:
    shown = list(problems[:_MOST_PROBLEMS])
    if len(problems) > len(shown):
        shown.append(f"And {len(problems) - len(shown):,} more")
    return ". ".join(shown)
