"""A profile that takes one job of each kind through a preemption and the loss of a node."""

from pathlib import Path

TEMPLATES = Path(__file__).parent / "data" / "templates"
KINDS = {
    "job": "Job",
    "jobset": "JobSet",
    "trainjob": "TrainJob",
    "leaderworkerset": "LeaderWorkerSet",
    "rayjob": "RayJob",
}


def load(name, **keys):
    return {"name": name, "jobs": 1, "template": str(TEMPLATES / f"{name}.yaml"), **keys}


def drill(scheduler, names=tuple(KINDS)):
    """Each node is lost in turn, and every job lasts until the last has been."""
    nodes = len(names)
    urgent = {"name": "urgent", "jobs": nodes, "gpus": 8, "runtime": "3s", "priority": "high", "start": "12s"}
    return {
        "scheduler": scheduler,
        "nodes": {"count": nodes},
        "priorities": {"low": 10, "high": 50},
        "load": [*(load(name, runtime=f"{20 + 15 * nodes}s", priority="low") for name in names), urgent],
        "faults": [
            {"kind": "node-loss", "nodes": f"gpu-{n}", "at": f"{30 + 15 * n}s", "for": "10s"} for n in range(nodes)
        ],
        "checks": [{"recovery_time": {"max": "5m"}}],
    }


# By kind: how it ended, and whether it was preempted and lost a node.
STORIES = """
    SELECT kind, state, preemptions > 0 AS preempted, job IN (SELECT job FROM displaced) AS displaced
    FROM jobs WHERE load <> 'urgent' ORDER BY kind
"""
