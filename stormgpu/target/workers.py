"""The Indexed Job whose pods are the shards of a run."""

import base64
import math
import zlib

import msgspec
from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.kube.kubeconfig import IN_CLUSTER
from stormgpu.kube.resources import JOBS
from stormgpu.schedulers.adapter import Adapter
from stormgpu.spec.profile import Profile
from stormgpu.spec.site import Workers
from stormgpu.spec.workload import NodePool

PROFILE_VARIABLE = "STORMGPU_PROFILE"
# For gathering before the run, and for its end.
_SLACK_S = 900


def _packed(profile: Profile) -> str:
    """What a worker needs of it. It may hold a token for the load's pods, so it is never stored with the run."""
    loads = [replace(load, recorded=None) for load in profile.load]
    lean = replace(profile, load=loads, nodes=[NodePool()], faults=[], checks=[], manifests=[], origins={})
    return base64.b64encode(zlib.compress(msgspec.json.encode(lean))).decode()


def unpacked(text: str) -> Profile:
    try:
        return msgspec.json.decode(zlib.decompress(base64.b64decode(text)), type=Profile)
    except (ValueError, zlib.error, msgspec.DecodeError):
        raise InputError(f"{PROFILE_VARIABLE} holds no profile", "`run --workers` starts this command.") from None


def job(team: Workers, adapter: Adapter) -> Json:
    """Its name is not one of the run's own, so that it is never taken for part of the load."""
    tags = {labels.RUN: adapter.run_id}
    # Kubernetes expands $(NAME) in arguments.
    out, shard = team.out.replace("$", "$$"), f"$(JOB_COMPLETION_INDEX)/{team.count}"
    container = {
        "name": "worker",
        "image": team.image,
        "command": ["stormgpu"],
        "args": ["worker", "--shard", shard, "--context", IN_CLUSTER, "--out", out],
        "env": [{"name": PROFILE_VARIABLE, "value": _packed(adapter.profile)}],
        **({"envFrom": [{"secretRef": {"name": team.secret}}]} if team.secret else {}),
        "resources": {"requests": {"cpu": "500m", "memory": "256Mi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    pod = {
        "restartPolicy": "Never",
        "serviceAccountName": team.account,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
    }
    spec = {
        "completionMode": "Indexed",
        "completions": team.count,
        "parallelism": team.count,
        # A shard that began again would not know what it had sent.
        "backoffLimit": 0,
        "activeDeadlineSeconds": math.ceil(adapter.profile.timeout_s) + _SLACK_S,
        "ttlSecondsAfterFinished": _SLACK_S,
        "template": {"metadata": {"labels": tags}, "spec": pod},
    }
    name = f"stormgpu-workers-{adapter.run_id.rpartition('-')[2]}"
    return JOBS.typed({"metadata": {"name": name, "namespace": team.namespace, "labels": tags}, "spec": spec})
