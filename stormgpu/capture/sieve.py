"""What is left out of the capture of a cluster that others use."""

import re
from collections.abc import Callable, Collection
from typing import Any

import msgspec

from stormgpu.kube.watch import Change
from stormgpu.spec.profile import Profile

REDACTED = "[redacted]"
# The kinds that hold a pod's spec, or whose annotations are anyone's to write.
_SIFTED = ("Pod", "Job", "Workload", "Namespace", "LocalQueue", "PriorityClass", "ResourceQuota")


def redacted(value: Any, *, theirs: bool) -> Any:
    """Without values of the environment. Of other people's, also without all else that commonly carries a secret."""
    if isinstance(value, list | tuple):
        return [redacted(item, theirs=theirs) for item in value]
    if not isinstance(value, dict):
        return value
    result: dict[str, Any] = {}
    for key, item in value.items():
        if key in ("env", "httpHeaders") and isinstance(item, list):
            result[key] = [
                {**each, "value": REDACTED} if isinstance(each, dict) and "value" in each else each for each in item
            ]
        elif theirs and key in ("command", "args") and isinstance(item, list):
            result[key] = [REDACTED]
        elif theirs and key == "annotations" and isinstance(item, dict):
            # kubectl and its like keep a copy of the whole object in one.
            result[key] = {name: text if _harmless(name, text) else REDACTED for name, text in item.items()}
        elif theirs and key == "terminated" and "message" in item:
            result[key] = {**item, "message": REDACTED}
        elif not (theirs and key == "managedFields"):
            result[key] = redacted(item, theirs=theirs)
    return result


def without_secrets(profile: Profile) -> Profile:
    """A pod's patch or a manifest may well hold a token."""
    return msgspec.convert(redacted(msgspec.to_builtins(profile), theirs=False), Profile)


def without_environment(word: str) -> str:
    """Of a command line, on which --set can give a pod's environment."""
    return f"{word.partition('=')[0]}={REDACTED}" if "=" in word and re.search(r"\b(env|httpHeaders)\b", word) else word


def _harmless(name: str, text: str) -> bool:
    domain = name.partition("/")[0]
    return domain.endswith(("k8s.io", "kubernetes.io", "volcano.sh", "stormgpu.io")) and "{" not in text


class Sieve:
    def __init__(self, owns: Callable[[str | None, str], bool], leases: Collection[str]) -> None:
        self._owns, self._leases = owns, leases

    def __call__(self, kind: str, changes: list[Change], listed: bool = False) -> list[Change]:
        if kind == "Lease":
            return [change for change in changes if change[1].name in self._leases]
        return [self._sifted(change) for change in changes] if kind in _SIFTED else changes

    def _sifted(self, change: Change) -> Change:
        what, who, raw = change
        theirs = not self._owns(who.namespace, who.name)
        if not theirs and b'"env":' not in raw:
            return change
        return what, who, msgspec.json.encode(redacted(msgspec.json.decode(raw), theirs=theirs))
