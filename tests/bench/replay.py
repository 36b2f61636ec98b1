"""Captures a recorded watch, sent again and again over loopback TLS: `python -m tests.bench.replay FOLDER TIMES`."""

import sys
from pathlib import Path

import trio

from stormgpu.capture.recorder import KindSink
from stormgpu.capture.writer import CaptureWriter
from stormgpu.kube.api import open_api
from stormgpu.kube.resources import PODS
from stormgpu.kube.watch import Watch
from stormgpu.rundir.directory import RunDir
from tests.servers import chunked, serve


async def main(folder, times):
    lines, heard = (folder / "lines").read_bytes().splitlines(keepends=True), 0

    async def replay(stream):
        await stream.send_all(chunked(end=False))
        for _ in range(times):
            for start in range(0, len(lines), 100):
                await stream.send_all(b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in lines[start:][:100]))

    def listen(resource, changes, complete):
        nonlocal heard
        if (heard := heard + len(changes)) >= times * len(lines):
            nursery.cancel_scope.cancel()

    (own := folder / str(times)).mkdir()
    writer = CaptureWriter(RunDir(own), "run")
    async with trio.open_nursery() as nursery:
        server = await serve(nursery, own, replay)
        async with open_api(server.endpoint) as api:
            await Watch(api, PODS.path(), KindSink(PODS, writer, listen), PODS.kind).follow()
    writer.close()
    assert writer.tables["events"].rows == times * len(lines)


if __name__ == "__main__":
    trio.run(main, Path(sys.argv[1]), int(sys.argv[2]))
