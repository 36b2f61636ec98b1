"""Shares and partitions of a GPU."""

import pytest

from tests.judge.history import Thing, column, outcome
from tests.judge.queues import DRIVER


def share(kai, name, at, fraction, group=None, node="n0"):
    job = kai.job(name, at, gpus=0, gpu_share=fraction)
    pod = job.pod().patch(at, metadata={"annotations": {"gpu-fraction": str(fraction)}})
    return pod.patch(at, metadata={"labels": {"runai-gpu-group": group}}).run(at, node) if group else pod


@pytest.mark.parametrize(("second", "found"), [(0.4, "kept"), (0.41, "fail")])
def test_shares_of_one_gpu_come_to_one_at_most(kai, second, found):
    share(kai, "a", 1, 0.6, "g")
    share(kai, "b", 2, second, "g")
    share(kai, "elsewhere", 2, 0.9, "h")
    result = kai.only("gpu_parts_fit")
    assert (outcome(result), result.examined) == (found, 3)
    assert column(result, "job", "gpu") == [("b", "g")] * (found == "fail")


def test_a_share_that_has_ended_makes_room(kai):
    share(kai, "a", 1, 0.6, "g").exit(5)
    share(kai, "b", 5, 0.6, "g")
    assert outcome(kai.only("gpu_parts_fit")) == "kept"


def test_with_no_part_it_is_left_out(kai):
    kai.queue("a", 8)
    kai.ran("whole")
    assert "gpu_parts_fit" not in kai.judge()


@pytest.mark.parametrize(("wanted", "found"), [(0.4, "fail"), (0.5, "excused")])
def test_a_share_is_stuck_only_if_one_gpu_has_room_for_it(kai, wanted, found):
    kai.queue("a", 99)
    kai.ran("hog", gpus=8, node="n1")
    for index in range(8):
        share(kai, f"s{index}", 1, 0.6, f"g{index}")
    share(kai, "waits", 2, wanted).unschedulable(2)
    assert outcome(kai.only("no_stuck_jobs")) == found


def test_shares_and_mig_devices_count_against_a_queue(kai):
    kai.queue("a", 3, 3)
    share(kai, "half", 1, 0.5, "g")
    kai.ran("mig", 2, gpus=0, requests={"nvidia.com/mig-2g.20gb": 1})
    share(kai, "over", 3, 0.6, "h")
    assert column(kai.only("quota_respected"), "charged", "total") == [("over-0", pytest.approx(3.1))]


def counters(*numbers):
    return {f"slice-{each}": {"value": "1"} for each in numbers}


def claim(d, at, name, device, **more):
    status = {"allocation": {"devices": {"results": [{"driver": DRIVER, "pool": "p", "device": device, **more}]}}}
    return Thing(d, at, "ResourceClaim", "storm-a", name, status=status)


@pytest.mark.parametrize(("device", "found"), [("right", "kept"), ("middle", "fail"), ("gpu", "fail")])
def test_partitions_may_not_overlap(d, device, found):
    places = {"gpu": (0, 1, 2, 3), "left": (0, 1), "middle": (1, 2), "right": (2, 3)}
    devices = [
        {
            "name": name,
            "attributes": {"type": {"string": "gpu" if name == "gpu" else "mig"}},
            "consumesCounters": [{"counterSet": "gpu", "counters": counters(*taken)}],
        }
        for name, taken in places.items()
    ]
    spec = {"driver": DRIVER, "pool": {"name": "p"}}
    shared = [{"name": "gpu", "counters": counters(0, 1, 2, 3)}]
    Thing(d, 0, "ResourceSlice", None, "counters", spec=spec | {"sharedCounters": shared})
    Thing(d, 0, "ResourceSlice", None, "devices", spec=spec | {"devices": devices})
    claim(d, 1, "first", "left")
    claim(d, 2, "second", device)
    assert outcome(d.only("gpu_parts_fit")) == found


@pytest.mark.parametrize(("memory", "found"), [("30Gi", "kept"), ("31Gi", "fail")])
def test_claims_share_no_more_than_a_devices_capacity(d, memory, found):
    device = {"name": "gpu", "allowMultipleAllocations": True, "capacity": {"memory": {"value": "80Gi"}}}
    Thing(d, 0, "ResourceSlice", None, "s", spec={"driver": DRIVER, "pool": {"name": "p"}, "devices": [device]})
    claim(d, 1, "first", "gpu", shareID="1", consumedCapacity={"memory": "50Gi"})
    claim(d, 2, "second", "gpu", shareID="2", consumedCapacity={"memory": memory})
    claim(d, 3, "watcher", "gpu", adminAccess=True)
    assert outcome(d.only("gpu_parts_fit")) == found


def test_shares_that_were_planned_and_never_held_are_no_pass(kai):
    kai.queue("a", 0, 0)
    kai.job("half", gpus=0, gpu_share=0.5).pod().unschedulable(0)
    assert kai.judge()["gpu_parts_fit"].verdict == "inconclusive"
