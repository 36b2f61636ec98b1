import socket
import types

import httpx
import msgspec
import pytest
import trio

from stormgpu.chaos.injection import until
from stormgpu.kube.transport import Pool
from stormgpu.lab.api_proxy import ApiProxy, Interception
from tests.servers import chunked, reply, serve

POD = "/api/v1/namespaces/a/pods/"
WATCH = "/api/v1/pods?watch=true&resourceVersion=1"


@pytest.fixture
async def rig(nursery, tmp_path):
    server = await serve(nursery, tmp_path)
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        far = server.endpoint
        proxy = ApiProxy(holder.getsockname(), list(far.addresses), far.ca_file, far.identity_file)
        await nursery.start(proxy.serve)
        near = msgspec.structs.replace(far, addresses=(proxy.address,))
        async with Pool(near, 4) as pool:
            yield types.SimpleNamespace(server=server, proxy=proxy, pool=pool, endpoint=near)


async def test_only_the_next_match_fails_and_the_server_never_sees_it(rig):
    rig.server.script += [reply(200)] * 4
    calls = [("PATCH", "low"), ("GET", "low/status"), ("PATCH", "high/status"), *[("PATCH", "low/status")] * 2]
    with rig.proxy.intercepting(Interception("fail", "pods", subresource="status", name="l*", status=409)):
        answers = [await rig.pool.send(method, POD + name, b"{}") for method, name in calls]
    assert [answer.status for answer in answers] == [200, 200, 200, 409, 200]
    assert msgspec.json.decode(answers[3].body)["reason"] == "Conflict" and len(rig.server.requests) == 4


async def test_a_held_request_is_overtaken_and_arrives_on_healing(rig, nursery):
    rig.server.script += [reply(200)] * 2
    async with trio.open_nursery() as clients:
        with rig.proxy.intercepting(interception := Interception("hold", "pods")):
            clients.start_soon(rig.pool.send, "PUT", POD + "first", b"1")
            await until(lambda: interception.caught)
            await rig.pool.send("PUT", POD + "second", b"2")
    assert [request.body for request in rig.server.requests] == [b"2", b"1"]


async def test_a_lost_answer_is_that_of_a_write_that_was_applied(rig):
    rig.server.script += [reply(409), reply(200), reply(200)]
    with rig.proxy.intercepting(interception := Interception("lose", "pods")):
        assert (await rig.pool.send("PUT", POD + "a")).status == 409 and not interception.caught
        with pytest.raises(httpx.ReadError):
            await rig.pool.send("PUT", POD + "b")
        assert (await rig.pool.send("PUT", POD + "c")).status == 200
    assert [call.name for call in interception.caught] == ["b"]


async def test_one_watch_is_held_while_another_flows(rig):
    go = trio.Event()

    async def events(stream):
        await stream.send_all(chunked(end=False))
        await go.wait()
        await stream.send_all(b"4\r\nnews\r\n")

    rig.server.script += [events, events]
    async with rig.pool.stream(WATCH) as pods, rig.pool.stream(WATCH.replace("pods", "nodes")) as nodes:
        with rig.proxy.intercepting(interception := Interception("stall", "pods", "watch")):
            go.set()
            assert await nodes.read_some() == b"news"
            await until(lambda: interception.caught)
            assert pods.alive()
        assert await pods.read_some() == b"news"


async def test_an_expired_watch_is_cut_and_cannot_resume_until_it_has_listed(rig):
    rig.server.script += [chunked(end=False), reply(200), chunked(end=False)]
    async with rig.pool.stream(WATCH) as pods:
        assert rig.proxy.watched() == {"pods"}
        rig.proxy.expire("pods")
        with pytest.raises(httpx.ReadError):
            await pods.read_some()
    assert [(await rig.pool.send("GET", path)).status for path in (WATCH, "/api/v1/pods")] == [410, 200]
    async with rig.pool.stream(WATCH) as pods:
        assert (pods.status, rig.proxy.lists) == (200, {"pods": 1})


async def test_it_lends_its_certificate_to_no_client_that_has_none(rig):
    async with Pool(msgspec.structs.replace(rig.endpoint, identity_file=None), 1) as stranger:
        with pytest.raises(httpx.TransportError):
            await stranger.send("GET", POD + "a")
    assert not rig.server.requests
