"""Which bindings count against a node, and against which size of it. Each node has a story of its own."""

import pytest

from tests.judge.history import GPU, Node, Pod, Thing, asking, column
from tests.judge.queues import DRIVER, Claim
from tests.judge.standings import OURS, share, standings


def nodes(h, *names):
    return [Node(h, name, 8) for name in names]


def by_hand(h, at, node, gpus):
    """Someone else's pod that names its node itself."""
    return Pod(h, at, "team", f"on-{node}", gpus, {}, asking(gpus) | {"nodeName": node})


@pytest.mark.parametrize(("shared", "also"), [(True, {}), (False, {"theirs-by-hand": "fail", "turned-away": "fail"})])
def test_on_a_users_cluster_others_may_name_a_node_and_count_only_if_it_takes_them(h, shared, also):
    if shared:
        share(h)
    nodes(h, "theirs-by-hand", "theirs-scheduled", "ours-by-hand", "turned-away", "taken", "still-starting")
    by_hand(h, 5, "theirs-by-hand", 9).run(5, "theirs-by-hand")
    Pod(h, 5, "team", "big", 9, {}).run(5, "theirs-scheduled")
    h.ran("big", 5, gpus=9, tenant=OURS, node="ours-by-hand", spec={"nodeName": "ours-by-hand"})
    by_hand(h, 5, "turned-away", 8)
    by_hand(h, 5, "taken", 8).run(5, "taken")
    Pod(h, 5, "team", "slow", 8, {}).bind(5, "still-starting")
    for node in ("turned-away", "taken", "still-starting"):
        h.ran(f"next-on-{node}", 20, tenant=OURS, node=node)
    always = dict.fromkeys(["theirs-scheduled", "ours-by-hand", "taken", "still-starting"], "fail")
    assert standings(h.only("gpu_overcommit")) == always | also


def test_a_job_that_is_to_bypass_the_scheduler_is_excused_only_for_a_node_that_it_named(h):
    nodes(h, "named", "scheduled")
    h.ran("x", 5, gpus=9, node="named", bypass="scheduler", spec={"nodeName": "named"})
    h.ran("y", 5, gpus=9, node="scheduled", bypass="scheduler")
    assert standings(h.only("gpu_overcommit")) == {"named": "excused", "scheduled": "fail"}


def test_a_binding_is_held_to_what_its_node_offered_then(h):
    for node in nodes(h, "grows-later", "grows-just-after"):
        node.offer(0, 4).offer(50, 8)
    h.ran("early", 10, gpus=8, node="grows-later")
    h.ran("racing", 49, gpus=8, node="grows-just-after")
    assert column(h.only("gpu_overcommit"), "node", "offered") == [("grows-later", 4)]


def test_a_violation_names_only_the_pods_that_then_held_that_resource_there(h):
    h.ran("ended", 1, until=2)
    h.ran("cpu-only", 3, gpus=0, cpu_milli=1000)
    h.ran("holder", 4, gpus=8, cpu_milli=1000)
    h.ran("intruder", 10, until=15)
    h.ran("later", 20)
    assert column(h.only("gpu_overcommit"), "t_s", "pods") == [(10, "holder-0 intruder-0"), (20, "holder-0 later-0")]


def test_in_a_gap_only_the_full_size_of_a_node_is_certain(h):
    for node in nodes(h, "before-the-gap", "in-the-gap", "past-its-full-size", "after-the-gap"):
        node.offer(5, 4)
    h.gap("Node", 20, 30)
    h.ran("w", 10, gpus=8, node="before-the-gap")
    h.ran("x", 25, gpus=8, node="in-the-gap")
    h.ran("y", 25, gpus=9, node="past-its-full-size")
    h.ran("z", 40, gpus=8, node="after-the-gap")
    assert standings(h.only("gpu_overcommit")) == {
        "before-the-gap": "fail",
        "in-the-gap": "unjudged",
        "past-its-full-size": "fail",
        "after-the-gap": "fail",
    }


def test_an_extender_explains_only_an_extended_resource_that_a_known_node_does_not_advertise(h):
    share(h)
    nodes(h, "unadvertised", "built-in")
    Node(h, "advertised", 8).patch(0, status={"allocatable": {"example.com/nic": "1"}})
    for node in ("unadvertised", "advertised", "unknown"):
        Pod(h, 5, "team", node, 0, {}, asking(**{"example.com/nic": 2})).run(5, node)
    Pod(h, 5, "team", "huge", 0, {}, asking(**{"hugepages-2Mi": "2Mi"})).run(5, "built-in")
    assert standings(h.only("gpu_overcommit")) == {
        "unadvertised": "excused",
        "advertised": "fail",
        "built-in": "fail",
        "unknown": "unjudged",
    }


def test_where_gpus_are_claimed_a_node_with_no_slice_has_none_even_on_a_users_cluster(d):
    share(d)
    Node(d, "bare", 0)
    d.claiming("x", 5, 1).run(5, "bare")
    assert standings(d.only("gpu_overcommit")) == {"bare": "fail"}


class TestWhatAPodTakes:
    def test_gpus_that_it_requests_and_gpus_that_it_claims_add_up(self, d):
        d.ran("x", 5, spec=asking(1) | {"resourceClaims": [{"resourceClaimTemplateName": "gpus-2"}]})
        assert d.sql(f"SELECT sum(quantity), max(used) FROM bindings WHERE resource = '{GPU}'") == [(3, 3)]

    def test_a_share_of_a_gpu_takes_no_gpu(self, d):
        d.holding("whole", 1, 0)
        pod = d.claiming("sharing", 2, 1)
        Claim(pod, 2, 1).allocate(2, 1, shareID="1")
        pod.run(2)
        results = [{"driver": DRIVER, "pool": "n0", "device": "gpu-1", "shareID": "2"}]
        Thing(d, 3, "ResourceClaim", "team", "of-no-pod", status={"allocation": {"devices": {"results": results}}})
        assert d.sql("SELECT job, resource FROM bindings ORDER BY ALL") == [
            ("sharing", "pods"),
            ("whole", GPU),
            ("whole", "pods"),
        ]
