"""Files of records that one process appends to while another reads them. Plain NumPy.

Neither side ever waits for the other, as they would on a full or empty pipe. A record is two
lengths, a JSON header, and the bytes of its arrays.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from ..held_files import retry

_CHUNK = 1 << 22  # bytes
_LENGTHS = struct.Struct("<IQ")  # of the header and of the arrays, in bytes


class Record(NamedTuple):
    """A record's header, and where its arrays lie."""

    values: dict[str, Any]
    layout: list[tuple[str, list[int]]]  # each array's type and shape
    offset: int


def append(path: Path, values: Mapping[str, Any], arrays: Sequence[np.ndarray] = ()) -> int:
    """Returns the file's size, and leaves it closed, since Windows cannot delete an open one."""
    layout = [(_describe(array.dtype), array.shape) for array in arrays]
    header = json.dumps([values, layout]).encode()
    with retry(lambda: path.open("ab")) as file:
        file.write(_LENGTHS.pack(len(header), sum(array.nbytes for array in arrays)) + header)
        for array in arrays:
            file.write(array.tobytes())
        return file.tell()


def append_bytes(path: Path, source: IO[bytes], size: int) -> int:
    """Copies the first records of another file, which take that many bytes."""
    with retry(lambda: path.open("ab")) as file:
        for start in range(0, size, _CHUNK):
            file.write(source.read(min(_CHUNK, size - start)))
        return file.tell()


def take(path: Path) -> tuple[dict[str, Any], list[np.ndarray]]:
    """Reads a file of one record, and deletes it."""
    with contextlib.closing(Reader(path)) as reader:
        record = next(reader.arrivals())
        arrays = reader.arrays(record)
    with contextlib.suppress(PermissionError):  # held, on Windows; it goes when its job ends
        path.unlink()
    return record.values, arrays


class Reader:
    """Follows a growing file, which it creates if need be."""

    def __init__(self, path: Path) -> None:
        self._file = retry(lambda: path.open("a+b", buffering=0))
        self._next = 0

    def arrivals(self) -> Iterator[Record]:
        """The records that have been completed since the last call."""
        size = os.fstat(self._file.fileno()).st_size
        while self._next + _LENGTHS.size <= size:
            self._file.seek(self._next)
            header_length, array_length = _LENGTHS.unpack(self._file.read(_LENGTHS.size))
            offset = self._next + _LENGTHS.size + header_length
            if offset + array_length > size:
                return
            values, layout = json.loads(self._file.read(header_length))
            self._next = offset + array_length
            yield Record(values, layout, offset)

    def arrays(self, record: Record, chosen: slice = slice(None)) -> list[np.ndarray]:
        """Reads a record's arrays, or only the chosen ones."""
        wanted = range(len(record.layout))[chosen]
        arrays, offset = [], record.offset
        for index, (description, shape) in enumerate(record.layout):
            array = np.empty(shape, _data_type(description))
            if index in wanted:
                self._fill(array, offset)
                arrays.append(array)
            offset += array.nbytes
        return arrays

    def close(self) -> None:
        self._file.close()

    def _fill(self, array: np.ndarray, offset: int) -> None:
        remaining = array.reshape(-1).view(np.uint8).data
        self._file.seek(offset)
        while remaining.nbytes:
            count = self._file.readinto(remaining)
            if not count:
                raise OSError(f"{self._file.name} has been cut short")
            remaining = remaining[count:]


@functools.cache
def _describe(data_type: np.dtype) -> str:
    return json.dumps(np.lib.format.dtype_to_descr(data_type))


@functools.cache
def _data_type(description: str) -> np.dtype:
    return np.lib.format.descr_to_dtype(json.loads(description))
