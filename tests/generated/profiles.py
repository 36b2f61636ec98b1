"""Makes healthy profiles from a seed: `python -m tests.generated.profiles SCHEDULER SEED` prints one.

Two seeds in three have more demand than GPUs, two in five preempt, one in three has a fault and one in three an edit.
"""

import random
import sys

import yaml

_MODELS = ["A100", "L40S", "T4"]


def traits(seed):
    chosen = {
        "queues": seed % 3 != 2,
        "preempts": seed % 5 in (0, 3),
        "fault": seed % 3 == 1,
        "edit": seed % 6 in (0, 5),
    }
    return {name for name, there in chosen.items() if there}


def generate(scheduler, seed):
    draw, wanted = random.Random(f"{scheduler} {seed}"), traits(seed)
    pools = [
        {"pool": f"p{n}", "count": draw.randint(1, 2), "gpus": draw.choice([4, 6, 8]), "model": model}
        | {"cpu": draw.choice([12, 16, 64]), "memory": draw.choice(["48Gi", "256Gi"])}
        for n, model in enumerate(draw.sample(_MODELS, draw.randint(1, 2)))
    ]
    if "fault" in wanted:
        pools[0]["count"] += 1
    gpus = sum(pool["count"] * pool["gpus"] for pool in pools)
    # Kueue splits a quota over the models that loads name, which could leave a tenant too little for one job.
    models = [pool["model"] for pool in pools] if pools[1:] and draw.random() < 0.6 else []
    tenants = _tenants(draw, gpus, by_model=bool(models))
    load = [_load(draw, f"w{n}", tenant, models) for n, tenant in enumerate([*tenants, draw.choice(list(tenants))])]
    if "queues" in wanted:
        for each in load:
            each["jobs"] += min(10, gpus // (each["gpus"] * each.get("pods", 1)) * 2 // len(load) + 1)
    profile = {
        "scheduler": scheduler,
        "seed": seed,
        "timeout": "150s",
        "nodes": pools,
        "tenants": tenants,
        "load": load,
    }
    if "preempts" in wanted:
        _contest(draw, profile, gpus)
    elif draw.random() < 0.2:
        load.append(
            {"name": "late", "tenant": load[0]["tenant"], "jobs": gpus + 1, "start": "8s", "runtime": "forever"}
        )
    if wanted & {"fault", "edit"}:
        load.insert(0, {"name": "steady", "tenant": load[0]["tenant"], "jobs": 2, "runtime": "7s", "grace": "1s"})
        for each in load[1:]:
            each.setdefault("start", "1s")
        profile["faults"] = _fault(draw) if "fault" in wanted else _edit(draw, profile)
    return profile


def _tenants(draw, gpus, by_model):
    names = draw.sample(["ads", "bio", "climate", "drive"], draw.randint(1, 3))
    style = draw.choice(["free", "borrow", "weight", *([] if by_model else ["hard", "limited"])])
    share = gpus // len(names)
    return {
        name: {
            "free": {},
            "hard": {"quota": max(4, share)},
            "limited": {"quota": max(2, share), "borrow": draw.randint(2, 4)},
            "borrow": {"quota": share, "borrow": "unlimited"},
            "weight": {"weight": draw.randint(1, 3)},
        }[style]
        | ({"order": "strict"} if draw.random() < 0.15 else {})
        for name in names
    }


def _load(draw, name, tenant, models):
    load = {"name": name, "tenant": tenant, "jobs": draw.randint(1, 3), "grace": f"{draw.randint(1, 3)}s"}
    load |= draw.choice([{"gpus": 1}, {"gpus": 2}, {"gpus": 3}, {"gpus": 1, "kind": "Pod"}, {"gpus": 1, "pods": 2}])
    load |= {"cpu": draw.choice(["0", "500m", "2", "4"]), "memory": draw.choice(["0", "1Gi", "12Gi"])}
    load["runtime"] = {"uniform": {"min": "300ms", "max": f"{draw.randint(1, 2)}s"}}
    load["arrival"] = draw.choice(["burst", {"poisson": "6/s"}, {"constant": "4/s"}])
    if models and draw.random() < 0.7:
        load["model"] = draw.choice(models)
    return load | draw.choice([{}, {}, {}, {"failure_rate": 0.3}, {"shutdown": "500ms"}])


def _contest(draw, profile, gpus):
    """Low jobs fill the cluster or their quota, and high ones come for it."""
    owner, *others = profile["tenants"]
    size = draw.choice([1, 2])
    profile["priorities"] = {"spot": -5, "prod": 50}
    for each in profile["load"]:
        each |= {"priority": "prod", "start": "3s"}
    low = {"name": "spot", "tenant": owner, "priority": "spot", "jobs": gpus // size, "gpus": size, "grace": "1s"}
    profile["load"] += [
        low | {"runtime": "6s", "kind": draw.choice(["Job", "Pod"])},
        {
            "name": "rush",
            "tenant": draw.choice([owner, *others]),
            "priority": "prod",
            "jobs": 2,
            "gpus": 2,
            "start": "2s",
        },
    ]


def _fault(draw):
    faults = [
        {"kind": "node-loss", "pick": "busiest", "for": "9s"},
        {"kind": "node-drain", "pick": "busiest", "for": "3s"},
        {"kind": "gpu-failure", "pick": "busiest", "for": "3s"},
        {"kind": "pod-kill", "load": "steady"},
        {"kind": "controller-kill", "target": "scheduler"},
        {"kind": "controller-kill", "target": "controller-manager"},
        {"kind": "partition", "target": "scheduler", "for": "3s"},
        {"kind": "latency", "target": "scheduler", "delay": "100ms", "for": "4s"},
    ]
    return [{"when": {"load": "steady", "running": 1}, "at": "2s", **draw.choice(faults)}]


def _edit(draw, profile):
    tenant = profile["load"][0]["tenant"]

    def patch(at, target, body):
        return {"at": at, "kind": "object-patch", "object": target, "patch": body}

    few = {"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"pods": "4"}}}
    few["metadata"] = {"name": "few", "namespace": f"${{prefix}}-{tenant}"}
    taint = [{"key": "repair", "effect": "NoSchedule"}]
    edits = [
        [{"at": "3s", "kind": "job-stop", "job": "steady-0"}],
        [patch("2s", "Job/steady-0", {"metadata": {"labels": {"owner": "someone"}}})],
        [patch("2s", f"Namespace/{tenant}", {"metadata": {"labels": {"cost-centre": "7"}}})],
        [patch("1s", "Node/p0-0", {"spec": {"taints": taint}}), patch("6s", "Node/p0-0", {"spec": {"taints": None}})],
        [
            patch("1s", "Node/p0-0", {"spec": {"unschedulable": True}}),
            patch("6s", "Node/p0-0", {"spec": {"unschedulable": False}}),
        ],
        [{"at": "2s", "kind": "object-create", "manifest": few}],
    ]
    share = profile["tenants"][tenant]
    if "quota" in share and (share.get("borrow") != "unlimited" or profile["scheduler"] in ("kueue", "volcano", "kai")):
        edits += [[{"at": "2s", "kind": "quota-change", "tenant": tenant, "quota": 2, "for": "3s"}]]
        edits += [[{"at": "2s", "kind": "queue-pause", "tenant": tenant, "for": "3s"}]]
    if profile["scheduler"] != "volcano":
        edits += [[patch(at, "Job/steady-1", {"spec": {"suspend": on}}) for at, on in (("3s", True), ("5s", False))]]
    return draw.choice(edits)


if __name__ == "__main__":
    yaml.safe_dump(generate(sys.argv[1], int(sys.argv[2])), sys.stdout, sort_keys=False)
