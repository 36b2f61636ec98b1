"""The top level of a profile and of a fault plan."""

from collections.abc import Callable

from stormgpu.spec import scalars as s
from stormgpu.spec.language import policies
from stormgpu.spec.language.checks import check_shape
from stormgpu.spec.language.classes import CLASSES
from stormgpu.spec.language.faults import FaultShape
from stormgpu.spec.language.lab import LAB
from stormgpu.spec.language.loads import LOAD
from stormgpu.spec.language.manifests import MANIFESTS
from stormgpu.spec.language.metrics import METRICS
from stormgpu.spec.language.nodes import NODES
from stormgpu.spec.language.probes import PROBE
from stormgpu.spec.language.resources import GPU
from stormgpu.spec.language.scenario import SCENARIO
from stormgpu.spec.language.services import SERVICE
from stormgpu.spec.language.site import ABORT_WHEN, POD
from stormgpu.spec.schedulers import schedulers
from stormgpu.spec.shapes import Cursor, Either, Fields, Key, ListOf, Record, Scalar, Schema, Shape, Then

SEED = s.whole(0, 2**63 - 1)
_LOAD_DOC = "It lists the streams of jobs, such as {name: train, jobs: 100}."
_FAULTS = ListOf(FaultShape(), may_be_empty=True)
_DESCRIPTION = Key(Scalar("text", str, {"type": ["string", "number", "null"]}, may_be_empty=True), "What this is for.")


def _checks() -> Key:
    return Key(ListOf(check_shape(), may_be_empty=True), "Thresholds. The safety invariants always run.")


def fault_plan_shape() -> Shape:
    keys = {
        "description": _DESCRIPTION,
        "faults": Key(_FAULTS, "It lists what to break, such as {at: 10s, kind: node-loss}.", required=True),
        "checks": _checks(),
    }
    return Either(mapping=Record(dict, keys), sequence=Then(_FAULTS, lambda faults, _: {"faults": faults}))


def thresholds_shape() -> Shape:
    checks = ListOf(check_shape())
    keys = {
        "description": _DESCRIPTION,
        "checks": Key(checks, "It lists limits, such as {starvation: {max: 1h}}.", required=True),
    }
    return Either(mapping=Record(dict, keys), sequence=Then(checks, lambda found, _: {"checks": found}))


def profile_shape(read_fault_plan: Callable[[str, Cursor], Fields], *, serving: bool = False) -> Shape:
    """Reads a profile as the arguments of Profile, but with a whole fault plan under `faults`.

    One that is `serving` needs no load.
    """
    faults = Either(
        sequence=Then(_FAULTS, lambda faults, _: {"faults": faults}),
        scalar=Then(Scalar("a fault plan", str, {"type": "string"}), read_fault_plan),
    )
    return Record(
        dict,
        {
            "description": _DESCRIPTION,
            "scenario": Key(SCENARIO, "Makes it a scenario for `stormgpu suite`."),
            "scheduler": Key(s.word("scheduler", *(each.name for each in schedulers())), "The scheduler to test."),
            "seed": Key(SEED, "The same profile and seed give the same plan."),
            "repeat": Key(s.whole(1, 1000), "How often the plan is run, each time from a clean state."),
            "timeout": Key(s.INTERVAL, "The run ends by then; by default 10m after the plan's end.", "timeout_s"),
            "settle": Key(s.DURATION, "How long nothing may move before a run with unfinished jobs ends.", "settle_s"),
            "watch_skew": Key(s.DURATION, "How far apart two watches may report one moment.", "watch_skew_s"),
            "lab": Key(LAB, "The local control plane."),
            "nodes": Key(NODES, "Pools of simulated nodes; by default 4 nodes of 8 GPUs."),
            "gpu": Key(GPU, "What the cluster calls its GPUs, if not nvidia.com/gpu and nvidia.com/gpu.product."),
            "priorities": Key(policies.PRIORITIES, "Priority classes by name."),
            "tenants": Key(policies.TENANTS, "Tenants by name."),
            "classes": Key(CLASSES, "Workload classes by name."),
            "cohorts": Key(policies.COHORTS, "Groups of tenants that share quota, by name."),
            "admission_checks": Key(policies.ADMISSION_CHECKS, "Checks that every job must pass, by name."),
            "kube": Key(policies.KUBE, "Settings of kube-scheduler."),
            **{
                each.name: Key(each.section.shape, f"Settings of {each.title}.")
                for each in schedulers()
                if each.section
            },
            "manifests": Key(MANIFESTS, "Objects, or files or folders of them, to apply before the load."),
            "pod": Key(POD, "What jobs run on real nodes."),
            "fault_image": Key(s.TEXT, "The image of the privileged pods through which faults act on real nodes."),
            "abort_when": Key(ABORT_WHEN, "When to stop the load, heal and clean up."),
            "metrics": Key(METRICS, "Scrapes the scheduler's Prometheus metrics."),
            "load": Key(ListOf(LOAD), _LOAD_DOC, required=not serving),
            "services": Key(ListOf(SERVICE), "Deployments that compete with the jobs for GPUs."),
            "probes": Key(ListOf(PROBE, may_be_empty=True), "HTTP load on endpoints, during the run."),
            "faults": Key(faults, "A list of faults, or the name or path of a fault plan."),
            "requires": Key(ListOf(check_shape(), may_be_empty=True), "Checks without which the run is inconclusive."),
            "checks": _checks(),
        },
    )


def profile_schema() -> Schema:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "stormgpu profile",
        # Describing a profile opens no fault plan.
        **profile_shape(lambda _name, _at: {}, serving=True).schema(),
        "type": "object",
        "anyOf": [{"required": ["load"]}, {"required": ["services"]}],
    }
