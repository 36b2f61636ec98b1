"""Stories of what GPUs said."""

from stormgpu.rundir import tables
from tests.judge.history import History


class Sampled(History):
    batch_rows = 1000

    def samples(self, gpu, *stretches, node="n0", source="nvml", every=1, **more):
        """Each stretch is from, to, utilisation, and the pods that have a process there."""
        about = {"node": node, "gpu_uuid": f"{node}-G{gpu}", "source": source, **more}
        for since, until, utilization, *pods in stretches:
            processes = [{"pid": pid, "pod_uid": pod.uid} for pid, pod in enumerate(pods, 1)]
            for at in range(since, until, every):
                row = {"t_s": at, "utilization": utilization, "processes": processes, **about}
                self.rows["gpu_samples"].append(tuple(row.get(name) for name in tables.CAPTURE["gpu_samples"].names))

    def event(self, at, kind, code=None, gpu=0):
        self.rows["gpu_events"].append((at, "n0", f"n0-G{gpu}", "nvml", kind, code, f"{kind} {code}" if code else kind))
