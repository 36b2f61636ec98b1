"""What one wait was for, and who held that."""

from collections import defaultdict
from collections.abc import Iterator

from stormgpu.judge.database import Database
from stormgpu.report.words import WORTH_EXPLAINING_S, Row, count, gist, lasting, some
from stormgpu.spec.names import prefix_of

# A cause that stood for a smaller share of the wait is left to the view.
_TELLING = 0.05
_HOLDERS = 3
_WAITED_FOR = {
    "quota": "for quota",
    "capacity": "for capacity",
    "fragmentation": "because of fragmentation",
    "job ahead": "behind a job ahead of it",
    "admission check": "for an admission check",
    "taint or selector": "because of a taint or selector",
    "fault": "because of a fault",
    "backoff": "in backoff",
    "suspension": "in suspension",
    "start-up": "for its pods to start",
    "unknown": "for nothing that we can see",
}
_PARTS = """
    SELECT cause, quota, resource, flavor, sum(to_s - from_s) AS seconds, arg_max(detail, to_s - from_s) AS detail
    FROM wait_causes
    WHERE job = $job AND wait_from_s = $since
    GROUP BY cause, quota, resource, flavor
    ORDER BY sum(seconds) OVER (PARTITION BY cause) DESC, cause, seconds DESC
"""
_KEY = "cause", "quota", "resource", "flavor"


def how_long(db: Database, job: Row, wait: Row) -> str:
    how = f"waited {lasting(wait['wait_s'])}{'' if wait['first'] else ' to run again'}"
    if wait["to_s"] is not None:
        return how
    return how + (" and never started" if wait["first"] and job["due_s"] >= db.start_s else " and was still waiting")


def explained(db: Database, job: Row, wait: Row, reasons: list[Row]) -> list[str]:
    """Its causes, the longest first, and then what the scheduler said and who went ahead."""
    which = {"job": job["job"], "since": wait["from_s"]}
    parts = db.rows(_PARTS, **which)
    holders = db.rows("FROM wait_holders WHERE job = $job AND wait_from_s = $since ORDER BY nth", **which)
    least_s = max(WORTH_EXPLAINING_S / 2, _TELLING * sum(each["seconds"] for each in parts))
    lines: list[str] = []
    for part in [*parts[:1], *(each for each in parts[1:] if each["seconds"] >= least_s)]:
        own = [each for each in holders if all(each[key] == part[key] for key in _KEY)]
        why = f"{_WAITED_FOR[part['cause']]}{_particulars(db, part, own)}"
        if lines:
            lines.append(f"Another {lasting(part['seconds'])} of that was {why}.")
        else:
            share = "" if part["seconds"] > 0.99 * wait["wait_s"] else f" {lasting(part['seconds'])} of it"
            lines.append(f"It {how_long(db, job, wait)},{share} {why}.")
    seen = max(wait["from_s"], db.start_s), wait["from_s"] + wait["wait_s"]
    return [*(lines or [f"It {how_long(db, job, wait)}."]), *_said(reasons, *seen), *_overtakers(db, job, *seen)]


def _particulars(db: Database, part: Row, holders: list[Row]) -> str:
    resource, prefix = part["resource"], f"{prefix_of(db.manifest.id)}-"
    lacked = "GPUs" if resource == db.manifest.profile.gpu.resource else resource
    names = ", ".join(_holder(each, lacked) for each in holders[:_HOLDERS]) + " and others" * (len(holders) > _HOLDERS)
    held = f", held by {names}" * bool(names)
    flavor = f" of the flavor {part['flavor']}" * bool(part["flavor"])
    what = {
        "quota": (f"{lacked}{flavor} in " * bool(resource) + f"{part['quota']}").replace(prefix, "") + held,
        "capacity": resource and f"{lacked} on the nodes that it may use{held}",
        "fragmentation": f"{lacked}, free only in pieces that were too small" + f", beside {names}" * bool(names),
    }.get(part["cause"], names)
    detail = (part["detail"] or "").replace(prefix, "")
    said = "; ".join(filter(None, [what, detail]))
    return f": {said}" * bool(said)


def _holder(holder: Row, lacked: str) -> str:
    about = [f"tenant {holder['holder_tenant']}"] * bool(holder["holder_tenant"])
    if (quantity := holder["quantity"]) is not None:
        unit = {"GPUs": " GPU", "cpu": " core"}.get(lacked, "")
        amount = f"{round(quantity, 2):,g}{unit}{'s' * (bool(unit) and round(quantity, 2) != 1)}"
        amount = f"{quantity / 2**30:,.1f} GiB" if lacked == "memory" else amount
        about.append(f"{amount} for {lasting(holder['seconds'])}")
    return str(holder["holder"]) + f" ({', '.join(about)})" * bool(about)


def _said(reasons: list[Row], from_s: float, to_s: float) -> Iterator[str]:
    """The words that stood longest, whatever their numbers."""
    stood: dict[str, float] = defaultdict(float)
    last: dict[str, str] = {}
    for each in reasons:
        if (seconds := min(each["to_s"], to_s) - max(each["from_s"], from_s)) > 0:
            stood[gist(each)] += seconds
            last[gist(each)] = each["message"] or each["reason"]
    if stood:
        yield f"The cluster's own words: {last[max(stood, key=stood.__getitem__)].rstrip('.')}."


def _overtakers(db: Database, job: Row, from_s: float, to_s: float) -> Iterator[str]:
    later = """FROM selected_jobs WHERE gpus > 0 AND due_s > $due AND started_s >= $a AND started_s < $b
        ORDER BY started_s"""
    if ahead := [each["job"] for each in db.rows(later, due=job["due_s"], a=from_s, b=to_s)]:
        yield f"{count(len(ahead), 'job')} that came later went ahead: {some(ahead)}."
