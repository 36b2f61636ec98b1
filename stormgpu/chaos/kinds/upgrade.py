"""upgrade: Kubernetes or a scheduler goes to another version, one replica at a time."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from stormgpu.chaos.injection import Injection, Missed, until
from stormgpu.chaos.methods import FaultKind, Method, in_lab
from stormgpu.errors import ToolError
from stormgpu.spec import kubernetes
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.lab import kubernetes_version, release
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.schedulers import products
from stormgpu.spec.shapes import Fields, Key, Mistakes, Scalar
from stormgpu.spec.site import Site

_TARGETS = (kubernetes.KUBERNETES, "scheduler", *products())


class Upgrade(Injection):
    undo = "nothing: the lab ends with the run"

    async def aim(self) -> None:
        assert self.cluster.lab
        self._lab, self._name, self._to = self.cluster.lab, str(self.fault.target), str(self.fault.to)
        # One that is due before the last has ended waits its turn.
        turn = [each.id for each in self.context.adapter.plan.faults if each.fault.to].index(self.plan.id)
        await until(lambda: self.context.upgrades_over == turn)
        if self._lab.versions[self._name] != self.fault.version:
            self.context.upgrades_over += 1
            raise Missed(f"{self._name} never got to {self.fault.version}")
        self._processes = [each for component in self._components() for each in self._lab.processes[component]]
        self.targets = [process.name for process in self._processes]

    def _components(self) -> list[str]:
        if self._name != kubernetes.KUBERNETES:
            return [program.name for program in products()[self._name].programs]
        back = kubernetes.minor(self._to) < kubernetes.minor(str(self.fault.version))
        return list(reversed(kubernetes.CONTROL_PLANE) if back else kubernetes.CONTROL_PLANE)

    async def inject(self) -> None:
        try:
            await self._lab.redefine(self._name, self._to)
            for process in self._processes:
                self.note("stopping", [process.name])
                await self._lab.roll(process, self._name, self._to)
                self.note("replaced", [process.name])
            self._lab.versions[self._name] = self._to
        except ToolError as error:
            raise Missed(f"it did not get to {self._to}: {error}") from error

    async def landed(self) -> str:
        return f"{self._name} went from {self.fault.version} to {self._to}"

    async def restored(self) -> None:
        try:
            for component in self._components():
                await self._lab.await_leader(component)
        finally:
            self.context.upgrades_over += 1


class _Kind(FaultKind):
    keys: ClassVar[Mapping[str, Key]] = {
        "target": Key(s.word("target", *_TARGETS), "upgrade: kubernetes, the scheduler or an operator."),
        "to": Key(Scalar("a version", release, {"type": ["string", "number"]}), "upgrade: the version to go to."),
    }
    required = ("to",)
    repeats = False
    targets = _TARGETS
    lasts_s = 0.0
    disturbs = ("process", "version")

    def rules(self, fields: Fields) -> Mistakes:
        if fields.get("target") == kubernetes.KUBERNETES and "to" in fields:
            try:
                kubernetes_version(fields["to"])
            except ValueError as error:
                yield "to", str(error)

    def defaults(self, fields: Fields, lab: LabSettings) -> Fields:
        ours = fields["target"] == kubernetes.KUBERNETES
        return {"target": fields["target"], "to": kubernetes_version(fields["to"]) if ours else fields["to"]}

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(Upgrade, fault, site)


KIND = _Kind()
