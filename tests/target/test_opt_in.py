"""A Kueue that manages only the namespaces that ask it to."""

import pytest
import yaml

from tests.persistent_lab import PersistentLab, queue
from tests.program import run, stormgpu, write_profile

pytestmark = pytest.mark.lab
ONE = {"scheduler": "kueue", "load": [{"name": "a", "jobs": 1}]}


@pytest.fixture(scope="module")
def choosy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("choosy")
    selector = {"matchLabels": {"site.test/queued": "yes"}, "matchExpressions": [{"key": "team", "operator": "Exists"}]}
    lab = PersistentLab(
        folder, write_profile(folder, **ONE, kueue={"config": {"managedJobsNamespaceSelector": selector}})
    )
    yield lab
    lab.close()


def test_the_runs_namespaces_ask_to(choosy, tmp_path):
    outcome = run(tmp_path, ONE, "--yes", *choosy.context(tmp_path))
    assert (outcome.code, outcome.verdict["jobs"]) == (0, {"succeeded": 1})


def test_an_existing_one_that_does_not_is_refused(choosy, tmp_path):
    with choosy.having(*queue("team", 4)):
        profile = ONE | {"tenants": {"default": {"namespace": "default", "queue": "team-jobs"}}}
        outcome = run(tmp_path, profile, "--yes", *choosy.context(tmp_path))
    assert outcome.code == 2 and "Kueue ignores jobs in default" in outcome.output


@pytest.mark.parametrize(("which", "code"), [("choosy", 4), ("cluster", 0)])
def test_where_its_settings_may_not_be_read_a_job_for_no_queue_shows_it(request, tmp_path, which, code):
    lab = request.getfixturevalue(which)
    printed = stormgpu("rbac", write_profile(tmp_path, **ONE), "--service-account", "default/blind").stdout
    for body in yaml.safe_load_all(printed.replace("kueue-manager-config", "another")):
        lab.create(body)
    outcome = run(tmp_path, ONE, "--yes", *lab.context(tmp_path, {"token": lab.token("blind")}))
    assert (outcome.code, "Kueue ignores the jobs" in outcome.output) == (code, bool(code))
