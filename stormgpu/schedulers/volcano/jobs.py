"""The parts of Volcano's jobs and PodGroups that are read during a run."""

from typing import Literal

import msgspec

from stormgpu.kube.objects import Job, Metadata, Part
from stormgpu.schedulers.progress import Group, JobReader

_FAILURES = "Failed", "Terminated", "Aborted"


class _Status(Part):
    phase: str = "Pending"


class _PodGroup(Part):
    metadata: Metadata
    status: _Status = msgspec.field(default_factory=_Status)


_decode = msgspec.json.Decoder(_PodGroup).decode


class VolcanoReader(JobReader):
    rank = "volcano.sh/task-index"

    def ending(self, job: Job) -> Literal["succeeded", "failed"] | None:
        phase = job.status.state.phase
        return "succeeded" if phase == "Completed" else "failed" if phase in _FAILURES else None

    def group(self, raw: bytes, *, gone: bool) -> Group:
        group = _decode(raw)
        if group.status.phase == "Pending" and not gone:
            return Group(group.metadata.owner_name, "held", "cluster")
        return Group(group.metadata.owner_name, "admitted")
