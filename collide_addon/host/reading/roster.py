"""Which of a scene's objects take part in its simulation."""

from __future__ import annotations

import bpy

from ..blender import dependencies, fields, glues
from ..errors import Note
from ..overrides import bake_record, unbaking
from ..ragdolls import rigs
from . import changes, placements


class Roster:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self.objects = changes.objects_in_play(scene)
        self.listed = list(filter(changes.takes_part, self.objects))  # refused ones too
        self.notes: list[Note] = []
        with_role = [obj for obj in self.listed if changes.role_of(obj) != "NONE"]
        self.parts = placements.parts_of(with_role, self.objects)
        self._dynamic = {obj for obj in with_role if obj.collide.role == "DYNAMIC"}
        self._has_own_physics = scene.rigidbody_world is not None and scene.rigidbody_world.enabled
        self.bodies = list(filter(self._admit, with_role))
        self.ragdolls = list(filter(rigs.is_ragdoll, self.bodies))
        self.baked = list(filter(bake_record.is_baked, self.bodies))
        self.notes += filter(None, map(unbaking.rival_note, self.baked))
        self.moves = bool(self._dynamic.intersection(self.bodies).difference(self.baked))
        self.joints = list(filter(changes.is_joint, self.listed))
        if not self.bodies:  # otherwise the reading of the joints says what each one lacks
            self.notes += [Note.on(obj.name, "has no bodies to join", True) for obj in self.joints]
        self.glues = list(filter(glues.is_glue, self.listed))
        for obj in self.listed:
            if changes.role_of(obj) == "NONE" and glues.is_cutter(obj):
                self.notes.append(Note.on(obj.name, "cuts no glue until it has a Role"))
        self.fields = fields.acting_fields(self.listed) if self.bodies else []
        for obj in filter(fields.has_field, self.listed if self.bodies else ()):
            if text := fields.field_note(obj):
                self.notes.append(Note(obj.name, f"{obj.name}: {text}"))

    def _admit(self, obj: bpy.types.Object) -> bool:
        above = dependencies.ancestors(obj)
        if whole := next((each for each in reversed(above) if each in self.parts), None):
            self.notes.append(Note.on(obj.name, f"is simulated as a part of {whole.name}"))
            return False
        if (wearer := rigs.wearer_of(obj)) in self._dynamic:
            self.notes.append(Note.on(obj.name, f"is simulated as a part of {wearer.name}"))
            return False
        if problem := self._problem(obj, above):
            self.notes.append(Note.on(obj.name, problem, is_error=True))
        return not problem

    def _problem(self, obj: bpy.types.Object, above: list[bpy.types.Object]) -> str | None:
        other = obj.rigid_body if self._has_own_physics else None
        if other is not None and (
            obj in self._dynamic
            or (other.type == "ACTIVE" and other.enabled and not other.kinematic)
        ):
            return "is also one of Blender's rigid bodies; remove its Rigid Body, or convert it"
        carrier = next((each for each in above if each in self._dynamic), None)
        if carrier is not None and obj not in self._dynamic:
            return (
                f"is a collider under the dynamic body {carrier.name}; to join them, turn on "
                "Include Children there"
            )
        if obj.collide.use_instances and obj in self._dynamic and obj.library is not None:
            return "is linked from a library, so its instances can't be moved; make it local"
        return bake_record.record_problem(obj) if bake_record.is_baked(obj) else None
