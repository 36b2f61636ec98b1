"""Probes against a real HTTP server on loopback."""

import http.server
import json
import socket
import threading
from types import SimpleNamespace

import pytest
import trio

from stormgpu.capture.probes import Prober, objection, probing
from stormgpu.errors import InputError
from stormgpu.spec.serving import Expectation, Header, Probe


class Handler(http.server.BaseHTTPRequestHandler):
    """Answers as HTTP/1.0 does, with a body that ends when the connection does."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        self.server.heard.append((self.headers["authorization"], body))
        if self.path == "/together":
            self.server.together.wait()
        if self.path == "/silent":
            self.server.over.wait()
            return
        self.send_response(503 if self.path == "/down" else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"status": "ok", "choices": [{"text": "hi"}]}).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.over, server.together = [], threading.Event(), threading.Barrier(4, timeout=50)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def rows_of(url, count=1, late_s=0, **keys):
    """`late_s` is how far the run's clock is on when the probe begins."""
    rows = []

    async def main():
        origin = trio.current_time() - late_s
        writer = SimpleNamespace(now=lambda: trio.current_time() - origin, tables={"probes": rows})
        probe = Probe(**{"name": "api", "url": url, "rate": 100, "for_s": count / 100, "timeout_s": 60} | keys)
        await Prober(probe, "here").run(url, writer, trio.Event())

    trio.run(main)
    return sorted(rows)


def test_it_sends_what_it_is_told_and_stores_no_secret(server, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2\n")
    expect = Expectation(fields=["choices.0.text"], json={"status": "ok"})
    headers = {"Authorization": Header(text="Bearer ", variable="TOKEN")}
    rows = rows_of(server.url, 3, method="POST", body='{"n":1}', headers=headers, expect=expect)
    assert [row[4:] for row in rows] == [(0, 200, "ok", "")] * 3
    assert server.heard == [("Bearer hunter2", b'{"n":1}')] * 3


def test_requests_do_not_wait_for_each_other(server):
    assert [row[6] for row in rows_of(f"{server.url}/together", 4)] == ["ok"] * 4


def test_a_wait_for_one_of_our_own_connections_is_kept_and_leaves_the_timeout_whole(server, monkeypatch):
    monkeypatch.setattr("stormgpu.capture.probes._CONNECTIONS", 1)
    rows = rows_of(f"{server.url}/silent", 2, rate=1, for_s=2, timeout_s=2)
    assert [row[4] > 0 for row in rows] == [False, True]
    assert all(done - held - due > 1.99 for _, due, sent, done, held, *_ in rows if sent is not None)


def test_a_late_request_keeps_the_time_at_which_it_was_due(server):
    rows = rows_of(server.url, 3, late_s=10)
    assert [row[1] for row in rows] == [0, 0.01, 0.02] and min(row[3] for row in rows) > 10


def test_each_way_to_fail_has_its_outcome(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert rows_of(f"http://127.0.0.1:{closed.getsockname()[1]}")[0][6] == "error"
    assert rows_of(f"{server.url}/down")[0][5:] == (503, "status", "it answered 503")
    assert rows_of(f"{server.url}/silent", timeout_s=0.2)[0][6] == "timeout"


def test_a_request_that_is_cut_off_is_kept(server):
    rows = []

    async def main():
        origin = trio.current_time()
        writer = SimpleNamespace(now=lambda: trio.current_time() - origin, tables={"probes": rows})
        probe = Probe(name="api", url=f"{server.url}/silent", rate=0.001, timeout_s=60)
        with trio.CancelScope() as scope:
            async with probing([Prober(probe, "here")], {}, writer):
                while not server.heard:
                    await trio.sleep(0.01)
                scope.cancel()

    trio.run(main)
    assert [row[6] for row in rows] == ["unfinished"]


@pytest.mark.parametrize(
    ("expect", "body", "words"),
    [
        (Expectation(json={"a.1": 2, "b": None}), b'{"a": [1, 2.0], "b": null}', None),
        (Expectation(json={"a": 1}), b'{"a": true}', "a has another value"),
        (Expectation(fields=["a.2"]), b'{"a": [1, 2]}', "the answer has no a.2"),
        (Expectation(fields=["a"]), b"<html>", "the answer is no JSON"),
        (Expectation(status=[204]), b"", "it answered 200"),
    ],
)
def test_what_is_wrong_with_an_answer(expect, body, words):
    assert (objection(expect, 200, body) or (None, None))[1] == words


def test_a_missing_variable_is_named_before_anything_starts(monkeypatch):
    monkeypatch.delenv("TOKEN", raising=False)
    with pytest.raises(InputError, match=r"here\.headers\.X-Key: TOKEN is not set"):
        Prober(Probe(name="api", headers={"X-Key": Header(variable="TOKEN")}), "here")


def test_an_impossible_address_is_refused_before_anything_starts():
    with pytest.raises(InputError, match=r"here\.url: Invalid IPv4"):
        Prober(Probe(name="api", url="http://127.0.0.256/"), "here")
