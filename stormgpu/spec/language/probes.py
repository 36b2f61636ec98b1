"""The entries of `probes`."""

import re
from typing import Any

import msgspec

from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.language.raw import typed
from stormgpu.spec.language.urls import url_shape
from stormgpu.spec.serving import Expectation, Header, Probe
from stormgpu.spec.shapes import Cursor, Either, Fields, Key, MapOf, Mistakes, Record, Scalar, Schema, Shape, Then

_SECRET = re.compile("auth(?!or$)|cookie|credential|key|token|secret|password", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(
    "[?&;](auth|key|sig|[^=&;]*((api|access).?key|token|secret|password|signature))=", re.IGNORECASE
)
_FRAMING = ("content-length", "transfer-encoding")


def _matching(wanted: str, pattern: str) -> Scalar:
    """The text is not quoted back, since it may be a secret."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {wanted}")
        return text

    return Scalar(wanted, check, s.TEXT.json)


def _at_most(shape: Shape, most: float, spelt: str) -> Shape:
    def check(value: float, _: Cursor) -> float:
        if value > most:
            raise ValueError(f"must be at most {spelt}")
        return value

    return Then(shape, check)


class _Data:
    """Any value, typed by YAML's own rules."""

    def read(self, at: Cursor) -> Any:
        return typed(at.value)

    def schema(self) -> Schema:
        return {}


def _body(body: Any, at: Cursor) -> str:
    return at.value.data if isinstance(at.value.data, str) else msgspec.json.encode(body).decode()


def _headers(headers: dict[str, Header], at: Cursor) -> dict[str, Header]:
    for name, header in headers.items():
        if name.lower() in _FRAMING:
            raise at.child(name).mistake("the client sets this; remove it")
        if _SECRET.search(name) and not header.variable:
            raise at.child(name).mistake("a profile gets passed on, so take this from {env: VARIABLE}")
    return headers


def _url(url: str, _: Cursor) -> str:
    if _SECRET_PARAMETER.search(url):
        raise ValueError("a URL is shown, so it holds no secret; use `headers` with {env: VARIABLE}")
    return url


def _probe_rules(fields: Fields) -> Mistakes:
    if ("url" in fields) == ("service" in fields):
        yield "", "give either a `url` or a `service`"
    if "ca" in fields and fields.get("insecure"):
        yield "insecure", "give either `ca` or `insecure`, not both"
    if fields.get("method") == "HEAD" and (expect := fields.get("expect")) and (expect.fields or expect.json):
        yield "expect", "the answer to a HEAD has no body; use GET, or expect only a `status`"


def _probe(**fields: Any) -> Probe:
    fields.setdefault("method", "POST" if "body" in fields else "GET")
    return Probe(**fields)


_VALUE = _matching("printable ASCII", "[ -~]+")
_FROM_ENVIRONMENT = Record(
    Header,
    {
        "env": Key(_matching("the name of a variable", r"[A-Za-z_]\w*"), "Holds the value.", "variable", required=True),
        "scheme": Key(Then(_VALUE, lambda word, _: f"{word} "), "A word to put before it, such as Bearer.", "text"),
    },
)
_HEADERS = MapOf(
    _matching("the name of a header", "[-_.A-Za-z0-9]+"),
    Either(scalar=Then(_VALUE, lambda text, _: Header(text=text)), mapping=_FROM_ENVIRONMENT),
)
_EXPECT = Record(
    Expectation,
    {
        "status": Key(s.one_or_more(s.whole(200, 599)), "The statuses that are right; by default 200 to 299."),
        "fields": Key(s.one_or_more(s.TEXT), "Dotted paths that the JSON answer must have, such as choices.0.text."),
        "json": Key(MapOf(s.TEXT, _Data()), "By dotted path, the values that it must have."),
    },
)
_RATE = _at_most(s.at_least(s.RATE, 1 / 3600, "1/h"), limits.PROBE_RATE, f"{limits.PROBE_RATE}/s")

PROBE = Record(
    _probe,
    {
        "name": Key(s.name(names.PROBE), "What checks call it.", required=True),
        "url": Key(Then(url_shape("http://127.0.0.1:8000/health", "use `headers`"), _url), "Where its requests go."),
        "service": Key(s.reference(names.SERVICE), "Or one of `services`, whose endpoint is simulated."),
        "rate": Key(_RATE, "How many requests are due, whatever became of those before."),
        "method": Key(
            s.word("method", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"),
            "By default GET, or POST with a body.",
        ),
        "body": Key(Then(_Data(), _body), "Text, or a mapping or list to send as JSON."),
        "headers": Key(Then(_HEADERS, _headers), "By name: text, or {env: VARIABLE}."),
        "expect": Key(_EXPECT, "What a right answer is."),
        "timeout": Key(_at_most(s.INTERVAL, 60, "1m"), "A request is given up this long after it is due.", "timeout_s"),
        "start": Key(s.DURATION, "When it begins.", "start_s"),
        "for": Key(s.INTERVAL, "How long it goes on; by default until the run ends.", "for_s"),
        "ca": Key(s.PATH, "A PEM file with the authority to trust, in place of the usual ones."),
        "insecure": Key(s.BOOLEAN, "Takes any certificate."),
    },
    _probe_rules,
)
