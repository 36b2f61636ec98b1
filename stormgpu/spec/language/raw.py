"""Settings and patches that are passed on as they are, and so are typed by YAML's own rules."""

import math
import re
from dataclasses import dataclass
from typing import Any

from stormgpu.spec.document import Value
from stormgpu.spec.shapes import Cursor, Schema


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
