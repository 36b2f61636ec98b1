import pytest

from tests.persistent_lab import PersistentLab, pod
from tests.program import wait_for


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Four nodes, Kueue, and on h100-3 a bystander who holds one GPU."""
    lab = PersistentLab(
        tmp_path_factory.mktemp("cluster"), "smoke", "--scheduler", "kueue", "--set", "nodes.h100.count=4"
    )
    lab.bystander = lab.create(pod("bystander", 1, nodeSelector={"kubernetes.io/hostname": "h100-3"}))
    wait_for(lambda: lab.get(lab.bystander)["status"]["phase"] == "Running")
    yield lab
    lab.close()
