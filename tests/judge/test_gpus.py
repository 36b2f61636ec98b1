"""The checks that read what the devices said."""

import pytest

from tests.judge.history import History, check, column
from tests.judge.telemetry import Sampled

IDLE = check("idle_gpus", max=20)


@pytest.fixture
def h(tmp_path):
    return Sampled(tmp_path / "run", nodes={"n0": 2})


@pytest.mark.parametrize(("idle_until", "verdict"), [(10, "pass"), (31, "pass"), (32, "fail")])
def test_a_held_gpu_may_idle_only_so_long_and_a_free_one_for_ever(h, idle_until, verdict):
    [pod] = h.ran("x", 10).pods
    h.samples(0, (0, idle_until, 0), (idle_until, 100, 90, pod))
    h.samples(1, (0, 100, 0))
    result = h.judge(IDLE)["idle_gpus"]
    assert (result.verdict, result.measured) == (verdict, max(0, idle_until - 11))
    assert column(result, "job", "idle_gpus") == [("x", 1)] * (verdict == "fail")


@pytest.mark.parametrize(("named", "job"), [(True, "lazy"), (False, "busy or lazy")])
def test_a_busy_neighbour_hides_no_idle_gpu(h, named, job):
    [busy], _ = h.ran("busy", 1).pods, h.ran("lazy", 1)
    h.samples(0, (0, 100, 90, *[busy] * named))
    h.samples(1, (0, 100, 0))
    assert column(h.judge(IDLE)["idle_gpus"], "job") == [job]


def test_gpus_that_take_turns_are_not_idle(h):
    [pod] = h.ran("pipeline", 1, gpus=2).pods
    for gpu in (0, 1):
        h.samples(gpu, *((at, at + 10, 90 * ((at // 10 + gpu) % 2), pod) for at in range(0, 100, 10)))
    assert h.judge(IDLE)["idle_gpus"].verdict == "pass"


@pytest.mark.parametrize("other", [None, [(0, 100, None)]], ids=["unseen", "unsupported"])
def test_a_gpu_that_says_nothing_is_not_taken_for_idle_or_for_busy(h, other):
    h.ran("x", 1)
    h.samples(0, (0, 100, 0))
    h.samples(1, *other or ())
    assert h.judge(IDLE)["idle_gpus"].verdict == "inconclusive"


def test_a_hole_in_the_samples_is_not_idleness(h):
    [pod] = h.ran("x", 1, gpus=2).pods
    for gpu in (0, 1):
        h.samples(gpu, (0, 10, 0), (60, 70, 0), (70, 100, 90, pod))
    result = h.judge(IDLE)["idle_gpus"]
    assert (result.measured, result.verdict) == (9, "inconclusive")


def test_a_call_that_fails_now_and_then_hides_no_idleness(h):
    h.ran("x", 1, gpus=2)
    for gpu in (0, 1):
        h.samples(gpu, *((at, at + 1, 0 if at % 10 else None) for at in range(1, 100)))
    assert h.judge(IDLE)["idle_gpus"].verdict == "fail"


def test_a_daemon_beside_the_holder_is_no_thief(h):
    [holder], [daemon] = h.ran("holder", 1).pods, h.ran("mps", 1, gpus=0).pods
    h.samples(0, (1, 100, 90, daemon, holder))
    h.samples(1, (1, 100, 0))
    assert h.judge(IDLE).not_passed() == {}


@pytest.mark.parametrize(("until", "verdict"), [(15, "pass"), (45, "inconclusive"), (60, "fail")])
def test_dcgm_may_repeat_an_old_reading(h, until, verdict):
    h.ran("x", 1, gpus=2)
    for gpu in (0, 1):
        h.samples(gpu, (0, until, 0), (until, 100, 90), source="dcgm")
    assert h.judge(IDLE)["idle_gpus"].verdict == verdict


def test_without_samples_they_are_left_out_unless_named(h, tmp_path):
    h.ran("x", 1)
    h.samples(0, (0, 100, 90), source="simulated")
    h.samples(1, (0, 100, 90), source="simulated")
    assert not {"gpu_errors", "unaccounted_gpu_use", "idle_gpus"} & h.judge().keys()
    empty = History(tmp_path / "empty")
    empty.ran("x", 1)
    names = "idle_gpus", "unaccounted_gpu_use", "gpu_errors"
    assert empty.judge(*map(check, names)).not_passed() == dict.fromkeys(names, "inconclusive")


@pytest.mark.parametrize(("until", "verdict"), [(50, "pass"), (58, "pass"), (59, "fail")])
def test_work_may_outlast_its_pod_only_briefly(h, until, verdict):
    h.ran("x", 1, until=50)
    h.samples(0, (1, until, 90), (until, 100, 0))
    assert h.judge()["unaccounted_gpu_use"].verdict == verdict


def test_a_pod_that_asked_for_no_gpu_is_named_though_another_holds_one(h):
    h.ran("holder", 1)
    [thief] = h.ran("thief", 1, gpus=0).pods
    h.samples(0, (10, 50, 90, thief))
    assert column(h.judge()["unaccounted_gpu_use"], "pod", "gpus_used", "gpus_held") == [("storm-a/thief-0", 1, 0)]


@pytest.mark.parametrize(
    ("kind", "code", "verdict"),
    [
        ("xid", 79, "fail"),
        ("lost", None, "fail"),
        ("xid", 31, "pass"),
        ("earlier-xid", 79, "pass"),
        ("no-xids", None, "inconclusive"),
    ],
)
def test_which_events_are_gpu_errors(h, kind, code, verdict):
    h.ran("x", 1)
    h.samples(0, (0, 5, 0))
    h.event(3, kind, code)
    assert h.judge()["gpu_errors"].verdict == verdict


@pytest.mark.parametrize(("later", "verdict"), [(4, "pass"), (5, "fail")])
def test_only_new_ecc_errors_count(h, later, verdict):
    h.ran("x", 1)
    h.samples(0, (0, 5, 0), ecc_uncorrected=4)
    h.samples(0, (5, 9, 0), ecc_uncorrected=later)
    assert h.judge()["gpu_errors"].verdict == verdict


HEALTHY = {"last_xid": 0, "remapped_rows": 1, "remap_failed": False}


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ({}, {}, "pass"),
        ({}, {"last_xid": 31}, "pass"),
        ({}, {"last_xid": 45, "remapped_rows": 2}, "fail"),
        ({"last_xid": 48}, {"last_xid": 48, "remapped_rows": 2}, "fail"),
        ({}, {"remap_failed": True}, "fail"),
        ({}, {"last_xid": 45}, "inconclusive"),
        ({"last_xid": 48}, {"last_xid": 48}, "inconclusive"),
        ({}, {"utilization": None}, "inconclusive"),
        ({"last_xid": None}, {"last_xid": None}, "inconclusive"),
        ({"remapped_rows": None}, {"remapped_rows": None}, "inconclusive"),
        ({"remapped_rows": None, "ecc_uncorrected": 0}, {"remapped_rows": None, "ecc_uncorrected": 0}, "pass"),
    ],
)
def test_an_exporter_passes_only_a_gpu_whose_health_it_showed(h, before, after, verdict):
    h.samples(0, (0, 10, 50), source="dcgm", **HEALTHY | before)
    h.samples(0, (10, 20, 50), source="dcgm", **HEALTHY | after)
    assert h.only("gpu_errors").verdict == verdict


@pytest.mark.parametrize(("agent", "verdict"), [(False, "inconclusive"), (True, "pass")])
def test_a_gpu_that_drops_out_of_its_exporter_is_in_doubt_unless_an_agent_has_it(h, agent, verdict):
    h.samples(0, (0, 20, 50), source="dcgm", **HEALTHY)
    h.samples(1, (0, 10, 50), source="dcgm", **HEALTHY)
    h.samples(1, *[(0, 20, 50)] * agent)
    assert h.only("gpu_errors").verdict == verdict


def test_a_gap_in_the_samples_touches_only_these_checks(h):
    h.ran("x", 1)
    h.samples(0, (0, 5, 0))
    h.rows["gaps"].append(("GpuSample", 5, 100, "no GPU samples", False, None))
    assert set(h.judge().not_passed()) == {"capture_complete", "gpu_errors", "unaccounted_gpu_use"}


def test_throttle_reasons_are_words(h):
    h.samples(0, (0, 1, 0), throttle_mask=0x44)
    h.samples(0, (1, 2, 0), throttle_mask=0)
    h.samples(0, (2, 3, 0))
    assert h.sql("SELECT throttle_reasons FROM gpu_samples ORDER BY t_s") == [
        (["power cap", "hardware thermal"],),
        ([],),
        (None,),
    ]
