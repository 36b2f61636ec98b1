"""What counts as a GPU, and who can give out parts of one."""

import pytest

from stormgpu.errors import InputError
from stormgpu.plan.build import make_plan
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.gpus import GpuNames, names_on
from stormgpu.spec.load import load_profile
from tests.program import write_profile

AMD, GKE = "amd.com/gpu", "cloud.google.com/gke-accelerator"


def planned(folder, load, **profile):
    return make_plan(load_profile(str(write_profile(folder, load=[{"name": "x", "jobs": 1, **load}], **profile))))


@pytest.mark.parametrize(
    ("nodes", "found"),
    [
        ([], GpuNames()),
        (
            [({}, {AMD: "8"}), ({}, {AMD: "8"}), ({GKE: "nvidia-l4"}, {"nvidia.com/gpu": "1"})],
            GpuNames(model_label=GKE),
        ),
        ([({}, {"nvidia.com/gpu": "0", "nvidia.com/gpu.shared": "32"})], GpuNames(resource="nvidia.com/gpu.shared")),
        ([({}, {"nvidia.com/mig-1g.10gb": "7", "volcano.sh/vgpu-memory": "80000", AMD: "1"})], GpuNames(resource=AMD)),
        ([({}, {"rdma/hca": "1"})], GpuNames()),
    ],
)
def test_the_names_on_a_cluster(nodes, found):
    assert names_on(nodes) == found


@pytest.mark.parametrize("scheduler", ["kube", "kueue", "volcano"])
def test_another_make_is_all_that_jobs_and_quotas_name(tmp_path, scheduler):
    keys = {"gpu": {"resource": AMD, "model_label": GKE}, "tenants": {"a": {"quota": 4}}, "scheduler": scheduler}
    plan = planned(tmp_path, {"tenant": "a", "model": "H100"}, **keys)
    objects, job = str(list(adapter_for(plan).setup())), str(adapter_for(plan).manifest(next(plan.jobs())))
    assert AMD in objects and AMD in job and GKE in job and "nvidia" not in objects + job


def test_a_share_is_an_annotation_on_kai_and_a_claim_on_dra(tmp_path):
    plan = planned(tmp_path, {"gpus": 0.25, "runtime": "8s"}, scheduler="kai")
    pod = adapter_for(plan).pod(next(plan.jobs()))
    assert pod["metadata"]["annotations"]["gpu-fraction"] == "0.25" and "nvidia" not in str(pod)
    assert plan.survey.total.gpu_seconds == 2
    plan = planned(tmp_path, {"gpus": 0.25}, scheduler="dra", nodes={"split": "shares"})
    assert "'memory': '20480Mi'" in str(list(adapter_for(plan).setup()))


@pytest.mark.parametrize(
    ("load", "profile", "message"),
    [
        ({"gpus": 0.5}, {"scheduler": "kueue"}, "Kueue gives out only whole GPUs"),
        ({"gpus": 0.5}, {"scheduler": "dra"}, "give one `split: shares`"),
        ({"gpus": 0.333}, {"scheduler": "kai"}, "at most two decimals"),
        ({"partition": "1g.10gb"}, {"scheduler": "dra"}, "a pool with `split: partitions`"),
        ({}, {"nodes": {"split": "shares"}}, "needs the scheduler dra"),
        ({}, {"scheduler": "kai", "gpu": {"resource": "nvidia.com/gpu.shared"}}, "takes only nvidia.com/gpu or"),
        ({"resources": {AMD: 1}}, {"gpu": {"resource": AMD}}, "write it as `gpus`"),
    ],
)
def test_what_cannot_be_given_is_refused(tmp_path, load, profile, message):
    with pytest.raises(InputError, match=message):
        planned(tmp_path, load, **profile)


def test_a_topology_that_no_real_device_has_is_refused(tmp_path):
    plan = planned(tmp_path, {"gpus": 2, "topology": "numa"}, scheduler="dra")
    assert adapter_for(plan, fit=Fit(device_attributes=["stormgpu.io/numaNode", "type"]))
    with pytest.raises(InputError, match="`topology: numa` can never be met here"):
        adapter_for(plan, fit=Fit(device_attributes=["type", "uuid"]))
