"""A stretch of a recording, given in clock times."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from stormgpu.errors import InputError
from stormgpu.rundir.manifest import Manifest
from stormgpu.spec.problems import quote

_DAY_S = 86_400
_FAR = 1e10


class Window(NamedTuple):
    """As written. None is the recording's own start or end."""

    since: str | None = None
    until: str | None = None


class Span(NamedTuple):
    from_s: float
    to_s: float
    # Set if the window asked for more than there is.
    clipped: bool = False


def clock(manifest: Manifest, t_s: float) -> str:
    return f"{datetime.fromtimestamp((manifest.started_at or 0) + t_s, UTC):%Y-%m-%d %H:%M:%S}Z"


def span(manifest: Manifest, window: Window) -> Span:
    """A time of day alone is its last occurrence in the recording, or for the end its first after the start."""
    origin = manifest.started_at or 0
    first_s = next((source.from_s for source in manifest.sources.values()), 0)
    last_s = max(first_s, manifest.end_s or 0)
    from_s = _unix(window.since, origin + last_s, -1) - origin if window.since is not None else first_s
    near, step = (from_s, 1) if window.since else (last_s, -1)
    to_s = _unix(window.until, origin + near, step) - origin if window.until is not None else last_s
    # The day before may lie outside the recording, and the next day's time be only just past its end.
    if _of_day(window.since) and from_s + _DAY_S - last_s < first_s - from_s:
        from_s, to_s = from_s + _DAY_S, to_s + _DAY_S * _of_day(window.until)
    elif _of_day(window.until) and not window.since and to_s <= first_s:
        to_s += _DAY_S
    if window != Window() and max(from_s, first_s) >= min(to_s, last_s):
        raise InputError(
            f"nothing was recorded from {clock(manifest, from_s)} to {clock(manifest, to_s)}",
            f"The recording goes from {clock(manifest, first_s)} to {clock(manifest, last_s)}. "
            "A time with no zone is this machine's.",
        )
    return Span(max(from_s, first_s), min(to_s, last_s), from_s < first_s - 1 or to_s > last_s + 1)


def _of_day(text: str | None) -> bool:
    return bool(re.match(r"\s*[0-9]{1,2}:", text or ""))


def _unix(text: str, near: float, step: int) -> float:
    try:
        if not _of_day(text := text.strip()):
            return min(max(datetime.fromisoformat(text).timestamp(), 0), _FAR)
        of_day = time.fromisoformat(text if text[2] == ":" else f"0{text}")
        moment = datetime.combine(datetime.fromtimestamp(near, of_day.tzinfo).date(), of_day)
        return (moment + timedelta(days=step * ((moment.timestamp() - near) * step < 0))).timestamp()
    except (ValueError, OverflowError, OSError, IndexError):
        raise InputError(
            f"{quote(text)} is no clock time", "Write 02:30, '2026-03-01 02:30' or 2026-03-01T02:30:00Z."
        ) from None
