"""Who competes in `fairness`, when, and by what weight."""

from pytest import approx

from stormgpu.rundir.manifest import Recorded, UsersCluster
from stormgpu.spec.policies import Tenant
from stormgpu.spec.site import Site
from tests.judge.history import Pod, column


def shares(h, **options):
    """What each got of its due. No index is as high as this limit, so all who competed are listed."""
    return dict(column(h.only("fairness", min=2, **options), "tenant", "of_equal_share"))


def compete(h, since=0):
    """Tenant a holds 6 GPUs and b holds 2, and each wants a whole node more."""
    for node, tenant, gpus in (("n0", "a", 6), ("n1", "b", 2)):
        h.ran(f"{tenant}-runs", since, gpus=gpus, tenant=tenant, node=node)
        h.waiting(f"{tenant}-waits", since, gpus=8, tenant=tenant)


def test_a_weight_is_the_profiles_or_else_the_queues(k):
    for node, tenant, gpus, weight in (("n0", "a", 6, "3"), ("n1", "b", 2, "5")):
        k.queue(tenant, 16, fairSharing={"weight": weight})
        k.job(f"{tenant}-runs", gpus=gpus, tenant=tenant).start(0, node)
        k.job(f"{tenant}-waits", gpus=8, tenant=tenant)
    k.tenants["b"] = Tenant(weight=1)
    assert shares(k) == {"a": 1, "b": 1}


def test_the_namespaces_of_a_recording_compete_as_equals(h):
    cluster = UsersCluster(site=Site(context="c"), server="", identity="")
    h.manifest = {"cluster": cluster, "recording": Recorded(schedulers=["kube"])}
    for node, namespace, gpus in (("n0", "ml", 6), ("n1", "research", 2)):
        Pod(h, 1, namespace, "runs", gpus, {}).run(1, node)
        Pod(h, 1, namespace, "waits", 8, {}).unschedulable(1)
    assert shares(h) == {"ml": 1.5, "research": 0.5}


def test_time_in_which_nobody_waits_does_not_dilute_an_unfair_contest(h):
    h.ran("a-earlier", until=50, gpus=8)
    h.ran("b-earlier", until=50, gpus=8, tenant="b", node="n1")
    compete(h, since=50)
    assert shares(h) == {"a": 1.5, "b": 0.5}


def test_tenants_that_were_content_there_for_a_moment_or_asked_the_impossible_do_not_compete(h):
    compete(h)
    h.ran("modest", tenant="modest")
    h.waiting("fleeting", 99.5, gpus=8, tenant="fleeting")
    h.waiting("too-large", gpus=9, tenant="hopeless")
    assert shares(h) == approx({"a": 1.5, "b": 0.5}, abs=0.01)


def test_a_tenant_that_waited_only_in_another_phase_does_not_compete_in_this_one(h):
    compete(h)
    h.ran("modest", start=20, tenant="modest")
    h.fault("partition", "kube-scheduler-0", 50, 60)
    assert shares(h, phase="during") == {"a": 1.5, "b": 0.5}
    assert shares(h, phase="before").keys() == {"a", "b", "modest"}


def test_a_job_of_no_tenant_is_no_competitor(h):
    compete(h)
    h.fault("partition", "kube-scheduler-0", 50, 60)
    Pod(h, 30, "default", "stranger", 2, {}).run(30)
    assert shares(h) == {"a": 1.5, "b": 0.5}
