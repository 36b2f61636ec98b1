"""admission-outage: the controllers of admission checks stop answering."""

from collections.abc import Collection

from stormgpu.chaos.injection import Injection, until
from stormgpu.chaos.methods import FaultKind, Method
from stormgpu.spec import names
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.shapes import Key
from stormgpu.spec.site import Site


class AdmissionOutage(Injection):
    undo = "let the admission checks answer"

    async def aim(self) -> None:
        self.targets = [self.fault.check] if self.fault.check else self.context.admission.names

    async def inject(self) -> None:
        self.context.admission.outages.update(self.targets)

    async def landed(self) -> str:
        await until(lambda: any(self.context.admission.withheld[name] for name in self.targets))
        return "an answer was held back"

    async def heal(self) -> None:
        self.context.admission.outages.subtract(self.targets)

    async def restored(self) -> None:
        await until(lambda: not any(self.context.admission.withheld[name] for name in self.targets))


class _Kind(FaultKind):
    keys = common("for") | {"check": Key(s.reference(names.ADMISSION_CHECK), "Only this admission check.")}
    subject = "admission-checks"
    lasts_s = 10.0

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return Method(AdmissionOutage, "the run's own admission checks stop answering")


KIND = _Kind()
