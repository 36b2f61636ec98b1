from types import SimpleNamespace

import trio
import trio.testing

from stormgpu.engine.stages import Stages
from tests.spec.profiles import plan

PIPELINE = """
load:
  - {name: a, jobs: 2}
  - {name: b, jobs: 2, after_each: a}
  - {name: c, jobs: 1, after: a, after_each: b}
  - {name: d, jobs: 1, after: a, start: 1m}
"""


def test_each_job_is_due_once_all_that_it_needs_has_succeeded(tmp_path):
    planned, sent = plan(tmp_path, PIPELINE), []
    jobs = {job.job: job for job in planned.jobs()}

    async def create(job, due_s):
        sent.append((job.job, due_s, trio.current_time()))

    async def main():
        stages = Stages(planned, SimpleNamespace(now=trio.current_time))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(stages.release, create)
            for at_s, name in ((1, "a-0"), (2, "b-0"), (3, "a-1")):
                await trio.sleep_until(at_s)
                assert not stages.busy
                stages.succeeded(jobs[name])
                assert stages.busy == (name != "b-0")
            await trio.sleep_until(61)
            assert not stages.busy
            nursery.cancel_scope.cancel()

    trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
    assert sorted(sent) == [("b-0", 1, 1), ("b-1", 3, 3), ("c-0", 3, 3), ("d-0", 60, 60)]
