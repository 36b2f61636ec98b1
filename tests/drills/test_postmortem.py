"""explain on every scheduler, and compare on real repeats."""

import pytest

from tests.program import VOLCANO, run, stormgpu
from tests.report.test_postmortem import BLOWS, assert_true_causes


@pytest.mark.parametrize("scheduler", ["dra", "kueue", VOLCANO])
def test_explain_names_the_true_causes(tmp_path, scheduler):
    assert_true_causes(run(tmp_path, BLOWS, "--scheduler", scheduler), scheduler)


def test_repeats_compare_as_no_change_until_the_schedulers_rate_limit_is_halved(tmp_path):
    sets = []
    for name, qps in (("a", 20), ("again", 20), ("halved", 10)):
        (tmp_path / name).mkdir()
        lab = {"flags": {"scheduler": {"kube-api-qps": qps, "kube-api-burst": 1}}}
        load = [{"name": "a", "kind": "Pod", "jobs": 60, "runtime": "0.1s"}]
        sets.append(run(tmp_path / name, {"lab": lab, "nodes": {"count": 8}, "load": load}, "--repeat", "3").path)
    same, halved = (stormgpu("compare", sets[0], other, "--fail-on-regression") for other in sets[1:])
    print(same.stdout, halved.stdout)  # noqa: T201
    assert (same.returncode, halved.returncode) == (0, 1)
    assert "NO CHANGE" in same.stdout and "kube-api-qps" in halved.stdout
