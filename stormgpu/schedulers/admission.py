"""What plays the controllers of a profile's admission checks. This one is for schedulers that have none."""

import math
from collections import Counter

import trio

from stormgpu.kube.watch import Change


class AdmissionChecks:
    def __init__(self) -> None:
        self.names: list[str] = []
        # By check: how many outages hold it down, and how many answers they are holding back.
        self.outages: Counter[str] = Counter()
        self.withheld: Counter[str] = Counter()

    @property
    def busy(self) -> bool:
        """Whether an answer is still to come."""
        return False

    def idle_s(self) -> float:
        return math.inf

    async def play(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        task_status.started()

    def hear(self, kind: str, changes: list[Change], complete: bool) -> None:
        pass
