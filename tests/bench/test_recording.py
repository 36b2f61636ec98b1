"""A recorder under churn, and a run beside busy or hung samplers. Each is measured against itself."""

import os
import time

import psutil
import pytest

from tests.gpus import Machine, needs_compiler
from tests.persistent_lab import PersistentLab, pod
from tests.program import Outcome, stormgpu, write_profile
from tests.target.test_watching import recording

RETAIN_S, ROUNDS, PODS_A_ROUND = 8, 12, 150


def test_disk_and_memory_stay_flat_under_retention(tmp_path):
    cluster, sizes = PersistentLab(tmp_path), []
    try:
        with recording(tmp_path, *cluster.context(tmp_path), "--retain", f"{RETAIN_S}s") as night:
            for number in range(ROUNDS):
                began = time.monotonic()
                for index in range(PODS_A_ROUND):
                    path = cluster.create(pod(f"p-{number}-{index}", 1))
                    cluster.api.delete(path, params={"gracePeriodSeconds": 0})
                    time.sleep(max(0, began + RETAIN_S * (index + 1) / PODS_A_ROUND - time.monotonic()))
                disk = 0
                for folder, _, files in os.walk(night.path):
                    disk += sum(os.stat(f"{folder}/{file}").st_size for file in files if file.endswith("arrows"))  # noqa: PTH116
                sizes.append((disk, psutil.Process(night.child.pid).memory_info().rss))
    finally:
        cluster.close()
    disk, memory = (late / early for early, late in zip(sizes[2], sizes[-1], strict=True))
    print(f"\nafter {ROUNDS} retention periods against 3: disk {disk:.2f}x, memory {memory:.2f}x; {sizes}")
    assert disk < 1.25 and memory < 1.1


@needs_compiler
@pytest.mark.parametrize("hung", [False, True], ids=["100 Hz", "hung"])
def test_sampling_delays_neither_the_load_nor_the_watches(tmp_path, hung):
    machine = Machine(tmp_path, "gpu-0", 8)
    for gpu in range(8) if hung else ():
        machine.set(gpu, hang=1)
    profile = write_profile(
        tmp_path, load=[{"name": "a", "jobs": 200, "arrival": {"constant": "10/s"}, "runtime": "0.2s"}]
    )
    lags = []
    for name, more in (("without", ()), ("with", ("--nvml", "--sample-rate", "100"))):
        stormgpu("run", profile, "--out", tmp_path / name, *more, env=os.environ | machine.env)
        [row] = Outcome(tmp_path / name, 0, "").sql("""
            SELECT quantile_cont(sent_s - due_s, 0.95) * 1000 AS late_ms,
                quantile_cont(t_s - sent_s, 0.95) * 1000 AS heard_ms,
                (SELECT count(*) / (max(t_s) - min(t_s)) FROM gpu_samples WHERE source = 'nvml') AS samples_per_s
            FROM requests r JOIN events e ON e.name = r.name AND e.kind = 'Job' AND e.type = 'ADDED'
        """)
        lags.append(row)
    without, sampled = lags
    print(f"\np95 without {without}, with {sampled}")
    assert hung or sampled["samples_per_s"] > 720
    assert sampled["late_ms"] < 2 * without["late_ms"] + 1 and sampled["heard_ms"] < 2 * without["heard_ms"]
