"""Small phrases of `explain`."""

import re
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]

NAMED = 5
# A shorter wait is the ordinary way through a scheduler, and needs no culprit.
WORTH_EXPLAINING_S = 2.0


def lasting(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    return ", ".join(listed[:NAMED]) + (f" and {len(listed) - NAMED:,} more" if len(listed) > NAMED else "")


def gist(reason: Row) -> str:
    """The same for words that differ only in numbers and names."""
    return re.sub(r'[0-9]+|"[^"]*"', "", f"{reason['reason']} {reason['message']}")
