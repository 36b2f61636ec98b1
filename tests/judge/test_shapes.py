"""What is read from the pods of a job: what they ask for, and how many there are."""

from datetime import UTC, datetime

from tests.judge.history import STARTED_AT, Pod, Thing, asking
from tests.judge.queues import DRIVER

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def claims(*templates):
    return {"resourceClaims": [{"resourceClaimTemplateName": name} for name in templates]}


def template(h, name, device_class):
    request = {"exactly": {"deviceClassName": device_class, "count": 2}}
    Thing(h, 0, "ResourceClaimTemplate", "storm-a", name, spec={"spec": {"devices": {"requests": [request]}}})


def shapes(h, columns, specs):
    for name, spec in specs.items():
        Pod(h, 1, "storm-a", name, 0, {}, asking() | spec)
    return dict(h.sql(f"SELECT pod, [{columns}] FROM (SELECT pod, shape FROM pods) JOIN shapes USING (shape)"))


def test_a_shape_counts_whole_gpus_and_says_whether_it_may_have_others(h):
    template(h, "gpus", DRIVER)
    specs = {
        "plain": asking(2, cpu="1500m", memory="1Ki"),
        "claimed": claims("gpus"),
        "mig": asking(**{"nvidia.com/mig-1g.10gb": 1}),
        "unknown-claim": claims("unseen"),
        "nothing": {},
    }
    assert shapes(h, "gpus, cpu_milli, memory_bytes, other_devices::INT", specs) == {
        "plain": [2, 1500, 1024, False],
        "claimed": [2, 0, 0, False],
        "mig": [0, 0, 0, True],
        "unknown-claim": [0, 0, 0, True],
        "nothing": [0, 0, 0, False],
    }


def test_a_shape_names_the_constraint_that_cannot_be_followed(h):
    template(h, "gpus", DRIVER)
    template(h, "nics", "nic.example.com")
    followed = {
        "gpu-claim": claims("gpus"),
        "container-port": {"containers": [{"ports": [{"containerPort": 80, "hostPort": 0}]}]},
        "scratch": {"volumes": [{"emptyDir": {}}]},
    }
    unfollowed = {
        "a pod anti-affinity": {"affinity": {"podAntiAffinity": {REQUIRED: [{"topologyKey": "zone"}]}}},
        "a host port": {"containers": [{"ports": [{"hostPort": 80}]}]},
        "a volume claim": {"volumes": [{"ephemeral": {}}]},
        "a claim of other devices": asking(1) | claims("nics"),
    }
    expected = {name: [None] for name in followed} | {name: [name] for name in unfollowed}
    assert shapes(h, "unfollowed", followed | unfollowed) == expected


def test_a_job_of_no_plan_has_run_since_its_listed_pods_say_and_not_since_its_job_does(h):
    def since(t_s):
        return {"startTime": datetime.fromtimestamp(STARTED_AT + t_s, UTC).isoformat()}

    h.profile["manifests"] = [{"kind": "Job"}]
    for kind in ("Job", "Pod"):
        h.gap(kind, 1, 50)
    Thing(h, 10, "Job", "team", "podless", spec={"parallelism": 1}, status=since(10))
    Pod(h, 10, "team", "listed", 1, {}).run(20).patch(20, status=since(20))
    assert dict(h.sql("SELECT job, running_s FROM job_specs")) == {"team/podless": None, "team/listed": 20}
