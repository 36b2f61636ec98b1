"""The messages that are kept: a scheduler's own words on why a job waits, or was evicted."""

import re

from stormgpu.redaction.text import REDACTED, without_credentials
from stormgpu.spec.schedulers import group_kinds

_CONDITIONS = {"PodScheduled", "QuotaReserved", "Evicted", "Preempted", "Unschedulable"}
_EVENTS = {"FailedScheduling", "Unschedulable", "Pending", "Preempted", "Evict"}
# A refusal can quote any part of the object, and a webhook can say anything.
_REFUSALS = {"FailedCreate", "FailedResourceClaimCreation"}
_ERRORS = {"SchedulerError", "BindingError"}
_NAME, _AMOUNTS = r"[\w.:-]+", r"[\w./=,-]+"
_PHRASES = re.compile(
    rf"""Error\ creating(?:\ pods)?|(?:[\w.]+\ "{_NAME}"\ is\ )?forbidden|(?:\w+\ "{_NAME}"\ )?is\ invalid
    |exceeded\ quota(?::\ [\w.-]+(?:,\ requested:\ {_AMOUNTS}(?:\ used:\ {_AMOUNTS}\ limited:\ {_AMOUNTS})?)?)?
    |status\ unknown\ for\ quota|failed\ quota:\ {_NAME}\ must\ specify\ {_AMOUNTS}
    |(?:admission\ webhook\ "{_NAME}"\ )?denied\ the\ request|failed\ calling\ webhook\ "{_NAME}"
    |ValidatingAdmissionPolicy\ '{_NAME}'\ with\ binding\ '{_NAME}'\ denied\ request|violates\ PodSecurity\ "{_NAME}"
    |(?:max|min)imum\ {_AMOUNTS}\ usage\ per\ \w+\ is\ {_AMOUNTS}\ but\ \w+\ is\ [\w.]+
    |no\ PriorityClass\ with\ name\ {_NAME}\ was\ found|\w+\ "{_NAME}"\ (?:not\ found|already\ exists)""",
    re.VERBOSE,
)
# From here on, a scheduler passes on what someone else said.
_QUOTED = re.compile(r'(denied the request|failed calling webhook "[^"]*"|AdmissionCheck[^"]*"[^"]*").+', re.DOTALL)


def _own_words(message: str) -> str:
    return without_credentials(_QUOTED.sub(rf"\1: {REDACTED}", message))


def _known_phrases(message: str) -> str:
    known = _PHRASES.findall(message)
    return ": ".join(known if known and message.endswith(known[-1]) else [*known, REDACTED])


def of_admission_check(name: str, message: str) -> str | None:
    """Only of those that stormgpu plays."""
    return message if re.match(r"storm-[0-9a-f]{6}-", name) else None


def of_condition(kind: str, reason: str, message: str) -> str | None:
    """A scheduler's error is whatever it was told by others."""
    if reason in _ERRORS:
        return _known_phrases(message) if _PHRASES.search(message) else None
    return _own_words(message) if kind in _CONDITIONS else None


def of_event(about: str, reason: str, message: str) -> str | None:
    if reason not in _REFUSALS:
        return _own_words(message) if reason in _EVENTS and about in ("Pod", *group_kinds()) else None
    return _known_phrases(message)
