"""What works for kubectl works here."""

import base64
import gzip
import json
import os
import sys
import time
from pathlib import Path

import httpx
import pytest
import trio
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.errors import InputError, ToolError
from stormgpu.kube import kubeconfig, selectors
from stormgpu.kube.api import open_api
from stormgpu.kube.login import Login
from stormgpu.kube.transport import Pool
from tests.servers import reply, serve


def write(path, user=None, cluster=None, name="prod"):
    config = {
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1", **(cluster or {})}}],
        "users": [{"name": "u", "user": user or {}}],
        "contexts": [{"name": name, "context": {"cluster": "c", "user": "u"}}],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump(config))
    return path


def aimed(server, folder, user=None, **cluster):
    own = {"server": server.endpoint.url, "certificate-authority": server.endpoint.ca_file}
    return kubeconfig.endpoint_for("prod", [write(folder / "config", user, own | cluster)])


async def get(endpoint, times=1):
    async with Pool(endpoint, 4) as pool:
        return [(await pool.send("GET", "/api")).status for _ in range(times)]


def plugin(folder, body):
    (folder / "plugin").write_text(f"#!{sys.executable}\nimport json, os, sys\n{body}")
    (folder / "plugin").chmod(0o755)
    return {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin"}


def test_the_first_file_to_name_something_wins_and_paths_are_relative_to_it(tmp_path, monkeypatch):
    first = write(tmp_path / "a/config", {"tokenFile": "token"}, {"server": "https://127.0.0.1:2/k8s/c-1/"}, "other")
    second = write(tmp_path / "b/config", {"token": "second"})
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, [tmp_path / "absent", "", first, second])))
    endpoint = kubeconfig.endpoint_for("prod", kubeconfig.files(None))
    assert (endpoint.url, endpoint.token_file) == ("https://127.0.0.1:2/k8s/c-1", str(tmp_path / "a/token"))
    assert not endpoint.headers
    assert kubeconfig.files(second) == [second]


@pytest.mark.parametrize(
    ("user", "cluster", "words"),
    [
        ({"token": "s3cret\r\nX: y"}, {}, "control character"),
        ({"client-certificate": "absent"}, {}, "cannot read"),
        ({"auth-provider": {"name": "gcp"}}, {}, "exec plugin"),
        ({"token": ["s3cret"]}, {}, "Expected `str`"),
        ({}, {"server": "ftp://x"}, "should be a URL"),
        ({}, {"proxy-url": "https://u:s3cret@127.0.0.1:1"}, "socks5"),
    ],
)
def test_a_mistake_names_the_file_and_no_secret(tmp_path, user, cluster, words):
    with pytest.raises(InputError, match=words) as error:
        kubeconfig.endpoint_for("prod", [write(tmp_path / "config", user, cluster)])
    assert str(tmp_path / "config") in str(error.value) and "s3cret" not in str(error.value)


def test_an_unknown_context_gets_the_nearest(tmp_path):
    with pytest.raises(InputError, match="did you mean 'prod'"):
        kubeconfig.endpoint_for("prd", [write(tmp_path / "config")])


def test_proxy_variables_apply_as_in_go(tmp_path, monkeypatch):
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1:3128")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "192.0.2.0/24,.internal.test, *.Corp.test,one.test:6443,[2001:db8::1]:443,,two.test")

    def proxy(host):
        return kubeconfig.endpoint_for("prod", [write(tmp_path / "config", {}, {"server": f"https://{host}"})]).proxy

    assert proxy("api.example.test") == "http://127.0.0.1:3128"
    direct = [
        "127.0.0.1",
        "192.0.2.7",
        "api.internal.test",
        "a.corp.test",
        "one.test:6443",
        "[2001:db8::1]",
        "a.two.test",
    ]
    assert not any(map(proxy, direct))
    assert all(map(proxy, ["internal.test", "corp.test", "one.test", "[2001:db8::1]:6443", "atwo.test"]))
    monkeypatch.setenv("no_proxy", "one.test,*")
    assert proxy("api.example.test") is None


@pytest.mark.parametrize(("url", "port"), [("http://u:p@127.0.0.1", 80), ("socks5://127.0.0.1", 1080)])
def test_a_proxy_without_a_port_has_that_of_its_scheme(tmp_path, url, port):
    assert (
        kubeconfig.endpoint_for("prod", [write(tmp_path / "config", {}, {"proxy-url": url})]).proxy == f"{url}:{port}"
    )


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), id="aliases"
        ),
        pytest.param("contexts: &self [{name: *self}]", id="endless"),
        pytest.param("[" * 200, id="deep"),
    ],
)
def test_a_kubeconfig_that_stands_for_too_much_is_refused(tmp_path, text):
    (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match=r"config:\d+: more than the limit"):
        kubeconfig.endpoint_for("prod", [tmp_path / "config"])


@pytest.mark.parametrize("disabled", [False, True])
async def test_lists_come_compressed_unless_that_is_disabled(nursery, tmp_path, disabled):
    answer = reply(200, gzip.compress(b'{"items": [{}]}'), Content_Encoding="gzip")
    server = await serve(nursery, tmp_path, reply(200, {"items": [{}]}) if disabled else answer)
    async with open_api(aimed(server, tmp_path, **{"disable-compression": disabled})) as api:
        assert await api.items("/api/v1/pods") == [{}]
    assert (("Accept-Encoding", "gzip") in server.requests[0].headers) != disabled


async def test_a_token_impersonation_and_a_gateways_path_reach_the_server(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(200))
    user = {"token": "t", "as": "alice", "as-groups": ["a", "b"], "as-user-extra": {"x/y": ["z"]}}
    own = {"server": f"{server.endpoint.url}/k8s", "certificate-authority": server.endpoint.ca_file}
    endpoint = kubeconfig.endpoint_for("prod", [write(tmp_path / "config", user, own)])
    await get(endpoint)
    [request] = server.requests
    assert request.target == "/k8s/api"
    assert set(request.headers) >= {
        ("Authorization", "Bearer t"),
        ("Impersonate-User", "alice"),
        ("Impersonate-Group", "a"),
        ("Impersonate-Group", "b"),
        ("Impersonate-Extra-x%2Fy", "z"),
    }
    assert "Bearer" not in repr(endpoint)


async def test_tls_server_name_is_what_is_verified(nursery, tmp_path):
    server = await serve(nursery, tmp_path, reply(200), reply(200))
    assert await get(aimed(server, tmp_path, **{"tls-server-name": "localhost"})) == [200]
    with pytest.raises(httpx.ConnectError, match="mismatch"):
        await get(aimed(server, tmp_path, **{"tls-server-name": "other.test"}))
    unchecked = {"certificate-authority": None, "insecure-skip-tls-verify": True}
    assert await get(aimed(server, tmp_path, **unchecked)) == [200]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_carries_the_connection(nursery, tmp_path, scheme):
    server = await serve(nursery, tmp_path, reply(200))
    asked = []

    async def pump(source, sink):
        try:
            async for data in source:
                await sink.send_all(data)
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            pass

    async def tunnel(client):
        if scheme == "socks5":
            await client.receive_some()
            await client.send_all(b"\5\0")
        asked.append(await client.receive_some())
        await client.send_all(b"HTTP/1.1 200 OK\r\n\r\n" if scheme == "http" else b"\5\0\0\1\0\0\0\0\0\0")
        async with await trio.open_tcp_stream(*server.endpoint.addresses[0]) as upstream, trio.open_nursery() as pumps:
            pumps.start_soon(pump, client, upstream)
            pumps.start_soon(pump, upstream, client)

    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    await nursery.start(trio.serve_listeners, tunnel, [listener])
    url = f"{scheme}://127.0.0.1:{listener.socket.getsockname()[1]}"
    assert await get(aimed(server, tmp_path, **{"proxy-url": url})) == [200]
    assert len(asked) == 1


async def test_in_a_pod_the_accounts_token_is_read_again_after_a_401(nursery, tmp_path, monkeypatch):
    async def rotate(stream):
        (tmp_path / "token").write_text("new\n")
        await stream.send_all(reply(401))

    server = await serve(nursery, tmp_path, rotate, reply(200))
    (tmp_path / "token").write_text("old\n")
    (tmp_path / "ca.crt").write_bytes(Path(server.endpoint.ca_file).read_bytes())
    monkeypatch.setattr(kubeconfig, "_ACCOUNT", tmp_path)
    monkeypatch.setattr("stormgpu.kube.login._REST_S", 0)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.endpoint.addresses[0][1]))
    assert await get(kubeconfig.endpoint_for("in-cluster", [])) == [200]
    assert [dict(each.headers)["Authorization"] for each in server.requests] == ["Bearer old", "Bearer new"]


async def test_many_requests_run_a_plugin_once_and_it_is_told_of_the_cluster(nursery, tmp_path):
    server = await serve(nursery, tmp_path, *[reply(200)] * 8)
    log = tmp_path / "calls"
    spec = plugin(
        tmp_path,
        f"open({str(log)!r}, 'a').write(os.environ['KUBERNETES_EXEC_INFO'] + '\\n')\n"
        "print(json.dumps({'status': {'token': os.environ['WHO'] + sys.argv[1]}}))",
    )
    spec |= {"provideClusterInfo": True, "args": ["-x"], "env": [{"name": "WHO", "value": "me"}]}
    async with Pool(aimed(server, tmp_path, {"exec": spec}), 8) as pool, trio.open_nursery() as clients:
        for _ in range(8):
            clients.start_soon(pool.send, "GET", "/")
    [told] = map(json.loads, log.read_text().splitlines())
    assert told["spec"]["cluster"]["server"] == server.endpoint.url
    assert {dict(each.headers)["Authorization"] for each in server.requests} == {"Bearer me-x"}


@pytest.mark.parametrize(
    ("body", "words"),
    [("sys.exit('log in first')", "status 1"), ("print('s3cret')", "no ExecCredential")],
)
async def test_a_plugin_that_fails_is_explained(tmp_path, body, words):
    login = Login(kubeconfig.endpoint_for("prod", [write(tmp_path / "config", {"exec": plugin(tmp_path, body)})]))
    with pytest.raises(ToolError, match=words) as error:
        await login.renew(0)
    assert "s3cret" not in str(error.value)


async def test_what_a_plugin_says_reaches_the_user_without_a_terminal(tmp_path, capfd):
    body = "print('enter ABCD', file=sys.stderr)\nprint(json.dumps({'status': {'token': 't'}}))"
    await Login(kubeconfig.endpoint_for("prod", [write(tmp_path / "config", {"exec": plugin(tmp_path, body)})])).renew(
        0
    )
    assert "enter ABCD" in capfd.readouterr().err


def token(expires):
    return f"h.{base64.urlsafe_b64encode(json.dumps({'exp': expires}).encode()).decode().rstrip('=')}.s"


async def test_a_renewal_waits_for_kubectls_lock_and_takes_what_kubectl_wrote(tmp_path, autojump_clock):
    def stored(id_token):
        return write(tmp_path / "config", {"auth-provider": {"name": "oidc", "config": {"id-token": id_token}}})

    login = Login(kubeconfig.endpoint_for("prod", [stored(token(1))]))
    (lock := tmp_path / "config.lock").touch()
    with pytest.raises(ToolError, match="lock exists"):
        await login.renew(0)
    login = Login(login.endpoint)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(login.renew, 0)
        await trio.sleep(5)
        stored(fresh := token(time.time() + 600))
        lock.unlink()
    assert fresh in login.headers and not lock.exists()


async def test_an_expired_oidc_token_is_renewed_and_stored(nursery, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server, fresh = await serve(nursery, tmp_path), token(time.time() + 600)
    server.script += [reply(200, {"token_endpoint": f"{server.endpoint.url}/token"})]
    server.script += [reply(401), reply(200, {"id_token": fresh, "refresh_token": "second"}), reply(200)]
    config = {"idp-issuer-url": server.endpoint.url, "idp-certificate-authority": server.endpoint.ca_file}
    config |= {"client-id": "cli", "client-secret": "s", "id-token": token(1), "refresh-token": "first"}
    await get(aimed(server, tmp_path, {"auth-provider": {"name": "oidc", "config": config}}))
    _, basic, form, call = server.requests
    assert ("Authorization", "Basic Y2xpOnM=") in basic.headers and b"secret" not in basic.body
    assert b"refresh_token=first" in form.body and b"client_secret=s" in form.body
    assert dict(call.headers)["Authorization"] == f"Bearer {fresh}"
    assert "refresh-token: second" in (tmp_path / "config").read_text()


@pytest.mark.parametrize(
    ("text", "selected"),
    [
        ("a=1", True),
        ("a==1, b", True),
        ("a!=1", False),
        ("c!=1", True),
        ("a in (2, 1),!c", True),
        ("a notin (1)", False),
    ],
)
def test_selectors_select_as_kubectls_do(text, selected):
    assert selectors.selects(selectors.parse(text), {"a": "1", "b": ""}) is selected


@settings(max_examples=200, derandomize=True)
@given(st.text("ab=!, ()in", max_size=12))
def test_any_selector_is_read_or_explained(text):
    try:
        assert all(each["key"] for each in selectors.parse(text))
    except ValueError as error:
        assert "expected key=value" in str(error)
