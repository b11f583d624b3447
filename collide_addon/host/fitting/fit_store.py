"""Keeps fits in the .blend file, as plain numbers under a format version.

Automatic fits lie on the mesh, where its users share them and moving objects need not copy them.
A hand-edited fit lies on the object, so that it outlives any change of mesh.
"""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import bpy
import numpy as np

from ...engine.fitting.hierarchy import Fit
from ..lifetimes import ADD_ON
from .forms import Form

FORMAT = 1
AUTOMATIC = "collide_fits"  # {"format", "fits": {key: fit}}
EDITED = "collide_edited_fit"  # {"format", "fit", and what tells how the mesh has changed since}
_ANCHORS = 16  # vertices that are kept to follow a later Apply Transform
_ANCHOR_TOLERANCE = 1e-4  # as a share of their spread


class _KnownFits:
    def __init__(self) -> None:
        self.in_use: WeakValueDictionary[str, Fit] = WeakValueDictionary()
        self.recent: deque[Fit] = deque(maxlen=256)  # kept alive for undo and for other files


class Unreadable(ValueError):
    """A stored fit that cannot be used. The message reads on from the object's name."""


class Edited(NamedTuple):
    fit: Fit
    outdated: bool  # the mesh has changed shape since the edit


def key_for(form: Form, max_spheres: int, tolerance: float) -> str:
    return f"{form.key}-{max_spheres}-{tolerance:.6g}"


def owner_of(obj: bpy.types.Object) -> bpy.types.ID:
    """Where the object's automatic fits lie. Changes to linked data would not be saved."""
    data = obj.data
    shared = data is not None and not obj.collide.include_children
    return data if shared and (data.library is None or obj.library is not None) else obj


def remember(key: str, fit: Fit) -> Fit:
    """The one Fit that all users of the key share."""
    fits = ADD_ON.get(_KnownFits)
    known = fits.in_use.get(key)
    if known is None or not np.array_equal(known.leaves, fit.leaves):
        known = fits.in_use[key] = fit
        fits.recent.append(fit)
    return known


def recall(key: str) -> Fit | None:
    return ADD_ON.get(_KnownFits).in_use.get(key)


def load(owner: bpy.types.ID, key: str) -> Fit | None:
    """Raises Unreadable."""
    if AUTOMATIC not in owner:  # type: ignore[operator]
        return None
    stored = _opened(owner[AUTOMATIC]).get("fits")
    if not hasattr(stored, "keys"):
        raise _damaged("its list of fits is missing")
    return remember(key, _decode(stored[key])) if key in stored else None


def save(owner: bpy.types.ID, fits: Mapping[str, Fit], keep: Collection[str] = ()) -> None:
    """Replaces the owner's fits, except for those whose keys are in `keep`."""
    stored = owner[AUTOMATIC]["fits"].to_dict() if keep and AUTOMATIC in owner else {}  # type: ignore[operator]
    kept = {key: value for key, value in stored.items() if key in keep}
    encoded = {key: _encode(remember(key, fit)) for key, fit in fits.items()}
    owner.pop(AUTOMATIC, None)
    owner[AUTOMATIC] = {"format": FORMAT, "fits": kept | encoded}


def save_edited(obj: bpy.types.Object, form: Form, fit: Fit) -> None:
    stamp = hashlib.sha1(fit.leaves.tobytes() + fit.overshoots.tobytes(), usedforsecurity=False)
    stamp.update(form.key.encode())
    obj.pop(EDITED, None)
    obj[EDITED] = {
        "format": FORMAT,
        "fit": _encode(fit),
        "stamp": stamp.hexdigest(),
        "geometry": form.geometry.digest,
        "stretch": form.stretch.ravel().tolist(),
        "anchors": _anchors(form).ravel().tolist(),
    }


def load_edited(obj: bpy.types.Object, form: Form) -> Edited | None:
    """The object's hand-edited fit, moved along with any change of its proportions."""
    if EDITED not in obj:  # type: ignore[operator]
        return None
    record = _opened(obj[EDITED])
    stretch, anchors = _numbers(record, "stretch", 9).reshape(-1, 3), _numbers(record, "anchors", 3)
    if len(stretch) != 3 or np.linalg.matrix_rank(stretch) < 3:
        raise _damaged("its scale makes no sense")
    change, outdated = np.vstack([(form.stretch @ np.linalg.inv(stretch)).T, np.zeros(3)]), False
    if record.get("geometry") != form.geometry.digest:
        applied = _applied_transform(anchors, _anchors(form))
        change, outdated = (change, True) if applied is None else (applied, False)
    key = f"{record.get('stamp')}-{form.key}"
    if (fit := recall(key)) is None:
        fit = _decode(record.get("fit"))
        if not np.allclose(change, np.eye(4, 3), rtol=0, atol=1e-12):
            centres = fit.leaves[:, :3] @ change[:3] + change[3]
            leaves = np.column_stack([centres, fit.leaves[:, 3] * np.linalg.norm(change[:3], 2)])
            fit = Fit(leaves, fit.overshoots, fit.mean_overshoot, False, fit.suits_spheres)
        remember(key, fit)
    return Edited(fit, outdated)


def _anchors(form: Form) -> np.ndarray:
    vertices = form.geometry.vertices
    # Steps of the golden ratio do not fall in with the rows of a regular mesh.
    rows = (np.arange(_ANCHORS) * 0.618034 % 1.0 * len(vertices)).astype(int)
    return np.nan_to_num(vertices[rows] @ form.stretch.T)


def _applied_transform(old: np.ndarray, new: np.ndarray) -> np.ndarray | None:
    """The (4, 3) affine map from the old anchors to the new, if they have moved by one."""
    spread = np.ptp(new, axis=0).max()
    if old.shape != new.shape or np.abs(new - old).max() <= _ANCHOR_TOLERANCE * spread:
        return None
    points = np.column_stack([old, np.ones(len(old))])
    change = np.linalg.lstsq(points, new, rcond=1e-6)[0]
    matches = np.abs(points @ change - new).max() < _ANCHOR_TOLERANCE * spread
    return change if matches else None


def _opened(record: Any) -> Any:
    version = record.get("format") if hasattr(record, "get") else None
    if isinstance(version, int) and version > FORMAT:
        raise Unreadable("has a fit from a newer version of Collide")
    if version != FORMAT:
        raise _damaged("it has no format version")
    return record


def _encode(fit: Fit) -> dict[str, Any]:
    return {
        "leaves": fit.leaves.ravel().tolist(),
        "overshoots": fit.overshoots.tolist(),
        "traits": [float(fit.mean_overshoot), float(fit.is_ball), float(fit.suits_spheres)],
    }


def _decode(record: Any) -> Fit:
    leaves, overshoots = _numbers(record, "leaves", 4), _numbers(record, "overshoots", 1)
    mean, is_ball, suits_spheres = _numbers(record, "traits", 3)[0]
    try:
        return Fit(leaves, overshoots[:, 0], float(mean), bool(is_ball), bool(suits_spheres))
    except ValueError as error:
        raise _damaged(error) from error


def _numbers(record: Any, name: str, width: int) -> np.ndarray:
    array = record.get(name) if hasattr(record, "get") else None
    numbers = np.array(array.to_list() if hasattr(array, "to_list") else (), np.float64)
    if len(numbers) == 0 or len(numbers) % width or not np.isfinite(numbers).all():
        raise _damaged(f"its {name} are missing, cut short or not finite")
    return numbers.reshape(-1, width)


def _damaged(reason: object) -> Unreadable:
    return Unreadable(f"has a damaged stored fit ({reason})")
