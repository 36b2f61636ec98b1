"""A site's own waits beside those of their replay, in words."""

from collections.abc import Iterator

from stormgpu.judge.database import Database

# Of the GPU time, or of the site's mean wait. Beyond it, a difference could be the speed-up's doing.
_MOST_ADDED = 0.1


def span(seconds: float) -> str:
    unit, size = next((each for each in (("d", 86_400), ("h", 3_600), ("min", 60)) if seconds >= 2 * each[1]), ("s", 1))
    return f"{round(seconds / size, 1):,g} {unit}"


def in_words(db: Database) -> Iterator[str]:
    for row in db.rows("FROM history"):
        site, replay = (
            f"{span(row[f'{side}_p50_s'])} at the median and {span(row[f'{side}_p95_s'])} at p95"
            for side in ("site", "replay")
        )
        bound = f" or more, since {row['unstarted']:,} never started" if row["unstarted"] else ""
        jobs = f"{row['jobs']:,} jobs of {row['load']}"
        yield f"In the trace's time, {jobs} waited {site} at the site; here {replay}{bound}."
        if row["overhead_s"] is not None and row["speedup"] > 1:
            said = f"Sped up {row['speedup']:,g} times, the control plane's own time adds about "
            said += f"{span(row['overhead_s'])} to each wait"
            if inflation := row["inflation"]:
                said += f", and up to {inflation:.0%} to the GPU time"
            distorted = (inflation or 0) > _MOST_ADDED or row["overhead_s"] > _MOST_ADDED * row["site_mean_s"]
            yield said + (": lower `speedup` before you compare them." if distorted else ".")
