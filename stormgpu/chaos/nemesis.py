"""Takes every planned fault through its life: journal the undo, inject, confirm, heal, confirm again."""

import contextlib
import math
from collections.abc import AsyncIterator, Callable

import trio

from stormgpu.capture.tape import Tape
from stormgpu.chaos.admission import AdmissionOutage
from stormgpu.chaos.controllers import ControllerKill, ControllerLink, ControllerPause
from stormgpu.chaos.nodes import GpuFailure, NodeDrain, NodeFlap, NodeLink, NodeLoss
from stormgpu.chaos.pods import PodKill
from stormgpu.chaos.scene import Injection, Missed, Scene
from stormgpu.plan.operations import Inject
from stormgpu.rundir.directory import RunDir

_KINDS: dict[str, type[Injection]] = {
    "node-loss": NodeLoss,
    "node-drain": NodeDrain,
    "node-flap": NodeFlap,
    "gpu-failure": GpuFailure,
    "pod-kill": PodKill,
    "controller-kill": ControllerKill,
    "controller-pause": ControllerPause,
    "admission-outage": AdmissionOutage,
}
# How long a sign may take to show, on top of the node grace period.
_PATIENCE_S = 45
# An effect can reach the watches just after its cause was removed.
_AFTERGLOW_S = 1.0
# What healing and its confirmation may take once the run is over.
_LAST_HEAL_S = 10


class Nemesis:
    def __init__(self, faults: list[Inject], scene: Scene, tape: Tape, run: RunDir, say: Callable[[str], None]) -> None:
        self._faults = faults
        self._scene = scene
        self._tape = tape
        self._run = run
        self._say = say
        self._patience_s = _PATIENCE_S + scene.cluster.timers["node_grace"].seconds
        # The faults that the run must wait for. One that waits for its trigger, or lasts for ever, is not among them.
        self._awaited = {inject.id for inject in faults}
        self._unstarted = {inject.id: trio.CancelScope() for inject in faults}
        self._stepped_s = -math.inf

    @property
    def busy(self) -> bool:
        return bool(self._awaited)

    def idle_s(self) -> float:
        return self._tape.now() - self._stepped_s

    def start_no_more(self) -> None:
        for waiting in self._unstarted.values():
            waiting.cancel()

    @contextlib.asynccontextmanager
    async def at_work(self) -> AsyncIterator[None]:
        """However the block ends, whatever is still broken is healed."""
        async with trio.open_nursery() as nursery:
            for inject in self._faults:
                nursery.start_soon(self._conduct, inject)
            yield
            nursery.cancel_scope.cancel()

    async def _conduct(self, inject: Inject) -> None:
        fault = inject.fault
        injection = _KINDS.get(fault.kind, ControllerLink if fault.target else NodeLink)(inject, self._scene)
        try:
            with self._unstarted[inject.id] as waiting:
                await self._await_cue(inject)
                await injection.aim()
            if waiting.cancel_called:
                raise Missed("its trigger never fired" if fault.when else "the run ended first")
            self._run.journal(
                {"fault": inject.id, "kind": fault.kind, "targets": injection.targets, "undo": injection.undo}
            )
            await self._perform(injection)
        except Missed as reason:
            self._step(injection, "missed", str(reason))
        self._awaited.discard(inject.id)

    async def _await_cue(self, inject: Inject) -> None:
        await self._tape.sleep_until(inject.at_s)
        if trigger := inject.fault.when:
            live = self._scene.live
            self._awaited.discard(inject.id)
            while live.count(trigger.state, trigger.job, trigger.load) < inject.trigger_pods:
                # Counting one job is cheap enough to do at every event, and "half bound" can be brief.
                await (live.changed.wait() if trigger.job else trio.sleep(0.05))
            self._awaited.add(inject.id)

    async def _perform(self, injection: Injection) -> None:
        for_s = injection.fault.for_s
        heal_at = math.inf if for_s is None else trio.current_time() + for_s
        confirming = trio.move_on_after(self._patience_s)
        self._step(injection, "injected")
        self._tape.tables["fault_steps"].flush()
        healed = False
        try:
            await injection.inject()
            async with trio.open_nursery() as observing:
                observing.start_soon(self._confirm, injection, confirming)
                with trio.move_on_at(heal_at):
                    await injection.sustain()
                    await trio.sleep_forever()
                await injection.heal()
                healed = True
                self._step(injection, "healed")
                if for_s:
                    confirming.deadline = min(confirming.deadline, trio.current_time() + _AFTERGLOW_S)
            await self._confirm_healing(injection)
        finally:
            if not healed:
                with trio.move_on_after(_LAST_HEAL_S, shield=True):
                    await injection.heal()
                    self._step(injection, "healed")
                    await self._confirm_healing(injection)

    async def _confirm(self, injection: Injection, confirming: trio.CancelScope) -> None:
        with confirming:
            self._step(injection, "confirmed", await injection.landed())
        if confirming.cancelled_caught:
            self._step(injection, "missed", "no effect was observed")
        if injection.fault.for_s is None:
            self._awaited.discard(injection.plan.id)

    async def _confirm_healing(self, injection: Injection) -> None:
        with trio.move_on_after(self._patience_s):
            await injection.restored()
            self._step(injection, "restored")

    def _step(self, injection: Injection, step: str, detail: str = "") -> None:
        self._stepped_s = self._tape.now()
        targets = injection.targets
        self._tape.tables["fault_steps"].append((self._stepped_s, injection.plan.id, step, targets, detail))
        names = ", ".join(targets[:3]) + (f" and {len(targets) - 3} more" if len(targets) > 3 else "")
        said = detail or (names if step == "injected" else "")
        self._say(f"{self._stepped_s:5.1f} s  {injection.plan.id} {step}{f': {said}' if said else ''}")
