"""A recording's nodes, as pools."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from stormgpu.judge.replay.recording import OF_ONE_NODE, Namer, Recording
from stormgpu.spec import names
from stormgpu.spec.gpus import stand_for_gpus
from stormgpu.spec.workload import PASSING_TAINTS, NodePool, Taint


def pools(recording: Recording, jobs: list[str], asked: str) -> Iterator[NodePool]:
    """Those with GPUs, and those that ran any of the `jobs`. They keep the labels and resources that are in `asked`."""
    recording.db.set(replayed_jobs=jobs)
    alike: dict[bytes, list[str]] = defaultdict(list)
    for row in recording.rows("nodes"):
        offers = {each["name"]: each["amount"] for each in row.pop("resources") or ()}
        if row.pop("hosted") or row["gpus"] or stand_for_gpus(offers):
            name, tags, taints = recording.node(row.pop("node")), row.pop("labels") or (), row.pop("taints") or ()
            row["pool"] = Namer(names.POOL.max_length)(row["pool"] or "gpu")
            row["resources"] = {
                key: value for key, value in offers.items() if f'"{key}"' in asked or stand_for_gpus([key])
            }
            row["labels"] = {
                each["key"]: each["value"]
                for each in tags
                if f'"{each["key"]}"' in asked and each["key"] not in OF_ONE_NODE
            }
            row["taints"] = [
                Taint(key=each["key"], value=each["value"] or "", effect=each["effect"])
                for each in taints
                if not each["key"].startswith(PASSING_TAINTS)
            ]
            alike[msgspec.json.encode({key: value for key, value in row.items() if value is not None})].append(name)
    for fields, members in alike.items():
        yield msgspec.structs.replace(msgspec.json.decode(fields, type=NodePool), count=len(members), names=members)
