"""Stories of a recording."""

from datetime import UTC, datetime

from stormgpu.judge.database import open_database
from stormgpu.judge.query import select
from stormgpu.judge.verdict import judge
from stormgpu.judge.window import Window
from stormgpu.rundir.manifest import Recorded, UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import STARTED_AT, History, Judged, Pod, Thing


def clock(t_s):
    return datetime.fromtimestamp(STARTED_AT + t_s, UTC).isoformat()


def _window(since, until):
    return Window(*(None if each is None else clock(each) for each in (since, until)))


def owned_by(owner):
    """The metadata for an owner such as `Job/train`, or `Job/train#2` for another of that name."""
    kind, _, uid = owner.partition("/")
    return {"ownerReferences": [{"kind": kind, "name": uid.partition("#")[0], "uid": uid}]}


class Night(History):
    """What is there at second 0 was listed."""

    def __init__(self, path, scheduler="kube"):
        super().__init__(path)
        cluster = UsersCluster(site=Site(context="prod"), server="", identity="")
        self.manifest = {"cluster": cluster, "recording": Recorded(schedulers=[scheduler]), "scheduler": scheduler}
        self.manifest |= {"ended": "stopped", "promises": ["capacity", "quota"]}

    def pod(self, at, name, gpus=1, owner=None, born=None, namespace="ml", metadata=None, **spec):
        made = Pod(self, at, namespace, name, gpus, {})
        body = self.changes[-1][2]
        body["spec"] |= spec
        body["metadata"]["creationTimestamp"] = clock(at if born is None else born)
        body["metadata"] |= (owned_by(owner) if owner else {}) | (metadata or {})
        return made

    def thing(self, at, kind, name, owner=None, namespace="ml", group=None, metadata=None, **body):
        """An object that others can name as their owner."""
        metadata = (owned_by(owner) if owner else {}) | (metadata or {})
        made = Thing(self, at, kind, namespace, name.partition("#")[0], metadata=metadata, **body)
        made.uid, made.group = name, group or made.group
        return made

    def _events(self):
        """The list that ends a gap is of one API group, if the gap is."""
        relists = {(kind, until, group) for kind, _, until, _, _, group in self.rows["gaps"]}
        for at, kind, *about, listed, body, group in super()._events():
            if at == 0 or not listed or relists & {(kind, at, group), (kind, at, None)}:
                yield at, kind, *about, listed or at == 0, body, group

    def judged(self, *checks, since=None, until=None):
        path = self.path if self.path.exists() else self.save()
        return Judged(judge(path, checks, _window(since, until))[path])

    def between(self, since, until, query):
        with open_database(self.path if self.path.exists() else self.save(), _window(since, until)) as db:
            return list(select(db.sql, query, "the test")[1])
