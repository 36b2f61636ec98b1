"""A context's name to its endpoint, by kubectl's rules."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import msgspec
import yaml

from stormgpu.errors import InputError
from stormgpu.kube import proxies
from stormgpu.kube.endpoint import Endpoint, Oidc, Plugin
from stormgpu.spec import limits
from stormgpu.spec.foreign import load_documents
from stormgpu.spec.problems import unknown
from stormgpu.spec.text import read_text

IN_CLUSTER = "in-cluster"
_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"


class _Pair(msgspec.Struct):
    name: str
    value: str = ""
    extension: Any = None


class _Context(msgspec.Struct):
    cluster: str
    user: str = ""


class _Cluster(msgspec.Struct, rename="kebab"):
    server: str
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: list[_Pair] = []


class _Exec(msgspec.Struct, rename="camel"):
    command: str
    api_version: str
    args: list[str] | None = None
    env: list[_Pair] | None = None
    install_hint: str = ""
    interactive_mode: str = "IfAvailable"
    provide_cluster_info: bool = False


class _User(msgspec.Struct, rename="kebab"):
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    exec: _Exec | None = None
    auth_provider: _Pair | None = None
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}


class _Entry(NamedTuple):
    file: Path
    what: str
    name: str
    body: Any

    def mistake(self, problem: object) -> InputError:
        return InputError(f"{self.file}: {self.what} {self.name!r}: {problem}", "Check it with `kubectl config view`.")

    def read(self, shape: type) -> Any:
        try:
            given = {key: value for key, value in dict(self.body or {}).items() if value is not None}
            return msgspec.convert(given, shape)
        except (TypeError, ValueError) as error:
            raise self.mistake(error) from None

    def path(self, written: str) -> str:
        return str(self.file.parent / written)

    def _file(self, written: str) -> str:
        return read_text(Path(self.path(written)), limits.KUBECONFIG_BYTES)

    def pem(self, data: str, file: str) -> str:
        try:
            return base64.b64decode(data).decode() if data else self._file(file) if file else ""
        except InputError as error:
            raise self.mistake(error) from None
        except ValueError:
            raise self.mistake("a certificate or key is not PEM in base64") from None


def files(given: Path | None) -> list[Path]:
    """The one that was given, else those of KUBECONFIG that exist, else the usual one."""
    if given:
        return [given.absolute()]
    listed = [Path(part) for part in os.environ.get("KUBECONFIG", "").split(os.pathsep) if part]
    return [path.absolute() for path in listed or [Path.home() / ".kube" / "config"] if path.exists()]


def endpoint_for(name: str, paths: Sequence[Path]) -> Endpoint:
    entries = _merged(paths)

    def find(what: str, wanted: str) -> _Entry:
        if (what, wanted) not in entries:
            where = ", ".join(map(str, paths)) or "no kubeconfig was found"
            known = [each for kind, each in entries if kind == what]
            raise InputError(f"{where}: {unknown(what, wanted, known)}", "Name the file with --kubeconfig.")
        return entries[what, wanted]

    if name == IN_CLUSTER and ("context", name) not in entries:
        return _in_cluster()
    context: _Context = find("context", name).read(_Context)
    cluster = find("cluster", context.cluster)
    endpoint = _server(cluster)
    return _signed_in(endpoint, find("user", context.user), cluster) if context.user else endpoint


def read(path: Path) -> Any:
    return next(iter(load_documents(read_text(path, limits.KUBECONFIG_BYTES), str(path))), None) or {}


def _merged(paths: Sequence[Path]) -> dict[tuple[str, str], _Entry]:
    """The first file to define a name wins, whole."""
    entries: dict[tuple[str, str], _Entry] = {}
    for path in paths:
        try:
            config = read(path)
            for what in ("context", "cluster", "user"):
                for each in config.get(f"{what}s") or ():
                    name = str(each["name"])
                    entries.setdefault((what, name), _Entry(path, what, name, each.get(what)))
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            # A YAML error quotes its line, which may hold a token.
            line = f":{mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
            raise InputError(f"{path}{line}: not a valid kubeconfig", "Check it with `kubectl config view`.") from None
    return entries


def _in_cluster() -> Endpoint:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "")
    if not (host and port.isdigit() and (_ACCOUNT / "token").exists()):
        raise InputError(f"--context {IN_CLUSTER} works only in a pod that has its service account's token")
    return Endpoint(
        addresses=((host, int(port)),), ca_file=str(_ACCOUNT / "ca.crt"), token_file=str(_ACCOUNT / "token")
    )


def _server(entry: _Entry) -> Endpoint:
    cluster: _Cluster = entry.read(_Cluster)
    try:
        url = urlsplit(cluster.server if "://" in cluster.server else f"https://{cluster.server}")
        if url.scheme not in ("http", "https") or not url.hostname or not url.hostname.encode("idna"):
            raise ValueError
        address = url.hostname, url.port or (443 if url.scheme == "https" else 80)
    except ValueError:
        raise entry.mistake("`server` should be a URL such as https://host:6443") from None
    try:
        proxy = (named := cluster.proxy_url or proxies.ambient(url.scheme, *address)) and proxies.with_port(named)
    except ValueError:
        raise entry.mistake("its proxy must be an http:// or a socks5:// one") from None
    return Endpoint(
        addresses=(address,),
        path=quote(url.path.rstrip("/"), safe="/%:"),
        plain=url.scheme == "http",
        proxy=proxy,
        distant=True,
        gzip=not cluster.disable_compression,
        ca=entry.pem(cluster.certificate_authority_data, cluster.certificate_authority) or None,
        insecure=cluster.insecure_skip_tls_verify,
        server_name=cluster.tls_server_name or None,
    )


def _signed_in(endpoint: Endpoint, entry: _Entry, cluster: _Entry) -> Endpoint:
    user: _User = entry.read(_User)
    headers = [
        *((f"Impersonate-{key}", value) for key, value in (("User", user.as_user), ("Uid", user.as_uid)) if value),
        *(("Impersonate-Group", group) for group in user.as_groups),
        *(
            (f"Impersonate-Extra-{quote(key, safe='')}", v)
            for key, values in user.as_user_extra.items()
            for v in values
        ),
    ]
    if endpoint.plain:  # As with kubectl, no credential is sent in the clear.
        return msgspec.structs.replace(endpoint, headers=tuple(headers))
    if user.auth_provider and user.auth_provider.name != "oidc":
        raise entry.mistake(f"the auth provider {user.auth_provider.name!r} is gone from kubectl; use its exec plugin")
    if user.token and not user.token_file:
        headers.append(("Authorization", f"Bearer {user.token.strip()}"))
    elif user.username and not user.token_file:
        headers.append(
            ("Authorization", f"Basic {base64.b64encode(f'{user.username}:{user.password}'.encode()).decode()}")
        )
    if not all(value.isprintable() for _, value in headers):
        raise entry.mistake("a token or a name holds a control character")
    certificate = entry.pem(user.client_certificate_data, user.client_certificate)
    fixed = user.token or user.token_file or user.username or certificate
    return msgspec.structs.replace(
        endpoint,
        identity=f"{certificate}\n{entry.pem(user.client_key_data, user.client_key)}" if certificate else None,
        token_file=entry.path(user.token_file) if user.token_file else None,
        plugin=_plugin(user.exec, entry, endpoint, cluster.read(_Cluster)) if user.exec and not fixed else None,
        oidc=Oidc(str(entry.file), entry.name) if user.auth_provider else None,
        headers=tuple(headers),
    )


def _plugin(spec: _Exec, entry: _Entry, endpoint: Endpoint, cluster: _Cluster) -> Plugin:
    about = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode((endpoint.ca or "").encode()).decode(),
        "proxy-url": cluster.proxy_url,
        "config": next((each.extension for each in cluster.extensions if each.name == _EXEC_EXTENSION), None),
    }
    return Plugin(
        command=[entry.path(spec.command) if os.sep in spec.command else spec.command, *(spec.args or ())],
        api_version=spec.api_version,
        env={each.name: each.value for each in spec.env or ()},
        interactive=spec.interactive_mode != "Never",
        install_hint=spec.install_hint,
        cluster={key: value for key, value in about.items() if value} if spec.provide_cluster_info else None,
    )
