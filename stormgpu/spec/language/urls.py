"""URLs, which are shown and passed on with their profile, and so hold no password."""

from urllib.parse import urlsplit

from stormgpu.spec.problems import quote
from stormgpu.spec.shapes import Scalar


def url_shape(example: str, instead_of_password: str) -> Scalar:
    def parse(text: str) -> str:
        parts = urlsplit(text)
        try:
            bad_port = parts.port == 0
        except ValueError:
            bad_port = True
        # A slash in a password makes its first part look like a port.
        if parts.username or parts.password or (bad_port and "@" in text):
            raise ValueError(f"a URL is shown, so it holds no password; {instead_of_password}")
        plain = text.isascii() and text.isprintable() and " " not in text
        if parts.scheme not in ("http", "https") or not parts.hostname or bad_port or not plain:
            raise ValueError(f"expected a URL such as {example}, got {quote(text)}")
        return text

    return Scalar("a URL", parse, {"type": "string"})
