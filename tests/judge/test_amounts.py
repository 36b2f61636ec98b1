"""What a pod asks for, what a node has, and what a tenant's quota is."""

from tests.judge.history import GPU, Node, Thing


def container(cpu, **more):
    return {"resources": {"requests": {"cpu": str(cpu)}}, **more}


def test_a_pod_asks_for_what_the_scheduler_counts(h):
    two = {"containers": [container(1), container(2)]}
    sidecar = container(4, restartPolicy="Always")
    specs = {
        "containers": (two, 3),
        "small-init": (two | {"initContainers": [container(2)]}, 3),
        "large-init": (two | {"initContainers": [container(8)]}, 8),
        "sidecar": (two | {"initContainers": [sidecar]}, 7),
        "init-after-sidecar": (two | {"initContainers": [sidecar, container(8)]}, 12),
        "init-before-sidecar": (two | {"initContainers": [container(8), sidecar]}, 8),
        "overhead": (two | {"overhead": {"cpu": "2"}}, 5),
        "of-the-whole-pod": (two | {"resources": {"requests": {"cpu": "6"}}}, 6),
        "only-a-limit": ({"containers": [{"resources": {"limits": {"cpu": "2"}}}]}, 2),
        "nothing": ({"containers": [container(0)]}, None),
    }
    for name, (spec, _) in specs.items():
        h.job(name, spec=spec)
    asked = h.sql("SELECT job, quantity FROM job_specs LEFT JOIN (FROM demands WHERE resource = 'cpu') USING (shape)")
    assert dict(asked) == {name: cores for name, (_, cores) in specs.items()}


def test_a_job_that_was_made_again_asks_for_what_its_last_object_does(h):
    h.job("once", pods=2)
    again = h.job("again", pods=2)
    again.object.gone(5)
    again.size = 3
    again.appear(10)
    assert h.sql("SELECT job, pods, declared FROM pod_sets ORDER BY job") == [("again", 3, True), ("once", 2, True)]


def test_a_node_has_the_most_gpus_that_it_ever_had(h):
    h.nodes["n0"].offer(10, 7)
    h.nodes["n1"].patch(10, status={"capacity": {GPU: "4"}}).offer(10, 4)
    Node(h, "cpu-only", 0)
    assert h.sql("SELECT node, gpus FROM nodes ORDER BY node") == [("cpu-only", 0), ("n0", 8), ("n1", 8)]


def test_a_deleted_node_is_not_ready_and_a_mere_preference_closes_no_node(h):
    h.nodes["n0"].gone(10)
    h.nodes["n1"].taint(10, "PreferNoSchedule")
    Node(h, "tainted", 8).taint(10, "NoSchedule")
    assert h.sql("SELECT node, ready, schedulable FROM node_states WHERE to_s IS NULL ORDER BY node") == [
        ("n0", False, False),
        ("n1", True, True),
        ("tainted", True, False),
    ]


class TestATenantsQuota:
    QUERY = "SELECT tenant, quota, nominal, used FROM quotas ORDER BY tenant"

    def test_without_queues_it_is_the_gpus_of_a_resource_quota_that_binds_every_pod(self, h):
        h.quota(4, used=1).patch(0, status={"hard": {"cpu": "64"}})
        status = {"hard": {f"requests.{GPU}": "2"}}
        Thing(h, 0, "ResourceQuota", "storm-a", "scoped", spec={"scopes": ["Terminating"]}, status=status)
        assert set(h.sql(self.QUERY)) == {("a", 4, 4, 1)}

    def test_with_queues_it_is_the_queues_with_what_that_may_borrow(self, k):
        k.quota(2)
        k.queue("a", 4, borrow=2)
        k.queue("b", 4)
        assert k.sql(self.QUERY) == [("a", 6, 4, 0), ("b", None, 4, 0)]
