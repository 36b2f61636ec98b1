"""The edges of what is known: a window's start and end, the end of a run, and gaps."""

import pytest

from tests.judge.history import Thing
from tests.judge.night import Night

VOLCANO = "batch.volcano.sh"
EVENTS = "SELECT name, t_s, listed FROM events WHERE kind <> 'Node' ORDER BY ALL"
GAPS = "SELECT kind, from_s, to_s FROM gaps ORDER BY ALL"


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path / "night")


def unheard(history, kind, since, until, *, relisted=True, group=None):
    history.rows["gaps"].append((kind, since, until, "the recorder was down", relisted, group))


class TestWindows:
    def test_one_opens_with_what_then_existed_and_holds_only_its_own_events(self, night):
        night.pod(0, "stays").gone(70)
        night.pod(5, "left").gone(10)
        night.thing(5, "Event", "old-news")
        night.pod(30, "comes")
        night.pod(70, "too-late")
        assert night.between(20, 60, EVENTS) == [("comes", 30, False), ("stays", 20, True)]
        assert night.between(None, 4, EVENTS) == [("stays", 0, True)]

    def test_it_does_not_open_with_what_an_earlier_list_of_that_kind_no_longer_showed(self, night):
        night.thing(1, "Job", "vanished").gone(12)
        night.thing(1, "Job", "relisted")
        night.thing(1, "Job", "of-another-group", group=VOLCANO)
        night.gap("Job", 10, 15)
        night.thing(1, "ResourceQuota", "of-another-kind")
        night.gap("Pod", 10, 15)
        night.thing(1, "Lease", "vanishes-later").gone(35)
        unheard(night, "Lease", 10, 15, relisted=False)
        night.gap("Lease", 30, 40)
        assert [name for name, *_ in night.between(20, 60, EVENTS)] == [
            "of-another-group",
            "of-another-kind",
            "relisted",
            "vanishes-later",
        ]

    def test_it_has_the_gaps_that_reach_into_it(self, night):
        for since, until in ((5, 10), (15, 25), (55, 65), (70, 80)):
            night.gap("Pod", since, until)
        assert night.between(20, 60, GAPS) == [("Pod", 15, 25), ("Pod", 55, 65)]

    def test_without_one_even_a_gap_that_ended_as_the_clock_began_is_known(self, h):
        unheard(h, "Pod", 0, 0, relisted=False)
        assert h.sql(GAPS) == [("Pod", 0, 0)]


class TestVanishing:
    def test_a_job_was_deleted_by_the_first_list_of_its_kind_that_lacks_it(self, tmp_path):
        night = Night(tmp_path / "night", "volcano")
        night.thing(20, "Job", "vanished").gone(35)
        night.thing(20, "Job", "relisted")
        night.thing(20, "Job", "of-another-group", group=VOLCANO)
        for since, until in ((5, 10), (30, 40), (50, 60)):
            night.gap("Job", since, until)
        unheard(night, "Pod", 22, 25)
        assert night.sql("SELECT job, deleted_s, copies FROM job_objects ORDER BY job") == [
            ("ml/of-another-group", None, 1),
            ("ml/relisted", None, 1),
            ("ml/vanished", 40, 1),
        ]

    def test_nothing_that_is_heard_after_the_end_of_a_run_counts(self, h):
        h.ran("ends-late", until=101)
        h.ran("vanishes-late").pods[0].gone(105)
        h.gap("Pod", 102, 110)
        h.job("sent-late", 101).pod()
        assert h.sql("SELECT job, ended_s FROM pods ORDER BY job", GAPS) == [
            [("ends-late", None), ("vanishes-late", None)],
            [],
        ]


class TestGaps:
    def test_only_a_gap_in_events_that_a_list_ends_within_the_hour_loses_nothing(self, h):
        h.end = 9000
        h.gap("Event", 10, 20)
        h.gap("Pod", 30, 40)
        h.gap("Event", 100, 3800)
        unheard(h, "Event", 50, 60, relisted=False)
        assert h.sql("SELECT from_s, lossless FROM gaps ORDER BY ALL") == [
            (10, True),
            (30, False),
            (50, False),
            (100, False),
        ]

    def test_a_killed_run_vouches_for_each_kind_only_until_it_was_last_heard_of(self, h):
        h.manifest |= {"ended": None, "watched": ["Job", "Pod", "Event", "Lease"]}
        h.ran("x", 5, start=8)
        Thing(h, 20, "Event", "storm-a", "e")
        assert h.sql(GAPS) == [("Event", 20, None), ("Job", 5, None), ("Lease", 0, None), ("Pod", 8, None)]
