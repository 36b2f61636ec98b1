"""Dates as spreadsheets write them. What one cell leaves open, the file's other cells settle."""

import functools
import re
from collections.abc import Callable, Iterator
from datetime import datetime

from stormgpu.spec.problems import quote

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = r"([0-9]{1,2}|[A-Za-z]{3,9})"
_YEAR_LAST = re.compile(rf"{_PART}([-/. ]){_PART},?\2([0-9]{{4}})\b[,T ]*(.*)")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?![0-9])[,T ]*(.*)")
_COMPACT = re.compile(r"(199[0-9]|20[0-9]{2})(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])[T _]?((?:[0-9]{2}){1,3}Z?|)")
_DAY, _MONTH = "(0[1-9]|[12][0-9]|3[01])", "(0[1-9]|1[0-2])"
_PERHAPS_COMPACT = re.compile(rf"[12][0-9]{_MONTH}{_DAY}|({_DAY}{_MONTH}|{_MONTH}{_DAY})20[0-3][0-9]")
_TIME = re.compile(r"([0-9]{1,2})(:[0-9:.,]+)\s?([AP]M)?(.*)", re.IGNORECASE)


def is_compact(text: str) -> bool:
    return bool(_COMPACT.fullmatch(text))


def iso(year: str, month: str, day: str, time: str) -> str:
    if clock := _TIME.fullmatch(time):
        hour = int(clock[1]) % 12 + 12 * (clock[3].upper() == "PM") if clock[3] else int(clock[1])
        time = f"{hour:02}{clock[2]}{clock[4]}"
    return f"{year}-{month:0>2}-{day:0>2} {time}".strip()


def expanded(text: str) -> str:
    """A compact date with its dashes."""
    return iso(*match.groups()) if (match := _COMPACT.fullmatch(text)) else text


class Dates:
    """`texts` gives every cell of the file that holds a time. `pattern` is the load's `time_format`."""

    def __init__(self, texts: Callable[[], Iterator[str]], pattern: str | None) -> None:
        self._texts, self._pattern = texts, pattern

    def as_iso(self, text: str) -> str:
        """What is no date is returned as it is."""
        if self._pattern and re.search("[0-9]", text):
            try:
                return datetime.strptime(text, self._pattern).isoformat()
            except (ValueError, re.error):
                raise ValueError(f"{quote(text)} does not fit `time_format`, {quote(self._pattern)}") from None
        if match := _YEAR_FIRST.fullmatch(text):
            return iso(*match.groups())
        if match := _YEAR_LAST.fullmatch(text):
            return self._year_last(match)
        if _PERHAPS_COMPACT.fullmatch(text) and self._all_perhaps_compact:
            raise ValueError(
                f"{quote(text)} could be a date or a number of seconds; give the load a `time_format` such as "
                f"'%y%m%d' or '%d%m%Y', or write the unit, as in {text.lstrip('0')}s"
            )
        return expanded(text) if is_compact(text) and self._all_compact else text

    def _year_last(self, match: re.Match[str]) -> str:
        first, mark, second, year, time = match.groups()
        for month, day in ((first, second), (second, first)):
            if month[:3].lower() in _MONTHS:
                return iso(year, str(_MONTHS.index(month[:3].lower()) + 1), day, time)
        if not (first + second).isdigit():
            return match[0]
        # Nobody who parts a date with points puts the month first.
        if (day_first := mark == "." or self._day_first) is None:
            raise ValueError(
                f"no date of this file shows whether the day or the month comes first in {quote(match[0])}; give the "
                f"load a `time_format` such as '%d{mark}%m{mark}%Y %H:%M:%S' or '%m{mark}%d{mark}%Y %H:%M:%S'"
            )
        month, day = (second, first) if day_first else (first, second)
        if int(month) > 12:
            raise ValueError(f"{quote(match[0])} has day and month in another order than the other dates; use one")
        return iso(year, month, day, time)

    @functools.cached_property
    def _day_first(self) -> bool | None:
        for match in filter(None, map(_YEAR_LAST.fullmatch, self._texts())):
            if (match[1] + match[3]).isdigit() and max(int(match[1]), int(match[3])) > 12:
                return int(match[1]) > 12
        return None

    @functools.cached_property
    def _all_compact(self) -> bool:
        """One number of seconds may look like a date, but a whole column does not."""
        return all(is_compact(text) for text in self._texts() if re.search("[1-9]", text))

    @functools.cached_property
    def _all_perhaps_compact(self) -> bool:
        return all(_PERHAPS_COMPACT.fullmatch(text) for text in self._texts() if re.search("[0-9]", text))
