import socket

import httpx
import msgspec
import pytest
import trio
import trio.testing

from stormgpu.kube.api import ApiError, open_api
from stormgpu.kube.transport import Pool, Timekeeper
from stormgpu.lab.credentials import Authority
from tests.servers import chunked, reply, serve


@pytest.fixture
def closed_port():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()


async def test_a_connection_is_reused(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(201, b"one"), chunked(b"t", b"wo"))
    async with Pool(server.endpoint, 4) as pool:
        replies = [await pool.send("POST", "/a", b"{}"), await pool.send("GET", "/b")]
    assert [(r.status, r.body, r.retry_after_s) for r in replies] == [(201, b"one", None), (200, b"two", None)]
    assert server.connections == 1
    assert [(request.target, request.body) for request in server.requests] == [("/a", b"{}"), ("/b", b"")]


async def test_large_bodies_pass_whole_both_ways(nursery, tmp_path):
    body = bytes(range(256)) * 20_000
    server = await serve(nursery, tmp_path, reply(200, body))
    async with Pool(server.endpoint, 1) as pool:
        assert (await pool.send("POST", "/", body)).body == body
    assert server.requests[0].body == body


async def test_a_connection_that_the_server_announced_closed_is_not_reused(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(200, Connection="close"), reply(200))
    async with Pool(server.endpoint, 1) as pool:
        await pool.send("GET", "/")
        await pool.send("GET", "/")
    assert server.connections == 2


async def test_requests_beyond_the_size_wait_their_turn(nursery, tmp_path):
    server = await serve(nursery, tmp_path, *[reply(200)] * 20)
    async with Pool(server.endpoint, 3) as pool, trio.open_nursery() as clients:
        for _ in range(20):
            clients.start_soon(pool.send, "GET", "/")
    assert (server.connections, len(server.requests)) == (3, 20)


@pytest.mark.parametrize(("script", "error"), [([None], httpx.ReadError), ([], httpx.ReadTimeout)])
async def test_no_answer_is_not_mistaken_for_never_sent(nursery, tmp_path, script, error):
    server = await serve(nursery, tmp_path, *script)
    async with Pool(server.endpoint, 1) as pool:
        with pytest.raises(error):
            await pool.send("GET", "/", timeout_s=30 if script else 0.01)


async def test_a_timekeeper_ends_an_overdue_request(nursery, tmp_path):
    server, timekeeper = await serve(nursery, tmp_path), Timekeeper(0.05)
    nursery.start_soon(timekeeper.enforce)
    async with Pool(server.endpoint, 1) as pool:
        with pytest.raises(httpx.ReadTimeout, match=r"0\.05 s"):
            await pool.send("GET", "/", timeout_s=timekeeper)
    assert not timekeeper.waiting


async def test_a_header_is_not_looked_for_in_the_body(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(429, Retry_After=3), reply(429, b"\r\nRetry-After: 9\r\n"))
    async with Pool(server.endpoint, 1) as pool:
        assert [(await pool.send("GET", "/")).retry_after_s for _ in range(2)] == [3, None]


async def test_a_dead_replica_is_passed_over(nursery, tmp_path, closed_port):
    server = await serve(nursery, tmp_path, reply(200))
    async with Pool(msgspec.structs.replace(server.endpoint, addresses=(closed_port,)), 1) as pool:
        with pytest.raises(httpx.ConnectError, match=str(closed_port[1])):
            await pool.send("GET", "/")
    both = msgspec.structs.replace(server.endpoint, addresses=(closed_port, *server.endpoint.addresses))
    async with Pool(both, 1) as pool:
        assert (await pool.send("GET", "/")).status == 200


async def test_a_server_of_another_authority_is_refused(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(200))
    wrong = msgspec.structs.replace(server.endpoint, ca_file=Authority(tmp_path, "other").file)
    async with Pool(wrong, 1) as pool:
        with pytest.raises(httpx.ConnectError, match="certificate verify failed"):
            await pool.send("GET", "/")
    assert not server.requests


async def test_calls_retry_what_may_pass_and_explain_what_will_not(nursery, tmp_path):
    script = reply(503), None, reply(200, {"a": 1}), reply(403, {"message": "not yours"})
    server = await serve(nursery, tmp_path, *script)
    async with open_api(server.endpoint) as api:
        assert await api.get("/x") == {"a": 1}
        with pytest.raises(ApiError, match="GET /y failed: 403 not yours"):
            await api.get("/y")


async def test_a_list_starts_over_when_its_snapshot_expires(nursery, tmp_path):
    first = reply(200, {"items": [1], "metadata": {"continue": "more"}})
    server = await serve(nursery, tmp_path, first, reply(410), first, reply(200, {"items": [2]}))
    async with open_api(server.endpoint) as api:
        assert await api.items("/api/v1/pods") == [1, 2]


async def test_a_slow_reply_that_keeps_coming_is_not_timed_out(nursery, tmp_path, mock_clock):
    async def drip(stream):
        await stream.send_all(chunked(end=False))
        for _ in range(5):
            await trio.testing.wait_all_tasks_blocked(0.05)
            mock_clock.jump(10)
            await stream.send_all(b"1\r\nx\r\n")
        await stream.send_all(b"0\r\n\r\n")

    server = await serve(nursery, tmp_path, drip)
    async with Pool(server.endpoint, 1) as pool:
        assert (await pool.send("GET", "/", timeout_s=30)).body == b"xxxxx"
