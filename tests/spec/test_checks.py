import pytest

from stormgpu.spec.profile import Check
from tests.spec.profiles import LOAD, plan, read, refusal


def test_each_limit_is_a_check_in_its_unit(tmp_path):
    text = """\
checks:
  - gpu_overcommit
  - queue_wait: {p50: 1s, p99.9: 1m, load: train}
  - throughput: {min: 90/m}
  - fairness: {min: 90%}
"""
    assert read(tmp_path, LOAD + text).checks == [
        Check(name="gpu_overcommit"),
        Check(name="queue_wait", stat="p50", limit=1, options={"load": "train"}),
        Check(name="queue_wait", stat="p99.9", limit=60, options={"load": "train"}),
        Check(name="throughput", stat="min", limit=1.5),
        Check(name="fairness", stat="min", limit=0.9),
    ]


def test_own_sql_is_stored(tmp_path):
    (tmp_path / "none_failed.sql").write_text("FROM jobs WHERE state = 'failed'", encoding="utf-8-sig")
    (check,) = plan(tmp_path, LOAD + "checks: [sql: none_failed.sql]").profile.checks
    assert check == Check(name="none_failed", sql="FROM jobs WHERE state = 'failed'")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("queue_wiat", "did you mean 'queue_wait'"),
        ("queue_wait", "needs a limit"),
        ("queue_wait: {tenant: default}", "needs a limit"),
        ("queue_wait: {p999: 1s}", "unknown key 'p999'"),
        ("queue_wait: {p95: 10}", "needs a unit"),
        ("queue_wait: 10s", "expected a mapping"),
        ("{queue_wait: , p95: 10s}", "settings nested under it"),
        ("queue_wait: {max: 1s, tenant: defualt}", "profile.yaml:2: checks.0.queue_wait.tenant: unknown tenant"),
        ("queue_wait: {max: 1s, priority: high}", "unknown priority"),
        ("fairness: {min: 90}", "90%"),
        ("gpu_overcommit: {max: 1}", "unknown key 'max'"),
        ("sql: absent.sql", "No such file"),
        ("sql: blank.sql", "is empty"),
        ("sql: fairness.sql", "name of a shipped check"),
    ],
)
def test_refuses(tmp_path, entry, message):
    (tmp_path / "blank.sql").touch()
    (tmp_path / "fairness.sql").write_text("SELECT 1")
    assert message in refusal(tmp_path, LOAD + f"checks: [{entry}]")


def test_warns_of_a_recovery_check_without_faults(tmp_path):
    (warning,) = plan(tmp_path, LOAD + "checks: [recovery_time: {max: 1s}]").warnings
    assert "recovery_time will be inconclusive" in warning
