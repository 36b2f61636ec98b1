"""The drills on the versions that CI does not build. tests/data/versions/ has a capture of most."""

import pytest

from tests.program import run


@pytest.mark.parametrize("version", ["1.35", "1.36", "1.37"])
@pytest.mark.parametrize("name", ["smoke", "failover", "node-loss"])
def test_a_common_drill_passes(tmp_path, name, version):
    outcome = run(tmp_path, name, "--set", f"lab.kubernetes={version}")
    assert outcome.code == 0 and outcome.manifest["components"]["apiserver"]["version"].startswith(f"v{version}.")


@pytest.mark.parametrize("name", ["upgrade", "kubernetes-upgrade"])
def test_an_upgrade_and_its_rollback_disturb_nothing(tmp_path, name):
    outcome = run(tmp_path, name)
    assert outcome.code == 0 and outcome.check("upgrade_keeps_state")["examined"]
    there, back = outcome.sql("SELECT from_version, to_version FROM upgrades")
    assert (there["from_version"], there["to_version"]) == (back["to_version"], back["from_version"])


@pytest.mark.parametrize("scheduler", ["kube", "kueue"])
def test_tainted_gpus_are_given_up_where_dra_serves_them(tmp_path, scheduler):
    outcome = run(tmp_path, "device-taint", "--scheduler", scheduler)
    assert outcome.code == 0 and outcome.check("device_taints_respected")["examined"]
