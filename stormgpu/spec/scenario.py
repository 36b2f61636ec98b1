"""What makes a profile a scenario of a validation plan."""

from typing import Literal, get_args

import msgspec

Level = Literal["MUST", "SHOULD", "MAY"]
LEVELS = (*get_args(Level), "unrated")

# What some scheduler lacks, and the words for it.
FEATURES = {
    "gangs": "gangs",
    "preemption": "preemption",
    "preemption across tenants": "priorities across tenants",
    "borrow": "borrowing",
    "lend": "lending limits",
    "weight": "weights",
    "cohorts": "cohorts",
    "strict": "strict order",
    "admission checks": "admission checks",
    "min_pods": "min_pods",
    "pod_retries": "pod_retries",
    "device topology": "nvlink or numa topology",
    "GPUs by DRA": "nvidia.com/gpu that DRA serves",
    "opt-in": "work that has not opted in",
    "bypass": "pods that bypass it",
    "usage metrics": "GPU usage as a metric",
    "max_wait": "a maximum wait",
}
# The shipped ones, in the order in which they are shown. Any other comes after them.
CATEGORIES = (
    "scheduling",
    "quota",
    "observability",
    "reliability",
    "fragmentation",
    "operations",
    "experiments",
    "admission",
    "capacity",
    "autoscaling",
    "workloads",
)


class Scenario(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    category: str
    # Without one it is scored apart.
    level: Level | None = None
    requirement: str
    trigger: str
    expected: str
    validation: str
    inspect: str
    # Without one of these features it cannot be expressed at all.
    needs: list[str] = []
    # On a user's cluster it fills all the selected nodes, and not only as many as it has itself.
    elastic: bool = False


class Rating(msgspec.Struct, frozen=True, kw_only=True):
    """A team's own word on a scenario."""

    level: Level | None = None
    id: str | None = None
