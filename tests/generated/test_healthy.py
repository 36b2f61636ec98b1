"""Healthy profiles that nobody designed get no false fail, and seldom no verdict."""

import pytest

from tests.generated.profiles import generate, traits
from tests.program import VOLCANO, run

SEEDS = range(30)


def test_the_seeds_are_varied_enough():
    share = {name: sum(name in traits(seed) for seed in SEEDS) / len(SEEDS) for name in ("queues", "preempts", "fault")}
    assert share["queues"] >= 1 / 2 and min(share["preempts"], share["fault"]) >= 1 / 3


def overran_a_quota_of_claims(outcome):
    """That is among the findings. It is counted from the bare events, so that the judge does not vouch for itself."""
    if outcome.failed != {"quota_respected"}:
        return False
    return bool(
        outcome.sql("""
            FROM (
                SELECT namespace, sum(
                    CASE type WHEN 'ADDED' THEN 1 ELSE -1 END
                    * (object ->> '$.spec.devices.requests[0].exactly.count')::BIGINT
                ) OVER (PARTITION BY namespace ORDER BY resource_version::BIGINT) AS claimed
                FROM events
                WHERE kind = 'ResourceClaim' AND type <> 'MODIFIED'
            )
            JOIN (SELECT namespace, max(quota) AS quota FROM quotas GROUP BY namespace) USING (namespace)
            WHERE claimed > quota
        """)
    )


@pytest.mark.timeout(7200)
@pytest.mark.parametrize("scheduler", ["kube", "dra", "kube-gang", "kueue", VOLCANO, "kai"])
def test_none_fails_but_for_a_known_bug_and_at_most_three_are_inconclusive(tmp_path_factory, scheduler):
    outcomes = {seed: run(tmp_path_factory.mktemp(f"{scheduler}-{seed}-"), generate(scheduler, seed)) for seed in SEEDS}
    unsound = {
        seed: each.code for seed, each in outcomes.items() if not (each.sound or overran_a_quota_of_claims(each))
    }
    assert set(unsound.values()) <= {3} and len(unsound) <= 3, unsound
