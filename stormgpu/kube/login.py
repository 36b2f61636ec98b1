"""An endpoint's credentials as they stand now, renewed when they run out or are turned down."""

import math
import ssl
import tempfile
import time

import trio

from stormgpu.errors import InputError, ToolError
from stormgpu.kube import grants
from stormgpu.kube.endpoint import Endpoint
from stormgpu.kube.grants import Grant

# A plugin can be slow, or open a browser, so it is not run more often than this.
_REST_S = 1.0


def load_identity(context: ssl.SSLContext, pem: str) -> None:
    """OpenSSL reads keys only from files. This one is private, and gone at once."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(pem)
        file.flush()
        context.load_cert_chain(file.name, password="")


class Login:
    """Pools that share one run its plugin once."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.renewable = bool(endpoint.token_file or endpoint.plugin or endpoint.oidc)
        self._grant = Grant(expires=0 if self.renewable else math.inf)
        self._asked_at = -math.inf
        self._failure: ToolError | None = None
        self._turn = trio.Lock()
        self.tls = self._context(endpoint.identity)
        self.headers = self._headers()
        # Counts renewals, so that many requests that fail together cause only one.
        self.generation = 0

    @property
    def expired(self) -> bool:
        return self.renewable and time.time() >= self._grant.expires

    async def renew(self, generation: int, *, refused: bool = False) -> None:
        async with self._turn:
            if generation != self.generation:
                return
            if time.monotonic() >= self._asked_at + _REST_S:
                try:
                    self._adopt(await self._obtain(refused))
                except (InputError, ToolError) as error:
                    self._failure = ToolError(str(error), error.hint)
                self._asked_at = time.monotonic()
            if self._failure:
                raise ToolError(str(self._failure), self._failure.hint)

    async def _obtain(self, refused: bool) -> Grant:
        endpoint = self.endpoint
        if endpoint.plugin:
            return await grants.from_plugin(endpoint.plugin, first=not self.generation)
        if endpoint.oidc:
            return await grants.from_oidc(endpoint.oidc, refused=self._grant.token if refused else "")
        assert endpoint.token_file
        return grants.from_file(endpoint.token_file)

    def _adopt(self, grant: Grant) -> None:
        if not grant.token.isprintable():
            raise ToolError("the token holds a control character")
        if grant.identity != self._grant.identity:
            self.tls = self._context(grant.identity)
        self._grant, self._failure = grant, None
        self.headers = self._headers()
        self.generation += 1

    def _headers(self) -> str:
        bearer = [("Authorization", f"Bearer {self._grant.token}")] if self._grant.token else []
        return "".join(f"{name}: {value}\r\n" for name, value in (*self.endpoint.headers, *bearer))

    def _context(self, identity: str | None) -> ssl.SSLContext | None:
        endpoint = self.endpoint
        if endpoint.plain:
            return None
        try:
            context = ssl.create_default_context(cafile=endpoint.ca_file, cadata=endpoint.ca)
            # Go takes authorities that Python's strict mode does not, and any certificate that it is told to trust.
            context.verify_flags = (context.verify_flags & ~ssl.VERIFY_X509_STRICT) | ssl.VERIFY_X509_PARTIAL_CHAIN
            if endpoint.insecure:
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            if endpoint.identity_file:
                context.load_cert_chain(endpoint.identity_file)
            if identity:
                load_identity(context, identity)
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"a certificate or key for {endpoint.url} cannot be used: {error}") from error
        return context
