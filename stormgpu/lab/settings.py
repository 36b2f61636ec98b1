"""How the lab's components differ from a stock cluster's. Every one of these is recorded in the manifest."""

import contextlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from stormgpu.kube.api import Json
from stormgpu.rundir.manifest import Timer
from stormgpu.spec import units
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.schedulers import programs, scheduler_named

Flags = dict[str, str]

# With rate limits lifted.
QPS = 5000
WORKERS = 16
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
_PATIENT_GRACE_S = 7200.0
# By name: the controller manager's flag, and the short and the stock seconds.
_AUTOSCALER = {
    "autoscaler_sync": ("horizontal-pod-autoscaler-sync-period", 1.0, 15.0),
    "downscale_stabilization": ("horizontal-pod-autoscaler-downscale-stabilization", 5.0, 300.0),
}
# A user's flag takes the place of the timer, for the checks too.
_TIMER_FLAGS = {
    "node_grace": ("controller-manager", "node-monitor-grace-period"),
    "node_monitor_period": ("controller-manager", "node-monitor-period"),
    "eviction_toleration": ("apiserver", "default-unreachable-toleration-seconds"),
}
_ELECTION_FLAGS = {
    "leader_lease": "leader-elect-lease-duration",
    "leader_renew_deadline": "leader-elect-renew-deadline",
    "leader_retry": "leader-elect-retry-period",
}
# By gate and minor, the API that is off until it is asked for, and without which the gate's controllers wait for ever.
_GATED_APIS = {
    "GenericWorkload": {
        "35": "scheduling.k8s.io/v1alpha1",
        "36": "scheduling.k8s.io/v1alpha2",
        "37": "scheduling.k8s.io/v1beta1",
    },
    "DRADeviceTaints": dict.fromkeys(("33", "34"), "resource.k8s.io/v1alpha3"),
    "DRADeviceTaintRules": {"35": "resource.k8s.io/v1alpha3", "36": "resource.k8s.io/v1beta2"},
}


def stock_timers() -> dict[str, Timer]:
    return {name: Timer(seconds, seconds) for name, seconds in _STOCK.items()}


def heartbeat_s(nodes: int) -> float:
    """Heartbeats cost the API server about 5 ms each, so a larger fleet gets them less often."""
    return max(1.5, round(nodes / 80, 1))


def elects(component: str, scheduler: str, settings: LabSettings) -> bool:
    return (
        component != "apiserver"
        and (component not in programs() or programs()[component].elects_in_lab)
        and (settings.leader_election or component != scheduler_named(scheduler).decider.name)
    )


def timers(settings: LabSettings, nodes: int, *, faults: bool, patient: bool = False) -> dict[str, Timer]:
    """A `patient` lab waits long for its nodes, so that skipped time needs next to no heartbeats."""
    seconds = dict(_STOCK)
    if settings.timers == "short":
        heartbeat = heartbeat_s(nodes)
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
    if patient:
        seconds["node_grace"] = _PATIENT_GRACE_S
    elections = [(name, (component, flag)) for component in settings.flags for name, flag in _ELECTION_FLAGS.items()]
    for name, (component, flag) in [*_TIMER_FLAGS.items(), *elections]:
        if text := settings.flags.get(component, {}).get(flag):
            with contextlib.suppress(ValueError):  # The component will refuse it too, and say why.
                seconds[name] = units.duration(f"{text}s" if flag.endswith("seconds") else text)
    return {name: Timer(value, _STOCK[name]) for name, value in seconds.items()}


def is_patient(timers: dict[str, Timer]) -> bool:
    return timers["node_grace"].seconds == _PATIENT_GRACE_S


def autoscaler_timers(settings: LabSettings) -> dict[str, Timer]:
    found = {}
    for name, (flag, short_s, stock_s) in _AUTOSCALER.items():
        found[name] = Timer(short_s if settings.timers == "short" else stock_s, stock_s)
        with contextlib.suppress(KeyError, ValueError):
            found[name] = Timer(units.duration(settings.flags["controller-manager"][flag]), stock_s)
    return found


class Behaviour(NamedTuple):
    """A component's flags and configuration file, apart from addresses and keys."""

    flags: Flags
    config: Json


class Tuning(NamedTuple):
    """What the lab's settings come to for one component."""

    elects: bool
    lifted: bool
    timers: dict[str, Timer]
    version: str
    # Those that it has.
    gates: Mapping[str, bool]

    def gate_flag(self) -> Flags:
        text = ",".join(f"{gate}={str(on).lower()}" for gate, on in self.gates.items())
        return {"feature-gates": text} if text else {}

    def duration(self, timer: str) -> str:
        return f"{self.timers[timer].seconds:g}s"

    def flags(self, workers: str | None = None) -> Flags:
        """As Kubernetes' own controllers name them. `workers` is the flag for the number of those."""
        flags = {"leader-elect": str(self.elects).lower(), **self.gate_flag()}
        flags |= {flag: self.duration(name) for name, flag in _ELECTION_FLAGS.items()}
        if self.lifted:
            flags |= {"kube-api-qps": str(QPS), "kube-api-burst": str(QPS)}
            flags |= {workers: str(WORKERS)} if workers else {}
        return flags


def _served(tuning: Tuning) -> Flags:
    minor = found[1] if (found := re.match(r"v1\.(\d+)", tuning.version)) else ""
    needed = [_GATED_APIS.get(gate, {}).get(minor) for gate, on in tuning.gates.items() if on]
    return {"runtime-config": ",".join(f"{api}=true" for api in needed if api)} if any(needed) else {}


def with_flags(ours: Flags, theirs: Flags) -> Flags:
    """A user's flag replaces ours, unless it is a list that both add to."""
    both = ours.keys() & theirs.keys() & {"feature-gates", "runtime-config"}
    return ours | theirs | {flag: f"{ours[flag]},{theirs[flag]}" for flag in both}


def behaviour(component: str, tuning: Tuning, config: Json) -> Behaviour:
    """Of one of Kubernetes' own. `config` is what the scheduler's adapter asks of it."""
    timers, flags = tuning.timers, Flags()
    if component == "apiserver":
        toleration = f"{timers['eviction_toleration'].seconds:g}"
        flags = {f"default-{taint}-toleration-seconds": toleration for taint in ("not-ready", "unreachable")}
        flags |= tuning.gate_flag() | _served(tuning)
        if is_patient(timers):
            # Counting objects for a metric, each kind once a minute, is most of what an idle one asks of etcd.
            flags["etcd-count-metric-poll-period"] = "0"
    elif component == "kube-scheduler":
        flags = tuning.flags()
        if tuning.lifted and config:  # With a file it ignores those flags.
            config = {**config, "clientConnection": {"qps": QPS, "burst": QPS}}
    elif component == "controller-manager":
        flags = tuning.flags(workers="concurrent-job-syncs") | {
            "node-monitor-period": tuning.duration("node_monitor_period"),
            "node-monitor-grace-period": tuning.duration("node_grace"),
            "node-eviction-rate": f"{1 / timers['node_eviction_interval'].seconds:g}",
        }
        flags |= {flag: tuning.duration(name) for name, (flag, _, _) in _AUTOSCALER.items() if name in timers}
    return Behaviour(flags, config)
