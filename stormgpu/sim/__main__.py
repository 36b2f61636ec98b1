"""The simulator's process. Commands come on its standard input, and it lives as long as that socket does."""

import logging
import socket

import msgspec
import trio

from stormgpu.kube.api import open_api
from stormgpu.kube.transport import Pool
from stormgpu.sim.channel import Channel
from stormgpu.sim.fleet import Fleet
from stormgpu.sim.kubelet import Shared
from stormgpu.sim.protocol import Command, Setup


async def main() -> None:
    channel = Channel(socket.socket(fileno=0))
    setup = msgspec.json.decode(await channel.receive(), type=Setup)
    async with (
        open_api(setup.endpoint, 32) as api,
        Pool(api.pool.login, 16) as heartbeats,
        trio.open_nursery() as tasks,
    ):
        api.entitled = True
        fleet = Fleet(api, Shared(setup, tasks, heartbeats, api.pool), Channel(socket.socket(fileno=1)))
        await fleet.start()
        await channel.send(0)
        while line := await channel.receive():
            await channel.send(fleet.obey(msgspec.json.decode(line, type=Command)))
        tasks.cancel_scope.cancel()


logging.basicConfig(format="%(asctime)s %(message)s")
trio.run(main)
