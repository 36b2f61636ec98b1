"""`explain`: what happened to one job, pod or node, in time order and in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from stormgpu.errors import InputError
from stormgpu.judge.database import Database
from stormgpu.report import waiting
from stormgpu.report.words import NAMED, WORTH_EXPLAINING_S, Row, count, gist, lasting, some
from stormgpu.spec.problems import nearest, quote
from stormgpu.spec.schedulers import scheduler_named

Moment = tuple[float, str]


@dataclass
class Story:
    title: str
    causes: list[str] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)
    closing: list[str] = field(default_factory=list)


def explain(db: Database, name: str) -> Story:
    """`name` may leave out a namespace, and may begin with job/, pod/ or node/ to say which is meant."""
    prefix, _, rest = name.partition("/")
    everything = """
        SELECT 'job' AS kind, job AS id, [job, split_part(job, '/', 2), origin] AS names, job AS shown, 0 AS t_s
        FROM jobs
        UNION ALL SELECT 'pod', uid, [pod, namespace || '/' || pod, uid], namespace || '/' || pod, created_s FROM pods
        UNION ALL SELECT 'node', node, [node], node, 0 FROM nodes"""
    query = f"FROM ({everything}) WHERE list_contains(names, $name) OR (kind = $prefix AND list_contains(names, $rest))"
    printable = name.isprintable() and name
    found = (
        db.rows(f"{query} ORDER BY kind = 'job' DESC, kind, t_s DESC", name=name, prefix=prefix, rest=rest)
        if printable
        else []
    )
    if not found:
        near = db.rows(
            f"FROM ({everything}) ORDER BY jaro_winkler_similarity(names[1], $name) DESC LIMIT 20",
            name=ascii(name)[1:-1],
        )
        close = nearest(name, [each["names"][0] for each in near])
        hint = f"Did you mean {close!r}?" if close else "`stormgpu sql RUN 'SELECT job FROM jobs'` lists the jobs."
        raise InputError(f"{db.path} has no job, pod or node {quote(name)}", hint)
    same = [each for each in found if each["kind"] == found[0]["kind"]]
    same = [each for each in same if each["shown"] == name] or same
    if len({each["shown"] for each in same}) > 1:
        raise InputError(f"{quote(name)} could be {some(each['shown'] for each in same)}", "Name one of them.")
    kind, key = same[0]["kind"], same[0]["id"]
    if kind == "node":
        story = _node(db, key)
    else:
        pod = db.rows("FROM pods WHERE uid = $uid", uid=key)[0] if kind == "pod" else None
        story = _Job(db, pod["job"] if pod else key, pod).story()
    story.moments.sort(key=lambda moment: moment[0])
    gaps = db.rows("SELECT min(from_s) AS from_s, reason FROM gaps GROUP BY reason ORDER BY from_s")
    story.causes += [
        f"Partial: the capture has a gap from {gap['from_s']:.1f} s, since {gap['reason']}." for gap in gaps
    ]
    if db.manifest.recording:
        edge = " (So it was when the window began.)"
        story.moments = [(t_s, text + edge * (t_s == db.start_s)) for t_s, text in story.moments]
    return story


class _Job:
    def __init__(self, db: Database, name: str, only_pod: Row | None) -> None:
        self._db, self._name, self._only = db, name, only_pod
        [self._job] = db.rows("FROM jobs WHERE job = $job", job=name) or [{}]
        self._pods = [only_pod] if only_pod else self._own("FROM pods WHERE job = $job ORDER BY created_s")
        self._reasons = self._own("FROM wait_reasons WHERE job = $job ORDER BY from_s")
        self._causes: list[str] = []

    def _own(self, query: str, **more: object) -> list[Row]:
        return self._db.rows(query, job=self._name, **more)

    def story(self) -> Story:
        job, pod = self._job, self._only
        if not job:
            assert pod
            return Story(f"Pod {pod['pod']}: {pod['phase']}", moments=list(self._pod_lives()))
        [spec] = self._own("SELECT gpu_share, accelerated FROM job_specs WHERE job = $job")
        held = count(job["gpus"], "GPU") if job["gpus"] or not spec["accelerated"] else "other devices"
        held = f"{spec['gpu_share']:g} of a GPU each" if spec["gpu_share"] else held
        about = [f"{held} in {count(job['pods'], 'pod')}"]
        about += [f"{key} {job[key]}" for key in ("tenant", "priority", "origin") if job[key]]
        title = f"{self._name} ({', '.join(about)}): {job['state']}"
        waits = self._own("FROM waits WHERE job = $job ORDER BY from_s")
        moments = [*self._milestones(waits), *self._pod_lives(), *self._blows(), *self._words()]
        long = sorted(
            (each for each in waits if each["wait_s"] >= WORTH_EXPLAINING_S), key=lambda each: -each["wait_s"]
        )
        moments += [(w["from_s"] + w["wait_s"], f"By now it had {waiting.how_long(self._db, job, w)}.") for w in long]
        self._db.set(explained=[self._name])
        self._causes[:0] = (line for wait in long for line in waiting.explained(self._db, job, wait, self._reasons))
        title = f"Pod {pod['pod']} ({pod['phase']}), of job {title}" if pod else f"Job {title}"
        if job["state"] == "failed":
            endings = (
                pod["reason"] or f"exit code {pod['exit_code']}" for pod in self._pods if pod["phase"] == "Failed"
            )
            self._causes.append(f"It failed: {some(endings) or 'it was turned down, or gave up, with no failed pod'}.")
        if job["due_s"] < self._db.start_s:
            self._causes.append("It is older than the window, and what happened to it before then is not known.")
        return Story(title, self._causes, moments, list(self._time(waits)))

    def _milestones(self, waits: list[Row]) -> Iterator[Moment]:
        job = self._job
        for stage in self._own("FROM stages WHERE job = $job"):
            if stage["ready_s"] is None:
                self._causes.append(f"It was never due: it waits for {stage['gate']}, which did not succeed.")
                return
            yield stage["ready_s"], f"{stage['gate']} succeeded, the last job that it had to wait for."
        if job["submitted_s"] is None:
            yield job["due_s"], "It was due."
            last = f": {self._reasons[-1]['message']}" if self._reasons else "."
            self._causes.append(f"It was never {'sent' if job['state'] == 'unsent' else 'accepted'}{last}")
            return
        late_s = job["submitted_s"] - job["due_s"]
        yield job["submitted_s"], f"Submitted, {lasting(late_s)} after it was due." if late_s >= 0.5 else "Submitted."
        title = scheduler_named(self._db.manifest.scheduler).title
        for each in self._own("FROM reservations WHERE job = $job"):
            yield each["reserved_s"], f"{title} reserved {count(each['gpus'], 'GPU')} for it in {each['queue']}."
            if each["evicted_s"] is not None and each["eviction"] != "Preempted":
                yield each["evicted_s"], f"{title} evicted it: {each['eviction']}."
                self._causes.append(f"{title} evicted it at {each['evicted_s']:.1f} s: {each['eviction']}.")
        for each in self._own("FROM answers WHERE job = $job"):
            yield each["t_s"], f"The admission check {each['name']} answered {each['answer']}."
        for each in self._own("FROM workloads WHERE job = $job AND admitted_s IS NOT NULL"):
            yield each["admitted_s"], "Admitted."
        if job["started_s"] is not None:
            yield job["started_s"], "Running."
        yield from (
            (wait["to_s"], "Running again.") for wait in waits if not wait["first"] and wait["to_s"] is not None
        )
        if job["finished_s"] is not None:
            yield job["finished_s"], f"{job['state'].capitalize()}."

    def _pod_lives(self) -> Iterator[Moment]:
        """Pods to which the same happens within a second share a line."""
        groups: dict[tuple[str, int], list[tuple[float, str]]] = {}
        for pod in self._pods:
            ending = pod["disruption"] or pod["reason"] or (pod["exit_code"] and f"exit code {pod['exit_code']}")
            for t_s, what, detail in (
                (pod["created_s"] if self._only else None, "created", pod["pod"]),
                (pod["bound_s"], "bound to", pod["node"]),
                (pod["deleting_s"] if pod["phase"] != "Succeeded" else None, "told to stop:", ending or "deleted"),
                (pod["ended_s"] if pod["phase"] == "Failed" and pod["deleting_s"] is None else None, "failed:", ending),
            ):
                if t_s is not None:
                    groups.setdefault((what, int(t_s)), []).append((t_s, str(detail)))
        for (what, _), members in groups.items():
            yield members[0][0], f"{count(len(members), 'pod')} {what} {some(each for _, each in members)}."

    def _blows(self) -> Iterator[Moment]:
        for each in self._own("""
            SELECT p.*, j.tenant, j.priority FROM preemptions p LEFT JOIN jobs j ON j.job = preemptor WHERE p.job = $job
        """):
            if each["preemptor"]:
                who = ", ".join(f"{key} {each[key]}" for key in ("tenant", "priority") if each[key])
                text = f"Preempted by {each['preemptor']}{f' ({who})' if who else ''}, reason {each['reason']}."
            else:
                heirs = self._own(
                    """SELECT n.job FROM pods o JOIN pods n USING (node)
                    WHERE o.job = $job AND o.preempted AND abs(o.deleting_s - $t) <= skew_s() AND n.job <> $job
                        AND n.gpus > 0 AND n.created_s <= $t + skew_s() AND n.bound_s >= $t
                    ORDER BY n.bound_s LIMIT 1""",
                    t=each["t_s"],
                )
                heir = f"; {heirs[0]['job']} was waiting, and got its node next" if heirs else ""
                text = f"Preempted, reason {each['reason'] or 'not given'}. The scheduler names no preemptor{heir}."
            self._causes.append(f"At {each['t_s']:.1f} s: {text}")
            yield each["t_s"], text
        for each in self._own("""
            SELECT fault, injected_s, list(node) AS nodes, count(*) AS pods, sum(lost_gpu_s) AS lost
            FROM displaced JOIN faults ON id = fault WHERE job = $job GROUP BY ALL
        """):
            text = (
                f"The fault {each['fault']} took {count(each['pods'], 'pod')} on {some(each['nodes'])}, "
                f"and {each['lost'] or 0:,.1f} GPU-seconds of work."
            )
            self._causes.append(f"At {each['injected_s']:.1f} s: {text}")
            yield each["injected_s"], text
        # A node that was lost by itself, as in a recording.
        for each in self._own("""
            SELECT DISTINCT node, s.from_s FROM pods p JOIN node_states s USING (node)
            WHERE job = $job AND NOT ready AND s.from_s > bound_s AND s.from_s <= coalesce(ended_s, end_s())
                AND pod NOT IN (SELECT pod FROM displaced)
            QUALIFY row_number() OVER (PARTITION BY node ORDER BY s.from_s) = 1
        """):
            self._causes.append(f"At {each['from_s']:.1f} s: Its node {each['node']} was lost.")
            yield each["from_s"], f"Its node {each['node']} turned NotReady, or was deleted."

    def _words(self) -> Iterator[Moment]:
        """Words that differ only in numbers and names are given once, unless others came between."""
        last: dict[str, tuple[str, float]] = {}
        for each in self._reasons:
            said = gist(each)
            before, until_s = last.get(each["source"], ("", 0.0))
            if said != before or each["from_s"] > until_s + WORTH_EXPLAINING_S:
                yield (
                    each["from_s"],
                    f"Waiting. {each['source']}, {each['reason']}: {each['message'] or 'no more is said'}",
                )
            last[each["source"]] = said, max(each["to_s"], until_s)

    def _unnoticed_s(self) -> float:
        losses = self._own("""
            SELECT DISTINCT fault, min(coalesce(stopped_s, end_s())) - injected_s AS seconds
            FROM displaced JOIN fault_targets ON id = fault
            WHERE job = $job AND disturbs(id, 'power')
            GROUP BY fault, injected_s
        """)
        return float(sum(each["seconds"] for each in losses))

    def _time(self, waits: list[Row]) -> Iterator[str]:
        job = self._job
        total_s = (self._db.end_s if job["finished_s"] is None else job["finished_s"]) - job["due_s"]
        first_s, again_s = (sum(each["wait_s"] for each in waits if each["first"] == first) for first in (True, False))
        if job["started_s"] is not None:
            first_s = job["started_s"] - job["due_s"]
        if job["submitted_s"] is not None and total_s > 0:
            ran_s = max(0, total_s - first_s - again_s) if job["started_s"] is not None else 0
            dead_s = min(ran_s, self._unnoticed_s())
            parts = {"waiting to start": first_s, "running": ran_s - dead_s, "dead before that was noticed": dead_s}
            parts["waiting to run again"] = again_s
            parts["not known"] = rest_s if (rest_s := total_s - sum(parts.values())) > total_s / 100 else 0
            said = ", ".join(f"{lasting(each)} {what} ({each / total_s:.0%})" for what, each in parts.items() if each)
            yield f"Of {lasting(total_s)}: {said or 'none spent waiting or running'}."


def _node(db: Database, name: str) -> Story:
    [node] = db.rows("FROM nodes WHERE node = $node", node=name)
    story = Story(f"Node {name} ({', '.join(filter(None, [count(node['gpus'], 'GPU'), node['model']]))})")
    for each in db.rows("FROM node_states WHERE node = $node ORDER BY from_rv", node=name):
        state = "Ready" if each["ready"] else "NotReady or gone"
        closed = "" if each["schedulable"] else ", closed to new pods"
        text = f"{state}, with {count(each['gpus'], 'GPU')}{closed}."
        if not story.moments or story.moments[-1][1] != text:
            story.moments.append((each["from_s"], text))
    for each in db.rows("FROM faults WHERE list_contains(targets, $node) AND confirmed_s IS NOT NULL", node=name):
        lost = db.rows("SELECT job FROM displaced WHERE fault = $id AND node = $node", id=each["id"], node=name)
        text = f"The fault {each['id']} hit it, and displaced {some(row['job'] for row in lost) or 'no job'}."
        story.causes.append(f"At {each['injected_s']:.1f} s: {text}")
        story.moments.append((each["injected_s"], text))
        story.moments += [(each["healed_s"], f"{each['id']} was healed.")] if each["healed_s"] is not None else []
    story.moments += [
        (each["t_s"], f"{each['gpu_uuid']}: {each['detail']}.")
        for each in db.rows("FROM gpu_events WHERE node = $node", node=name)
    ]
    held = db.rows("FROM _holdings WHERE node = $node ORDER BY to_s - from_s DESC", node=name)
    for each in held[: 4 * NAMED]:
        took = f"{each['job']} took {count(each['gpus'], 'GPU')}, for {lasting(each['to_s'] - each['from_s'])}."
        story.moments.append((each["from_s"], took))
    mean = sum(each["gpus"] * (each["to_s"] - each["from_s"]) for each in held) / ((db.end_s - db.start_s) or 1)
    shown = f" The {4 * NAMED} that stayed longest are shown." if len(held) > 4 * NAMED else ""
    story.closing.append(f"{count(len(held), 'pod')} held {mean:.1f} of its GPUs on average.{shown}")
    return story
