"""The one way to disk: only what is on an allow-list gets through."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from stormgpu.redaction.objects import Allowed, allowed_part
from stormgpu.redaction.text import REDACTED, forms_of, without_credentials
from stormgpu.redaction.written import Mask
from stormgpu.spec.profile import Profile
from stormgpu.spec.schedulers import sections

T = TypeVar("T")

# The fields of stormgpu's own structs whose text is kept: names, choices, and the user's words about the test.
_NAMES = frozenset(
    """
    account accounts admission after after_each agents answers behavior binaries bypass ca category check clock cohort
    columns condition context description disturbs effect ended expected fault fault_image fields id identity image
    inspect job key kind kubernetes labels level load method mode model model_label models name names namespace
    namespaces needs node_selector nodes object options order origin origins parent partition pick pool priorities
    priority priority_class promises propagation queue rack rate_limits related replica requirement resource
    runtime_class scheduler schedulers secret selector served_by service sign since split sql stat state stormgpu
    subresource target template tenant time_format timers to tolerations topology trace trigger turned_off uid until
    validation value variable verb version versions was_on watched written
    """.split()  # noqa: SIM905
)
_URLS = frozenset({"url", "urls", "dcgm", "flags", "server", "out"})
_TEXTS = frozenset({"error", "aborted", "notes", "unsupported", "settings", "why_real"})
# By table, the places in a row of the columns that hold free text.
_FREE_TEXT = {"requests": 9, "fault_steps": 4, "probes": 7, "gpu_events": 6}
_PLAIN_SETTING = re.compile(r"(?!.*\b(?:pod|patch|manifests?|probes|faults|config)\b)[\w.+-]+=[\w.,+%/-]*")


class Redactor:
    def __init__(self, profile: Profile | None = None) -> None:
        """What is withheld of `profile` is also taken out of free text."""
        self._mask, self._secrets = Mask(), list[str]()
        self(profile)
        self._secrets = forms_of(self._mask.secrets)

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

    def __call__(self, value: T, table: str = "") -> T:
        """Takes a row of `table`, a text, a struct such as the manifest, or a profile as it was written."""
        kept: Any = value
        if isinstance(value, tuple):
            if table in ("events", "state"):
                if type(value[8]) is not Allowed:
                    kept = (*value[:8], allowed_part(value[1], value[8]), *value[9:])
            elif place := _FREE_TEXT.get(table):
                kept = (*value[:place], self(value[place]), *value[place + 1 :])
        elif isinstance(value, str):
            kept = without_credentials(value)
            for secret in self._secrets:
                kept = kept.replace(secret, REDACTED)
        elif isinstance(value, msgspec.Struct):
            fields = {name: self._field(value, name) for name in value.__struct_fields__}
            kept = msgspec.structs.replace(value, **fields)
        elif isinstance(value, dict):
            kept = self._document(value)
        return kept  # type: ignore[no-any-return]

    def word(self, word: str) -> str:
        """Of a command line, on which --set and --vary can give any part of a profile."""
        option, key, value = re.fullmatch(r"(--(?:set|vary)[= ])?([^=]*)(.*)", word, re.DOTALL).groups("")  # type: ignore[union-attr]
        if value and not key.startswith("-") and "://" not in key and not _PLAIN_SETTING.fullmatch(key + value):
            return f"{option}{key}={REDACTED}"
        return self(word)

    def _field(self, struct: msgspec.Struct, name: str) -> Any:
        value, mask = getattr(struct, name), self._mask
        if name in ("manifest", "manifests"):
            return value and mask.manifests(value)
        if name == "patch":
            return value and mask.patch((getattr(struct, "object", None) or "Pod").partition("/")[0], value)
        if name == "config":
            return mask.config(value)
        if name == "sections":
            return {scheduler: self._section(scheduler, fields) for scheduler, fields in value.items()}
        if name == "command" and hasattr(struct, "stormgpu"):
            return list(map(self.word, value))
        rule = str if name in _NAMES else mask.url if name in _URLS else self if name in _TEXTS else mask.whole
        return self._each_text(value, rule)

    def _section(self, scheduler: str, fields: dict[str, Any]) -> dict[str, Any]:
        choices, mask = sections()[scheduler].choices if scheduler in sections() else (), self._mask
        return {
            key: mask.config(value)
            if key == "config"
            else self._each_text(value, str if key in choices else mask.whole)
            for key, value in fields.items()
        }

    def _each_text(self, value: Any, rule: Callable[[str], str]) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(self._each_text(each, rule) for each in value)
        if isinstance(value, dict):
            return {key: self._each_text(each, rule) for key, each in value.items()}
        return rule(value) if isinstance(value, str) else self(value)

    def _document(self, document: dict[str, Any]) -> dict[str, Any]:
        """A hunt's case, which has no probes and runs no commands."""
        mask = self._mask

        def changed(part: dict[str, Any], **rules: Callable[[Any], Any]) -> dict[str, Any]:
            return {key: rules[key](each) if each and key in rules else each for key, each in part.items()}

        def pod(part: dict[str, Any]) -> dict[str, Any]:
            return changed(part, command=mask.whole, patch=lambda patch: mask.patch("Pod", patch))

        def fault(part: dict[str, Any]) -> dict[str, Any]:
            kind = part.get("object", "").partition("/")[0]
            return changed(part, manifest=mask.manifests, patch=lambda patch: mask.patch(kind, patch))

        return changed(
            document,
            manifests=mask.manifests,
            pod=pod,
            load=lambda loads: [changed(each, pod=pod) for each in loads],
            faults=lambda faults: list(map(fault, faults)),
            **dict.fromkeys(("lab", "metrics"), lambda part: self._each_text(part, mask.url)),
            **dict.fromkeys(("kube", *sections()), lambda part: changed(part, config=mask.config)),
        )
