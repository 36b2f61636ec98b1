"""A scenario that passes fails once the configuration that it tests is broken."""

import pytest

from tests.campaign.sabotage import CASES, PROTECTIONS, assert_it_fails


@pytest.mark.parametrize("scenario", CASES)
def test_a_broken_configuration_is_noticed(tmp_path, scenario):
    assert_it_fails(tmp_path, scenario)


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kueue", "volcano"])
@pytest.mark.parametrize(("scenario", "check", "removed"), PROTECTIONS)
def test_a_missing_protection_is_noticed(tmp_path, scheduler, scenario, check, removed):
    assert_it_fails(tmp_path, scenario, scheduler, check, removed)
