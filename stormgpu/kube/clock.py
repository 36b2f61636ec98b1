"""The API server's clock, which is the one that all shards of a run can see."""

import math
import time
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx
import trio

from stormgpu.errors import ToolError
from stormgpu.kube.transport import Pool

_ASK_EVERY_S = 0.01
_ASK_FOR_S = 1.1


class ServerClock(NamedTuple):
    # Added to `time.monotonic()`, it gives the server's time, to within `doubt_s` either way.
    offset_s: float
    doubt_s: float

    def now(self) -> float:
        return time.monotonic() + self.offset_s


async def server_clock(pool: Pool) -> ServerClock:
    """A Date header has whole seconds, but the two answers between which it turns over pin that instant down."""
    least, most, until = -math.inf, math.inf, time.monotonic() + _ASK_FOR_S
    while (sent := time.monotonic()) < until:
        try:
            reply = await pool.send("GET", "/version")
            second = parsedate_to_datetime(reply.header("date")).timestamp()
        except (httpx.TransportError, ValueError) as error:
            raise ToolError(f"cannot read the API server's clock: {error}") from error
        least, most = max(least, second - time.monotonic()), min(most, second + 1 - sent)
        await trio.sleep(_ASK_EVERY_S)
    # The bounds cross if several servers answer whose clocks differ.
    return ServerClock((least + most) / 2, abs(most - least) / 2)
