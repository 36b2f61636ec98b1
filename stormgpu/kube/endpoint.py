"""Where an API server is, and who we are to it."""

import ssl

import msgspec

Address = tuple[str, int]


class Endpoint(msgspec.Struct, frozen=True, kw_only=True):
    # Replicas of one server. A client stays with one until it fails.
    addresses: tuple[Address, ...]
    ca_file: str
    # The client's certificate and private key.
    identity_file: str

    def tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.ca_file)
        context.load_cert_chain(self.identity_file)
        return context
