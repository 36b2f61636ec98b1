"""What faults of the lab's control plane share."""

import contextlib

import trio

from stormgpu.chaos.injection import Injection, Missed, until
from stormgpu.lab.process import Process
from stormgpu.lab.relay import Impairment

_ELECTION_TIMEOUT_S = 30


class ComponentFault(Injection):
    async def aim(self) -> None:
        assert self.fault.target and self.cluster.lab
        self._lab = self.cluster.lab
        replicas = self._lab.processes[self.fault.target]
        with trio.move_on_after(_ELECTION_TIMEOUT_S):
            # Between two leaders there is none to hit, so wait for the next.
            while True:
                alive = [process for process in replicas if process.pid]
                leaders = [process for process in alive if await self._lab.probes[process].leads()][:1]
                followers = [process for process in alive if leaders and process not in leaders][:1]
                if chosen := {"leader": leaders, "follower": followers, "all": alive and replicas}[self.fault.replica]:
                    self._processes: list[Process] = chosen
                    self._hit_leader = any(leader in chosen for leader in leaders)
                    self.targets = [process.name for process in chosen]
                    return
                await trio.sleep(0.1)
        raise Missed(f"no {self.fault.target} replica was there to hit as {self.fault.replica}")

    async def restored(self) -> None:
        for process in self._processes:
            while not await self._lab.probes[process].healthy():
                await trio.sleep(0.1)


class ControllerLink(ComponentFault):
    undo = "let the relays carry traffic as usual"

    async def inject(self) -> None:
        cut = not self.fault.delay_s
        self._undo = contextlib.ExitStack()
        self._impairments = []
        for name in self.targets:
            impairment = Impairment(mode=self.fault.mode) if cut else Impairment(delay_s=self.fault.delay_s)
            self._undo.enter_context(self._lab.relays[name].impaired(impairment))
            self._impairments.append(impairment)

    async def landed(self) -> str:
        await until(lambda: all(impairment.hits for impairment in self._impairments))
        reset = self.fault.mode == "reset"
        return "the relay reset connections" if reset else "the relay held bytes"

    async def heal(self) -> None:
        self._undo.close()
