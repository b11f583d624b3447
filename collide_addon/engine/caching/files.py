"""The files of compiled kernels: their checksums, their locks and their removal."""

from __future__ import annotations

import contextlib
import ctypes
import os
import shutil
import sys
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from ..held_files import retry

CACHE_VARIABLE = "COLLIDE_KERNEL_CACHE"  # the folder for compiled kernels; unset, none are kept
SHIPPED = Path(__file__).parents[2] / "kernels"  # only a built zip has it, and it is only read

_LONGEST_WAIT = 300.0  # s; a process that has a lock for longer is taken to hang
_UNUSED_LIFETIME = 14 * 24 * 3600.0  # s
_LOCK_VIOLATION = 33  # Windows' error for a lock that another process has
_FOLDERS = "*-" + "[0-9a-f]" * 16


def cache_folder() -> Path | None:
    return Path(folder) if (folder := os.environ.get(CACHE_VARIABLE)) else None


def read(path: Path) -> bytes:
    """Raises ValueError if it is damaged: such code may load, and then compute nonsense."""
    whole = retry(path.read_bytes)
    if len(whole) <= 4 or whole[:4] != _checksum(whole[4:]):
        raise ValueError(f"{path} does not match its checksum")
    return whole[4:]


def write(path: Path, content: bytes) -> None:
    """Others see the whole file or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
    try:
        retry(lambda: draft.write_bytes(_checksum(content) + content))
        retry(lambda: os.replace(draft, path))
    finally:
        with contextlib.suppress(OSError):  # it is gone, unless the above has failed
            draft.unlink()


@contextlib.contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Lets one process at a time make that file, so that the others can load it."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # a folder that cannot be written needs no lock
            path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(retry(lambda: path.with_suffix(".lock").open("ab")))
            deadline = time.monotonic() + _LONGEST_WAIT
            while not _try_lock(file) and time.monotonic() < deadline:
                time.sleep(0.05)
        yield


def prune(cache: Path, is_current: Callable[[str], bool]) -> None:
    """Deletes other versions' kernels, unless some Blender has used them lately."""
    for folder in cache.glob(_FOLDERS):
        with contextlib.suppress(OSError):  # another Blender may be pruning too
            is_unused = time.time() - folder.stat().st_mtime > _UNUSED_LIFETIME
            if is_unused and not is_current(folder.name):
                shutil.rmtree(folder)


def _try_lock(file: IO[bytes]) -> bool:
    """The system frees the lock when the file is closed or the process ends."""
    if sys.platform == "win32":
        import msvcrt

        # Not `msvcrt.locking`, which under Wine gives no reason for failing.
        system = ctypes.WinDLL("kernel32", use_last_error=True)
        if system.LockFile(ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno())), 0, 0, 1, 0):
            return True
        if (code := ctypes.get_last_error()) != _LOCK_VIOLATION:
            raise ctypes.WinError(code)
        return False
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
