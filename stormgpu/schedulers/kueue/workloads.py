"""The parts of Workloads that are read during a run."""

import msgspec

from stormgpu.kube.objects import Metadata, Part, Status
from stormgpu.schedulers.kueue.settings import KueueSettings
from stormgpu.schedulers.progress import Group, JobReader, QueueState
from stormgpu.spec.profile import Profile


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


class Workload(Part):
    metadata: Metadata
    spec: WorkloadSpec
    status: WorkloadStatus = msgspec.field(default_factory=WorkloadStatus)


decode_workload = msgspec.json.Decoder(Workload).decode


class WorkloadReader(JobReader):
    def group(self, raw: bytes, *, gone: bool) -> Group:
        workload = decode_workload(raw)
        status, active = workload.status, workload.spec.active
        reserved = status.has("QuotaReserved")
        backs_off = status.requeue_state and status.requeue_state.requeue_at and not status.has("Requeued")
        answers = {check.state for check in status.admission_checks}
        state: QueueState | None = "admitted" if status.has("Admitted") else "held"
        if not active and not reserved:
            state = None
        elif (status.has("Evicted") and (reserved or backs_off)) or (reserved and answers & {"Retry", "Rejected"}):
            state = "moving"
        waits = active and not (gone or reserved or status.has("Finished"))
        granted = sum(each.count for each in status.admission.pod_set_assignments) if status.admission else None
        return Group(workload.metadata.owner_name, state, "queue" if waits else None, granted)

    def evicts_unready(self, profile: Profile) -> bool:
        return bool(profile.settings(KueueSettings).evicts_unready_s)
