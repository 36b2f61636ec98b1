"""The signs that abort a run, and what counts as a healed node."""

import json
from types import SimpleNamespace

import pytest
import trio

from stormgpu.chaos.fault_context import FaultContext
from stormgpu.chaos.injection import Missed
from stormgpu.chaos.kinds.node_loss import KubeletStop
from stormgpu.engine.guard import Guard
from stormgpu.kube.watch import Identity
from stormgpu.live.neighbours import Neighbours
from stormgpu.live.state import Live
from stormgpu.plan.build import make_plan
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.load import load_profile
from stormgpu.spec.site import AbortWhen, Site
from tests.judge.history import History
from tests.persistent_lab import pod
from tests.program import write_profile


class Stage:
    def __init__(self, folder):
        faults = [{"kind": "partition", "nodes": "gpu-0"}]
        self.plan = make_plan(load_profile(str(write_profile(folder, load=[{"name": "a", "jobs": 1}], faults=faults))))
        cluster = SimpleNamespace(observer=None, run_id="x", command_env={})
        neighbours = Neighbours(adapter := adapter_for(self.plan))
        self.context = FaultContext(adapter, cluster, Live(self.plan), neighbours, None, "", Site(context="c"), print)
        self.context.live.expect(next(self.plan.jobs()))
        self.outage = "", 0
        self.node("gpu-0")

    def node(self, name, ready=True, pool="a"):
        status = {"conditions": [{"type": "Ready", "status": str(ready)}]}
        body = {"metadata": {"name": name, "labels": {"karpenter.sh/nodepool": pool}}, "status": status}
        self.context.live.hear("Node", [("MODIFIED", Identity(name), json.dumps(body))], False)

    def pods(self, *bodies, listed=False):
        for body in bodies:
            body["spec"]["containers"][0]["resources"] = {"requests": {"nvidia.com/gpu": "1"}}
        changes = [
            ("ADDED", Identity(b["metadata"]["name"], "ns", b["metadata"]["name"]), json.dumps(b)) for b in bodies
        ]
        self.context.neighbours.hear("Pod", changes, listed)

    def guard(self, **limits):
        return Guard(AbortWhen(**limits), self.context, SimpleNamespace(longest_outage=lambda: self.outage))


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


async def soon(wait):
    with trio.move_on_after(10):
        return await wait() or True
    return None


async def test_only_a_pod_that_began_to_wait_during_the_run_counts(stage, autojump_clock):
    stage.pods(pod("old"), listed=True)
    guard = stage.guard(others_waiting_s=0)
    stage.pods(pod("old"), pod("placed", nodeName="gpu-0"))
    assert await soon(guard.reason) is None
    stage.pods(pod("new"))
    assert "pod ns/new" in await soon(guard.reason)
    assert await soon(stage.guard(others_waiting_s=None).reason) is None


async def test_growth_aborts_but_a_replacement_does_not(stage, autojump_clock):
    guard = stage.guard()
    stage.context.ever_hit.add("gpu-0")
    stage.node("gpu-0", ready=False)
    stage.node("new-0")
    assert await soon(guard.reason) is None
    stage.node("new-1")
    assert await soon(guard.reason) == "the cluster grew by 1 node"


@pytest.mark.parametrize(("down_s", "aborts"), [(59, False), (60, True)])
async def test_a_lost_capture_aborts(stage, autojump_clock, down_s, aborts):
    stage.outage = "Pod", down_s
    assert bool(await soon(stage.guard().reason)) is aborts


async def test_an_invariant_that_is_broken_in_a_run_that_goes_on_aborts(stage, tmp_path, monkeypatch):
    monkeypatch.setattr("stormgpu.engine.guard._JUDGE_EVERY_S", 0)
    history = History(tmp_path / "run")
    history.manifest = {"ended": None, "end_s": None}
    for name in "xy":
        history.ran(name, 1, gpus=5)
    guard = stage.guard()
    await guard.keep_judging(history.save())
    assert await guard.reason() == "the invariant gpu_overcommit is broken"


async def test_a_ready_replacement_in_the_same_pool_heals_a_node(stage, autojump_clock):
    fault = KubeletStop(stage.plan.faults[0], stage.context)
    await fault.aim()
    stage.node("gpu-0", ready=False)
    stage.node("other", pool="b")
    stage.node("new", ready=False)
    assert not await soon(fault.restored)
    stage.node("new")
    assert await soon(fault.restored)


async def test_a_node_to_which_someone_has_come_since_the_preflight_is_spared(stage):
    stage.pods(pod("theirs", nodeName="gpu-0"))
    with pytest.raises(Missed, match="other people's pods"):
        await KubeletStop(stage.plan.faults[0], stage.context).aim()
