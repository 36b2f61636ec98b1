"""The table of `stormgpu plan` that says how each kind of pod fits each kind of node."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from stormgpu.kube.api import Json
from stormgpu.plan.operations import Submit
from stormgpu.plan.packing import Size, gpus_taken, pack
from stormgpu.plan.requests import requested
from stormgpu.schedulers.adapter import Adapter
from stormgpu.spec.quantities import quantity

HEADER = ["load", "each pod", "QoS", "pool", "fit a node", "in all", "bound by", "stranded on a node"]


def _amounts(containers: list[Json], resource: str) -> list[tuple[float, float]]:
    """Each container's request and limit. A limit stands for a request that is not given."""
    amounts = []
    for resources in (each.get("resources") or {} for each in containers):
        limit = (resources.get("limits") or {}).get(resource, 0)
        request = (resources.get("requests") or {}).get(resource, limit)
        amounts.append((quantity(str(request)), quantity(str(limit))))
    return amounts


def qos_class(containers: list[Json]) -> str:
    """As the API server decides it."""
    pairs = [*_amounts(containers, "cpu"), *_amounts(containers, "memory")]
    if not any(map(any, pairs)):
        return "BestEffort"
    return "Guaranteed" if all(request == limit != 0 for request, limit in pairs) else "Burstable"


def _memory(size: int) -> str:
    for unit, factor in (("Gi", 2**30), ("GB", 10**9), ("Mi", 2**20), ("MB", 10**6)):
        if size % factor == 0:
            return f"{size // factor:,}{unit}"
    return f"{size / 2**30:,.2f}Gi"


def _words(size: Size, others: Iterable[tuple[str, int]] = ()) -> str:
    gpus, cpu = f"{round(size.gpus, 2):g} GPU{'s' * (size.gpus > 1)}", f"{size.cpu_milli / 1000:g} CPU"
    parts = [*zip(size, (gpus, cpu, _memory(size.memory_bytes)), strict=True)]
    parts += [(amount, f"{amount:,} {name}") for name, amount in others]
    return ", ".join(words for amount, words in parts if amount) or "nothing"


def _spec(adapter: Adapter, pods: Submit) -> Json:
    if not pods.template:
        return dict(adapter.pod(pods)["spec"])
    template = adapter.plan.templates[pods.template]
    sizes = [(each.gpus, each.cpu_milli, each.memory_bytes, each.resources) for each in template.pod_sets]
    index = sizes.index((pods.gpus_each, pods.cpu_milli, pods.memory_bytes, pods.resources))
    return dict(template.kind.declared(template.body)[index].template["spec"])


def rows(adapter: Adapter) -> Iterator[list[str | int]]:
    """The commonest pods come first. Of a resource that a pod does not ask for, only GPUs count as stranded."""
    pools = Counter(replace(node, name="", rack=None) for node in adapter.plan.nodes_ever)
    for job, _ in sorted(adapter.plan.survey.pod_kinds.values(), key=lambda kind: -kind[1]):
        spec = _spec(adapter, job)
        containers, asked = [*spec["containers"], *(spec.get("initContainers") or ())], requested(spec)
        size, others = (
            Size(job.gpus_each or job.gpu_part, round(asked.get("cpu", 0) * 1000), round(asked.get("memory", 0))),
            job.resources,
        )
        what = (
            job.load,
            _words(size._replace(gpus=0), [(f"partition {job.partition}", 1), *others])
            if job.partition
            else _words(size, others),
            qos_class(containers),
        )
        for node, count in pools.items():
            if not job.models or node.model in job.models:
                pods, bound_by, left = pack(
                    size._replace(gpus=gpus_taken(job, node, claims=adapter.scheduler.traits.claims_gpus)), node, others
                )
                stranded = Size(left.gpus, size.cpu_milli and left.cpu_milli, size.memory_bytes and left.memory_bytes)
                yield [*what, node.pool, pods, pods * count, " and ".join(bound_by), _words(stranded)]
