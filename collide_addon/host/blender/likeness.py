"""Finds constraints, bones and NLA tracks again after the user has renamed or reordered them.

Blender gives them no lasting identity, so each is known by its name, contents and place together.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

Likeness = Mapping[str, Any]  # plain values, fit for a custom property

# A name alone outweighs either of the others, and both of those outweigh a name, as after a swap.
_WEIGHTS = {"name": 4, "digest": 3, "place": 2}


def digest_of(contents: object) -> int:
    return zlib.crc32(repr(contents).encode()) >> 1  # a custom property's integers are signed


def describe(name: str, place: int, contents: object, kind: str = "") -> dict[str, Any]:
    return {"name": name, "place": place, "digest": digest_of(contents), "kind": kind}


def is_list(stored: Any) -> bool:
    """Whether a custom property is a list of likenesses, which may be empty."""
    if hasattr(stored, "to_list"):
        return not len(stored)
    return isinstance(stored, list) and all(
        hasattr(each, "get") and isinstance(each.get("place"), int) for each in stored
    )


def resemblance(known: Likeness, present: Likeness) -> int:
    return sum(weight for key, weight in _WEIGHTS.items() if known.get(key) == present[key])


def match(known: Sequence[Likeness], present: Sequence[Likeness]) -> dict[int, int]:
    """For each known one that is still there, its index among those present. Best pairs first."""
    pairs = sorted(
        (-resemblance(old, new), abs(old["place"] - new["place"]), first, second)
        for first, old in enumerate(known)
        for second, new in enumerate(present)
        if old.get("kind", new["kind"]) == new["kind"]
    )
    found: dict[int, int] = {}
    for *_, first, second in pairs:
        if first not in found and second not in found.values():
            found[first] = second
    return found
