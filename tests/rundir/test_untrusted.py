"""A run directory that someone else wrote, or that was damaged on its way."""

import json
import random

import pyarrow as pa
import pytest

from stormgpu.errors import InputError, ToolError
from stormgpu.rundir import checksums
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.journal import Entry
from stormgpu.rundir.segments import TableWriter, read_batches
from stormgpu.spec.limits import RECORD_BYTES
from tests.judge.history import History, judged
from tests.program import stormgpu

SCHEMA = pa.schema([("n", pa.int64())])
ESCAPE = "\x1b]0;title\x07\x9b2J"


@pytest.fixture
def story(tmp_path):
    story = History(tmp_path / "run")
    story.job("a-0", 1).pod(1).run(2).exit(5)
    return story


def test_any_flipped_bit_is_noticed_and_costs_only_its_batch(tmp_path):
    writer = TableWriter(tmp_path, SCHEMA)
    for n in range(4):
        writer.append((n,))
        writer.flush()
    writer.close()
    rng, kept = random.Random(0), set()
    for file in sorted(tmp_path.iterdir()):
        whole = file.read_bytes()
        # The last sum is of the mark that ends the stream, and with a later end it reads as of one that was cut off.
        for place in range(len(whole) - (12 if file.suffix == ".crc" else 0)):
            file.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :])
            damaged = set()
            rows = tuple(n for batch in read_batches(tmp_path, SCHEMA, damaged) for n in batch["n"].to_pylist())
            assert damaged == {tmp_path} and set(rows) <= {0, 1, 2, 3}
            kept.add(rows)
        file.write_bytes(whole)
    assert {(0, 2, 3), (0, 1, 3), (0, 1, 2)} <= kept


def test_damage_is_a_gap_and_no_invariant_passes(story):
    segment = story.save() / "capture/run/events/000000.arrows"
    content = bytearray(segment.read_bytes())
    content[-1] ^= 1
    segment.write_bytes(content)
    # That one reads only the requests, which are whole.
    assert [name for name, check in judged(story.path).items() if check.verdict == "pass"] == ["load_delivered"]
    gaps = json.loads(stormgpu("sql", story.path, "FROM gaps WHERE kind = 'Pod'", "--format", "json").stdout)
    assert [(each["from_s"], "checksums" in each["reason"]) for each in gaps] == [(0, True)]


def test_a_batch_that_would_fill_the_memory_is_refused_unread(tmp_path, monkeypatch):
    writer = TableWriter(tmp_path, SCHEMA)
    writer.append_batch(pa.record_batch([[0] * 1000], schema=SCHEMA))
    writer.close()
    monkeypatch.setattr(checksums, "COLUMN_BYTES", 8000)
    assert len(list(read_batches(tmp_path, SCHEMA))) == 1
    monkeypatch.setattr(checksums, "COLUMN_BYTES", 7999)
    for _ in ("with its sums", "without"):
        with pytest.raises(InputError, match="more than the limit"):
            list(read_batches(tmp_path, SCHEMA))
        (tmp_path / "000000.crc").unlink(missing_ok=True)


@pytest.mark.parametrize("name", ["manifest.json", "undo.jsonl"])
def test_a_record_that_is_too_large_or_has_no_end_is_refused(tmp_path, name):
    run = RunDir(tmp_path)
    read = run.read_manifest if name == "manifest.json" else run.journal.read
    with (tmp_path / name).open("wb") as file:
        file.truncate(RECORD_BYTES + 1)
    for _ in ("large", "endless"):
        with pytest.raises(InputError, match="no plain file of at most"):
            read()
        (tmp_path / name).unlink()
        (tmp_path / name).symlink_to("/dev/zero")


def test_nothing_outside_it_is_read_or_written(story, tmp_path):
    run, outside = RunDir(story.save()), tmp_path / "outside"
    outside.touch()
    (run.path / "undo.jsonl").symlink_to(outside)
    with pytest.raises(ToolError):
        run.journal.append(Entry(fault="a", healed=True))
    assert outside.read_text() == ""
    manifest = run.path / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"run": {', '"../../other": {'))
    with pytest.raises(InputError, match="damaged"):
        run.read_manifest()


@pytest.mark.parametrize(
    "entry",
    [
        {"steps": [{"type": "remove", "path": "/api/v1/namespaces/a/pods/b/proxy/stop"}]},
        {"steps": [{"type": "remove", "path": "/api/v1/pods/a?command=b"}]},
        {"steps": [{"type": "uncordon", "node": "a/proxy/stop"}]},
        {"made": [{"kind": "Pod", "api_version": "v1", "plural": "nodes/a/proxy"}]},
    ],
)
def test_a_journal_names_objects_and_no_other_address(tmp_path, entry):
    (tmp_path / "undo.jsonl").write_text(json.dumps(entry))
    with pytest.raises(InputError, match=r"undo\.jsonl:1 is damaged"):
        RunDir(tmp_path).journal.read()


def test_no_text_in_it_steers_the_terminal(story):
    story.job(f"b-0{ESCAPE}", 1).pod(1).patch(
        2, status={"conditions": [{"type": "PodScheduled", "status": "False", "reason": ESCAPE, "message": ESCAPE}]}
    )
    file = story.save() / "manifest.json"
    manifest = json.loads(file.read_text())
    manifest |= {"id": ESCAPE, "error": ESCAPE, "aborted": ESCAPE, "notes": [ESCAPE], "unsupported": [ESCAPE]}
    manifest["cluster"] = {"site": {"context": ESCAPE}, "server": ESCAPE, "identity": ESCAPE}
    manifest["profile"] |= {"name": ESCAPE, "checks": [{"name": ESCAPE, "sql": f"-- {ESCAPE}\nFROM jobs"}]}
    file.write_text(json.dumps(manifest))
    for command in (
        ["check"],
        ["clean"],
        ["explain", f"b-0{ESCAPE}"],
        ["explain", "b-0"],
        ["compare", story.path],
        ["compare", story.path, "--format", "markdown"],
        ["sql", "FROM jobs"],
        ["sql", "FROM jobs", "--format", "json"],
        ["sql", "FROM jobs", "--format", "csv"],
    ):
        done = stormgpu(command[0], story.path, *command[1:])
        said = done.stdout + done.stderr
        assert said and "Traceback" not in said and not {"\x1b", "\x07", "\x9b"} & set(said), command
