"""What a bone's name says about it, in the ways that riggers and exporters write names."""

from __future__ import annotations

import re
from enum import Enum, auto


class Kind(Enum):
    UNKNOWN = auto()
    CONTROL = auto()
    FILLER = auto()  # shapes the skin, and has no joint of its own
    DETAIL = auto()  # of a face, a hand or a foot
    COLLAR = auto()
    TRUNK = auto()
    NECK = auto()
    HEAD = auto()
    UPPER_ARM = auto()
    FOREARM = auto()
    HAND = auto()
    THIGH = auto()
    SHIN = auto()
    LEG = auto()  # either of those two
    FOOT = auto()


# The first that matches counts. Words are parted by single spaces.
_PATTERNS = {
    Kind.CONTROL: r"\b(ik|fk|ctrl|control|pole|target|mch|org|root|master)\b",
    Kind.FILLER: r"twist|\b(roll|breast|belly|butt|heel|slot|handslot|socket|end|nub)\b",
    Kind.DETAIL: (
        r"\b(finger|thumb|index|pinky|palm|carpal|metacarpal|toes?|toebase|ball|claw|f|r"
        r"|eye|eyelid|lid|brow|eyebrow|lip|jaw|chin|cheek|nose|tongue|teeth|temple|forehead|ear)\b"
        r"|hand (middle|ring)"
    ),
    Kind.FOREARM: r"fore ?arm|lower ?arm|arm lower|elbow",
    Kind.HAND: r"\b(hand|wrist)\b",
    Kind.COLLAR: r"shoulder|clavicle|collar|scapula",
    Kind.UPPER_ARM: r"\b(upper)?arm\b",
    Kind.FOOT: r"foot|ankle|paw|hoof",
    Kind.SHIN: r"\b(shin|calf|knee)\b|lower ?leg|leg lower",
    Kind.THIGH: r"thigh|up(per)? ?leg|leg upper",
    Kind.LEG: r"leg\b",
    Kind.HEAD: r"\bhead\b",
    Kind.NECK: r"neck",
    Kind.TRUNK: r"spine|chest|torso|pelvis|\bhips?\b|abdomen",
}
_SIDES = {"l": 1, "left": 1, "r": -1, "right": -1}


def _words(name: str) -> list[str]:
    """With no namespace, as in `mixamorig:LeftArm`."""
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name.rpartition(":")[2])
    return [word.lower() for word in found]


def side_of(name: str) -> int:
    """1 for left, -1 for right, and 0 for neither."""
    return next((_SIDES[word] for word in reversed(_words(name)) if word in _SIDES), 0)


def kind_of(name: str) -> Kind:
    words = _words(name)
    sides = [place for place, word in enumerate(words) if word in _SIDES]
    text = " ".join(word for place, word in enumerate(words) if place not in sides[-1:])
    kind = next((kind for kind, pattern in _PATTERNS.items() if re.search(pattern, text)), None)
    if kind == Kind.TRUNK and sides:  # the two halves of a pelvis, or thighs that are called hips
        return Kind.THIGH if "hip" in words else Kind.FILLER
    return kind or Kind.UNKNOWN


def is_front(name: str) -> bool:
    return not {"front", "fore", "foreleg"}.isdisjoint(_words(name))


def is_segment_of(name: str, other: str) -> bool:
    """As `thigh.L.001` is of `thigh.L`."""
    return re.sub(r"\.\d+$", "", name) == re.sub(r"\.\d+$", "", other)
