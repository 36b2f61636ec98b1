"""Quantities from text. Each parser raises ValueError with a message for the user, and never guesses."""

import math
import re
from decimal import Decimal

from stormgpu.spec import limits
from stormgpu.spec.problems import quote

# Bounded, so that no text becomes infinity or takes long to convert.
_NUMBER = r"(?:[0-9][0-9_]{0,29}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][-+]?[0-9]{1,2})?"
_SIGNED = re.compile(rf"[-+]?{_NUMBER}")
_QUANTITY = re.compile(rf"\+?({_NUMBER})\s*([A-Za-z%]*)")
_DURATION_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")

_SECONDS = {
    name: Decimal(seconds)
    for seconds, names in {
        "0.001": "ms msec millisecond milliseconds",
        "1": "s sec secs second seconds",
        "60": "m min mins minute minutes",
        "3600": "h hr hrs hour hours",
        "86400": "d day days",
    }.items()
    for name in names.split()
}
_BYTES = {"b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgtp", 1)
    for suffix, base in {"": 1000, "b": 1000, "i": 1024, "ib": 1024}.items()
}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _refuse(text: str, wanted: str) -> ValueError:
    if re.search(r"[0-9],[0-9]", text):
        wanted += ", with a point for decimals and no commas"
    elif text.startswith("-"):
        wanted += ", and not negative"
    return ValueError(f"expected {wanted}, got {quote(text)}")


def _decimal(digits: str) -> Decimal:
    if re.match(r"[-+]?0[0-9_]", digits):
        raise ValueError(f"{quote(digits)} is octal to some readers and decimal to others; drop the leading zero")
    return Decimal(digits.replace("_", ""))


def _quantity(text: str, wanted: str) -> tuple[Decimal, str]:
    if not (match := _QUANTITY.fullmatch(text)):
        raise _refuse(text, wanted)
    return _decimal(match[1]), match[2]


def number(text: str) -> float:
    if not _SIGNED.fullmatch(text):
        raise _refuse(text, "a number")
    return float(_decimal(text))


def whole(text: str, low: int, high: int) -> int:
    if not _SIGNED.fullmatch(text) or (value := _decimal(text)) != int(value):
        raise _refuse(text, "a whole number")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.000", text):
        raise ValueError(f"{quote(text)} could be {int(value)} or {int(value) * 1000}; write it without the point")
    if not low <= value <= high:
        raise ValueError(f"must be from {low:,} to {high:,}, got {text}")
    return int(value)


def boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise _refuse(text, "true or false")
    return _BOOLEANS[text.lower()]


def duration(text: str) -> float:
    """Seconds, from `500ms`, `10 s` or `1h30m`."""
    if _SIGNED.fullmatch(text) and not text.startswith("-"):
        if number(text) == 0:
            return 0.0
        raise ValueError(f"{text} needs a unit: write {text}s for seconds or {text}m for minutes")
    total, position, previous = Decimal(0), 0, Decimal("Infinity")
    while position < len(text) or not text:
        part = _DURATION_PART.match(text.lower(), position)
        # Units must fall, as in 1h30m: `1s5m` is more likely a slip than 301 seconds.
        if not part or part[2] not in _SECONDS or _SECONDS[part[2]] >= previous:
            raise _refuse(text, "a duration such as 500ms, 10s or 1m30s")
        previous, position = _SECONDS[part[2]], part.end()
        total += _decimal(re.sub(r"^0(?=[0-9])", "", part[1])) * previous
    if total > limits.SECONDS:
        raise ValueError(f"{text} is more than the limit of {limits.SECONDS // 86_400} days")
    return float(total)


def lifetime(text: str) -> float | None:
    """A duration, or None for `forever`."""
    if text.lower() == "forever":
        return None
    if text[:1].isalpha():
        raise _refuse(text, "a duration such as 10s, or forever")
    return duration(text)


def rate(text: str) -> float:
    """Events a second, from `25/s` or `90/m`."""
    count, _, unit = (part.strip() for part in text.lower().partition("/"))
    if not re.fullmatch(_NUMBER, count) or unit not in _SECONDS:
        raise _refuse(text, "a rate such as 25/s, 90/m or 10/h")
    return float(_decimal(count) / _SECONDS[unit])


def share(text: str) -> float:
    """A fraction, from `0.9` or `90%`."""
    wanted = "a share from 0 to 1, such as 0.9 or 90%"
    value, unit = _quantity(text, wanted)
    if unit not in ("", "%") or value > (100 if unit else 1):
        raise _refuse(text, wanted)
    return float(value / 100 if unit else value)


def cpu_milli(text: str) -> int:
    wanted = "cores such as 4, 0.5 or 500m"
    value, unit = _quantity(text, wanted)
    if unit not in ("", "m"):
        raise _refuse(text, wanted)
    if (milli := math.ceil(value if unit else value * 1000)) > limits.CPU_MILLI:
        raise ValueError(f"{text} is more than the limit of {limits.CPU_MILLI // 1000:,} cores")
    return milli


def memory_bytes(text: str) -> int:
    wanted = "a size such as 512Mi or 16Gi"
    value, unit = _quantity(text, wanted)
    if value and not unit:
        raise ValueError(f"{text} needs a unit: write {text}Gi or {text}Mi")
    if unit == "m":
        raise ValueError(f"to Kubernetes {text} is thousandths of a byte; write {value}Mi")
    if unit and unit.lower() not in _BYTES:
        raise _refuse(text, wanted)
    if (size := math.ceil(value * _BYTES[unit.lower() or "b"])) > limits.MEMORY_BYTES:
        raise ValueError(f"{text} is more than the limit of {limits.MEMORY_BYTES >> 40:,}Ti")
    return size
