"""What an HTTP request means to the API server."""

from typing import NamedTuple
from urllib.parse import parse_qs, unquote

import msgspec

_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_PROTOBUF = b"k8s\0"


class Call(NamedTuple):
    verb: str
    # Empty for anything that is no resource, such as /version.
    resource: str = ""
    subresource: str = ""
    name: str = ""
    # A watch that goes on from an earlier list or watch.
    resumes: bool = False

    def __str__(self) -> str:
        return f"{self.verb} {'/'.join(filter(None, (self.resource, self.name, self.subresource)))}"


class _Names(msgspec.Struct, rename="camel"):
    name: str = ""
    generate_name: str = ""


class _Named(msgspec.Struct):
    metadata: _Names


def call_of(method: str, target: str, body: bytes) -> Call:
    path, _, query = target.partition("?")
    root, *steps = (unquote(step) for step in path.strip("/").split("/"))
    steps = steps[1:] if root == "api" else steps[2:] if root == "apis" else []
    if steps[:1] == ["namespaces"] and steps[2:3] not in ([], ["status"], ["finalize"]):
        steps = steps[2:]
    resource, name, subresource = [*steps, "", "", ""][:3]
    options = parse_qs(query)
    if method in _VERBS:
        return Call(_VERBS[method], resource, subresource, name or (_name_in(body) if method == "POST" else ""))
    if options.get("watch") in (["true"], ["1"]):
        return Call("watch", resource, resumes=options.get("sendInitialEvents") != ["true"])
    return Call("get" if name else "list", resource, subresource, name)


def _name_in(body: bytes) -> str:
    """Of an object that is to be created, or else the start from which the server will make one."""
    if body.startswith(_PROTOBUF):
        metadata = _field(_field(body[len(_PROTOBUF) :], 2), 1)
        return (_field(metadata, 1) or _field(metadata, 2)).decode(errors="replace")
    try:
        names = msgspec.json.decode(body, type=_Named).metadata
    except (msgspec.DecodeError, UnicodeDecodeError):
        return ""
    return names.name or names.generate_name


def _field(message: bytes, number: int) -> bytes:
    """Of a protobuf message whose fields, up to that one, are all strings or messages."""
    at = 0
    while at < len(message) and (tag := message[at]) & 7 == 2:
        size = shift = 0
        while (at := at + 1) < len(message):
            size, shift = size | (message[at] & 0x7F) << shift, shift + 7
            if message[at] < 0x80:
                break
        if tag >> 3 == number:
            return message[at + 1 : at + 1 + size]
        at += 1 + size
    return b""
