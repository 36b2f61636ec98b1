"""The parts of Kueue's Workloads and Volcano's PodGroups that are read during a run."""

import msgspec

from stormgpu.kube.objects import Metadata, Part, Status


class _Queued(Part):
    metadata: Metadata

    @property
    def job(self) -> str:
        return self.metadata.owner_references[0].name if self.metadata.owner_references else ""


class WorkloadSpec(Part):
    active: bool = True
    queue_name: str = ""


class Requeue(Part):
    requeue_at: str | None = None


class Assignment(Part):
    count: int = 0


class Admission(Part):
    pod_set_assignments: tuple[Assignment, ...] = ()


class CheckState(Part):
    state: str


class WorkloadStatus(Status):
    admission_checks: tuple[CheckState, ...] = ()
    admission: Admission | None = None
    requeue_state: Requeue | None = None


class Workload(_Queued):
    spec: WorkloadSpec
    status: WorkloadStatus = msgspec.field(default_factory=WorkloadStatus)


class PodGroupStatus(Part):
    phase: str = "Pending"


class PodGroup(_Queued):
    status: PodGroupStatus = msgspec.field(default_factory=PodGroupStatus)


decode_workload = msgspec.json.Decoder(Workload).decode
decode_pod_group = msgspec.json.Decoder(PodGroup).decode
