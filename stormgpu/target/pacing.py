"""Whether a lab's run can skip idle time, and in what steps."""

from stormgpu import clock
from stormgpu.lab import skipping
from stormgpu.lab.builds import Builds
from stormgpu.lab.skipping import Pace
from stormgpu.plan.build import Plan
from stormgpu.rundir.manifest import Timer
from stormgpu.spec.profile import Profile

# kube-scheduler's longest backoff.
_BACKOFF_S = 10.0
# A failover on stock timers, with the new leader's start.
_AFTER_A_CHANGE_S = 20.0


def why_real(profile: Profile, builds: Builds) -> str | None:
    """Why the run must keep to real time, if it must."""
    outsiders = {
        "a fault's command": any(
            fault.inject or fault.heal or (fault.confirm and fault.confirm.command) for fault in profile.faults
        ),
        "a probe's URL": any(probe.url for probe in profile.probes),
        "a URL under `metrics`": profile.metrics and profile.metrics.urls,
        "GPU telemetry": profile.telemetry,
        "the caller's event loop": not clock.in_use(),
    }
    if outsider := next((name for name, present in outsiders.items() if present), None):
        return f"{outsider} is outside the lab"
    for build in builds.values():
        for component, program in build.programs.items():
            if not skipping.is_go(program):
                return f"{component} is not a Go program"
    return skipping.self_test()


def _sets_timers(profile: Profile) -> bool:
    """Whether the programs will act on timers of more than a few seconds."""
    return bool(
        profile.services
        or profile.manifests
        or any(load.manifest or load.recorded_kinds for load in profile.load)
        or profile.admission_checks
        or profile.lab.flags
        or profile.kube.config
        or any(copies > 1 for copies in profile.lab.replicas.values())
        or any(key == "config" or key.endswith("_s") for key in profile.sections.get(profile.scheduler, {}))
        or any(load.time_limit_s or load.pod_retries for load in profile.load)
        or any(each.time_limit_s for each in profile.classes.values())
    )


def pace(plan: Plan, timers: dict[str, Timer]) -> Pace:
    """Where timers act, a step is too short to cost a leader its lease, or for a check to tell it from the skew."""
    profile = plan.profile
    step_s = min(timers["leader_retry"].seconds, timers["node_grace"].seconds / 4, profile.watch_skew_s) / 2
    if plan.faults or _sets_timers(profile):
        return Pace(step_s, _AFTER_A_CHANGE_S if plan.faults else 0)
    waits = (float(check.options["within"]) for check in profile.checks if "within" in check.options)
    return Pace(step_s, settled_s=max([_BACKOFF_S, *waits]) + profile.watch_skew_s)
