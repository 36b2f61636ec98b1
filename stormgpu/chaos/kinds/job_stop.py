"""job-stop: an operator deletes a job."""

from collections.abc import Collection

from stormgpu.chaos.injection import Injection, Missed, until
from stormgpu.chaos.methods import FaultKind, Method
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.site import Site


class JobStop(Injection):
    undo = "nothing: the job stays deleted"

    async def aim(self) -> None:
        if not (job := self.live.jobs.get(str(self.fault.job))):
            raise Missed("the job had finished, or was not due yet")
        self._job, self.targets = job.plan, [job.plan.job]

    async def inject(self) -> None:
        resource, body = self.context.adapter.manifest(self._job)
        path = resource.path(body["metadata"]["namespace"], body["metadata"]["name"])
        await self.request("DELETE", path, {"propagationPolicy": "Background"})

    async def landed(self) -> str:
        await until(lambda: self._job.job not in self.live.jobs)
        return "the job was deleted"

    async def restored(self) -> None:
        pass


class _Kind(FaultKind):
    keys = common("job")
    required = ("job",)
    repeats = False
    subject = "operator"
    lasts_s = 0.0
    disturbs = ("job",)

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return Method(JobStop, "deletes a job of the run")


KIND = _Kind()
