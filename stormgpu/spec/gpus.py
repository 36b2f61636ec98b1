"""What a cluster calls its GPUs, and the parts into which one can be split."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec

from stormgpu.spec.quantities import quantity

# The labels that name a node's model, in order of preference.
MODEL_LABELS = (
    "nvidia.com/gpu.product",
    "amd.com/gpu.product-name",
    "cloud.google.com/gke-accelerator",
    "karpenter.k8s.aws/instance-gpu-name",
    "k8s.amazonaws.com/accelerator",
)
# Finds the name of a resource that is GPUs of any make, or parts or shares of them.
GPU_SORTS = r"\bv?gpu\b|/mig-"
# Of a simulated GPU.
MEMORY_MIB = 80 << 10
# By MIG profile of such a GPU: how many of its eight slices of memory one takes, and at which it can start.
PARTITIONS = {
    "1g.10gb": (1, range(7)),
    "2g.20gb": (2, range(0, 6, 2)),
    "3g.40gb": (4, range(0, 8, 4)),
    "4g.40gb": (4, range(1)),
    "7g.80gb": (8, range(1)),
}


class GpuNames(msgspec.Struct, frozen=True, kw_only=True):
    # What `gpus` counts.
    resource: str = "nvidia.com/gpu"
    model_label: str = MODEL_LABELS[0]


def stand_for_gpus(resources: Iterable[str]) -> bool:
    """Whether they are another make of GPU, or parts or shares of one. `gpus` is then 0 unless it is given."""
    return any(re.search(GPU_SORTS, name) for name in resources)


def names_on(nodes: Iterable[tuple[Mapping[str, str], Mapping[str, str]]]) -> GpuNames:
    """By each node's labels and what it offers: NVIDIA's whole GPUs if it has any, else the commonest other sort."""
    usual, offered, tags = GpuNames(), Counter[str](), dict[str, set[str]]()
    for labels, allocatable in nodes:
        for name, amount in allocatable.items():
            # Memory and cores of a GPU are offered by the thousand.
            if stand_for_gpus([name]) and not re.search("mem|core|millicore|ratio", name) and quantity(amount):
                offered[name] += 1
                tags.setdefault(name, set()).update(labels)
    if not offered:
        return usual
    resource = min(offered, key=lambda name: (name != usual.resource, "/mig-" in name, -offered[name], name))
    label = next((each for each in MODEL_LABELS if each in tags[resource]), usual.model_label)
    return GpuNames(resource=resource, model_label=label)
