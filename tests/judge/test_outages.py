"""When a fault hindered the control plane, a node or a pod, and so may excuse something."""

from tests.judge.history import column

LEADER, STANDBY = "kube-scheduler-0", "kube-scheduler-1"


def unaimed(h, kind, at, until, **more):
    """A fault of the user's own, with no target."""
    h.fault(kind, "", at, until, **more)
    h.rows["fault_steps"] = [(*step[:3], [] if step[3] == [""] else step[3], "") for step in h.rows["fault_steps"]]


class TestOutages:
    def test_a_standbys_fault_is_none_unless_it_takes_over_meanwhile(self, h):
        h.lead(LEADER, 0, 32)
        h.lead(STANDBY, 36, 100)
        h.lead("controller-manager-0", 0, 100)
        h.fault("latency", LEADER, 2.5, 5)
        h.fault("latency", STANDBY, 10.5, 15)
        h.fault("latency", STANDBY, 30.5, 40)
        h.fault("latency", LEADER, 50.5, 55)
        h.fault("latency", "controller-manager-1", 60.5, 65)
        h.fault("latency", "controller-manager-0", 70.5, 75)
        assert h.sql("SELECT from_s, components FROM outages ORDER BY from_s") == [
            (2.5, ["kube-scheduler"]),
            (30.5, ["kube-scheduler"]),
            (70.5, ["controller-manager"]),
        ]

    def test_only_renewing_its_own_lease_makes_a_replica_the_leader(self, h):
        h.lead(LEADER, 0, 10)
        h.lead("controller-manager-0", 0, 11)
        h.write(10.2, STANDBY, "leases", status=409)
        h.rows["writes"].append(
            (10.4, 10.4, "kube-scheduler", STANDBY, "update", "leases", "kube-system", "other", 200)
        )
        h.fault("partition", LEADER, 11.5, 20)
        h.fault("partition", STANDBY, 11.6, 20)
        assert h.sql("SELECT from_s FROM outages") == [(11.5,)]

    def test_the_api_or_a_fault_with_no_target_hinders_every_controller(self, h):
        h.fault("controller-kill", "etcd-0", 10, 12)
        unaimed(h, "exec", 20, 22)
        unaimed(h, "apply", 30, 32, steps=("missed",))
        h.fault("exec", "n1", 40, 42)
        h.fault("quota-change", "a", 50, 52)
        every = ["controller-manager", "kube-scheduler"]
        assert h.sql("SELECT fault, list_sort(components) FROM outages ORDER BY from_s") == [
            ("controller-kill-1", every),
            ("exec-2", every),
        ]

    def test_a_controller_may_act_on_old_news_unless_it_was_killed(self, h):
        h.fault("controller-kill", LEADER, 10, 12)
        h.fault("controller-pause", LEADER, 30, 32)
        h.fault("controller-kill", "apiserver-0", 50, 52)
        # A lease lasts 4 s. The renew deadline is 3 s, and the watches' skew 2 s.
        assert h.sql("SELECT to_s, deaf_until_s FROM outages ORDER BY from_s") == [(16, None), (36, 37), (56, 57)]


def test_the_scheduler_is_deaf_only_to_what_a_fault_kept_from_it_and_only_for_so_long(h):
    h.fault("watch-delay", LEADER, 10, 20, resource="nodes")
    h.fault("request-hold", LEADER, 40, 50, resource="pods")
    h.fault("watch-delay", LEADER, 60, 65, resource="pods")
    h.fault("partition", "controller-manager-0", 80, 90)
    cases = {
        ("nodes", 12, 22): True,
        ("pods", 12, 22): False,
        ("nodes", 5, 15): False,
        ("nodes", 12, 30): False,
        ("nodes", 42, 50): True,
        ("nodes", 62, 65): False,
        ("nodes", 82, 85): False,
    }
    answers = h.sql(*(f"SELECT deaf_to{case} IS NOT NULL" for case in cases))
    assert {case: deaf for case, [(deaf,)] in zip(cases, answers, strict=True)} == cases


def test_a_fault_disturbs_the_pods_that_it_could_reach(h):
    h.fault("node-drain", "n1", 10, 20)
    h.fault("pod-kill", "killed-0", 50, 50)
    h.ran("there", 2, node="n1")
    h.ran("done-before", 2, until=5, node="n1")
    h.ran("came-after", 30, node="n1")
    h.ran("elsewhere", 2)
    h.job("killed", 2).pod().run(2).exit(50, 137)
    reached, calm = h.sql(
        "SELECT job, from_s, to_s FROM disturbances ORDER BY from_s",
        "SELECT undisturbed_s('there', [], 0, 45), undisturbed_s('elsewhere', [], 0, 45)",
    )
    assert reached == [("there", 10, 20), ("killed", 50, 50)]
    assert calm == [(25, 45)]


def test_a_node_is_out_while_it_is_silenced_or_not_ready(h):
    h.fault("partition", "n0", 10, 20)
    h.fault("node-drain", "n0", 30, 40)
    h.fault("partition", LEADER, 30, 40)
    h.fault("node-loss", "n0", 90)
    h.nodes["n1"].down(50).up(60)
    stretches = h.sql("FROM node_outages WHERE from_s < to_s ORDER BY from_s")
    assert stretches == [("n0", 10, 20), ("n1", 50, 60), ("n0", 90, float("inf"))]


class TestFaults:
    def test_each_step_has_its_own_time(self, h):
        h.fault("partition", "n1", 10, 20, steps=())
        steps = {"injected": 11, "confirmed": 16, "healed": 21, "restored": 23}
        h.rows["fault_steps"] += [(at, "partition-1", step, ["n1"], "") for step, at in steps.items()]
        assert h.sql("SELECT due_s, injected_s, confirmed_s, healed_s, restored_s FROM faults") == [
            (10, 11, 16, 21, 23)
        ]

    def test_one_need_not_be_seen_to_heal_if_it_lasts_to_the_end(self, h):
        h.fault("partition", "n0", 10, steps=("injected", "confirmed", "healed"))
        h.fault("partition", "n1", 10, 20, steps=("injected", "confirmed", "healed"))
        h.fault("partition", "n1", 30, 40, steps=())
        assert column(h.only("faults_landed"), "fault") == ["partition-2", "partition-3"]

    def test_a_run_with_none_is_not_asked_whether_they_landed(self, h):
        h.ran("x")
        assert "faults_landed" not in h.judge()

    def test_a_command_cuts_off_a_node_but_not_a_controller(self, h):
        h.fault("exec", "n1", 10, 20)
        h.fault("exec", LEADER, 30, 40)
        found = h.sql("FROM node_outages", "SELECT target FROM fault_targets WHERE disturbs(id, 'kubelet')")
        assert found == [[("n1", 10, 20)], [("n1",)]]
