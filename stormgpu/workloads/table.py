"""The kinds of job that need an operator, as SQL's `_job_kinds` reads them."""

from stormgpu.workloads.kind import JobKind, PodSets
from stormgpu.workloads.paths import Json
from stormgpu.workloads.registry import KINDS


def _path(path: str | None) -> str | None:
    return f"$.{path.removesuffix('[]')}" if path else None


def _sets(sets: PodSets) -> Json:
    return {
        "each": _path(sets.each),
        "templates": list(map(_path, sets.templates)),
        "name": sets.name,
        "named_by": _path(sets.named_by),
        "counts": list(map(_path, sets.counts)),
        "less": sets.less,
    }


def _row(kind: JobKind) -> Json:
    return {
        "api_group": kind.resource.group,
        "kind": kind.resource.kind,
        "pod_sets": list(map(_sets, kind.pod_sets)),
        "successes": kind.successes,
        "failures": kind.failures,
        "state": _path(kind.state),
        "suspend": _path(kind.suspend),
        "restarts": _path(kind.restarts),
        "operators": [each.name for each in kind.operators],
        "endless": kind.endless,
        "pods_first": kind.pods_first,
    }


OPERATED = [_row(each) for each in KINDS if each.operators or each.recorded]
