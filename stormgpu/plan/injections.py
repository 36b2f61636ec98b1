"""A profile's faults to timed occurrences with their nodes."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from stormgpu.plan import targets
from stormgpu.plan.draws import uniforms
from stormgpu.plan.jobs import DIGITS
from stormgpu.plan.operations import Inject, PlannedNode
from stormgpu.plan.survey import Survey
from stormgpu.plan.upgrades import from_version
from stormgpu.spec import limits
from stormgpu.spec.faults import Fault
from stormgpu.spec.problems import Problems, unknown
from stormgpu.spec.profile import Profile


def plan_faults(
    profile: Profile,
    nodes: Sequence[PlannedNode],
    survey: Survey,
    problems: Problems,
    added: Mapping[int, list[PlannedNode]],
    *,
    in_lab: bool,
) -> list[Inject]:
    """`added` are the nodes that faults bring, by their index."""
    injects: list[Inject] = []
    origins: dict[int, str] = {}
    for index, written in enumerate(profile.faults):
        fault = with_times(written, survey)
        try:
            if len(injects) + fault.times > limits.FAULTS:
                raise ValueError(f"more than the limit of {limits.FAULTS:,} occurrences in all; set a lower `times`")
            targets.check_component(fault, profile, in_lab)
            aimed = _aim(fault, nodes, survey)
            if index in added:
                aimed = replace(aimed, nodes=tuple(node.name for node in added[index]), count=len(added[index]))
            if fault.taints_devices:
                targets.check_devices(profile, [node for node in nodes if node.name in aimed.nodes], in_lab)
            injects += _occurrences(aimed, uniforms(profile.seed, "fault", index))
            origins[id(fault)] = profile.origin("faults", index)
        except ValueError as error:
            problems.add(profile.origin("faults", index), str(error))
    injects.sort(key=lambda inject: inject.at_s)
    upgrades: list[Fault] = []
    for index, inject in enumerate(injects):
        if inject.fault.to:
            try:
                upgrades.append(from_version(inject.fault, profile, upgrades))
                injects[index] = replace(inject, fault=upgrades[-1])
            except ValueError as error:
                problems.add(origins[id(inject.fault)], str(error))
    return list(_numbered(_with_picks(injects)))


def with_times(fault: Fault, survey: Survey) -> Fault:
    if not fault.until_last_arrival or fault.every_s is None:
        return fault
    repeats = math.floor(round((survey.total.last_s - fault.at_s) / fault.every_s, DIGITS))
    return replace(fault, times=1 + max(repeats, 0), until_last_arrival=False)


def _aim(fault: Fault, nodes: Sequence[PlannedNode], survey: Survey) -> Inject:
    """The fault with all its candidate nodes, but no time or id yet."""
    names: tuple[str, ...] = ()
    count = 0
    if fault.object and fault.tenant and fault.tenant not in survey.tenants:
        raise ValueError(unknown("tenant with jobs", fault.tenant, survey.tenants))
    if "pods" in fault.disturbs:
        planned = targets.planned_pods(fault.job, fault.load, survey)
        if (count := fault.count or 0) > planned:
            raise ValueError(f"`count` asks for {count:,} pods, but only {planned:,} are planned")
        if fault.job and (fault.index or 0) >= planned:
            raise ValueError(f"`index` counts from 0, and {fault.job} has {planned:,} pods")
        if fault.nodes or fault.pool or fault.rack:
            names = targets.candidates(fault, nodes)
    elif fault.named_job:
        targets.planned_pods(fault.named_job, None, survey)
    elif fault.target is None:
        names = targets.candidates(fault, nodes)
        count = targets.node_count(fault, len(names))
    trigger_pods = targets.trigger_pods(fault.when, survey) if fault.when else 0
    return Inject(
        at_s=0.0, id="", fault=fault, disturbs=fault.disturbs, nodes=names, count=count, trigger_pods=trigger_pods
    )


def _occurrences(aimed: Inject, draws: Iterator[float]) -> Iterator[Inject]:
    fault = aimed.fault
    for index in range(fault.times):
        at_s = fault.at_s + index * (fault.every_s or 0.0) + next(draws) * fault.jitter_s
        yield replace(aimed, at_s=round(at_s, DIGITS), seed=int(next(draws) * 2**31))


def _end_s(inject: Inject) -> float:
    fault = inject.fault
    # A trigger can fire at any time, and a deleted node never returns.
    return math.inf if fault.for_s is None or fault.when or fault.delete else inject.at_s + fault.for_s


def most_nodes_at_once(injects: Sequence[Inject]) -> int:
    spans = [(inject.at_s, _end_s(inject), inject.count) for inject in injects if inject.fault.on_nodes]
    return max((sum(count for a, b, count in spans if a <= at_s < b or a == at_s) for at_s, _, _ in spans), default=0)


def _with_picks(injects: list[Inject]) -> list[Inject]:
    """Narrows each random pick to its nodes. A node that is already broken would hide the second fault's effect."""
    on_nodes = [
        (index, inject)
        for index, inject in enumerate(injects)
        if inject.fault.on_nodes and inject.fault.pick == "random"
    ]
    # Faults with no choice claim their nodes first, even those that come later.
    claims = [(i.at_s, _end_s(i), i.nodes) for _, i in on_nodes if i.count == len(i.nodes)]
    picked = list(injects)
    for index, inject in on_nodes:
        if inject.count == len(inject.nodes):
            continue
        start_s, end_s = inject.at_s, _end_s(inject)
        claims = [claim for claim in claims if claim[1] >= start_s]
        taken = {name for from_s, _, names in claims if from_s <= end_s for name in names}
        draws = uniforms(inject.seed, "nodes")
        chosen = _sample([name for name in inject.nodes if name not in taken], inject.count, draws)
        if len(chosen) < inject.count:
            chosen += _sample([name for name in inject.nodes if name in taken], inject.count - len(chosen), draws)
        picked[index] = replace(inject, nodes=tuple(sorted(chosen)))
        claims.append((start_s, end_s, picked[index].nodes))
    return picked


def _sample(names: list[str], count: int, draws: Iterator[float]) -> list[str]:
    return [names.pop(int(next(draws) * len(names))) for _ in range(min(count, len(names)))]


def _numbered(injects: list[Inject]) -> Iterator[Inject]:
    seen: Counter[str] = Counter()
    for inject in injects:
        seen[inject.fault.kind] += 1
        yield replace(inject, id=f"{inject.fault.kind}-{seen[inject.fault.kind]}")
