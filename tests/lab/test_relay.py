import contextlib
import socket

import pytest
import trio

from stormgpu.lab.relay import Impairment, Relay


class Rig:
    """A relay in front of a dead server and a live one."""

    async def start(self, nursery, holder, dead):
        self._accepted, self.accepted = trio.open_memory_channel(10)
        self._streams = []
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        await nursery.start(trio.serve_listeners, self._accept, listeners)
        self.relay = Relay(holder.getsockname(), [dead.getsockname(), listeners[0].socket.getsockname()])
        await nursery.start(self.relay.serve)

    async def _accept(self, stream):
        await self._accepted.send(stream)
        await trio.sleep_forever()

    async def dial(self):
        self._streams.append(await trio.open_tcp_stream(*self.relay.address))
        return self._streams[-1]

    async def connect(self):
        return await self.dial(), await self.accepted.receive()


@pytest.fixture
async def rig(nursery):
    with socket.socket() as holder, socket.socket() as dead:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        dead.bind(("127.0.0.1", 0))
        rig = Rig()
        await rig.start(nursery, holder, dead)
        yield rig
        for stream in rig._streams:
            stream.socket.close()


async def until_hit(impairment, hits=1):
    while impairment.hits < hits:
        await trio.lowlevel.checkpoint()


async def rest_of(stream):
    data = b""
    with contextlib.suppress(trio.BrokenResourceError):
        async for part in stream:
            data += part
    return data


async def test_a_drop_holds_both_directions_of_an_open_connection_until_healed(rig):
    client, server = await rig.connect()
    with rig.relay.impaired(cut := Impairment(mode="drop")):
        await client.send_all(b"ping")
        await server.send_all(b"pong")
        await until_hit(cut, 2)
        assert not client.socket.is_readable()
        assert not server.socket.is_readable()
    assert (await server.receive_some(), await client.receive_some()) == (b"ping", b"pong")


@pytest.mark.parametrize("mode", ["outbound", "inbound"])
async def test_a_one_way_cut_lets_the_other_way_through(rig, mode):
    client, server = await rig.connect()
    mute, heard = (client, server) if mode == "outbound" else (server, client)
    with rig.relay.impaired(cut := Impairment(mode=mode)):
        await mute.send_all(b"held")
        await heard.send_all(b"passes")
        assert await mute.receive_some() == b"passes"
        await until_hit(cut)
        assert not heard.socket.is_readable()
    assert await heard.receive_some() == b"held"


async def test_what_a_client_gave_up_on_is_never_delivered(rig):
    client, server = await rig.connect()
    with rig.relay.impaired(Impairment(mode="drop")):
        await client.send_all(b"stale")
        await client.aclose()
        assert await rest_of(server) == b""


async def test_a_reset_ends_open_connections_and_new_ones(rig):
    client, _ = await rig.connect()
    with rig.relay.impaired(cut := Impairment(mode="reset")):
        with pytest.raises(trio.BrokenResourceError):
            await client.receive_some()
        with pytest.raises((trio.BrokenResourceError, OSError)):
            await (await rig.dial()).receive_some()
    assert cut.hits == 2
    client, server = await rig.connect()
    await client.send_all(b"again")
    assert await server.receive_some() == b"again"


async def test_overlapping_cuts_hold_until_the_last_is_healed(rig):
    client, server = await rig.connect()
    with rig.relay.impaired(outer := Impairment(mode="drop")):
        with rig.relay.impaired(Impairment(mode="outbound")):
            await client.send_all(b"x")
            await until_hit(outer)
        await until_hit(outer, 2)
        assert not server.socket.is_readable()
    assert await server.receive_some() == b"x"


async def test_latency_delays_and_keeps_the_order(rig):
    client, server = await rig.connect()
    sent = trio.current_time()
    with rig.relay.impaired(slow := Impairment(delay_s=0.2)):
        await client.send_all(b"first ")
        await until_hit(slow)
    await client.send_all(b"second")
    await client.send_eof()
    assert await rest_of(server) == b"first second"
    assert trio.current_time() - sent >= 0.2
