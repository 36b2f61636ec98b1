"""Why one wait took as long as it did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from stormgpu.judge.database import Database
from stormgpu.report.words import Row, count, gist, lasting, some

Stretch = tuple[float, float]

# A reason that stood for a smaller share of the wait is left to the timeline.
_TELLING = 0.2


def explained(db: Database, job: Row, wait: Row, reasons: list[Row]) -> tuple[str, list[str], list[str]]:
    """How long it was, its reasons, and who had the GPUs. Shares are of the part that was observed."""
    seen = max(wait["from_s"], db.start_s), wait["from_s"] + wait["wait_s"]
    how = f"waited {lasting(wait['wait_s'])}{'' if wait['first'] else ' to run again'}"
    if wait["to_s"] is None:
        how += ", and never started" if wait["first"] and job["due_s"] >= db.start_s else ", and was still waiting"
    if seen[0] >= seen[1]:
        return how, [], []
    why = list(_reasons(db, job, wait, reasons, seen))
    full = _full_quota(db, job, seen)
    own_first = bool(full) or any("quota" in each.lower() for each in why)
    return how, [*why, *full] or ["For most of that, no reason was given."], list(_rivals(db, job, seen, own_first))


def _share(stretches: Iterable[Stretch], seen: Stretch) -> float:
    """A gang's pods say the same at the same time, which counts once."""
    total_s, reached_s = 0.0, seen[0]
    for from_s, to_s in sorted(stretches):
        total_s += max(0.0, min(to_s, seen[1]) - max(from_s, reached_s))
        reached_s = max(reached_s, to_s)
    return total_s / (seen[1] - seen[0])


def _reasons(db: Database, job: Row, wait: Row, reasons: list[Row], seen: Stretch) -> Iterator[str]:
    alike: dict[str, list[Row]] = defaultdict(list)
    for each in reasons:
        if each["from_s"] < seen[1] and each["to_s"] > seen[0]:
            alike[gist(each)].append(each)
    shares = [
        (_share(((each["from_s"], each["to_s"]) for each in rows), seen), rows[-1]["message"] or rows[-1]["reason"])
        for rows in alike.values()
    ]
    if not wait["first"]:
        query = "SELECT created_s, least(started_s, stopped_s, end_s()) FROM pods WHERE job = ?"
        accounted = [*db.sql.execute(query, [job["job"]]).fetchall(), *((r["from_s"], r["to_s"]) for r in reasons)]
        words = "it had no new pod, as its controller backs off or waits until the old one is gone"
        shares.append((1 - _share(accounted, seen), words))
    telling = [(share, words.rstrip(".")) for share, words in sorted(shares, reverse=True) if share >= _TELLING][:3]
    for share, words in telling:
        # A PodGroup quotes what its pods say.
        if not any(words in other and words != other for _, other in telling):
            yield f"For {share:.0%} of that: {words}."


def _full_quota(db: Database, job: Row, seen: Stretch) -> list[str]:
    """Not every scheduler says when that is the reason. What is charged may be the job's own, which is none."""
    full = db.rows(
        """
        SELECT quota, from_s, coalesce(to_s, end_s()) AS to_s
        FROM quotas q JOIN job_specs s ON s.account = q.namespace
        WHERE job = $job AND used + gpus // pods * needed > quota AND getvariable('scheduler') <> 'dra' AND NOT EXISTS (
            FROM charges c LEFT JOIN pods p ON p.pod = c.charged
            WHERE coalesce(p.job, c.charged) = $job AND c.from_s <= q.from_s + skew_s()
                AND coalesce(c.to_s > greatest(q.from_s, $since), true)
        )
        """,
        job=job["job"],
        since=seen[0],
    )
    if (share := _share(((each["from_s"], each["to_s"]) for each in full), seen)) < _TELLING:
        return []
    return [f"For {share:.0%} of that, its tenant's quota of {count(full[-1]['quota'], 'GPU')} had no room for it."]


def _rivals(db: Database, job: Row, seen: Stretch, own_first: bool) -> Iterator[str]:
    span = {"a": seen[0], "b": seen[1]}
    holders = db.rows(
        """
        SELECT job, tenant, sum(gpus * (least(to_s, $b) - greatest(from_s, $a))) / ($b - $a) AS gpus
        FROM _holdings
        WHERE job <> $job AND from_s < $b AND to_s > $a
        GROUP BY ALL
        ORDER BY gpus DESC, job
        """,
        job=job["job"],
        **span,
    )
    holders.sort(key=lambda each: own_first and each["tenant"] != job["tenant"])
    if named := some(f"{h['job']} ({h['tenant']}, {h['gpus']:.1f})" for h in holders if h["gpus"] >= 0.05):
        yield f"Others held {sum(each['gpus'] for each in holders):,.1f} GPUs on average meanwhile: {named}."
    later = "FROM jobs WHERE gpus > 0 AND due_s > $due AND started_s >= $a AND started_s < $b ORDER BY started_s"
    if ahead := [each["job"] for each in db.rows(later, due=job["due_s"], **span)]:
        yield f"{count(len(ahead), 'job')} that came later went ahead: {some(ahead)}."
    hits = "FROM faults WHERE injected_s < $b AND coalesce(restored_s, end_s()) > $a AND component IS NOT NULL"
    for each in db.rows(f"{hits} AND confirmed_s IS NOT NULL", **span):
        yield f"The fault {each['id']} hit {each['target']} at {each['injected_s']:.1f} s, while it waited."
