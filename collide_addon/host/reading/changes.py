"""Notices the edits that may change a scene's simulation, without looking through the scene.

Blender tags what is edited, and keeps the tags until it next evaluates. They are read just before
it does, so even a script's edit straight before `frame_set` is seen. The add-on's own writes are
evaluated at once, with nobody looking.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ..blender import actions, fields, glues, scene_keys
from ..blender.dependencies import Key, key_of
from ..blender.timeline import timeline_of
from ..lifetimes import OPEN_FILE
from ..overrides import bake_record, unbaking
from ..repairs import guard

_SHAPING_TYPES = ("OBJECT", "MESH", "CURVE", "KEY", "NODETREE", "ACTION", "LATTICE", "TEXTURE")


class Watch:
    """What has been edited since one scene was last read."""

    def __init__(self) -> None:
        self.stale = True
        self.everything = True  # nothing that was read before can be trusted
        self.edited: set[Key] = set()
        self._settings = self._keyable = self._surroundings = ""
        self._members = b""
        self._undecided = False  # it is not yet known what the bodies depend on
        self._uncopied: set[int] = set()
        self._objects: dict[str, list[bpy.types.Object]] = {}
        self._hidden: list[bpy.types.Object] = []
        self._keys: set[Key] = set()
        self._hidden_keys: set[Key] = set()
        self._wholes: set[bpy.types.Object] = set()
        self._baked: dict[str, tuple[bpy.types.Object, list[object]]] = {}

    def begin(self, scene: bpy.types.Scene) -> set[bpy.types.Object]:
        """Call as the scene is read. Gives the objects whose edits Blender will not list."""
        self.stale = False
        self._settings, self._surroundings = _settings(scene), _surroundings(scene)
        self._keyable = repr(scene_keys.signature(scene))
        self._members, self._uncopied = _members(scene), _uncopied()
        self._objects, self._baked = {}, {}
        for obj in scene.objects:
            self._objects.setdefault(obj.name, []).append(obj)
            if bake_record.is_baked(obj):
                self._baked[obj.name] = obj, unbaking.lasting_settings(obj)
        layer = layer_of(scene)
        hidden = {
            obj
            for obj in scene.objects
            if not obj.visible_get(view_layer=layer)
            and (obj.hide_viewport or not obj.hide_get(view_layer=layer))
        }
        self._hidden = [obj for obj in hidden if not takes_part(obj)]
        self._undecided = any(map(takes_part, scene.objects))
        return hidden

    def follow(
        self,
        keys: set[Key],
        hidden_keys: set[Key],
        wholes: Iterable[bpy.types.Object],
    ) -> None:
        """`wholes` are objects that a new child would become a part of."""
        self.everything, self.edited, self._undecided = False, set(), False
        self._keys, self._hidden_keys, self._wholes = keys, hidden_keys, set(wholes)

    def look(
        self, scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph | None
    ) -> set[Key] | None:
        """Gives the data-blocks that have been edited, or None if any may have been."""
        if self.stale and self.everything:
            return None
        if depsgraph is None or self._rearranged(scene, depsgraph):
            self.stale = self.everything = True
            return None
        self.stale |= _settings(scene) != self._settings
        if repr(scene_keys.signature(scene)) != self._keyable:
            self.stale = True
            self.edited.add(key_of(scene))
        touched = set()
        for update in depsgraph.updates:
            block = update.id
            key = key_of(block) if block.name else ("OBJECT", "")
            touched.add(key)
            if key in self._keys and not self._only_moves_a_bake(key, update):
                self.edited.add(key)
                self.stale = True
            elif key[0] == "OBJECT" and key not in self._keys and not self.stale:
                named = self._objects.get(key[1])
                self.stale = named is None or any(map(self._joins, named))
        unlisted = {key for key in self._hidden_keys if depsgraph.id_type_updated(key[0])}  # type: ignore[arg-type]
        self.edited |= unlisted
        self.stale |= bool(unlisted)
        if not self.stale and depsgraph.id_type_updated("OBJECT"):
            self.stale = self._undecided or any(map(self._joins, self._hidden))
        return touched

    def _rearranged(self, scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> bool:
        updated = depsgraph.id_type_updated
        # A deleted image or font must be caught first: the list of updates would point at it.
        return (
            updated("COLLECTION")
            or _surroundings(scene) != self._surroundings
            or (updated("SCENE") and _members(scene) != self._members)
            or ((updated("IMAGE") or updated("FONT")) and _uncopied() != self._uncopied)
        )

    def _joins(self, obj: bpy.types.Object) -> bool:
        return takes_part(obj) or obj.parent in self._wholes

    def _only_moves_a_bake(self, key: Key, update: bpy.types.DepsgraphUpdate) -> bool:
        """The simulation sees a baked object as Clear Bake would leave it."""
        if key[0] != "OBJECT" or key[1] not in self._baked or update.is_updated_geometry:
            return False
        obj, settings = self._baked[key[1]]
        is_same = bake_record.is_baked(obj) and obj.name == key[1]
        return is_same and unbaking.lasting_settings(obj) == settings


class _Edits:
    def __init__(self) -> None:
        self.count = 0
        self.watches: dict[int, Watch] = {}  # by the scene's session_uid
        self.writers = 0  # how many `own_writes` are open
        self.evaluation_follows = False


def role_of(obj: bpy.types.Object) -> str:
    """Unlike `obj.collide.role`, this adds no settings to an object that has none."""
    return obj.collide.role if obj.is_property_set("collide") else "NONE"


def is_joint(obj: bpy.types.Object) -> bool:
    """Like `role_of`, this adds no settings."""
    has_settings = obj.is_property_set("collide") and obj.collide.is_property_set("joint")
    return has_settings and obj.collide.joint.type != "NONE"


def takes_part(obj: bpy.types.Object) -> bool:
    if role_of(obj) != "NONE" or is_joint(obj) or fields.has_field(obj):
        return True
    return glues.is_glue(obj) or glues.is_cutter(obj)


def objects_in_play(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Hidden ones too, but not those that every view layer excludes."""
    included = {obj for layer in scene.view_layers for obj in _objects_of(layer)}
    return [obj for obj in scene.objects if obj in included]


def layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    """The view layer whose evaluation the user sees."""
    for window in bpy.data.window_managers[0].windows:
        if window.scene == scene:
            return window.view_layer
    return scene.view_layers[0]


def watch_of(scene: bpy.types.Scene) -> Watch:
    watches = OPEN_FILE.get(_Edits).watches
    if scene.session_uid not in watches:
        watches[scene.session_uid] = Watch()
    return watches[scene.session_uid]


def edit_count() -> int:
    """It grows with every edit, of anything."""
    return OPEN_FILE.get(_Edits).count


def collect(scene: bpy.types.Scene) -> None:
    """Takes note of the edits that Blender has yet to evaluate."""
    edits = OPEN_FILE.get(_Edits)
    if not edits.writers:
        depsgraph, watch = layer_of(scene).depsgraph, watch_of(scene)
        touched = watch.look(scene, depsgraph)
        if depsgraph is None or any(map(depsgraph.id_type_updated, (*_SHAPING_TYPES, "SCENE"))):  # type: ignore[arg-type]
            edits.count += 1
            if guard.review(scene, touched):
                watch.stale = watch.everything = True


def report_edit(obj: bpy.types.Object) -> None:
    """For a change that Blender does not tag, such as one to a stored fit."""
    obj.update_tag(refresh={"OBJECT"})
    for watch in OPEN_FILE.get(_Edits).watches.values():
        watch.stale = True


def forget() -> None:
    """After undo, no reference to a data-block is safe."""
    edits = OPEN_FILE.get(_Edits)
    edits.count += 1
    edits.watches.clear()


def is_writing() -> bool:
    return OPEN_FILE.get(_Edits).writers > 0


@contextmanager
def own_writes(scene: bpy.types.Scene) -> Iterator[None]:
    """What is changed inside does not count as an edit."""
    edits = OPEN_FILE.get(_Edits)
    if not edits.evaluation_follows:
        collect(scene)
    edits.writers += 1
    try:
        yield
    finally:
        try:
            if edits.writers == 1 and not edits.evaluation_follows:
                layer_of(scene).update()
        finally:
            edits.writers -= 1


@contextmanager
def evaluated_afterwards() -> Iterator[None]:
    """Leaves own writes to be evaluated by the frame change that is under way."""
    edits = OPEN_FILE.get(_Edits)
    edits.evaluation_follows = True
    try:
        yield
    finally:
        edits.evaluation_follows = False


def settle(scene: bpy.types.Scene) -> None:
    """After a frame change in another depsgraph, own writes still wait in the user's."""
    with evaluated_afterwards(), own_writes(scene):
        layer_of(scene).update()


def _settings(scene: bpy.types.Scene) -> str:
    """As text, in which NaN equals itself."""
    settings, world = scene.collide, scene.rigidbody_world
    own = settings.preview, settings.response, settings.motion, settings.quality, settings.mixing
    return repr((own, timeline_of(scene), world is not None and world.enabled))


def _surroundings(scene: bpy.types.Scene) -> str:
    """What the objects are evaluated in. Drivers may read the scene's custom properties."""
    drivers = scene.animation_data.drivers if scene.animation_data else ()
    animated = {curve.data_path for curve in (*actions.curves_of(scene), *drivers)}
    numbers = [
        (name, value)
        for name, value in scene.items()
        if isinstance(value, int | float) and animated.isdisjoint((name, f'["{name}"]'))
    ]
    rate = scene.render.fps, scene.render.fps_base
    return repr((timeline_of(scene)[:2], rate, layer_of(scene).name, numbers))


def _members(scene: bpy.types.Scene) -> bytes:
    members = b""
    for objects in map(_objects_of, scene.view_layers):
        uids = np.empty(len(objects), np.int32)
        objects.foreach_get("session_uid", uids)
        members += uids.tobytes()
    return members


def _objects_of(layer: bpy.types.ViewLayer) -> bpy.types.LayerObjects:
    """Until something asks for the active object, the list has holes where objects were deleted."""
    _ = layer.objects.active
    return layer.objects


def _uncopied() -> set[int]:
    return {block.session_uid for block in (*bpy.data.images, *bpy.data.fonts)}
