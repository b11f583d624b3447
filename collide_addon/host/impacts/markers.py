"""Timeline markers at impacts."""

from __future__ import annotations

import bpy

from .hits import hard_hits, spaced, timeline_frame

# Markers can hold no properties, so the scene keeps the name that was put on each frame.
_MADE = "collide_impact_markers"


def add_markers(scene: bpy.types.Scene) -> int:
    """Replaces the impact markers, and returns how many there are: at most one on a frame."""
    softest_first = sorted(spaced(scene, hard_hits(scene)), key=lambda hit: hit.rank)
    remove_markers(scene)
    hardest = {round(timeline_frame(scene, hit)): hit for hit in softest_first}
    made = {}
    for frame, hit in sorted(hardest.items()):
        name = f"{hit.joint} breaks" if hit.joint else " / ".join(hit.names)
        marker = scene.timeline_markers.new(name, frame=frame)
        marker.select = False
        made[str(marker.frame)] = marker.name
    scene[_MADE] = made
    return len(made)


def remove_markers(scene: bpy.types.Scene) -> None:
    """A marker that was moved, renamed or given a camera has become the user's, and stays."""
    made = scene.pop(_MADE, {})
    for marker in list(scene.timeline_markers):
        if made.get(str(marker.frame)) == marker.name and marker.camera is None:
            del made[str(marker.frame)]
            scene.timeline_markers.remove(marker)
