"""One unfinished job and its pods, as the watches last showed them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from stormgpu.kube import objects
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.progress import QueueState

Stage = Literal["pending", "bound", "running", "finished"]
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
    # Its place in its gang.
    rank: int
    gpus: int
    # How its work has ended, if it stays on after that.
    outcome: str | None

    @classmethod
    def of(cls, pod: objects.Pod, rank_annotation: str, job: Submit, gpu: str) -> "LivePod":
        rank = pod.metadata.annotations.get(rank_annotation, "")
        return cls(
            rank=int(rank) if rank.isdecimal() else 0,
            gpus=int(pod.spec.request(gpu)) if job.template and not pod.spec.resource_claims else job.gpus_each,
            outcome=pod.outcome if job.template else None,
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
    queue_state: QueueState = "admitted"
    # Set when it was admitted with fewer pods than it asked for.
    granted: int | None = None
    # Its pods that have failed for good.
    given_up: int = 0
    # An operator has patched it, so the plan no longer tells what it lacks.
    altered: bool = False
    # Its Job was deleted, but its pods were left to run.
    orphaned: bool = False
    # Its work is done, and it is being deleted for that.
    retiring: bool = False
    # The namespace in which the API server last refused it a pod, and the monotonic instant, until it gets one.
    refused: tuple[str, float] | None = None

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
        if self.altered or self.orphaned or self._awaits_own_pods:
            return 0
        return (
            (self.granted or self.plan.pods)
            - self._done
            - self.given_up
            - sum(not pod.deleting for pod in self.pods.values())
        )

    @property
    def _done(self) -> int:
        """A job that restarts does its first stages again."""
        return 0 if self.plan.staged and not self.pods else len(self.succeeded)

    @property
    def _awaits_own_pods(self) -> bool:
        """A template's controller may make no more until these are gone, or run."""
        held = (pod.deleting or (self.plan.staged and not pod.running) for pod in self.pods.values())
        return bool(self.plan.template) and any(held)

    @property
    def outcome(self) -> str | None:
        """How its work has ended, once all its pods that stay on have said so."""
        said = {pod.outcome for pod in self.pods.values() if pod.running and not pod.deleting}
        return said.pop() if len(said) == 1 else None

    @property
    def broken(self) -> bool:
        """Fewer of its pods are bound than it needs, and none has finished or been given up."""
        return 0 < self.count("bound") < self.plan.needed_pods and not (
            self.succeeded or self.given_up or self.altered or self.orphaned
        )

    @property
    def running(self) -> bool:
        """Pods that have succeeded count, unless all that are left wait for a node."""
        running = self.count("running")
        return running + len(self.succeeded) >= self.plan.needed_pods and bool(running or not self.count("pending"))
