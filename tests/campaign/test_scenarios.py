"""The shipped scenarios, their documents, and how they are fitted to a cluster."""

import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.campaign import scaling
from stormgpu.campaign.cells import Contender
from stormgpu.campaign.scenarios import files_in, rated, read_all
from stormgpu.judge.definitions import define
from stormgpu.judge.dry import try_users_sql
from stormgpu.judge.matrix import Column
from stormgpu.plan.build import make_plan
from stormgpu.plan.jobs import replica_of
from stormgpu.plan.operations import PlannedNode
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec import shipped
from stormgpu.spec.load import load_profile
from stormgpu.spec.scenario import CATEGORIES
from stormgpu.spec.schedulers import at_work, scheduler_named, schedulers
from stormgpu.target.capacity import Capacity
from tests.campaign.sabotage import CASES, PROTECTIONS
from tests.program import stormgpu

ROOT = Path(__file__).parents[2]
FILES = files_in(shipped.SCENARIOS)
PROFILES = read_all(FILES)
ROWS = rated(PROFILES, {})


def capacity(*sizes, held=(), racks=None):
    about = {"pool": "p", "cpu_milli": 0, "memory_bytes": 0, "model": "X"}
    nodes = [
        PlannedNode(name=f"n{i}", gpus=gpus, rack=racks and f"r{i % racks}", **about) for i, gpus in enumerate(sizes)
    ]
    return Capacity(nodes, [], Counter(held), Counter())


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kueue", "volcano", "kai"])
def test_every_scenario_is_unsupported_with_a_reason_or_can_be_adapted(scheduler):
    target = Contender(Column(name="c", scheduler=scheduler))
    supported = [name for name in FILES if not target.why_unsupported(PROFILES[name])]
    assert len(supported) == {"kube": 51, "dra": 44, "kueue": 62, "volcano": 55, "kai": 53}[scheduler]
    for name in supported:
        adapter = adapter_for(make_plan(target.profile(FILES[name])))
        work = [*adapter.plan.jobs(), *map(replica_of, adapter.profile.services)]
        assert list(adapter.setup()) and adapter.manifest(work[0])


def test_all_their_sql_is_valid_and_says_what_it_finds():
    checks = [check for profile in PROFILES.values() for check in profile.checks if check.sql]
    assert all(check.comment for check in checks)
    try_users_sql(type(PROFILES["gang"])(name="all", checks=checks))


@pytest.mark.parametrize("scheduler", schedulers(), ids=lambda each: each.name)
def test_their_sql_allows_for_the_views_that_a_scheduler_leaves_empty(scheduler):
    empty = set.intersection(*(set(scheduler_named(each).contract.has_no) for each in at_work([scheduler.name])))
    contender = Contender(Column(name="c", scheduler=scheduler.name))
    for profile in (each for each in PROFILES.values() if not contender.why_unsupported(each)):
        for check in (each for each in profile.checks if each.sql):
            allowed = re.findall(r"-- may be empty: (\w+)", check.sql)
            assert define(check.sql).reads & empty <= set(allowed) and "may be empty" not in check.comment


def test_a_scenario_goes_by_its_id_unless_a_profile_has_that_name():
    assert load_profile("admission-gate").scenario and load_profile("gpuaas/node-loss").scenario
    assert not load_profile("node-loss").scenario


def test_every_category_is_broken_on_purpose():
    broken = {*CASES, *(name for name, _, _ in PROTECTIONS)}
    assert {row.category for row in ROWS if row.id in broken} == set(CATEGORIES)


def test_the_published_plan_and_matrix_have_every_scenario():
    assert stormgpu("suite", "--plan").stdout == (ROOT / "docs" / "test-plan.md").read_text(), "run: suite --plan"
    rows = re.findall(
        r"^\| ([a-z-]+) \| (MUST|SHOULD|MAY|unrated) \|", (ROOT / "docs" / "comparison.md").read_text(), re.M
    )
    assert rows == [(row.id, row.level) for row in ROWS]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(sorted(FILES.keys() - {"high-contention"})), st.integers(2, 9))
def test_stretching_multiplies_every_time_and_nothing_else(name, factor):
    before, after = (make_plan(profile) for profile in (PROFILES[name], scaling.stretched(PROFILES[name], factor)))
    jobs = {job.job: job for job in after.jobs()}
    for old in before.jobs():
        new = jobs[old.job]
        assert old.lockstep or new.at_s == pytest.approx(old.at_s * factor, abs=1e-4)
        assert new.runtime_s == (old.runtime_s and pytest.approx(old.runtime_s * factor))
        assert (new.gpus, new.grace_s) == (old.gpus, old.grace_s * factor)
    assert [each.at_s for each in after.faults] == [each.at_s * factor for each in before.faults]


def test_stretching_changes_only_the_limits_that_are_times():
    checks = scaling.stretched(PROFILES["opportunistic"], 4).checks + scaling.stretched(PROFILES["gang"], 4).checks
    assert [(each.limit, each.options.get("within")) for each in checks if "guest" not in each.options.values()] == [
        (20, None),
        (2, None),
        (None, 8),
        (1, None),
        (1.5, None),
    ]


def test_a_scenario_takes_free_equal_nodes_and_grows_with_them():
    profile, nodes = scaling.fitted(PROFILES["namespace-quota"], capacity(4, 8, 8, 6, 8, 8, held=["n1"]))
    assert nodes == ["n2", "n4"]
    assert (profile.tenants["team"].ceiling, profile.checks[0].limit) == (8, 8)
    assert {job.gpus for job in make_plan(profile).jobs()} == {2}


def test_classes_grow_and_slow_down_at_the_same_cost():
    batch = scaling.fitted(PROFILES["batch-window"], capacity(8, 8))[0].classes["batch"]
    assert (batch.bounds(0), batch.bounds(2)) == ((0, 2), (12, 12))
    slow = scaling.stretched(scaling.fitted(PROFILES["caps-and-guards"], capacity(8, 8))[0], 4).classes["runaway"]
    assert (slow.time_limit_s, slow.price * 3600 * 2 * 4) == (12, pytest.approx(3))


def test_an_elastic_one_fills_them_all():
    profile, nodes = scaling.fitted(PROFILES["high-contention"], capacity(*[8] * 4))
    assert (len(nodes), make_plan(profile).job_count) == (4, 2000)
    assert make_plan(scaling.fitted(PROFILES["high-contention"], capacity(*[8] * 64))[0]).job_count == 4000


def test_racks_are_kept():
    assert scaling.fitted(PROFILES["topology"], capacity(*[4] * 9, racks=3))[1] == ["n0", "n3", "n1", "n4", "n2", "n5"]


@pytest.mark.parametrize(
    ("name", "sizes", "words"),
    [
        ("gang", [8], "2 equal nodes"),
        ("gang", [6, 6], "multiple of 4"),
        ("topology", [8] * 6, "3 racks"),
        ("flavor-fit", [8] * 6, "GPU models"),
        ("capacity-even", [8], "its own GPU models or nodes"),
    ],
)
def test_what_does_not_fit_says_what_it_needs(name, sizes, words):
    with pytest.raises(scaling.Misfit, match=words):
        scaling.fitted(PROFILES[name], capacity(*sizes))
