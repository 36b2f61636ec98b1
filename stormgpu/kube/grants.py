"""Credentials that run out: from a token file, an exec plugin or an OIDC provider."""

import base64
import contextlib
import math
import os
import ssl
import subprocess
import time
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote_plus

import httpx
import msgspec
import trio
import yaml

from stormgpu.errors import InputError, ToolError
from stormgpu.kube import kubeconfig
from stormgpu.kube.endpoint import Oidc, Plugin
from stormgpu.spec import limits
from stormgpu.spec.text import read_text

_REREAD_S = 60
# Long enough to sign in through a browser.
_PLUGIN_S = 120
_LOCK_S = 30


class Grant(NamedTuple):
    token: str = ""
    # A certificate and its key, as PEM.
    identity: str = ""
    # Unix time.
    expires: float = math.inf


class _Status(msgspec.Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _Credential(msgspec.Struct):
    status: _Status


def from_file(path: str) -> Grant:
    try:
        return Grant(read_text(Path(path), limits.KUBECONFIG_BYTES).strip(), expires=time.time() + _REREAD_S)
    except InputError as error:
        raise ToolError(f"the token file {error}") from error


async def from_plugin(plugin: Plugin, *, first: bool) -> Grant:
    """What it says always reaches the user. It may read the terminal only the first time, before the run is shown."""
    interactive = first and plugin.interactive and os.isatty(0)
    spec = {"interactive": interactive, **({"cluster": plugin.cluster} if plugin.cluster else {})}
    info = msgspec.json.encode({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}).decode()
    who = f"the credential plugin {plugin.command[0]}"
    try:
        with trio.fail_after(_PLUGIN_S):
            done = await trio.run_process(
                plugin.command,
                stdin=None if interactive else subprocess.DEVNULL,
                capture_stdout=True,
                env={**os.environ, **plugin.env, "KUBERNETES_EXEC_INFO": info},
                check=False,
            )
    except OSError as error:
        raise ToolError(f"cannot run {who}: {error.strerror}", plugin.install_hint) from error
    except trio.TooSlowError as error:
        raise ToolError(f"{who} gave no answer in {_PLUGIN_S} s") from error
    if done.returncode:
        raise ToolError(f"{who} exited with status {done.returncode}", "Sign in again, as for kubectl.")
    try:
        status = msgspec.json.decode(done.stdout, type=_Credential).status
    except msgspec.DecodeError:
        status = _Status()
    if not (status.token or status.client_key_data):
        raise ToolError(f"{who} printed no ExecCredential with a token or a key")
    identity = f"{status.client_certificate_data}\n{status.client_key_data}" if status.client_key_data else ""
    return Grant(status.token, identity, at.timestamp() if (at := status.expiration_timestamp) else math.inf)


def _expiry(token: str) -> float:
    try:
        return float(msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"])
    except (IndexError, KeyError, TypeError, ValueError):
        return 0


async def from_oidc(oidc: Oidc, *, refused: str) -> Grant:
    """The stored token while it holds. New ones are stored as kubectl does, as a refresh token may work only once."""
    path = Path(oidc.file)

    def stored() -> tuple[Any, dict[str, str], bool]:
        document = kubeconfig.read(path)
        user = next(each["user"] for each in document["users"] if str(each["name"]) == oidc.user)
        token = (config := user["auth-provider"]["config"]).get("id-token", "")
        return document, config, _expiry(token) <= time.time() + 10 or token == refused

    try:
        _, config, stale = stored()
        if stale:
            async with _locked(path):
                # Whoever had the lock may have changed the file, or renewed the token.
                document, config, stale = stored()
                if stale:
                    tokens = await _refreshed(config)
                    config["id-token"] = tokens["id_token"]
                    config["refresh-token"] = tokens.get("refresh_token") or config["refresh-token"]
                    _store(path.resolve(), yaml.safe_dump(document, sort_keys=False))
    except (OSError, httpx.HTTPError, yaml.YAMLError, LookupError, StopIteration, TypeError, ValueError) as error:
        problem = error if isinstance(error, OSError | httpx.HTTPError) else "its settings or the answer lack a field"
        raise ToolError(f"cannot renew the OIDC token of {oidc.user}: {problem}", "Sign in again.") from None
    return Grant(config["id-token"], expires=_expiry(config["id-token"]) or math.inf)


@contextlib.asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    """kubectl's lock is an empty file that exists, which lock libraries would take for stale."""
    lock, give_up = path.with_name(f"{path.name}.lock"), trio.current_time() + _LOCK_S
    while True:
        with contextlib.suppress(FileExistsError):
            lock.touch(exist_ok=False)
            break
        if trio.current_time() > give_up:
            raise ToolError(f"cannot renew the OIDC token: {lock} exists", "If no kubectl is running, remove it.")
        await trio.sleep(0.1)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


async def _refreshed(config: dict[str, str]) -> Any:
    authority = base64.b64decode(config.get("idp-certificate-authority-data", "")).decode() or None
    tls = ssl.create_default_context(cafile=config.get("idp-certificate-authority"), cadata=authority)
    form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"], "client_id": config["client-id"]}
    async with httpx.AsyncClient(verify=tls, timeout=10) as client:
        about = await client.get(f"{config['idp-issuer-url'].rstrip('/')}/.well-known/openid-configuration")
        url, secret = about.raise_for_status().json()["token_endpoint"], config.get("client-secret")
        # Some providers take the secret only in a header, and others only in the form.
        basic = (quote_plus(config["client-id"]), quote_plus(secret)) if secret else httpx.USE_CLIENT_DEFAULT
        if (reply := await client.post(url, data=form, auth=basic)).is_error and secret:
            reply = await client.post(url, data=form | {"client_secret": secret})
    return reply.raise_for_status().json()


def _store(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.touch(mode=0o600)
    partial.write_text(text)
    partial.replace(path)
