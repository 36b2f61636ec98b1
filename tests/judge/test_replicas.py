"""Which pods and Deployments are a service's, how it scales, and whether it was put to the test."""

from tests.judge.history import Thing, column
from tests.judge.serving import Served


def test_only_a_services_own_deployment_says_what_it_wants_and_only_until_the_end(h):
    Served(h).want(10, 3).want(101, 9).deployment.gone(102)
    Served(h, name="deleted").deployment.gone(20)
    Thing(h, 5, "Deployment", "elsewhere", "chat", spec={"replicas": 7})
    Thing(h, 5, "Deployment", "storm-a", "dashboard", spec={"replicas": 7})
    assert h.sql("SELECT service, t_s, wanted FROM deployments ORDER BY ALL") == [
        ("chat", 0.5, 2),
        ("chat", 10, 3),
        ("deleted", 0.5, 2),
        ("deleted", 20, 0),
    ]


def test_a_replica_that_failed_or_vanished_is_pending_again_even_with_no_autoscaler(h):
    failed, vanished = Served(h, autoscale=None, demand=[]).pods
    failed.exit(10, 1)
    vanished.gone(25)
    h.gap("Pod", 20, 30)
    assert h.sql("SELECT from_s, needed, running, pending FROM replicas") == [
        (0.5, None, 0, 2),
        (1, None, 2, 0),
        (10, None, 1, 1),
        (30, None, 0, 2),
    ]


def test_a_pod_is_ready_until_it_says_otherwise_is_told_to_stop_or_ends(h):
    [flapping], [deleted], [ended] = (h.ran(name).pods for name in ("flapping", "deleted", "ended"))
    flapping.ready(1).ready(10, False).ready(20)
    deleted.ready(2).delete(30).gone(40)
    ended.ready(3).exit(50)
    assert h.sql("SELECT job, from_s, to_s FROM ready_pods JOIN pods USING (uid) ORDER BY from_s") == [
        ("flapping", 1, 10),
        ("deleted", 2, 30),
        ("ended", 3, 50),
        ("flapping", 20, None),
    ]


def test_a_step_that_is_met_only_after_the_next_has_come_was_not_met(h):
    Served(h, (10, 40), (20, 60)).want(11, 4).add(25, 2).want(26, 6).add(30, 2)
    assert h.sql("SELECT t_s, decided_s, scaled_s, seconds FROM scalings WHERE t_s > 0") == [
        (10, 11, None, 10),
        (20, 26, 30, 10),
    ]


def test_time_to_scale_names_the_slow_steps_of_the_time_selected(h):
    Served(h, (10, 40), (40, 60)).want(11, 4).add(19, 2).want(41, 6).add(43, 2)
    h.fault("partition", "kube-scheduler-0", 35, 50)
    settings = {"max": 5}, {"mean": 5}, {"max": 5, "phase": "during"}, {"max": 5, "from": 20}
    results = [h.only("time_to_scale", **each) for each in settings]
    assert [(each.verdict, column(each, "t_s")) for each in results] == [("fail", [10])] + [("pass", [])] * 3


def test_each_autoscaler_must_read_its_own_demand_after_the_last_step(h):
    Served(h, (50, 40), name="read", read=False).read(70)
    Served(h, (50, 40), name="read-too-early", read=False, start_s=10).read(55)
    Served(h, name="fixed", read=False, autoscale=None, demand=[])
    assert column(h.only("services_delivered"), "name") == ["read-too-early"]
