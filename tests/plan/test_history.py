import contextlib
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.errors import InputError
from stormgpu.plan.traces import spool
from stormgpu.spec.workload import Template
from tests.spec.profiles import plan, refusal

SACCT = (Path(__file__).with_name("data") / "sacct.txt").read_text()
HELIOS = """\
job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue
1,u1,vcA,16,64,2,COMPLETED,2020-06-01 08:00:00,2020-06-01 08:10:00,2020-06-01 09:10:00,4200,600
2,u2,vcB,1,4,1,FAILED,2020-06-01 08:30:00,2020-06-01 08:30:00,2020-06-01 08:30:20,20,0
3,u2,vcB,8,32,0,CANCELLED,2020-06-01 09:00:00,,2020-06-01 09:01:00,60,
4,u1,vcA,2,8,1,RUNNING,2020-06-02 08:00:00,2020-06-02 08:00:05,,,5
"""
COLUMNS = (
    "columns: {at: submit_time, started: start_time, ended: end_time, total_gpus: gpu_num, total_cpu: cpu_num,"
    " pods: node_num, tenant: vc, state: state}"
)


def replaying(folder, content, keys=""):
    (folder / "jobs.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    return f"load: [{{name: a, trace: jobs.txt, {keys}}}]\n"


def jobs(folder, content, keys="", more=""):
    return list(plan(folder, replaying(folder, content, keys) + more).jobs())


def test_sacct_gives_exactly_its_jobs(tmp_path):
    planned = plan(tmp_path, replaying(tmp_path, SACCT))
    found = list(planned.jobs())
    assert [(j.at_s, j.tenant, j.pods, j.gpus, j.runtime_s, j.site_wait_s, j.fails) for j in found] == [
        (0, "vision-lab", 1, 2, 3600, 30, False),
        (120, "speech", 1, 0, 9000, 0, False),
        (300, "speech", 4, 32, 93_600, 7200, True),
        (600, "speech", 1, 4, 0, None, False),
        (1200, "vision-lab", 1, 1, 600, 60, True),
        *[(1200, "vision-lab", 1, 1, 0, None, False)] * 3,
        # Three GPUs on two nodes.
        (1800, "speech", 2, 4, 300, 600, False),
    ]
    assert (found[2].cpu_milli, found[2].memory_bytes, found[2].priority) == (32_000, 512 << 30, "high")
    assert (found[1].memory_bytes, planned.survey.total.gpus) == (3 << 29, 46)
    notes = "\n".join(planned.notes)
    for note in ("skipped 4 rows that are steps of a job", "1 rows that have neither", "4 of its jobs never started"):
        assert note in notes


def test_what_is_guessed_or_impossible_is_counted(tmp_path):
    rows = ["1|Killed|gres/gpu=1", "2|COMPLETED|gres/gpu:h200=2", "3|FAILED|gres/gpu=1,mem=18446744073709551614M"]
    planned = plan(tmp_path, replaying(tmp_path, "\n".join(["JobID|State|AllocTRES", *rows])))
    assert [(job.gpus, job.fails) for job in planned.jobs()] == [(1, False), (2, False)]
    for note in ("1 of its jobs have a state", "1 of its jobs name a type", "skipped 1 rows that ask for more"):
        assert note in "\n".join(planned.notes)


FORMS = {
    "trailing bars": SACCT.replace("\n", "|\n"),
    "windows": SACCT.replace("\n", "\r\n").encode("utf-16"),
    "joined": SACCT.replace("80|prep", SACCT.partition("\n")[0] + "\n\n80|prep"),
    "overlapping": SACCT.replace("02:30:00", "00:10:00") + SACCT,
    "odd times": SACCT.replace("|00:10:00|", "|10:00|").replace("|00:05:00|", "|INVALID|"),
    "titled": "$ sacct -a -P\n" + SACCT,
    "lower case": SACCT.replace(SACCT.partition("\n")[0], SACCT.partition("\n")[0].lower()),
    "tabs": SACCT.replace("llm|pre|train", "llm").replace('"', "").replace("|", "\t"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_jobs_however_saved(tmp_path, form):
    assert jobs(tmp_path, FORMS[form]) == jobs(tmp_path, SACCT)


def test_any_table_is_read_through_its_columns(tmp_path):
    planned = plan(tmp_path, replaying(tmp_path, HELIOS, f"{COLUMNS}, speedup: 10"))
    assert [(j.at_s, j.tenant, j.pods, j.gpus, j.cpu_milli, j.runtime_s, j.site_wait_s) for j in planned.jobs()] == [
        (0, "vca", 2, 16, 32_000, 360, 600),
        (180, "vcb", 1, 1, 4000, 2, 0),
        (360, "vcb", 1, 8, 32_000, 0, None),
        (8640, "vca", 1, 2, 8000, None, 5),
    ]
    assert "load a: 1 of its jobs have not ended, and run for ever" in planned.notes


@pytest.mark.parametrize(("origin", "first_s"), [(0, 50), (1_700_000_000, 0)])
@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ("n,a,b,c", "columns: {gpus: n, at: a, started: b, ended: c}"),
        ("num_gpu,creation_time,scheduled_time,deletion_time", ""),
    ],
)
def test_jobs_that_were_running_when_the_trace_began(tmp_path, header, keys, origin, first_s):
    content = f"{header}\n3,{origin + 50},{origin + 60},{origin + 90}\n1,,,\n2,,,{origin + 300}"
    found = [(job.gpus, job.at_s, job.runtime_s) for job in jobs(tmp_path, content, keys)]
    assert found == [(1, 0, None), (2, 0, 250 + first_s), (3, first_s, 30)]


@pytest.mark.parametrize(
    ("content", "sizes", "note"),
    [
        ("JobID|AllocCPUS|AllocGRES|NNodes\n1|8|gpu:4|2\n2|4||1", [(2, 4), (1, 0)], ""),
        ("JobID|ReqGRES|NNodes\n1|gpu:2,nic:1|3\n2|gpu|1", [(3, 6), (1, 1)], ""),
        ("JobID|AllocGRES|ReqGRES|AllocTRES\n1|gpu:t4:2(IDX:0,1)|gpu:1|cpu=4,node=1", [(1, 2)], "name a type"),
        ("JobID|AllocTRES\n1|gres/shard=4,node=2\n2|gres/mps=50", [(2, 2), (1, 1)], "2 of its jobs ask for a fraction"),
        ("JobID|AllocTRES\n7_0|gres/gpu=1\n7_[1-3,9%2]|", [(1, 1)], "skipped 4 jobs that are waiting tasks"),
        ("JobID|AllocTRES\n7_0|gres/gpu=1\n7_[1,3,5...|gres/gpu=1", [(1, 1)], "only in part"),
    ],
)
def test_sacct_of_other_versions_and_sites(tmp_path, content, sizes, note):
    planned = plan(tmp_path, replaying(tmp_path, content))
    assert [(job.pods, job.gpus) for job in planned.jobs()] == sizes and note in "\n".join(planned.notes)


def test_a_type_of_gpu_binds_a_job_where_the_nodes_have_it(tmp_path):
    content = "JobID|AllocTRES\n1|gres/gpu=1,gres/gpu:a100=1\n2|gres/gpu:t4=1"
    assert [job.models for job in jobs(tmp_path, content, more="nodes: {model: A100}")] == [("A100",), ()]


SWF = """\
; Computer: made up
; MaxNodes: 4
; MaxProcs: 32
1 20 5 300 4 -1 -1 -1 -1 -1 1 7 -1 -1 0 -1 -1 -1
2 50 0 10 16 -1 -1 -1 -1 -1 2 7 -1 -1 0 -1 -1 -1
2 50 0 40 16 -1 -1 -1 -1 -1 0 7 -1 -1 0 -1 -1 -1

3 80 -1 -1 -1 -1 -1 2 -1 -1 5 9 -1 -1 0 -1 -1 -1
"""


def test_the_standard_workload_format(tmp_path):
    found = [(j.at_s, j.pods, j.cpu_milli, j.gpus, j.runtime_s, j.site_wait_s, j.fails) for j in jobs(tmp_path, SWF)]
    assert found == [(0, 1, 4000, 0, 300, 5, False), (30, 2, 8000, 0, 40, 0, True), (60, 1, 2000, 0, 0, None, False)]
    found = jobs(tmp_path, SWF, "columns: {total_gpus: processors, tenant: user}")
    assert [(job.gpus, job.cpu_milli, job.tenant) for job in found] == [(4, 0, "7"), (16, 0, "7"), (2, 0, "9")]
    assert "jobs.txt:9: a job of the Standard" in refusal(tmp_path, replaying(tmp_path, SWF + "4 90 0"))


PIECES = ["", "-1", "0", "1e99", "9" * 40, "#", '"', "|", ",", ":", "[", "_[5-1]", "gpu:", "=", "é", "\n", "31/12/9999"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from([(SACCT, ""), (SWF, ""), (HELIOS, COLUMNS), ("JobID|ReqGRES\n1|gpu:a:2", "")]), st.data())
def test_a_damaged_history_is_read_or_refused(tmp_path_factory, sample, data):
    words = re.split(r"([|, \n=:])", sample[0])
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(st.sampled_from(PIECES))
    with contextlib.suppress(InputError):
        found = jobs(tmp_path_factory.getbasetemp(), "".join(words), sample[1])
        assert found and all(job.at_s >= 0 and job.gpus >= 0 and (job.runtime_s or 0) >= 0 for job in found)


@pytest.mark.parametrize("window", ["from: 2025-03-01 09:05:00, to: 2025-03-01T09:20", "from: 5m, to: 1200s"])
def test_a_window_has_its_start_and_not_its_end(tmp_path, window):
    assert [(job.at_s, job.gpus) for job in jobs(tmp_path, SACCT, window)] == [(0, 32), (300, 4)]


def test_numbers_as_times(tmp_path):
    content = "sent,began,done,cards,nodes\n1000,1000,1005,1,1\n1100,1110,1130,16,2\n1200,0,1300,1,1"
    keys = "columns: {at: sent, started: began, ended: done, total_gpus: cards, pods: nodes}, from: 1100, pods: 2"
    assert [(job.gpus, job.runtime_s) for job in jobs(tmp_path, content, keys)] == [(16, 20), (2, 0)]


def test_a_sample_follows_the_seed_and_a_larger_one_holds_the_smaller(tmp_path):
    content = "gpus,runtime\n" + "".join(f"1,{index}\n" for index in range(2000))
    small, again, large, other = (
        {job.runtime_s for job in jobs(tmp_path, content, f"sample: {share}", f"seed: {seed}")}
        for share, seed in (("10%", 1), ("10%", 1), ("50%", 1), ("10%", 2))
    )
    assert 150 < len(small) < 250 and small == again != other and small < large


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        ("Submit|AllocTRES\n2025-03-01T09:00:00|cpu=1", "", "needs a JobID column"),
        ("JobID|AllocTRES\n1|lots", "", "jobs.txt:2: alloc_tres: expected resources"),
        ("JobID|AllocTRES\n1.batch|cpu=1", "", "skipped 1 rows that are steps"),
        ("JobID|AllocTRES\n1_[0-9999999]|cpu=1", "", "more than the limit"),
        ("JobID  AllocTRES\n-----  ---------\n1  cpu=1", "", "sacct -P"),
        (HELIOS, "", "`columns`"),
        (HELIOS, COLUMNS.replace("vc,", "vcs,"), "did you mean 'vc'"),
        (HELIOS, "columns: {at: submit_time}", "needs `gpus`"),
        (HELIOS, "columns: {gpus: gpu_num, total_gpus: cpu_num}", "not both"),
        (HELIOS, "columns: {gpus: gpu_num, pods: gpu_num}", "one meaning"),
        (HELIOS, "columns: {gpus: gpu_num, ended: end_time}", "needs `started`"),
        (SACCT, "from: 2026-01-01", "leaves none of its 9 jobs"),
        (SACCT, "from: 2025-03-01T09:00Z", "this trace's times are a timestamp without a zone"),
        (SACCT, "to: 5000", "give a duration such as 12h"),
        ("JobID|Start|AllocTRES\n1|None|cpu=1", "", "needs End or Elapsed"),
        ('{"cards": 1, "team": "a"}', "columns: {gpus: cards, tenant: taem}", "did you mean 'team'"),
        (SACCT, "to: noon", "`to` takes a time"),
    ],
)
def test_refuses(tmp_path, content, keys, message):
    assert message in refusal(tmp_path, replaying(tmp_path, content, keys))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 100), st.integers(1, 12), st.integers(0, 9))
def test_the_spool_is_a_stable_sort_that_can_be_read_twice_at_once(count, run, seed):
    rng = random.Random(seed)
    given = [Template(at_s=rng.randrange(10), pods=index) for index in range(count)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "_RUN_JOBS", run)
        patch.setattr(spool, "_BLOCK_JOBS", 5)
        spooled = spool.Spool(given)
    assert list(zip(spooled, spooled, strict=True)) == [(job, job) for job in sorted(given, key=lambda job: job.at_s)]
