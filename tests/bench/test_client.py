"""Our client beside kubernetes_asyncio, on one lab API server, in client CPU time.

The controllers are frozen so that only the clients and the server work. The two take turns, and the medians count.
"""

import asyncio
import itertools
import signal
import statistics
import time

import msgspec
import pytest
import trio
from kubernetes_asyncio import client, config, watch

from stormgpu.capture.recorder import KindSink
from stormgpu.capture.tape import Tape
from stormgpu.engine.submit import Submitter
from stormgpu.kube.resources import PODS
from stormgpu.kube.watch import Watch
from stormgpu.live.state import Live
from stormgpu.plan.build import make_plan
from stormgpu.rundir.directory import RunDir
from stormgpu.schedulers.kube import Kube
from stormgpu.spec.load import load_profile
from stormgpu.target.cluster import open_cluster
from tests.program import write_profile

ROUNDS, JOBS, CONNECTIONS, PODS_WATCHED = 3, 2000, 32, 5000


class Bench:
    def __init__(self, cluster, plan, folder):
        self.cluster, self.folder = cluster, folder
        self.scheduler, self.live, self._jobs = Kube(plan, "bench-0"), Live(plan), plan.jobs()
        self._sources = itertools.count()

    def take(self, count):
        return list(itertools.islice(self._jobs, count))

    def tape(self):
        tape = Tape(RunDir(self.folder), str(next(self._sources)))
        tape.start()
        return tape

    async def our_creates(self, jobs):
        """The product's whole path: building each object, sending it, and recording the request in Arrow."""
        tape, start = self.tape(), time.process_time()
        await Submitter({"default": self.cluster.api.pool}, CONNECTIONS, self.scheduler, tape, self.live).open_loop(
            jobs
        )
        tape.close()
        assert tape.tables["requests"].rows == len(jobs)
        assert all(job.job in self.live.jobs for job in jobs)
        return (time.process_time() - start) / len(jobs)

    async def our_watch(self):
        """The product's whole path: socket, decoding, live state, and zstd Arrow on disk."""
        tape, start, heard = self.tape(), time.process_time(), 0

        def listen(kind, changes, complete):
            nonlocal heard
            self.live.hear(kind, changes, complete)
            if (heard := heard + len(changes)) >= PODS_WATCHED:
                enough.cancel()

        pods = Watch(self.cluster.api, PODS.path(), KindSink("Pod", tape, listen))
        pods.version = self.before_pods
        with trio.CancelScope() as enough:
            await pods.follow()
        tape.close()
        assert tape.tables["events"].rows == PODS_WATCHED
        return (time.process_time() - start) / PODS_WATCHED

    async def theirs(self, work, count):
        async def timed():
            async with await config.new_client_from_config(self.cluster.lab.kubeconfig) as api:
                start = time.thread_time()
                await work(api)
                return (time.thread_time() - start) / count

        return await trio.to_thread.run_sync(asyncio.run, timed())

    async def their_creates(self, jobs):
        """Given ready-made dictionaries, its cheapest input."""
        bodies = iter([msgspec.to_builtins(self.scheduler.manifest(job)[1]) for job in jobs])

        async def create(api):
            for body in bodies:
                await client.BatchV1Api(api).create_namespaced_job(body["metadata"]["namespace"], body)

        return await self.theirs(lambda api: asyncio.gather(*(create(api) for _ in range(CONNECTIONS))), len(jobs))

    async def their_watch(self):
        """It stores nothing."""

        async def follow(api):
            heard = 0
            async with watch.Watch().stream(
                client.CoreV1Api(api).list_pod_for_all_namespaces, resource_version=self.before_pods
            ) as events:
                async for _ in events:
                    if (heard := heard + 1) == PODS_WATCHED:
                        return

        return await self.theirs(follow, PODS_WATCHED)


async def measure(folder):
    loads = [
        {"name": "job", "jobs": 2 * ROUNDS * JOBS, "cpu": 4, "memory": "16Gi"},
        {"name": "pod", "jobs": PODS_WATCHED, "cpu": 4, "memory": "16Gi", "kind": "Pod", "start": "1ms"},
    ]
    plan = make_plan(load_profile(str(write_profile(folder, load=loads))))
    async with open_cluster(Kube(plan, "bench-0"), folder, print) as cluster:
        bench = Bench(cluster, plan, folder)
        await bench.scheduler.prepare(cluster.api)
        for component in cluster.lab.controllers:
            cluster.lab.processes[component][0].signal(signal.SIGSTOP)
        creates = [
            (await bench.our_creates(bench.take(JOBS)), await bench.their_creates(bench.take(JOBS)))
            for _ in range(ROUNDS)
        ]
        bench.before_pods = (await cluster.api.get(PODS.path()))["metadata"]["resourceVersion"]
        await bench.our_creates(bench.take(PODS_WATCHED))
        watches = [(await bench.our_watch(), await bench.their_watch()) for _ in range(ROUNDS)]
    return {"Job create": creates, "watch event": watches}


@pytest.fixture(scope="module")
def costs(tmp_path_factory):
    return trio.run(measure, tmp_path_factory.mktemp("bench"))


@pytest.mark.parametrize(("what", "advantage"), [("Job create", 3), ("watch event", 8)])
def test_we_need_a_fraction_of_the_cpu(costs, what, advantage):
    ours, theirs = (statistics.median(side) for side in zip(*costs[what], strict=True))
    print(f"\nCPU per {what}: ours {ours * 1e6:.0f} us, theirs {theirs * 1e6:.0f} us: {theirs / ours:.1f}x")
    assert theirs / ours >= advantage
