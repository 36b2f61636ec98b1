"""A lab from `lab up`, standing in for a user's cluster: tests reach it only through kubeconfigs."""

import contextlib
import json
import os
import shlex
import ssl
from pathlib import Path

import httpx
import psutil
import yaml

from stormgpu.kube import labels
from stormgpu.lab.cache import cache_dir
from stormgpu.schedulers.manifests import guess
from tests.program import stormgpu, wait_for

MERGE = {"content-type": "application/merge-patch+json"}


def own_cache(folder):
    """An environment that leaves a developer's lab alone, and has the programs of the real cache."""
    (cache := folder / "cache").mkdir()
    for entry in cache_dir().iterdir():
        if entry.is_dir() and entry.name != "lab":
            (cache / entry.name).symlink_to(entry)
    return {**os.environ, "STORMGPU_CACHE": str(cache)}


class PersistentLab:
    def __init__(self, folder, *arguments):
        installed = stormgpu("lab", "install", *arguments)
        assert installed.returncode == 0, installed.stderr
        self.folder, cache, self._env = folder, folder / "cache", own_cache(folder)
        done = self.command("up", *arguments)
        assert done.returncode == 0, done.stderr
        self.printed = done.stdout
        self.kubeconfig = Path(shlex.split(done.stdout)[1].removeprefix("KUBECONFIG="))
        self.keeper = psutil.Process(json.loads((cache / "lab" / "state.json").read_text())["pid"])
        config = yaml.safe_load(self.kubeconfig.read_text())
        self.cluster, self.user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        tls = ssl.create_default_context(cafile=self.cluster["certificate-authority"])
        tls.load_cert_chain(self.user["client-certificate"], self.user["client-key"])
        self.api = httpx.Client(base_url=self.cluster["server"], verify=tls, trust_env=False, timeout=60)
        wait_for(lambda: self.api.get("/api/v1/namespaces/default/serviceaccounts/default").is_success)

    def command(self, *arguments):
        return stormgpu("lab", *arguments, env=self._env)

    def close(self):
        self.api.close()
        self.command("down")

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def patch(self, path, body):
        return self.api.patch(path, content=json.dumps(body), headers=MERGE).raise_for_status().json()

    def create(self, body):
        """Returns its path."""
        place = guess(body)
        self.api.post(place.resource.path(place.namespace), json=body).raise_for_status()
        return place.path

    @contextlib.contextmanager
    def having(self, *bodies):
        paths = [self.create(body) for body in bodies]
        try:
            yield paths
        finally:
            for path in reversed(paths):
                self.api.delete(path, params={"propagationPolicy": "Background"})
                wait_for(lambda path=path: self.api.get(path).status_code == 404)

    def process(self, program):
        return next(each for each in self.keeper.children() if program in each.cmdline()[0])

    def kill(self, program):
        """Returns once the lab has started it again."""
        old = self.process(program)
        old.kill()

        def back():
            with contextlib.suppress(StopIteration, IndexError, psutil.Error, httpx.TransportError):
                return self.process(program) != old and self.api.get("/readyz").is_success

        wait_for(back)
        # Kueue's webhook may have gone down with it.
        wait_for(
            lambda: self.api.post("/apis/batch/v1/namespaces/default/jobs?dryRun=All", json=job("x", 0)).is_success
        )

    def account(self, name, *arguments, command="rbac"):
        """A new service account that holds only what `stormgpu rbac` prints. Returns its token."""
        printed = stormgpu(command, *arguments, "--service-account", f"default/{name}")
        assert printed.returncode == 0, printed.stderr
        for body in yaml.safe_load_all(printed.stdout):
            self.create(body)
        return self.token(name)

    def token(self, name, secret=None):
        """One that is bound to a secret is void once that is deleted."""
        spec = {"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": secret}} if secret else {}
        reply = self.api.post(f"/api/v1/namespaces/default/serviceaccounts/{name}/token", json={"spec": spec})
        return reply.raise_for_status().json()["status"]["token"]

    def context(self, folder, user=None, **cluster):
        """The arguments that aim a command here, as that user or else as the administrator."""
        config = {
            "clusters": [{"name": "c", "cluster": self.cluster | cluster}],
            "users": [{"name": "u", "user": self.user if user is None else user}],
            "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        }
        (folder / "kubeconfig").write_text(yaml.safe_dump(config))
        return "--context", "prod", "--kubeconfig", folder / "kubeconfig"

    def listing(self):
        """Every object of every kind, with all that could have been done to it."""
        versions = [f"/apis/{group['preferredVersion']['groupVersion']}" for group in self.get("/apis")["groups"]]
        found = {}
        for root in ["/api/v1", *versions]:
            for kind in self.get(root)["resources"]:
                if "list" not in kind["verbs"] or kind["name"] == "componentstatuses":
                    continue
                for each in self.get(f"{root}/{kind['name']}")["items"]:
                    about = each["metadata"]
                    # What the cluster says of its own objects, and its heartbeats, go on regardless.
                    if kind["name"] in ("events", "leases") and "storm-" not in f"{about['namespace']}{about['name']}":
                        continue
                    # A controller writes a series again after it was deleted, at a time of its own choosing.
                    if kind["name"] == "events" and each.get("series"):
                        continue
                    state = [about.get(key) for key in ("uid", "labels", "annotations", "deletionTimestamp")]
                    found[kind["name"], about.get("namespace"), about["name"]] = *state, each.get("spec")
        return found


def pod(name, gpus=0, namespace="default", runtime_s=None, **spec):
    """Someone else's."""
    container = {
        "name": "main",
        "image": "theirs",
        "args": ["--password=hunter2"],
        "env": [{"name": "TOKEN", "value": "hunter2"}],
        "resources": {"limits": {labels.GPU: gpus}} if gpus else {},
    }
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(container)}
    annotations |= {labels.RUNTIME: str(runtime_s)} if runtime_s else {}
    metadata = {"name": name, "namespace": namespace, "annotations": annotations}
    spec = {"containers": [container], "restartPolicy": "Never", **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def job(name, gpus, queue=None, namespace="default", runtime_s=None, pods=1, **tags):
    theirs = pod(name, gpus, runtime_s=runtime_s)
    template = {"metadata": {"annotations": theirs["metadata"]["annotations"]}, "spec": theirs["spec"]}
    tags |= {"kueue.x-k8s.io/queue-name": queue} if queue else {}
    metadata = {"name": name, "namespace": namespace, "labels": tags}
    spec = {"template": template, "parallelism": pods, "completions": pods}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def kueue(kind, name, spec, namespace=None):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": metadata, "spec": spec}


def queue(name, gpus, namespace="default", **spec):
    """A team's own flavor, ClusterQueue and LocalQueue."""
    quotas = [{"name": labels.GPU, "nominalQuota": gpus}]
    groups = [{"coveredResources": [labels.GPU], "flavors": [{"name": name, "resources": quotas}]}]
    return [
        kueue("ResourceFlavor", name, {}),
        kueue("ClusterQueue", name, {"namespaceSelector": {}, "resourceGroups": groups, **spec}),
        kueue("LocalQueue", f"{name}-jobs", {"clusterQueue": name}, namespace),
    ]
