"""URLs, which are stored with the run and so hold no password."""

from urllib.parse import urlsplit

from stormgpu.spec.problems import quote
from stormgpu.spec.shapes import Scalar


def url_shape(example: str, instead_of_password: str) -> Scalar:
    def parse(text: str) -> str:
        parts = urlsplit(text)
        if parts.username or parts.password:
            raise ValueError(f"a URL is stored with the run, so it holds no password; {instead_of_password}")
        plain = text.isascii() and text.isprintable() and " " not in text
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not plain:
            raise ValueError(f"expected a URL such as {example}, got {quote(text)}")
        return text

    return Scalar("a URL", parse, {"type": "string"})
