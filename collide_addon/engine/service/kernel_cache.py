"""Keeps a fault in the folder of compiled kernels from costing more than a compilation."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from .. import jit
from .held_files import retry

_LONGEST_WAIT = 180.0  # s; a worker that has the lock for longer is taken to hang
_UNUSED_LIFETIME = 14 * 24 * 3600.0  # s

used_folders: set[Path] = set()  # by this process


def tolerate_faults(report: Callable[[str], None]) -> None:
    """Makes Numba compile what it cannot load, and carry on if it cannot save."""
    from numba.core.caching import Cache, IndexDataCacheFile

    load, save = Cache.load_overload, Cache.save_overload
    load_data, save_data = IndexDataCacheFile._load_data, IndexDataCacheFile._save_data

    def load_overload(cache: Any, *arguments: Any) -> Any:
        used_folders.add(Path(cache.cache_path))
        try:
            return load(cache, *arguments)
        except OSError:
            return None  # saving will fail too, and say why
        except Exception:  # unpickling damaged bytes can raise anything
            report("The compiled kernels on disk were damaged, and have been compiled again")
            with contextlib.suppress(OSError):
                cache.flush()
            return None

    def save_overload(cache: Any, *arguments: Any) -> None:
        try:
            save(cache, *arguments)
        except Exception as error:  # as above, if a damaged index could not be replaced
            report(
                f"Compiled kernels cannot be kept in {os.environ[jit.CACHE_VARIABLE]} "
                f"({getattr(error, 'strerror', error)}), so each Blender compiles them again"
            )

    # Damaged machine code can load without complaint, and then crash or compute nonsense.
    def checked_load(files: Any, name: str) -> Any:
        path = Path(files._data_path(name))
        if _sum_file(path).exists() and _sum_file(path).read_bytes() != _checksum(path):
            raise ValueError(f"{path} does not match its checksum")
        return load_data(files, name)

    def checked_save(files: Any, name: str, data: Any) -> None:
        path = Path(files._data_path(name))
        _sum_file(path).unlink(missing_ok=True)
        save_data(files, name, data)
        _sum_file(path).write_bytes(_checksum(path))

    Cache.load_overload, Cache.save_overload = load_overload, save_overload
    # On Windows this would hide a file that stays barred, and every Blender would compile again.
    Cache._guard_against_spurious_io_errors = contextlib.nullcontext
    files = IndexDataCacheFile
    files._load_data, files._save_data = _retrying(checked_load), _retrying(checked_save)
    files._load_index, files._save_index = map(_retrying, (files._load_index, files._save_index))


def _retrying(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: retry(lambda: method(*arguments))


@contextlib.contextmanager
def exclusive(kernels: str, on_wait: Callable[[], None]) -> Iterator[None]:
    """Lets one process at a time compile, so that the others load what it has made."""
    folder = Path(os.environ[jit.CACHE_VARIABLE], jit.source_key(kernels))
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # a folder that cannot be written needs no lock
            folder.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(retry(lambda: (folder / "lock").open("ab")))
            deadline = time.monotonic() + _LONGEST_WAIT
            while not _try_lock(file) and time.monotonic() < deadline:
                on_wait()
                time.sleep(0.05)
        yield


def prune(in_use: Iterable[Path]) -> None:
    """Deletes other versions of these kernels, unless some Blender has used them lately."""
    for own in list(in_use):
        with contextlib.suppress(OSError):  # another Blender may be pruning too
            os.utime(own)
            for folder in own.parent.glob(f"{own.name.rpartition('-')[0]}-*"):
                if time.time() - folder.stat().st_mtime > _UNUSED_LIFETIME:
                    shutil.rmtree(folder)


def _try_lock(file: IO[bytes]) -> bool:
    """The system frees the lock when the file is closed or the process ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _sum_file(path: Path) -> Path:
    return path.with_name(path.name + ".crc")


def _checksum(path: Path) -> bytes:
    return zlib.crc32(path.read_bytes()).to_bytes(4, "little")
