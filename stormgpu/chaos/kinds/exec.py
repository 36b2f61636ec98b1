"""exec: the user's own commands break something, and mend it."""

import shlex
from collections.abc import Collection

from stormgpu.chaos.custom import Custom, CustomKind
from stormgpu.chaos.injection import Missed
from stormgpu.chaos.methods import Method
from stormgpu.rundir.journal import Command, Step
from stormgpu.schedulers import manifests
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import ON_NODES, common
from stormgpu.spec.shapes import Fields, Key, Mistakes
from stormgpu.spec.site import Site


class Exec(Custom):
    undo = "run its heal command"

    def steps(self) -> list[Step]:
        return [Command(manifests.filled(self.fault.heal, words), self._folder) for words in self._words]

    async def inject(self) -> None:
        for words in self._words:
            if problem := await self.undoer.run(manifests.filled(self.fault.inject, words), self._folder):
                raise Missed(f"its inject command {problem}")


class _Kind(CustomKind):
    keys = (
        ON_NODES
        | common("confirm")
        | {
            "inject": Key(s.COMMAND, "The command that breaks something."),
            "heal": Key(s.COMMAND, "The command that mends it. It must be safe to repeat."),
        }
    )
    required = "inject", "heal", "confirm"

    def rules(self, fields: Fields) -> Mistakes:
        yield from super().rules(fields)
        if "confirm" in fields and fields["confirm"].condition:
            yield "confirm", "a `condition` is read from the objects of `apply`; give a command or a sign"

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return Method(Exec, f"runs `{shlex.join(fault.inject)}` here, and `{shlex.join(fault.heal)}` to heal")


KIND = _Kind()
