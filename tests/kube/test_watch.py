import json

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.kube.api import ApiError, open_api
from stormgpu.kube.watch import Watch
from stormgpu.redaction.objects import allowed_part
from stormgpu.spec.quantities import quantity
from tests.servers import chunked, reply, serve


def thing(name, version):
    return {"metadata": {"name": name, "uid": name, "resourceVersion": str(version)}}


def line(kind, body):
    return json.dumps({"type": kind, "object": body}).encode() + b"\n"


def listing(version, *things, more=""):
    return reply(200, {"metadata": {"resourceVersion": str(version), "continue": more}, "items": things})


EXPIRED = line("ERROR", {"metadata": {}, "code": 410})


class Heard:
    def __init__(self):
        self.log = []

    def listed(self, objects, missed_since):
        self.log.append(("list" if missed_since is None else "relist", [who.name for _, who, _ in objects]))

    def changed(self, changes):
        self.log += [(kind, who.name) for kind, who, _ in changes]

    def connected(self, sent, status, problem):
        pass


async def follow(nursery, folder, *script):
    """What the sink heard, and what was asked, by the time the script is used up."""
    server, heard = await serve(nursery, folder, *script), Heard()
    async with open_api(server.endpoint) as api, trio.open_nursery() as watching:
        watch = Watch(api, "/things", heard)
        await watch.list()
        watching.start_soon(watch.follow)
        await server.wait_for_requests(len(script) + 1)
        watching.cancel_scope.cancel()
    return heard.log, [request.target for request in server.requests]


async def test_pages_make_one_list_and_the_watch_starts_at_its_version(nursery, tmp_path):
    log, asked = await follow(nursery, tmp_path, listing(9, thing("a", 3), more="next"), listing(9, thing("b", 2)))
    assert log == [("list", ["a", "b"])]
    assert "continue=next" in asked[1]
    assert asked[2].endswith("resourceVersion=9")


async def test_a_watch_closed_in_mid_line_resumes_after_the_last_whole_event(nursery, tmp_path):
    first, second = line("ADDED", thing("a", 10)), line("MODIFIED", thing("a", 11))
    log, asked = await follow(
        nursery, tmp_path, listing(9), chunked(first[:7], first[7:], second[:20]), chunked(second)
    )
    assert log == [("list", []), ("ADDED", "a"), ("MODIFIED", "a")]
    assert [target.rpartition("=")[2] for target in asked[1:]] == ["9", "10", "11"]


async def test_a_bookmark_moves_the_version_and_is_no_event(nursery, tmp_path):
    log, asked = await follow(nursery, tmp_path, listing(9), chunked(line("BOOKMARK", thing("", 50))))
    assert log == [("list", [])]
    assert asked[-1].endswith("resourceVersion=50")


@pytest.mark.parametrize("expiry", [chunked(EXPIRED), reply(410)], ids=["event", "status"])
async def test_an_expired_version_leads_to_a_fresh_list(nursery, tmp_path, expiry):
    log, asked = await follow(nursery, tmp_path, listing(9, thing("a", 3)), expiry, listing(70, thing("b", 60)))
    assert log == [("list", ["a"]), ("relist", ["b"])]
    assert "resourceVersion" not in asked[2]
    assert asked[3].endswith("resourceVersion=70")


async def test_other_errors_resume_without_a_list(nursery, tmp_path):
    timeout = chunked(line("ERROR", {"metadata": {}, "code": 504}))
    log, asked = await follow(nursery, tmp_path, listing(9), timeout, reply(429, b"slow down"), None)
    assert log == [("list", [])]
    assert all(target.endswith("resourceVersion=9") for target in asked[1:])


async def test_a_watch_that_can_never_work_is_an_error(nursery, tmp_path):
    with pytest.RaisesGroup(pytest.RaisesExc(ApiError, match="404 no such kind")):
        await follow(nursery, tmp_path, listing(9), reply(404, {"message": "no such kind"}))


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([("", 1), ("m", 1e-3), ("k", 1e3), ("Gi", 2**30), ("e3", 1e3)]))
def test_quantities(number, suffix):
    assert quantity(f"{number}{suffix[0]}") == pytest.approx(number * suffix[1])


async def test_a_watch_that_cuts_its_objects_hears_the_same_and_keeps_no_secret(nursery, tmp_path):
    pod = thing("a", 8) | {"spec": {"nodeName": "n", "containers": [{"name": "c", "env": [{"value": "secret"}]}]}}
    failure = line("ERROR", {"kind": "Status", "metadata": {}, "status": "Failure", "code": 500})
    mark = line(
        "BOOKMARK", {"metadata": {"resourceVersion": "9", "creationTimestamp": None}, "spec": {"containers": None}}
    )
    server, heard = await serve(nursery, tmp_path, chunked(line("ADDED", pod), mark, failure)), []
    async with open_api(server.endpoint) as api:
        watch = Watch(api, "/things", Heard(), "Pod")
        watch._sink.changed = heard.extend
        await watch._watch_once()
    [(what, who, raw)] = heard
    assert (what, who.name, who.namespace, who.uid, watch.version) == ("ADDED", "a", None, "a", "9")
    assert raw == allowed_part("Pod", json.dumps(pod)) and b"secret" not in raw and b'"nodeName":"n"' in raw
