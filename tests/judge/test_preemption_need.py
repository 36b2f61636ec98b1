"""Whether a victim could have been spared: on its node, or in its quota."""

from tests.judge.history import GPU, Node, asking
from tests.judge.victims import OURS, THEIRS, findings, oust, share, take

ELSEWHERE = "excused: the pod that it made room for went elsewhere"
UNKNOWN = "unjudged: nothing says which pod it made room for"
FOR_ITS_QUEUE = "excused: the room was needed in its queue"
NEEDLESS = "the quota had room without it"


def said(h):
    return findings(h.only("preemption_minimal"))


def spare(*names):
    return {name: f"pod {name}-0 could have stayed on {name}" for name in names}


def nominate(pod, at, node):
    return pod.patch(at, status={"nominatedNodeName": node})


def squeeze(h, name, gpus=8, tenant="a", **preemptor):
    """At 30 s, on a node of its own, a pod of 4 GPUs is preempted for one of the same size."""
    h.nodes[name] = Node(h, name, gpus)
    high = h.job(f"for-{name}", 25, **{"gpus": 4, "priority": "high", "tenant": tenant} | preemptor).pod()
    take(h.job(name, gpus=4, priority="low", tenant=tenant).pod().run(1, name), 30, high)
    return high.run(33, name)


class TestOnANode:
    def test_a_neighbour_takes_room_if_the_scheduler_may_have_seen_it_there(self, h):
        for name, since, until in (
            ("there", 1, None),
            ("just-left", 1, 27),
            ("long-gone", 1, 20),
            ("bound-at-once", 31, None),
            ("bound-later", 35, None),
        ):
            squeeze(h, name)
            h.ran(f"beside-{name}", start=since, until=until, node=name, gpus=4)
        assert said(h) == spare("long-gone", "bound-later")

    def test_another_nominee_takes_room_only_while_it_waits_for_that_node(self, h):
        for name in ("waiting", "made-later", "placed-elsewhere"):
            squeeze(h, name)
        nominate(h.job("waits", 20, gpus=4).pod(), 20, "waiting")
        nominate(h.job("late", 35, gpus=4).pod(), 35, "made-later")
        nominate(h.job("placed", 20, gpus=4).pod(), 20, "placed-elsewhere").run(22, "n1")
        assert said(h) == spare("made-later", "placed-elsewhere")

    def test_only_victims_of_the_same_preemption_are_known_to_make_room(self, h):
        for name, at in (("together", 31), ("apart", 27)):
            high = squeeze(h, name, gpus=9)
            take(h.job(f"with-{name}", gpus=5, priority="low").pod().run(1, name), at, high)
        squeeze(h, "for-another", gpus=9)
        another = nominate(h.job("another", 25, priority="high").pod(), 30, "for-another")
        take(h.job("with-for-another", gpus=5, priority="low").pod().run(1, "for-another"), 30, another)
        assert said(h) == spare("together") | {"with-together": "pod with-together-0 could have stayed on together"}

    def test_a_node_is_as_small_as_the_scheduler_may_have_thought(self, h):
        for name, before, after, at in (
            ("shrunk", 8, 4, 20),
            ("shrunk-later", 8, 4, 40),
            ("just-grown", 4, 8, 29),
            ("long-grown", 4, 8, 20),
        ):
            squeeze(h, name, before)
            h.nodes[name].offer(at, after)
        assert said(h) == spare("shrunk-later", "long-grown")

    def test_a_victim_may_be_in_the_way_of_any_resource_that_the_preemptor_wants(self, h):
        for name, cores in (("cores-to-spare", 46), ("short-of-cores", 47)):
            squeeze(h, name, cpu_milli=cores * 1000)
            h.ran(f"beside-{name}", node=name, gpus=0, cpu_milli=50_000)
        assert said(h) == spare("cores-to-spare")

    def test_only_the_preemptors_own_constraints_may_need_more_than_room(self, h):
        port = {"containers": [asking(4)["containers"][0] | {"ports": [{"hostPort": 80}]}]}
        squeeze(h, "for-a-port", spec=port)
        squeeze(h, "beside-a-port", gpus=12)
        h.ran("listens", node="beside-a-port", gpus=4, spec=port)
        excuse = "excused: its preemptor needs more of a node than room"
        assert said(h) == {"for-a-port": excuse} | spare("beside-a-port")

    def test_a_full_resource_quota_is_no_reason_to_preempt(self, h):
        h.quota(8, used=8)
        squeeze(h, "victim")
        assert said(h) == spare("victim")

    def test_a_victim_whose_room_nobody_took_is_excused_only_if_another_job_was_being_placed(self, h):
        h.end = 200
        victims = {
            name: h.job(name, priority="low")
            for name in ("another-placed", "another-long-placed", "another-made-later", "its-own-placed")
        }
        for at, job in zip((20, 50, 80, 110), victims.values(), strict=True):
            job.pod().run(1).preempt(at)
        for due, start in ((19, 21), (40, 45), (85, 86)):
            h.ran(f"due-{due}", due, start=start, node="n1")
        victims["its-own-placed"].pod(110).run(111, "n1")
        assert said(h) == dict.fromkeys(victims, UNKNOWN) | {"another-placed": ELSEWHERE}

    def test_an_unnamed_preemptor_is_one_that_gets_the_node_within_a_minute(self, h):
        for name, start in (("soon", 85), ("much-later", 95)):
            Node(h, name, 8)
            h.job(name, priority="low").pod().run(1, name).preempt(30)
            h.ran(f"for-{name}", 29, start=start, node=name, priority="high")
        assert said(h) == spare("soon") | {"much-later": ELSEWHERE}

    def test_on_a_users_cluster_their_victims_are_not_examined(self, h):
        squeeze(h, "ours", tenant=OURS)
        squeeze(h, "theirs", tenant=THEIRS)
        share(h)
        result = h.only("preemption_minimal")
        assert (findings(result), result.examined) == (spare("ours"), 1)


class TestInAVolcanoQueue:
    @staticmethod
    def squeeze(v, name, capability, why="preempt"):
        """Its node has room for both. Its queue holds one GPU, and the preemptor asks for two."""
        Node(v, name, 8)
        v.evict(v.job(name, tenant=name, priority="low").enqueue().pod().run(1, name), 30, why)
        v.job(f"for-{name}", 29, tenant=name, priority="high", gpus=2).enqueue().pod().run(33, name)
        return v.queue(name, capability, used=1)

    def test_a_queue_must_have_been_full_around_then(self, v):
        for name, before, after, at in (
            ("just-raised", 2, 3, 27),
            ("long-raised", 2, 3, 20),
            ("cut-at-once", 3, 2, 31),
            ("cut-later", 3, 2, 40),
        ):
            self.squeeze(v, name, before).patch(at, spec={"capability": {GPU: after}})
        excused = dict.fromkeys(["just-raised", "cut-at-once"], FOR_ITS_QUEUE)
        assert said(v) == excused | spare("long-raised", "cut-later")

    def test_a_share_that_moves_with_demand_may_be_why_it_preempted_but_not_why_it_reclaimed(self, v):
        v.configure("allocate, preempt, reclaim", "proportion")
        self.squeeze(v, "preempted", 8)
        self.squeeze(v, "reclaimed", 8, "reclaim")
        assert said(v) == {"preempted": FOR_ITS_QUEUE} | spare("reclaimed")


def displace(k, name, at=30, nominal=8, **preemptor):
    """In a cohort of its own, a job of 4 GPUs is preempted for one of the same size. That one is yet to start."""
    k.queue(name, nominal, cohort=name)
    high = k.job(f"for-{name}", 2, **{"tenant": name, "gpus": 4, "priority": "high"} | preemptor)
    return oust(k.job(name, tenant=name, gpus=4, priority="low").start(10), at, high), high


def needless(k):
    return {job for (job,) in k.sql("SELECT job FROM needless_evictions")}


def two_flavors(k, name):
    flavors = [{"name": each, "resources": [{"name": GPU, "nominalQuota": 8}]} for each in ("gpu", "old")]
    k.members["ClusterQueue", f"storm-{name}"].patch(0, spec={"resourceGroups": [{"flavors": flavors}]})


class TestInAKueueQuota:
    def test_another_job_takes_quota_if_kueue_may_have_seen_it_there(self, k):
        for name, since, until in (
            ("there", 1, 90),
            ("just-left", 1, 32),
            ("came-and-went", 33, 34),
            ("long-gone", 1, 30),
            ("admitted-at-once", 36, 90),
            ("admitted-later", 38, 90),
        ):
            displace(k, name, 35)[1].start(35.5)
            k.job(f"beside-{name}", tenant=name, gpus=4).start(since).succeed(until)
        assert needless(k) == {"long-gone", "admitted-later"}

    def test_the_preemptor_needed_what_it_reserved_next_unless_it_may_run_in_part(self, k):
        displace(k, "grew-later")[1].start(35).stop(50).workload.reserve(60, pods=2)
        displace(k, "in-part", pods=2, min_pods=1)[1].start(35, pods=1)
        displace(k, "never-admitted")
        assert needless(k) == {"grew-later"}

    def test_each_resource_is_counted_by_itself(self, k):
        for name, cores in (("cores-to-spare", 500), ("short-of-cores", 501)):
            displace(k, name, cpu_milli=cores * 1000)[1].start(35)
            k.job(f"beside-{name}", tenant=name, gpus=0, cpu_milli=500_000).start(1)
        assert needless(k) == {"cores-to-spare"}

    def test_each_flavor_is_counted_by_itself(self, k):
        displace(k, "other-flavor-full")[1].start(35)
        k.job("fills", tenant="other-flavor-full", gpus=8).start(1, flavor="old")
        victim, preemptor = displace(k, "preemptor-went-elsewhere")
        victim.workload.reserve(1, flavor="old").evict(2).release(2)
        preemptor.start(35, flavor="old")
        preemptor = displace(k, "needed", gpus=8)[1].start(35)
        oust(k.job("of-the-other-flavor", tenant="needed", gpus=4).start(1, flavor="old"), 30, preemptor)
        k.queue("all-old", 8, cohort="old")
        preemptor = k.job("for-all-old", 2, tenant="all-old").start(35, flavor="old")
        oust(k.job("all-old", tenant="all-old").start(1, flavor="old"), 30, preemptor)
        for name in ("other-flavor-full", "preemptor-went-elsewhere", "needed", "all-old"):
            two_flavors(k, name)
        assert needless(k) == {"other-flavor-full", "all-old"}

    def test_only_victims_of_the_same_preemption_are_known_to_free_quota(self, k):
        def second(name, since=1):
            return k.job(f"with-{name}", tenant=name, pods=2, gpus=2, cpu_milli=100).start(since)

        for name, at in (("together", 31), ("apart", 27)):
            oust(second(name), at, displace(k, name, cpu_milli=100)[1].start(35))
        displace(k, "for-another")[1].start(35)
        oust(second("for-another"), 30, k.job("another", 2, tenant="for-another"))
        assert needless(k) == {"together", "with-together"}

    def test_room_that_another_job_took_from_the_preemptor_had_to_be_made_again(self, k):
        k.queue("unrelated", 8, cohort="unrelated")
        for name, at, thief in (("robbed", 30, "robbed"), ("elsewhere", 50, "unrelated")):
            second = k.job(f"after-{name}", tenant=name, gpus=4).start(1)
            preemptor = displace(k, name, at)[1].start(at + 5)
            k.job(f"thief-{name}", 2, tenant=thief, gpus=4).start(at + 0.5)
            oust(second, at + 1, preemptor)
        assert needless(k) == {"elsewhere", "after-elsewhere"}

    def test_it_may_be_another_queue_of_the_cohort_that_takes_it_but_only_between_the_victims(self, k):
        for name, taken_s in (("between", 30.5), ("before", 20), ("after", 40)):
            second = k.job(f"with-{name}", tenant=name, gpus=4).start(1)
            oust(second, 31, displace(k, name)[1].start(35))
            k.queue(f"sibling-{name}", 4, cohort=name)
            k.job(f"thief-{name}", 2, tenant=f"sibling-{name}", gpus=4).start(taken_s)
        found = needless(k)
        assert {"before", "with-before", "after", "with-after"} <= found and not {"between", "with-between"} & found

    def test_a_fellow_victim_frees_what_it_had_surely_come_to_hold(self, k):
        regrown = k.job("regrown", tenant="with-regrown", pods=4)
        regrown.workload.reserve(1, pods=1).evict(2).release(2)
        oust(regrown.start(3), 30, displace(k, "with-regrown")[1].start(35))
        newcomer = k.job("newcomer", tenant="with-newcomer", gpus=4).start(29)
        oust(newcomer, 30, displace(k, "with-newcomer")[1].start(35))
        assert needless(k) == {"regrown", "with-regrown", "newcomer"}

    def test_a_quota_that_changed_just_then_may_not_have_been_heard_of(self, k):
        for name, at, raised in (("long-raised", 30, 20), ("just-raised", 60, 59), ("raised-later", 80, 90)):
            displace(k, name, at, nominal=4)[1].start(at + 5)
            k.queue(name, 8, cohort=name, at=raised)
        k.queue("guest", 0)
        k.queue("host", 8)
        k.job("borrows", tenant="guest").start(1)
        assert needless(k) == {"long-raised"}

    def test_kueue_may_preempt_rather_than_borrow_only_while_another_queue_borrows(self, k):
        k.queue("a", 4)
        k.queue("guest", 0)
        k.queue("host", 16)
        k.job("keeps-a-borrowing", gpus=5).start(1)
        k.job("borrows", tenant="guest").start(45).succeed(55)
        k.queue("stranger", 0, cohort="other")
        k.queue("its-host", 1, cohort="other")
        k.job("borrows-in-another-cohort", tenant="stranger").start(1)
        for name, at in (("before", 30), ("meanwhile", 50), ("after", 70)):
            preemptor = k.job(f"for-{name}", at - 1, priority="high").start(at + 5)
            oust(k.job(name, priority="low").start(1), at, preemptor)
        assert needless(k) == {"before", "after"}

    def test_only_old_news_in_kueue_itself_excuses_a_needless_eviction(self, k):
        k.fault("partition", "kueue-0", 25, 28)
        k.fault("partition", "controller-manager-0", 45, 55)
        for name, at in (("cut-off", 30), ("another-cut-off", 50)):
            displace(k, name, at)[1].start(at + 5)
        excuse = "excused: a fault kept the scheduler from hearing news"
        assert said(k) == {"cut-off": excuse, "another-cut-off": NEEDLESS}

    def test_a_victim_is_examined_only_once_its_preemptor_has_quota(self, k):
        displace(k, "admitted", nominal=4)[1].start(35)
        displace(k, "still-waiting")
        displace(k, "admitted-only-before")[1].workload.reserve(3).evict(4).release(4)
        result = k.only("preemption_minimal")
        assert (result.verdict, result.examined) == ("pass", 1)
