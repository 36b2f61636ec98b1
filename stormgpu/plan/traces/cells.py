"""Values as spreadsheets and other schedulers write them."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from stormgpu.spec import limits, names, units
from stormgpu.spec.problems import quote

_DIGITS_AND_UNIT = re.compile(r"([0-9][0-9.,'\u2019\s]*[0-9]|[0-9])(\s*[A-Za-z%].*)?")
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([.,'\u2019\s])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,]([0-9]+))?")
_CLOCK = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,5}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)")
# Late enough for Unix time in seconds, and too early for Unix time in milliseconds.
_LATEST_S = 10**10
# East Asian keyboards type digits, marks and letters in full width.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}

Use = Literal["decimals", "thousands"]


def mark_shown(text: str) -> tuple[str, Use] | None:
    """A point or a comma of this cell and what it is for, if the cell leaves no doubt."""
    match = _DIGITS_AND_UNIT.fullmatch(text.translate(_NARROW))
    if not match or _EITHER_WAY.fullmatch(match[1]):
        return None
    if decimal := re.fullmatch(r"[0-9]+([.,])[0-9]+", match[1]):
        return decimal[1], "decimals"
    return (grouped[2], "thousands") if (grouped := _GROUPED.fullmatch(match[1])) else None


def plain_number(text: str, use_of: Callable[[str], Use | None]) -> str:
    """`text` with a decimal point, and without digit groups or leading zeros."""
    if not (match := _DIGITS_AND_UNIT.fullmatch(text.translate(_NARROW))):
        return text
    digits, unit = match[1], match[2] or ""
    use = use_of(doubtful[1]) if (doubtful := _EITHER_WAY.fullmatch(digits)) else "thousands"
    if doubtful and not use:
        raise ValueError(
            f"{quote(text)} could be {digits.replace(doubtful[1], '')} or {float(digits.replace(',', '.')):g}; "
            "save the file without thousands separators, as comma-separated values with decimal points"
        )
    if use == "thousands" and (grouped := _GROUPED.fullmatch(digits)):
        digits = grouped[1].replace(grouped[2], "") + (f".{grouped[3]}" if grouped[3] else "")
    return re.sub(r"^0+(?=[0-9])", "", digits.replace(",", ".")) + unit


def amount(text: str, high: float) -> float:
    if not 0 <= (value := units.number(text)) <= high:
        raise ValueError(f"must be from 0 to {high:,}, got {text}")
    return value


def seconds(text: str) -> float:
    """A bare number of seconds, a duration with units, or `[D-]H:MM:SS`."""
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, rest = (float(part or 0) for part in clock.groups())
        return min(((days * 24 + hours) * 60 + minutes) * 60 + rest, limits.SECONDS)
    if ":" in text:
        raise ValueError(f"expected seconds, a duration such as 90s, or H:MM:SS in full, got {quote(text)}")
    return units.duration(text) if text[-1].isalpha() else amount(text, limits.SECONDS)


def lifetime(text: str) -> float | None:
    return None if text.lower() == "forever" else seconds(text)


class Moment(NamedTuple):
    s: float
    # Moments of different forms have no common origin.
    form: str = "seconds"
    # It could also be a time of day.
    like_clock: bool = False


def moment(text: str) -> Moment:
    """Seconds from any origin, or an ISO 8601 timestamp."""
    if not re.match(r"[0-9]{1,4}[-/.][0-9A-Za-z]{1,3}[-/.][0-9]", text):
        if ":" in text:
            return Moment(value := seconds(text), like_clock=value < 86_400)
        return Moment(seconds(text) if text[-1].isalpha() else amount(text, _LATEST_S))
    try:
        stamp = datetime.fromisoformat(re.sub(r"\s*(UTC|Z)$", "Z", text.upper()).replace("/", "-"))
    except ValueError:
        raise ValueError(
            f"expected a time as YYYY-MM-DD HH:MM:SS, or seconds, got {quote(text)}; for another form, "
            "give the load a `time_format`"
        ) from None
    if stamp.tzinfo:
        return Moment(stamp.timestamp(), "a timestamp with a zone")
    return Moment(stamp.replace(tzinfo=UTC).timestamp(), "a timestamp without a zone")


def models(text: str) -> tuple[str, ...]:
    listed = (part.strip() for part in re.split(r"[|,;]", text))
    return tuple(dict.fromkeys(names.MODEL.normalise(model) for model in listed if model))


def flag(text: str) -> bool:
    return text == "1" if text in ("0", "1") else units.boolean(text)


def scaled(factor: int, high: int) -> Callable[[str], int]:
    """Reads a column that has its unit in its name."""

    def parse(text: str) -> int:
        return math.ceil(amount(text, high // factor) * factor)

    return parse
