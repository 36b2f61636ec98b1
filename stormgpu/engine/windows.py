"""Opens and closes the windows of workload classes."""

from stormgpu.capture.tape import Tape
from stormgpu.chaos.operator import patch_all, requote
from stormgpu.chaos.scene import Scene


async def keep_windows(scene: Scene, tape: Tape) -> None:
    """What shrinks goes first, so that no GPU is promised twice on the way."""
    for at_s, tenants in scene.adapter.plan.shifts.items():
        await tape.sleep_until(at_s)
        before = dict(scene.tenants)
        growth = {name: (each.quota or 0) - (before[name].quota or 0) for name, each in tenants.items()}
        spare_shrinks, respared = sum(growth.values()) > 0, list(scene.adapter.respared(tenants))
        await patch_all(scene, respared if spare_shrinks else ())
        for name in sorted((name for name in tenants if tenants[name] != before[name]), key=growth.__getitem__):
            scene.tenants[name] = tenants[name]
            await requote(scene, name)
        await patch_all(scene, () if spare_shrinks else respared)
