"""A scenario that passes fails once the configuration that it tests is broken."""

import pytest

from tests.campaign.sabotage import CASES, assert_it_fails


@pytest.mark.parametrize("scenario", CASES)
def test_a_broken_configuration_is_noticed(tmp_path, scenario):
    assert_it_fails(tmp_path, scenario)
