"""A fleet's heartbeats, when the API server is slow to answer."""

import trio

from stormgpu.plan.build import make_plan
from stormgpu.sim.protocol import Setup
from stormgpu.spec.load import load_profile
from stormgpu.target.simulator import open_simulator
from tests.program import write_profile
from tests.servers import reply, serve

NODES = 100


async def test_no_nodes_heartbeat_waits_for_the_answer_to_anothers(nursery, tmp_path):
    unanswered, all_in = set(), trio.Event()

    async def answer(stream):
        target = server.requests[-1].target
        if "/leases/" in target:
            unanswered.add(target)
            if len(unanswered) == NODES:
                all_in.set()
        if "/leases/" in target or "watch=" in target:
            await trio.sleep_forever()
        await stream.send_all(reply(200 if "?" in target else 201, {"metadata": {"resourceVersion": "1"}}))

    server = await serve(nursery, tmp_path, *[answer] * 100 * NODES)
    plan = make_plan(
        load_profile(str(write_profile(tmp_path, nodes={"count": NODES}, load=[{"name": "a", "jobs": 1}])))
    )
    # Each gives up after two of these, which would free its connection.
    setup = Setup(endpoint=server.endpoint, run_id="r", nodes=plan.nodes, heartbeat_s=3)
    async with open_simulator(setup, tmp_path):
        await all_in.wait()
    beats = [each.target for each in server.requests if "/leases/" in each.target]
    assert len(beats) >= NODES and server.connections > NODES
