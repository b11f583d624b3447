from pathlib import Path

import numpy as np
import pytest

from collide_addon.engine import held_files
from collide_addon.engine.model import Shape, Snapshot, new_bodies
from collide_addon.engine.service import messages, records


def test_a_record_arrives_whole_or_not_at_all(tmp_path):
    records.append(tmp_path / "whole", {"name": "球"}, [np.arange(6.0).reshape(2, 3).T])
    content, reader = (tmp_path / "whole").read_bytes(), records.Reader(tmp_path / "growing")
    with (tmp_path / "growing").open("ab", buffering=0) as file:
        for byte in content:
            assert list(reader.arrivals()) == []
            file.write(bytes([byte]))
    (record,) = reader.arrivals()
    assert record.values == {"name": "球"}
    assert reader.arrays(record)[0].tolist() == [[0, 3], [1, 4], [2, 5]]
    reader.close()


def test_a_snapshot_crosses_unchanged(tmp_path):
    shape = Shape(np.eye(3), np.array([[0, 1, 2]]), margin=0.1)
    sent = Snapshot((shape,), new_bodies(3), 1 / 24, (0.0, 1.0, 2.0), use_boxes=True)
    records.append(tmp_path / "file", *messages.pack_snapshot(sent))
    reader = records.Reader(tmp_path / "file")
    record = next(reader.arrivals())
    assert repr(messages.unpack_snapshot(record.values, reader.arrays(record))) == repr(sent)
    reader.close()


def test_a_file_that_is_held_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    refusals, open_file = [], Path.open

    def open_unless_held(path, *arguments, **options):
        if refusals:
            raise refusals.pop()
        return open_file(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_unless_held)
    monkeypatch.setattr(held_files, "PAUSES", (0.0, 0.0))
    refusals += [PermissionError] * 2
    records.append(tmp_path / "file", {"frame": 1})
    refusals += [PermissionError] * 2
    reader = records.Reader(tmp_path / "file")
    assert [record.values for record in reader.arrivals()] == [{"frame": 1}]
    reader.close()
    refusals += [PermissionError] * 3
    with pytest.raises(PermissionError):
        records.append(tmp_path / "file", {"frame": 2})
