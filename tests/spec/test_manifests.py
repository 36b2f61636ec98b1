"""`manifests`, as they stand in a repository."""

import json

import pytest
import yaml

from tests.site import RANK, thing
from tests.spec.profiles import LOAD, plan, read, refusal

SITE = LOAD + "manifests: [site]\n"
SPACE, JOB = thing("v1", "Namespace", "maps"), thing("batch/v1", "Job", "warm", "maps")


def lay_out(folder, files):
    for name, content in files.items():
        (file := folder / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        documents = content if isinstance(content, list) else [content]
        file.write_text(content if isinstance(content, str) else yaml.safe_dump_all(documents))


def kinds(profile):
    return [body["kind"] for body in profile.manifests]


def test_a_folder_is_read_whole_and_in_an_order_that_can_be_applied(tmp_path):
    files = {"a/job.yml": JOB, "b/rank.json": json.dumps(RANK), "z.YAML": [SPACE], "empty.yaml": "# soon\n---\n"}
    lay_out(tmp_path, files | {"README.md": "# Ours: {", ".github/ci.yaml": "on: {"})
    (tmp_path / "site/a/loop").symlink_to(tmp_path / "site")
    profile = read(tmp_path, LOAD + "manifests: site\n")
    assert profile.manifests == [SPACE, RANK, JOB]
    assert profile.origin("manifests", 2) == f"{tmp_path}/site/a/job.yml:1"


def test_what_is_no_part_of_scheduling_is_left_out_of_a_folder_and_named(tmp_path):
    secret = thing("v1", "Secret", "pull", data={"a": "aHVudGVyMg=="})
    sync = thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "sync")
    hook = thing("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "gate")
    lay_out(tmp_path, {"all.yaml": [secret, sync, hook, RANK], "values.yaml": {"replicas": 2}})
    planned = plan(tmp_path, SITE)
    assert planned.profile.manifests == [RANK]
    assert "Secret pull, Kustomization sync, ValidatingWebhookConfiguration gate, values.yaml" in planned.notes[0]
    assert "holds no credentials" in refusal(tmp_path, LOAD + "manifests: [site/all.yaml]\n")


def test_an_export_loses_what_its_server_added(tmp_path):
    added = {"uid": "1", "resourceVersion": "2", "managedFields": [{}], "ownerReferences": [{"uid": "3"}]}
    exported = RANK | {"metadata": RANK["metadata"] | added}
    lay_out(tmp_path, {"all.yaml": {"apiVersion": "v1", "kind": "List", "items": [exported, SPACE]}})
    assert read(tmp_path, LOAD + "manifests: [site/all.yaml]\n").manifests == [RANK, SPACE]


def test_each_generated_name_is_its_own_and_the_same_each_time(tmp_path):
    job = JOB | {"metadata": {"generateName": "sample-"}}
    lay_out(tmp_path, {"a.yaml": [job, job], "b.yaml": job})
    first, again = ([body["metadata"]["name"] for body in read(tmp_path, SITE).manifests] for _ in range(2))
    assert first == again and len(set(first)) == 3 and all(name.startswith("sample-") for name in first)


@pytest.mark.parametrize("named", ["site/prod", "site/prod/kustomization.yaml", "site"])
def test_a_kustomization_that_only_lists_is_followed(tmp_path, named):
    files = {"base/kustomization.yaml": {"resources": ["rank.yaml"]}, "base/rank.yaml": RANK, "base/old.yaml": JOB}
    lay_out(tmp_path, files | {"prod/kustomization.yaml": {"resources": ["../base", "ns.yaml"]}, "prod/ns.yaml": SPACE})
    assert kinds(read(tmp_path, f"{LOAD}manifests: [{named}]\n")) == ["Namespace", "PriorityClass"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"kustomization.yaml": {"patches": [{"path": "p"}]}}, "only kustomize can carry out `patches`; run `kubectl"),
        ({"kustomization.yaml": {"resources": ["https://example.com/a"]}}, "if it is remote, run `kubectl kustomize"),
        ({"queues/Chart.yaml": "name: queues"}, "site/queues is a Helm chart; run `helm template"),
        ({"dev/a.yaml": RANK, "prod/a.yaml": RANK}, "prod/a.yaml:1: PriorityClass steady is also at site/dev/a.yaml:1"),
        ({"a.yaml": {"kind": "Queue", "metadata": {"name": "a"}}}, "site/a.yaml:1: expected a Kubernetes object"),
        ({"a.yaml": "kind: [\n"}, "site/a.yaml:2: not valid YAML"),
        ({"a.yaml": thing("v1", "ConfigMap", "a", 7)}, "metadata.namespace is a name"),
        ({"notes.txt": "soon"}, "site holds no object"),
    ],
)
def test_what_cannot_be_taken_as_it_stands_is_refused(tmp_path, files, said):
    lay_out(tmp_path, files)
    assert said in refusal(tmp_path, SITE)


def conf(name, text):
    return {"conf.yaml": thing("v1", "ConfigMap", name, "system", data={"conf": text})}


def test_the_schedulers_config_map_becomes_its_config_under_the_profiles_own(tmp_path):
    text = "kind: Configuration\nfairSharing: {preemptionStrategies: [A]}\nresources: {a: 1}\nwebhook: {port: 9443}\n"
    lay_out(tmp_path, conf("kueue-manager-config", text))
    profile = read(tmp_path, SITE + "scheduler: kueue\nkueue: {config: {resources: {b: 2}}}\n")
    assert profile.sections["kueue"]["config"] == {
        "fairSharing": {"preemptionStrategies": ["A"]},
        "resources": {"b": 2},
    }
    assert profile.manifests == []
    assert profile.notes[0].endswith("is taken as kueue.config, but for webhook")


def test_it_is_held_to_the_same_rules(tmp_path):
    lay_out(tmp_path, conf("volcano-scheduler-configmap", "tiers: [{plugins: [{name: extender}]}]"))
    assert "conf.yaml:3: conf: config.tiers.0.plugins.0: the extender" in refusal(tmp_path, SITE + "scheduler: volcano")
