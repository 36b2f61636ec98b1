"""What a scheduler or an operator tells the lab: where its programs come from, and how to run them outside a pod."""

import abc
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple

import msgspec

from stormgpu.kube.api import Json
from stormgpu.kube.resources import CRDS, Resource
from stormgpu.lab.credentials import Authority
from stormgpu.lab.settings import Behaviour, Flags, Tuning
from stormgpu.rundir.manifest import Timer
from stormgpu.spec.programs import GoModule, Product


class Addon(msgspec.Struct, kw_only=True):
    # By component: the version, and for a build that was brought along its digest too.
    versions: dict[str, str]
    objects: list[Json]
    # It has a program named after each component.
    folder: str = ""
    # It came from the project's own module or images.
    official: bool = False

    def of_kind(self, *kinds: str) -> list[Json]:
        return [each for each in self.objects if each["kind"] in kinds]


class ProgramReplica(NamedTuple):
    """One copy of a program that is about to start."""

    component: str
    config: Json
    kubeconfig: str
    # Its own. After an upgrade it holds what the last version left.
    folder: Path
    ca: Authority
    # Where it is to serve its metrics, if at all.
    metrics_port: int | None
    # One more port, the same every time.
    own_port: Callable[[], int]
    # Where it is to send what it would send to its jobs' pods.
    pods_port: int | None = None


class Launch(NamedTuple):
    """With these it must listen on no address but loopback."""

    flags: Flags
    env: Mapping[str, str] = {}
    # It is well once anything answers there. Without one, its log tells.
    webhook_port: int | None = None


class Release(abc.ABC):
    product: Product
    # For each component, the names that its program goes by.
    programs: Mapping[str, tuple[str, ...]]
    # The official ones, with {} for the version.
    images: ClassVar[tuple[str, ...]] = ()
    # What every image calls its program, if they all use one name.
    name_in_images: ClassVar[str | None] = None
    # Its URL. Without one, the module has the definitions.
    manifest: ClassVar[str | None] = None
    # With one, it is built on first use.
    module: GoModule | None = None
    # It serves its metrics over TLS, and only to a token.
    guards_metrics: ClassVar[bool] = False
    # For each component that takes --feature-gates, the flags with which it reads them and exits, calling nobody.
    gate_probes: ClassVar[dict[str, tuple[str, ...]]] = {}

    def check(self, objects: list[Json], origin: str) -> None:  # noqa: B027  (most need only their kinds)
        """Raises InputError for a manifest that lacks something."""

    def timers(self) -> dict[str, Timer]:
        """Those that its programs have no setting for."""
        return {}

    def behaviour(self, component: str, tuning: Tuning, config: Json) -> Behaviour:
        return Behaviour(tuning.flags(), config)

    @abc.abstractmethod
    def launch(self, replica: ProgramReplica) -> Launch: ...

    def objects(
        self, addon: Addon, ca: Authority, config: Json, webhook_port: int | None
    ) -> list[tuple[Resource, Json]]:
        """What must exist before its programs start. `config` is that of the one that decides."""
        return [
            (CRDS, {"metadata": {"name": crd["metadata"]["name"]}, "spec": crd["spec"]})
            for crd in addon.of_kind(CRDS.kind)
        ]
