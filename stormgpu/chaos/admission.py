"""admission-outage: the controllers of admission checks stop answering."""

from stormgpu.chaos.injection import Injection, until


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
