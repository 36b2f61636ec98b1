"""`abort_when`: watches for the signs on which a run must stop."""

import time
from pathlib import Path

import trio

from stormgpu import clock
from stormgpu.capture.recorder import Recorder
from stormgpu.chaos.fault_context import FaultContext
from stormgpu.judge.checks import broken_invariant
from stormgpu.spec.site import AbortWhen

_JUDGE_EVERY_S = 5
# Judging reads the whole capture so far, and may take at most one part in this many of the time.
_JUDGE_REST = 20


class Guard:
    def __init__(self, limits: AbortWhen, context: FaultContext, recorder: Recorder) -> None:
        self._limits, self._context, self._recorder = limits, context, recorder
        self._nodes_before = self._nodes()
        self._broken: str | None = None

    async def reason(self) -> str:
        """Waits until there is one."""
        while not (found := self._broken or self._sign()):
            await clock.doze(0.1)
        return found

    async def keep_judging(self, path: Path) -> None:
        pause_s: float = _JUDGE_EVERY_S
        while self._limits.invariant_broken and not self._broken:
            await clock.rest(pause_s)
            began = time.monotonic()
            if name := await trio.to_thread.run_sync(broken_invariant, path):
                self._broken = f"the invariant {name} is broken"
            pause_s = max(_JUDGE_EVERY_S, _JUDGE_REST * (time.monotonic() - began))

    def _nodes(self) -> int:
        """A node that we broke makes room for its replacement."""
        live, hit = self._context.live, self._context.ever_hit
        return sum(name in live.ever_selected and (node.ready or name not in hit) for name, node in live.nodes.items())

    def _sign(self) -> str | None:
        limits, live = self._limits, self._context.live
        who, waited_s = self._context.neighbours.longest_wait()
        in_the_way = live.jobs or self._context.broken.total()
        if who and in_the_way and limits.others_waiting_s is not None and waited_s >= limits.others_waiting_s:
            return f"someone else's {who} had waited for {waited_s:.0f} s"
        if limits.nodes_added and (added := self._nodes() - self._nodes_before) >= limits.nodes_added:
            return f"the cluster grew by {added} node{'s' * (added > 1)}"
        kind, down_s = self._recorder.longest_outage()
        if kind and limits.capture_lost_s is not None and down_s >= limits.capture_lost_s:
            return f"the watch of {kind} had been down for {down_s:.0f} s"
        return None
