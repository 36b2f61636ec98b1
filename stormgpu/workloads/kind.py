"""What a kind of job says of itself. Planning, submitting, the allow-list and SQL all read this one description."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, Literal, NamedTuple

from stormgpu.spec.resource import Resource
from stormgpu.workloads.operator import Operator
from stormgpu.workloads.paths import Json, at, count, mappings

# A pod `works` and then exits, `stays` when the work is done, or `prepares` for the others and exits before they start.
Role = Literal["works", "stays", "prepares"]
Ending = Literal["succeeded", "failed"]
# Preemptions and lost nodes count against a job's retries, and are no reason to give it up.
RETRIES = 1_000_000
SIMULATED_IMAGE = "stormgpu.invalid/simulated:1"


class PodSets(NamedTuple):
    """Where an object declares pods that ask for the same."""

    # A path that ends in [] leads to a list of them. The other paths start there.
    each: str
    # The first that is there.
    templates: tuple[str, ...]
    name: str = ""
    named_by: str = ""
    # They are multiplied, and one that is left out is 1.
    counts: tuple[str, ...] = ()
    less: int = 0
    role: Role = "works"


class Declared(NamedTuple):
    name: str
    pods: int
    # Both are part of the object, so that changing them changes it.
    template: Json
    entry: Json
    role: Role


class JobKind:
    """Methods that take a user's manifest raise ValueError for one that cannot be run."""

    resource: ClassVar[Resource]
    pod_sets: ClassVar[tuple[PodSets, ...]] = ()
    # The types of its conditions that are true as it ends. With `state`, the words in that field instead.
    successes: ClassVar[tuple[str, ...]] = ()
    failures: ClassVar[tuple[str, ...]] = ()
    state: ClassVar[str | None] = None
    suspend: ClassVar[str | None] = None
    deadline: ClassVar[str | None] = None
    # Where it counts how often it was restarted whole.
    restarts: ClassVar[str | None] = None
    # Those that must run for it to get pods, beside Kubernetes' own controllers. Its own comes first.
    operators: ClassVar[tuple[Operator, ...]] = ()
    # It has no end of its own, so it is deleted once its work is done.
    endless: ClassVar[bool] = False
    # Its pods exist while it waits in a queue, as a bare pod does.
    pods_first: ClassVar[bool] = False
    # A load can have it as its template, and a recorder watches it as a job.
    runs_in_lab: ClassVar[bool] = True
    recorded: ClassVar[bool] = False
    longest_name: ClassVar[int] = 63

    def declared(self, body: Json) -> list[Declared]:
        found = []
        for sets in self.pod_sets:
            path = sets.each.removesuffix("[]")
            for entry in mappings(body, path) if path != sets.each else [at(body, path)]:
                template = next(filter(None, (at(entry, each) if each else entry for each in sets.templates)), None)
                pods = math.prod(count(entry, each, 1) for each in sets.counts) - sets.less
                if isinstance(template, dict) and pods > 0:
                    name = str(at(entry, sets.named_by) or "") if sets.named_by else sets.name
                    found.append(Declared(name, pods, template, entry, sets.role))
        return found

    def ending(self, words: Collection[str]) -> Ending | None:
        """By its true conditions, or its `state`."""
        if any(each in words for each in self.successes):
            return "succeeded"
        return "failed" if any(each in words for each in self.failures) else None

    def settle(self, body: Json, manifests: Sequence[Json]) -> Iterator[str]:
        """Changes a manifest so that a lab can run it, and tells of each change that a user could notice."""
        return iter(())

    def min_pods(self, body: Json) -> int | None:
        """The fewest that it can run with, if its pods do not all work together."""
        return None

    def late(self, body: Json) -> list[str]:
        """The pod sets that are made only once others run."""
        return []

    def retries(self, body: Json) -> int | None:
        """How many pods it can lose at the least, and not fail. None is any number."""
        return None

    def successes_needed(self, body: Json) -> int:
        """How many of its pods must succeed before it may count as complete."""
        return 1

    def restarts_whole(self, body: Json) -> bool:
        """Whether it gives up all its pods once one is evicted."""
        return False

    def queue(self, body: Json) -> str | None:
        """If it has a field for that."""
        return None

    def exits(self, body: Json, declared: Declared) -> str:
        """The container of a pod that stays which exits when the work is done, if one does."""
        return ""

    def name(self, body: Json, name: str) -> None:
        body["metadata"]["name"] = name

    def made_of(self, pod_sets: Sequence[tuple[int, Json]]) -> Json:
        """One with so many pods of each spec, which all work together and are replaced for ever."""
        raise NotImplementedError

    def parted(self, body: Json, shared_name: str) -> tuple[Json, Json | None]:
        """What to create for one job, and what must exist under that name for all that are like it."""
        return body, None
