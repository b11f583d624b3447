"""Where compiled kernels and the workers' temporary files go."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

import bpy

from ...engine.service import messages

_ABANDONED_AFTER = 3600.0  # s without a pulse; an idle worker sends one every minute


def kernel_folder() -> Path | None:
    """Under the user's Blender folder, if there is one. It may not exist yet."""
    if __name__.startswith("bl_ext."):
        root = bpy.utils.extension_path_user(".".join(__name__.split(".")[:3]))
    else:
        root = bpy.utils.user_resource("DATAFILES", path="collide")
    return Path(root, "kernels") if root else None


def new_worker_folder() -> Path:
    """In the user's chosen temporary folder, or failing that in the system's."""
    if chosen := bpy.context.preferences.filepaths.temporary_directory:
        with contextlib.suppress(OSError):
            return _new_folder(Path(bpy.path.abspath(chosen)))
    return _new_folder(Path(tempfile.gettempdir()))


def remove(folder: Path) -> None:
    """What cannot be deleted now is deleted as abandoned when a later worker starts."""
    shutil.rmtree(folder, ignore_errors=True)


def _new_folder(parent: Path) -> Path:
    for folder in parent.glob(messages.FOLDER_PREFIX + "*"):
        with contextlib.suppress(OSError):  # another user's, or just deleted
            touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - touched > _ABANDONED_AFTER:
                remove(folder)
    return Path(tempfile.mkdtemp(prefix=messages.FOLDER_PREFIX, dir=parent))
