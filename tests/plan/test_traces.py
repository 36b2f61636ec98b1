import json
import re
from collections import Counter
from pathlib import Path

import pytest

from stormgpu.plan.operations import PlannedNode
from stormgpu.report.values import cell
from stormgpu.spec import limits, names
from tests.program import OPENB, needs_openb
from tests.spec.profiles import LOAD, plan, refusal

DATA = Path(__file__).with_name("data")
PLAIN = (DATA / "jobs.csv").read_text()
HEADER, BODY = PLAIN.split("\n", 1)


def replaying(folder, content, keys=""):
    (folder / "jobs.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return f"load: [{{name: a, trace: jobs.csv, {keys}}}]\n"


def jobs(folder, content, keys=""):
    return list(plan(folder, replaying(folder, content, keys)).jobs())


def test_plain_layout(tmp_path):
    planned = plan(tmp_path, replaying(tmp_path, PLAIN, "speedup: 10, start: 1s"))
    found = list(planned.jobs())
    assert [(job.job, job.at_s, job.runtime_s, job.pods, job.gpus, job.fails) for job in found] == [
        ("a-0", 1, 9.05, 1, 1, False),
        ("a-1", 2.225, 360, 2, 16, False),
        ("a-2", 4, 150, 1, 1, True),
        ("a-3", 121, 4.5, 1, 0, False),
    ]
    assert (found[1].cpu_milli, found[1].memory_bytes, found[1].models) == (32_000, 256 << 30, ("H100", "A100"))
    assert (set(planned.tenants), set(planned.priorities)) == ({"vision", "speech"}, {"batch", "urgent"})
    assert "load a: 1 of its jobs ask for a fraction of a GPU, rounded up to a whole one" in planned.notes


def test_openb_layout(tmp_path):
    found = jobs(tmp_path, (DATA / "openb_pods.csv").read_text())
    assert [(job.at_s, job.runtime_s, job.gpus, job.priority, job.fails, job.models) for job in found] == [
        (0, 800, 1, "ls", False, ()),
        (200, 60, 1, "be", True, ("T4", "V100M16")),
        (400, 30, 8, "burstable", False, ()),
        (12_000, 0, 0, "be", False, ()),
    ]
    assert (found[0].cpu_milli, found[0].memory_bytes) == (7000, 20 << 30)


SAVED = {
    "jsonl": (DATA / "jobs.jsonl").read_text(),
    "bom-crlf": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16-tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "decimal-commas": "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
    "headings": PLAIN.replace(HEADER, HEADER.upper().replace("RUNTIME", "Runtime (s)")),
    "titles": "GPUs\nExported on Monday,,\n\n" + PLAIN,
    "blank-rows": f"{HEADER}\n\n,,,,,,,,,,\n# a comment\n{BODY}\n\n",
    "padding": PLAIN.replace(",", " , ").replace("\n", ",,\n"),
    "joined": PLAIN.replace("notebook", f"{HEADER}\nnotebook"),
    "unsorted": "\n".join([HEADER, *reversed(BODY.splitlines())]),
    "units": PLAIN.replace("3600", "1 h").replace("1500", "0:25:00").replace("Gi", " GiB").replace("1200", "1 200"),
    "fenced": f"```csv\n{PLAIN}```\n",
    "ruled": f"{HEADER}\n{re.sub('[^,]+', '---', HEADER)}\n{BODY}",
    "full-width": PLAIN.replace("3600", "\uff13\uff16\uff10\uff10"),
    "letter-case": PLAIN.replace("vision", "Vision", 1).replace("true", "TRUE"),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_same_jobs_however_saved(tmp_path, form):
    assert jobs(tmp_path, SAVED[form]) == jobs(tmp_path, PLAIN)


@pytest.mark.parametrize(
    ("content", "runtime_s"),
    [
        ("gpus,runtime\n1,1.250", 1.25),
        ("gpus;runtime\n1;1,250\n1;0,5", 1.25),
        ("gpus;runtime\n1;1.250\n1;0.5", 1.25),
        ("gpus;runtime\n1;1.250,5", 1250.5),
        ('gpus,runtime\n1,"1,250,000"', 1_250_000),
        ('gpus,runtime\n1,"1,250"\n1,"5,400.5"', 1250),
        ("gpus;runtime\n1;1.250\n1;1.048.576", 1250),
        ("gpus,runtime\n1,1-01:00:00", 90_000),
        ("gpus,runtime\n1,forever", None),
        ("num_gpu,creation_time,scheduled_time,deletion_time\n1,0,5,", None),
    ],
)
def test_run_times(tmp_path, content, runtime_s):
    assert jobs(tmp_path, content)[0].runtime_s == runtime_s


def test_a_row_of_totals_that_adds_up_is_skipped_and_said(tmp_path):
    planned = plan(tmp_path, replaying(tmp_path, "name,gpus,runtime\na,1,5\nb,0.5,5\nc,8,5\nTotal,9.5,15"))
    assert [job.gpus for job in planned.jobs()] == [1, 1, 8]
    assert "skipped the row of totals on line 5" in "\n".join(planned.notes)


def test_timestamps(tmp_path):
    found = jobs(tmp_path, "submit_time,gpus\n2024-03-01T10:00:30+01:00,1\n2024-03-01 09:00:00 UTC,2")
    assert [(job.at_s, job.gpus) for job in found] == [(0, 2), (30, 1)]


@pytest.mark.parametrize(
    ("times", "keys", "apart_s"),
    [
        (["01/03/2024 09:00:00", "02/03/2024 09:00:10", "13/03/2024 14:10"], "", 86_410),
        (["3/1/2024 11:00 PM", "3/2/2024 12:30 AM", "3/13/2024 9:00"], "", 5400),
        (["01.03.2024 9:00", "02.03.2024 9:00"], "", 86_400),
        (["29-Feb-2024 10:00", '"March 1, 2024 10:00"'], "", 86_400),
        (["2024/2/29 9:00", "2024/3/1 9:00"], "", 86_400),
        (["20240229", "20240301"], "", 86_400),
        (["20240229235900", "20240301T000100"], "", 120),
        (["20240228", "20240229", "20240301"], "from: 20240229", 86_400),
        (["20240229", "20240301", "20240399"], "", 72),
        (["01/02/24", "01/03/24"], "time_format: '%d/%m/%y'", 29 * 86_400),
        (["01/02/24", "01/03/24"], "time_format: '%m/%d/%y'", 86_400),
        (["00:01:00", "23:59:00"], "", 86_280),
    ],
)
def test_dates_as_people_write_them(tmp_path, times, keys, apart_s):
    assert jobs(tmp_path, "submit_time,gpus\n" + "".join(f"{each},1\n" for each in times), keys)[1].at_s == apart_s


def test_a_column_that_says_seconds_holds_no_dates(tmp_path):
    assert jobs(tmp_path, "at_s,gpus\n20240229,1\n20240301,1")[1].at_s == 72


def test_a_name_may_begin_like_a_comment_and_a_row_that_is_commented_out_is_counted(tmp_path):
    assert [job.gpus for job in jobs(tmp_path, "name,gpus\nfirst,1\n#2 again,2\n#try-3,3\n# old,4")] == [1, 2, 3]
    planned = plan(tmp_path, replaying(tmp_path, "at,gpus\n0,1\n#5,2"))
    assert planned.job_count == 1 and "load a: skipped 1 rows that begin with # (first: line 3)" in planned.notes


def test_plain_synonyms_are_read_and_a_name_of_something_else_is_not(tmp_path):
    found = jobs(tmp_path, "submitted,walltime,num_gpus,model_name\n0,2:00:00,1,resnet\n60,1:00:00,2,bert")
    assert [(job.at_s, job.runtime_s, job.gpus, job.models) for job in found] == [(0, 7200, 1, ()), (60, 3600, 2, ())]
    assert jobs(tmp_path, "walltime,runtime,gpus\n9,5,1")[0].runtime_s == 5
    assert jobs(tmp_path, "queued,gpus\n9,1", "arrival: burst")[0].at_s == 0


def test_a_slip_in_a_tenants_name_escapes_no_quota(tmp_path):
    profile = replaying(tmp_path, "gpus,tenant\n1,vison\n1,team-2") + "tenants: {vision: {quota: 1}, team-1: {quota: 1}"
    assert refusal(tmp_path, profile + "}").startswith("jobs.csv: its tenant vison would escape the quota of vision")
    assert plan(tmp_path, profile + ", vison: {}}").job_count == 2


def test_names_in_any_script_stay_apart_keep_their_quota_and_are_shown_as_written(tmp_path):
    content = "gpus,tenant\n1,视觉组\n1,语音组\n1,Зрение 2\n1,Søren"
    planned = plan(tmp_path, replaying(tmp_path, content) + "tenants: {视觉组: {quota: 3}}")
    quotas = {cell(name): tenant.quota for name, tenant in planned.tenants.items()}
    assert quotas == {"视觉组": 3, "语音组": None, "зрение-2": None, "søren": None}
    assert all(re.fullmatch(names.TENANT.pattern, name) for name in planned.tenants)


def test_windows_1252_is_read_and_said_even_far_down(tmp_path):
    content = ("gpus,tenant,note\n" + f"1,a,{'x' * 1000}\n" * 1100 + "1,équipe,").encode("cp1252")
    planned = plan(tmp_path, replaying(tmp_path, content))
    assert set(planned.tenants) == {"a", "equipe"} and "read as Windows-1252" in planned.notes[0]


def test_a_load_s_keys_override_even_broken_columns(tmp_path):
    found = jobs(
        tmp_path, PLAIN.replace("3600", "?"), "limit: 3, runtime: forever, arrival: {constant: 2/s}, tenant: t"
    )
    assert [(job.at_s, job.runtime_s, job.tenant) for job in found] == [
        (0, None, "t"),
        (0.5, None, "t"),
        (1, None, "t"),
    ]


def test_names_that_a_trace_brings(tmp_path):
    content = "gpus,tenant,priority,cpu,comment\n1,Équipe A,100,1,\n1,NA,-5,1,\n1,,high,,\n1,t,hgih,1,"
    planned = plan(tmp_path, replaying(tmp_path, content) + "tenants: {t: {quota: 4}}\npriorities: {high: 7}")
    assert {name: tenant.quota for name, tenant in planned.tenants.items()} == {
        "t": 4,
        "equipe-a": None,
        "na": None,
        "default": None,
    }
    assert {name: p.value for name, p in planned.priorities.items()} == {
        "high": 7,
        "100": 100,
        "minus-5": -5,
        "hgih": 0,
    }
    assert [warning.rpartition(": ")[2] for warning in planned.warnings] == ["equipe-a, na", "hgih"]
    for note in ("ignored the columns comment", "cpu is empty in 1", "'Équipe A' is equipe-a", "no run times"):
        assert note in "\n".join(planned.notes)


def test_a_plan_no_longer_needs_its_file(tmp_path):
    planned = plan(tmp_path, replaying(tmp_path, PLAIN))
    (tmp_path / "jobs.csv").unlink()
    assert len(list(planned.jobs())) == planned.job_count == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "the file is empty"),
        ("at,gpus\n", "no rows of data"),
        ("a,b\n1,2", "no header row"),
        ("gpus,runtme\n1,2", "did you mean 'runtime'"),
        ("gpus,runtime_ms\n1,2", "unknown column 'runtime_ms'"),
        ("gpus,cpu,cpu_milli\n1,2,3", "give the same thing"),
        ("at,gpus\n0,1\n5", "jobs.csv:3: the header has 2 columns but this row has 1"),
        ("at,gpus\n0,5,1", "this row has 3"),
        ('name,gpus\n"a,1\nb,1', "jobs.csv:2: not valid CSV"),
        ("name,gpus\na,1\nTotal,1", "jobs.csv:3: this looks like a row of totals"),
        ("name,gpus\na,1\nb,2\nSum,4", "jobs.csv:4: this looks like a row of totals"),
        ("runtime;gpus\n1.250;1\n1.048.576;0.5", "could be 1250 or 1.25"),
        ("at,gpus\n0,", "number of GPUs is missing"),
        ("at,gpus\n0,1\n,1", "jobs.csv:3: has no arrival time"),
        ("runtime,gpus\n,1\n1,1", "jobs.csv:2: has no run time"),
        ("cpu,gpus\nNaN,1", "jobs.csv:2: cpu: expected"),
        ("at,gpus\n0,-1", "must be from 0"),
        ("memory,gpus\n16,1", "needs a unit"),
        ("runtime,gpus\n1:30,1", "H:MM:SS in full"),
        ("runtime;gpus\n1,250;1", "could be 1250 or 1.25"),
        ("runtime;gpus\n1.250;1", "could be 1250 or 1.25"),
        ("runtime\tgpus\n1.250\t0,5", "could be 1250 or 1.25"),
        ("at,gpus\n01/02/2024 10:00,1", "`time_format` such as '%d/%m/%Y"),
        ("at,gpus\n01/02/24 10:00,1", "YYYY-MM-DD"),
        ("at,gpus\n13/02/2024,1\n02/13/2024,1", "jobs.csv:3: at: '02/13/2024' has day and month in another order"),
        ("at,gpus\n31/02/2024,1", "jobs.csv:2: at: expected a time"),
        ("at,gpus\n23:59:00,1\n00:01:00,1", "jobs.csv:3: its time is over 12 hours before"),
        ("queued,runtime,gpus\n5,1,1", "`columns: {at: queued, ...}`"),
        ("at,job_length,gpus\n5,1,1", "`columns: {runtime: job_length, ...}`"),
        ("tenant,gpus\nÃ©quipe,1", "jobs.csv:2: tenant: 'Ã©quipe' looks garbled"),
        pytest.param("name,gpus,tenant\na,1,équipe\n".encode() + b"caf\xe9,1,b\n", "jobs.csv:", id="mixed"),
        pytest.param(
            b"gpus,tenant\n1,\xc3\xa9\n" + b"1,a\n" * 300_000 + b"1,\xe9", "jobs.csv:300003: holds", id="late"
        ),
        pytest.param("gpus\n1".encode("utf-16")[:-1], "save it as UTF-8", id="cut"),
        ("at,gpus\n45352.375,1\n45353.5,1", "day numbers"),
        ("at,gpus\n1709283600000,1", "must be from 0"),
        ("at,gpus\n2024-03-01 10:00,1\n2024-03-01 10:00Z,1", "use one form"),
        ("num_gpu,creation_time,deletion_time\n1,5,4", "before the job began"),
        ("tenant,gpus\na_b,1\na.b,1", "would both become 'a-b'"),
        ("tenant,gpus\n+++,1", "a tenant name has only"),
        (b"tenant,gpus\n\xed\xe0\xf3\xea\xe0,1", "looks garbled"),
        ("at,gpus\n240301,1\n240302,1", "could be a date or a number of seconds"),
        ("at,gpus\n01032024,1\n02032024,1", "could be a date or a number of seconds"),
        ("Eingang,runtime,gpus\n2024-03-01 09:00:00,5s,1", "but one called eingang"),
        ("at,Laufzeit,gpus\n0,02:00:00,1", "but one called laufzeit"),
        pytest.param("gpus," + ",".join(map(str, range(limits.COLUMNS))) + "\n1", "columns", id="wide"),
        ("tenant,gpus\na\x1b[0m,1", "control character"),
        ('[{"gpus": 1}]', "JSON array"),
        ('{"gpus": 1}\n{"gpus": 1', "jobs.csv:2: expected one whole JSON object"),
        ('{"gpus": 1, "gpus": 2}', "give the same thing"),
        ('{"gpus": NaN}', "expected a number"),
        ('{"op": "submit", "pods": 2, "gpus": 16}', "output of `plan --json`"),
        pytest.param('{"gpus": 1, "x": ' + "[" * 200_000, "expected one whole JSON object", id="deep"),
        pytest.param("at,gpus\n" + "0,x\n" * 1000, "stopped after 50 mistakes", id="many"),
    ],
)
def test_refuses(tmp_path, content, message):
    assert message in refusal(tmp_path, replaying(tmp_path, content))


def test_limit_gets_past_the_row_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TRACE_ROWS", 3)
    assert "more than the limit of 3 rows" in refusal(tmp_path, replaying(tmp_path, PLAIN))
    assert len(jobs(tmp_path, PLAIN, "limit: 3")) == 3


def test_node_layouts(tmp_path):
    text = f"nodes: [{{trace: '{DATA}/openb_nodes.csv', pool: old}}, {{trace: '{DATA}/nodes.csv', limit: 1}}]"
    first, _, no_gpus, last = plan(tmp_path, LOAD + text).nodes
    assert first == PlannedNode(
        name="sample-node-a", pool="old", gpus=4, cpu_milli=48_000, memory_bytes=192 << 30, model="T4"
    )
    assert (no_gpus.gpus, no_gpus.model) == (0, "none")
    assert (last.name, last.pool, last.rack, last.memory_bytes) == ("dgx-01", "train", "r1", 2 << 40)


@pytest.mark.parametrize(
    ("content", "message"),
    [("name,gpus\na,1\nA,1", "nodes.csv:3: there is already a node called a"), ("gpus\n1", "name is missing")],
)
def test_refuses_nodes(tmp_path, content, message):
    (tmp_path / "nodes.csv").write_text(content)
    assert message in refusal(tmp_path, LOAD + "nodes: {trace: nodes.csv}")


def test_nodes_under_other_headings(tmp_path):
    (tmp_path / "n.csv").write_text("Card,Cards,Cores,Host\nX1,2,64,0\nX2,8,96,1\n")
    text = LOAD + "nodes: {trace: n.csv, columns: {name: Host, gpus: Cards, cpu: Cores, model: Card}}"
    found = [(node.name, node.gpus, node.cpu_milli, node.model) for node in plan(tmp_path, text).nodes]
    assert found == [("0", 2, 64_000, "X1"), ("1", 8, 96_000, "X2")]
    assert "did you mean 'cores'" in refusal(tmp_path, text.replace("Cores", "Core"))


@pytest.mark.parametrize("indent", [None, 4])
def test_nodes_as_kubectl_lists_them(tmp_path, indent):
    labels = {"nvidia.com/gpu.product": "L40S", "cloud.google.com/gke-nodepool": "Train"}
    offers = {"cpu": "63500m", "memory": "1000Ki", "pods": "50", "nvidia.com/gpu": "4"}
    items = [
        {"metadata": {"name": "cp"}},
        {"metadata": {"name": "w", "labels": labels}, "status": {"allocatable": offers}},
    ]
    (tmp_path / "n.json").write_text(listed := json.dumps({"apiVersion": "v1", "items": items}, indent=indent))
    planned = plan(tmp_path, text := LOAD + "nodes: {trace: n.json}")
    assert planned.nodes == [
        PlannedNode(name="w", pool="train", gpus=4, cpu_milli=63_500, memory_bytes=1_024_000, model="L40S", max_pods=50)
    ]
    assert planned.notes == ["n.json: left out 1 nodes that offer no nvidia.com/gpu"]
    for damaged, words in {
        listed[:-9]: "kubectl get nodes -o json",
        listed.replace('"4"', '"many"'): "expected a quantity",
        listed.replace('"4"', '"inf"'): "must be from 0",
        json.dumps({"items": items * 2}): "two nodes called w",
        json.dumps({"items": [{}] * (limits.NODES + 1)}): "more than the limit",
    }.items():
        (tmp_path / "n.json").write_text(damaged)
        assert words in refusal(tmp_path, text)


@needs_openb
def test_the_public_openb_trace(tmp_path):
    text = f"""\
nodes: {{trace: '{OPENB}/openb_node_list_gpu_node.csv'}}
load:
  - {{name: timed, trace: '{OPENB}/openb_pod_list_default.csv'}}
  - {{name: untimed, trace: '{OPENB}/openb_pod_list_multigpu50.csv', runtime: forever}}
"""
    planned = plan(tmp_path, text)
    assert Counter(node.gpus for node in planned.nodes) == {8: 617, 2: 518, 4: 54, 1: 24}
    assert Counter(job.gpus for job in planned.jobs() if job.load == "timed") == {0: 1088, 1: 6989, 2: 16, 4: 15, 8: 44}
    assert planned.job_count == 8152 + 9061
    for note in ("timed: 3,078 of its jobs ask for a fraction", "timed: 897 of its jobs never ran", "no arrival times"):
        assert note in "\n".join(planned.notes)


@pytest.mark.parametrize(
    ("first", "second", "apart_s"),
    [
        ("2024030123", "2024030200", 3600),
        ("240301s", "240302s", 1),
        ("240301", "241999", 1698),
        ("3/13/2024 12:05:00\u202fPM", "3/13/2024 1:05:00\u202fPM", 3600),
    ],
)
def test_times_that_look_alike(tmp_path, first, second, apart_s):
    assert jobs(tmp_path, f"at,gpus\n{first},1\n{second},1")[1].at_s == apart_s


def test_long_names_in_another_script_stay_apart_and_readable(tmp_path):
    teams = ["Лаборатория машинного обучения", "Лаборатория машинного зрения", "人工智能研究院视觉组"]
    found = [job.tenant for job in jobs(tmp_path, "tenant,gpus\n" + "".join(f"{each},1\n" for each in teams))]
    assert found == list(map(names.TENANT.check, teams)) and len(set(found)) == 3
    assert [cell(each)[:4] for each in found] == [each.lower()[:4] for each in teams]


def test_nodes_pools_and_models_keep_their_script(tmp_path):
    (tmp_path / "nodes.csv").write_text("name,pool,model,gpus\n节点1,训练,昇腾910B,8\nящик-1,训练,昇腾910B,8")
    found = plan(tmp_path, "nodes: [{trace: nodes.csv}]\n" + LOAD).nodes
    assert [tuple(map(cell, (each.name, each.pool, each.model))) for each in found] == [
        (name, "训练", "昇腾910b") for name in ("节点1", "ящик-1")
    ]


def test_a_line_without_end_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("stormgpu.spec.text.LINE_CHARACTERS", 1000)
    assert "jobs.csv:1: longer than the limit" in refusal(tmp_path, replaying(tmp_path, "gpus" * 251))
