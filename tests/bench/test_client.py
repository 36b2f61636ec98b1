"""Our client beside kubernetes_asyncio and kube-burner, on one lab API server.

The controllers are frozen so that only the clients and the server work. The clients take turns, and the medians count.
"""

import collections
import os
import signal
import statistics
import sys

import pytest
import trio

from stormgpu.kube.resources import PODS
from stormgpu.live.state import Live
from stormgpu.plan.build import make_plan
from stormgpu.schedulers.kube.adapter import Kube
from stormgpu.spec.load import load_profile
from stormgpu.target.cluster import MAX_IN_FLIGHT
from stormgpu.target.own_lab import open_cluster
from tests.bench.clients import Clients, Cost
from tests.bench.usage import usage_of
from tests.program import write_profile

ROUNDS, JOBS, WATCHED, PACED_S, STALL_S = 3, 1500, 1500, 5, 2
BURNER = os.environ.get("KUBE_BURNER")
# kubernetes_asyncio leaves the socket of a watch open.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed:ResourceWarning")


def freeze(lab):
    for component in lab.controllers:
        lab.processes[component][0].signal(signal.SIGSTOP)


async def watching(clients, costs, found):
    """Pods that are created, bound, run and succeed, so that their events are as large as a run's."""
    api, lab = clients.cluster.api, clients.cluster.lab
    since, jobs = (await api.get(PODS.path()))["metadata"]["resourceVersion"], clients.take(WATCHED, kind="Pod")
    await clients.our_creates(jobs, 32)
    while await api.items(PODS.path(), names_only=True, fieldSelector="status.phase!=Succeeded"):
        await trio.sleep(1)
    freeze(lab)
    count = 4 * WATCHED
    await clients.read_lines(since, count)
    for _ in range(ROUNDS):
        live = Live(clients.plan)
        for job in jobs:
            live.expect(job)
        costs["watch with job state"].append(await clients.our_watch(since, count, live))
        costs["watch"].append(await clients.our_watch(since, count))
        costs["bare decode"].append(clients.bare_decode())
        costs["their watch"].append(await clients.their_watch(since, count))
    found["lines"] = clients.lines


async def pacing(clients, rate, found):
    async def lateness(seconds):
        jobs = [clients.take(1, at_s=1 + index / rate)[0] for index in range(int(rate * seconds))]
        await clients.our_creates(jobs, MAX_IN_FLIGHT)
        due = {row["name"]: row["due_s"] for row in clients.last("requests")}
        assert due == {job.job: job.at_s for job in jobs}
        return sorted(row["sent_s"] - row["due_s"] for row in clients.last("requests") if row["attempt"] == 1)

    async def stall():
        await trio.sleep(2)
        server.signal(signal.SIGSTOP)
        await trio.sleep(STALL_S)
        server.signal(signal.SIGCONT)

    found["rate"], found["paced"] = rate, await lateness(PACED_S)
    server = clients.cluster.lab.processes["apiserver"][0]
    async with trio.open_nursery() as nursery:
        nursery.start_soon(stall)
        found["stalled"] = await lateness(STALL_S + 2)


async def creating(clients, costs, found):
    freeze(clients.cluster.lab)
    for _ in range(ROUNDS):
        for connections in (32, 512):
            costs[f"create {connections}"].append(await clients.our_creates(clients.take(JOBS), connections))
        costs["their create"].append(await clients.their_creates(clients.take(JOBS), 32))
        for qps in (500, 100_000) if BURNER else ():
            costs[f"burner {qps}"].append(await clients.burner_creates(BURNER, JOBS, qps))
    await pacing(clients, 0.5 / median(costs["create 32"]).wall, found)


def median(costs):
    return Cost(statistics.median(each.cpu for each in costs), statistics.median(each.wall for each in costs))


async def measure(folder, work, nodes):
    load = {"name": "job", "jobs": 100_000, "cpu": "100m", "memory": "1Gi", "gpus": 1, "runtime": "100ms"}
    plan = make_plan(load_profile(str(write_profile(folder, nodes={"count": nodes, "gpus": 8}, load=[load]))))
    costs, found = collections.defaultdict(list), {}
    async with open_cluster(Kube(plan, "bench-0"), folder, print) as cluster:
        clients = Clients(cluster, plan, folder)
        await clients.scheduler.prepare(cluster.api)
        await work(clients, costs, found)
    return found | {key: median(each) for key, each in costs.items()}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    return trio.run(measure, tmp_path_factory.mktemp("watch"), watching, 200)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return trio.run(measure, tmp_path_factory.mktemp("create"), creating, 1)


def ratio(found, ours, theirs):
    value = found[theirs].cpu / found[ours].cpu
    print(f"\nCPU: {ours} {found[ours].cpu * 1e6:.1f} us, {theirs} {found[theirs].cpu * 1e6:.1f} us: {value:.2f}x")
    return value


def test_capture_takes_a_twentieth_of_the_cpu(watched):
    print(f"\n{len(watched['lines']) / 4 / WATCHED:.0f} bytes an event")
    over_decoding = ratio(watched, "bare decode", "watch")
    ratio(watched, "watch with job state", "their watch")
    assert ratio(watched, "watch", "their watch") >= 20 and over_decoding <= 4


def test_a_create_takes_a_fifth_of_the_cpu(found):
    assert ratio(found, "create 32", "their create") >= 5


def test_a_create_costs_no_more_over_512_connections(found):
    assert ratio(found, "create 32", "create 512") <= 1.2


@pytest.mark.skipif(not BURNER, reason="set KUBE_BURNER to the path of kube-burner v2.7.3")
def test_we_take_a_quarter_of_kube_burners_cpu_and_are_half_as_fast_again(found):
    theirs = [key for key in found if key.startswith("burner")]
    cheaper = min(ratio(found, "create 32", key) for key in theirs)
    rates = {key: round(1 / found[key].wall) for key in ("create 32", *theirs)}
    print(f"Jobs a second: {rates}")
    assert cheaper >= 4 and rates["create 32"] >= 1.5 * max(rates[key] for key in theirs)


def test_pacing_holds_at_half_the_servers_capacity_and_a_stall_shows(found):
    p99 = found["paced"][int(0.99 * len(found["paced"]))]
    print(f"\nAt {found['rate']:.0f}/s, p99 lateness {p99 * 1e3:.1f} ms; after a stall, {found['stalled'][-1]:.2f} s")
    assert found["stalled"][-1] >= STALL_S - MAX_IN_FLIGHT / found["rate"] - 0.1
    assert p99 < 0.010


def test_the_capture_of_ten_times_the_events_takes_no_more_memory(watched, tmp_path):
    (tmp_path / "lines").write_bytes(watched["lines"])
    script = [sys.executable, "-m", "tests.bench.replay", tmp_path]
    few, many = (usage_of([*script, times]).peak_bytes for times in (10, 100))
    print(f"\nPeak memory: {few / 1e6:.0f} MB for {40 * WATCHED:,} events, {many / 1e6:.0f} MB for ten times as many")
    assert many <= 1.2 * few
