"""A pass is earned: what the experiment must have been for any verdict to stand."""

import json

import pytest

from stormgpu.errors import InputError
from stormgpu.judge import stored
from stormgpu.spec.catalog import catalog
from stormgpu.spec.profile import Check
from tests.judge.history import History, check, column, judged

OF_JOBS = ["jobs_accounted", "no_leaks", "no_rerun", "no_stuck_jobs", "no_unplanned_failure"]
WAIT = check("queue_wait", max=5)


def overcommit(h):
    h.ran("x", 1, gpus=8)
    h.ran("y", 2, gpus=8)


def events_file(path):
    return path / "capture/run/events/000000.arrows"


def test_a_clean_run_passes_and_leaves_out_what_has_no_subject(h):
    h.ran("x", 1, until=5)
    h.manifest["ended"] = "finished"
    results = h.judge()
    assert results.verdict == "pass"
    assert list(results) == ["capture_complete", "lab_healthy", "load_delivered", "gpu_overcommit", *OF_JOBS]
    assert all(each.examined for each in results.values())


def test_no_check_passes_an_empty_run(tmp_path):
    named = [check(name, **dict.fromkeys(kind.limits[:1], 1)) for name, kind in catalog().items()]
    results = History(tmp_path / "run", nodes={}).judge(*named)
    assert results.not_passed() == dict.fromkeys(catalog(), "inconclusive")
    assert results.verdict == "inconclusive"


def test_no_threshold_or_invariant_passes_a_healthy_lab_without_jobs(h):
    h.fault("controller-kill", "kube-scheduler-0", 10, 12)
    kinds = [kind for kind in catalog().values() if kind.role in ("invariant", "threshold")]
    results = h.judge(*(check(kind.name, **dict.fromkeys(kind.limits[:1], 1)) for kind in kinds))
    assert {results[kind.name].verdict for kind in kinds} == {"inconclusive"}


def test_an_invariant_that_is_not_promised_is_left_out(h):
    overcommit(h)
    h.manifest["promises"] = []
    assert "gpu_overcommit" not in h.judge()


@pytest.mark.parametrize(
    ("kind", "touched"),
    [
        ("Lease", []),
        ("ResourceQuota", ["quota_respected", "no_leaks", "no_stuck_jobs"]),
        ("Job", [*OF_JOBS, "queue_wait"]),
        ("Node", ["gpu_overcommit", "lab_healthy", "no_leaks", "no_stuck_jobs"]),
        ("Pod", ["gpu_overcommit", *OF_JOBS, "quota_respected", "queue_wait"]),
    ],
)
def test_a_gap_touches_only_checks_that_read_its_kind(h, kind, touched):
    h.quota(8)
    h.ran("x", 1, until=5)
    h.gap(kind, 20, 30)
    h.manifest["ended"] = "finished"
    results = h.judge(WAIT)
    assert results.not_passed() == dict.fromkeys(["capture_complete", *touched], "inconclusive")
    assert column(results["capture_complete"], "kind", "from_s", "to_s") == [(kind, 20, 30)]
    assert results.verdict == "inconclusive"


def test_a_gap_after_the_end_touches_nothing(h):
    h.ran("x", 1, until=5)
    h.rows["gaps"].append(("Pod", 101, 105, "stormgpu itself was stalled", False, None))
    assert h.judge().verdict == "pass"


def test_a_wait_that_a_gap_made_look_long_does_not_fail(h):
    h.ran("x", 1, start=3)
    h.gap("Pod", 2, 30)
    assert h.judge(WAIT)["queue_wait"].verdict == "inconclusive"


def test_undelivered_load_leaves_no_pass(h):
    h.ran("x", 1, until=5)
    h.job("unsent", 2, sent=False)
    h.job("lost", 3, sent=False).request(3, "unknown", None, "timed out")
    h.job("denied", 4, sent=False).request(4, "refused", 403, "forbidden")
    h.job("mute", 5, kind="Pod", sent=False).request(5, "refused", None, None)
    results = h.judge(WAIT)
    assert column(results["load_delivered"], "job", "state") == [
        ("unsent", "unsent"),
        ("lost", "unknown"),
        ("denied", "refused"),
        ("mute", "refused"),
    ]
    assert (results["queue_wait"].verdict, results["queue_wait"].reason) == (
        "inconclusive",
        "the load was not delivered",
    )
    assert results.verdict == "inconclusive"


def test_load_is_delivered_by_a_retry_by_being_seen_or_by_a_refusal_of_quota(h):
    h.job("retried", 1, sent=False).request(1, "refused", 429).request(3).appear(3).pod(3).run(3)
    h.job("seen", 1, sent=False).request(1, "unknown", 500).appear(2).pod(2).run(2)
    h.job("over", 1, kind="Pod", sent=False).request(1, "unknown", 500).request(2, "refused", 403, "exceeded quota")
    assert h.judge().verdict == "pass"


def test_a_lab_that_breaks_by_itself_is_inconclusive(h):
    h.ran("x", 1, start=50)
    h.nodes["n0"].down(10).up(20)
    h.fault("node-drain", "n0", 5, 30)
    h.fault("node-loss", "n1", 5, 30)
    h.rows["exits"].append((40, "kube-scheduler", "kube-scheduler-0", 1))
    results = h.judge(WAIT)
    assert column(results["lab_healthy"], "what", "t_s") == [("n0", 10), ("kube-scheduler-0", 40)]
    assert (results["queue_wait"].reason, results.verdict) == ("the cluster broke by itself", "inconclusive")


def test_what_a_fault_breaks_is_not_held_against_the_lab(h):
    h.ran("x", 1, until=2)
    h.fault("partition", "n1", 5, 10)
    h.nodes["n1"].down(11).up(12)
    h.fault("controller-kill", "apiserver-0", 30, 35)
    h.rows["exits"] += [(30, "apiserver", "apiserver-0", -9), (36, "kube-scheduler", "kube-scheduler-0", 1)]
    h.rows["exits"].append((101, "etcd", "etcd-0", 0))
    assert h.judge().not_passed() == {}


def test_a_fault_that_did_not_land_touches_the_checks_that_rest_on_it(h):
    h.ran("x", 1, until=50)
    h.fault("pod-kill", "other", 5, 5)
    h.missed_fault("partition", "n1", 10, 12)
    h.fault("node-drain", "n1", 20, 22, steps=())
    h.fault("node-flap", "n1", 30, 32, steps=("injected", "confirmed", "healed"))
    results = h.judge(
        WAIT,
        check("queue_wait", max=5, phase="before"),
        check("work_lost", max=1),
        check("work_lost", max=1, fault="pod-kill"),
    )
    assert column(results["faults_landed"], "fault", "problem") == [
        ("partition-2", "no effect was observed"),
        ("node-drain-3", "it was never injected"),
        ("node-flap-4", "it was healed, but its targets were not seen to be well again"),
    ]
    touched = ["faults_landed", "no_leaks", "no_stuck_jobs", "queue_wait-2", "work_lost"]
    assert results.not_passed() == dict.fromkeys(touched, "inconclusive")


def test_a_fault_that_lasts_for_ever_has_landed(h):
    h.ran("x", 1, until=2)
    h.fault("node-loss", "n1", 10, steps=("injected", "confirmed", "healed"))
    h.nodes["n1"].down(16)
    assert h.judge().not_passed() == {}


@pytest.mark.parametrize(
    "ending",
    [
        {"ended": None, "end_s": None},
        {"ended": "error", "error": "the disk is full"},
        {"ended": "error", "started_at": None, "end_s": None},
    ],
)
def test_a_run_that_was_cut_short_passes_nothing_about_the_scheduler(h, ending):
    h.ran("x", 1, until=5)
    h.manifest |= ending
    results = h.judge(WAIT)
    assert set(results) - set(results.not_passed()) == {"load_delivered"}
    assert results.verdict == "inconclusive"


def test_an_interrupted_run_does_not_pass(h):
    h.ran("x", 1, until=5)
    h.manifest["ended"] = "interrupted"
    assert h.judge().not_passed() == {"capture_complete": "inconclusive"}


def test_a_timeout_alone_is_no_failure(h):
    h.ran("x", 1)
    h.manifest["ended"] = "timeout"
    assert h.judge().verdict == "pass"


def test_a_killed_run_is_judged_as_far_as_it_goes(h):
    overcommit(h)
    h.ran("later", 50, until=60, node="n1")
    h.manifest |= {"ended": None, "end_s": None}
    file = events_file(h.save())
    file.write_bytes(file.read_bytes()[:-100])
    results = judged(h.path)
    assert (results["gpu_overcommit"].verdict, results.verdict, results.result.ended) == ("fail", "fail", "killed")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: events_file(path).write_bytes(events_file(path).read_bytes()[:-100]),
        lambda path: events_file(path).write_bytes(b"not Arrow"),
        lambda path: (path / "capture/run/gaps/000000.arrows").unlink(),
        lambda path: (path / "plan/jobs/000000.arrows").unlink(),
    ],
    ids=["truncated", "overwritten", "gaps deleted", "plan deleted"],
)
def test_damaged_files_never_pass(h, damage):
    h.ran("x", 1, until=5)
    h.rows["gaps"].append(("Pod", 101, 105, "stormgpu itself was stalled", False, None))
    damage(h.save())
    results = judged(h.path)
    assert results.verdict == "inconclusive"
    assert "files are damaged" in results["capture_complete"].rows[0]["reason"]


def test_a_hole_in_the_files_causes_no_false_overcommit(tmp_path):
    whole, holed = History(tmp_path / "whole"), History(tmp_path / "holed")
    for h, until in ((whole, 2), (holed, None)):
        h.ran("x", 1, until=until, gpus=8)
        h.ran("y", 3, gpus=8)
    (holed.save() / "manifest.json").write_bytes((whole.save() / "manifest.json").read_bytes())
    assert judged(holed.path)["gpu_overcommit"].verdict == "inconclusive"


def test_a_capture_too_large_to_keep_in_memory_is_judged_alike(h, monkeypatch):
    overcommit(h)
    kept = h.judge()
    monkeypatch.setattr(stored, "_PLAIN_BYTES", 100)
    assert judged(h.path) == kept


def test_an_object_that_is_not_json_is_reported_as_damage(h, monkeypatch):
    monkeypatch.setattr("stormgpu.redaction.redactor.allowed_part", lambda kind, whole: whole)
    monkeypatch.setattr(h, "_events", lambda: [(0, "Pod", "ADDED", "a", "x", "uid", "1", False, '{"spec":', "")])
    with pytest.raises(InputError, match="is damaged"):
        h.judge()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "has format 99"),
        ({"scheduler": "yarn"}, "yarn, which this"),
        ({"seed": "x"}, "is damaged"),
        ({"started_at": 1e300}, "is damaged"),
    ],
)
def test_a_manifest_that_cannot_be_judged_is_explained(h, change, message):
    file = h.save() / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        judged(h.path)


def test_a_check_from_a_newer_version_is_explained(h):
    with pytest.raises(InputError, match="asks for telepathy"):
        h.judge(Check(name="telepathy"))


@pytest.mark.parametrize("name", [".", "missing"])
def test_a_folder_that_is_no_run_is_explained(tmp_path, name):
    with pytest.raises(InputError, match="is not a run directory"):
        judged(tmp_path / name)


@pytest.mark.parametrize(("busy", "said"), [(0.97, True), (0.5, False), (None, False)])
def test_a_saturated_machine_is_pointed_out(h, busy, said):
    h.manifest["cpu_busy"] = busy
    assert any("97% busy" in note for note in h.judge().result.notes) is said
