"""Plays the external controllers of Kueue's admission checks."""

import math
from collections import Counter
from dataclasses import dataclass, field

import httpx
import msgspec
import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.kube.api import APPLY_PATCH, Api, Json, backoff_s, explanation, may_pass
from stormgpu.kube.objects import timestamp
from stormgpu.kube.watch import Change
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.admission import AdmissionChecks
from stormgpu.schedulers.kueue import workloads
from stormgpu.schedulers.kueue.resources import WORKLOADS

_FIRST_STATES = {"ready": "Ready", "revoke": "Ready", "reject": "Rejected"}


@dataclass
class _Case:
    """One workload, as last heard."""

    workload: workloads.Workload
    heard: trio.Event = field(default_factory=trio.Event)
    # Set while it holds a reservation, and cancelled when that ends.
    reservation: trio.CancelScope | None = None
    reservations: int = 0
    retries: Counter[str] = field(default_factory=Counter)


class KueueChecks(AdmissionChecks):
    def __init__(self, adapter: Adapter, api: Api, writer: CaptureWriter) -> None:
        super().__init__()
        self.names = list(adapter.profile.admission_checks)
        self._adapter, self._api, self._writer = adapter, api, writer
        self._checks = adapter.profile.admission_checks
        self._loads = {load.name: load for load in adapter.profile.load}
        self._cases: dict[str, _Case] = {}
        self._nursery: trio.Nursery | None = None
        self._answers_due = 0
        self._answered_s = -math.inf

    @property
    def busy(self) -> bool:
        return self._answers_due > self.withheld.total()

    def idle_s(self) -> float:
        return self._writer.now() - self._answered_s

    async def play(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._nursery:
            task_status.started()
            await trio.sleep_forever()

    def hear(self, kind: str, changes: list[Change], complete: bool) -> None:
        if kind != "Workload" or not self._checks or not self._nursery:
            return
        for change, identity, raw in changes:
            workload = workloads.decode_workload(raw)
            case = self._cases.setdefault(identity.uid, _Case(workload))
            case.workload = workload
            case.heard.set()
            case.heard = trio.Event()
            over = change == "DELETED" or workload.status.has("Finished")
            reserved = workload.status.has("QuotaReserved") and not workload.status.has("Evicted") and not over
            if reserved and not case.reservation:
                case.reservation = trio.CancelScope()
                case.reservations += 1
                self._nursery.start_soon(self._decide, case, case.reservation, case.reservations)
            elif not reserved and case.reservation:
                case.reservation.cancel()
                case.reservation = None
            if over:
                del self._cases[identity.uid]

    async def _decide(self, case: _Case, reservation: trio.CancelScope, nth: int) -> None:
        load = self._loads.get(self._job(case).rpartition("-")[0])
        with reservation:
            async with trio.open_nursery() as nursery:
                for name, check in self._checks.items():
                    answers = (load and load.admission.get(name)) or check.answers
                    if (answer := answers[min(nth, len(answers)) - 1]) != "never":
                        nursery.start_soon(self._answer, case, name, answer)

    async def _answer(self, case: _Case, name: str, answer: str) -> None:
        check = self._checks[name]
        self._answers_due += 1
        try:
            await trio.sleep(check.delay_s)
            if state := _FIRST_STATES.get(answer):
                await self._send(case, name, {"state": state}, guarded=True)
            for delay_s in check.resend_s if state == "Ready" else ():
                assert self._nursery
                self._nursery.start_soon(self._resend, case, name, delay_s)
            if answer == "revoke":
                await trio.sleep(check.revoke_after_s)
            if answer in ("retry", "revoke"):
                retries = case.retries[name]
                again = {"state": "Retry", "requeueAfterSeconds": min(check.backoff_s * 2**retries, 2**31 - 1)}
                case.retries[name] += 1
                await self._send(
                    case, name, again if retries < check.max_retries else {"state": "Rejected"}, guarded=True
                )
        finally:
            self._answers_due -= 1

    async def _resend(self, case: _Case, name: str, delay_s: float) -> None:
        self._answers_due += 1
        await trio.sleep(delay_s)
        await self._send(case, name, {"state": "Ready"}, guarded=False)
        self._answers_due -= 1

    async def _send(self, case: _Case, name: str, verdict: Json, *, guarded: bool) -> None:
        """A guarded answer applies only to the workload as last heard, so never to a later reservation."""
        due_s, attempt = self._writer.now(), 0
        while True:
            await self._await_service(name)
            attempt += 1
            heard, metadata = case.heard, case.workload.metadata
            identity = {"name": metadata.name, **({"resourceVersion": metadata.resource_version} if guarded else {})}
            message = f"{verdict['state']}{'' if guarded else ', sent again'}"
            entry = {"name": self._adapter.named(name), "message": message, "lastTransitionTime": timestamp()}
            body = WORKLOADS.typed({"metadata": identity, "status": {"admissionChecks": [entry | verdict]}})
            path = f"{WORKLOADS.path(metadata.namespace, metadata.name)}/status?force=true&fieldManager=stormgpu-{name}"
            sent_s, status, outcome, problem = self._writer.now(), None, "unknown", ""
            try:
                # Our own answer can end the reservation before we have read the reply to it.
                with trio.CancelScope(shield=True, relative_deadline=5):
                    reply = await self._api.pool.send(
                        "PATCH", path, msgspec.json.encode(body), content_type=APPLY_PATCH
                    )
                    status, outcome = reply.status, "ok" if reply.status < 300 else "refused"
                    problem = "" if status < 300 else f": {explanation(reply.body)}"
            except httpx.TransportError as error:
                problem = f": {error}"
            self._answered_s = self._writer.now()
            row = self._job(case), attempt, due_s, sent_s, self._answered_s, status, outcome
            self._writer.tables["requests"].append(("answer", "Workload", *row, f"{name} {message}{problem}"))
            if status and status != 409 and not may_pass(status):
                return
            with trio.move_on_after(math.inf if status == 409 and guarded else backoff_s(attempt)):
                await heard.wait()

    def _job(self, case: _Case) -> str:
        return case.workload.metadata.owner_name.removeprefix(self._adapter.named(""))

    async def _await_service(self, name: str) -> None:
        while self.outages[name]:
            self.withheld[name] += 1
            try:
                await trio.sleep(0.05)
            finally:
                self.withheld[name] -= 1
