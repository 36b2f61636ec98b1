"""A user's cluster on which DRA serves nvidia.com/gpu."""

import pytest

from tests.persistent_lab import PersistentLab
from tests.program import run, stormgpu, write_profile

pytestmark = pytest.mark.lab
NODES = [{"pool": "new", "count": 1, "served_by": "dra"}, {"pool": "old", "count": 1}]


def test_such_nodes_take_load_with_the_printed_rbac_and_nothing_is_left(tmp_path):
    # These never end: Kubernetes 1.34 does not release the claim of a pod that has.
    load = [{"name": "hog", "jobs": 2, "gpus": 8, "runtime": "forever"}]
    profile = {"nodes": NODES, "load": load, "settle": "2s"}
    lab = PersistentLab(tmp_path, write_profile(tmp_path, **profile))
    try:
        token, before = lab.account("least", tmp_path / "profile.yaml"), lab.listing()
        outcome = run(tmp_path, profile, "--yes", *lab.context(tmp_path, {"token": token}))
        assert outcome.code == 0 and outcome.check("device_exclusive")["examined"] == 8
        assert outcome.sql("SELECT node FROM pods ORDER BY node") == [{"node": "new-0"}, {"node": "old-0"}]
        assert lab.listing() == before
        done = stormgpu("init", *lab.context(tmp_path), cwd=(tmp_path / "run"))
        assert "served_by: dra" in (tmp_path / "run" / "profile.yaml").read_text(), done.stderr
    finally:
        lab.close()
