"""The search for the highest arrival rate at which a profile still passes."""

import math
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.judge.database import open_database
from stormgpu.judge.result import Verdict
from stormgpu.rundir.directory import repeats_in
from stormgpu.spec import limits
from stormgpu.spec.catalog import catalog
from stormgpu.spec.problems import unknown
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import Constant, Load, Poisson

_NEED_LOAD = ("throughput", "gpu_allocation", "demand", "preempted")
# How late jobs may be sent, as a share of the load's length, in a run that is to vouch for its rate.
_MOST_LATE = 0.1


class RateTrial(msgspec.Struct, kw_only=True):
    rate: float
    verdict: Verdict
    reason: str
    run: str
    # Each threshold's value, and the share of this machine's CPU that was in use.
    measured: dict[str, str] = {}
    cpu_busy: float | None = None
    # As in verdict.json.
    duration_s: float = 0.0
    real_s: float | None = None


class RateSearch(msgspec.Struct, kw_only=True):
    # Jobs a second: the highest that passed, and the lowest above it that failed.
    passes_at: float | None = None
    fails_at: float | None = None
    ended: Literal["found", "floor", "ceiling", "inconclusive", "stopped"] = "stopped"
    trials: list[RateTrial] = []


class Dial:
    """The loads whose rate is turned. Each lasts as long as it did, or a high rate would be just a short burst."""

    def __init__(self, profile: Profile, names: Sequence[str]) -> None:
        self._profile = profile
        steady = {load.name: load for load in profile.load if _rate(load) and load.trace is None}
        if wrong := next((name for name in names if name not in steady), None):
            raise InputError(f"--load: {unknown('load', wrong, steady)}", "It needs a `constant` or `poisson` arrival.")
        self._names = set(names or steady)
        if not self._names:
            raise InputError(
                f"{profile.name} has no rate to vary", "Give a load `jobs` and an arrival such as {poisson: 10/s}."
            )
        if not any(
            not check.premise and (check.sql or catalog()[check.name].role == "threshold") for check in profile.checks
        ):
            raise InputError(f"{profile.name} has no threshold to meet", "Add a check such as `queue_wait: {p95: 5s}`.")
        if busy := next(
            (check.name for check in profile.checks if check.name in _NEED_LOAD and not check.premise), None
        ):
            raise InputError(
                f"{busy} can fail because the rate is too low, which would mislead the search",
                "Remove it, or give other checks with --set 'checks=[{queue_wait: {p95: 5s}}]'.",
            )
        self.rate = sum(_rate(steady[name]) for name in self._names)
        self.most = self.rate * limits.JOBS / sum(load.jobs or 0 for load in profile.load)

    def at(self, rate: float) -> Profile:
        def turned(load: Load) -> Load:
            assert isinstance(load.arrival, Constant | Poisson)
            jobs = max(1, round((load.jobs or 0) * rate / self.rate))
            return replace(load, jobs=jobs, arrival=replace(load.arrival, rate=load.arrival.rate * rate / self.rate))

        loads = [turned(load) if load.name in self._names else load for load in self._profile.load]
        return replace(self._profile, load=loads)


def _rate(load: Load) -> float:
    return load.arrival.rate if isinstance(load.arrival, Constant | Poisson) else 0


def shortfall(path: Path) -> str | None:
    """Why a run that passed does not show that its rate does."""
    for folder in repeats_in(path) or [path]:
        with open_database(folder) as db:
            query = "SELECT max(sent_s - due_s), max(due_s) FROM requests WHERE verb = 'create' AND attempt = 1"
            [(late_s, span_s)] = db.sql.execute(query).fetchall()
            if late_s > max(_MOST_LATE * span_s, db.manifest.profile.watch_skew_s):
                return f"jobs were sent up to {late_s:.1f} s late, so this rate was not reached"
    return None


async def search(
    found: RateSearch,
    attempt: Callable[[float], Awaitable[RateTrial | None]],
    first: float,
    bounds: tuple[float, float],
    precision: float,
) -> None:
    """Doubles or halves until a pass and a failure bracket the limit, and then bisects. `attempt` gives None to stop.

    An inconclusive run is neither. The search goes on below it, and ends with no upper bound but a failure's.
    """
    (floor, ceiling), unclear = bounds, math.inf
    rate = min(max(first, floor), ceiling)
    while trial := await attempt(rate):
        found.trials.append(trial)
        if trial.verdict == "pass":
            found.passes_at = rate
        elif trial.verdict == "fail":
            found.fails_at = rate
        else:
            unclear = rate
        low, high = found.passes_at, min(found.fails_at or math.inf, unclear)
        if low is None and rate > floor:
            rate = max(floor, rate / 2)
        elif low and high == math.inf and rate < ceiling:
            rate = min(ceiling, rate * 2)
        elif low and low * (1 + precision) < high < math.inf:
            rate = float(f"{math.sqrt(low * high):.4g}")
        else:
            failed = high == found.fails_at
            found.ended = (
                "ceiling" if high == math.inf else "inconclusive" if not failed else "found" if low else "floor"
            )
            return
