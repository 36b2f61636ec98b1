"""The token that agents and their readers share. Both derive one certificate from it, by which agents are known."""

import hashlib
import os
from datetime import datetime

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from stormgpu.errors import InputError

VARIABLE = "STORMGPU_AGENT_TOKEN"
HEADER = "X-Stormgpu-Token"
SERVER_NAME = "stormgpu-agent"
_SHORTEST = 16


def token() -> str:
    text = os.environ.get(VARIABLE, "").strip()
    if len(text) < _SHORTEST or not (text.isascii() and text.isprintable()):
        raise InputError(
            f"{VARIABLE} must hold the agents' token: at least {_SHORTEST} ASCII characters",
            "Make one with `openssl rand -hex 32`, and give the same to the agents and to whatever reads them.",
        )
    return text


def certificate(secret: str) -> tuple[str, str]:
    """The certificate and its key, as PEM. Ed25519 signs without randomness, so they are the same everywhere."""
    key = Ed25519PrivateKey.from_private_bytes(
        hashlib.scrypt(secret.encode(), salt=SERVER_NAME.encode(), n=2**14, r=8, p=1, dklen=32)
    )
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, SERVER_NAME)])
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2000, 1, 1), datetime(2200, 1, 1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(SERVER_NAME)]), critical=False)
        .sign(key, None)
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return signed.public_bytes(pem).decode(), private.decode()
