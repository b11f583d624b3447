"""A scene's joints, where their bodies are shown. Safe to use while drawing."""

from __future__ import annotations

from collections.abc import Iterable

import bpy
import numpy as np

from ...engine import changes
from ...engine.geometry.topology import components
from ...engine.maths import rotations
from ...engine.maths.arrays import lengths
from ...engine.model import JOINT_LOAD, JOINTS, SLIDE_Z, TURN_Z, WORLD
from ..blender import matrices
from ..blender.timeline import current_frame
from ..live import activity, sessions
from ..ragdolls.rigs import is_ragdoll
from ..reading.joint_axes import length_of
from ..simulation import travel
from ..simulation.result import Result
from ..simulation.travel import Poses

_FULL_LOAD = 3.0  # weights of a rig: what a pendulum let go from level pulls with
_READINGS = {
    **dict.fromkeys(("FIXED", "BALL", "GENERIC"), ("Force", "Torque")),
    "HINGE": ("Force", "Torque", "Angle"),
    "SLIDER": ("Force", "Torque", "Travel"),
    "DISTANCE": ("Force", "Length"),
    "GEAR": ("Force", "Torque", "Ratio"),
}


class ShownJoints:
    """It holds no reference to an object, as those die on undo."""

    def __init__(self, result: Result) -> None:
        self.result, self.table = result, result.snapshot.joints
        self._changes = result.snapshot.changes[result.snapshot.changes["table"] == JOINTS]
        self._uids = np.array([obj.session_uid for obj in result.joints], int)
        bodies, objects = result.snapshot.bodies, result.objects()
        self._pairs = np.column_stack([self.table["first"], self.table["second"]])
        self._joined = np.setdiff1d(self._pairs, [WORLD])
        self._body_uids = np.zeros(len(bodies) + 1, int)  # the last is the world's
        self._body_uids[self._joined] = [objects[body].session_uid for body in self._joined]
        self._ragdolls = {  # the bones of each, and their places among the joined bodies
            obj.session_uid: (result.member_of(obj).bones, self._joined.searchsorted(own))
            for obj in filter(is_ragdoll, set(result.joints))
            if (own := result.bodies_of(obj))
        }
        linears = np.tile(np.eye(4), (len(self._joined), 1, 1))
        linears[:, :3, :3] = result.linears[self._joined]
        self._to_rigid = matrices.invert(linears)
        vertices = (shape.vertices for shape in result.snapshot.shapes)
        boxes = np.array([(each.min(axis=0), each.max(axis=0)) for each in vertices])
        boxes = boxes[bodies["shape"]] * bodies["scale"][:, None, None]
        sizes = np.append(np.ptp(boxes, axis=1).max(axis=1), np.inf)
        self.sizes = sizes[self._pairs].min(axis=1)  # of the smaller body
        middles = bodies["position"] + rotations.rotate(bodies["rotation"], boxes.mean(axis=1))
        movers = np.where(self.table["second"] == WORLD, self.table["first"], self.table["second"])
        self.levers = middles[movers] - self.table["position"]
        self.is_afar = lengths(self.levers) > sizes[movers]  # the pivot is well outside that body
        self._rigs, masses = _rigs(self._pairs, bodies)
        self._full_loads = _FULL_LOAD * masses * np.linalg.norm(result.snapshot.gravity)

    def go_to(self, frame: float) -> None:
        """Gives `table` the settings that keys have there."""
        snapshot = self.result.snapshot
        due = self._changes[self._changes["frame"] <= frame - self.result.frame_start]
        self.table = snapshot.joints.copy() if len(due) else snapshot.joints
        changes.apply(self.table, due)

    def rows_of(self, objects: Iterable[bpy.types.Object]) -> np.ndarray:
        """The joints that are among the objects, or that hold one of them."""
        uids = [obj.session_uid for obj in objects]
        holds = np.isin(self._body_uids[self._pairs], uids).any(axis=1)
        return np.flatnonzero(np.isin(self._uids, uids) | holds)

    def row_of(self, obj: bpy.types.Object) -> int | None:
        return next(iter(np.flatnonzero(self._uids == obj.session_uid).tolist()), None)

    def poses(self, layer: bpy.types.ViewLayer) -> Poses:
        """Of all bodies, from their objects, so that baked ones count too."""
        bodies, objects = self.result.snapshot.bodies, layer.objects
        uids, columns = np.empty(len(objects), np.int32), np.empty((len(objects), 4, 4), np.float32)
        objects.foreach_get("session_uid", uids)
        objects.foreach_get("matrix_world", columns.ravel())
        _, found, rows = np.intersect1d(self._body_uids[self._joined], uids, return_indices=True)
        worlds = dict(zip(found.tolist(), columns[rows].swapaxes(1, 2)))
        for row in np.flatnonzero(np.isin(uids, list(self._ragdolls))).tolist():
            (names, places), bones = self._ragdolls[uids[row]], objects[row].pose.bones
            if all(name in bones for name in names):  # one may have been renamed just now
                own = columns[row].T @ matrices.stack(bones[name].matrix for name in names)
                worlds |= zip(places.tolist(), own)
        found = np.array([*worlds], int)
        split = matrices.split(np.reshape([*worlds.values()], (-1, 4, 4)) @ self._to_rigid[found])
        now = Poses(bodies["position"].copy(), bodies["rotation"].copy())
        now.positions[self._joined[found]] = split.positions
        now.rotations[self._joined[found]] = split.rotations
        return now

    def ends(self, poses: Poses) -> tuple[Poses, Poses]:
        return travel.ends_of(self.table, self.result.snapshot.bodies, poses)

    def loads(self, scene: bpy.types.Scene) -> np.ndarray:
        """JOINT_LOAD at the frame shown. Where nothing is simulated, none has a load."""
        result = self.result
        if scene.collide.preview and result.run.last >= 0:
            tick = int(result.tick_at(current_frame(scene)))
            if len(loads := result.run.frame(tick).joint_loads):
                return loads
        return np.zeros(len(self.table), JOINT_LOAD)

    def strains(self, loads: np.ndarray) -> np.ndarray:
        """From 0 to 1: how near each is to breaking, or if it cannot, its share of a full load."""
        tiny = np.finfo(np.float32).tiny
        shares = np.maximum(
            loads["force"] / np.maximum(self.table["break_force"], tiny),
            loads["torque"] / np.maximum(self.table["break_torque"], tiny),
        )
        can_break = np.isfinite(self.table["break_force"])
        full = np.maximum(self._full_loads, tiny)
        np.maximum.at(full, self._rigs, loads["force"])
        return np.minimum(np.where(can_break, shares, loads["force"] / full[self._rigs]), 1.0)

    def readings(
        self, scene: bpy.types.Scene, layer: bpy.types.ViewLayer, row: int
    ) -> dict[str, str]:
        load, joint = self.loads(scene)[row], self.table[row]
        if load["broken"]:
            breaks = self.result.breaks()
            times = breaks["time"][breaks["joint"] == row]  # none, if it is yet to be switched on
            return {"Force": f"Broke at {times.min():.1f}"} if len(times) else {}
        gone = travel.travel_of(self.table, *self.ends(self.poses(layer)))[row]
        return {
            "Force": f"{_figures(load['force'])} N",
            "Torque": f"{_figures(load['torque'])} N·m",
            "Angle": f"{np.degrees(gone[TURN_Z]).round(1) + 0.0:.1f}°",
            "Travel": f"{gone[SLIDE_Z].round(6) + 0.0:.4g} m",
            "Length": f"{length_of(joint) + gone[SLIDE_Z]:.4g} m",
            "Ratio": f"{joint['ratio']:.4g}",
        }


class _Latest:
    joints: ShownJoints | None = None


def shown_joints_of(scene: bpy.types.Scene) -> ShownJoints | None:
    """None if the scene has no joints, or is being read."""
    result = sessions.planned(scene)
    if result is None or not result.joints:
        return None
    latest = sessions.session_of(scene).lifetime.get(_Latest)
    if latest.joints is None or latest.joints.result is not result:
        latest.joints = ShownJoints(result)
    latest.joints.go_to(current_frame(scene))
    return latest.joints


def describe(
    scene: bpy.types.Scene, layer: bpy.types.ViewLayer, obj: bpy.types.Object
) -> list[tuple[str, str]]:
    """Labels and values for how the joint stands now.

    The labels depend only on its type, so that a panel keeps its height while the scene is read.
    """
    shown = None if activity.is_in_job() else shown_joints_of(scene)  # a job's thread reads frames
    row = None if shown is None else shown.row_of(obj)
    values = (
        {} if row is None or not shown.table["enabled"][row] else shown.readings(scene, layer, row)
    )
    return [(label, values.get(label, "–")) for label in _READINGS[obj.collide.joint.type]]


def _rigs(pairs: np.ndarray, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A rig is dynamic bodies that hang together. Gives each joint's rig, and each rig's mass."""
    is_dynamic = (pairs != WORLD) & bodies["dynamic"][pairs]
    edges = np.where(is_dynamic, pairs, pairs[:, ::-1])
    labels = components(len(bodies), edges[:, 0], edges[:, 1])
    return labels[edges[:, 0]], np.bincount(labels, bodies["mass"])


def _figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 100.0 else f"{round(float(value), 6):.3g}"
