"""Users' own jobs, on their real operators."""

import psutil
import pytest

from tests import kinds
from tests.program import run, running


@pytest.mark.parametrize("scheduler", ["kube", "kueue", "kai", "kube-gang", "volcano"])
def test_each_kind_comes_through_a_preemption_and_a_node_loss(tmp_path, scheduler):
    names = [name for name in kinds.KINDS if (scheduler, name) != ("kube-gang", "trainjob")]
    outcome = run(tmp_path, kinds.drill(scheduler, names))
    stories = outcome.sql(kinds.STORIES)
    assert outcome.code == 0 and [each["kind"] for each in stories] == sorted(map(kinds.KINDS.get, names))
    assert all(each["state"] == "succeeded" and each["displaced"] for each in stories), stories
    # Volcano spares a gang that would not restart whole.
    assert scheduler == "volcano" or all(each["preempted"] for each in stories), stories


def test_each_operator_listens_only_on_loopback_and_is_killed_and_comes_back(tmp_path):
    operators = ["jobset", "trainer", "lws", "kuberay"]
    faults = [{"at": "4s", "kind": "controller-kill", "target": each, "for": "4s"} for each in operators]
    loads = [kinds.load(name, jobs=5, arrival={"constant": "0.5/s"}, runtime="2s") for name in kinds.KINDS]
    with running(tmp_path, {"nodes": {"count": 16}, "load": loads, "faults": faults}) as going:
        going.wait_for_output("Submitting")
        programs = psutil.Process(going.child.pid).children(recursive=True)
        heard = {each.laddr.ip for one in programs for each in one.net_connections() if each.status == "LISTEN"}
        outcome = going.finish()
    assert outcome.code == 0 and heard == {"127.0.0.1"}
    felt = outcome.sql("SELECT component FROM failovers WHERE decided_s IS NOT NULL AND failover_s > 1")
    assert {each["component"] for each in felt} == set(operators)


def test_kai_shares_gpus_within_a_quota(tmp_path):
    load = [{"name": "half", "tenant": "a", "jobs": 6, "gpus": 0.5, "runtime": "8s"}]
    outcome = run(tmp_path, {"scheduler": "kai", "nodes": {"count": 1}, "tenants": {"a": {"quota": 2}}, "load": load})
    [pods] = outcome.sql(
        "SELECT count(bound_s) AS bound, count_if(succeeded)::INT AS succeeded FROM pods WHERE job LIKE 'half-%'"
    )
    assert outcome.code == 0 and (outcome.check("gpu_parts_fit")["examined"], pods["succeeded"]) == (pods["bound"], 6)
    assert outcome.sql("SELECT most_held FROM accelerators WHERE resource LIKE 'shares%'") == [{"most_held": 2}]


def test_a_later_kubernetes_shares_every_gpu(tmp_path):
    outcome = run(tmp_path, "shared-gpus", "--set", "lab.kubernetes=1.37")
    assert outcome.code == 0 and outcome.sql("SELECT count(DISTINCT gpu) AS gpus FROM gpu_parts") == [{"gpus": 4}]
