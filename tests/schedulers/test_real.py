"""Each adapter against the real scheduler. Tests of one scheduler share a run."""

from pathlib import Path

import pytest

from tests.program import needs_volcano, run

pytestmark = pytest.mark.lab
RECORDED = Path(__file__).parents[1] / "data"


def values(outcome, query):
    return [tuple(row.values()) for row in outcome.sql(query)]


class TestKueue:
    @pytest.fixture(scope="class")
    @staticmethod
    def outcome(tmp_path_factory):
        hold = {
            "apiVersion": "kueue.x-k8s.io/v1beta2",
            "kind": "ClusterQueue",
            "metadata": {"name": "${prefix}-held"},
            "spec": {"stopPolicy": "Hold"},
        }
        profile = {
            "scheduler": "kueue",
            "nodes": [{"count": 4, "racks": 2}],
            "cohorts": {"all": {"quota": 2}, "team": {"parent": "all", "borrow": 2}},
            "tenants": {"owner": {"quota": 8, "cohort": "team"}, "held": {"quota": 1}, "others": {}}
            | {"guest": {"quota": 0, "borrow": "unlimited", "cohort": "team"}},
            "admission_checks": {"scan": {"delay": "200ms"}},
            "manifests": [hold],
            "load": [
                {"name": "guest", "tenant": "guest", "jobs": 6, "gpus": 2, "runtime": "forever"},
                {"name": "owner", "tenant": "owner", "jobs": 1, "gpus": 8, "start": "5s"},
                {"name": "held", "tenant": "held", "jobs": 1},
                {"name": "bare", "tenant": "others", "jobs": 2, "kind": "Pod"},
                {"name": "racked", "tenant": "others", "jobs": 1, "pods": 3, "gpus": 2, "topology": "rack"},
                {"name": "unsafe", "tenant": "others", "jobs": 1, "admission": {"scan": ["retry", "reject"]}},
                {"name": "steady", "tenant": "others", "jobs": 12, "start": "8s", "arrival": {"constant": "3/s"}},
            ],
            "faults": [{"at": "9s", "kind": "controller-kill", "target": "kueue"}],
            "checks": [
                {"failover_time": {"max": "30s"}},
                {"outcome": {"min": 1, "state": "pending", "tenant": "held"}},
            ],
        }
        return run(tmp_path_factory.mktemp("kueue"), profile)

    def test_it_keeps_its_promises(self, outcome):
        assert outcome.code == 0, outcome
        applied = {check["name"] for check in outcome.verdict["checks"]}
        assert {"no_pod_before_admission", "quota_respected", "preemption_justified", "topology_respected"} < applied
        assert outcome.manifest["components"]["kueue"]["version"].startswith("v0.19.2")

    def test_submissions_that_its_dead_webhook_refuses_are_recorded_retried_and_not_lost(self, outcome):
        refused = "SELECT DISTINCT outcome, state FROM requests JOIN jobs ON job = name WHERE message LIKE '%webhook%'"
        assert values(outcome, refused) == [("refused", "succeeded")]
        assert values(outcome, "SELECT count(*) FROM jobs WHERE load = 'steady' AND state = 'succeeded'") == [(12,)]

    def test_a_guest_borrows_up_the_tree_and_the_owner_reclaims(self, outcome):
        assert values(outcome, "SELECT count(*) FROM jobs WHERE load = 'guest' AND state = 'running'") == [(5,)]
        assert values(outcome, "SELECT DISTINCT preemptor, reason FROM preemptions") == [
            ("owner-0", "InCohortReclamation")
        ]

    def test_admission_checks_answer_as_the_profile_says(self, outcome):
        answers = """
            SELECT answer, answered_s - reserved_s >= 0.2
            FROM admission_checks JOIN reservations USING (job, nth)
            WHERE job = 'unsafe-0'
            ORDER BY nth
        """
        assert values(outcome, answers) == [("Retry", True), ("Rejected", True)]
        assert values(outcome, "SELECT state, started_s FROM jobs WHERE job = 'unsafe-0'") == [("failed", None)]
        actors = values(outcome, "SELECT DISTINCT actor FROM decisions ORDER BY 1")
        assert actors == [("kueue-admission",), ("stormgpu-scan",)]

    def test_a_manifest_adds_to_the_adapters_own_object(self, outcome):
        assert values(outcome, "SELECT state, admitted_s FROM jobs WHERE job = 'held-0'") == [("pending", None)]

    def test_bare_pods_are_queued_too(self, outcome):
        bare = "SELECT DISTINCT state, admitted_s > due_s + 0.2 FROM jobs WHERE load = 'bare'"
        assert values(outcome, bare) == [("succeeded", True)]


class TestDra:
    @pytest.fixture(scope="class")
    @staticmethod
    def outcome(tmp_path_factory):
        profile = {
            "nodes": [{"count": 2, "numa_nodes": 2, "nvlink_domains": 4}],
            "tenants": {"capped": {"quota": 2}},
            "kube": {"config": {"percentageOfNodesToScore": 100}},
            "load": [
                {"name": "numa", "jobs": 3, "gpus": 3, "topology": "numa", "runtime": "4s"},
                {"name": "too-wide", "jobs": 1, "gpus": 3, "topology": "nvlink"},
                {"name": "capped", "tenant": "capped", "jobs": 3, "arrival": {"constant": "2/s"}, "gpus": 2},
            ],
            "faults": [{"when": {"load": "numa", "running": 3}, "kind": "gpu-failure", "pick": "busiest", "for": "2s"}],
        }
        return run(tmp_path_factory.mktemp("dra"), profile, "--scheduler", "dra")

    def test_it_keeps_its_promises(self, outcome):
        assert outcome.code == 0, outcome
        assert all(
            outcome.check(name)["examined"] for name in ("device_exclusive", "quota_respected", "topology_respected")
        )

    def test_a_claim_that_no_domain_can_hold_waits(self, outcome):
        assert values(outcome, "SELECT job FROM jobs WHERE state <> 'succeeded'") == [("too-wide-0",)]

    def test_a_failed_gpu_is_withdrawn_and_its_pod_fails(self, outcome):
        offered = "SELECT gpus FROM node_states JOIN faults ON node = target ORDER BY from_s"
        assert values(outcome, offered) == [(8,), (7,), (8,)]
        failed = "SELECT count(DISTINCT p.pod) FROM pods p JOIN allocations USING (pod) WHERE phase = 'Failed'"
        assert values(outcome, failed) == [(1,)]


@needs_volcano
def test_volcano_preempts_reclaims_and_fails_over(tmp_path):
    outcome = run(tmp_path, str(RECORDED / "volcano.yaml"))
    assert outcome.sound, outcome
    assert values(outcome, "SELECT DISTINCT reason FROM preemptions ORDER BY 1") == [("preempt",), ("reclaim",)]


def test_a_manifest_that_the_cluster_refuses_is_bad_input(tmp_path):
    wrong = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}, "dta": {"a": "b"}}
    outcome = run(tmp_path, {"load": [{"name": "a", "jobs": 1}], "manifests": [wrong]})
    assert outcome.code == 2, outcome
    assert "manifests.0: ConfigMap x: " in outcome.output
    assert "dta" in outcome.output
