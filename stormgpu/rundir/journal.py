"""undo.jsonl: what a run is about to do to a cluster, on disk before it does it."""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from stormgpu.errors import InputError, ToolError


class Uncordon(msgspec.Struct, frozen=True, tag="uncordon"):
    node: str


class Untaint(msgspec.Struct, frozen=True, tag="untaint"):
    node: str


class Remove(msgspec.Struct, frozen=True, tag="remove"):
    path: str
    # Its finalizer does the healing, so healing is not over until it is gone.
    wait: bool = False


class Command(msgspec.Struct, frozen=True, tag="command"):
    words: list[str]
    folder: str


Step = Uncordon | Untaint | Remove | Command


class Made(msgspec.Struct, frozen=True):
    """A kind of which the run makes objects, in one namespace or in any."""

    kind: str
    api_version: str
    plural: str
    namespace: str | None = None
    # Jobs and what belongs to them go first. The user's own kinds get longer to run their finalizers.
    role: str = "setup"


class Entry(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Either kinds that will be made, or a fault that will be injected, or one that has been healed."""

    made: list[Made] = []
    fault: str = ""
    kind: str = ""
    targets: list[str] = []
    undo: str = ""
    steps: list[Step] = []
    healed: bool = False
    # Unix time until which its nodes stay cut off, whatever we do.
    silent_until: float | None = None


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Where the disk may go with the process, this takes the journal somewhere safer.
        self.keep: Callable[[], None] = lambda: None

    def append(self, entry: Entry) -> None:
        """Returns once the entry is on disk."""
        try:
            with self._path.open("ab+") as file:
                file.seek(max(0, file.tell() - 1))
                file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + msgspec.json.encode(entry) + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise ToolError(f"cannot write {self._path}: {error.strerror}") from error
        # Healing twice does no harm, so that note can wait.
        if not entry.healed:
            self.keep()

    def read(self) -> list[Entry]:
        """A line that was cut short is left out: what it announced was never done."""
        entries = []
        for number, line in enumerate(self._path.read_bytes().splitlines() if self._path.exists() else (), 1):
            try:
                entries.append(msgspec.json.decode(line, type=Entry))
            except msgspec.ValidationError as error:
                raise InputError(f"{self._path}:{number} is damaged: {error}") from error
            except ValueError:
                continue
        return entries

    def unhealed(self) -> list[Entry]:
        """The latest first."""
        entries = self.read()
        healed = {entry.fault for entry in entries if entry.healed}
        return [entry for entry in reversed(entries) if entry.steps and entry.fault not in healed]
