import json

import pytest
import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.engine.submit import Submitter
from stormgpu.kube.transport import Pool
from stormgpu.live.state import Live
from stormgpu.plan.build import make_plan
from stormgpu.rundir import tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.segments import read_batches
from stormgpu.schedulers.kube.adapter import Kube
from stormgpu.spec.load import load_profile
from tests.program import write_profile
from tests.servers import reply, serve


async def submit(server, folder, jobs=1, in_flight=4, until_requests=None):
    """The rows of `requests`, and the live state."""
    plan = make_plan(load_profile(str(write_profile(folder, load=[{"name": "a", "jobs": jobs}]))))
    writer, live = CaptureWriter(RunDir(folder), "run"), Live(plan)
    writer.start()
    async with Pool(server.endpoint, in_flight) as pool, trio.open_nursery() as nursery:
        nursery.start_soon(
            Submitter({"default": pool}, in_flight, Kube(plan, "x-1"), writer, live).open_loop, plan.jobs()
        )
        if until_requests:
            await server.wait_for_requests(until_requests)
            nursery.cancel_scope.cancel()
    writer.close()
    batches = read_batches(folder / "capture" / "run" / "requests", tables.CAPTURE["requests"])
    return [row for batch in batches for row in batch.to_pylist()], live


async def test_retry_after_is_honoured_and_the_job_stays_due_when_it_was(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(429, b"Too many requests", Retry_After=1), reply(201))
    (first, second), _ = await submit(server, tmp_path)
    assert (first["outcome"], first["message"], second["outcome"]) == ("refused", "Too many requests", "ok")
    assert second["sent_s"] - first["done_s"] >= 1
    assert (second["attempt"], second["due_s"]) == (2, 0)


@pytest.mark.parametrize("lost", [None, reply(500)], ids=["closed", "500"])
async def test_a_lost_answer_is_unknown_and_the_retry_cannot_double_the_job(nursery, tmp_path, lost):
    server = await serve(nursery, tmp_path, lost, reply(409, {"message": "exists", "reason": "AlreadyExists"}))
    rows, _ = await submit(server, tmp_path)
    assert [row["outcome"] for row in rows] == ["unknown", "ok"]
    assert {json.loads(request.body)["metadata"]["name"] for request in server.requests} == {"a-0"}


async def test_a_conflict_on_the_quota_is_not_taken_for_success(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(409, {"message": "resourcequotas", "reason": "Conflict"}), reply(201))
    rows, _ = await submit(server, tmp_path)
    assert [row["outcome"] for row in rows] == ["refused", "ok"]


async def test_a_final_refusal_is_recorded_and_not_waited_for(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(403, {"message": "exceeded quota"}))
    rows, live = await submit(server, tmp_path)
    assert [(row["status"], row["outcome"], row["message"]) for row in rows] == [(403, "refused", "exceeded quota")]
    assert not live.jobs


@pytest.mark.parametrize("again", range(6))
async def test_jobs_that_are_due_together_are_sent_in_order(nursery, tmp_path, again):
    rows, _ = await submit(await serve(nursery, tmp_path, *[reply(201)] * 12), tmp_path, jobs=12)
    assert [row["name"] for row in sorted(rows, key=lambda row: row["sent_s"])] == [f"a-{n}" for n in range(12)]


async def test_a_stalled_server_gets_no_more_than_the_bound(nursery, tmp_path):
    server = await serve(nursery, tmp_path)
    rows, _ = await submit(server, tmp_path, jobs=50, in_flight=3, until_requests=3)
    assert [row["outcome"] for row in rows] == ["unknown"] * 3
