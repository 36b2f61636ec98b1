"""What a scheduler says of itself, and whether that was so."""

import pytest

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import GPU, Thing, column

REQUESTED = "kube_pod_resource_request"
PENDING = "scheduler_pending_pods"


def scrape(h, at, *samples, source="scheduler-0", outcome="ok"):
    """Each sample is a name, a value and labels."""
    h.rows["requests"].append(
        ("scrape", "Metric", source, 1, at, at, at, 200, outcome, "" if outcome == "ok" else "no")
    )
    h.rows["metrics"] += [(at, source, name, list(labels.items()), value) for name, value, labels in samples]


def holds(tenant, amount, resource=GPU, node="n0"):
    return REQUESTED, amount, {"namespace": f"storm-{tenant}", "resource": resource, "node": node}


@pytest.fixture
def share(monkeypatch):
    """Moves a story to a user's cluster. Its namespaces stand for ones that have the run's prefix."""
    monkeypatch.setattr("stormgpu.judge.database.prefix_of", lambda run_id: "storm")
    return lambda h: h.manifest.update(cluster=UsersCluster(site=Site(context="c"), server="", identity=""))


class TestReported:
    def test_a_round_gives_each_tenants_bound_gpus_and_0_for_what_is_absent(self, h):
        h.job("x")
        h.job("y", tenant="b")
        others = holds("a", 64, resource="cpu"), holds("a", 4, node=""), holds("stranger", 8)
        scrape(h, 10, holds("a", 2), holds("a", 1, node="n1"), *others, (PENDING, 5, {}))
        assert h.sql("SELECT measure, tenant, value FROM reported ORDER BY ALL") == [
            ("gpus", "a", 3),
            ("gpus", "b", 0),
            ("pending", None, 5),
            ("preemptions", None, 0),
        ]

    def test_only_a_round_that_reached_every_source_before_the_end_counts(self, h):
        h.job("x")
        for at in (10, 20, 30, 101):
            scrape(h, at, (PENDING, at, {}))
        scrape(h, 20, source="scheduler-1", outcome="refused")
        assert h.sql(
            "SELECT t_s, value FROM reported WHERE measure = 'pending' ORDER BY t_s", "SELECT max(t_s) FROM metrics"
        ) == [[(10, 10), (30, 30)], [(30,)]]

    def test_a_tenant_whose_jobs_all_bypass_the_queue_is_not_reported_on(self, v):
        v.job("queued")
        v.job("sneaks", tenant="b", kind="Pod", bypass="pod")
        labels = {"queue_name": "storm-a", "resource": GPU}
        scrape(v, 10, ("volcano_queue_allocated_scalar_resources", 2000, labels))
        assert v.sql("SELECT tenant, value FROM reported WHERE source = 'metrics' AND measure = 'gpus'") == [("a", 2)]

    def test_each_quotas_status_is_read_twice_a_second_while_it_exists(self, h):
        h.end = 3
        h.job("x")
        h.job("y", tenant="b")
        h.quota(8, used=1)
        h.quota(8, used=2, at=1).gone(2)
        h.quota(8, used=5, at=2.5, tenant="b")
        assert h.sql("SELECT tenant, t_s, value FROM reported ORDER BY ALL") == [
            ("a", 0, 1),
            ("a", 0.5, 1),
            ("a", 1, 2),
            ("a", 1.5, 2),
            ("b", 2.5, 5),
            ("b", 3, 5),
        ]

    @pytest.mark.parametrize(("story", "gpus"), [("h", ["gpus"]), ("d", [])])
    def test_kube_scheduler_counts_gpus_only_where_pods_request_them(self, request, story, gpus):
        measures = request.getfixturevalue(story).sql("SELECT measure FROM gauges ORDER BY ALL")
        assert [measure for (measure,) in measures] == [*gpus, "pending", "preemptions"]


class TestAgreement:
    def test_a_report_must_have_been_true_of_that_tenant_at_about_that_time(self, h):
        h.ran("x", 20, until=60, gpus=2)
        h.ran("y", tenant="b", gpus=5)
        h.job("never-held", tenant="c")
        h.quota(8, used=7)
        said = {10: 2, 19.5: 2, 30: 2, 40: 5, 62: 2, 70: 2, 99.5: 8}
        for at, gpus in said.items():
            scrape(h, at, holds("a", gpus), holds("b", 5), holds("c", int(at == 30)), (PENDING, 9, {}))
        result = h.only("reports_agree")
        assert column(result, "t_s", "tenant", "reported", "most") == [
            (10, "a", 2, 0),
            (30, "c", 1, 0),
            (40, "a", 5, 2),
            (70, "a", 2, 0),
        ]
        # The last round is too near the end for the truth to have been heard.
        assert result.examined == 3 * 6

    def test_zeros_prove_nothing_where_nothing_was_ever_held(self, h):
        h.job("x")
        scrape(h, 10)
        assert h.only("reports_agree").verdict == "inconclusive"

    def test_a_queues_pending_jobs_are_neither_other_peoples_nor_those_that_bypass_it(self, k, share):
        share(k)
        k.queue("a", 0)
        k.job("queued")
        k.job("sneaks", kind="Pod", bypass="pod").pod()
        Thing(k, 1, "Pod", "team", "theirs", spec={"containers": [{"resources": {"requests": {GPU: "1"}}}]})
        scrape(k, 10, ("kueue_pending_workloads", 1, {"cluster_queue": "storm-a"}))
        result = k.only("reports_agree", measure="pending")
        assert (result.verdict, result.examined) == ("pass", 1)


class TestScraping:
    def test_a_source_fails_if_over_a_fifth_of_its_scrapes_do(self, h):
        h.job("refused", sent=False).request(1, "refused", 403)
        for at in range(5):
            scrape(h, at, (PENDING, 0, {}), source="flaky", outcome="ok" if at else "refused")
            scrape(h, at, source="broken", outcome="ok" if at > 1 else "refused")
        result = h.only("metrics_scraped")
        assert (column(result, "source", "failed"), result.examined) == ([("broken", 2)], 10)

    @pytest.mark.parametrize(("more", "verdict"), [([holds("a", 1)], "pass"), ([], "inconclusive")])
    def test_a_users_urls_must_give_every_series_but_that_of_preemptions(self, h, share, more, verdict):
        share(h)
        scrape(h, 10, (PENDING, 0, {}), *more)
        assert h.only("metrics_scraped").verdict == verdict
