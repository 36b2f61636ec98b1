"""undo.jsonl: what a run is about to do to a cluster, on disk before it does it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from stormgpu.errors import InputError, ToolError
from stormgpu.rundir.records import read_record

# These become parts of requests, and anyone may have written them.
_NAME = r"\w[\w.:%-]*"
_Name = Annotated[str, msgspec.Meta(pattern=rf"\A{_NAME}\Z")]
_Version = Annotated[str, msgspec.Meta(pattern=rf"\A({_NAME}/)?v\w+\Z")]
_ObjectPath = Annotated[
    str, msgspec.Meta(pattern=rf"\A/(api|apis/{_NAME})/v\w+(/namespaces/{_NAME})?/(?!proxy/)\w+/{_NAME}\Z")
]


class Uncordon(msgspec.Struct, frozen=True, tag="uncordon"):
    node: _Name


class Untaint(msgspec.Struct, frozen=True, tag="untaint"):
    node: _Name


class Remove(msgspec.Struct, frozen=True, tag="remove"):
    path: _ObjectPath
    # Its finalizer does the healing, so healing is not over until it is gone.
    wait: bool = False


class Command(msgspec.Struct, frozen=True, tag="command"):
    """A run directory says only that there is one."""

    words: list[str] = []
    folder: str = ""


Step = Uncordon | Untaint | Remove | Command
Role = Literal["work", "setup", "user"]


class Made(msgspec.Struct, frozen=True):
    """A kind of which the run makes objects, in one namespace or in any."""

    kind: str
    api_version: _Version
    plural: _Name
    namespace: _Name | None = None
    # Jobs and what belongs to them go first. The user's own kinds get longer to run their finalizers.
    role: Role = "setup"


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
    silent_until: Annotated[float, msgspec.Meta(lt=1e11)] | None = None


def unhealed(entries: list[Entry]) -> list[Entry]:
    """The latest first."""
    healed = {entry.fault for entry in entries if entry.healed}
    return [entry for entry in reversed(entries) if entry.steps and entry.fault not in healed]


def _unless_a_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Where the disk may go with the process, this takes the journal somewhere safer.
        self.keep: Callable[[], None] = lambda: None

    def append(self, entry: Entry) -> None:
        """Returns once the entry is on disk."""
        try:
            with open(self._path, "ab+", opener=_unless_a_link) as file:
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
        for number, line in enumerate(read_record(self._path).splitlines() if self._path.exists() else (), 1):
            try:
                entries.append(msgspec.json.decode(line, type=Entry))
            except msgspec.ValidationError as error:
                raise InputError(f"{self._path}:{number} is damaged: {error}") from error
            except (ValueError, RecursionError):
                continue
        return entries


class RunJournal(Journal):
    """That of a run directory. Commands go to `private`, if there is one, and never here."""

    private: Journal | None = None

    def append(self, entry: Entry) -> None:
        commanded = any(isinstance(step, Command) for step in entry.steps)
        if self.private and (commanded or (entry.healed and entry.fault in {e.fault for e in self.private.read()})):
            self.private.append(entry)
        steps = [Command() if isinstance(step, Command) else step for step in entry.steps]
        super().append(msgspec.structs.replace(entry, steps=steps))
