"""A scheduler of one's own: kube-scheduler under another name, which fills one node before it begins the next."""

from pathlib import Path

import msgspec

from stormgpu.schedulers.kube import KUBE
from stormgpu.spec import scalars
from stormgpu.spec.schedulers import Scheduler, Section
from stormgpu.spec.shapes import Key, Record


class Settings(msgspec.Struct, frozen=True):
    weight: int = 100


BINPACK = Scheduler(
    name="binpack",
    title="Binpack",
    adapter="stormgpu_binpack.adapter:Binpack",
    analysis=Path(__file__).with_name("analysis"),
    lacks=KUBE.lacks,
    section=Section(
        shape=Record(Settings, {"weight": Key(scalars.whole(1, 100), "How much a full node counts in its score.")}),
        settings=Settings,
    ),
)
