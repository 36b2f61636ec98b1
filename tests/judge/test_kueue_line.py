"""Why a job that Kueue has not admitted is waiting at the end, and since when it need not have."""

from datetime import UTC, datetime

import pytest

from tests.judge.flavors import flavor, group, queue_of
from tests.judge.history import STARTED_AT, Node, Thing, asking

NO_ROOM, TOO_LARGE = "its quota has no room for it", "it asks for more than its queue can ever have"
BEHIND, UNSUITED = "a job ahead of it in a strict queue is waiting", "no flavor of its queue suits it"
TAINT = {"key": "reserved", "effect": "NoSchedule"}
WITHIN_QUEUE, IN_COHORT = {"withinClusterQueue": "LowerPriority"}, {"reclaimWithinCohort": "Any"}


def waiting(k, *columns):
    rows = k.sql(f"SELECT job, {', '.join(columns)} FROM waiting_jobs")
    return {job: tuple(rest) if rest[1:] else rest[0] for job, *rest in rows}


def held_back(k):
    """For each waiting job, its obstacle, or else since when it has had room."""
    return {job: obstacle or since_s for job, (obstacle, since_s) in waiting(k, "obstacle", "since_s").items()}


def half_full(k, tenant, **options):
    """A queue by itself, in which a job of low priority holds four GPUs of eight."""
    k.queue(tenant, 8, cohort=None, **options)
    k.job(f"running-{tenant}", tenant=tenant, gpus=4, priority="low").start(1)


class TestStages:
    def backing_off(self, k, name, until):
        requeue = {"requeueAt": datetime.fromtimestamp(STARTED_AT + until, UTC).isoformat()}
        status = {"requeueState": requeue, "conditions": [{"type": "Requeued", "status": "False"}]}
        return k.job(name).workload.reserve(1).evict(5).patch(5, status=status).release(5)

    def test_a_job_with_quota_waits_only_for_its_checks_or_its_eviction(self, k):
        k.queue("a", 64)
        k.job("checked").workload.reserve(1).answer(7, "Ready")
        k.job("unanswered").workload.reserve(1).answer(1, "Pending")
        k.job("evicted").workload.reserve(1).evict(5)
        admitted = k.job("admitted", gpus=9)
        admitted.workload.reserve(1).admit(1)
        admitted.pod(1).unschedulable(1)
        assert held_back(k) == {
            "checked": 7,
            "unanswered": "an admission check has not passed it",
            "evicted": "it is being evicted",
            "admitted": "no node could ever take it",
        }

    def test_a_job_is_owed_its_place_in_line_once_its_backoff_is_over(self, k):
        k.queue("a", 64)
        self.backing_off(k, "overdue", until=30)
        self.backing_off(k, "not-yet", until=500)
        self.backing_off(k, "back-in", until=30).reserve(30).answer(30, "Pending")
        assert held_back(k) == {
            "overdue": 30,
            "not-yet": "it is backing off, or was turned down",
            "back-in": "an admission check has not passed it",
        }

    def test_a_wait_begins_anew_with_an_eviction_or_another_request(self, k):
        k.queue("a", 64)
        k.job("labelled", 5).workload.patch(40, metadata={"labels": {"team": "blue"}})
        k.job("promoted", 5).workload.patch(40, spec={"priority": 9})
        k.job("evicted", 5).workload.reserve(6).evict(20).release(22)
        assert waiting(k, "asked_s") == {"labelled": 5, "promoted": 40, "evicted": 22}

    def test_a_workload_that_vanished_in_a_gap_is_owed_a_successor_and_no_admission(self, k):
        k.queue("a", 64)
        k.job("in-line").workload.gone(15)
        k.job("reserved").workload.reserve(1).gone(15)
        k.gap("Workload", 10, 20)
        assert waiting(k, "problem", "since_s") == dict.fromkeys(
            ["in-line", "reserved"], ("it was not queued again", 20)
        )


class TestQueues:
    def test_a_queue_that_is_closed_to_a_job_leaves_it_no_hope(self, k):
        k.queue("open", 8)
        k.queue("deleted", 8).gone(10)
        k.queue("deleting", 8).patch(10, metadata={"deletionTimestamp": "2026-01-01T00:00:10Z"})
        k.queue("choosy", 8, namespaceSelector={"matchLabels": {"team": "blue"}})
        k.queue("stopped", 8)
        k.local_queues["stopped"].patch(10, spec={"stopPolicy": "Hold"})
        for tenant in ("open", "deleted", "deleting", "choosy", "stopped", "queueless"):
            k.job(tenant, 20, tenant=tenant)
        k.job("uncovered", 20, tenant="open", memory_bytes=1)
        assert waiting(k, "obstacle", "hopeless") == {
            "open": (None, False),
            "deleted": ("its ClusterQueue is not active", True),
            "deleting": ("its ClusterQueue is not active", True),
            "choosy": ("its ClusterQueue does not take its namespace", True),
            "stopped": ("its LocalQueue is stopped, or is not there", True),
            "queueless": ("its LocalQueue is stopped, or is not there", True),
            "uncovered": ("its ClusterQueue does not cover a resource that it asks for", True),
        }

    def test_admission_is_owed_from_when_the_queue_opened_to_the_job(self, k):
        k.queue("resumed", 8)
        k.local_queues["resumed"].patch(10, spec={"stopPolicy": "Hold"}).patch(30, spec={"stopPolicy": "None"})
        k.queue("by-label", 8, namespaceSelector={"matchLabels": {"team": "blue"}})
        k.queue("by-name", 8, namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": "storm-by-name"}})
        for name in ("storm-by-label", "storm-by-name"):
            space = Thing(k, 0, "Namespace", None, name, metadata={"labels": {"kubernetes.io/metadata.name": name}})
            space.patch(40, metadata={"labels": {"team": "blue"}})
        for tenant in ("resumed", "by-label", "by-name"):
            k.job(tenant, 5, tenant=tenant)
        assert held_back(k) == {"resumed": 30, "by-label": 40, "by-name": 5}

    def test_without_local_queues_in_the_capture_an_edit_of_one_leaves_only_its_tenant_in_doubt(self, k):
        k.manifest["watched"].remove("LocalQueue")
        for tenant in ("edited", "bystander"):
            k.queue(tenant, 8)
            k.job(tenant, tenant=tenant)
        k.changes = [change for change in k.changes if change[1].kind != "LocalQueue"]
        k.edit(10, "delete", "LocalQueue/jobs", tenant="edited")
        k.edit(10, "create", "ConfigMap/note", tenant="bystander")
        assert waiting(k, "obstacle", "unjudged") == {
            "edited": (None, "its LocalQueue was edited, and this run did not capture those"),
            "bystander": (None, None),
        }


class TestRoom:
    def test_a_job_needs_room_for_the_least_that_it_can_run_with(self, k):
        half_full(k, "a")
        k.job("fits", 5, gpus=4)
        k.job("elastic", 5, pods=8, min_pods=4)
        k.job("rigid", 5, pods=8)
        k.job("too-large", 5, pods=9)
        assert waiting(k, "stage", "obstacle", "hopeless") == {
            "fits": ("queue", None, False),
            "elastic": ("queue", None, False),
            "rigid": ("queue", NO_ROOM, False),
            "too-large": ("queue", TOO_LARGE, True),
        }

    def test_room_dates_from_when_another_job_left(self, k):
        k.queue("a", 8)
        k.job("first", gpus=6).start(1).succeed(30)
        k.job("small", 5, gpus=2)
        k.job("large", 5, gpus=3)
        assert held_back(k) == {"small": 5, "large": 30}

    def test_only_the_last_quota_counts(self, k):
        for tenant, (before, after) in {"raised": (2, 8), "lowered": (8, 2)}.items():
            k.queue(tenant, before, cohort=None)
            k.queue(tenant, after, cohort=None, at=30)
            k.job(tenant, 5, tenant=tenant, gpus=4)
        assert held_back(k) == {"raised": 30, "lowered": TOO_LARGE}

    def test_a_claimed_device_needs_no_quota(self, k):
        k.queue("a", 8)
        devices = {"requests": [{"exactly": {"deviceClassName": "nic.example.com", "count": 1}}]}
        Thing(k, 0, "ResourceClaimTemplate", "storm-a", "nic", spec={"spec": {"devices": devices}})
        k.job("x", 5, spec={"resourceClaims": [{"resourceClaimTemplateName": "nic"}]})
        assert held_back(k) == {"x": 5}


class TestFlavors:
    def test_a_flavor_suits_a_job_by_its_last_taints_and_labels(self, k):
        flavor(k, "tainted").patch(30, spec={"nodeTaints": [TAINT]})
        flavor(k, "untainted", nodeTaints=[TAINT]).patch(30, spec={"nodeTaints": None})
        flavor(k, "discouraged", nodeTaints=[TAINT | {"effect": "PreferNoSchedule"}])
        flavor(k, "elsewhere", nodeLabels={"zone": "b"})
        flavor(k, "touched").patch(30, metadata={"labels": {"team": "blue"}})
        flavor(k, "remade").gone(20)
        Thing(k, 30, "ResourceFlavor", None, "remade", spec={})
        for name in ("tainted", "untainted", "discouraged", "elsewhere", "touched", "remade"):
            queue_of(k, name, group(**{name: 8}))
            k.job(name, 5, tenant=name, spec={"nodeSelector": {"zone": "a"}})
        assert held_back(k) == {
            "tainted": UNSUITED,
            "untainted": 30,
            "discouraged": 5,
            "elsewhere": UNSUITED,
            "touched": 5,
            "remade": 30,
        }

    def test_a_job_may_take_any_flavor_that_its_own_queue_lists(self, k):
        flavor(k, "spare")
        queue_of(k, "both", group(gpu=4, spare=8))
        queue_of(k, "one", group(gpu=4))
        k.job("running", tenant="one", gpus=8).start(1)
        k.job("both", 5, tenant="both")
        k.job("one", 5, tenant="one")
        assert held_back(k) == {"both": 5, "one": NO_ROOM}

    def test_the_flavor_of_its_gpus_says_whether_a_job_must_find_nodes_too(self, k):
        flavor(k, "cores")
        k.flavor.patch(0, spec={"topologyName": "hosts"})
        queue_of(k, "a", group("cpu", cores=4), group(gpu=64))
        k.job("fits", 5, gpus=8, cpu_milli=1000)
        k.job("wider-than-a-node", 5, gpus=9, cpu_milli=1000)
        k.job("too-many-cores", 5, cpu_milli=5000)
        assert held_back(k) == {
            "fits": 5,
            "wider-than-a-node": "no node could ever take it",
            "too-many-cores": TOO_LARGE,
        }

    @pytest.mark.parametrize("captured", [True, False])
    def test_a_node_outside_every_rack_is_no_part_of_a_topology_of_racks(self, k, captured):
        if captured:
            Thing(k, 0, "Topology", None, "racks", spec={"levels": [{"nodeLabel": "stormgpu.io/rack"}]})
        k.flavor.patch(0, spec={"topologyName": "racks"})
        Node(k, "racked", 4, rack="r0")
        k.queue("a", 64)
        k.job("small", 5, gpus=4, topology=None if captured else "rack")
        k.job("large", 5, gpus=8)
        assert held_back(k) == {"small": 5, "large": "no node could ever take it"}


class TestPodSets:
    def with_sets(self, k, name, tenant, *specs, gpus=4):
        job = k.job(name, 5, tenant=tenant, gpus=gpus)
        sets = [{"name": f"s{n}", "count": 1, "template": {"spec": job.spec() | spec}} for n, spec in enumerate(specs)]
        job.workload.patch(5, spec={"podSets": sets})

    def test_sets_that_might_each_take_a_flavor_of_their_own_are_not_judged(self, k):
        for zone in ("east", "west"):
            flavor(k, zone, nodeLabels={"zone": zone})
        queue_of(k, "two", group(east=4, west=4), cohort=None)
        queue_of(k, "one", group(east=4), cohort=None)
        self.with_sets(k, "split-by-size", "two", {}, {})
        self.with_sets(k, "split-by-zone", "two", *({"nodeSelector": {"zone": zone}} for zone in ("east", "west")))
        self.with_sets(k, "fits-one-flavor", "two", {}, {}, gpus=2)
        self.with_sets(k, "one-set", "two", {}, gpus=8)
        self.with_sets(k, "one-flavor", "one", {}, {})
        doubt = "its pod sets fit no one flavor, and might fit several"
        assert waiting(k, "unjudged") == {
            "split-by-size": doubt,
            "split-by-zone": doubt,
            "fits-one-flavor": None,
            "one-set": None,
            "one-flavor": None,
        }

    def test_a_flavor_need_suit_only_the_sets_that_ask_for_its_resources(self, k):
        flavor(k, "cores")
        k.flavor.patch(0, spec={"nodeTaints": [TAINT]})
        queue_of(k, "a", group("cpu", cores=8), group(gpu=8))
        launcher, tolerant = asking(cpu=1), {"tolerations": [{"operator": "Exists"}]}
        self.with_sets(k, "tolerant-workers", "a", launcher, tolerant)
        self.with_sets(k, "tolerant-launcher", "a", launcher | tolerant, {})
        assert held_back(k) == {"tolerant-workers": 5, "tolerant-launcher": UNSUITED}

    def test_a_workload_without_any_is_not_judged(self, k):
        k.queue("a", 8)
        self.with_sets(k, "x", "a")
        assert waiting(k, "unjudged") == {"x": "its Workload has no pod sets"}


class TestOrder:
    def test_a_higher_priority_holds_others_up_only_in_a_strict_queue(self, k):
        for tenant, strict in {"strict": True, "lax": False}.items():
            half_full(k, tenant, strict=strict)
            k.job(f"{tenant}-low", 5, tenant=tenant, priority="low")
            k.job(f"{tenant}-high", 10, tenant=tenant, priority="high", gpus=8)
        assert held_back(k) == {"strict-low": BEHIND, "strict-high": NO_ROOM, "lax-low": 5, "lax-high": NO_ROOM}

    def test_only_an_older_equal_that_does_not_fit_holds_a_job_up(self, k):
        others = {
            "older": {"due": 5, "gpus": 8, "priority": "high"},
            "younger": {"due": 20, "gpus": 8, "priority": "high"},
            "lower": {"due": 5, "gpus": 8, "priority": "low"},
            "fitting": {"due": 5, "gpus": 2, "priority": "high"},
        }
        for tenant, other in others.items():
            half_full(k, tenant, strict=True)
            k.job(tenant, tenant=tenant, **other)
            k.job(f"beside-{tenant}", 10, tenant=tenant, priority="high")
        assert held_back(k) == {
            "older": NO_ROOM,
            "beside-older": BEHIND,
            "younger": NO_ROOM,
            "beside-younger": 10,
            "lower": BEHIND,
            "beside-lower": 10,
            "fitting": 5,
            "beside-fitting": 10,
        }


class TestTheRightToPreempt:
    def test_in_its_queue_a_job_needs_the_policy_a_higher_priority_and_its_turn(self, k):
        half_full(k, "a", preemption=WITHIN_QUEUE)
        half_full(k, "never", preemption={"withinClusterQueue": "Never"})
        half_full(k, "strict", preemption=WITHIN_QUEUE, strict=True)
        k.job("higher", 10, gpus=8, priority="high")
        k.job("equal", 10, gpus=8, priority="low")
        k.job("fits-anyway", 10, priority="high")
        k.job("forbidden", 10, tenant="never", gpus=8, priority="high")
        k.job("head", 10, tenant="strict", gpus=8, priority="high")
        k.job("behind", 20, tenant="strict", gpus=6, priority="high")
        assert {job: at for job, at in waiting(k, "preempt_s").items() if at} == {"higher": 10, "head": 10}

    def test_a_job_that_would_have_to_borrow_has_none(self, k):
        k.queue("a", 4, preemption=WITHIN_QUEUE)
        k.queue("b", 4)
        k.job("running", gpus=8, priority="low").start(1)
        k.job("within-nominal", 10, gpus=4, priority="high")
        k.job("borrowing", 10, gpus=5, priority="high")
        assert waiting(k, "preempt_s") == {"within-nominal": 10, "borrowing": None}

    def test_a_queue_reclaims_by_its_policy_and_only_up_to_its_nominal_quota(self, k):
        k.queue("a", 4, preemption=IN_COHORT)
        k.queue("meek", 2, preemption={"reclaimWithinCohort": "Never"})
        k.queue("guest", 0)
        k.job("done", gpus=4).start(1).succeed(3)
        k.job("own", gpus=1).start(4)
        k.job("guest", tenant="guest", gpus=5).start(4)
        k.job("within-nominal", 10, gpus=3)
        k.job("borrowing", 10, gpus=4)
        k.job("forbidden", 10, tenant="meek")
        assert waiting(k, "preempt_s") == {"within-nominal": 10, "borrowing": None, "forbidden": None}
