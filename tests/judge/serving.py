"""Stories of services and probes."""

from stormgpu.spec.policies import Tenant
from stormgpu.spec.serving import Autoscale, Probe, Service, Step
from tests.judge.history import Pod, Thing


class Served:
    """A service whose target is 10 for each replica. It has two running from second 1."""

    def __init__(self, h, *steps, name="chat", read=True, **keys):
        demand = [Step(0, 20), *(Step(*step) for step in steps)]
        keys = {"autoscale": Autoscale(max=20, target=10), "demand": demand} | keys
        h.profile.setdefault("services", []).append(Service(name=name, tenant="a", replicas=2, **keys))
        h.tenants["a"], self.h, self.name, self.pods = Tenant(), h, name, []
        self.deployment = Thing(h, 0.5, "Deployment", "storm-a", name, spec={"replicas": 2})
        if read:
            self.read(99)
        self.add(1, 2)

    def read(self, at):
        """Its autoscaler asks for the demand."""
        self.h.rows["requests"].append(("demand", "Metric", self.name, 1, at, at, at, 200, "ok", ""))
        return self

    def want(self, at, replicas):
        self.deployment.patch(at, spec={"replicas": replicas})
        return self

    def pod(self, at):
        owner = {"kind": "ReplicaSet", "name": self.name, "uid": f"{self.name}-set"}
        name, labels = f"{self.name}-{len(self.pods)}", {"stormgpu.io/service": self.name}
        self.pods.append(Pod(self.h, at, "storm-a", name, 1, labels, ownerReferences=[owner]))
        return self.pods[-1]

    def add(self, at, count, ready=True):
        for _ in range(count):
            self.pod(at).run(at, f"n{len(self.pods) % 2}").ready(at, ready)
        return self


def probed(h, *answers, name="api", held_s=0, **keys):
    """Each is when it was due, how long it took and its outcome."""
    h.ran(f"beside-{name}", until=1)
    h.profile.setdefault("probes", []).append(Probe(name=name, url="http://127.0.0.1/", **keys))
    h.rows["probes"] += [(name, due, due + 0.1, due + took, held_s, 200, outcome, "") for due, took, outcome in answers]
