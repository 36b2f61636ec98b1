"""Jobs that never start: each is judged, and stays in every figure about waiting."""

import pytest

from stormgpu.rundir.manifest import Timer
from tests.judge.history import GPU, TIMERS, Node, Thing, asking, check, column, outcome

TAINT = {"key": "repair", "effect": "NoSchedule"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def reason(result):
    [tally] = result.excused or result.unjudged
    return tally.reason


def fill(h, until=None, **plan):
    for node in h.nodes:
        h.ran(f"hog-{node}", gpus=8, node=node, until=until, **plan)


def test_a_timeout_with_jobs_never_looked_at_on_an_empty_cluster_fails(h):
    h.manifest["ended"] = "timeout"
    h.ran("first", until=1)
    for at in range(5, 100, 5):
        h.job(f"never{at}", at).pod()
    result = h.judge()["no_stuck_jobs"]
    assert (result.verdict, result.violations, result.unjudged[0].count) == ("fail", 18, 1)


@pytest.mark.parametrize(
    ("room_s", "progress_s", "ended", "expected"),
    [
        (None, None, "timeout", "excused"),
        (98.5, None, "timeout", "excused"),
        (97.5, None, "timeout", "inconclusive"),
        (95, 99, "timeout", "excused"),
        (95, 94, "timeout", "inconclusive"),
        (89, 99, "timeout", "inconclusive"),
        (89, 89.5, "timeout", "fail"),
        (89, 99, "settled", "fail"),
    ],
)
def test_a_wait_at_the_end_is_judged_by_how_long_there_has_been_room(h, room_s, progress_s, ended, expected):
    h.manifest["ended"] = ended
    fill(h, room_s)
    h.waiting("x", 1)
    if progress_s:
        h.ran("other", progress_s, gpus=0)
    assert outcome(h.only("no_stuck_jobs")) == expected


def test_a_slow_scheduler_is_not_excused_for_jobs_that_never_lacked_room(h):
    h.manifest["ended"] = "timeout"
    h.waiting("x", 93)
    h.ran("other", 93, start=99)
    assert outcome(h.only("no_stuck_jobs")) == "inconclusive"


def test_room_counts_from_when_it_was_last_lacking_however_busy_the_node_is(h):
    h.ran("hog", gpus=8, node="n1")
    h.ran("big", gpus=8, until=20)
    for at in range(30, 100, 5):
        h.ran(f"churn{at}", at, until=at + 4, gpus=7)
    h.waiting("x", 1)
    assert column(h.only("no_stuck_jobs"), "job", "since_s") == [("x", 20)]


@pytest.mark.parametrize(
    ("spec", "node", "expected"),
    [
        ({}, {"spec": {"taints": [TAINT]}}, "excused"),
        ({}, {"spec": {"taints": [TAINT | {"effect": "PreferNoSchedule"}]}}, "fail"),
        ({}, {"spec": {"unschedulable": True}}, "excused"),
        ({"tolerations": [{"key": "repair", "operator": "Exists"}]}, {"spec": {"taints": [TAINT]}}, "fail"),
        ({"tolerations": [{"operator": "Exists"}]}, {"spec": {"taints": [TAINT]}}, "fail"),
        ({"tolerations": [{"key": "repair", "value": "x"}]}, {"spec": {"taints": [TAINT]}}, "excused"),
        ({"tolerations": [{"key": "other", "operator": "Exists"}]}, {"spec": {"taints": [TAINT]}}, "excused"),
        ({"tolerations": [{"operator": "Exists", "effect": "NoExecute"}]}, {"spec": {"taints": [TAINT]}}, "excused"),
        ({"nodeSelector": {"zone": "a"}}, {"metadata": {"labels": {"zone": "a"}}}, "fail"),
        ({"nodeSelector": {"zone": "a"}}, {"metadata": {"labels": {"zone": "b"}}}, "excused"),
        ({"affinity": {"podAntiAffinity": {REQUIRED: [{"topologyKey": "x"}]}}}, {}, "inconclusive"),
        ({"affinity": {"podAffinity": {REQUIRED: [{"topologyKey": "x"}]}}}, {}, "inconclusive"),
        ({"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}]}, {}, "inconclusive"),
        ({"topologySpreadConstraints": [{"whenUnsatisfiable": "ScheduleAnyway"}]}, {}, "fail"),
        ({"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}, {}, "inconclusive"),
        ({"volumes": [{"emptyDir": {}}]}, {}, "fail"),
        ({"containers": [asking(1)["containers"][0] | {"ports": [{"hostPort": 80}]}]}, {}, "inconclusive"),
        ({"containers": [asking(1)["containers"][0] | {"ports": [{"containerPort": 80, "hostPort": 0}]}]}, {}, "fail"),
        ({"schedulingGates": [{"name": "example.com/hold"}]}, {}, "excused"),
    ],
)
def test_room_is_on_the_nodes_that_the_pod_itself_allows(h, spec, node, expected):
    h.ran("hog", gpus=8)
    h.nodes["n1"].patch(0, **node)
    h.job("x", 1, spec=spec).pod()
    assert outcome(h.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(
    ("operator", "values", "stuck"),
    [
        ("NotIn", ["4"], 0),
        ("NotIn", ["5"], 1),
        ("Exists", None, 1),
        ("DoesNotExist", None, 0),
        ("Gt", ["3"], 1),
        ("Gt", ["4"], 0),
        ("Lt", ["5"], 1),
        ("Lt", ["4"], 0),
    ],
)
def test_every_operator_of_a_node_affinity_is_followed(h, operator, values, stuck):
    for node in h.nodes.values():
        node.patch(0, metadata={"labels": {"generation": "4"}})
    terms = [{"matchExpressions": [{"key": "generation", "operator": operator, "values": values}]}]
    h.waiting("x", spec={"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}})
    assert h.only("no_stuck_jobs").violations == stuck


@pytest.mark.parametrize(("rack", "expected"), [("r0", "fail"), ("r1", "excused")])
def test_a_pod_that_must_join_its_job_has_room_only_in_that_rack(h, rack, expected):
    h.nodes["n0"].patch(0, metadata={"labels": {"stormgpu.io/rack": "r0"}})
    h.nodes["n1"].patch(0, metadata={"labels": {"stormgpu.io/rack": rack}})
    job = h.job("x", pods=2, gpus=8, topology="rack")
    job.pod().run(1)
    job.pod().unschedulable(1)
    assert outcome(h.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(("resumed_s", "expected"), [(None, "excused"), (20, "fail"), (95, "inconclusive")])
def test_a_suspension_excuses_a_wait_only_while_it_lasts(h, resumed_s, expected):
    job = h.job("x")
    job.object.patch(1, spec={"suspend": True})
    if resumed_s:
        job.object.patch(resumed_s, spec={"suspend": False})
    assert outcome(h.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(
    ("message", "whose", "expected"),
    [
        ("pods is forbidden: no PriorityClass with name gold was found", "x", "excused"),
        ("pods is forbidden: no PriorityClass with name gold was found", "other", "fail"),
        ("pods is forbidden: exceeded quota: gone", "x", "fail"),
        ("pods is forbidden: status unknown for quota: gpus", "x", "fail"),
        ("Internal error occurred", "x", "fail"),
    ],
)
def test_only_a_standing_refusal_of_its_own_pods_excuses_a_job_that_has_none(h, message, whose, expected):
    jobs = {"x": h.job("x"), "other": h.ran("other")}
    about = {"uid": jobs[whose].object.uid}
    Thing(h, 5, "Event", "storm-a", "e", reason="FailedCreate", message=message, involvedObject=about)
    assert outcome(h.only("no_stuck_jobs")) == expected


def test_a_refusal_is_over_once_a_like_pod_is_let_in(h):
    about = {"uid": h.job("x").object.uid}
    Thing(h, 5, "Event", "storm-a", "e", reason="FailedCreate", message="pods is forbidden", involvedObject=about)
    h.ran("like", 30)
    assert outcome(h.only("no_stuck_jobs")) == "fail"


def test_a_bare_pod_that_is_terminating_on_a_lost_node_is_owed_nothing(h):
    h.fault("node-loss", "n0", 20)
    h.nodes["n0"].down(26)
    h.ran("x", kind="Pod").pods[0].evict(31)
    assert h.judge().not_passed() == {}


@pytest.mark.parametrize(("large_due", "stuck"), [(60, ["small"]), (11, []), (5, [])])
def test_in_a_strict_queue_only_a_job_that_may_be_older_holds_another_up(k, large_due, stuck):
    k.queue("a", 8, strict=True)
    k.job("running", gpus=4).start(0)
    k.job("small", 10, gpus=2)
    k.job("large", large_due, gpus=8)
    assert column(k.only("no_stuck_jobs"), "job") == stuck


def test_an_unrelated_edit_does_not_excuse_a_dead_scheduler(h):
    h.ran("early", until=1)
    h.edit(1, "create", "ConfigMap/note")
    h.fault("controller-kill", "kube-scheduler-0", 3)
    h.job("late", 5).pod()
    assert h.judge()["no_stuck_jobs"].verdict == "fail"


@pytest.mark.parametrize(("fault", "expected"), [("kube-scheduler-0", "inconclusive"), ("kube-scheduler-1", "fail")])
def test_only_a_fault_of_the_leader_leaves_a_wait_in_doubt(h, fault, expected):
    h.lead("kube-scheduler-0", 0, 90)
    h.fault("partition", fault, 90, 99)
    h.waiting("x")
    assert outcome(h.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(
    ("flavor", "spec", "expected"),
    [
        ({}, {}, "fail"),
        ({"nodeTaints": [TAINT]}, {}, "excused"),
        ({"nodeTaints": [TAINT], "tolerations": [{"operator": "Exists"}]}, {}, "fail"),
        ({"nodeLabels": {"zone": "a"}}, {"nodeSelector": {"zone": "b"}}, "excused"),
        ({"nodeLabels": {"zone": "a"}}, {"nodeSelector": {"zone": "a", "disk": "ssd"}}, "fail"),
    ],
)
def test_kueue_owes_admission_in_a_flavor_that_suits_the_job(k, flavor, spec, expected):
    k.queue("a", 8)
    k.flavor.patch(0, spec=flavor)
    k.job("x", spec=spec)
    assert outcome(k.only("no_stuck_jobs")) == expected


def test_kueue_owes_admission_from_when_a_flavor_lost_its_taint(k):
    k.queue("a", 8)
    k.flavor.patch(0, spec={"nodeTaints": [TAINT]}).patch(30, spec={"nodeTaints": None})
    k.job("x", 5)
    assert column(k.only("no_stuck_jobs"), "since_s") == [30]


@pytest.mark.parametrize(
    ("plan", "why"),
    [
        ({"cpu_milli": 5000}, "its quota has no room for it"),
        ({"cpu_milli": 9000}, "it asks for more than its queue can ever have"),
        ({"memory_bytes": 1}, "its ClusterQueue does not cover a resource that it asks for"),
    ],
)
def test_kueue_holds_a_job_back_for_any_resource(k, plan, why):
    k.queue("a", 8, cohort=None, cpu=8)
    k.job("first", cpu_milli=4000).start(1)
    k.job("x", **plan)
    assert reason(k.only("no_stuck_jobs")) == why


def test_kueue_has_had_room_all_along_though_other_jobs_keep_ending(k):
    k.queue("a", 8)
    for at in range(5, 100, 10):
        k.job(f"churn{at}", at).start(at).succeed(at + 4)
    k.job("x")
    assert column(k.only("no_stuck_jobs"), "job") == ["x"]


@pytest.mark.parametrize(("started", "expected"), [(False, "excused"), (True, "fail")])
def test_a_job_may_be_kept_out_until_those_before_it_are_ready(k, started, expected):
    k.manifest["timers"] = TIMERS | {"pods_ready": Timer(200, 200)}
    k.queue("a", 64)
    first = k.job("first", gpus=9)
    first.workload.reserve(1).admit(1)
    pod = first.pod(1)
    if started:
        pod.run(2)
    k.job("x", 5)
    assert outcome(k.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(
    ("wanted", "held", "expected"),
    [(1, 0, "fail"), (8, 0, "fail"), (9, 0, "inconclusive"), (8, 1, "excused"), (7, 1, "fail")],
)
def test_volcano_owes_a_queue_its_share_by_weight(v, wanted, held, expected):
    v.configure("allocate", "proportion")
    v.nodes["n1"].offer(0, 0)
    v.nodes["n0"].offer(0, 16)
    v.job("rival", tenant="b", gpus=17).enqueue().pod()
    if held:
        v.job("first", gpus=held).enqueue().pod().run(1)
    v.job("x", gpus=wanted).enqueue().pod()
    result = v.only("no_stuck_jobs")
    assert (result.verdict if result.verdict != "pass" else "excused") == expected


@pytest.mark.parametrize(("kept", "expected"), [(9, "excused"), (8, "fail")])
def test_a_guarantee_keeps_only_its_own_gpus_from_others(v, kept, expected):
    v.queue("b", 16).patch(0, spec={"guarantee": {"resource": {GPU: kept}}})
    v.job("x", gpus=8).enqueue().pod()
    assert outcome(v.only("no_stuck_jobs")) == expected


class TestTenants:
    def test_one_that_no_node_could_serve_is_no_pass(self, h):
        h.ran("fine")
        h.waiting("x", tenant="b", gpus=9)
        results = h.judge()
        assert results.not_passed() == {"tenants_served": "inconclusive"}
        assert column(results["tenants_served"], "tenant", "problem") == [("b", "no node could ever take it")]

    @pytest.mark.parametrize(("quota", "expected"), [(0, "inconclusive"), (1, "excused")])
    def test_one_whose_quota_is_too_small_is_no_pass(self, h, quota, expected):
        h.quota(quota, used=quota)
        h.job("x")
        assert outcome(h.only("tenants_served")) == expected

    @pytest.mark.parametrize(("pods", "expected"), [(2, "excused"), (3, "inconclusive")])
    def test_one_whose_gang_is_larger_than_the_cluster_is_no_pass(self, h, pods, expected):
        fill(h)
        job = h.job("gang", tenant="b", gpus=8, pods=pods)
        for _ in range(pods):
            job.pod()
        assert outcome(h.only("tenants_served")) == expected

    @pytest.mark.parametrize(("gpus", "expected"), [(8, "excused"), (9, "inconclusive")])
    def test_one_whose_job_ran_out_of_time_is_excused_if_a_node_could_have_taken_it(self, h, gpus, expected):
        fill(h)
        h.waiting("x", 10, tenant="b", gpus=gpus, time_limit_s=20).fail(30).pods[0].gone(30)
        assert outcome(h.only("tenants_served")) == expected

    def test_one_that_others_crowded_out_is_excused(self, h):
        fill(h)
        h.waiting("x", tenant="b")
        h.waiting("huge", tenant="b", gpus=9)
        assert outcome(h.only("tenants_served")) == "excused"

    @pytest.mark.parametrize(
        ("options", "expected"),
        [
            ({"state": "pending"}, "excused"),
            ({"state": "pending", "tenant": "a", "load": "work"}, "excused"),
            ({"state": "pending", "tenant": "b"}, "inconclusive"),
            ({"state": "pending", "load": "other"}, "inconclusive"),
            ({"state": "pending", "priority": "high"}, "inconclusive"),
            ({"state": "failed"}, "inconclusive"),
        ],
    )
    def test_the_profile_may_expect_it(self, h, options, expected):
        h.waiting("x", gpus=9)
        h.save(check("outcome", min=1, **options))
        assert outcome(h.only("tenants_served")) == expected

    def test_one_job_that_an_operator_stopped_excuses_no_other(self, h):
        h.job("stopped").object.gone(5)
        h.fault("job-stop", "stopped", 5, 5)
        h.waiting("x", gpus=9)
        assert outcome(h.only("tenants_served")) == "inconclusive"


class TestFigures:
    @pytest.mark.parametrize("name", ["starvation", "queue_wait"])
    @pytest.mark.parametrize(("stopped", "expected"), [(None, "inconclusive"), ("x", "excused"), ("y", "inconclusive")])
    def test_a_job_that_died_waiting_passes_no_limit(self, h, name, stopped, expected):
        h.ran("y")
        h.waiting("x", 2).object.gone(5)
        if stopped:
            h.fault("job-stop", stopped, 5, 5)
        assert outcome(h.only(name, max=5)) == expected

    def test_a_tenant_that_gets_nothing_is_treated_unfairly_however_little_it_wants(self, h):
        h.nodes["n1"].offer(0, 0)
        for tenant in "ab":
            h.ran(f"{tenant}-runs", tenant=tenant, gpus=4)
            h.waiting(f"{tenant}-waits", tenant=tenant, gpus=4)
        h.waiting("c-waits", tenant="c", gpus=2)
        assert h.only("fairness", min=0.99).measured == pytest.approx(2 / 3)

    @pytest.mark.parametrize(("used", "verdict"), [(None, "fail"), (7, "fail"), (8, "inconclusive")])
    def test_gpus_are_idle_beside_a_job_that_has_no_pod_unless_its_quota_is_full(self, h, used, verdict):
        if used:
            h.quota(8, used=used)
        h.job("x", 10).pod(30).run(30)
        assert h.only("gpu_allocation", min=0.9).verdict == verdict

    @pytest.mark.parametrize("plan", [{"due": 1, "cpu_milli": 200_000}, {"due": 99}], ids=["hopeless", "a moment"])
    def test_a_job_that_could_never_start_or_has_only_just_come_is_in_no_contest(self, h, plan):
        fill(h)
        h.waiting("x", tenant="b", **plan)
        assert h.only("fairness", min=0.9).verdict == "inconclusive"

    def test_tenants_that_want_different_models_do_not_compete(self, h):
        Node(h, "t4", 2, model="T4")
        h.ran("infer", gpus=2, node="t4", models=["T4"])
        h.waiting("more", 1, models=["T4"])
        h.ran("train", tenant="b", gpus=8, models=["H100"])
        h.ran("tune", 9, models=["H100"], node="n1")
        results = h.judge(check("gpu_allocation", min=1), check("fairness", min=0.9), check("arrival_order"))
        assert results.not_passed() == {"fairness": "inconclusive", "arrival_order": "inconclusive"}

    @pytest.mark.parametrize(("limit", "expected"), [(45, "excused"), (9, "fail")])
    def test_a_displaced_job_that_an_operator_stops_counts_until_then(self, h, limit, expected):
        h.fault("node-loss", "n1", 10, 40)
        h.nodes["n1"].down(16).up(40)
        job = h.job("x", 2)
        job.pod().run(2, "n1").evict(17).exit(40, 137).gone(40)
        h.fault("job-stop", "x", 20, 20)
        job.object.gone(20)
        assert outcome(h.only("recovery_time", max=limit)) == expected

    def test_an_event_is_no_decision_while_the_pod_gets_none(self, h):
        h.lead("kube-scheduler-0", 0, 10)
        h.fault("controller-kill", "kube-scheduler-0", 10, 12)
        h.job("x", 11).pod().run(75)
        h.write(15, "kube-scheduler-1", "events")
        h.write(75, "kube-scheduler-1")
        assert h.only("failover_time", max=9).measured == 64


def test_a_job_that_still_waits_is_not_taken_for_one_that_was_stopped(h):
    h.ran("hog", gpus=8)
    h.ran("other", gpus=8, node="n1")
    h.waiting("x", 99)
    assert not h.only("queue_wait", max=60).excused
