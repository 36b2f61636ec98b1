"""A document as plain data that means the same when it is written to any other folder."""

import re
from pathlib import Path
from typing import Any

from stormgpu.spec.document import Value
from stormgpu.spec.language.raw import typed
from stormgpu.spec.schedulers import sections

# Where a profile can name a file. A list's items have the place of the list.
_PATHS = {
    "load.trace",
    "load.template",
    "nodes.trace",
    "lab.binaries",
    "manifests",
    "faults.manifest",
    "checks.sql",
    "requires.sql",
}
_VERBATIM = {"faults.patch", "pod.patch", "load.pod.patch"}
_VERBATIM |= {"services.autoscale.behavior", *(f"{name}.config" for name in ("kube", *sections()))}
_WORDS = {"checks", "faults.kind", "faults.target"}
_NAMES = {"name", "pool", "load", "job", "tenant", "class", "priority"}


def plain(value: Value, place: str = "") -> Any:
    data = value.data
    if (isinstance(data, dict | list) and place in _VERBATIM) or (isinstance(data, dict) and place in _PATHS):
        return typed(value)
    if isinstance(data, str) and place in _WORDS:
        return data.strip().lower()
    if isinstance(data, list):
        return [{} if item.data is None and place == "nodes" else plain(item, place) for item in data]
    if isinstance(data, dict):
        return {key: plain(item, f"{place}.{key}".lstrip(".")) for key, item in data.items()}
    if data is not None and place in _PATHS:
        return str((value.source.folder / Path(data.strip()).expanduser()).resolve())
    if data is None or value.quoted or place.rpartition(".")[2] in _NAMES:
        return data
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", data):
        return int(data)
    # Version 1.30 is not 1.3.
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", data) and repr(float(data)) == data:
        return float(data)
    return {"true": True, "false": False}.get(data, data)
