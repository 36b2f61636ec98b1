"""A profile with all that its recording gives."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.judge.database import open_database
from stormgpu.judge.replay.jobs import Jobs
from stormgpu.judge.replay.nodes import pools
from stormgpu.judge.replay.queues import Queues
from stormgpu.judge.replay.recording import Recording
from stormgpu.judge.window import Window, clock, span
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Manifest
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import Load


def recordings(profile: Profile) -> list[Load]:
    return [load for load in profile.load if load.trace and Path(load.trace).is_dir()]


def scheduler_of(profile: Profile) -> str | None:
    """That of its recording, unless it names one itself."""
    found = recordings(profile)
    return _manifest(found[0]).scheduler if found and "scheduler" not in profile.written else None


def _manifest(load: Load) -> Manifest:
    manifest = RunDir(Path(str(load.trace))).read_manifest()
    if not manifest.recording:
        raise InputError(
            f"{load.trace} is a run, and only a recording can be a trace", "Run its profile again instead."
        )
    return manifest


def resolved(profile: Profile) -> Profile:
    """With all that its recording gives. Whatever the profile itself says comes first."""
    found = recordings(profile)
    if found[1:]:
        raise InputError(
            f"{profile.origin('load', profile.load.index(found[1]))}: a profile replays only one recording"
        )
    if not found:
        return profile
    [load] = found
    if load.columns or load.sample:
        raise InputError(f"{profile.origin('load', profile.load.index(load))}: `columns` and `sample` are for files")
    until_s = span(_manifest(load), Window(load.since, load.until)).to_s
    # What came after the window still tells how long its jobs ran.
    with open_database(Path(str(load.trace)), Window(load.since)) as db:
        return _replayed(Recording(db, until_s, load, profile))


def _replayed(recording: Recording) -> Profile:
    db, profile, load = recording.db, recording.profile, recording.load
    queues, jobs = Queues(recording), Jobs(recording)
    if not jobs.recorded:
        raise InputError(f"{load.trace}: no job wanted a GPU in that time")
    nodes = list(pools(recording, jobs.recorded, jobs.asked + msgspec.json.encode(queues.restored).decode()))
    templates = jobs.templates()
    fields = queues.fields(templates, sum(each.count * each.gpus for each in nodes))
    ends = clock(db.manifest, db.start_s), clock(db.manifest, recording.until_s)
    notes = [f"replays {len(templates):,} jobs from {ends[0]} to {ends[1]}", *recording.notes, *_losses(recording)]
    replayed = replace(load, recorded=templates, recorded_kinds=[body for _, body in jobs.kinds.values()], notes=notes)
    return replace(
        profile,
        nodes=nodes if recording.same_nodes else profile.nodes,
        gpu=recording.gpu,
        priorities=jobs.priorities | profile.priorities,
        load=[replayed if each is load else each for each in profile.load],
        lasts_s=load.start_s + jobs.head_s + (recording.until_s - db.start_s) / load.speedup,
        **fields,
    )


def _losses(recording: Recording) -> Iterator[str]:
    [gaps] = recording.db.rows("SELECT count(DISTINCT from_s) AS count FROM gaps WHERE kind IN ('Pod', 'Job')")
    if gaps["count"]:
        yield f"the recording has {gaps['count']} gaps, in which jobs may have come and gone unseen"
    if recording.scheduler.traits.has_queue:
        [left] = recording.rows("unqueued")
        if left["jobs"]:
            yield f"{left['jobs']:,} of its jobs went through no queue, and here they must"
        if left["quotas"]:
            yield f"the ResourceQuotas on GPUs in {', '.join(left['quotas'])} are not restored"
