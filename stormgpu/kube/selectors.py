"""Label selectors and tolerations."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from stormgpu.kube.objects import Taint

Requirement = dict[str, Any]

_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_KEY, _VALUE = rf"(?:[a-z0-9][-a-z0-9.]*/)?{_NAME}", rf"(?:{_NAME})?"
_TERM = re.compile(
    rf"(?P<negated>!)\s*(?P<absent>{_KEY})|(?P<key>{_KEY})"
    rf"(\s*(?P<sign>==?|!=)\s*(?P<value>{_VALUE})|\s+(?P<word>in|notin)\s*\((?P<values>[-A-Za-z0-9_.,\s]+)\))?"
)


def requirement(key: str, *values: str) -> Requirement:
    return {"key": key, "operator": "In", "values": list(values)}


def parse(text: str) -> list[Requirement]:
    """A selector as kubectl takes it, to the expressions of a node affinity."""
    found = []
    for term in re.split(r",(?![^()]*\))", text):
        if not (match := _TERM.fullmatch(term.strip())):
            raise ValueError(
                f"expected key=value, key!=value, key in (a,b), key notin (a,b), key or !key; got {term!r}"
            )
        if match["sign"] or match["word"]:
            values = [match["value"]] if match["sign"] else [each.strip() for each in match["values"].split(",")]
            negated = match["sign"] == "!=" or match["word"] == "notin"
            found.append({"key": match["key"], "operator": "NotIn" if negated else "In", "values": values})
        else:
            found.append(
                {"key": match["key"] or match["absent"], "operator": "Exists" if match["key"] else "DoesNotExist"}
            )
    return found


def selects(requirements: Iterable[Requirement], labels: Mapping[str, str]) -> bool:
    return all(
        (labels.get(each["key"]) in each["values"] if "values" in each else each["key"] in labels)
        == (each["operator"] in ("In", "Exists"))
        for each in requirements
    )


def tolerated(taint: Taint, tolerations: Iterable[Mapping[str, Any]]) -> bool:
    return taint.effect == "PreferNoSchedule" or any(
        each.get("key", "") in ("", taint.key)
        and each.get("effect", "") in ("", taint.effect)
        and (each.get("operator") == "Exists" or each.get("value", "") == taint.value)
        for each in tolerations
    )
