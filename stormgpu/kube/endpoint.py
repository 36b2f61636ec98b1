"""Where an API server is, and who we are to it."""

from typing import Any

import msgspec

Address = tuple[str, int]


class Plugin(msgspec.Struct, frozen=True, kw_only=True):
    """A program that prints credentials: a kubeconfig's `exec`."""

    command: list[str]
    api_version: str
    env: dict[str, str] = {}
    interactive: bool = False
    install_hint: str = ""
    # What it is told of the cluster, if it asks.
    cluster: dict[str, Any] | None = None


class Oidc(msgspec.Struct, frozen=True):
    """Where a kubeconfig keeps the tokens of its `oidc` auth provider."""

    file: str
    user: str


class Endpoint(msgspec.Struct, frozen=True, kw_only=True):
    # Replicas of one server. A client stays with one until it fails.
    addresses: tuple[Address, ...]
    # What comes before /api, behind a gateway that serves several clusters.
    path: str = ""
    # Without TLS, as from `kubectl proxy`.
    plain: bool = False
    proxy: str | None = None
    # It may be at the end of a slow link, and gets as long to connect as kubectl gives it.
    distant: bool = False
    # Whether to ask for long answers compressed.
    gzip: bool = False
    # The authority to trust, as a file or as PEM. Without either, the system's.
    ca_file: str | None = None
    ca: str | None = None
    insecure: bool = False
    server_name: str | None = None
    # The client's certificate and private key, as a file or as PEM.
    identity_file: str | None = None
    identity: str | None = None
    token_file: str | None = None
    plugin: Plugin | None = None
    oidc: Oidc | None = None
    # Sent with every request: a fixed Authorization, and impersonation.
    headers: tuple[tuple[str, str], ...] = ()

    def as_(self, token: str) -> "Endpoint":
        """The same server, with that token in place of all our credentials."""
        nothing = dict.fromkeys(("identity_file", "identity", "token_file", "plugin", "oidc"))
        return msgspec.structs.replace(self, headers=(("Authorization", f"Bearer {token}"),), **nothing)

    @property
    def host(self) -> str:
        host, port = self.addresses[0]
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    @property
    def url(self) -> str:
        return f"{'http' if self.plain else 'https'}://{self.host}{self.path}"

    def __repr__(self) -> str:
        """The rest may be secret."""
        return f"Endpoint({self.url})"
