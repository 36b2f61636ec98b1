"""Whether jobs start as fast after the faults as before them."""

import pytest

from tests.judge.history import check


class TestThroughputRecovers:
    def judge(self, h, started, waiting, *limits, until=30):
        """One job a second before the fault; `started` and `waiting` are those offered in the 10 s after it."""
        for second in range(20):
            h.ran(f"before{second}", second, until=second + 0.5)
        h.fault("node-drain", "n1", 20, until)
        for second in range(30, 30 + started):
            h.ran(f"after{second}", second, until=second + 0.5)
        for index in range(waiting):
            h.waiting(f"waiting{index}", 25, gpus=16)
        return h.judge(*(check("throughput_recovers", min=limit) for limit in limits))

    def test_it_compares_the_rate_after_with_the_rate_before(self, h):
        results = self.judge(h, 5, 10, 0.5, 0.6)
        assert results.of("throughput_recovers") == [("pass", 0.5), ("fail", 0.5)]
        assert results["throughput_recovers-2"].rows == [{"from_s": 30, "to_s": 40, "started": 5, "expected": 10}]

    def test_the_rates_are_those_just_before_the_fault_and_just_after_it_whatever_operators_do_later(self, h):
        for second in (0, 10, 11, 12, 13, 14, 15, 16, 17, 30, 31, 45, 46):
            h.ran(f"at{second}", second, until=second + 0.5)
        for index in range(3):
            h.ran(f"late{index}", 25, start=50)
        h.ran("in-the-last-moment", 39)
        h.fault("node-drain", "n1", 20, 30)
        h.fault("quota-change", "a", 60, 60)
        result = h.only("throughput_recovers", min=0.9)
        # Eight started in the 10 s before, but only six were there to start in the 10 s after.
        assert result.rows == [{"from_s": 30, "to_s": 40, "started": 3, "expected": 6}]

    def test_the_rate_before_leaves_out_the_filling_of_an_empty_cluster(self, h):
        for index, second in enumerate([0] * 8 + [10, 12, 14, 16, 18] + [30, 32, 34, 36, 38]):
            h.ran(f"x{index}", min(second, 25), start=second, until=second + 0.5)
        for index in range(3):
            h.waiting(f"waiting{index}", 25, gpus=16)
        h.fault("node-drain", "n1", 20, 30)
        assert h.only("throughput_recovers", min=1).measured == 1

    def test_with_no_job_to_start_there_is_no_share(self, h):
        assert self.judge(h, 0, 0, 0.5).of("throughput_recovers") == [("inconclusive", None)]

    def test_less_load_is_not_less_throughput(self, h):
        assert self.judge(h, 3, 0, 1).of("throughput_recovers") == [("pass", 1)]

    @pytest.mark.parametrize(("waiting", "until"), [(1, 30), (10, 95), (10, 200)])
    def test_too_little_load_or_time_after_the_fault_says_nothing(self, h, waiting, until):
        assert self.judge(h, 0, waiting, 0.5, until=until)["throughput_recovers"].verdict == "inconclusive"
