"""A profile to its plan."""

import dataclasses
import difflib
import heapq
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.plan import advice, classes, gpus
from stormgpu.plan.cluster import added_nodes, plan_nodes
from stormgpu.plan.feasibility import Feasibility
from stormgpu.plan.injections import plan_faults, with_times
from stormgpu.plan.jobs import due_times, load_jobs, replica_of
from stormgpu.plan.operations import Inject, PlannedNode, Submit
from stormgpu.plan.stages import check_stages, last_due_s
from stormgpu.plan.survey import Survey
from stormgpu.plan.templates import JobTemplate, with_templates
from stormgpu.plan.traces.jobs import numeric_priority, read_jobs
from stormgpu.spec import limits
from stormgpu.spec.catalog import catalog
from stormgpu.spec.fault_kinds import fault_kind
from stormgpu.spec.kubernetes import KUBERNETES
from stormgpu.spec.policies import Priority, Tenant
from stormgpu.spec.problems import Problems, unknown
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import DEFAULT_TENANT, Trace
from stormgpu.workloads.job import POD
from stormgpu.workloads.kind import JobKind


@dataclasses.dataclass(frozen=True)
class Plan:
    profile: Profile
    nodes: list[PlannedNode]
    tenants: dict[str, Tenant]
    # All the tenants again, by each later time at which a class's window opens or closes.
    shifts: dict[float, dict[str, Tenant]]
    priorities: dict[str, Priority]
    faults: list[Inject]
    survey: Survey
    # How the input was interpreted, and what in it is unlikely to be meant.
    notes: list[str]
    warnings: list[str]
    # By load. Kept so that a file that changes during the run changes nothing.
    traces: Mapping[str, Trace]
    # Those that faults bring.
    later_nodes: list[PlannedNode]
    templates: Mapping[str, JobTemplate]

    @property
    def kinds(self) -> list[JobKind]:
        """Those of its templates."""
        return list(dict.fromkeys(each.kind for each in self.templates.values()))

    def kind_of(self, job: Submit) -> JobKind:
        if job.template:
            return self.templates[job.template].kind
        return POD if job.kind == "Pod" else self.profile.under_test.job

    @property
    def nodes_ever(self) -> list[PlannedNode]:
        return [*self.nodes, *self.later_nodes]

    @property
    def kubernetes_versions(self) -> list[str]:
        """That its lab will run."""
        faults = (inject.fault for inject in self.faults)
        return [self.profile.lab.kubernetes, *(each.to for each in faults if each.to and each.target == KUBERNETES)]

    @property
    def job_count(self) -> int:
        return self.survey.total.jobs

    @property
    def gpus(self) -> int:
        return sum(node.gpus for node in self.nodes)

    @property
    def tenants_ever(self) -> list[Tenant]:
        return [tenant for tenants in (self.tenants, *self.shifts.values()) for tenant in tenants.values()]

    def jobs(self) -> Iterator[Submit]:
        """Every job in time order, made as it is asked for. Each call gives the same ones."""
        return _jobs(self.profile, self.traces, self.templates)

    def with_node_prefix(self, prefix: str) -> "Plan":
        """For simulated nodes that join a cluster with nodes of its own."""
        nodes = [replace(node, name=prefix + node.name) for node in self.nodes]
        faults = [replace(inject, nodes=tuple(prefix + name for name in inject.nodes)) for inject in self.faults]
        return dataclasses.replace(self, nodes=nodes, faults=faults)


def make_plan(profile: Profile, found: Sequence[PlannedNode] | None = None, *, own_lab: bool = True) -> Plan:
    """`found` are the nodes of a user's cluster, which take the place of the profile's."""
    profile = profile if found is None else on_real_nodes(profile)
    problems = Problems()
    notes = list(profile.notes)
    profile = profile if own_lab and found is None else _with_like_pods(profile)
    profile, templates = with_templates(profile, problems, notes)
    nodes = plan_nodes(profile, problems, notes) if found is None else [node for node in found if node.usable]
    added = added_nodes(profile, nodes, problems) if found is None else {}
    later = [node for each in added.values() for node in each]
    ever = nodes + later
    traces = _read_traces(profile, {node.model for node in ever}, problems, notes)
    _check_spans(profile, traces, problems)
    problems.raise_any()

    survey = Survey()
    timeout_s = None if profile.timeout_follows_plan else profile.timeout_s
    feasibility = Feasibility(ever, _at_their_most(profile), timeout_s, simulated=found is None)
    named_jobs = {job for fault in profile.faults for job in (fault.named_job, fault.when and fault.when.job) if job}
    for job in _jobs(profile, traces, templates):
        survey.add(job, named_jobs)
        feasibility.examine(job)
    for service in profile.services:
        survey.add_pods(replica_of(service), service.replicas)
        feasibility.examine(replica_of(service))

    _check_tenants(profile, survey, problems)
    check_stages(profile, survey, problems)
    for where, mistake in gpus.mistakes(profile, survey, ever, own_lab=own_lab and found is None):
        problems.add(where, mistake)
    for index, load in enumerate(profile.load):
        if load.topology == "rack" and not any(node.rack for node in ever):
            remedy = "give a pool `racks`" if found is None else "label the nodes with stormgpu.io/rack"
            problems.add(f"{profile.origin('load', index)}.topology", f"no node is in a rack; {remedy}")

    tenants = profile.tenants | {name: Tenant() for name in survey.job_sizes if name not in profile.tenants}
    shifts = classes.shares(profile, tenants, survey, sum(node.gpus for node in nodes), problems)
    tenants = shifts.pop(0)
    from_traces = sorted(survey.priorities - profile.priorities.keys())
    priorities = profile.priorities | {name: Priority(value=numeric_priority(name) or 0) for name in from_traces}
    faults = plan_faults(profile, found or nodes, survey, problems, added, in_lab=found is None)
    kinds = dict.fromkeys(fault.kind for fault in profile.faults)
    _check_options(profile, {"tenant": tenants, "priority": priorities, "load": survey.loads, "fault": kinds}, problems)
    problems.raise_any()

    # Only a lab's GPUs cost nobody anything, so only there is long work waited for unasked.
    work_s = _work_s(profile, survey, tenants, ever) if own_lab and found is None else 0
    profile = _resolved(replace(profile, lasts_s=max([profile.lasts_s, *shifts])), survey, faults, work_s)
    warnings = [*feasibility.warnings(), *advice.on_faults(profile, faults), *advice.on_tenants(profile, survey)]
    warnings += advice.on_classes(profile, survey, sum(node.gpus for node in nodes))
    warnings += [*advice.on_stages(profile, survey), *advice.on_serving(profile, survey)]
    # A trace's priorities are expected to be undeclared, unless the profile declares some of them.
    (warnings if profile.priorities else notes).extend(advice.on_priorities(profile, survey))
    return Plan(profile, nodes, tenants, shifts, priorities, faults, survey, notes, warnings, traces, later, templates)


def on_real_nodes(profile: Profile) -> Profile:
    faults = [fault_kind(fault.kind).on_real_nodes(fault) for fault in profile.faults]
    return replace(profile, faults=faults)


def _with_like_pods(profile: Profile) -> Profile:
    """On a user's cluster, a replayed job's pods all get the size of its largest, and go to any of the nodes."""
    loads = [
        replace(
            load,
            recorded=[replace(job, kind=None, placement=None, head_start_s=0) for job in load.recorded],
            recorded_kinds=[],
        )
        if load.recorded
        else load
        for load in profile.load
    ]
    return replace(profile, load=loads)


def _at_their_most(profile: Profile) -> dict[str, Tenant]:
    """The tenants, each with the highest quota that it ever has."""
    tenants = dict(profile.tenants)
    for name, own in profile.classes.items():
        caps = [own.bounds(t_s)[1] for t_s in own.changes]
        tenants[name] = Tenant(quota=None if None in caps else max(cap or 0 for cap in caps))
    for fault in profile.faults:
        if fault.tenant in tenants and fault.quota and fault.quota > (tenants[fault.tenant].quota or 0):
            tenants[fault.tenant] = tenants[fault.tenant].with_quota(fault.quota)
    return tenants


def _read_traces(profile: Profile, models: set[str], problems: Problems, notes: list[str]) -> dict[str, Trace]:
    traces: dict[str, Trace] = {}
    jobs = sum(load.jobs or 0 for load in profile.load)
    for index, load in enumerate(profile.load):
        if load.trace is not None:
            replayed = load.recorded and (load.recorded, load.notes)
            traces[load.name], remarks = replayed or read_jobs(load, load.trace, profile.seed, models, problems)
            notes += [f"load {load.name}: {remark}" for remark in remarks]
            if (jobs := jobs + len(traces[load.name])) > limits.JOBS:
                raise InputError(f"{profile.origin('load', index)}: more than the limit of {limits.JOBS:,} jobs in all")
    return traces


def _jobs(profile: Profile, traces: Mapping[str, Trace], templates: Mapping[str, JobTemplate]) -> Iterator[Submit]:
    loads = (load_jobs(load, profile.seed, traces.get(load.name), profile.classes, templates) for load in profile.load)
    return iter(heapq.merge(*loads, key=lambda job: job.at_s))


def _check_tenants(profile: Profile, survey: Survey, problems: Problems) -> None:
    """Names that differ only in their numbers, as team-1 and team-2 do, are no slip."""
    limited = [*(name for name, tenant in profile.tenants.items() if tenant.quota is not None), *profile.classes]
    for name in sorted(survey.tenants.keys() - {*profile.tenants, *profile.classes, DEFAULT_TENANT}):
        others = [each for each in limited if re.sub("[0-9]", "", each) != re.sub("[0-9]", "", name)]
        if close := difflib.get_close_matches(name, others, n=1, cutoff=0.85):
            problems.add(
                ", ".join(load.trace for load in profile.load if load.trace),
                f"its tenant {name} would escape the quota of {close[0]}; mend the name, or if it is another tenant "
                f"declare it: `tenants: {{{name}: {{}}}}`",
            )


def _check_spans(profile: Profile, traces: Mapping[str, Trace], problems: Problems) -> None:
    for index, load in enumerate(profile.load):
        if any(at_s > limits.SECONDS for at_s in due_times(load, profile.seed, traces.get(load.name))):
            days = limits.SECONDS // 86_400
            problems.add(profile.origin("load", index), f"its last job is due after the limit of {days} days")


def _check_options(profile: Profile, known: Mapping[str, Collection[str]], problems: Problems) -> None:
    for index, check in enumerate(profile.checks):
        for option, value in check.options.items():
            what = catalog()[check.name].options[option]
            if what in known and value not in known[what]:
                message = unknown(f"{what} of this plan", str(value), known[what])
                problems.add(f"{profile.origin('checks', index)}.{check.name}.{option}", message)


def _work_s(profile: Profile, survey: Survey, tenants: dict[str, Tenant], nodes: list[PlannedNode]) -> float:
    """How long the jobs that end would take if they all came at once, and were packed perfectly."""
    shares = [(demand.gpu_seconds, tenants[name].ceiling) for name, demand in survey.tenants.items()]
    shares.append((survey.total.gpu_seconds, sum(node.gpus for node in nodes)))
    for name, wanted in survey.resource_seconds.items():
        shares.append((wanted, sum(dict(node.resources).get(name, 0) for node in nodes)))
    return survey.total.longest_s + max((work / most for work, most in shares if most), default=0)


def _resolved(profile: Profile, survey: Survey, faults: list[Inject], work_s: float) -> Profile:
    timeout_s = profile.timeout_s
    if profile.timeout_follows_plan:
        timeout_s = max(timeout_s, math.ceil(2 * work_s))
        healed = (inject.at_s + (inject.fault.for_s or 0.0) for inject in faults)
        timeout_s += math.ceil(max([last_due_s(profile, survey), profile.lasts_s, profile.watched_until_s, *healed]))
    counted = [with_times(fault, survey) for fault in profile.faults]
    return replace(profile, timeout_s=timeout_s, timeout_follows_plan=False, faults=counted)
