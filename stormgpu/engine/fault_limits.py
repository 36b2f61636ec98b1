"""The faults that a user's cluster rules out, or that would do more to it than they say."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from stormgpu.chaos.methods import Impossible, method_for
from stormgpu.errors import InputError
from stormgpu.kube import labels, objects
from stormgpu.kube.leaders import Leader
from stormgpu.lab.settings import stock_timers
from stormgpu.plan.build import Plan
from stormgpu.plan.injections import most_nodes_at_once
from stormgpu.spec.faults import Fault
from stormgpu.spec.schedulers import programs
from stormgpu.spec.site import Site
from stormgpu.target import hazards


def check_faults(
    plan: Plan, site: Site, leaders: Mapping[str, Leader], nodes: Sequence[objects.Node], static: Collection[str]
) -> Iterator[str]:
    """Gives warnings, and raises InputError for the first fault that must not be tried."""
    simulated = {node.metadata.name for node in nodes if labels.SIMULATED in node.metadata.labels}
    grace_s = stock_timers()["node_grace"].seconds
    for index, fault in enumerate(plan.profile.faults):
        where = plan.profile.origin("faults", index)
        try:
            method = method_for(fault, site, static)
            _check_leader(fault, leaders.get(str(fault.target)))
        except Impossible as error:
            raise InputError(f"{where}: {error}") from None
        if method.silences and (fault.for_s or grace_s + 1) <= grace_s:
            too_short = f"{where}: a stock cluster notices a silent node only after {grace_s:g} s"
            if not site.simulate_nodes:
                raise InputError(f"{too_short}, so this would cut nodes off and test nothing", "Lengthen its `for`.")
            yield too_short
        if method.privileged and fault.on_nodes and any(node.name in simulated for node in plan.nodes):
            yield f"{where}: simulated nodes run no helper pod, so this fault will not land there"
    if not site.simulate_nodes:
        _check_real_nodes(plan, site, nodes, static)


def _check_real_nodes(plan: Plan, site: Site, nodes: Sequence[objects.Node], static: Collection[str]) -> None:
    if (most := most_nodes_at_once(plan.faults)) > site.max_fault_nodes:
        raise InputError(
            f"the faults would break {most} nodes at once, and the most allowed is {site.max_fault_nodes}",
            "Break fewer, or raise --max-fault-nodes.",
        )
    repairs = {node.metadata.name: hazards.repair_of(node) for node in nodes if not site.allow_node_repair}
    for inject in plan.faults:
        fault = inject.fault
        if method_for(fault, site, static).silences or (fault.confirm and fault.confirm.sign == "not-ready"):
            for name in inject.nodes:
                if (repair := repairs.get(name)) and (fault.for_s or plan.profile.timeout_s) >= repair.after_s:
                    raise InputError(
                        f"{inject.id}: {repair.by} reboots or replaces a node that is down for "
                        f"{repair.after_s // 60} minutes, and would do that to {name}",
                        "Shorten its `for`, or pass --allow-node-repair.",
                    )


def _check_leader(fault: Fault, leader: Leader | None) -> None:
    if fault.target not in programs():
        return
    if leader and leader.ambiguous:
        raise Impossible(f"several live leases could be {fault.target}'s, so we cannot tell which to break")
    if "anything" in fault.disturbs:
        if not (leader and leader.lease) and fault.confirm and fault.confirm.sign == "leader-changed":
            raise Impossible(f"{fault.target} has no lease here that could change hands")
    elif not leader or not leader.pod:
        raise Impossible(f"no pod of {fault.target} is in sight: a managed control plane rules this fault out")
    elif fault.replica == "follower" and not leader.followers:
        raise Impossible(f"{fault.target} has no follower")
    elif "link" in fault.disturbs:
        if leader.pod["spec"].get("hostNetwork"):
            raise Impossible(f"{fault.target} is on its node's network, where it cannot be cut off alone")
        if not leader.lease:
            raise Impossible(f"{fault.target} elects no leader here, so nothing would show that it is cut off")
        if (fault.for_s or 0) <= (lease_s := leader.lease["spec"].get("leaseDurationSeconds") or 0):
            raise Impossible(f"the lease of {fault.target} outlasts the fault; make its `for` longer than {lease_s} s")
