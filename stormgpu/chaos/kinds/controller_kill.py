"""controller-kill: a component's process is killed, and starts again."""

import signal
from collections.abc import Collection

import trio

from stormgpu.chaos import helpers
from stormgpu.chaos.controllers import ComponentFault
from stormgpu.chaos.injection import until
from stormgpu.chaos.leaders import LeaderFault, pod_path
from stormgpu.chaos.methods import FaultKind, Method, check_disruption
from stormgpu.kube import leaders
from stormgpu.kube.access import Need, need
from stormgpu.kube.resources import PODS
from stormgpu.lab.process import SHUTDOWN_GRACE_S
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import COMPONENTS, ON_COMPONENTS, common
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.schedulers import programs
from stormgpu.spec.shapes import Fields
from stormgpu.spec.site import Site


class ControllerKill(ComponentFault):
    undo = "start the processes again"

    async def inject(self) -> None:
        self._old = {process: process.pid for process in self._processes}
        for process in self._processes:
            process.holds += 1
            process.signal(signal.SIGTERM if self.fault.graceful else signal.SIGKILL)

    async def landed(self) -> str:
        await self._exited()
        return "exited"

    async def heal(self) -> None:
        # As a kubelet does: the new process starts when the old one has left, or its grace period is over.
        with trio.move_on_after(SHUTDOWN_GRACE_S):
            await self._exited()
        for process in self._processes:
            process.stop()
            process.holds -= 1
            process.start()

    async def _exited(self) -> None:
        await until(lambda: all(pid is None or process.pid != pid for process, pid in self._old.items()))


class LeaderDelete(LeaderFault):
    undo = "nothing: its owner replaces the pod"
    heals_by_itself = True

    @classmethod
    def permissions(cls, namespaces: Collection[str | None]) -> set[Need]:
        return need(PODS, "get delete")

    async def inject(self) -> None:
        for pod in self.pods:
            # With no grace at all the pod would leave the API while its process still ran.
            grace = {} if self.fault.graceful else {"gracePeriodSeconds": 1}
            await self.request("DELETE", pod_path(pod), {"preconditions": {"uid": pod["metadata"]["uid"]}, **grace})


class StaticKill(LeaderFault, helpers.ByHelpers):
    """Deleting a static pod's mirror kills nothing, so the process is killed on its node."""

    heals_by_itself = True

    @classmethod
    def example(cls, fault: Fault) -> list[str]:
        return helpers.kill(programs()[str(fault.target)].leases[0], "UID", graceful=fault.graceful)

    async def commands(self) -> list[tuple[str, list[str]]]:
        program, graceful = self.leader.key[1], self.fault.graceful
        return [
            (
                pod["spec"]["nodeName"],
                helpers.kill(program, pod["metadata"]["annotations"][leaders.MIRROR], graceful=graceful),
            )
            for pod in self.pods
        ]


class _Kind(FaultKind):
    keys = ON_COMPONENTS | common("graceful")
    targets = COMPONENTS
    disturbs = ("process", "leadership")

    def defaults(self, fields: Fields, lab: LabSettings) -> Fields:
        return {"for_s": fields.get("for_s", lab.restart_delay_s)}

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        if not site:
            return Method(ControllerKill)
        check_disruption(fault, site)
        if fault.target in static:
            return Method(StaticKill, "a privileged pod kills the static pod's process")
        return Method(LeaderDelete, "deletes its pod")


KIND = _Kind()
