"""What the parts of a replay share: the recording's rows, the names that they have given, and their notes."""

import re
from typing import Any

from stormgpu.judge.database import Database
from stormgpu.spec import names, shipped
from stormgpu.spec.profile import Profile
from stormgpu.spec.schedulers import scheduler_named
from stormgpu.spec.workload import Load

Row = dict[str, Any]
# The labels that tell of one node or one run, and have other values in a replay.
OF_ONE_NODE = "kubernetes.io/hostname", "metadata.name", "stormgpu.io/run"


class Namer:
    """Names that suit a profile, and that stay apart."""

    def __init__(self, length: int) -> None:
        self._length = length
        self.given: dict[str, str] = {}
        self._taken: set[str] = set()

    def __call__(self, text: str) -> str:
        if text not in self.given:
            tidy = re.sub(r"[^a-z0-9]+", "-", text.lower()).removeprefix("system-").strip("-") or "x"
            suffixes = (f"-{nth}" if nth > 1 else "" for nth in range(1, len(self.given) + 2))
            tries = (tidy[: self._length - len(suffix)].rstrip("-") + suffix for suffix in suffixes)
            self.given[text] = next(each for each in tries if each not in self._taken)
            self._taken.add(self.given[text])
        return self.given[text]


class Recording:
    def __init__(self, db: Database, until_s: float, load: Load, profile: Profile) -> None:
        self.db, self.until_s, self.load, self.profile = db, until_s, load, profile
        self.scheduler = scheduler_named(db.manifest.scheduler)
        self.same_nodes = "nodes" not in profile.written
        self.gpu = profile.gpu if "gpu" in profile.written or not self.same_nodes else db.manifest.profile.gpu
        self.tenant, self.node = Namer(names.TENANT.max_length), Namer(names.NODE.max_length - 13)
        self.notes: list[str] = []
        db.set(until_s=until_s)

    def rows(self, query: str) -> list[Row]:
        """The scheduler may have a query of its own."""
        own = self.scheduler.analysis / "replay" / f"{query}.sql"
        return self.db.rows((own if own.exists() else shipped.REPLAY / own.name).read_text())
