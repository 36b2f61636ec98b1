"""Priorities, tenants, cohorts, admission checks, and kube-scheduler's section."""

from typing import get_args

from stormgpu.spec import names, units
from stormgpu.spec import scalars as s
from stormgpu.spec.language.raw import Config
from stormgpu.spec.policies import (
    AdmissionCheck,
    Answer,
    Cohort,
    KubeSettings,
    Priority,
    Tenant,
)
from stormgpu.spec.shapes import Cursor, Either, Fields, Key, ListOf, MapOf, Mistakes, Record, Scalar, Shape, Then

_MOST_GPUS = 10**9
# Kubernetes keeps higher values for its own classes.
PRIORITY_VALUE = s.whole(-(2**31), 10**9)
_GPUS = s.whole(0, _MOST_GPUS)
_LIMIT = Scalar(
    "a number of GPUs or unlimited",
    lambda text: None if text.lower() == "unlimited" else units.whole(text, 0, _MOST_GPUS),
    {"anyOf": [_GPUS.json, {"const": "unlimited"}]},
)
_WEIGHT = Key(s.whole(1, 10**6), "Its share of the GPUs that several compete to borrow.")


def _listed(item: Shape) -> Shape:
    """Unlike `one_or_more`, it keeps repeats."""
    return Either(scalar=Then(item, lambda one, _: [one]), sequence=ListOf(item))


ANSWERS = _listed(s.word("answer", *get_args(Answer)))

PRIORITIES = MapOf(
    s.name(names.PRIORITY),
    Either(
        scalar=Then(PRIORITY_VALUE, lambda value, _: Priority(value=value)),
        mapping=Record(
            Priority,
            {
                "value": Key(PRIORITY_VALUE, "Higher goes first.", required=True),
                "preempts": Key(s.BOOLEAN, "Whether its jobs may evict lower ones."),
            },
        ),
    ),
)


def _tenant_rules(fields: Fields) -> Mistakes:
    for key in ("own_identity", "priorities"):
        if key in fields and fields.keys() & {"namespace", "priority_class"}:
            yield key, "applies only to a namespace and priorities that the run makes"
    if "queue" in fields:
        ours = ("quota", "borrow", "lend", "weight", "cohort", "order")
        yield from ((key, "the existing `queue` decides this; remove it") for key in ours if key in fields)
    elif "quota" not in fields:
        yield from (
            (key, "needs a `quota`: without one there is no limit") for key in ("borrow", "lend") if key in fields
        )
    elif (fields.get("lend") or 0) > fields["quota"]:
        yield "lend", "must be at most the `quota`"


TENANTS = MapOf(
    s.name(names.TENANT),
    Record(
        Tenant,
        {
            "quota": Key(_GPUS, "The tenant's own GPUs: a hard limit, unless it may borrow."),
            "borrow": Key(_LIMIT, "How many GPUs it may hold beyond its quota."),
            "lend": Key(_LIMIT, "How much of its quota others may use while it is idle."),
            "weight": _WEIGHT,
            "cohort": Key(s.reference(names.COHORT), "One of `cohorts`, within which it lends and borrows."),
            "order": Key(s.word("order", "best-effort", "strict"), "Strict: a job that must wait holds up the rest."),
            "namespace": Key(s.name(names.NAMESPACE), "With --context: an existing namespace to submit to."),
            "queue": Key(s.name(names.OBJECT), "With --context: an existing queue of the scheduler's."),
            "priority_class": Key(s.name(names.OBJECT), "With --context: an existing class, for all its jobs."),
            "own_identity": Key(s.BOOLEAN, "It submits as a service account with rights in its namespace only."),
            "priorities": Key(
                ListOf(s.reference(names.PRIORITY), may_be_empty=True), "The only priorities that it is granted."
            ),
        },
        _tenant_rules,
    ),
)


def _cohort_rules(fields: Fields) -> Mistakes:
    if "parent" not in fields:
        yield from ((key, "applies only with a `parent`") for key in ("borrow", "lend", "weight") if key in fields)


def _tree(cohorts: dict[str, Cohort], at: Cursor) -> dict[str, Cohort]:
    for name in cohorts:
        path = [name]
        while (parent := cohorts[path[-1]].parent) is not None:
            if parent in path:
                raise at.child(name).mistake(f"its parents form a circle: {', '.join([*path, parent])}")
            path.append(parent)
    return cohorts


_COHORT = Record(
    Cohort,
    {
        "parent": Key(s.reference(names.COHORT), "Another of `cohorts`."),
        "quota": Key(_GPUS, "GPUs that its members share, on top of their own."),
        "borrow": Key(_LIMIT, "How many GPUs its members together may borrow from outside."),
        "lend": Key(_LIMIT, "How many of its GPUs those outside may use."),
        "weight": _WEIGHT,
    },
    _cohort_rules,
)
COHORTS = Then(MapOf(s.name(names.COHORT), _COHORT), _tree)

ADMISSION_CHECKS = MapOf(
    s.name(names.ADMISSION_CHECK),
    Record(
        AdmissionCheck,
        {
            "answers": Key(ANSWERS, "Its answer to each reservation of a job; the last is repeated."),
            "delay": Key(s.DURATION, "How long it takes to answer.", "delay_s"),
            "revoke_after": Key(s.DURATION, "How long a `revoke` stays Ready.", "revoke_after_s"),
            "backoff": Key(s.WHOLE_SECONDS, "The wait before the first retry, which doubles.", "backoff_s"),
            "max_retries": Key(s.whole(0, 20), "One more retry than this is a rejection."),
            "resend": Key(_listed(s.DURATION), "Sends each Ready again this much later, blindly.", "resend_s"),
        },
    ),
)

KUBE = Record(
    KubeSettings,
    {
        "config": Key(
            Config(("clientConnection", "leaderElection", "extenders")), "More of a KubeSchedulerConfiguration."
        )
    },
)
