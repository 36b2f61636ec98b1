"""Stories of preemption with several subjects, each named for how it differs."""

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import Thing
from tests.judge.queues import PREFIX

# On a user's cluster, a namespace is the run's own by its prefix.
OURS, THEIRS = f"{PREFIX.removeprefix('storm-')}-a", "team"
SATURATED = "unjudged: the machine was saturated"


def findings(result):
    """What a check says of each subject that it does not simply pass."""
    said = [(name, f"{each.status}: {each.reason}") for each in result.set_aside for name in each.subjects]
    said += [(next(iter(row.values())), row.get("problem", "fail")) for row in result.rows]
    return {name: "; ".join(text for whose, text in said if whose == name) for name, _ in said}


def take(pod, at, by):
    """kube-scheduler preempts one pod for another, and says so."""
    about = {"involvedObject": {"uid": pod.uid}, "related": {"uid": by.uid}}
    Thing(pod.history, at, "Event", pod.namespace, f"{pod.name}-preempted", reason="Preempted", **about)
    return pod.preempt(at)


def oust(job, at, by, reason="InClusterQueue"):
    """Kueue preempts one job for another, and it is gone at once."""
    job.workload.preempt(at, by, reason)
    return job.stop(at)


def share(h):
    """The story so far took place on a user's cluster, and the jobs of THEIRS were someone else's."""
    h.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="")
    theirs = [row for row in h.plan["jobs"] if THEIRS in row]
    h.plan["jobs"] = [row for row in h.plan["jobs"] if row not in theirs]
    h.rows["requests"] = [row for row in h.rows["requests"] if not any(row[2] in job for job in theirs)]
    del h.tenants[THEIRS]
