"""The parts of Volcano's PodGroups that are read during a run."""

import msgspec

from stormgpu.kube.objects import Metadata, Part
from stormgpu.schedulers.progress import Group, JobReader


class _Status(Part):
    phase: str = "Pending"


class _PodGroup(Part):
    metadata: Metadata
    status: _Status = msgspec.field(default_factory=_Status)


_decode = msgspec.json.Decoder(_PodGroup).decode


class VolcanoReader(JobReader):
    rank = "volcano.sh/task-index"

    def group(self, raw: bytes, *, gone: bool) -> Group:
        group = _decode(raw)
        if group.status.phase == "Pending" and not gone:
            return Group(group.metadata.owner_name, "held", "cluster")
        return Group(group.metadata.owner_name, "admitted")
