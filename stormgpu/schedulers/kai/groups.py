"""What KAI's PodGroups say during a run: nothing that holds a job back, since its pods come first."""

from stormgpu.schedulers.progress import Group, JobReader


class KaiReader(JobReader):
    ends_broken_gangs = True

    def group(self, raw: bytes, *, gone: bool) -> Group:
        return Group("", "admitted")
