"""One unfinished job and its pods, as the watches last showed them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from stormgpu.kube import objects
from stormgpu.plan.operations import Submit

Stage = Literal["pending", "bound", "running", "finished"]
# Under a queueing layer, `held` waits for room or for an answer, and `moving` for a backoff or an eviction.
Standing = Literal["admitted", "held", "moving"]
_STARTING = ("ContainerCreating", "PodInitializing")


class LivePod(NamedTuple):
    """A pod that has not ended."""

    uid: str
    name: str
    namespace: str
    node: str
    running: bool
    deleting: bool
    unschedulable: bool
    # It has preempted others and waits for them to leave.
    nominated: bool
    # Its node is at work on it, and has met no error.
    starting: bool

    @classmethod
    def of(cls, pod: objects.Pod) -> "LivePod":
        return cls(
            uid=pod.metadata.uid,
            name=pod.metadata.name,
            namespace=pod.metadata.namespace,
            node=pod.spec.node_name,
            running=pod.status.phase == "Running",
            deleting=pod.metadata.deletion_timestamp is not None,
            unschedulable=pod.status.has("PodScheduled", "False"),
            nominated=bool(pod.status.nominated_node_name) and not pod.spec.node_name,
            starting=any(each.state.waiting.reason in _STARTING for each in pod.status.container_statuses),
        )

    @property
    def decided(self) -> bool:
        """It runs, or the scheduler has found no place for it."""
        return not self.deleting and (self.running or (self.unschedulable and not self.node and not self.nominated))


@dataclass
class LiveJob:
    plan: Submit
    pods: dict[str, LivePod] = field(default_factory=dict)
    succeeded: set[str] = field(default_factory=set)
    standing: Standing = "admitted"
    # Set when it was admitted with fewer pods than it asked for.
    granted: int | None = None

    def count(self, stage: Stage) -> int:
        """Pods at that stage. A running pod is bound too."""
        pods = [pod for pod in self.pods.values() if not pod.deleting]
        match stage:
            case "pending":
                return sum(not pod.node for pod in pods)
            case "bound":
                return sum(bool(pod.node) for pod in pods)
            case "running":
                return sum(pod.running for pod in pods)
            case "finished":
                return len(self.succeeded)

    @property
    def missing(self) -> int:
        """Pods that are yet to be created."""
        return (
            (self.granted or self.plan.pods) - len(self.succeeded) - sum(not pod.deleting for pod in self.pods.values())
        )

    @property
    def running(self) -> bool:
        return self.count("running") + len(self.succeeded) >= self.plan.needed_pods
