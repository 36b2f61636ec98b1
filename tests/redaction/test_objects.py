"""What is kept of a cluster's objects."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.redaction.fields import kinds
from stormgpu.redaction.objects import allowed_part
from stormgpu.spec import shipped
from tests.secrets import MARK, annotations, container


def kept(kind, body):
    once = allowed_part(kind, json.dumps(body))
    assert allowed_part(kind, once) == once
    return json.loads(once)


def test_a_pod_keeps_what_it_asks_for_and_its_labels():
    asked = {"limits": {"nvidia.com/gpu": "2"}}
    volumes = [{"name": "code", "gitRepo": {"repository": f"https://me:{MARK}@git.test"}}]
    body = {
        "metadata": {"labels": {"team": "a"}, "annotations": annotations() | {"scheduling.k8s.io/group-name": "g"}},
        "spec": {"containers": [container("c") | {"resources": asked}], "volumes": volumes, "nodeName": None},
    }
    assert kept("Pod", body) == {
        "metadata": {"labels": {"team": "a"}, "annotations": {"scheduling.k8s.io/group-name": "g"}},
        "spec": {"containers": [{"name": "c", "resources": asked}], "volumes": [{"name": "code"}], "nodeName": None},
    }


def test_of_an_unknown_kind_only_the_metadata_is_kept():
    assert kept("Secret", {"metadata": {"name": "s"}, "data": {"key": MARK}}) == {"metadata": {"name": "s"}}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.data(), st.sampled_from(sorted(kinds())), st.from_regex(r"new[A-Z][a-z]{1,8}", fullmatch=True))
def test_a_field_that_a_later_version_adds_is_left_out(data, kind, name):
    fields, body = kinds()[kind], {}
    part = body
    while fields.nested and data.draw(st.booleans()):
        step = data.draw(st.sampled_from(sorted(fields.nested)))
        fields, part = fields.nested[step], part.setdefault(step, {})
    part[name] = data.draw(st.sampled_from([MARK, [MARK], {"name": MARK}]))
    assert MARK not in str(kept(kind, body))


@pytest.mark.parametrize(
    ("kind", "reason", "stays"),
    [
        ("PodScheduled", "Unschedulable", True),
        ("PodScheduled", "SchedulerError", False),
        ("Ready", "ContainersNotReady", False),
        ("Evicted", "Preempted", True),
        ("Finished", "Failed", False),
    ],
)
def test_only_a_schedulers_own_words_stay_in_a_condition(kind, reason, stays):
    body = {"status": {"conditions": [{"type": kind, "reason": reason, "message": "words"}]}}
    assert ("words" in str(kept("Workload", body))) == ("words" in str(kept("Pod", body))) == stays


QUOTA = (
    'Error creating: pods "a-x1" is forbidden: exceeded quota: gpus, requested: requests.nvidia.com/gpu=2, '
    "used: requests.nvidia.com/gpu=8, limited: requests.nvidia.com/gpu=8"
)


@pytest.mark.parametrize(
    ("reason", "message", "left"),
    [
        ("FailedPreStopHook", f"hook ([logout {MARK}]) failed", None),
        ("FailedScheduling", "0/4 nodes are available", "0/4 nodes are available"),
        (
            "FailedScheduling",
            f'Post "https://me:{MARK}@x.test/f?k={MARK}": EOF',
            'Post "https://x.test/f?[redacted]": EOF',
        ),
        ("FailedCreate", QUOTA, QUOTA),
        (
            "FailedCreate",
            f'Error creating: Pod "a" is invalid: spec.containers[0].env[0].name: Invalid value: "{MARK}"',
            'Error creating: Pod "a" is invalid: [redacted]',
        ),
        (
            "FailedCreate",
            f'Error creating: admission webhook "guard.test" denied the request: KEY={MARK} is not allowed',
            'Error creating: admission webhook "guard.test" denied the request: [redacted]',
        ),
    ],
)
def test_an_event_keeps_only_what_is_known_to_be_safe(reason, message, left):
    assert (
        kept("Event", {"reason": reason, "message": message, "involvedObject": {"kind": "Pod"}}).get("message") == left
    )


def test_what_others_say_is_left_out_even_where_a_scheduler_passes_it_on():
    evicted = {"type": "Evicted", "message": f'Evicted due to AdmissionCheck in Retry state: "scan" ({MARK})'}
    checks = [{"name": "scan", "message": MARK}, {"name": "storm-abc123-scan", "message": "ours"}]
    left = str(kept("Workload", {"status": {"conditions": [evicted], "admissionChecks": checks}}))
    assert MARK not in left and "ours" in left and "Retry state" in left
    assert "message" not in kept("Event", {"reason": "Pending", "message": MARK, "involvedObject": {"kind": "Backup"}})


def test_every_field_that_the_shipped_sql_parses_is_kept():
    def names(fields):
        return {*fields.plain, *fields.nested}.union(*map(names, fields.nested.values()))

    parsed = set()
    for file in shipped.MODEL.parent.rglob("*.sql"):
        for shape in re.findall(
            r"from_json\((?:object|spec\b|CASE|arg_max)[^{]*(\{.*?\})'\)", file.read_text(), re.DOTALL
        ):
            parsed |= set(re.findall(r'"([^"]+)":', shape)) if '"fault"' not in shape else set()
    whole = {"string", "int", "stormgpu.io/tenant", "stormgpu.io/job", "stormgpu.io/service"}
    assert len(parsed) > 150
    assert parsed - whole - set().union(*map(names, kinds().values())) == set()
