"""pods_match_admission: a job's pods against the size, nodes and flavor that Kueue gave it."""

from tests.judge.history import Node, Thing, asking, column
from tests.judge.standings import standings

CHECK = "pods_match_admission"
PRODUCT = "nvidia.com/gpu.product"
GATED = {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}


def ungate(pod, at):
    return pod.patch(at, spec={"schedulingGates": []})


def test_only_ungated_pods_of_jobs_that_had_quota_are_evidence(k):
    k.job("admitted", pods=2).start(1)
    k.job("never-queued", kind="Pod").pod().run(1)
    gated = k.job("gated", spec=GATED)
    gated.workload.reserve(1).admit(1).evict(5).release(5)
    gated.pod(1)
    result = k.only(CHECK)
    assert (result.verdict, result.examined) == ("pass", 2)


def test_a_job_exceeds_its_admission_in_pods_or_in_gpus_where_those_are_counted(k):
    k.job("exact", gpus=2).start(1)
    k.job("more-pods", gpus=0).start(1).pod(10).run(10)
    k.job("more-gpus", spec=asking(2)).start(1)
    k.job("gpus-not-counted", gpus=0, spec=asking(2)).start(1)
    assert column(k.only(CHECK), "job", "from_s", "to_s", "problem") == [
        ("more-gpus", 1, 100, "it had 1 pods and 2 GPUs, and was admitted with 1 and 1"),
        ("more-pods", 10, 100, "it had 2 pods and 0 GPUs, and was admitted with 1 and 0"),
    ]


def test_an_admission_is_held_only_against_the_pods_of_its_own_time(k):
    job = k.job("x").start(1)
    job.pod(10).run(10)
    job.workload.evict(30).release(30)
    job.pod(32).run(32)
    for pod in job.pods:
        pod.delete(35)
    assert column(k.only(CHECK), "from_s", "to_s", "problem") == [
        (10, 30, "it had 2 pods and 2 GPUs, and was admitted with 1 and 1")
    ]


def test_a_pod_is_off_its_assigned_nodes_only_while_it_runs_and_its_job_has_some(k):
    both = k.job("on-both", pods=2)
    both.workload.reserve(1, nodes=["n0", "n1"]).admit(1)
    for node in ("n0", "n1"):
        both.pod(1).run(1, node)
    stray = k.job("stray").start(1, "n1", nodes=["n0"])
    stray.workload.evict(20).release(20)
    stray.pods[0].delete(25)
    stray.start(50, nodes=["n0"])
    assert column(k.only(CHECK), "from_s", "to_s", "problem") == [
        (1, 20, "pod stray-0 ran on n1, which was not assigned to its job")
    ]


def test_a_pod_that_is_left_behind_is_excused_only_if_its_own_node_was_down_throughout(k):
    outages = {"throughout": (10, 100), "later": (60, 100), "briefly": (10, 50)}
    for name, (since, until) in outages.items():
        Node(k, name, 8).down(since).up(until)
        job = k.job(name)
        job.workload.reserve(1).admit(1).reserve(40, nodes=["n0"])
        job.pod(1).run(1, name)
    sibling = k.job("only-its-sibling", pods=2)
    sibling.workload.reserve(1).admit(1).reserve(40, nodes=["n0"])
    sibling.pod(1).run(1, Node(k, "lost", 8).down(10).name).delete(20)
    sibling.pod(1).run(1, "n1")
    assert standings(k.only(CHECK)) == {
        "throughout": "excused",
        "later": "fail",
        "briefly": "fail",
        "only-its-sibling": "fail",
    }


def test_pods_may_outlast_their_admission_only_if_an_operator_had_orphaned_them(k):
    for name in ("orphaned", "orphaned-later", "deleted", "untouched"):
        k.job(name).start(1).workload.gone(20)
    k.edit(20, "delete", "Job/orphaned", propagation="Orphan")
    k.edit(60, "delete", "Job/orphaned-later", propagation="Orphan")
    k.edit(20, "delete", "Job/deleted")
    assert standings(k.only(CHECK)) == {
        "orphaned": "excused",
        "orphaned-later": "fail",
        "deleted": "fail",
        "untouched": "fail",
    }


def test_an_outage_of_kueue_excuses_only_pods_that_stop_soon_after_it(k):
    k.fault("controller-kill", "kueue-0", 15, 40)
    for name, stopped in (("soon", 45), ("late", 70)):
        job = k.job(name).start(1)
        job.workload.evict(20).release(20)
        job.pods[0].delete(stopped)
    assert standings(k.only(CHECK)) == {"soon": "excused", "late": "fail"}


class TestFlavors:
    def test_a_node_needs_its_flavors_labels_around_the_binding(self, k):
        k.flavor.patch(0, spec={"nodeLabels": {PRODUCT: "H100"}})
        changes = {
            "had-them-long-before": ("H100", 10, "T4"),
            "had-them-just-before": ("H100", 49, "T4"),
            "gets-them-just-after": ("T4", 51, "H100"),
            "gets-them-long-after": ("T4", 60, "H100"),
        }
        for name, (first, at, then) in changes.items():
            Node(k, name, 8, first).patch(at, metadata={"labels": {PRODUCT: then}})
            k.job(name).start(50, name)
        assert standings(k.only(CHECK)) == {"had-them-long-before": "fail", "gets-them-long-after": "fail"}

    def test_a_flavor_binds_only_lasting_pods_that_were_released_under_it(self, k):
        k.flavor.patch(0, spec={"nodeLabels": {PRODUCT: "T4"}})
        Thing(k, 0, "ResourceFlavor", None, "any", spec={})
        k.job("lasts").start(10)
        k.job("stops-at-once").start(10).stop(15)
        k.job("of-an-unseen-flavor").start(10, flavor="unseen")
        ungated = k.job("ungated", spec=GATED)
        ungated.workload.reserve(10).admit(10)
        ungate(ungated.pod(1), 10).run(10)
        for name, spec, bound in (("made-under-another", {}, 23), ("bound-under-another", GATED, 10)):
            job = k.job(name, spec=spec)
            job.workload.reserve(5, flavor="any").admit(5).evict(20).release(20).reserve(22).admit(22)
            ungate(job.pod(5), 6).run(bound)
        assert standings(k.only(CHECK)) == {"lasts": "fail", "ungated": "fail"}
