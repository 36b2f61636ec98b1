"""Progress while a run goes on: redrawn in place on a terminal, a line now and then elsewhere."""

import contextlib
from collections.abc import Iterator

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from stormgpu.engine.progress import Progress
from stormgpu.spec.printable import printable

_LINE_EVERY_S = 5
_SHOWN_ALWAYS = ("Warning", "Stopping", "Aborting", "Building", "Installing", "Healing", "Waiting")


class TerminalDisplay:
    def __init__(self, console: Console, live: Live | None) -> None:
        self._console = console
        self._live = live
        self._line_s = 0.0
        self.redraws = live is not None
        self.title = ""

    def say(self, text: str) -> None:
        # A run must go on healing when nobody listens any more. On a closed pipe, rich would exit.
        with contextlib.suppress(OSError, SystemExit):
            self._console.print(Text(printable(text)), soft_wrap=True)

    def progress(self, progress: Progress) -> None:
        t_s, skipped_s, planned, sent, lag_s, events, jobs, simulated = progress
        real_s = t_s - skipped_s
        real = f"{real_s:,.0f} s real" if skipped_s >= 1 else ""
        if self._live:
            grid = Table.grid(padding=(0, 2))
            grid.title, grid.title_justify = Text(printable(self.title)), "left"
            for name, done, total, remark in (
                ("sent", sent, planned, f"{lag_s:.1f} s late" if lag_s >= 0.5 and sent < planned else ""),
                ("finished", jobs.finished, planned, f"{jobs.running:,} running, {jobs.waiting:,} waiting"),
                ("GPUs held", jobs.gpus_held, jobs.gpus, "simulated" if simulated else ""),
            ):
                grid.add_row(name, ProgressBar(max(total, 1), done, width=24), f"{done:,}/{total:,}", remark)
            grid.add_row("elapsed", f"{t_s:,.0f} s", real, f"{events:,} events captured")
            with contextlib.suppress(OSError):
                self._live.update(grid, refresh=True)
        elif abs(real_s - self._line_s) >= _LINE_EVERY_S:
            self._line_s = real_s
            self.say(
                f"{t_s:5.1f} s{real and f' ({real})'}  sent {sent:,}/{planned:,}, waiting {jobs.waiting:,}, "
                f"running {jobs.running:,}, finished {jobs.finished:,}, GPUs held {jobs.gpus_held:,}/{jobs.gpus:,}"
            )


class Brief:
    """Of what a run says, passes on only what is unusual."""

    def __init__(self, display: TerminalDisplay) -> None:
        self._display = display

    def say(self, text: str) -> None:
        if text.startswith(_SHOWN_ALWAYS):
            self._display.say(text)

    def progress(self, progress: Progress) -> None:
        if self._display.redraws:
            self._display.progress(progress)


@contextlib.contextmanager
def open_display() -> Iterator[TerminalDisplay]:
    console = Console(stderr=True)
    if not console.is_interactive:
        yield TerminalDisplay(console, None)
        return
    with Live(console=console, auto_refresh=False, transient=True) as live:
        yield TerminalDisplay(console, live)
