"""Ways to break a scheduler's configuration, each for a scenario that otherwise passes there."""

import json

import pytest

from stormgpu.lab.addons import installed
from stormgpu.spec.profile import LabSettings
from tests.program import stormgpu

VOLCANO_WITH = "volcano.config={actions: allocate, tiers: [{plugins: [{name: %s}, {name: predicates}]}]}"

# The scheduler, the check that must notice, and what is set.
CASES = {
    "opportunistic": ("kube", "queue_wait", "priorities.normal={value: 100, preempts: false}"),
    "gang": ("volcano", "gang_all_or_nothing", VOLCANO_WITH % "priority"),
    "priority-order": ("volcano", "priority_order", VOLCANO_WITH % "gang"),
    "namespace-quota": ("kube", "gpus_held", "tenants.team={}"),
    "priority-rbac": ("kube", "outcome", "tenants.intern.priorities=null"),
    "queue-visibility": ("kube", "reports_agree", "lab.flags.scheduler.disabled-metrics=scheduler_pending_pods"),
    "controller-ha": ("kube", "failover_time", "lab.replicas.scheduler=1"),
    "contiguous-gpus": ("kube", "queue_wait", "kube=null"),
    "foreign-workloads": ("kueue", "not-promised-twice", "kueue.topology_aware=false"),
    "cross-namespace": ("kube", "wait_ratio", "tenants.noisy={}"),
    "opportunistic-fair-share": ("kueue", "fairness", "kueue.fair_sharing=false"),
    "admission-aging": ("kueue", "starvation", "load.background.tenant=serving"),
    "capacity-remainder": ("kube", "outcome", "load.pods.memory=4GB"),
    "hpa-scale-up": ("kube", "replicas", "services.model.autoscale.behavior={scaleUp: {selectPolicy: Disabled}}"),
}
# The protections of the workload-management cases, which every scheduler can be given.
PROTECTIONS = [
    ("protect-a-class", "queue_wait", "classes.critical.floor=null"),
    ("batch-window", "deadlines_met", "classes.batch.windows=null"),
    ("caps-and-guards", "jobs_running", "classes.sweep.concurrency=null"),
    ("caps-and-guards", "cost", "classes.runaway.time_limit=null"),
    ("pipeline", "stages-in-order", "load.train.after=null"),
    ("serving-under-storm", "probe_latency", "classes.serving.floor=null"),
]


def assert_it_fails(folder, scenario, *case):
    scheduler, check, broken = case or CASES[scenario]
    if scheduler == "volcano" and not installed("volcano", LabSettings().version_of("volcano")):
        pytest.skip("Volcano is absent: run `stormgpu lab install volcano`")
    done = stormgpu("suite", "--only", scenario, "--scheduler", scheduler, "--set", broken, "--out", folder / "suite")
    assert done.returncode == 1, done.stderr + done.stdout
    [cell] = json.loads((folder / "suite" / "suite.json").read_text())["cells"]
    assert check in {each["check"].split()[0] for each in cell["figures"] if each["verdict"] == "fail"}, cell
