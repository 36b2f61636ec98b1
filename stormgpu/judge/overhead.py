"""What stormgpu itself cost a run, and how much of a measured time that could be."""

import msgspec

from stormgpu.judge.database import Database


class Overhead(msgspec.Struct, kw_only=True):
    # Of the generator and recorder, in all shards; of the simulated nodes; and their share of a lab machine's.
    cpu_s: float
    nodes_cpu_s: float | None
    cpu_share: float | None
    # Each is the longest of the run.
    loop_lag_s: float
    watch_lag_s: float
    send_lag_s: float
    clock_doubt_s: float

    @property
    def allowance_s(self) -> float:
        """A late loop delays the sending of a job, and then again the hearing of its start."""
        return max(self.loop_lag_s, self.send_lag_s) + max(self.loop_lag_s, self.watch_lag_s) + self.clock_doubt_s


_QUERY = """
WITH creates AS (FROM requests WHERE verb = 'create'),
heard AS (SELECT job, seen_s AS t_s FROM job_objects UNION ALL SELECT job, created_s FROM pods),
latest AS (SELECT due_s, sent_s FROM creates WHERE attempt = 1 ORDER BY sent_s - due_s DESC LIMIT 1)
SELECT sum(cpu_s) AS cpu_s, max(loop_lag_s) AS loop_lag_s,
    (
        SELECT greatest(0, max(t_s - done_s))
        FROM creates JOIN (SELECT job AS name, min(t_s) AS t_s FROM heard GROUP BY job) USING (name)
        WHERE status = 201
    ) AS watch_lag_s,
    -- A job is also late while the server has not answered those before it. At most our CPU time meanwhile is ours.
    (
        SELECT greatest(0, max(ours)) FROM (
            SELECT least(sum(cpu_s), max(sent_s - due_s)) AS ours
            FROM overhead JOIN latest ON from_s <= sent_s AND to_s >= due_s
            GROUP BY source
        )
    ) AS send_lag_s,
    (SELECT greatest(0, max(round_trip)) FROM _stored_clocks WHERE node IN (SELECT source FROM overhead))
        AS clock_doubt_s
FROM overhead
HAVING count(*) > 0
"""


def overhead(db: Database) -> Overhead | None:
    """None where it was not measured, as in a recording."""
    if not (rows := db.rows(_QUERY)):
        return None
    nodes_s, machine_s = db.manifest.nodes_cpu_s, db.manifest.machine_cpu_s
    share = round((rows[0]["cpu_s"] + (nodes_s or 0)) / machine_s, 4) if machine_s else None
    return Overhead(nodes_cpu_s=nodes_s, cpu_share=share, **{key: round(value, 4) for key, value in rows[0].items()})


def in_words(cost: Overhead) -> str:
    nodes = "" if cost.nodes_cpu_s is None else f" and its simulated nodes {cost.nodes_cpu_s:,.1f} s"
    share = "" if cost.cpu_share is None else f", {min(cost.cpu_share, 1):.0%} of all that this machine used"
    return (
        f"stormgpu used {cost.cpu_s:,.1f} s of CPU{nodes}{share}. "
        f"Its loop lagged by up to {1e3 * cost.loop_lag_s:,.0f} ms, its watches by {1e3 * cost.watch_lag_s:,.0f} ms."
    )
