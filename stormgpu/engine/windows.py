"""Opens and closes the windows of workload classes."""

from stormgpu.capture.writer import CaptureWriter
from stormgpu.chaos.fault_context import FaultContext
from stormgpu.chaos.operator import patch_all, requote


async def keep_windows(context: FaultContext, writer: CaptureWriter) -> None:
    """What shrinks goes first, so that no GPU is promised twice on the way."""
    for at_s, tenants in context.adapter.plan.shifts.items():
        await writer.sleep_until(at_s)
        before = dict(context.tenants)
        growth = {name: (each.quota or 0) - (before[name].quota or 0) for name, each in tenants.items()}
        spare_shrinks, respared = sum(growth.values()) > 0, list(context.adapter.respared(tenants))
        await patch_all(context, respared if spare_shrinks else ())
        for name in sorted((name for name in tenants if tenants[name] != before[name]), key=growth.__getitem__):
            context.tenants[name] = tenants[name]
            await requote(context, name)
        await patch_all(context, () if spare_shrinks else respared)
