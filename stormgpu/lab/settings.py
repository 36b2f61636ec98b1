"""How the lab's components differ from a stock cluster's. Every one of these is recorded in the manifest."""

from stormgpu.rundir.manifest import Timer
from stormgpu.spec.profile import LabSettings

Flags = dict[str, str]

_STOCK = {
    "node_heartbeat": 10.0,
    "node_grace": 50.0,
    "node_monitor_period": 5.0,
    "node_eviction_interval": 10.0,
    "eviction_toleration": 300.0,
    "leader_lease": 15.0,
    "leader_renew_deadline": 10.0,
    "leader_retry": 2.0,
}


def timers(settings: LabSettings, nodes: int, *, faults: bool) -> dict[str, Timer]:
    seconds = dict(_STOCK)
    if settings.timers == "short":
        # Heartbeats cost the API server about 5 ms each, so a larger fleet gets them less often.
        heartbeat = max(1.5, round(nodes / 80, 1))
        seconds |= {
            "node_heartbeat": heartbeat,
            "node_grace": max(6.0, round(3 * heartbeat, 1)),
            "node_monitor_period": 1.0,
            "node_eviction_interval": 0.01,
            "eviction_toleration": 1.0,
        }
        # A short lease only adds a way to fail unless something is going to break.
        if faults:
            seconds |= {"leader_lease": 4.0, "leader_renew_deadline": 3.0, "leader_retry": 1.0}
    return {name: Timer(value, _STOCK[name]) for name, value in seconds.items()}


def behaviour(settings: LabSettings, timers: dict[str, Timer]) -> dict[str, Flags]:
    """The flags of each component that are not about addresses or keys."""

    def duration(name: str) -> str:
        return f"{timers[name].seconds:g}s"

    election = {
        "leader-elect-lease-duration": duration("leader_lease"),
        "leader-elect-renew-deadline": duration("leader_renew_deadline"),
        "leader-elect-retry-period": duration("leader_retry"),
    }
    toleration = f"{timers['eviction_toleration'].seconds:g}"
    flags = {
        "etcd": {},
        "apiserver": {
            "default-not-ready-toleration-seconds": toleration,
            "default-unreachable-toleration-seconds": toleration,
        },
        "controller-manager": {
            **election,
            "node-monitor-period": duration("node_monitor_period"),
            "node-monitor-grace-period": duration("node_grace"),
            "node-eviction-rate": f"{1 / timers['node_eviction_interval'].seconds:g}",
        },
        "scheduler": {**election, "leader-elect": str(settings.leader_election).lower()},
    }
    if settings.rate_limits == "lifted":
        for component in ("controller-manager", "scheduler"):
            flags[component] |= {"kube-api-qps": "5000", "kube-api-burst": "5000"}
        flags["controller-manager"]["concurrent-job-syncs"] = "16"
    return {component: own | settings.flags.get(component, {}) for component, own in flags.items()}
