"""What each scheduler's folder of SQL declares about it."""

import msgspec


class Traits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """SQL reads these with `trait(name)`. None has a default, so a new scheduler must answer for each."""

    # The programs that bind pods, create them, and make a job's place in its queue.
    binder: str
    creator: str
    enqueuer: str | None
    # Other programs without which the binder places nothing, so that a fault of theirs hinders it too.
    assistants: list[str]
    # What its pods have as `schedulerName`, and what the names of its own scheduling gates start with.
    scheduler_name: str
    gate_prefix: str | None
    # Tenants have queues, which keep their quotas.
    has_queue: bool
    # Jobs are admitted by a layer of their own before their pods are placed.
    admits: bool
    # The status of its quotas says what is in use.
    reports_usage: bool
    # It charges quota as it admits a job, suspends jobs and gates bare pods.
    reserves_quota: bool
    # It binds all that a gang lacks, or nothing.
    binds_gangs: bool
    # It promises whole gangs only as it binds and preempts, and takes no more from one that loses a pod.
    leaves_broken_gangs: bool
    # Pods get their GPUs by claims.
    claims_gpus: bool
    # It stops evicting on a node once the preemptor fits there.
    spares_victims: bool
    # It puts back each victim that the preemptor can do without.
    reprieves_victims: bool


class Contract(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # The schedulers that are at work beneath it.
    builds_on: list[str]
    # The relations of the contract for which it has no file, since it has nothing to put in them.
    has_no: list[str]
    traits: Traits
    # By check, where the scheduler's makers promise what that holds it to.
    promises: dict[str, str]
