"""The controller of a kind of job, and its configuration file. These keys are controller-runtime's usual ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from stormgpu.spec.programs import GoModule, Product
from stormgpu.workloads.paths import Json

# By its name, how a job's work has ended, if it has.
Outcomes = Callable[[str], str | None]


class Wiring(NamedTuple):
    host: str
    webhook_port: int
    certificates: str
    lease_namespace: str


@dataclass(frozen=True, kw_only=True)
class Operator(Product):
    module: GoModule
    # What its configuration file starts with.
    config: Json
    # The label of the only pods that its webhooks need to see.
    pod_label: str | None = None
    # Timers of its leader election that it has no setting for.
    fixed_timers: Mapping[str, float] = field(default_factory=dict)
    # Where it keeps its lease outside a pod, if it cannot be told.
    fixed_namespace: str | None = None
    has_webhooks: bool = True
    # For one that asks its jobs' pods how they are, the answer to a URL.
    answer: Callable[[str, Outcomes], tuple[int, object]] | None = None

    def tuned(self, duration: Callable[[str], str], qps: int | None) -> Json:
        timers = {
            "leaseDuration": "leader_lease",
            "renewDeadline": "leader_renew_deadline",
            "retryPeriod": "leader_retry",
        }
        election = {"leaderElect": True, **{key: duration(timer) for key, timer in timers.items()}}
        return {"leaderElection": election, **({"clientConnection": {"qps": qps, "burst": qps}} if qps else {})}

    def wired(self, wiring: Wiring) -> Json:
        return {
            "webhook": {"host": wiring.host, "port": wiring.webhook_port, "certDir": wiring.certificates},
            "health": {"healthProbeBindAddress": "0"},
            "metrics": {"bindAddress": "0"},
            "leaderElection": {"resourceName": self.name, "resourceNamespace": wiring.lease_namespace},
        }
