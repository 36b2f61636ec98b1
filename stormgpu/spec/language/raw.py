"""Settings and manifests that are passed on as they are, and so are typed by YAML's own rules."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stormgpu.errors import InputError
from stormgpu.spec import limits
from stormgpu.spec import scalars as s
from stormgpu.spec.document import Origin, Value, parse_documents
from stormgpu.spec.shapes import Cursor, Either, ListOf, Schema, Then
from stormgpu.spec.text import read_text


def typed(value: Value) -> Any:
    data = value.data
    if isinstance(data, list):
        return [typed(item) for item in data]
    if isinstance(data, dict):
        return {key: typed(item) for key, item in data.items()}
    if data is None or value.quoted:
        return data
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", data):
        return int(data)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", data) and math.isfinite(float(data)):
        return float(data)
    return {"true": True, "false": False}.get(data.lower(), data)


@dataclass(frozen=True)
class Config:
    """Part of a program's configuration file. The `reserved` keys could take it off loopback, or out of the lab."""

    reserved: tuple[str, ...]

    def read(self, at: Cursor) -> dict[str, Any]:
        if not isinstance(at.value.data, dict):
            raise at.expected("a mapping of `key: value`")
        taken = {key.lower() for key in (*self.reserved, "apiVersion", "kind")}
        if refused := [
            at.child(key).mistake("the lab sets this; remove it") for key in at.value.data if key.lower() in taken
        ]:
            raise refused[0]
        return dict(typed(at.value))

    def schema(self) -> Schema:
        return {"type": "object"}


class Patch:
    def read(self, at: Cursor) -> Any:
        patch = typed(at.value)
        steps = patch if isinstance(patch, list) else []
        if not patch or not isinstance(patch, dict | list):
            raise at.expected("a mapping to merge, such as {spec: {suspend: true}}, or a list of JSON patch steps")
        if not all(isinstance(step, dict) and {"op", "path"} <= step.keys() for step in steps):
            raise at.mistake("each step of a JSON patch needs an `op` and a `path`")
        return patch

    def schema(self) -> Schema:
        return {"type": ["object", "array"]}


class _Manifest:
    def read(self, at: Cursor) -> list[dict[str, Any]]:
        body = typed(at.value)
        if isinstance(body, dict) and isinstance(body.get("metadata"), dict):
            identity = body.get("apiVersion"), body.get("kind"), body["metadata"].get("name")
            if all(part and isinstance(part, str) for part in identity):
                if body["kind"] == "Secret":
                    raise at.mistake("a profile gets passed on, so it holds no credentials; create the Secret yourself")
                return [body]
        raise at.mistake("expected a Kubernetes object with apiVersion, kind and metadata.name")

    def schema(self) -> Schema:
        return {"type": "object", "required": ["apiVersion", "kind", "metadata"]}


def _file(file: str, at: Cursor) -> list[dict[str, Any]]:
    try:
        values = parse_documents(read_text(Path(file), limits.PROFILE_BYTES), Origin(file, Path()), at.problems)
    except InputError as error:
        raise ValueError(str(error)) from None
    if not values:
        raise ValueError(f"{file} holds no object")
    return [body for value in values for body in _Manifest().read(Cursor(value, at.problems, {}))]


ONE_MANIFEST = Either(mapping=_Manifest(), scalar=Then(s.PATH, _file))
MANIFESTS = Then(ListOf(ONE_MANIFEST, may_be_empty=True), lambda groups, _: [body for each in groups for body in each])
