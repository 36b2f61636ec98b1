"""Profiles in which the job x-0 waits for one planted cause."""

from tests.program import run, stormgpu

X = {"name": "x", "tenant": "a", "jobs": 1, "gpus": 4, "start": "4s"}
TWO = {"count": 2}


def hog(gpus, name="hog", tenant="a", **more):
    return {"name": name, "tenant": tenant, "jobs": 1, "gpus": gpus, "runtime": "40s", **more}


def ample(**profile):
    """No quota is in the way."""
    return {"nodes": TWO, "tenants": {"a": {"quota": 64}, "b": {"quota": 64}}, **profile}


def fault(kind, **keys):
    return [{"at": "2s", "kind": kind, "for": "20s", **keys}]


LARGER = hog(8, "larger", "b")
POOLS = [{"pool": "old", "count": 1, "taints": ["old=yes"]}, {"pool": "new", "count": 1, "gpus": 2}]
MODELS = [{"pool": "old", "count": 1}, {"pool": "new", "count": 1, "gpus": 2, "model": "B200"}]
# By name: a profile, and what the first line must say, in this order. A holder follows its cause's words at once.
PLANTED = {
    "quota": (
        {"nodes": TWO, "tenants": {"a": {"quota": 6}, "b": {"quota": 8}}, "load": [hog(4), LARGER, X]},
        r"for quota: GPUs .*in \w+ a\b[^,]*, held by hog-0 ",
    ),
    "borrowed": (
        {
            "nodes": TWO,
            "kueue": {"preemption": {"reclaim": "Never"}},
            "tenants": {"a": {"quota": 4}, "b": {"quota": 8}, "c": {"quota": 2, "borrow": 4}},
            "load": [hog(6, tenant="c"), LARGER, X],
        },
        "for quota: GPUs .*in Cohort .*, held by hog-0 ",
    ),
    "capacity": (
        ample(nodes={"count": 1}, load=[hog(6, tenant="b"), hog(1, "crumb"), X]),
        "for capacity: GPUs .*, held by hog-0 ",
    ),
    "cpu": (
        ample(nodes={"count": 1}, load=[hog(1, cpu=90), hog(3, "gpus"), X | {"cpu": 8}]),
        "for capacity: cpu .*, held by hog-0 ",
    ),
    "fragmentation": (
        ample(load=[hog(6, tenant="b"), hog(5, "other"), X]),
        "because of fragmentation: GPUs.*, beside hog-0 ",
    ),
    "ahead": (
        {
            "tenants": {"a": {"quota": 8, "order": "strict"}},
            "load": [hog(2), hog(8, "big", start="2s", runtime="1s"), X],
        },
        "behind a job ahead of it: big-0 ",
    ),
    "check": ({"admission_checks": {"scan": {"delay": "20s"}}, "load": [X]}, "for an admission check: scan"),
    "taint": (ample(nodes=POOLS, load=[hog(1), X]), "because of a taint or selector: the taint old=yes "),
    "selector": (
        ample(nodes=MODELS, load=[hog(1), X | {"model": "B200"}]),
        "because of a taint or selector: its node selector",
    ),
    "kill": (
        ample(load=[hog(1), X], faults=fault("controller-kill", target="scheduler")),
        "because of a fault: controller-kill-1",
    ),
    "drain": (
        ample(nodes={"count": 1}, load=[X], faults=fault("node-drain", pick="busiest")),
        "because of a fault: node-drain-1",
    ),
    "pause": (ample(load=[X], faults=fault("queue-pause", tenant="a")), "because of a fault: queue-pause-1"),
}


def first_line(folder, scheduler, name):
    """And what it should match."""
    profile, words = PLANTED[name]
    done = stormgpu("explain", run(folder, profile, "--scheduler", scheduler).path, "x-0")
    assert done.returncode == 0, done.stderr
    print(done.stdout)  # noqa: T201
    return done.stdout.splitlines()[1], f"^  - It waited [^:]* {words}"
