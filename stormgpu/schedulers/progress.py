"""Reads from a scheduler's objects how a job is getting on, so that a run knows when it is over."""

from typing import ClassVar, Literal, NamedTuple

from stormgpu.kube import labels
from stormgpu.spec.profile import Profile

# Under a queueing layer, `held` waits for room or for an answer, and `moving` for a backoff or an eviction.
QueueState = Literal["admitted", "held", "moving"]


class Group(NamedTuple):
    """What a scheduler's own object says of the job that it was made for."""

    job: str
    # None if the scheduler has given the job up.
    state: QueueState | None
    # With whom it competes, if it waits for room.
    waits_in: Literal["queue", "cluster"] | None = None
    # The pods that it was admitted with.
    granted: int | None = None


class JobReader:
    # The annotation that gives a pod's place in its gang.
    rank: ClassVar[str] = labels.GANG_INDEX
    # In the end it evicts what is left of a gang that has lost pods, unless one has succeeded.
    ends_broken_gangs: ClassVar[bool] = False

    def group(self, raw: bytes, *, gone: bool) -> Group:
        """Of an object of the kind that its description has as `group`."""
        raise NotImplementedError

    def evicts_unready(self, profile: Profile) -> bool:
        """Whether an admitted job that does not come to run is evicted in the end."""
        return False
