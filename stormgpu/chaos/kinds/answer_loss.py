"""answer-loss: a controller's write is applied, and its answer lost."""

from collections.abc import Collection

from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.requests import RequestFault, RequestKind
from stormgpu.spec.faults import Fault
from stormgpu.spec.shapes import Fields, Mistakes
from stormgpu.spec.site import Site


class AnswerLoss(RequestFault):
    action, did = "lose", "dropped the answer to"


class _Kind(RequestKind):
    def rules(self, fields: Fields) -> Mistakes:
        yield from super().rules(fields)
        if fields.get("verb") in ("get", "list"):
            yield "verb", "answer-loss is for writes; request-fail can fail a read"

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(AnswerLoss, fault, site)


KIND = _Kind()
