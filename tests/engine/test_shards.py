import email.utils
import time

import pytest
import trio
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.engine.shards import Shard
from stormgpu.kube.clock import server_clock
from stormgpu.kube.transport import Pool
from stormgpu.plan.build import make_plan
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import Load, Poisson
from tests.program import stormgpu, write_profile
from tests.servers import reply, serve


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=3), st.integers(1, 9), st.integers(0, 99))
def test_the_parts_are_disjoint_even_and_together_the_plan(sizes, count, seed):
    loads = [Load(name=f"l{index}", jobs=jobs, arrival=Poisson(5)) for index, jobs in enumerate(sizes)]
    plan = make_plan(Profile(name="p", seed=seed, load=loads))
    parts = [list(Shard(number, count).jobs(plan)) for number in range(1, count + 1)]
    assert sum(map(len, parts)) == plan.job_count and set().union(*parts) == set(plan.jobs())
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
    for own in (Shard(0, count), Shard(1, count)):
        assert set(own.others_jobs(plan)) == set(plan.jobs()) - set(own.jobs(plan))


async def test_the_servers_clock_is_within_the_stated_doubt(nursery, tmp_path):
    ahead_s = 1_800_000_000.4

    async def answer(stream):
        await stream.send_all(reply(200, Date=email.utils.formatdate(int(time.monotonic() + ahead_s), usegmt=True)))

    server = await serve(nursery, tmp_path, *[answer] * 500)
    async with Pool(server.endpoint, 1) as pool:
        with trio.fail_after(60):
            clock = await server_clock(pool)
    assert abs(clock.offset_s - ahead_s) <= clock.doubt_s + 1e-5


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--shard", "4/3"], "expected I/N"),
        (["--shard", "1/0"], "expected I/N"),
        (["--shard", "1/2"], "Each shard needs --context"),
        (["--shard", "1/2", "--workers", "2"], "either --shard or --workers"),
        (["--worker-image", "x"], "go with --workers"),
        (["--context", "c", "--out", "here", "--workers", "2", "--worker-image", "x"], "that pods can reach"),
        (["--context", "c", "--out", "here", "--shard", "2/2", "--repeat", "2"], "cannot be repeated"),
        (
            ["--context", "c", "--out", "here", "--shard", "2/2", "--set", "load.a.arrival=lockstep"],
            "one job at a time",
        ),
    ],
)
def test_what_cannot_be_sharded_is_refused_at_once(tmp_path, arguments, said):
    (tmp_path / "config").write_text(yaml.safe_dump({}))
    profile = write_profile(tmp_path, load=[{"name": "a", "jobs": 2}])
    done = stormgpu("run", profile, *arguments, cwd=tmp_path, env={"KUBECONFIG": str(tmp_path / "config")})
    assert done.returncode == 2 and said in done.stderr and not (tmp_path / "here").exists()
