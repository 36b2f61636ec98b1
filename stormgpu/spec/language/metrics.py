"""`metrics`."""

from urllib.parse import urlsplit

from stormgpu.spec import scalars as s
from stormgpu.spec.problems import quote
from stormgpu.spec.shapes import Either, Key, Record, Scalar, Then
from stormgpu.spec.site import Metrics


def url(text: str) -> str:
    parts = urlsplit(text)
    if parts.username or parts.password:
        raise ValueError("a URL is stored with the run, so it holds no password; use STORMGPU_METRICS_TOKEN")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not _plain(text):
        raise ValueError(f"expected a URL such as http://127.0.0.1:8080/metrics, got {quote(text)}")
    return text


def _plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text


METRICS = Either(
    mapping=Record(
        Metrics,
        {
            "every": Key(s.at_least(s.DURATION, 0.1, "100ms"), "The time between scrapes.", "every_s"),
            "urls": Key(s.one_or_more(Scalar("a URL", url, {"type": "string"})), "With --context: where they are."),
            "insecure": Key(s.BOOLEAN, "Takes any certificate from those URLs."),
        },
    ),
    scalar=Then(s.BOOLEAN, lambda on, _: Metrics() if on else None),
)
