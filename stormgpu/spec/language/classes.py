"""`classes`."""

import itertools

from stormgpu.spec import names
from stormgpu.spec import scalars as s
from stormgpu.spec.classes import ClassWindow, WorkloadClass
from stormgpu.spec.profile import Check
from stormgpu.spec.shapes import Fields, Key, ListOf, MapOf, Mistakes, Record

_GPUS = s.whole(0, 10**9)
TIME_LIMIT = Key(s.at_least(s.WHOLE_SECONDS, 1, "1s"), "A job is ended once it has run for this long.", "time_limit_s")
DEADLINE = Key(s.INTERVAL, "A job is to be done this long after it was due.", "deadline_s")


def _window_rules(fields: Fields) -> Mistakes:
    if fields["to"] <= fields["from"]:
        yield "to", "must be after `from`"
    if not fields.keys() & {"floor", "cap"}:
        yield "", "needs a `floor` or a `cap`"


_WINDOW = Record(
    ClassWindow,
    {
        "from": Key(s.DURATION, "When it opens, from the run's start.", "from_s", required=True),
        "to": Key(s.DURATION, "When it closes.", "to_s", required=True),
        "floor": Key(_GPUS, "The floor while it is open."),
        "cap": Key(_GPUS, "The cap while it is open."),
    },
    _window_rules,
)


def _class_rules(fields: Fields) -> Mistakes:
    if "budget" in fields and "price" not in fields:
        yield "budget", "needs a `price`"
    windows = sorted(fields.get("windows", []), key=lambda window: window.from_s)
    if any(first.to_s > second.from_s for first, second in itertools.pairwise(windows)):
        yield "windows", "must not overlap"
    written = WorkloadClass(floor=fields.get("floor", 0), cap=fields.get("cap"), windows=windows)
    for t_s in sorted(written.changes):
        floor, cap = written.bounds(t_s)
        if cap is not None and cap < floor:
            yield "", f"from {t_s:g}s its cap of {cap} is below its floor of {floor}; raise the cap"
            return


CLASSES = MapOf(
    s.name(names.CLASS),
    Record(
        WorkloadClass,
        {
            "floor": Key(_GPUS, "GPUs that are kept for it, even while it is idle."),
            "cap": Key(_GPUS, "The most GPUs that it may hold."),
            "concurrency": Key(s.whole(1, 10**6), "The most jobs that it may run at once."),
            "max_wait": Key(s.INTERVAL, "No job of its is to wait longer to start.", "max_wait_s"),
            "time_limit": TIME_LIMIT,
            "deadline": DEADLINE,
            "windows": Key(ListOf(_WINDOW, may_be_empty=True), "Times with another floor or cap."),
            "price": Key(s.RATE, "What one GPU costs, such as 2.5/h."),
            "budget": Key(s.at_least(s.NUMBER, 0, "0"), "The most that its GPU time may cost."),
        },
        _class_rules,
    ),
)


def promised(name: str, own: WorkloadClass) -> list[Check]:
    """The limits that a class is held to unasked."""
    limits = {"queue_wait": own.max_wait_s, "jobs_running": own.concurrency, "cost": own.budget}
    return [
        Check(name=check, stat="max", limit=float(limit), options={"tenant": name})
        for check, limit in limits.items()
        if limit is not None
    ]
