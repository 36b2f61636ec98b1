"""The shipped profiles at full size, on a cluster that stormgpu did not start."""

from tests.persistent_lab import Standing, pod
from tests.program import run, wait_for


def test_contention_and_node_loss_pass_with_only_the_printed_rbac_and_leave_nothing(tmp_path):
    cluster = Standing(tmp_path, "contention")
    try:
        bystander = cluster.create(pod("bystander"))
        wait_for(lambda: cluster.get(bystander)["status"]["phase"] == "Running")
        for name in ("contention", "node-loss"):
            (folder := tmp_path / name).mkdir()
            context = cluster.context(folder, {"token": cluster.account(name, name)})
            before = cluster.listing(), cluster.get(bystander)
            assert run(folder, name, "--yes", *context).code == 0
            assert (cluster.listing(), cluster.get(bystander)) == before
    finally:
        cluster.close()
