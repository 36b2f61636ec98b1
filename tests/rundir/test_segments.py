import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.errors import InputError, ToolError
from stormgpu.rundir import segments
from stormgpu.rundir.directory import claim
from stormgpu.rundir.segments import TableWriter, read_batches

SCHEMA = pa.schema([("n", pa.int64()), ("text", pa.string())])


def numbers(folder):
    return [n for batch in read_batches(folder, SCHEMA) for n in batch["n"].to_pylist()]


def write(folder, batches):
    writer = TableWriter(folder, SCHEMA)
    for batch in range(batches):
        for n in range(10 * batch, 10 * batch + 10):
            writer.append((n, f"row {n}"))
        writer.flush()
    return writer


def test_an_open_segment_is_readable_by_plain_pyarrow(tmp_path):
    writer = write(tmp_path, 3)
    assert pa.ipc.open_stream((tmp_path / "000000.arrows").read_bytes()).read_all()["n"].to_pylist() == list(range(30))
    writer.close()


def test_segments_follow_each_other_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "_SEGMENT_BYTES", 1)
    write(tmp_path, 12).close()
    assert len(list(tmp_path.glob("*.arrows"))) == 12
    assert numbers(tmp_path) == list(range(120))


def test_rows_do_not_pile_up_between_flushes(tmp_path):
    writer = TableWriter(tmp_path, SCHEMA)
    for n in range(50_000):
        writer.append((n, ""))
    assert 50_000 - writer.rows < 5_000
    writer.close()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(0, 1))
def test_a_segment_cut_anywhere_gives_its_whole_batches(share):
    with tempfile.TemporaryDirectory() as name:
        write(Path(name), 5).close()
        file = Path(name) / "000000.arrows"
        content = file.read_bytes()
        file.write_bytes(content[: int(share * len(content))])
        found = numbers(Path(name))
    assert found == list(range(len(found)))
    assert len(found) % 10 == 0
    assert len(found) >= 50 * share - 20


def test_a_table_that_cannot_be_written_says_so_once(tmp_path):
    (tmp_path / "file").touch()
    writer = TableWriter(tmp_path / "file" / "table", SCHEMA)
    writer.append((1, ""))
    with pytest.raises(ToolError, match="cannot write"):
        writer.flush()
    writer.append((2, ""))
    writer.close()
    assert writer.rows == 0


def test_a_folder_with_content_is_never_claimed(tmp_path):
    claim(tmp_path / "new" / "run")
    with pytest.raises(InputError, match="is not empty"):
        claim(tmp_path)
