"""The entries of `checks`. Their keys come from the checks' own descriptions."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from stormgpu.errors import InputError
from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.catalog import CheckKind, catalog
from stormgpu.spec.fault_kinds import kind_names
from stormgpu.spec.profile import Check
from stormgpu.spec.shapes import Cursor, Either, Key, OneKey, Record, Schema, Shape, Then
from stormgpu.spec.text import read_text

_PERCENTILE = r"p(100|[1-9][0-9]?(\.[0-9]{1,6})?)"
_TYPES: dict[str, Shape] = {
    "count": s.whole(0, 10**15),
    "gpus": s.whole(0, 10**15),
    "duration": s.DURATION,
    "rate": s.RATE,
    "share": s.SHARE,
    "number": s.NUMBER,
    "phase": s.word("phase", "before", "during", "after"),
    "direction": s.word("direction", "up", "down"),
    "state": s.word("state", "succeeded", "failed", "running", "pending", "refused"),
    "measure": s.word("measure", "gpus", "pending"),
    "source": s.word("source", "metrics", "status"),
    "item": s.word("item", "crds", "webhooks", "controllers", "tenant-objects", "job-fields"),
    # A trace can bring more tenants and priorities, so planning looks these up. A recording has a cluster's names.
    "tenant": s.name(names.OBJECT),
    "priority": s.name(names.OBJECT),
    "load": s.reference(names.LOAD),
    "service": s.reference(names.SERVICE),
    "probe": s.reference(names.PROBE),
    "fault": s.word("kind of fault", *kind_names()),
}


@dataclass(frozen=True)
class WrittenCheck:
    """One entry of `checks`, which holds a Check for each limit."""

    checks: list[Check]
    where: str


@dataclass(frozen=True)
class _Settings:
    """The limits and options of one shipped check."""

    kind: CheckKind

    def _record(self, percentiles: list[str]) -> Record:
        kind = self.kind
        stats = [stat for stat in kind.limits if stat != "pNN"]
        if "pNN" in kind.limits:
            stats += ["p50", "p95", "p99", *percentiles]
        bound = Key(_TYPES[kind.unit], f"The {'least' if kind.higher_is_better else 'most'} that passes.")
        options = {option: Key(_TYPES[type_], f"A {type_}.") for option, type_ in kind.options.items()}
        return Record(dict, dict.fromkeys(stats, bound) | options)

    def read(self, at: Cursor) -> list[Check]:
        kind = self.kind
        written = at.value.data if isinstance(at.value.data, dict) else {}
        fields = self._record([key for key in written if re.fullmatch(_PERCENTILE, key)]).read(at)
        options = {key: value for key, value in fields.items() if key in kind.options}
        bounds = {key: value for key, value in fields.items() if key not in kind.options}
        if not bounds and kind.limits and not kind.limit_optional:
            raise at.mistake(f"{kind.name} needs a limit: {', '.join(kind.limits).replace('pNN', 'p95')}")
        if options.get("to", math.inf) <= options.get("from", 0):
            raise at.child("to").mistake("must be after `from`")
        checks = [
            Check(name=kind.name, stat=stat, limit=float(limit), options=options) for stat, limit in bounds.items()
        ]
        return checks or [Check(name=kind.name, options=options)]

    def schema(self) -> Schema:
        schema = {"description": self.kind.summary, **self._record([]).schema()}
        if "pNN" in self.kind.limits:
            schema["patternProperties"] = {f"^{_PERCENTILE}$": _TYPES[self.kind.unit].schema()}
        return schema


def _own_sql(file: str, _: Cursor) -> list[Check]:
    path = Path(file)
    if path.stem in catalog():
        raise ValueError(f"{path.stem} is the name of a shipped check; rename the file")
    try:
        sql = read_text(path, limits.PROFILE_BYTES)
    except InputError as error:
        raise ValueError(str(error)) from None
    if not sql.strip():
        raise ValueError(f"{path} is empty; it should hold a SELECT that returns violations")
    return [Check(name=path.stem, sql=sql)]


def check_shape() -> Shape:
    settings = {name: _Settings(kind) for name, kind in catalog().items()}

    def without_settings(name: str, at: Cursor) -> list[Check]:
        return settings[name].read(replace(at, value=replace(at.value, data=None)))

    forms = Either(
        scalar=Then(s.word("check", *settings), without_settings),
        mapping=OneKey("check", {**settings, "sql": Then(s.PATH, _own_sql)}),
    )
    return Then(forms, lambda checks, at: WrittenCheck(checks, at.where))
