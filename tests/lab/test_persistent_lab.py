"""One lab from `lab up`, used through its kubeconfig as kubectl would. The last test takes it down."""

import httpx
import psutil
import pytest

from stormgpu.kube import labels
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.pods import pod_template
from stormgpu.spec.gpus import GpuNames
from tests.persistent_lab import PersistentLab
from tests.program import gone, wait_for

pytestmark = pytest.mark.lab
PODS = "/api/v1/namespaces/default/pods"


class Lab(PersistentLab):
    def add(self, name, node=None, **job):
        pod = pod_template(Submit(at_s=0, job=name, load="l", tenant="t", **job), "test", GpuNames())
        pod["metadata"] |= {"name": name, "finalizers": ["stormgpu.io/test"]}
        pod["spec"]["nodeName"] = node
        self.api.post(PODS, json=pod).raise_for_status()

    def pod_in(self, name, phase):
        return wait_for(lambda: (pod := self.api.get(f"{PODS}/{name}").json())["status"]["phase"] == phase and pod)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    standing = Lab(tmp_path_factory.mktemp("lab"))
    yield standing
    standing.close()


def exit_code(pod):
    return pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"]


def test_status_finds_it_and_a_second_is_refused(lab):
    status = lab.command("status")
    assert (status.returncode, status.stdout) == (0, lab.printed)
    assert "simulated" in status.stderr
    assert lab.command("up").returncode == 2


def test_credentials_are_private(lab):
    assert lab.kubeconfig.parent.stat().st_mode & 0o077 == 0


def test_every_port_is_on_loopback_and_turns_strangers_away(lab):
    listening = [
        connection.laddr
        for process in lab.keeper.children(recursive=True)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert len(listening) == 5
    assert {address.ip for address in listening} == {"127.0.0.1"}
    with httpx.Client(verify=False, trust_env=False) as stranger:
        for address in listening:
            for scheme in ("https", "http"):
                for path in ("/version", "/healthz", "/readyz", "/health", "/metrics"):
                    try:
                        status = stranger.get(f"{scheme}://{address.ip}:{address.port}{path}").status_code
                    except httpx.TransportError:
                        continue
                    assert status in (400, 401, 403), (scheme, address, path)


def test_nodes_look_like_gpu_nodes_and_renew_their_leases(lab):
    node = lab.api.get("/api/v1/nodes/h100-0").json()
    assert node["status"]["allocatable"][labels.GPU] == node["metadata"]["labels"]["nvidia.com/gpu.count"] == "8"
    assert node["metadata"]["labels"][GpuNames().model_label] == "H100"
    assert not node["spec"].get("taints")

    def renewed():
        return lab.api.get("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/h100-0").json()["spec"]

    first = renewed()
    assert wait_for(lambda: renewed() != first)


def test_pods_finish_and_fail_as_planned(lab):
    lab.add("good", runtime_s=0.1)
    lab.add("bad", runtime_s=0.1, fails=True)
    assert exit_code(lab.pod_in("good", "Succeeded")) == 0
    assert exit_code(lab.pod_in("bad", "Failed")) == 1


def test_a_node_rejects_a_pod_that_does_not_fit(lab):
    lab.add("hog", "h100-0", gpus=7, runtime_s=None)
    lab.pod_in("hog", "Running")
    lab.add("extra", "h100-0", gpus=2)
    assert lab.pod_in("extra", "Failed")["status"]["reason"] == "UnexpectedAdmissionError"


@pytest.mark.parametrize(("shutdown_s", "code"), [(0.2, 143), (500, 137)])
def test_a_deleted_pod_is_stopped_and_then_released(lab, shutdown_s, code):
    name = f"stopped-{code}"
    lab.add(name, runtime_s=None, grace_s=1, shutdown_s=shutdown_s)
    lab.pod_in(name, "Running")
    lab.api.delete(f"{PODS}/{name}").raise_for_status()
    assert exit_code(lab.pod_in(name, "Failed")) == code
    assert wait_for(lambda: lab.api.get(f"{PODS}/{name}").json()["metadata"]["deletionGracePeriodSeconds"] == 0)


def test_down_leaves_nothing(lab):
    processes = [lab.keeper, *lab.keeper.children(recursive=True)]
    assert lab.command("down").returncode == 0
    wait_for(lambda: all(map(gone, processes)))
    assert not lab.kubeconfig.parent.exists()
    assert lab.command("status").returncode == 4
