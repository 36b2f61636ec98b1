"""The shipped checks. Each SQL file describes itself in a YAML comment at its top."""

import functools
from typing import Literal

import msgspec

from stormgpu.spec import shipped

Feature = Literal["preemption", "priorities", "fair sharing", "gangs", "quotas", "usage metrics"]
Unit = Literal["count", "gpus", "duration", "rate", "share", "number"]
# One of a few words, or the name of something in the profile.
_Word = Literal["state", "measure", "source", "item", "phase", "direction"]
OptionType = Unit | _Word | Literal["tenant", "priority", "load", "service", "probe", "fault"]


class CheckKind(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What one check file says about itself."""

    name: str
    sql: str
    # What should hold, and what to say when it does not.
    summary: str
    violation: str
    # A premise is about the experiment, so breaking one is inconclusive. Premises and invariants run unasked.
    # A threshold runs when a profile names it, and `repeats` compares the runs of one plan.
    role: Literal["premise", "invariant", "threshold", "repeats"]
    reads: list[str] = []
    # The keys that set a limit, all in `unit`. `pNN` stands for any percentile, such as p50 or p99.9.
    limits: list[str] = []
    unit: Unit = "count"
    higher_is_better: bool = False
    # Whether a profile may name the check without a limit.
    limit_optional: bool = False
    options: dict[str, OptionType] = {}
    # Its violations are certain even where the capture has gaps or a premise is broken.
    certain: bool = False
    # It counts from when jobs were due, so an API server that holds them back can make it fail.
    from_due: bool = False
    # It measures how fast the scheduler is, so a saturated machine can make it fail.
    timed: bool = False
    # Features of the scheduler without which it can fail, and which a user's cluster may have turned off.
    needs: list[Feature] = []
    # It can judge a recording, which has no plan and no faults.
    recorded: bool = False
    # Each offending row, from `from_s` to `to_s`, is proof enough if no gap touches it.
    rows_stand_alone: bool = False
    # It says nothing unless faults landed.
    needs_faults: bool = False
    # It runs unasked only on a scheduler that makes this promise.
    promise: str | None = None


@functools.cache
def catalog() -> dict[str, CheckKind]:
    return {
        name: msgspec.convert({**keys, "name": name}, CheckKind) for name, keys in shipped.described(shipped.CHECKS)
    }
