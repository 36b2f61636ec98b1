import json

from click.testing import CliRunner

from stormgpu.cli.plan import list_shipped, plan, schema
from stormgpu.spec.language.documents import profile_schema

PROFILE = """\
description: "[bold]Plain[/oops] text"
load: [{name: a, jobs: 3, pods: 2, gpus: 9, arrival: {constant: 1/s}}]
faults:
  - {kind: node-loss, at: 1.5s, nodes: gpu-1}
  - {kind: pod-kill, at: 3s, share: 10%, when: {running: 2}}
"""


def run(folder, *arguments):
    (folder / "p.yaml").write_text(PROFILE)
    return CliRunner().invoke(plan, [str(folder / "p.yaml"), *arguments], catch_exceptions=False)


def test_json_is_one_operation_a_line_in_time_order(tmp_path):
    result = run(tmp_path, "--json", "--seed", "3", "--set", "load.a.runtime=forever")
    operations = [json.loads(line) for line in result.stdout.splitlines()]
    assert [operation["op"] for operation in operations] == ["submit", "submit", "fault", "submit", "fault"]
    assert operations[0].items() >= {"at_s": 0, "job": "a-0", "pods": 2, "gpus": 18, "runtime_s": None}.items()
    assert result.stderr.startswith("warning: load a: 3 jobs can never fit a node")


def test_json_does_not_depend_on_where_the_profile_is(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    assert run(tmp_path, "--json").stdout_bytes == run(tmp_path / "elsewhere", "--json").stdout_bytes


def test_summary(tmp_path):
    output = run(tmp_path).stdout
    assert output.startswith("p: [bold]Plain[/oops] text\n")
    for text in ("3 jobs ask for 54 GPUs; capacity is 32 (1.69x)", "gpu-1", "10% of the pods", "warning: load a"):
        assert text in output


def test_list():
    assert "queue_wait" in CliRunner().invoke(list_shipped).stdout


def test_schema():
    assert json.loads(CliRunner().invoke(schema).stdout) == profile_schema()
