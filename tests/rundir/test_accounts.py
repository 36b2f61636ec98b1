"""Format 2 kept each tenant's account and rank with what it said of a user's cluster."""

import json

from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import History


def test_they_are_still_found(tmp_path):
    history = History(tmp_path / "run")
    history.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="")
    file = history.save() / "manifest.json"
    old = {key: value for key, value in json.loads(file.read_text()).items() if key not in ("accounts", "ranks")}
    old["cluster"] |= {"accounts": {"a": "their-queue"}, "ranks": {"a": -7}}
    file.write_text(json.dumps(old | {"format": 2}))
    manifest = RunDir(file.parent).read_manifest()
    assert (manifest.accounts, manifest.ranks) == ({"a": "their-queue"}, {"a": -7})
