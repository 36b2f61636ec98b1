import pytest

from tests.judge.history import History


def test_waits_are_compared_in_the_traces_time_and_the_distortion_is_stated(tmp_path):
    history = History(tmp_path / "run")
    for name, start, site_s in (("a", 1, 0), ("b", 1, 30), ("c", 20, 600)):
        history.ran(name, start=start, until=start + 5, runtime_s=5, speedup=60, site_wait_s=site_s)
    history.ran("never-ran-there", start=50, until=50, runtime_s=0, speedup=60)
    history.waiting("unstarted", gpus=9, runtime_s=5, speedup=60, site_wait_s=7200)
    waits, distortion = history.judge().result.notes[:2]
    assert "4 jobs of work waited 30 s at the median and 2 h at p95 at the site" in waits
    assert "here 60 s at the median and 100 min at p95 or more, since 1 never started" in waits
    assert "adds about 60 s to each wait, and up to 20% to the GPU time: lower `speedup`" in distortion


@pytest.mark.parametrize(("site_s", "warned"), [(599, True), (601, False)])
def test_an_overhead_of_over_a_tenth_of_the_sites_wait_is_too_much(tmp_path, site_s, warned):
    history = History(tmp_path / "run")
    history.ran("a", start=1, until=51, runtime_s=50, speedup=60, site_wait_s=site_s)
    assert ("lower `speedup`" in history.judge().result.notes[1]) == warned


def test_a_run_with_no_history_says_nothing_of_one(tmp_path):
    history = History(tmp_path / "run")
    history.ran("a")
    assert history.sql("FROM history") == []
