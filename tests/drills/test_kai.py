"""KAI's own ways, on its real programs."""

from tests import site
from tests.persistent_lab import PersistentLab, job
from tests.program import run, stormgpu, wait_for, write_profile
from tests.target.test_watching import recording

SHARED = {"quota": 4, "borrow": "unlimited"}
# One GPU is in use on each node, and the last job needs a whole one.
SCATTERED = {
    "scheduler": "kai",
    "nodes": {"count": 2, "gpus": 4},
    "priorities": {"low": 1, "high": 500},
    "tenants": {"a": SHARED, "b": SHARED},
    "load": [
        {"name": "short", "tenant": "a", "jobs": 1, "gpus": 3, "runtime": "5s"},
        {"name": "stays", "tenant": "a", "priority": "high", "jobs": 2, "start": "2s", "runtime": "9s", "grace": "1s"},
        {"name": "wide", "tenant": "b", "priority": "low", "jobs": 1, "gpus": 4, "start": "8s", "runtime": "1s"},
    ],
}


def test_a_higher_job_that_is_moved_for_a_lower_one_is_no_wrong_preemption(tmp_path):
    outcome = run(tmp_path, SCATTERED)
    assert outcome.code == 0 and outcome.check("preemption_justified")["examined"] == 1
    assert outcome.sql("SELECT preemptor, reason, grounds FROM evictions") == [
        {"preemptor": "wide-0", "reason": "consolidation", "grounds": "move"}
    ]
    assert "wide-0" in stormgpu("explain", outcome.path, outcome.sql("FROM preemptions")[0]["job"]).stdout


def test_each_of_its_programs_is_killed_and_comes_back(tmp_path):
    programs = ["kai-binder", "kai-podgrouper", "kai-scheduler"]
    faults = [
        {"at": f"{2 + 6 * number}s", "kind": "controller-kill", "target": program, "for": "3s"}
        for number, program in enumerate(programs)
    ]
    load = [{"name": "work", "jobs": 36, "pods": 2, "arrival": {"constant": "2/s"}, "runtime": "1s"}]
    outcome = run(tmp_path, {"scheduler": "kai", "nodes": {"count": 8}, "load": load, "faults": faults})
    assert outcome.code == 0
    assert outcome.manifest["timers"]["leader_lease"]["seconds"] == 15
    assert outcome.manifest["components"]["controller-manager"]["settings"]["leader-elect-lease-duration"] == "4s"
    failovers = outcome.sql("SELECT component, failover_s > 1 AS felt FROM failovers WHERE decided_s IS NOT NULL")
    assert failovers == [{"component": program, "felt": True} for program in programs]


def test_on_a_users_cluster_it_needs_leave_to_preempt_leaves_nothing_and_is_recorded(tmp_path):
    """As it ships, KAI marks no victim."""
    stock = "lab.flags.kai-scheduler.update-pod-eviction-condition=false"
    source = write_profile(
        tmp_path,
        scheduler="kai",
        nodes={"count": 1, "gpus": 4},
        tenants={"guest": {"quota": 0, "borrow": "unlimited"}, "owner": {"quota": 4}},
        load=[
            {"name": "borrower", "tenant": "guest", "jobs": 1, "pods": 2, "gpus": 2, "runtime": "6s", "grace": "1s"},
            {"name": "owed", "tenant": "owner", "jobs": 1, "gpus": 4, "start": "3s", "runtime": "1s"},
        ],
    )
    cluster = PersistentLab(tmp_path, source, "--set", stock)
    try:
        context = cluster.context(tmp_path, {"token": cluster.account("kai", source, "--allow-preemption")})
        refused = stormgpu("run", source, "--yes", "--out", tmp_path / "refused", *context)
        assert refused.returncode == 2 and "--allow-preemption" in refused.stderr
        (folder := tmp_path / "watcher").mkdir()
        watcher = cluster.context(folder, {"token": cluster.account("watcher", "--print-rbac", command="record")})
        before = cluster.listing()
        with recording(folder, *watcher) as recorder:
            outcome = run(tmp_path, source, "--yes", "--allow-preemption", *context)
            assert cluster.listing() == before
            theirs = job("theirs", 1, **{"kai.scheduler/queue": "missing"})
            theirs["spec"]["template"]["spec"]["schedulerName"] = "kai-scheduler"
            cluster.create(theirs)
            wait_for(lambda: cluster.get("/apis/scheduling.run.ai/v2alpha2/podgroups")["items"])
            recorder.go_on(3)
            recorder.stop()
    finally:
        cluster.close()
    assert outcome.code == 0
    assert outcome.sql("SELECT job, preemptor, reason FROM preemptions") == [
        {"job": "borrower-0", "preemptor": "owed-0", "reason": "reclaim"}
    ]
    assert "reclaim" in outcome.manifest["components"]["kai-scheduler"]["config"]["actions"]
    assert recorder.checked({"starvation": {"max": "1h"}})[0] == 0
    assert recorder.sql("SELECT reason FROM preemptions") == [{"reason": "reclaim"}]
    assert recorder.sql("SELECT tenant, state FROM jobs WHERE job = 'default/theirs'") == [
        {"tenant": "missing", "state": "pending"}
    ]


def test_jobs_go_through_a_sites_queues(tmp_path):
    outcome = run(tmp_path, site.profile(tmp_path, "kai"))
    assert outcome.code == 0 and outcome.check("quota_respected")["examined"], outcome
    assert outcome.sql("SELECT peak_gpus FROM tenant_usage WHERE tenant = 'maps'") == [{"peak_gpus": 12}]
    assert outcome.sql("SELECT DISTINCT reason FROM preemptions") == [{"reason": "reclaim"}]
