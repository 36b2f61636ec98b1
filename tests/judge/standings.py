"""For stories with many subjects, each named for how it differs, and for stories on a user's cluster."""

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.queues import PREFIX

# On a user's cluster, a namespace is the run's own only if it has the run's prefix.
OURS = f"{PREFIX}-a".removeprefix("storm-")


def standings(result):
    """Each subject that a check names, with `fail`, `excused` or `unjudged`, or several of them joined by `and`."""
    pairs = {(subject, each.status) for each in result.set_aside for subject in each.subjects}
    pairs |= {(next(iter(row.values())), "fail") for row in result.rows}
    return {name: " and ".join(sorted(status for subject, status in pairs if subject == name)) for name, _ in pairs}


def share(history):
    history.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="")


def theirs(history, name, due=0, **plan):
    """Someone else's job, which is in no plan. It is known as `team/NAME`."""
    job = history.job(name, due, tenant=OURS, sent=False, **plan)
    history.plan["jobs"].pop()
    job.namespace, job.labels, before = "team", {}, len(history.changes)
    job.appear(due)
    for _, _, body in history.changes[before:]:
        for owner in body["metadata"].get("ownerReferences", ()):
            owner |= {"kind": "Job", "uid": job.object.uid}
    return job
