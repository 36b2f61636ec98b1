"""Our client and its rivals, each doing the same work against one lab API server."""

import asyncio
import itertools
import json
import os
import time
from typing import NamedTuple

import msgspec
import trio
import yaml
from kubernetes_asyncio import client, config, watch

from stormgpu.capture.recorder import KindSink
from stormgpu.capture.writer import CaptureWriter
from stormgpu.engine.submit import Submitter
from stormgpu.kube.resources import PODS
from stormgpu.kube.transport import Pool
from stormgpu.kube.watch import Identity, Watch
from stormgpu.live.state import Live
from stormgpu.rundir import tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.segments import read_batches
from stormgpu.schedulers.kube.adapter import Kube
from tests.bench.usage import usage_of


class Cost(NamedTuple):
    """Of one operation, in seconds."""

    cpu: float
    wall: float


class Head(msgspec.Struct, gc=False):
    metadata: Identity


class Line(msgspec.Struct, gc=False):
    type: str
    object: Head


class Clients:
    def __init__(self, cluster, plan, folder):
        self.cluster, self.folder, self.plan = cluster, folder, plan
        self.scheduler, self._jobs = Kube(plan, "bench-0"), plan.jobs()
        self._sources = itertools.count()

    def take(self, count, **changes):
        return [msgspec.structs.replace(job, **changes) for job in itertools.islice(self._jobs, count)]

    def writer(self):
        self._source = str(next(self._sources))
        writer = CaptureWriter(RunDir(self.folder), self._source)
        writer.start()
        return writer

    def last(self, table):
        batches = read_batches(self.folder / "capture" / self._source / table, tables.CAPTURE[table])
        return [row for batch in batches for row in batch.to_pylist()]

    async def our_creates(self, jobs, connections):
        """The product's whole path: building each object, sending it, and recording the request in Arrow."""
        async with Pool(self.cluster.api.pool.login, connections) as pool:
            async with trio.open_nursery() as opening:
                for _ in range(connections):
                    opening.start_soon(pool.send, "GET", "/version")
            writer, start = self.writer(), time.process_time()
            await Submitter({"default": pool}, connections, self.scheduler, writer, Live(self.plan)).open_loop(jobs)
            writer.close()
            cost = Cost((time.process_time() - start) / len(jobs), writer.now() / len(jobs))
        assert sum(row["status"] == 201 for row in self.last("requests")) == len(jobs)
        return cost

    async def our_watch(self, since, count, live=None):
        """Socket to zstd Arrow on disk."""
        writer, start, heard = self.writer(), time.process_time(), 0

        def listen(resource, changes, complete):
            nonlocal heard
            if live:
                live.hear(resource.kind, changes, complete)
            if (heard := heard + len(changes)) >= count:
                enough.cancel()

        pods = Watch(self.cluster.api, PODS.path(), KindSink(PODS, writer, listen), PODS.kind)
        pods.version = since
        with trio.CancelScope() as enough:
            await pods.follow()
        writer.close()
        cost = Cost((time.process_time() - start) / count, writer.now() / count)
        assert len({row["resource_version"] for row in self.last("events")}) == count
        return cost

    async def read_lines(self, since, count):
        """The watch, as it comes."""
        parts, heard = [], 0
        async with self.cluster.api.pool.stream(f"{PODS.path()}?watch=1&resourceVersion={since}") as stream:
            while heard < count:
                parts.append(await stream.read_some())
                heard += parts[-1].count(b"\n")
        self.lines = b"".join(parts)

    def bare_decode(self):
        lines, decoder = self.lines, msgspec.json.Decoder(Line)
        start = time.process_time()
        count = len(decoder.decode_lines(lines))
        return Cost(each := (time.process_time() - start) / count, each)

    async def _theirs(self, work, count, warm=None):
        async def timed():
            async with await config.new_client_from_config(self.cluster.lab.kubeconfig) as api:
                await asyncio.gather(*(client.VersionApi(api).get_code() for _ in range(warm or 0)))
                start, began = time.thread_time(), time.monotonic()
                await work(api)
                return Cost((time.thread_time() - start) / count, (time.monotonic() - began) / count)

        return await trio.to_thread.run_sync(asyncio.run, timed())

    async def their_creates(self, jobs, connections):
        """kubernetes_asyncio, given ready-made dictionaries, its cheapest input."""
        bodies = iter([msgspec.to_builtins(self.scheduler.manifest(job)[1]) for job in jobs])

        async def create(api):
            for body in bodies:
                await client.BatchV1Api(api).create_namespaced_job(body["metadata"]["namespace"], body)

        def work(api):
            return asyncio.gather(*(create(api) for _ in range(connections)))

        return await self._theirs(work, len(jobs), connections)

    async def their_watch(self, since, count):
        """kubernetes_asyncio, which stores nothing."""

        async def follow(api):
            heard, listing = 0, client.CoreV1Api(api).list_pod_for_all_namespaces
            async with watch.Watch().stream(listing, resource_version=since) as events:
                async for _ in events:
                    if (heard := heard + 1) == count:
                        return

        return await self._theirs(follow, count)

    async def burner_creates(self, program, count, qps):
        """kube-burner with nothing to wait for, verify or measure, less what it takes to create a single Job."""
        whole, least = [await self._burn(program, each, qps) for each in (count + 1, 1)]
        return Cost((whole.cpu - least.cpu) / count, (whole.wall - least.wall) / count)

    async def _burn(self, program, count, qps):
        [job], folder = self.take(1), self.folder / f"burn-{next(self._sources)}"
        body = msgspec.to_builtins(self.scheduler.manifest(job)[1])
        body["metadata"]["name"] += "-{{.Replica}}"
        off = "namespacedIterations podWait waitWhenFinished verifyObjects preLoadImages cleanup".split()  # noqa: SIM905
        work = {"name": job.job, "jobIterations": 1, "qps": qps, "burst": qps, **dict.fromkeys(off, False)}
        work |= {"namespace": job.job, "objects": [{"objectTemplate": "job.yaml", "replicas": count}]}
        folder.mkdir()
        (folder / "job.yaml").write_text(yaml.safe_dump(body))
        (folder / "config.json").write_text(json.dumps({"jobs": [work]}))
        command = [program, "init", "-c", "config.json", "--log-level", "error", "--skip-log-file"]
        env = os.environ | {"KUBECONFIG": self.cluster.lab.kubeconfig}
        used = await trio.to_thread.run_sync(lambda: usage_of(command, cwd=folder, env=env))
        path = f"/apis/batch/v1/namespaces/{body['metadata']['namespace']}/jobs/{job.job}-{count}"
        assert await self.cluster.api.find(path)
        return used
