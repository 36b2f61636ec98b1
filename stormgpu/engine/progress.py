"""How a run tells its user what it is doing."""

from typing import NamedTuple, Protocol

from stormgpu.live.state import Tally


class Progress(NamedTuple):
    # The cluster's time, and how much of it was skipped.
    t_s: float
    skipped_s: float
    planned: int
    sent: int
    lag_s: float
    events: int
    jobs: Tally
    simulated: bool


class Display(Protocol):
    def say(self, text: str) -> None: ...

    def progress(self, progress: Progress) -> None: ...
